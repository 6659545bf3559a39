"""A script whose state holds what sim puts in place, and follows what the rules have changed."""

import datetime as dt
import io
import time
import wave
from datetime import datetime
from time import sleep

import pygame
from pygame.display import set_mode
from pygame.mixer import Channel, Sound, music
from pygame.time import get_ticks


def silence(seconds):
    with wave.open(data := io.BytesIO(), "wb") as out:
        out.setparams((1, 2, 22050, 0, "NONE", ""))
        out.writeframes(bytes(2 * int(22050 * seconds)))
    return io.BytesIO(data.getvalue())


class Cycle:
    def __init__(self):
        self.me = self

    def __del__(self):
        if died is not None:
            died.append(len(seen))


pygame.init()
screen, clock, sound = (
    set_mode((32, 32), pygame.FULLSCREEN),
    pygame.time.Clock(),
    Sound(silence(0.1)),
)
held = [get_ticks, sleep, time.time, dt.date, datetime, clock.tick, sound.play, music.play, open]
held += [pygame.event.get, pygame.mouse.get_rel, Channel(1), Sound, pygame.time.Clock]
died, seen = [], [screen.get_flags(), pygame.display.list_modes(), datetime.now(), dt.date.today()]
Channel(1).set_endevent(pygame.USEREVENT)
pygame.time.set_timer(pygame.USEREVENT + 1, 70)
music.load(silence(0.1))
music.queue(silence(5))
music.play()
while True:
    keys, events = pygame.key.get_pressed(), pygame.event.get()
    if keys[pygame.K_SPACE]:
        Channel(1).play(sound)
    seen.append((pygame.mouse.get_rel(), music.get_busy(), get_ticks(), time.localtime()[:6]))
    pygame.mouse.set_pos(5, 5)
    for _ in range(40):
        Cycle()
    pygame.time.delay(1000 / 60)
    pygame.display.flip()
