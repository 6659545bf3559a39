import functools
import random

from base import Game

camera = {"x": 0}


class SharedGenerator(Game):
    def draw(self, surface):
        self.x += 1
        surface.fill("black")
        self.x -= 1
        if self.frame > 5:
            surface.scroll(random.randrange(3), 0)  # fault


class CullsInDraw(Game):
    def start(self):
        self.sparks = [*range(20)]

    def cull(self):
        self.sparks.pop()  # fault

    def draw(self, surface):
        if self.frame == 9:
            self.cull()


class ThroughAGlobal(Game):
    def draw(self, surface):
        camera["x"] += 1  # fault

    def strike(self):
        self.value = camera["x"]


class LazyAttribute(Game):
    _reach = None

    def reach(self):
        if self._reach is None:
            self._reach = self.frame
        return self._reach

    def draw(self, surface):
        surface.scroll(self.reach(), 0)  # fault


class CachedProperty(Game):
    ignore = ["span"]

    @functools.cached_property
    def span(self):
        return self.frame

    def bar(self):
        return self.span

    def draw(self, surface):
        surface.scroll(self.bar(), 0)  # fault

    def strike(self):
        self.value = self.span


@functools.cache
def zoom():
    return camera["x"]


class CachedLongBefore(Game):
    def tick(self, dt):
        camera["x"] = self.frame

    def draw(self, surface):
        if self.frame == 3:
            surface.scroll(zoom(), 0)  # fault

    def strike(self):
        self.value = zoom()
