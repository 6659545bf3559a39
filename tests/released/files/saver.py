"""saver.simrec is the first release's recording of this, made beside best.txt and scores.txt.

Each held "5". That release wrote scores.txt and save.raw to the real disk.
"""

import io
import os
import shutil
import sqlite3
from pathlib import Path

import numpy
import pygame

pygame.display.set_mode((8, 8))
kept = [open, os.listdir, os.path.exists, shutil.rmtree, sqlite3.connect, pygame.image.load]
best = int(Path("best.txt").read_text())
Path("best.txt").write_text(str(best + 1))
os.makedirs("slots/one")
for name in "qwerty":
    Path("slots/one", name).write_text(name)
entries = [*os.scandir("slots/one")]
names = os.listdir("slots/one")

numpy.savetxt("scores.txt", [7], "%d")
score = int(numpy.loadtxt("scores.txt"))
with io.FileIO("save.raw", "w") as file:
    file.write(b"raw")
del file
raw = Path("save.raw").read_text()

# Only a call by its name saw the overlay.
with io.FileIO("best.txt") as file:
    unchanged = file.read()
del file
try:
    os.chdir("slots")
except FileNotFoundError:
    is_found = False
pygame.display.flip()
