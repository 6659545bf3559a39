import pymunk
from base import Game, Unit


class SetOfTwo(Game):
    def start(self):
        self.units = {Unit(1), Unit(2)}

    def strike(self):
        first = next(iter(self.units))  # origin
        first.health -= 1  # fault


class Listeners(Game):
    def start(self):
        self.listeners = {self.double, self.add}

    def double(self):
        self.value *= 2  # fault

    def add(self):
        self.value += 3  # fault

    def strike(self):
        for listener in self.listeners:  # origin
            listener()


class SortedById(Game):
    def strike(self):
        units = sorted(map(Unit, range(9)), key=id)  # origin
        self.value = [unit.number for unit in units]  # fault


class AddsInACallback(Game):
    def start(self):
        self.space, self.has_split = pymunk.Space(), False
        self.drop(0).velocity_func = self.split

    def drop(self, x):
        body = pymunk.Body(1, 20)
        body.position = x, 0
        self.space.add(body, pymunk.Circle(body, 6))
        return body

    def split(self, *_):
        if self.frame == 12:
            for x in range(1, 9):
                self.drop(x)

    def tick(self, dt):
        self.space.step(dt)  # fault


class CacheById(Game):
    ignore = ["costs"]

    def start(self):
        self.costs = {}

    def strike(self):
        for number in range(5):
            cost = self.costs.setdefault(id(Unit(number)), number)  # origin
            self.value += cost  # fault


class SeenLists(Game):
    def strike(self):
        seen = set()
        for number in range(5):
            seen.add(id([number]))  # origin
        self.value = len(seen)  # fault
