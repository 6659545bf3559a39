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
