"""The game: its state, one step of it, and what a kill, a hurt, a death and the exit do."""

import math
import random
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from simreplay.engine import Inputs, Setup

from .clones import Clone, make_clone, report_blocks, update_clones
from .combat import update_attacks, update_shots
from .enemies import BREEDS, Enemy, update_enemies
from .entities import Entity, entities
from .fixtures import Door, Pickup, Platform, Switch, touch_fixtures
from .map_files import level_names, load_map
from .map_generator import KINDS
from .map_tiles import Cell
from .measures import measures
from .moves import MOVES
from .physics import TILE, make_space, next_step, remove_body
from .placing import place_all
from .plates import Plate, press_plates
from .player import HALF_HEIGHT, SAFE_TIME, Intent, Player, read_intent
from .props import Prop, drop_fallen_prop
from .rays import make_rays, pulse_rays, ray_touching
from .shots import Shot
from .tape import STEP, Metronome, Tape

if TYPE_CHECKING:
    import pygame

LONGEST_FRAME = 0.25  # after a longer stall the game slows down rather than skips ahead
RESTART_DELAY = 1.5
RESPAWN_DELAY = 0.5
EFFECT_TIME = 0.7
EXIT_SCORE = 500


class Effect(NamedTuple):
    """A puff or a blast. Drawing works out its particles from its age."""

    kind: str
    x: float
    y: float
    shown_at: float


class Respawn(NamedTuple):
    due_at: float
    name: str
    kind: str
    x: float
    y: float


