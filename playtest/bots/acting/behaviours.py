"""The tasks that a bot can be given. Each is a picklable value with a `play` method."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from ...errors import error_location
from ..moves import JUMP
from ..planning.difficulty import difficulty, risk
from ..planning.graph import Graph
from ..planning.progress import describe_deaths, nearest, nearest_node, never_reached, progress
from ..planning.search import Search
from ..report import Planning, Report
from ..settings import EXIT, MAX_SECONDS, Goal
from . import following
from .bot import PARTS, Bot
from .commands import BotCommands
from .controller import OutOfTimeError
from .following import Follower
from .mission import PASSED, Ending
from .route import PlannedRoute
from .script import Script
from .wandering import Wanderer


class NothingToDoError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class PlayResult:
    ending: Ending
    #: Extra keyword arguments for the Report.
    details: dict[str, Any] = field(default_factory=dict)
    #: The search to draw on the map, if not the last mission's.
    search: Search | None = None


class Behaviour(Protocol):
    def play(self, commands: BotCommands, costs: Sequence[float]) -> PlayResult:
        """The caller appends each frame's wall-clock seconds to `costs` during play."""


def out_of_time(commands: BotCommands) -> Ending:
    return Ending(
        "FAILED_TIMEOUT", f"The {commands.bot.controller.seconds:g} s of game time are up."
    )


def conclude(commands: BotCommands, ending: Ending, **extra: Any) -> PlayResult:
    """Builds the result. After a failure the bot walks near the goal, for the recording to show."""
    bot, mission = commands.bot, commands.mission
    if ending.status == "PASS" or not (mission and mission.first):
        return PlayResult(ending, {"progress": float(ending.status == "PASS")} | extra)
    aim, best, details = mission.aim, bot.here, dict[str, Any]()
    search = mission.best_failure or ending.search
    if search:
        graph = search.graph
        best = nearest_node(aim, graph)
        ending = ending.with_hint(describe_deaths(aim, graph, best))
        details["nearest"] = nearest(aim, best)
        details["never_reached"] = never_reached(graph)
        if search.trials.began == bot.controller.frame:
            bot.listener.on_plan(graph, best.path())
            route = PlannedRoute(bot, aim, best.path())
            with contextlib.suppress(OutOfTimeError):
                while route.advance() and not bot.here.played.end:
                    pass
    covered = progress(aim, mission.first.trials.root, best)
    return PlayResult(ending, details | {"progress": covered} | extra, search)


@dataclass(frozen=True, slots=True)
class Achieve:
    goal: Goal
    #: Whether to skip a level that has no entity matching the goal.
    needs_place: bool = False

    def __str__(self) -> str:
        return str(self.goal)

    def play(self, commands: BotCommands, costs: Sequence[float]) -> PlayResult:
        bot, aim, risks = commands.bot, commands.aim_at(self.goal), [0.0]
        if self.needs_place and not any(aim.targets(0, bot.here.played.scene)):
            raise NothingToDoError(f"it has no entity that answers to {self.goal}")

        def measure_risk(search: Search) -> None:
            with bot.untimed():
                risks.append(risk(search, bot.moves))

        try:
            found = conclude(commands, commands.achieve(self.goal, measure_risk))
        except OutOfTimeError:
            return conclude(commands, out_of_time(commands))
        if found.ending.status == "PASS":
            made, here = {move: bot.made[move.name] for move in bot.moves}, bot.here
            # What is touched on the last move, such as the exit, does not add to the difficulty.
            last = {message.entity for message in here.played.messages}
            used, seconds = len(here.used - last), bot.controller.seconds
            found.details["difficulty"] = difficulty(seconds, made, used, here.hurts, risks[-1])
        return found


