import numpy
from base import Game
from numpy import empty_like


class PartlyFilled(Game):
    def strike(self):
        heights = numpy.empty(9)  # origin
        full = numpy.empty(9)
        heights[:8] = full[:] = 1
        self.value = float(heights.sum() + full.sum())  # fault


class AddedTo(Game):
    def strike(self):
        self.forces = empty_like(numpy.ones((3, 2), int))  # fault


class BareConstructor(Game):
    def start(self):
        self.seen = numpy.ndarray((4, 4), bool)  # fault


class MaskedDivision(Game):
    def strike(self):
        mass = numpy.arange(3.0)
        pull = numpy.divide(1, mass, where=mass != 0)  # origin
        self.value = pull.tolist()  # fault
