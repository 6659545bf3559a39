import datetime
import time
from time import perf_counter

from base import Game


class CooldownBesideAHarmlessTimer(Game):
    ignore = ["started", "lap"]

    def start(self):
        self.started = time.monotonic()

    def tick(self, dt):
        waited = time.monotonic() - self.started  # origin
        self.lap = perf_counter()
        if waited > 2:
            self.value += 1  # fault


class DailyLevel(Game):
    def start(self):
        today = datetime.date.today()  # origin
        self.level = today.weekday() == 4  # fault


class PygameTicks(Game):
    def strike(self):
        import pygame

        self.emit(f"AT {pygame.time.get_ticks()}")  # fault


class PygameClock(Game):
    ignore = ["clock"]

    def start(self):
        import pygame

        self.clock = pygame.time.Clock()

    def tick(self, dt):
        self.value += self.clock.tick() > 200  # fault
