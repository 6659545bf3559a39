import functools
import itertools

from base import Game

serials = itertools.count()


@functools.cache
def pellets():
    return [*range(50)]


class SharedList(Game):
    inventory = []

    def strike(self):
        self.inventory.append("key")
        self.value = len(self.inventory)  # fault


class ModuleCounter(Game):
    def start(self):
        serial = next(serials)  # origin
        self.name = f"Player{serial}"  # fault


class CachedLevel(Game):
    def strike(self):
        self.value = pellets().pop()  # fault