@dataclass(frozen=True, slots=True)
class Follow:
    entity: str
    goal: Goal | None = None

    def __str__(self) -> str:
        return f"follow {self.entity}" + f" until {self.goal}" * bool(self.goal)

    def play(self, commands: BotCommands, costs: Sequence[float]) -> PlayResult:
        controller, follower = commands.bot.controller, Follower(commands, self.entity, self.goal)
        if not (commands.bot.limits.max_seconds or self.goal):
            controller.last_frame = controller.frames(following.SECONDS)
        found = conclude(commands, follower.run())
        found.details["progress"] = follower.progress
        return found


@dataclass(frozen=True, slots=True)
class Wander:
    #: The message that ends the level.
    goal: Goal = EXIT

    def __str__(self) -> str:
        return "wander"

    def play(self, commands: BotCommands, costs: Sequence[float]) -> PlayResult:
        wanderer = Wanderer(commands.bot, self.goal)
        ending, tour = wanderer.run(), wanderer.tour(costs)
        details = {"tour": tour, "progress": round(tour.visited / (tour.reachable or 1), 2)}
        return PlayResult(ending, details, wanderer.search)


@dataclass(frozen=True, slots=True)
class RunScript:
    script: Script

    def __str__(self) -> str:
        return self.script.name

    def play(self, commands: BotCommands, costs: Sequence[float]) -> PlayResult:
        script = self.script
        for command in script.commands:  # check the moves first, so that a typo fails at once
            if command.method == "do":
                with error_location(script.place(command)):
                    commands.move(command.arguments["name"])
        for number, command in enumerate(script.commands):
            commands.mission = None
            try:
                with error_location(script.place(command)):
                    ending = getattr(commands, command.method)(**command.arguments)
            except OutOfTimeError:
                ending = out_of_time(commands)
            if ending.status != "PASS":
                reason = f"{script.place(command)}, {command.text}: {ending.reason}"
                done = round(number / len(script.commands), 2)
                return conclude(
                    commands, replace(ending, reason=reason), progress=done, line=command.line
                )
        return PlayResult(PASSED, {"progress": 1.0})


def _planning(bot: Bot, graph: Graph | None) -> Planning:
    nodes, layers = (len(graph.nodes), graph.count_layers()) if graph else (0, 0)
    seconds = max(bot.planning, sum(bot.parts), 1e-9)
    parts = dict(zip(PARTS, bot.parts, strict=True)) | {"search": seconds - sum(bot.parts)}
    return Planning(
        seconds=round(bot.planning, 3),
        grid=bot.grid.size,
        trials=bot.trials,
        plans=bot.plans,
        nodes=nodes,
        layers=layers,
        rate=round(bot.trials / seconds),
        shares={name: round(part / seconds, 2) for name, part in parts.items()},
        copy_bytes=bot.simulator.size,
    )


def perform(
    behaviour: Behaviour, commands: BotCommands, costs: Sequence[float]
) -> tuple[Report, Graph | None]:
    bot, controller = commands.bot, commands.bot.controller
    controller.last_frame = controller.frames(bot.limits.max_seconds or MAX_SECONDS)
    found = behaviour.play(commands, costs)
    search = found.search or (commands.mission.first if commands.mission else None)
    graph = search.graph if search else None
    pickups = {
        name for name, entity in bot.grid.first.entities.items() if bot.grid.is_pickup(entity)
    }
    places = itertools.groupby(filter(None, bot.trail), bot.grid.place)
    report = Report(
        status=found.ending.status,
        task=str(behaviour),
        reason=found.ending.reason,
        seconds=round(controller.seconds, 3),
        moves=dict(bot.made.most_common()),
        jumps=sum(bot.made[move.name] for move in bot.moves if move.kind == JUMP),
        hurts=bot.here.hurts,
        pickups_taken=len(pickups - bot.here.played.scene.entities.keys()),
        pickups_present=len(pickups),
        path=tuple((round(x, 2), round(y, 2)) for _, points in places for x, y in [next(points)]),
        stuck_at=None if found.ending.status == "PASS" else bot.here.at,
        planning=_planning(bot, graph),
        warnings=tuple(bot.warnings),
        **found.details,
    )
    return report, graph
