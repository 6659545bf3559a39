"""Raw mode: plays the recorded input, and expects each message at about its recorded time."""

import itertools
from dataclasses import dataclass, replace

from ...engine import UsageError
from ...engine.errors import nearest
from ...engine.host import Host
from ...engine.hosts.class_game import ClassHost
from ...engine.input.inputs import Controls
from ...engine.messages import Message
from ...engine.run import Frame, Listener, Source, Step
from ...playback.run.driver import OverlayDriver, RunContext
from ..bots.drawing.terrain import Terrain
from ..bots.entities import EntityReader, Scene, Trail, is_death
from ..bots.planning.grid import Grid
from ..bots.report import Findings, NetStatus, Report, Segment, Status, StuckCause
from ..errors import error_location
from .net import Net, Transition, check_entities, death_reason, first_gone, gone_reason, objective
from .playthrough import Playthrough

#: How many seconds later than in the recording a message may come.
GRACE = 1.0
_CELLS = 120  # across a map


@dataclass(frozen=True, kw_only=True)
class RawDriver(OverlayDriver[Findings]):
    borrows_input = has_temporary_recording = True

    name: str
    net: Net
    recorded: Playthrough
    max_seconds: float

    def play(self, context: RunContext) -> bool:
        host, checker = context.host, _ObjectiveChecker(self, context)
        # Idle frames follow the recording, since its last messages may come a little late.
        idle = host.steered(itertools.repeat(Controls()))
        run = context.new_run(checker.source(context.source, idle), [*context.listeners, checker])
        is_done = context.play(run, lambda: checker.conclude(is_done=False))
        checker.conclude(is_done)
        return is_done


class _PlayerTracker:
    """Tracks the player for the map. Raw mode also works without `entities()`, with no map."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._reader: EntityReader | None = None
        self._terrain: Terrain | None = None
        self.first: Scene | None = None
        self.trail: Trail = []

    def track(self, frame: int) -> None:
        host = self._host
        if not isinstance(host, ClassHost) or (frame and not self._reader):
            return
        try:
            self._reader = self._reader or EntityReader(host.kind)
            if self.first is None:
                self.first, self._terrain = self._reader.read(host.game), Terrain(host)
            player = self._reader.player(host.game)
            self.trail.append(player and player.position)
        except UsageError:
            self._reader = None

    def picture(self, report: Report) -> bytes | None:
        host, first = self._host, self.first
        if not (isinstance(host, ClassHost) and first and first.player and self._terrain):
            return None
        from ..bots.drawing.chart import chart, plain_backdrop

        points = [*filter(None, self.trail), *(each.position for each in first.entities.values())]
        extent = max(max(axis) - min(axis) for axis in zip(*points, strict=True))
        grid = Grid((extent or 1.0) / _CELLS, first, first.player.position)
        return chart(grid, self.trail, plain_backdrop(self._terrain), None, report, host.level)


class _ObjectiveChecker(Listener):
    def __init__(self, driver: RawDriver, context: RunContext) -> None:
        self._driver, self._net, self._context = driver, driver.net, context
        self._marking, self._seconds, self._frame = 0, 0.0, 0
        #: The enabled transition that is due soonest, and the one that is past due.
        self._next: Transition | None = None
        self._overdue: Transition | None = None
        #: The player's deaths, and the first that the test does not allow.
        self._deaths: list[Message] = []
        self._death: Message | None = None
        self._messages: dict[Message, None] = {}
        self._tracker = _PlayerTracker(context.host)

    def source(self, recorded: Source, idle: Source) -> Source:
        while not self._overdue and (given := next(recorded, None)):
            yield given
        whole = self._net.whole
        while not self._overdue and self._marking != whole and (given := next(idle, None)):
            yield given

    def before(self, step: Step) -> None:
        self._seconds += step.dt

    def after(self, frame: Frame) -> None:
        self._frame = frame.number
        if frame.messages and self._next:
            self._deaths += (m for m in frame.messages if is_death(m, self._player()))
            self._death = self._net.forbidden_death(self._deaths)
        if self._death:
            self._overdue = self._next
            return
        if frame.messages:
            self._marking = self._net.fire(self._marking, frame.messages)[0]
            self._messages |= dict.fromkeys(frame.messages)
        if frame.messages or not frame.number:
            self._next = min(self._net.enabled(self._marking), key=self._due, default=None)
        if self._next and self._seconds >= self._due(self._next) - 1e-9:
            self._overdue = self._next
        self._tracker.track(frame.number)

    def _player(self) -> str | None:
        first = self._tracker.first
        return first.player.name if first and first.player else self._net.player

    def _due(self, transition: Transition) -> float:
        was = transition.event.seconds if transition.event else self._driver.recorded.seconds
        return min(was + GRACE, self._driver.max_seconds)

    def conclude(self, is_done: bool) -> None:
        net, stuck = self._net, self._overdue or self._next
        if stuck and not (self._overdue or is_done):  # the run was interrupted
            return
        fired = net.fired(self._marking)
        leg = Segment("recording", 1, self._frame, net.achieved(self._marking))
        standing = NetStatus(fired, legs=(leg,))
        report = Report(
            status="PASS",
            task=self._driver.name,
            progress=net.share(self._marking),
            seconds=round(self._seconds, 3),
            standing=standing,
        )
        if stuck:
            if not self._death:
                self._check_names()
            report = self._failed(report, standing, stuck)
        self._context.answer(Findings(report, self._tracker.picture(report) if stuck else None))

    def _names(self) -> list[str]:
        first = self._tracker.first
        named = (n for m in self._messages for n in (m.entity, m.associated))
        listed = [*first.entities, first.player and first.player.name] if first else []
        return [name for name in dict.fromkeys([*listed, *named]) if name]

    def _check_names(self) -> None:
        recorded, names = self._driver.recorded, self._names()
        types = [m.type for m in (*self._messages, *(event.message for event in recorded.events))]
        for each in self._net.transitions:
            with error_location(objective(self._driver.name, each)):
                if each.goal.type not in types:
                    like = nearest(each.goal.type, types)
                    raise UsageError(
                        f"Neither the recording nor its replay sends {each.goal.type!r}.{like}"
                    )
                check_entities(each.goal, recorded, names)

    def _failed(self, report: Report, standing: NetStatus, stuck: Transition) -> Report:
        status: Status = "FAILED_TIMEOUT" if self._overdue else "FAILED_STUCK"
        cause: StuckCause = "out of time" if self._overdue else "stuck"
        standing = replace(standing, stuck=stuck.number, cause=cause)
        was = f"has it on frame {stuck.event.frame}" if stuck.event else "lacks it"
        now = "it had not come by" if self._overdue else "the game ended on"
        reason = f"The recording {was}, and {now} frame {self._frame}."
        if self._net.came_early(stuck, standing.achieved, self._messages):
            reason = f"It was sent only before its turn. {reason}"
        if self._death:
            status, standing = "FAILED_STUCK", replace(standing, cause="died")
            reason = death_reason(self._death, self._frame, self._net)
        elif self._tracker.first and first_gone([stuck], self._names()):
            standing = replace(standing, cause="entity gone")
            reason = f"{gone_reason(stuck)} {reason}"
        at = next(filter(None, reversed(self._tracker.trail)), None)
        return replace(report, status=status, reason=reason, standing=standing, stuck_at=at)
