"""State in places that a walk can miss: a change to each is found on its frame, and named."""

import re
import textwrap

import pytest

SCRIPT = """
import asyncio, builtins, collections, contextvars, dataclasses, datetime, enum, functools
import os, types, typing, weakref
import pygame

{set_up}

async def main():
    pygame.init()
    pygame.display.set_mode((8, 8))
    loop, frame = asyncio.get_running_loop(), 0
    {start}
    while True:
        frame += 1
        if frame == 50 and "FAULT" in os.environ:
            {change}
        pygame.display.flip()
        await asyncio.sleep(0)

asyncio.run(main())
"""
STAT = """
class Stat:
    def __init__(self):
        self.values = weakref.WeakKeyDictionary()
    def __get__(self, owner, kind=None):
        return self if owner is None else self.values[owner]
    def __set__(self, owner, value):
        self.values[owner] = value
class Hero:
    health = Stat()
hero = Hero()
hero.health = 10
"""
COUNTED = """
class Counted:
    def __init__(self, function):
        functools.update_wrapper(self, function)
        self.calls = 0
    def __call__(self):
        self.calls += 1
@Counted
def fire(): ...
class Gun:
    @Counted
    def reload(): ...
"""
BREED = """
def breed():
    class Enemy:
        killed = 0
    return Enemy
Bat, Rat, orc = breed(), breed(), breed()()
"""
GUARD = """
mood = contextvars.ContextVar("mood")
def is_due(frame):
    return frame == 49 and "FAULT" in os.environ
async def patrol():
    stamina = 10
    for frame in range(1, 999):
        stamina -= is_due(frame)
        await asyncio.sleep(0)
async def guard():
    await asyncio.wait_for(patrol(), 999)
async def brood():
    for frame in range(1, 999):
        mood.set(is_due(frame))
        await asyncio.sleep(0)
async def steps():
    stride = 1
    for frame in range(1, 999):
        stride += is_due(frame)
        await asyncio.sleep(0)
    yield
async def march():
    async for _ in steps():
        pass
"""
STATES = "class Bat:\n    def hang(self): ...\n    def fly(self): ...\n    step = hang"
CELL = "class Cell(typing.NamedTuple):\n    x: int\nCell.made = 0"
WEATHER = "class Weather(enum.Enum):\n    RAIN = 1\n    FOG = [1]\n"
TIMER = "pygame.time.set_timer(pygame.USEREVENT, 90_000)"
#: The definitions, a line that starts something, the change, and a pattern for its field.
PLACES = {
    "descriptor": (STAT, "", "hero.health = 9", r"health.*values"),
    "decorator": (COUNTED, "", "fire()", r"fire\.calls$"),
    "decorated method": (COUNTED, "", "Gun.reload()", r"reload\.calls$"),
    "factory": (BREED, "", "Rat.killed = 1", r"Rat\.killed$"),
    "factory's object": (BREED, "", "type(orc).killed = 1", r"orc\.__class__\.killed$"),
    "type": ('Orc = type("Orc", (), {"killed": 0})', "", "Orc.killed = 1", r"Orc\.killed$"),
    "make_dataclass": ('Orc = dataclasses.make_dataclass("Orc", [])', "", "Orc.n = 1", r"Orc\.n$"),
    "method": (STATES, "", "Bat.step = Bat.fly", r"Bat\.step$"),
    "named tuple": (CELL, "", "Cell.made = 1", r"Cell\.made$"),
    "enum member": (WEATHER + "Weather.RAIN.days = 0", "", "Weather.RAIN.days = 1", r"RAIN\.days$"),
    "enum member's first": (WEATHER, "", "Weather.RAIN.days = 1", r"Weather\.RAIN"),
    "enum value": (WEATHER, "", "Weather.FOG.value[0] = 2", r"FOG.*\[0\]$"),
    "subclass": (
        "class Day(datetime.date): ...\nday = Day(2020, 1, 1)",
        "",
        "day.rain = 1",
        r"day\.rain$",
    ),
    "task": (GUARD, "loop.create_task(patrol())", "pass", r"stamina$"),
    "async generator": (GUARD, "loop.create_task(march())", "pass", r"stride$"),
    "task's context": (GUARD, "loop.create_task(brood())", "pass", r"\['mood'\]$"),
    "context variable": (GUARD, "mood.set(1)", "mood.set(2)", r"mood"),
    "builtins": ("builtins.score = 0", "", "builtins.score = 1", r"^builtins\.score$"),
    "new builtin": ("", "", "builtins.score = 1", r"^builtins"),
    "module": ('flags = types.ModuleType("flags")', "", "flags.won = 1", r"flags\.won$"),
    "cache": ("@functools.cache\ndef cost(n): return n", "", "cost(1)", r"cost\.<cache>"),
    "timer": ("", TIMER, TIMER, r"<timers>.*due_ms$"),
    "call": ("def boom(n): ...", "loop.call_later(90, boom, n := [1])", "n[0] = 2", r"\[0\]$"),
    "cancelled call": (
        "def boom(): ...",
        "cancel = weakref.ref(loop.call_later(90, boom))",
        "cancel().cancel()",
        r"<calls>|cancel",
    ),
}


