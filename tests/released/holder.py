"""A script whose state holds functions that have gained a shim, or another one, since rules 1."""

import datetime
import sqlite3
import sys

import pygame

pygame.init()
pygame.display.set_mode((8, 8))
channel, music = pygame.mixer.Channel(0), pygame.mixer.music
held = [pygame.quit, pygame.mouse.set_cursor, pygame.display.gl_set_attribute, sys.unraisablehook]
held += [channel.get_volume, channel.set_volume, music.rewind, music.set_pos, sqlite3.Timestamp]
saved = sqlite3.connect(":memory:").execute("select ?", [datetime.datetime.now()]).fetchone()
while True:
    pygame.display.flip()
