"""Watches each frame for what to warn of, such as state that is not compared or never changes."""

import dis
import re
import time
from collections.abc import Callable, Sequence

from ...engine.host import Host
from ...engine.run import Frame, Listener, Step
from ...statediff import Snapshot
from ...statediff.capture import Capture
from ...statediff.compare.survey import SnapshotSurvey
from ...statediff.difference import Uncompared
from ...statediff.ignore import UNKNOWN_LABEL, Patterns
from ...statediff.layout import DEFINITION
from ..model.command_lines import command_line
from ..model.documents import Note
from ..model.settings import Settings
from .environment import library_versions, loaded_libraries
from .idling import Idling
from .maths import math_fingerprints

_SMALL = 4096  # bytes; a larger snapshot has enough fields for certain
_EVENT = b'{"kind":"Event"'  # how the definition of its layout begins
_OPAQUE = re.compile(rb'{"kind":[^{]*"form":7,[^}]*}')  # the definition of such a layout
# After a snapshot is listed, the next list waits a frame for each 100 bytes beyond 50,000.
_QUICK_TO_NAME, _NAMED_A_FRAME = 50_000, 100
_SAMPLE_EVERY, _TIME_EVERY = 10, 7  # frames
_FEWEST_SAMPLES, _MOST_SAMPLES = 20, 1000
_FEWEST_FRAMES = 100  # by which to judge the rate of a run, or its cost
_FEW_FIELDS = 5000
_BRIEF = 0.004  # seconds a frame: less than at any rate that a screen shows
_COSTLY = 0.0005  # seconds a frame, below which capturing gets no warning
_NAMED_A_SECOND = 1_000_000  # bytes of small objects, the slowest kind


