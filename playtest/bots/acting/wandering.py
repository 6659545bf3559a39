"""Maps all the space that can be reached, and then walks it."""

import math
import statistics
from collections.abc import Hashable, Iterator, Mapping, Sequence

from ....engine.messages import Message
from ..entities import Point, Scene
from ..moves import Move, idle
from ..planning.aims import MET, Aim
from ..planning.areas import one_way_areas
from ..planning.grid import Cell, Grid
from ..planning.search import Search, StopReason
from ..planning.trials import Trials
from ..report import Area, Heat, WanderReport
from ..settings import Goal
from .bot import Bot
from .controller import OutOfTimeError
from .mission import PASSED, Ending, Mission

_MAPPING_SHARE = 0.7  # of the budget
_MIN_TRIALS = 300
_REST = idle(3)


class _Everywhere(Aim):
    """Explores with no target, and avoids the goal, which would end the level."""

    interacts = False

    def __init__(self, goal: Goal) -> None:
        self._goal = goal

    def on_messages(self, phase: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        return None if any(map(self._goal.matches, messages)) else phase


class _ToMap(_Everywhere):
    def offers(self, phase: Hashable, scene: Scene) -> Mapping[Move, float]:
        """Tries standing still first, so that resting places are known even if time runs out."""
        return {_REST: -4.0}


class _ToVisit(_Everywhere):
    settles = True

    def __init__(self, goal: Goal, grid: Grid, wanted: set[Cell], barred: set[Cell]) -> None:
        super().__init__(goal)
        self._grid, self._wanted, self._barred = grid, wanted, barred

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        place = scene.player and self._grid.place(scene.player.position)
        return None if place in self._barred else MET if place in self._wanted else phase

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        if scene.player and self._wanted:
            here = self._grid.place(scene.player.position)
            yield self._grid.point(min(self._wanted, key=lambda p: (math.dist(p, here), p)))


class Wanderer:
    def __init__(self, bot: Bot, goal: Goal) -> None:
        """Maps the level. `run` then walks it."""
        self._bot, self._goal, aim = bot, goal, _ToMap(goal)
        bot.begin(aim)
        with bot.budgeted(bot.budget * _MAPPING_SHARE):
            self.search, self._why = bot.simulate(aim, self._map)
        bot.listener.on_plan(self.search.graph, [])
        self._areas = one_way_areas(self.search.graph)

    def run(self) -> Ending:
        try:
            self._walk()
        except OutOfTimeError:
            return Ending("FAILED_TIMEOUT", "The time was up before the walk was over.")
        if self._why != "exhausted":
            return Ending("FAILED_TIMEOUT", "Not every move was tried. Raise -budget.")
        return PASSED

    def _map(self, trials: Trials) -> tuple[Search, StopReason]:
        search = self._bot.search(trials, math.inf)
        return search, search.run(self._bot.is_spent)

    def _places(self) -> set[Cell]:
        """Returns where the player can stand or, if it never stands still, where it can be."""
        graph = self.search.graph
        rests = {place for _, place in graph.rests}
        return rests if len(rests) > 1 else {*graph.places()}

    def _walk(self) -> None:
        """Visits every place. A one-way area is entered only after all that lies outside it."""
        bot, places = self._bot, self._places()
        for opened in range(len(self._areas) + 1):
            free = {place for area in self._areas[:opened] for place in area.places}
            barred = {place for area in self._areas[opened:] for place in area.places} - free
            barred -= {bot.here.place}
            while (wanted := places - barred - bot.visited()) and not bot.controller.is_done:
                mission = Mission(
                    bot, _ToVisit(self._goal, bot.grid, wanted, barred), fights=False, proves=False
                )
                mission.max_trials = max(_MIN_TRIALS, self.search.count)
                if bot.is_spent() or mission.run().status != "PASS":
                    break

    def tour(self, costs: Sequence[float]) -> WanderReport:
        """`costs` are the wall-clock seconds of the most recent frames."""
        grid, places = self._bot.grid, self._places()
        timed: dict[Cell, list[float]] = {}
        for point, cost in zip(reversed(self._bot.trail), reversed(costs), strict=False):
            if point and grid.place(point) in places:
                timed.setdefault(grid.place(point), []).append(cost)
        heat = [Heat(grid.point(p), round(statistics.median(t) * 1e3, 4)) for p, t in timed.items()]
        return WanderReport(
            reachable=len(places),
            visited=len(places & self._bot.visited()),
            is_whole=self._why == "exhausted",
            one_way=tuple(
                Area(grid.point(a.entry), tuple(map(grid.point, sorted(a.places))), a.is_trap)
                for a in self._areas
            ),
            heat=tuple(sorted(heat, key=lambda each: -each.milliseconds)),
        )
