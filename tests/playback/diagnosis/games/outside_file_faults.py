import contextlib
import json
import os
import sqlite3
from pathlib import Path

from base import Game


class BestScore(Game):
    def start(self):
        best = 0
        with contextlib.suppress(OSError), open("best.json") as file:  # origin
            best = json.load(file)
        self.best = best  # fault

    def strike(self):
        Path("best.json").write_text("100")


class Tutorial(Game):
    def strike(self):
        if not os.path.exists("seen"):  # origin
            self.value = "Press left"  # fault
        Path("seen").touch()


class Database(Game):
    def strike(self):
        with contextlib.closing(sqlite3.connect("plays.db")) as plays, plays:  # origin
            plays.execute("create table if not exists plays (frame)")
            self.value = plays.execute("insert into plays values (1)").lastrowid  # fault