class Platformer:
    size = (960, 540)
    controls = ["left", "right", "space", "z", "x", "c"]
    levels = level_names()
    level_families = ["map", "clones", *KINDS]
    moves = MOVES

    # Set by `place_all`.
    start: tuple[float, float]
    player: Player

    def __init__(self, setup: Setup) -> None:
        self.rng: random.Random = setup.rng
        self.emit = setup.emit
        self.level = setup.level or self.levels[0]
        level_map = load_map(self.level)
        self.tiles, self.theme = level_map.tiles, level_map.theme
        self.is_endless = level_map.is_endless
        self.most_clones = level_map.clones
        self.metronome = Metronome() if self.most_clones else None
        self.has_just_ended = False
        self.bottom = (len(self.tiles) + 2) * TILE  # whatever falls this far is lost
        self.time = 0.0
        self.steps = 0
        self.best_score = 0
        self.restart()

    def restart(self) -> None:
        """Builds the level from its map."""
        if self.most_clones:
            # From another start, times would round differently, and a late jump might be lost.
            self.time = 0.0
        self.started_at = self.time
        self.ended_at: float | None = None
        self.space = make_space(self.tiles)
        self.enemies: list[Enemy] = []
        self.props: list[Prop] = []
        self.platforms: list[Platform] = []
        self.pickups: dict[Cell, Pickup] = {}
        self.switches: list[Switch] = []
        self.plates: list[Plate] = []
        self.clones: list[Clone] = []
        self.tape: Tape = ()
        self.doors: list[Door] = []
        self.rays = make_rays(self.tiles)
        self.shots: list[Shot] = []
        self.effects: list[Effect] = []
        self.respawns: list[Respawn] = []
        place_all(self)
        self.camera_x, self.camera_y = self.player.body.position

    def update(self, inputs: Inputs, dt: float) -> None:
        intent = read_intent(inputs)
        left = min(dt, LONGEST_FRAME)
        self.has_just_ended = False
        if self.metronome:
            for each in self.metronome.steps(intent, left):
                self._step(each, STEP)
            if inputs.pressed("v"):
                make_clone(self)
            return
        while left > 0:
            step = next_step(self.space, left)
            self._step(intent, step)
            left -= step
            # A key goes down once, however many steps its frame has.
            intent = Intent(intent.run, intent.hold_jump) if left else intent

    def draw(self, surface: "pygame.Surface") -> None:
        # Imported here, so that a run without a window never loads pygame.
        from .draw_scene import draw_scene

        draw_scene(surface, self)

    def screen_position(self, x: float, y: float) -> tuple[float, float]:
        """Lets `sim view` put a ghost where the camera shows this point."""
        from .draw_scene import camera

        left, top = camera(self.size, self)
        return x - left, y - top

    def entities(self) -> Iterator[Entity]:
        return entities(self)

    def measures(self) -> dict[str, object]:
        return measures(self.level, self.tiles)

    def _step(self, intent: Intent, dt: float) -> None:
        if self.ended_at is not None and self.time - self.ended_at >= RESTART_DELAY:
            self.restart()
        self.time += dt
        self.steps += 1
        if self.rays:
            pulse_rays(self)
        player = self.player
        x, y = player.body.position
        if self.most_clones:
            update_clones(self, intent)
        if self.ended_at is None:
            if player.move(self.space, intent, self.time, dt):
                self.show("jump", x, y + HALF_HEIGHT)
            update_attacks(self, intent, x, y)
            if self.plates:
                press_plates(self)
            if self.clones:
                report_blocks(self)
            touch_fixtures(self, x, y)
            if y > self.bottom:
                self._die("Pit")
            elif self.rays and not self.is_endless and (ray := ray_touching(self, x, y)):
                self._die(ray.name)
            follow = min(1.0, 5 * dt)
            self.camera_x += (x + 50 * player.facing - self.camera_x) * follow
            self.camera_y += (y - self.camera_y) * follow
        else:
            player.move(self.space, Intent(), self.time, dt)
        while self.respawns and self.respawns[0].due_at <= self.time:
            self.enemies.append(Enemy(self, *self.respawns.pop(0)[1:]))
        update_enemies(self, x, y)
        if self.shots:
            update_shots(self, x, y)
        for platform in self.platforms:
            platform.move(self.time - self.started_at, dt)
        drop_fallen_prop(self)
        self.space.step(dt)

    def bat_target(self, x: float, y: float, spread: float) -> tuple[float, float]:
        """Where a bat flies next: somewhere near (x, y)."""
        return x + self.rng.uniform(-spread, spread), y + self.rng.uniform(-spread, spread)

    def show(self, kind: str, x: float, y: float) -> None:
        self.effects = [old for old in self.effects if self.time - old.shown_at < EFFECT_TIME]
        self.effects.append(Effect(kind, x, y, self.time))

    def kill(self, enemy: Enemy, by: str) -> None:
        x, y = enemy.body.position
        self.enemies.remove(enemy)
        remove_body(self.space, enemy.body)
        self.emit("KILLED", entity=enemy.name, associated=by)
        if self.is_endless:
            due_at = self.time + RESPAWN_DELAY
            self.respawns.append(
                Respawn(due_at, enemy.name, enemy.kind, enemy.home_x, enemy.home_y)
            )
        if by == "Player":
            self.player.score += BREEDS[enemy.kind].score
            self.show(enemy.kind, x, y)
            loot = Pickup(f"{enemy.name}Loot", "heart" if self.rng.random() < 0.3 else "gem")
            self.pickups.setdefault((int(x // TILE), int(y // TILE)), loot)

    def hurt_player(self, by: str, from_x: float) -> None:
        player = self.player
        if self.is_endless or self.ended_at is not None or self.time - player.hurt_at < SAFE_TIME:
            return
        if player.slamming and by != "Spikes":
            return
        x, y = player.body.position
        player.health -= 1
        player.hurt_at, player.slamming = self.time, False
        away = -player.facing if x == from_x else math.copysign(1, x - from_x)
        player.body.velocity = 220 * away, -480
        self.emit("HURT", entity="Player", associated=by)
        self.show("hurt", x, y)
        if player.health == 0:
            self._die(by)

    def finish(self) -> None:
        self.player.score += EXIT_SCORE
        self.best_score = max(self.best_score, self.player.score)
        self.ended_at, self.player.slamming = self.time, False
        self.has_just_ended = True
        self.emit("EXIT", entity="Exit", associated="Player")
        self.show("exit", *self.player.body.position)

    def _die(self, by: str) -> None:
        if self.ended_at is not None:  # spikes or the exit came first, on this same step
            return
        self.player.health = 0
        self.ended_at, self.has_just_ended = self.time, True
        self.emit("DIED", entity="Player", associated=by)
        self.show("death", *self.player.body.position)
