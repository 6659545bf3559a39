import random
import tempfile
import uuid

import numpy
from base import Game, Unit

DICE = numpy.random.default_rng()  # origin


class MadeOnImport(Game):
    def strike(self):
        self.value = float(DICE.random())  # fault


class Reseeded(Game):
    def strike(self):
        random.seed()  # fault


class MovedBeforeTheFrameEnds(Game):
    def start(self):
        self.units = [Unit(number) for number in range(5)]

    def strike(self):
        self.units[3].number = uuid.uuid4().hex  # fault
        self.units = self.units[2:]


class RareRoll(Game):
    def strike(self):
        self.value = random.Random().random() < 0.002  # fault


class TemporaryName(Game):
    def strike(self):
        self.value = tempfile.mktemp()  # fault
