import glob
import os
from pathlib import Path

from base import Game


class FirstFound(Game):
    def start(self):
        self.room = next(Path("rooms").iterdir()).name  # fault


class BesideASortedListing(Game):
    def strike(self):
        found = glob.glob("rooms/*.txt")  # origin
        self.names = sorted(os.listdir("rooms"))
        self.value = found[-1]  # fault


class LaterOnesWin(Game):
    def strike(self):
        for _, _, names in os.walk("rooms"):  # origin
            for name in names:
                self.value = name  # fault
