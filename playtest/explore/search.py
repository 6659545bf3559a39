"""The search: it picks a spot, plans a rollout from there, and learns from what that saw."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from ...engine.abilities import Abilities
from ...engine.input.events import plugging_in
from ...engine.input.inputs import Controls
from ...engine.monkey import Steering
from ...engine.seeds import derive
from .archive import Archive
from .fields import Fields
from .folder import KeptInput
from .in_game.player import SETTLING, log_uniform
from .in_game.rollout import Report, Request
from .input_policy import InputPolicy, heading
from .paths import InputPath, Spot, length
from .pools import Cell
from .reach import CodeReach
from .screens import Screens
from .values import PlaceMap

_FRAMES = 30, 200  # of most rollouts
_LONG_FRAMES, _LONG_SHARE = (400, 2000), 0.02
_REST, _LONG_REST, _LONG_REST_SHARE = (2 * SETTLING, 4 * SETTLING), (120, 900), 0.06
_LONGEST_ROLLOUT = 4.0  # seconds
_BACK = 8, 160  # frames: how far before its cell a rollout may start, in case a death is near
#: Of rollouts. Without them a way that has no end is always the newest, and starves the others.
_OUTWARD_SHARE = 0.1
_DRAWING_SHARE = 0.15  # of the time
_TRIAL_FRAMES, _TRIAL_SECONDS = 300, 0.3
_MOST_WORDS = 30  # for one rollout
_MOST_PICKS = 20  # for one rollout
_MOST_KEPT = 100  # inputs


@dataclass(frozen=True, slots=True)
class RolloutTask:
    spot: Spot
    request: Request


class Search:
    """It runs no game, and only one thread may use it at a time."""

    def __init__(
        self,
        abilities: Abilities,
        steering: Steering,
        seed: int,
        number: int,
        stored: list[KeptInput],
    ) -> None:
        self._abilities = abilities
        self._rng = rng = random.Random(derive(seed, f"explore {number}"))
        self.start = self._start(has_joystick=False)
        self.fields, self.policy = Fields(rng), InputPolicy(abilities, steering, rng)
        self.code, self.screens = CodeReach(), Screens()
        self.archive = Archive(self.start, self.fields, self.code, rng)
        self._stored, self._replayed = stored[::-1], list[InputPath]()
        #: How many stored inputs have been played, and how many of them to their end or a failure.
        self.stored_played = self.stored_alive = 0
        self._has_joystick_start, self._least_cost = False, math.inf
        self._seconds = self._drawn_seconds = 0.0
        self._rollouts = self._stale_pictures = 0

    def _start(self, has_joystick: bool) -> Spot:
        first = Controls(events=(plugging_in(0),) * has_joystick)
        frames = self._abilities.set_up_frames
        return Spot(InputPath(None, ((first, frames),) * bool(frames), has_joystick), frames)

    def first_task(self, request: Request) -> RolloutTask:
        """It presses nothing, since the game's controls are not known yet."""
        plan = replace(self.policy.plan(self.start, "", 60, 0, ()), style="waiting")
        request = replace(
            request,
            plan=plan,
            watched=(),
            known_modules=-1,
            is_drawn=self._abilities.can_skip_drawing,
            wants_picture=True,
        )
        return RolloutTask(self.start, request)

    def trial_task(self, request: Request) -> RolloutTask:
        """A short run of every control, to show whether the game replays."""
        plan = self.policy.plan(self.start, "", _TRIAL_FRAMES, 0, ())
        plan = replace(plan, style="actions" if self._abilities.is_environment else "mashing")
        return RolloutTask(
            self.start, replace(request, plan=plan, watched=(), seconds=_TRIAL_SECONDS)
        )

    def next_task(
        self, request: Request, cost: Callable[[Spot], int], may_resume: bool
    ) -> RolloutTask:
        """Fills in the request. `cost` gives the frames' worth of time to go back to a spot."""
        request = replace(
            request, watched=self.fields.to_watch(), known_modules=self.policy.known_modules
        )
        if self._stored and (may_resume or self._stored[-1].is_finding):
            return self._stored_task(self._stored.pop(), request)
        rng, directions = self._rng, self.fields.direction_keys()
        is_outward = directions and rng.random() < _OUTWARD_SHARE
        way = rng.choice([*directions]) if is_outward else None
        edge = self.archive.pick_edge(way) if way else None
        cell, spot = (edge, edge.spot) if edge else self._pick_cheap(cost)
        span = _LONG_FRAMES if rng.random() < _LONG_SHARE else _FRAMES
        frames = max(log_uniform(*span, rng), cost(spot))
        keys = tuple(dict.fromkeys(directions.values()))
        plan = self.policy.plan(spot, cell.style, frames, self._rest(), keys)
        if way and edge:
            plan = heading(plan, directions[way])
        if plan.style == "typing":
            words = self.code.words()
            plan = replace(plan, words=(*rng.sample(words, min(len(words), _MOST_WORDS)),))
        is_drawn = self._abilities.can_skip_drawing and (
            self._drawn_seconds < _DRAWING_SHARE * self._seconds
        )
        is_new = cell.picks == 1 and rng.random() < 20 / (20 + self._stale_pictures)
        request = replace(
            request,
            plan=plan,
            seconds=_LONGEST_ROLLOUT / (10 if is_drawn and frames > cost(spot) else 1),
            is_drawn=is_drawn,
            wants_picture=is_drawn or (is_new and not self._abilities.can_skip_drawing),
        )
        return RolloutTask(spot, request)

    def _rest(self) -> int:
        """The frames for which a rollout presses nothing."""
        rng, is_in_doubt = self._rng, self._rollouts < 100 and self.fields.has_doubts()
        if rng.random() < _LONG_REST_SHARE:
            return log_uniform(*_LONG_REST, rng)
        return log_uniform(*_REST, rng) * (rng.random() < (0.3 if is_in_doubt else 0.05))

    def _pick_cheap(self, cost: Callable[[Spot], int]) -> tuple[Cell, Spot]:
        """Where only some spots have a checkpoint on their way, those are preferred."""
        cell, spot = self._pick()
        for _ in range(_MOST_PICKS):
            self._least_cost = min(1.05 * self._least_cost + 1, cost(spot))
            if self._rng.random() < 3 * self._least_cost / (cost(spot) + 1):
                break
            cell, spot = self._pick()
        return cell, spot

    def _pick(self) -> tuple[Cell, Spot]:
        cell = self.archive.pick()
        if self._rng.random() < min(0.45, 0.15 * cell.picks):
            return cell, cell.spot.earlier(log_uniform(*_BACK, self._rng))
        return cell, cell.spot

    def _stored_task(self, kept: KeptInput, request: Request) -> RolloutTask:
        """Starts where it leaves the stored inputs that have been played."""
        moves, request = kept.moves, replace(request, is_drawn=kept.is_drawn)
        spot = self._start(bool(moves and moves[0][0].events))
        spot = self.start if spot.path.moves == self.start.path.moves else spot
        whole = Spot(InputPath(None, moves), length(moves))
        for path in () if kept.is_finding else self._replayed:
            end = Spot(path, path.first_frame + length(path.moves))
            pairs = takewhile(
                lambda pair: pair[0] == pair[1], zip(end.moves(), moves, strict=False)
            )
            shared = length(move for move, _ in pairs)
            if shared > spot.frame:
                spot = end.earlier(end.frame - shared)
        return RolloutTask(spot, replace(request, moves=whole.moves(spot.frame)))

    def learn(self, task: RolloutTask, report: Report, seconds: float, now: float) -> InputPath:
        """Returns the rollout's path. It took `seconds`, and the search has run for `now`."""
        self._rollouts += 1
        self._seconds += seconds
        self._drawn_seconds += seconds * task.request.is_drawn
        self._learn_controls(report)
        seen, path = report.observations, task.spot.then(report.moves)
        new_code = {look.frame: new for look in seen.looks if (new := self.code.add(look.marks))}
        if seen.picture:
            is_new = self.screens.add(*seen.picture, now)
            self._stale_pictures = 0 if is_new else self._stale_pictures + 1
        has_ended = report.crash or report.has_quit or report.error
        last = report.frame - bool(has_ended)
        seen.looks[:] = (x for x in seen.looks if task.spot.frame < x.frame <= last)
        seen.changed = {route: min(frame, last) for route, frame in seen.changed.items()}
        # The code of the game's start says nothing of where to go on from.
        first = task.spot.frame + (self._rollouts == 1)
        new_code = {frame: new for frame, new in new_code.items() if first < frame <= last}
        style = task.request.plan.style if task.request.plan else ""
        events = self.fields.learn(seen.looks)
        found = self.archive.add(path, style, seen, new_code, events.deaths)
        self.policy.learn_style(style, seen.looks, found)
        self.policy.learn_buttons(seen.looks, found.discoveries, [*new_code], events.turns)
        self.policy.learn_quitting(report.moves, report.has_quit)
        if not task.request.plan:
            self._replayed.append(path)
            self.stored_played += 1
            self.stored_alive += not has_ended or bool(report.crash)
        return path

    def _learn_controls(self, report: Report) -> None:
        if report.controls and report.controls[0] > self.policy.known_modules:
            self.policy.known_modules, self.policy.controls = report.controls
        is_wanted = self.policy.has_joystick and not self._abilities.declares_controls
        if is_wanted and not self._has_joystick_start:
            self._has_joystick_start = True
            self.archive.add_start(self._start(has_joystick=True))

    def deepest(self) -> Iterator[Spot]:
        """Leaves out each spot that is on the way to an earlier one."""
        covered: dict[InputPath, int] = {}
        for spot in self.archive.deepest():
            if spot.frame > covered.get(spot.path, 0) and spot.path.start:
                for path, last in spot.ancestry():
                    covered[path] = max(last, covered.get(path, 0))
                yield spot

    def inputs_to_keep(self) -> list[KeptInput]:
        """Those that there was no time to play again are kept too. Findings come first."""
        found = [KeptInput(spot.moves()) for spot in islice(self.deepest(), _MOST_KEPT)]
        found += self._stored[::-1][: _MOST_KEPT // 2]
        return sorted(found, key=lambda each: not each.is_finding)

    def map(self) -> PlaceMap | None:
        if not (found := self.archive.places()):
            return None
        position, cells = found
        places = {place: x.spot.frame for place, x in cells.items()}
        return PlaceMap(str(position), position.unit, places)
