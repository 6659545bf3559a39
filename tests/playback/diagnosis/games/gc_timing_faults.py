import weakref

from base import Game, Knot


class WeakTarget(Game):
    def tick(self, dt):
        if self.frame == 9:
            self.target = weakref.ref(Knot())

    def strike(self):
        self.value = self.target() is None  # fault


class Finalizer(Game):
    def refund(self):
        self.value += 1  # fault

    def strike(self):
        weakref.finalize(Knot(), self.refund)


class WithinAFrame(Game):
    def strike(self):
        cache = weakref.WeakValueDictionary()
        for number in range(500):
            cache[number] = Knot()
        self.value = len(cache)  # fault
