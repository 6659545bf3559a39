"""Class games of several kinds, each with a crash that random input does not reach."""

import random

STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


def pressed_step(inputs):
    return next((step for key, step in STEPS.items() if inputs.pressed(key)), None)


class Vault:
    """Six digits in a row, chosen with a cursor. A wrong one starts it again."""

    controls = ["left", "right", "return", "x"]

    def __init__(self, setup):
        self.cursor, self.right_so_far, self.alarms, self.blink = 0, 0, 0, 0

    def update(self, inputs, dt):
        self.blink = (self.blink + 1) % 30
        self.cursor = (self.cursor + inputs.pressed("right") - inputs.pressed("left")) % 10
        if inputs.pressed("return"):
            is_right = self.cursor == (7, 2, 9, 4, 0, 6)[self.right_so_far]  # fault
            self.right_so_far = self.right_so_far + 1 if is_right else 0
            self.alarms += not is_right


class Manor:
    """Rooms that each fill the screen. A lever in one corner opens a gate in another."""

    controls = [*STEPS, "space", "z"]
    DOORS = {(0, 1), (1, 2), (2, 5), (4, 5), (3, 4), (3, 6), (6, 7), (7, 8)}

    def __init__(self, setup):
        self.room, self.x, self.y, self.is_gate_open = 0, 160.0, 120.0, False
        self.rng, self.dust = setup.rng, [[0.0, 0.0] for _ in range(8)]

    def update(self, inputs, dt):
        for speck in self.dust:
            speck[:] = self.rng.uniform(0, 320), self.rng.uniform(0, 240)
        x = self.x + 3 * (inputs.held("right") - inputs.held("left"))
        y = self.y + 3 * (inputs.held("down") - inputs.held("up"))
        beyond = self.room + int(x // 320) + 3 * int(y // 240)
        is_at_door = abs(x - 160) < 20 or abs(y - 120) < 20
        is_open = self.is_gate_open or {self.room, beyond} != {0, 3}
        doors = self.DOORS - {(3, 6)} | {(0, 3)}
        if beyond == self.room or (
            is_at_door and is_open and (*sorted([self.room, beyond]),) in doors
        ):
            self.room, self.x, self.y = beyond, x % 320, y % 240
        if self.room == 3 and self.x < 60 and self.y > 180 and inputs.pressed("space"):
            self.is_gate_open = True
        if self.room == 0 and self.is_gate_open and self.x < 40 and self.y < 40:
            raise KeyError("the hall has no chest")  # fault


class Crates:
    """Two crates to push onto two marks. One in a corner is stuck there."""

    controls = [*STEPS]
    PLAN = ["########", "#   #  #", "#      #", "# # #  #", "#      #", "########"]

    def __init__(self, setup):
        self.player, self.crates, self.moves = (1, 1), [(2, 2), (5, 3)], 0

    def update(self, inputs, dt):
        if not (step := pressed_step(inputs)):
            return
        near, far = ((self.player[0] + n * step[0], self.player[1] + n * step[1]) for n in (1, 2))
        if self._is_wall(near) or (
            near in self.crates and (self._is_wall(far) or far in self.crates)
        ):
            return
        self.crates = [far if crate == near else crate for crate in self.crates]
        self.player, self.moves = near, self.moves + 1
        if {*self.crates} == {(6, 1), (1, 4)}:
            raise IndexError("there is no next level")  # fault

    def _is_wall(self, place):
        return self.PLAN[place[1]][place[0]] == "#"


class Flutter:
    """It never stands still, and one key keeps it in the air. Each gap passed is a point."""

    controls = ["space", "p"]

    def __init__(self, setup):
        self._start()

    def _start(self):
        self.height, self.speed, self.distance, self.score = 100.0, 0.0, 0, 0

    def update(self, inputs, dt):
        self.speed = 4.0 if inputs.pressed("space") else self.speed - 0.25
        self.height, self.distance = self.height + self.speed, self.distance + 1
        gap = random.Random(self.score).uniform(60, 160) if self.distance % 80 > 70 else None
        if not 0 < self.height < 220 or (gap and abs(self.height - gap) > 35):
            self._start()
        elif self.distance % 80 == 0:
            self.score += 1
            self.medal = ("bronze", "silver", "gold")[self.score // 4]  # fault


class Farm:
    """Sow, wait, reap and sell, until there is enough for the second field."""

    controls = ["a", "b", "c", "d", "e"]

    def __init__(self, setup):
        self.coins, self.seeds, self.crop, self.grain, self.clock = 1, 0, None, 0, 0

    def update(self, inputs, dt):
        self.clock += 1
        if inputs.pressed("a") and self.coins:
            self.coins, self.seeds = self.coins - 1, self.seeds + 1
        if inputs.pressed("b") and self.seeds:
            self.seeds, self.crop = self.seeds - 1, self.clock
        if inputs.pressed("c") and self.crop is not None:
            self.grain += self.clock - self.crop > 150  # an early harvest is lost
            self.crop = None
        if inputs.pressed("d") and self.grain:
            self.grain, self.coins = self.grain - 1, self.coins + 3
        if inputs.pressed("e") and self.coins >= 9:
            self.fields.append(None)  # fault