class Inspector(Listener):
    def __init__(
        self,
        capture: Capture,
        host: Host,
        ignored: Sequence[str],
        settings: Settings,
        on_note: Callable[[Note], None],
    ) -> None:
        self._capture, self._host, self._on_note = capture, host, on_note
        self._abilities = settings.game.abilities
        self._files_noted = self._libraries_noted = 0
        self._unnoted_maths = {"numpy", "pygame"} if settings.record else set()
        self._is_finite = True
        self._unlisted: Snapshot | None = None
        self._opaque_kinds: set[bytes] = set()
        self._list_at = 0
        self._largest = Snapshot.of(b"")
        self._samples: list[int] | None = [] if settings.monkey else None
        has_menus = not (self._abilities.is_environment or _ignores_input(host.bases))
        self._idling = Idling() if settings.monkey and has_menus else None
        is_steered = settings.monkey or not (settings.playback or settings.is_played_by_person)
        self._suggests_timestep = (
            self._abilities.has_game_time and is_steered and not settings.forces_timestep
        )
        self._frames, self._capturing, self._started = 0, 0.0, time.perf_counter()
        self.warnings: list[str] = []
        self.uncompared: dict[tuple[str, str], Uncompared] = {}
        if Patterns(ignored).root.step(UNKNOWN_LABEL).ignored:
            self.warnings.append("Every field is ignored.")

    def capture(self, state: object) -> Snapshot:
        if self._frames % _TIME_EVERY:
            return self._capture(state)
        start = time.perf_counter()
        snapshot = self._capture(state)
        self._capturing += _TIME_EVERY * (time.perf_counter() - start)
        return snapshot

    def before(self, step: Step) -> None:
        if self._idling:
            self._idling.before(step)

    def after(self, frame: Frame) -> None:
        capture, code = self._capture, self._host.code
        self._frames = frame.number
        if self._idling:
            self._idling.after(frame)
        if frame.number % _SAMPLE_EVERY == 0 or frame.number == 1:
            self._sample(frame)
        if self._is_finite and capture.found_not_finite:
            self._is_finite = False
            if found := SnapshotSurvey(frame.snapshot.data).first_not_finite():
                what = "NaN" if found[1] != found[1] else "infinite"
                self.warn(f"{found[0]} is {what} on frame {frame.number}.")
        if capture.found_opaque:
            capture.found_opaque, self._unlisted = False, frame.snapshot
            if (kinds := {*_OPAQUE.findall(frame.snapshot.parts[0])}) - self._opaque_kinds:
                self._opaque_kinds, self._list_at = self._opaque_kinds | kinds, 0
        if self._unlisted and frame.number >= self._list_at:
            self._list_uncompared()
        if not frame.number:
            self._files_noted = len(code.files)  # they are in the header
        if frame.number < 2 or len(code.files) != self._files_noted:
            self.note_files()
            self._note_maths()
        if len(code.libraries) != self._libraries_noted:
            self._libraries_noted = len(code.libraries)
            if versions := library_versions(code):
                self._on_note(Note(versions=versions))

    def _note_maths(self) -> None:
        if self._unnoted_maths and (new := loaded_libraries(self._host.code) & self._unnoted_maths):
            self._unnoted_maths -= new
            self._on_note(Note(math_fingerprints=math_fingerprints(new)))

    def _list_uncompared(self) -> None:
        """A large world is slow to name, so its next list waits, unless a new type is met."""
        if snapshot := self._unlisted:
            self._unlisted = None
            self._list_at = self._frames + max(0, snapshot.size - _QUICK_TO_NAME) // _NAMED_A_FRAME
            listed = SnapshotSurvey(snapshot.data).uncompared(self._capture.dropped_weak)
            self.uncompared |= {(item.field, item.what): item for item in listed}
            self._on_note(Note(uncompared=tuple(listed)))

    def note_files(self) -> None:
        """Call it at the end too, since what a fatal frame read may be what killed it."""
        files, logic = self._host.code.files, self._host.code.logic
        if len(files) != self._files_noted:
            new, self._files_noted = dict([*files.items()][self._files_noted :]), len(files)
            self._on_note(
                Note(code=new, logic={name: logic[name] for name in new if name in logic})
            )

    def _sample(self, frame: Frame) -> None:
        if frame.snapshot.size > self._largest.size:
            self._largest = frame.snapshot
        if frame.number == self._abilities.set_up_frames:
            self._capturing, self._started = 0.0, time.perf_counter()
        if self._samples is not None and frame.number % _SAMPLE_EVERY == 0:
            self._samples.append(_hash_without_events(frame.snapshot))
            del self._samples[:-_MOST_SAMPLES]

    def finish(self, seconds: float) -> None:
        if not self._largest.size:  # the driver has left this listener out
            return
        elapsed = time.perf_counter() - self._started
        self._list_uncompared()
        for pattern in self._capture.patterns.unmatched():
            self.warn(f"The ignore pattern {pattern!r} matched no field.")
        if self._largest.size < _SMALL and SnapshotSurvey(self._largest.data).is_smaller(
            self._abilities.least_fields
        ):
            self.warn(
                "The state has next to no fields, so a match means little. See sim info -fields. "
                "If a library holds the world, pass -into=PACKAGE."
            )
        self._warn_if_idle()
        if self._frames < _FEWEST_FRAMES:
            return
        if self._suggests_timestep and seconds < self._frames * _BRIEF:
            self.warn(
                f"The game's {self._frames} frames made only {seconds:.1f} s of play. Pass "
                "-timestep=1/60 to make each frame last that long."
            )
        if self._capturing > max(elapsed / 2, _COSTLY * self._frames):
            self._warn_of_cost(self._capturing / elapsed)

    def _warn_if_idle(self) -> None:
        """Warns if the state has stopped changing, as when the monkey is stuck in a menu."""
        late = (self._samples or [])[len(self._samples or []) // 2 :]
        if len(late) < _FEWEST_SAMPLES:
            return
        is_still = len(set(late)) <= len(late) // 5
        if is_still or (self._idling and self._idling.is_idle(self._frames // 2)):
            self.warn(
                f"The state stopped changing{', but for timers and animation' * (not is_still)}: "
                f"nothing new in the last {_SAMPLE_EVERY * len(late)} frames or more. "
                "The monkey may be stuck in a menu: see -coverage and -keys, or find a way through "
                "with sim explore -until=EXPRESSION."
            )

    def _warn_of_cost(self, share: float) -> None:
        """Its warnings are not noted in the recording, where they would be of another machine."""
        if self._largest.size > self._capturing * _NAMED_A_SECOND:
            # To name the field could take longer than all the comparing did.
            self.warnings.append(
                f"Comparing took {share:.0%} of the time. sim info -fields shows what the state "
                "holds, and -ignore leaves out what play does not change."
            )
            return
        # What is ignored in one place may be held in another, so this goes on while it is large.
        patterns: list[str] = []
        survey = SnapshotSurvey(self._largest.data)
        large = max(survey.count_fields() // 4, _FEW_FIELDS)
        while (
            len(patterns) < 3
            and survey.count_fields() > large
            and (found := survey.dominant_field())
        ):
            patterns.append(found)
            survey = SnapshotSurvey(self._largest.data, patterns)
        if patterns:
            # `*.mask` makes an earlier `bird.mask` needless.
            covered = patterns[-1].removeprefix("*")
            patterns[:-1] = [pattern for pattern in patterns[:-1] if not pattern.endswith(covered)]
            flags = command_line(f"-ignore={pattern}" for pattern in patterns)
            self.warnings.append(
                f"Comparing took {share:.0%} of the time, and {patterns[-1]} is most of the state. "
                f"If play does not change it, record with {flags}."
            )

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            self._on_note(Note(warnings=(warning,)))


def _ignores_input(bases: Sequence[type]) -> bool:
    """Whether it is a class game whose `update` never names its inputs, and so waits for none."""
    code = getattr(getattr(bases[0], "update", None), "__code__", None) if bases else None
    if code is None or code.co_argcount < 3:
        return False
    used = (each.argval for each in dis.get_instructions(code))
    return not any(code.co_varnames[1] in (x if type(x) is tuple else (x,)) for x in used)


def _hash_without_events(snapshot: Snapshot) -> int:
    """A rough hash, less the input events that a game keeps for a while."""
    if (at := snapshot.parts[0].find(_EVENT)) < 0:
        return snapshot.hash
    key = snapshot.parts[0][at - DEFINITION.size :][:4]
    return hash((*(part for part in snapshot.parts[1:] if part[4:8] != key),))
