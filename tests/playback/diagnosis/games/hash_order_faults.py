import enum

from base import Game

WORDS = {"burn", "freeze", "poison", "stun", "slow", "blind", "curse", "bleed"}
Side = enum.Enum("Side", "NORTH SOUTH EAST WEST UP DOWN")


class AfterAHarmlessLoop(Game):
    def start(self):
        self.counts = dict.fromkeys(sorted(WORDS), 0)

    def strike(self):
        for word in WORDS:
            self.counts[word] += 1
        sides = set(Side)
        ordered = list(sides)  # origin
        self.value = [side.name for side in ordered]  # fault


class KeptHash(Game):
    def state(self):
        return {"seed": self.value}

    def strike(self):
        self.value = hash("meadow")  # fault


class DrawsUntilFound(Game):
    def strike(self):
        for word in WORDS:  # origin
            if word == "stun":
                break
            self.rng.random()  # fault
