"""Games that save and load. Duel has healthy ways to do so, and faulty ones."""

import copy
import json
import pickle
import random
import time
from pathlib import Path


class Duel:
    controls = ("space",)

    def __init__(self, setup):
        self.rng, self.emit = setup.rng, setup.emit
        self.frame, self.hits, self.flash = 0, [], False
        self.party = {"b": [0], "a": [0]}
        self.leader = self.party["a"]

    def update(self, inputs, dt):
        self.frame += 1
        self.flash = self.frame == 13
        self.leader[0] += inputs.pressed("space")
        if self.frame % 3 == 0:
            self.hits.append(self.rng.randint(1, 6))
            self.emit("hit", "a")

    def entities(self):
        return [{"name": "a", "type": "Player", "position": (self.frame, 0)}]

    def save(self):
        return copy.deepcopy(vars(self))

    def load(self, data):
        vars(self).update(copy.deepcopy(data))

    @classmethod
    def from_data(cls, data):
        game = cls.__new__(cls)
        game.load(data)
        return game

    def adopt(self, data):
        vars(self).update(data)

    def write(self):
        Path("slot.sav").write_bytes(pickle.dumps(vars(self)))

    def write_and_confirm(self):
        self.write()
        return True

    def read(self, path="slot.sav"):
        vars(self).update(pickle.loads(Path(path).read_bytes()))

    def load_no_flash(self, data):
        self.load(data | {"flash": self.flash})

    def save_shallow(self):
        return self.save() | {"hits": self.hits}

    def save_apart(self):
        return self.save() | {"leader": self.leader[:]}

    def save_sorted(self):
        data = self.save()
        return data | {"party": dict(sorted(data["party"].items()))}

    def save_with_a_draw(self):
        return self.save() | {"rng": random.Random(self.rng.random())}

    def save_a_lambda(self):
        return self.save() | {"hooks": [lambda: 0]}

    def load_for_ever(self, data):
        while True:
            time.sleep(0.1)

    def load_json(self, data):
        json.loads(data)


class Ends(Duel):
    def __init__(self, setup):
        super().__init__(setup)
        self.done = False

    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.done = self.frame == 12

    def load_not_done(self, data):
        self.load(data | {"done": self.done})


class Autosaves(Duel):
    def __init__(self, setup):
        super().__init__(setup)
        self.write()


class Closes(Duel):
    def __init__(self, setup):
        super().__init__(setup)
        self.on_hit = lambda: self.hits


class GlobalDice(Duel):
    def update(self, inputs, dt):
        self.frame += random.randint(1, 6)


class SlowFuse(Duel):
    """What the save leaves out is not compared, and shows only long after the load."""

    fuse = 0

    def state(self):
        return self.hits

    def update(self, inputs, dt):
        self.fuse += 1
        if self.fuse == 15:
            self.hits.append("bang")  # fault

    def __getstate__(self):
        return vars(self) | {"fuse": 0}


class BuiltOnce(Duel):
    """A rollback finds its table in place. A new game has none."""

    ignore = ("table",)
    table = None

    def update(self, inputs, dt):
        self.frame += 1
        if self.frame == 1:
            self.table = [1, 2]
        self.hits.append(self.table[0])

    def save(self):
        return {"frame": self.frame, "hits": self.hits[:]}


class WithFont(Duel):
    def __init__(self, setup):
        import pygame

        super().__init__(setup)
        self.party["hud"] = [pygame.font.Font(None, 9)]
