"""Sparks, dust and blasts. No particle is simulated: its place follows from the effect's age."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import pygame

from .draw_canvas import GOLD, RED, WHITE, Colour, View, glow, mix
from .game import Effect


class Burst(NamedTuple):
    colour: Colour
    particles: int
    reach: float
    size: float
    seconds: float
    flatness: float = 1.0
    ring: bool = False
    shake: float = 0.0


BURSTS = {
    "jump": Burst((236, 226, 226), 7, 26, 4, 0.3, flatness=0.25),
    "slam": Burst((150, 240, 236), 20, 90, 6, 0.45, flatness=0.3, ring=True, shake=6),
    "bomb": Burst((255, 150, 50), 26, 92, 9, 0.55, ring=True, shake=7),
    "seed": Burst(RED, 7, 20, 3, 0.3),
    "hit": Burst(GOLD, 9, 38, 4, 0.25, shake=2),
    "hurt": Burst(RED, 12, 44, 4, 0.4, shake=5),
    "death": Burst((255, 142, 56), 30, 110, 7, 0.7, ring=True, shake=8),
    "slime": Burst((150, 230, 80), 16, 56, 6, 0.55),
    "bat": Burst((164, 116, 240), 16, 56, 6, 0.55),
    "spitter": Burst(RED, 18, 62, 6, 0.55),
    "coin": Burst(GOLD, 8, 26, 3, 0.35),
    "gem": Burst((130, 255, 214), 10, 34, 3, 0.4),
    "heart": Burst(RED, 10, 34, 4, 0.4),
    "switch": Burst(WHITE, 12, 56, 3, 0.5, ring=True, shake=3),
    "exit": Burst((130, 255, 214), 36, 150, 6, 0.7, ring=True),
}
GOLDEN_ANGLE = 2.39996


def draw_effect(view: View, effect: Effect, time: float) -> None:
    burst = BURSTS[effect.kind]
    age = (time - effect.shown_at) / burst.seconds
    if age >= 1:
        return
    spread = burst.reach * (1 - (1 - age) ** 3)
    if burst.ring and age < 0.6:
        view.put(glow(burst.colour, int(burst.reach * 1.3), 250 - 60 * int(age * 6)), *effect[1:3])
        ring = pygame.Rect(0, 0, round(2 * spread), round(2 * spread * burst.flatness))
        ring.center = view.point(effect.x, effect.y)
        width = math.ceil(7 * (0.6 - age))
        pygame.draw.ellipse(view.surface, mix(WHITE, burst.colour, age), ring, width)
    for index in range(burst.particles):
        angle, pace = index * GOLDEN_ANGLE + effect.x, 0.3 + 0.7 * (index * 0.755 % 1)
        x = effect.x + math.cos(angle) * spread * pace
        y = effect.y + (math.sin(angle) * spread * pace + 20 * age * age) * burst.flatness
        colour = mix(WHITE, burst.colour, min(1, age + pace))
        radius = burst.size * (1 - age) * (1.6 - pace)
        pygame.draw.circle(view.surface, colour, view.point(x, y), radius)


def screen_shake(effects: Iterable[Effect], time: float) -> tuple[float, float]:
    fading = (BURSTS[e.kind].shake * (1 - (time - e.shown_at) / 0.25) for e in effects)
    strength = max([0.0, *fading])
    return strength * math.sin(time * 90), strength * math.cos(time * 70)
