"""Games that come close to each fault, and have none."""

import datetime
import os
import queue
import tempfile
import threading
import time
import weakref
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path

import pygame
import pymunk
from base import Game, Knot, Unit

FRAMES_SEEN = []


@dataclass(frozen=True, order=True)
class Cell:
    x: int
    y: int


class SetsAndGarbage(Game):
    made = 0

    def start(self):
        SetsAndGarbage.made += 1
        self.units, self.watched = {*map(Unit, range(9))}, weakref.WeakSet()
        self.cells, self.key = {Cell(1, 2), Cell(2, 1)}, id

    def tick(self, dt):
        FRAMES_SEEN.append(self.frame)
        by_address = {id(unit): unit for unit in self.units}
        for unit in self.units:
            by_address[id(unit)].health += unit.number
        self.watched.add(Knot())
        self.value = sorted({"b", "a", "c"}), min(self.cells), Cell(1, 2) in self.cells


class ClocksAndFiles(Game):
    ignore = ["lap"]

    def start(self):
        self.timers = pygame.time.Clock(), time.time, datetime.datetime.now, os.listdir
        self.rooms = sorted(os.listdir("rooms"))

    def tick(self, dt):
        self.lap = time.perf_counter(), pygame.time.get_ticks()
        with open("log.txt", "a") as log:
            print(time.time(), file=log)

    def strike(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "quick").write_text(str(self.x))
            self.value = Path(folder, "quick").read_text()

    def draw(self, surface):
        surface.fill((int(time.time()) % 256, 0, 0))


class ThreadsInLockstep(Game):
    def start(self):
        self.pool, self.lock = futures.ThreadPoolExecutor(3), threading.Lock()
        self.asks, self.answers = queue.SimpleQueue(), queue.SimpleQueue()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            self.answers.put(2 * self.asks.get())

    def add(self, number):
        with self.lock:
            time.sleep(0.0001)
            self.value += number

    def tick(self, dt):
        self.asks.put(self.x)
        self.answer = self.answers.get(timeout=20)
        self.squares = [*self.pool.map(pow, range(4), [2] * 4)]

    def strike(self):
        futures.wait([self.pool.submit(self.add, number) for number in range(4)])
        with futures.ThreadPoolExecutor(1) as alone:
            self.rolls = [*alone.map(lambda _: self.rng.random(), range(4))]


class PhysicsAndSprites(Game):
    def start(self):
        self.space, self.sprites = pymunk.Space(), pygame.sprite.Group()
        self.space.gravity = 0, 900

    def drop(self, space, x):
        body = pymunk.Body(1, 20)
        body.position = x, 0
        space.add(body, pymunk.Circle(body, 6))

    def tick(self, dt):
        pygame.sprite.Sprite(self.sprites)
        self.space.add_post_step_callback(self.drop, self.rng.randrange(20))
        self.space.step(dt)
