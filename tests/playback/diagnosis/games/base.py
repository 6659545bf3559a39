"""What the planted games share. A line to be named ends in `# fault`, its source in `# origin`."""


class Game:
    controls = ["left", "right"]
    size = (32, 32)

    def __init__(self, setup):
        self.rng, self.emit = setup.rng, setup.emit
        self.frame = self.x = self.value = 0
        self.start()

    def update(self, inputs, dt):
        self.frame += 1
        self.x += inputs.held("right") - inputs.held("left")
        self.tick(dt)
        if self.frame == 12:
            self.strike()

    def start(self):
        pass

    def tick(self, dt):
        pass

    def strike(self):
        pass


class Unit:
    def __init__(self, number):
        self.number, self.health = number, 10


class Knot:
    """Only the collector frees one."""

    def __init__(self):
        self.me = self
