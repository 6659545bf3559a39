"""The tracer and what reads its traces, on small games that are played in this process."""

import contextlib
import importlib
import sys
import textwrap
from itertools import repeat
from types import SimpleNamespace

import pytest

from simreplay.engine.generators import GlobalGenerators
from simreplay.engine.input.inputs import Controls
from simreplay.engine.loading.own_code import OwnCode
from simreplay.engine.outside_state import OutsideState
from simreplay.engine.patches import Patches
from simreplay.engine.run import Run
from simreplay.playback.diagnosis.tracing import blame, sets
from simreplay.playback.diagnosis.tracing.loose import LooseState, LooseWatcher, variable_of
from simreplay.playback.diagnosis.tracing.places import Place
from simreplay.playback.diagnosis.tracing.trace import UPDATE, TraceRequest
from simreplay.playback.diagnosis.tracing.tracer import Tracer
from simreplay.playback.run.driver import no_capture
from simreplay.statediff.layout import FORMAT

GAME = """\
import random

class Game:
    speed = 1

    def __init__(self):
        self.frame = self.x = self.y = 0
        self.rng = random.Random(1)

    def update(self, fault):
        self.frame += 1
{update}

    def draw(self, fault):
{draw}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes a game, and returns a context manager that gives a fresh host for it each time."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    # This file is not installed either, and would be traced with the game.
    monkeypatch.setattr(f"{Tracer.__module__}.traced_files", lambda host, _: host.code.owns)

    def write(update, draw="pass"):
        update, draw = (textwrap.indent(textwrap.dedent(x), " " * 8) for x in (update, draw))
        (tmp_path / "traced.py").write_text(GAME.format(update=update, draw=draw))
        importlib.invalidate_caches()
        return hosted

    @contextlib.contextmanager
    def hosted():
        with contextlib.ExitStack() as stack:
            code = OwnCode(tmp_path)
            sys.meta_path.insert(0, code)
            stack.callback(sys.meta_path.remove, code)
            stack.callback(sys.modules.pop, "traced", None)
            stack.callback(sys.settrace, sys.gettrace())
            loose = LooseState(code, Patches(stack, code.owns))
            outside = OutsideState(code, GlobalGenerators(1, stack), FORMAT)
            game = importlib.import_module("traced").Game()
            yield SimpleNamespace(
                code=code,
                folder=tmp_path,
                bases=(),
                game=game,
                loose=loose,
                outside=outside,
                exchanges=SimpleNamespace(recorded=SimpleNamespace(wrong_sends={})),
                state_now=lambda _: contextlib.nullcontext(game),
            )

    return write


def play(host, run, fault):
    run.end_frame(host.game)
    while run.begin_frame():
        host.game.update(fault)
        run.end_frame(host.game)
        host.game.draw(fault)


def trace(hosted, fault=0, window=None):
    """Traces the second of three frames."""
    with hosted() as host:
        tracer = Tracer(TraceRequest(2, window), host, (), host.loose, no_capture)
        run = Run(repeat((Controls(), 0.1), 3), tracer.capture, [tracer])
        tracer.follow(run)
        with contextlib.suppress(ZeroDivisionError):
            play(host, run, fault)
        return tracer.finish()


def blamed(hosted):
    return blame.between(trace(hosted, fault=0), trace(hosted, fault=1))


def source(moment):
    return moment.spot.stack[0].text


def test_only_the_frame_and_the_draw_before_it_are_traced(load):
    found = trace(load("self.x += 10", draw="self.y += 1"))
    lines = [(place.text, step < UPDATE) for step, place in found.lines.items()]
    assert lines == [("self.y += 1", True), ("self.frame += 1", False), ("self.x += 10", False)]
    assert found.hash is not None


def test_each_change_is_a_moment_on_the_line_that_made_it(load):
    moments = trace(load("self.x = 5 * self.frame\nunused = 1\nself.y = self.x")).moments[1:]
    assert [*map(source, moments)] == [
        "self.frame += 1",
        "self.x = 5 * self.frame",
        "self.y = self.x",
    ]
    assert all(moment.is_exact and not moment.is_in_draw for moment in moments)


def test_a_window_is_exact_only_at_its_own_steps(load):
    hosted = load("for n in range(9):\n    self.x += 1")
    moments = trace(hosted, window=range(UPDATE, UPDATE + 100, 8)).moments
    assert 2 < len(moments) < 6 and not any(moment.is_exact for moment in moments[1:])


def test_runs_that_agree_have_no_blame(load):
    assert blamed(load("self.x += 1")) is None


def test_the_first_differing_write_is_blamed_with_its_callers(load):
    found = blamed(
        load("""
            def hit():
                self.x = fault * (self.frame == 2)
            hit()
            self.y = self.x""")
    )
    assert [place.text for place in found.write.spot.stack] == [
        "self.x = fault * (self.frame == 2)",
        "hit()",
    ]
    assert blame.written(found) == ["x"]


def test_a_difference_that_is_undone_is_not_blamed(load):
    found = blamed(load("self.x = fault\nself.x = 7\nself.y = fault * (self.frame == 2)"))
    assert blame.written(found) == ["y"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_run_with_an_extra_write_is_blamed_with_its_branch(load, order):
    hosted = load("if fault and self.frame == 2:\n    self.x = 1\nself.y += 1")
    found = blame.between(*[trace(hosted, 0), trace(hosted, 1)][::order])
    assert source(found.write) == "self.x = 1"
    assert found.branch.text == "if fault and self.frame == 2:"


def test_a_write_in_draw_is_marked(load):
    found = blamed(load("self.y += 1", draw="self.x += fault"))
    assert found.write.is_in_draw and source(found.write) == "self.x += fault"


def test_a_crash_is_blamed_on_the_branch_that_led_to_it(load):
    hosted = load("if fault and self.frame == 2:\n    1 / 0\nself.x += 1")
    found = blame.early_end(trace(hosted, 1), trace(hosted, 0))
    assert (found.trace.hash, found.branch.text) == (None, "if fault and self.frame == 2:")


def test_with_one_trace_the_last_value_is_blamed_and_earlier_writers_are_listed(load):
    traced = trace(load("self.x = 1\nself.y += 1\nself.x += 10\nself.y += 2"))
    found = blame.alone(traced, ["y"])
    assert source(found.write) == "self.y += 2"
    assert [place.text for place in blame.writers(found, "y")] == ["self.y += 1"]
    assert blame.alone(traced, ["rng"]) is None


def test_draws_from_a_generator_are_counted_by_line(load):
    found = trace(load("for _ in range(3):\n    self.rng.random()\nself.x = self.rng.random()"))
    assert {place.text: times for place, times in blame.draws(found, "rng").items()} == {
        "self.rng.random()": 3,
        "self.x = self.rng.random()": 1,
    }


def test_the_set_whose_order_differs_is_the_origin(load):
    # These keys collide, so the order in which they are added decides the set's order.
    found = blamed(
        load("""
            class Key:
                __hash__ = lambda _: 0
            first, second = Key(), Key()
            first.n, second.n = 1, 2
            units = set([first, second][:: -1 if fault and self.frame == 2 else 1])
            words = {"a", "b"}
            self.x = [*words], [unit.n for unit in units]""")
    )
    assert blame.set_behind(found, {"serial"}).text == "units"
    assert blame.set_behind(found, {"address"}) is None


def test_an_uncompared_variable_is_the_origin_with_the_draw_that_changed_it(load):
    found = blamed(load("self.x += Game.speed", draw="Game.speed += fault"))
    variable = blame.variable_behind(found)
    assert (variable.name, variable.read_at.text) == ("traced.Game.speed", "self.x += Game.speed")
    assert variable.drawn_at.stack[0].text == "Game.speed += fault"


def test_only_class_variables_that_change_are_listed_as_loose(load):
    with load("Game.speed += self.frame == 3\nself.x += 1")() as host:
        watcher = LooseWatcher(host.loose, SimpleNamespace(ignored=(), host=host), no_capture)
        play(host, Run(repeat((Controls(), 0.1), 3), watcher.capture, []), fault=0)
        assert watcher.finish(host) == ("traced.Game.speed",)


@pytest.mark.parametrize(
    ("field", "variable"),
    [
        ("<loose>.game.Enemy.seen[3].x", "game.Enemy.seen"),
        ("<loose>.game.CACHE['a']", "game.CACHE"),
        ("<loose>.other.x", None),
        ("game.CACHE", None),
    ],
)
def test_a_loose_field_belongs_to_the_innermost_namespace(field, variable):
    assert variable_of(field, ["game", "game.Enemy"]) == variable


class Unit:
    @property
    def trap(self):
        pytest.fail("The game's code was run.")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("list(words)", {"words": {"hash-seed"}}),
        ("units.pop()", {"units": {"serial"}}),
        ("[*table['kinds']]", {"table['kinds']": {"address"}}),
        ("[*numbers]", {"numbers": set()}),
        ("[*{'a', unit}]", {"{'a', unit}": {"hash-seed", "serial"}}),
        ("len(words), sorted(words), 'a' in words, words.add('c')", {}),
        ("list(unit.trap)", {}),
    ],
)
def test_a_line_is_seen_to_use_only_the_sets_whose_order_it_could_show(tmp_path, line, expected):
    (tmp_path / "line.py").write_text(line)
    scope = {
        "words": {"a", "b"},
        "units": {Unit(), Unit()},
        "table": {"kinds": {int, str}},
        "numbers": {1, 2},
        "unit": Unit(),
    }
    frame = eval("__import__('sys')._getframe()", scope)
    found = sets.sets_used(1, Place(str(tmp_path / "line.py"), 1, ""), frame)
    assert {seen.text: seen.hashed_by for seen in found} == expected
