"""Games whose saves hold a pymunk space."""

import copy

import pymunk


class Stack:
    def __init__(self, setup):
        self.space, self.frame = pymunk.Space(), 0
        self.space.gravity = 0, 900
        self.space.add(pymunk.Segment(self.space.static_body, (-99, 0), (99, 0), 2))
        for number in range(4):
            body = pymunk.Body(1, 50)
            body.position = number / 2, -12 - 20 * number
            shape = pymunk.Poly.create_box(body, (20, 20))
            shape.friction = 0.5
            self.space.add(body, shape)
        self.top, self.camera = body, 0

    def update(self, inputs, dt):
        self.frame += 1
        self.space.step(dt)
        self.camera = self.top.position.y

    def save(self):
        bodies = self.space.bodies
        motion = [(x.position, x.velocity, x.angle, x.angular_velocity) for x in bodies]
        return motion, self.frame, self.camera

    def load(self, data):
        motion, self.frame, self.camera = data
        for body, each in zip(self.space.bodies, motion, strict=True):
            body.position, body.velocity, body.angle, body.angular_velocity = each

    def state(self):
        return {"space": self.space, "frame": self.frame, "camera": self.camera}


class Chain(Stack):
    def __init__(self, setup):
        super().__init__(setup)
        self.space.add(
            pymunk.SlideJoint(self.space.static_body, self.top, (60, -90), (0, 0), 0, 61)
        )


class Cured(Chain):
    def update(self, inputs, dt):
        self.space, self.top = copy.deepcopy((self.space, self.top))
        super().update(inputs, dt / 2)
        super().update(inputs, dt / 2)


class LateBonus(Stack):
    """It forgets a field that is set long after pymunk has first gone another way."""

    bonus = False

    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.bonus = self.frame == 15

    def state(self):
        return super().state() | {"bonus": self.bonus}

    def __getstate__(self):
        return vars(self) | {"bonus": False}


class HiddenWind(Stack):
    """What it forgets is not compared, and shows only in a body."""

    wind = 0

    def update(self, inputs, dt):
        self.top.force = self.wind, 0
        self.wind = 50 * (self.frame > 12)
        super().update(inputs, dt)

    def __getstate__(self):
        return vars(self) | {"wind": 0}


class HiddenDamage(Stack):
    """What it forgets is not compared, and only a collision callback reads it."""

    damage = wounds = 0

    def update(self, inputs, dt):
        if hasattr(self.space, "on_collision"):
            self.space.on_collision(post_solve=self.hurt)
        else:
            self.space.add_default_collision_handler().post_solve = self.hurt
        super().update(inputs, dt)
        self.damage = int(self.frame > 12)

    def hurt(self, arbiter, space, data):
        self.wounds += self.damage

    def state(self):
        return {"camera": self.camera, "wounds": self.wounds}

    def save(self):
        return super().save(), self.wounds

    def load(self, data):
        super().load(data[0])
        self.wounds = data[1]