def named(sim, *flags, **environment):
    """Records 60 frames, and returns where a replay with FAULT set leaves them."""
    sim.record(*flags, frames=60, **environment)
    found = sim.json("-playback=run", *flags, code=1, FAULT="1", **environment)["divergence"]
    return found["frame"], found["differences"][0]["field"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.sampled(6)
def test_a_change_in_a_script_is_found_wherever_it_is_kept(sim, place):
    set_up, start, change, field = PLACES[place]
    sim.write("game.py", SCRIPT.format(set_up=set_up, start=start, change=change))
    frame, found = named(sim, "-game=game.py")
    assert frame == 50 and re.search(field, found), (frame, found)


GAME = """
import os
{imports}

class Position:
    x = 0

class Game:
    def __init__(self, setup):
        self.frame = 0
        {set_up}

    def update(self, inputs, dt):
        self.frame += 1
        {step}
        if self.frame == 50 and "FAULT" in os.environ:
            {change}
"""
AS_SCRIPT = """
import pygame
pygame.init()
pygame.display.set_mode((8, 8))
game = Game(None)
while True:
    game.update(None, 1 / 60)
    pygame.display.flip()
"""
STORE = """
class Scene:
    def __init__(self):
        self.actors = []
things, scene, current, calls = {}, Scene(), None, []
class Unhashable(type):
    __hash__ = None
calls += Unhashable("Odd", (), {})(), type("Remote", (), {"__module__": "__nowhere__"})()
"""
FALL = (
    "self.world = Box2D.b2World(gravity=(0, -10)); self.ball = self.world.CreateDynamicBody(); "
    "self.ball.CreateCircleFixture(radius=1, density=1)"
)
STEP = "self.world.Step(dt, 6, 2)"
#: The library, a line of set-up, a line of each update, the change, and a pattern for its field.
LIBRARIES = {
    "esper": (
        "esper",
        "esper.create_entity(Position())",
        "esper.get_component(Position)[0][1].x += 1",
        "esper.get_component(Position)[0][1].x += 1",
        r"^esper\..*\.x$",
    ),
    "dict": ("store", "store.things[1] = Position()", "", "store.things[1].x = 1", r"things\[1\]"),
    "filled late": (
        "store",
        "",
        "self.frame == 21 and store.scene.actors.append(Position())",
        "store.scene.actors[0].x = 1",
        r"^store\.scene\.actors\[0\]\.x$",
    ),
    "bound late": (
        "store",
        "",
        "self.frame == 21 and setattr(store, 'current', Position())",
        "store.current.x = 1",
        r"^store\.current\.x$",
    ),
    "new name": (
        "store",
        "",
        "self.frame == 40 and setattr(store, 'boss', Position())",
        "store.boss.x = 1",
        r"^store\.boss\.x$",
    ),
    "vec3": ("pyglm.glm", "self.eye = pyglm.glm.vec3(0)", "", "self.eye.y = 1", r"eye\[1\]$"),
    "mat4": ("pyglm.glm", "self.view = pyglm.glm.mat4()", "", "self.view[3, 1] = 1", r"view\["),
    "quat": ("pyglm.glm", "self.turn = pyglm.glm.quat()", "", "self.turn.x = 1", r"turn\["),
    "body": ("Box2D", FALL, STEP, "self.ball.angularVelocity = 1", r"ball\.angularVelocity$"),
    "fixture": ("Box2D", FALL, STEP, "self.ball.fixtures[0].friction = 1", r"\[0\]\.friction$"),
    "destroyed": ("Box2D", FALL, STEP, "self.world.DestroyBody(self.ball)", r"ball|bodies"),
    "unheld body": (
        "Box2D",
        f"{FALL}; del self.ball",
        STEP,
        "self.world.bodies[0].angle = 1",
        r"world\.bodies\[0\]\.angle$",
    ),
}


def with_store(sim):
    sim.write("site-packages/store.py", STORE)
    return {"PYTHONPATH": str(sim.path / "site-packages")}


@pytest.mark.parametrize("game", ["game.py:Game", "game.py"])
@pytest.mark.parametrize("case", LIBRARIES)
@pytest.mark.sampled(7)
def test_a_change_is_found_in_a_library_that_holds_the_world(sim, case, game):
    library, set_up, step, change, field = LIBRARIES[case]
    if library != "store":
        pytest.importorskip(library)
    source = GAME.format(imports=f"import {library}", set_up=set_up, step=step, change=change)
    sim.write("game.py", source + AS_SCRIPT * (game == "game.py"))
    frame, found = named(sim, f"-game={game}", **with_store(sim))
    assert frame == 50 and re.search(field, found), (frame, found)


def test_a_librarys_global_that_holds_nothing_of_the_games_is_not_compared(sim):
    sim.game("import store; store.calls.append(os.urandom(4))")
    sim.record(**with_store(sim))
    assert sim.json("-playback=run", **with_store(sim))["result"] == "match"


ODD = """
class Equal(type):
    def __eq__(cls, other):
        return cls.rank == other.rank
class Ranked(metaclass=Equal):
    rank = 1
class Lazy:
    def __getattr__(self, name):
        raise RuntimeError(name)
    def __call__(self): ...
class Holder:
    ranked, lazy, kind = Ranked(), Lazy(), Ranked
def with_defaults(ranked=Ranked(), lazy=Lazy()): ...
ranked, lazy, dead = Ranked(), Lazy(), weakref.proxy(Lazy())
globals()[1] = builtins.__dict__[2] = 3
score = 0
"""


def test_a_script_with_odd_globals_is_compared(sim):
    sim.write("game.py", SCRIPT.format(set_up=ODD, start="", change="globals()['score'] = 1"))
    assert named(sim, "-game=game.py") == (50, "game.score")


@pytest.mark.slow
def test_a_healthy_script_with_state_in_all_those_places_matches(sim):
    definitions, starts, *_ = zip(*PLACES.values(), strict=True)
    set_up = "\n".join(map(textwrap.dedent, dict.fromkeys(definitions)))
    start = "; ".join([*filter(None, starts), "loop.create_task(guard())"])
    sim.write("game.py", SCRIPT.format(set_up=set_up, start=start, change="pass"))
    sim.record("-game=game.py", frames=100)
    for plain in ("", "1"):
        played = sim.json("-game=game.py", "-playback=run", SIMREPLAY_PLAIN=plain)
        assert played["result"] == "match"


@pytest.mark.posix("alarms")
def test_an_alarm_that_a_script_leaves_set_does_not_go_off_after_its_last_frame(sim):
    set_up = """
import signal
rings = 0
def ring(*_):
    global rings
    rings += 1
signal.signal(signal.SIGALRM, ring)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
"""
    sim.write("game.py", SCRIPT.format(set_up=set_up, start="", change="pass"))
    assert sim.record("-game=game.py")["result"] == "ok"
