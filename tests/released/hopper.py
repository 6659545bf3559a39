"""The class game of the recordings here. It needs no library, so it replays on any version."""

import os


class Hopper:
    controls = ["left", "right"]
    moves = {"left": [("left", 2)], "right": [("right", 2)]}

    def __init__(self, setup):
        self.emit, self.rng, self.level = setup.emit, setup.rng, setup.level
        self.frame, self.x = 0, 0.0
        self.bag = {"coins": [1, 2], "seen": {"start"}, "name": "Zoë", "none": None, "raw": b"\0"}

    def update(self, inputs, dt):
        self.frame += 1
        self.x += dt * (inputs.held("right") - inputs.held("left")) + self.rng.random()
        if self.frame % 10 == 0:
            self.bag["coins"].append(self.frame + bool(os.environ.get("FAULT")))
            self.emit("PICKED_UP", entity="Coin", associated="Player")
        if self.level == "fatal" and self.frame == 25:
            raise KeyError("ladder")

    def entities(self):
        yield {"name": "Player", "type": "Player", "position": (self.x, 0)}
        yield {"name": "Coin", "type": "Pickup", "position": (5, 0)}
