import copy
import pickle
import random
from pathlib import Path

import pygame

pygame.init()
pygame.display.set_mode((32, 32))
clock, dice = pygame.time.Clock(), random.Random(1)
pygame.time.set_timer(pygame.USEREVENT, 70)


def save():
    return copy.deepcopy((shots, score, presses, dice))


def load(data):
    global shots, score, presses, dice
    shots, score, presses, dice = copy.deepcopy(data)


def write():
    Path("slot.sav").write_bytes(pickle.dumps(save()))


def read():
    load(pickle.loads(Path("slot.sav").read_bytes()))


def load_no_score(data):
    load((data[0], score, *data[2:]))


for _ in range(3):
    pygame.display.flip()
shots, score, presses, dt = [], 0, 0, 0
while True:
    for event in pygame.event.get():
        presses += event.type in (pygame.KEYDOWN, pygame.KEYUP)
        if event.type == pygame.USEREVENT:
            newest = [dice.random(), pygame.time.get_ticks()]
            shots.append(newest)
            score += 1
    keys = pygame.key.get_pressed()
    for shot in shots:
        shot[0] += dt * (1 + keys[pygame.K_LEFT])
    pygame.display.flip()
    dt = clock.tick(60)
