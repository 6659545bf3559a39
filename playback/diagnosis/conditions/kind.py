"""What a module of this package declares about its kind of cause."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ....engine.abilities import Abilities
from ....engine.host import Host, Options
from ....engine.run import Listener
from ....engine.shims.files.disk import Disk
from ....statediff import Difference, Snapshot
from ...model.documents import Header
from ..call_sites import CallSiteRecorder
from ..run_conditions import RunConditions


@dataclass(frozen=True, slots=True)
class EarlierRun:
    """The run that a varied run may follow: its length, and overlays that it could leave."""

    frames: int
    files: tuple[Path, ...] = ()
    #: The game's levels, without the one that is played.
    other_levels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class FailedReplay:
    """The replay whose cause is being looked for."""

    under: RunConditions
    frame: int
    header: Header
    abilities: Abilities


class ConditionShim(Listener):
    """What `install` returns if it must also act on every frame."""

    def start(self, host: Host) -> None:
        """Called when the game has been imported, before it is set up."""

    def wrap_capture(self, capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
        return capture

    def excuses(self, difference: Difference) -> bool:
        """Whether its setting must change this field, in a game that has no fault."""
        return False

    def has_lost_control(self) -> bool:
        """Whether it had to stop holding its condition still during the run."""
        return False


Ways = list[RunConditions]
_MakeWays = Callable[[RunConditions, EarlierRun], Ways]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class CauseKind:
    #: The value of `cause.kind`, and the word for `-skip`.
    name: str
    meaning: str
    advice: str
    #: Tells apart the kinds that share a name. Each has its own setting, uses and rules for a cure.
    variant: str = ""
    #: Replaces `advice` if the differing write is inside pymunk's `space.step`.
    advice_in_step: str = ""
    #: Each row of `sim check`, with the ways to vary it: settings for `install`, or a function
    #: that makes run conditions. Give several, since one may happen to change nothing.
    conditions: Mapping[str, Sequence[int] | _MakeWays] = field(default_factory=dict)
    #: By setting, what a report calls that way, such as "the language set to German".
    way_names: Mapping[int, str] = field(default_factory=dict)
    #: Of two kinds that explain a failure equally well, the lower is named. Varying one kind may
    #: also disturb lower ones, but not higher ones: a second run also has other addresses.
    precedence: int = 0
    #: Why a game with these abilities has no such condition, or None if it has.
    skip_reason: Callable[[Abilities], str | None] = lambda _: None
    #: Whether it can matter only if a call-site recorder saw the game use it.
    needs_use: bool = False
    #: The report's note for a row that has no ways.
    lacks_ways: str = ""

    #: Puts shims in the game's process before the game is imported, if the run has a setting for
    #: this kind. The setting `STILL` must behave the same in every run.
    install: Callable[[CallSiteRecorder, int], ConditionShim | None] | None = None
    #: Whether it must not affect the shims of the other kinds while they are installed.
    installs_last: bool = False
    #: Adds hooks to the game's file access in every experiment, even one that has no setting.
    hook_disk: Callable[[Disk, CallSiteRecorder, int | None], Disk] | None = None
    #: Changes the host's options, if the run has a setting for this kind.
    hook_options: Callable[[Options, int], Options] | None = None
    #: Whether a plain playback holds it still already, so that it needs no `STILL` setting.
    is_held_by_playback: bool = False
    #: Its word in the report's list of what was held still.
    held_as: str = ""

    #: Whether it could differ between the recording and this replay. If not, it is not tried.
    may_differ: Callable[[FailedReplay], bool] = lambda _: True
    #: Puts first the way that is the likeliest, or the quickest, to repeat this failure.
    #: It may leave out those that cannot.
    order_ways: Callable[[Ways, FailedReplay], Ways] = lambda ways, _: ways
    #: Completes "it comes from ...", for a line that used it.
    source: str = ""
    #: Whether its shims obey `is_chosen`, so that it can be varied for one line at a time.
    varies_by_line: bool = False
    #: If it reorders sets, the values of `SeenSet.hashed_by` that such a set has.
    reorders_sets: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        """What a run's settings and uses call it."""
        return f"{self.name} {self.variant}".strip()


@dataclass(frozen=True, slots=True)
class Condition:
    """One row of `sim check`."""

    name: str
    cause: CauseKind

    @property
    def kind(self) -> str:
        return self.cause.name

    def ways(self, given: RunConditions, earlier: EarlierRun) -> Ways:
        ways = self.cause.conditions[self.name]
        if callable(ways):
            return ways(given, earlier)
        return [given.with_settings({self.cause.key: setting}) for setting in ways]

    def name_of(self, way: RunConditions) -> str | None:
        """What a report calls this way, if the kind has `way_names`."""
        setting = way.setting(self.cause.key)
        return None if setting is None else self.cause.way_names.get(setting)
