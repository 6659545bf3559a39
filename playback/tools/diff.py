"""`sim diff`: the first frame on which two recordings differ."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from ...engine import UsageError
from ...engine.input import plain_data
from ...engine.input.variables import UNSET
from ...engine.run import Frame
from ...engine.wording import some
from ...statediff import Comparison, Difference, diff
from ...statediff.compare.cover import Cover
from ...statediff.compare.decode import decode
from ...statediff.difference import Uncompared, merged
from ...statediff.graph import Text
from ...statediff.ignore import UNKNOWN_LABEL, Patterns
from ...statediff.naming import name_nodes
from ..file.frames import RecordedFrame
from ..file.recording import Recording
from ..file.values import Values
from ..model.command_lines import command_line
from ..model.mappings import mismatches
from ..model.results import Divergence
from ..model.settings import check_patterns, check_whole
from ..run import computer
from ..run.comparer import (
    MOST_DIFFERENCES,
    FrameComparer,
    divergence,
    ignores_messages,
    with_messages,
)
from ..run.environment import unlike_variables, variable_title

_SAMPLES = 32  # frames
_FILES_NAMED = 6

DivergenceKind = Literal["input", "state", "length"]

_OPPOSITE = {"inserted": "removed", "removed": "inserted"}
_UNNAMED = Comparison(0, (), is_complete=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class DiffScope:
    """What of two recordings to compare."""

    only: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    frames: int | None = None
    input: bool = True

    def __post_init__(self) -> None:
        check_whole("frames", self.frames, 1)
        check_patterns("ignore", self.ignore)
        check_patterns("only", self.only)


@dataclass(frozen=True, slots=True)
class Side:
    recording: str
    frames: int
    is_slim: bool


@dataclass(frozen=True, slots=True)
class Compared:
    game: str
    sides: tuple[Side, Side]
    #: The last frame that was compared.
    frames: int
    #: The first recording is its `recorded` side.
    divergence: Divergence | None
    kind: DivergenceKind | None
    #: After a difference in input, the first frame whose hashes differ.
    state_frame: int | None
    #: What differs in how the two were recorded: platform, versions, code, seed.
    changes: tuple[str, ...]
    scope: DiffScope
    #: What either run could not compare.
    uncompared: tuple[Uncompared, ...]

    @property
    def result(self) -> Literal["match", "diverged"]:
        return "diverged" if self.divergence else "match"


def compare_recordings(first: Path, second: Path, scope: DiffScope, any_games: bool) -> Compared:
    with contextlib.ExitStack() as stack:
        a, b = (
            stack.enter_context(contextlib.closing(Recording(path, scope.frames)))
            for path in (first, second)
        )
        for side in (a, b):
            side.check_has_frames()
        if not any_games:
            _check_same_game(a, b)
        if scope.only and a.header.slim and b.header.slim:
            raise UsageError(
                "Both recordings are slim, and hold no fields for -only to choose from.\n"
                "Leave it out, or record one of them without -slim."
            )
        if a.header.format != b.header.format and (a.header.slim or b.header.slim):
            older = min(a, b, key=lambda side: side.header.format).file.name
            raise UsageError(
                f"{older} has an older format, and a slim recording can be compared only with one "
                f"of its own.\nConvert it with sim update {older}."
            )
        ignore = tuple(dict.fromkeys((*a.header.ignore, *b.header.ignore, *scope.ignore)))
        scope = replace(scope, ignore=ignore)
        last = min(a.frames, b.frames, scope.frames or a.frames)
        kind, found, state_frame = _FrameByFrame(a, b, scope).run(last)
        if kind in (None, "length") and not any_games:
            _check_matched(scope.only, ignore, b if a.header.slim else a, last)
        one, other = (Side(x.file.name, x.frames, x.header.slim) for x in (a, b))
        frames = min(last, found.frame) if found else last
        changes = tuple(_differences_of_origin(a, b))
        uncompared = merged((*a.uncompared.values(), *b.uncompared.values()))
        return Compared(
            a.header.game,
            (one, other),
            frames,
            found,
            kind,
            state_frame,
            changes,
            scope,
            uncompared,
        )


class _FrameByFrame:
    def __init__(self, a: Recording, b: Recording, scope: DiffScope) -> None:
        self._a, self._b, self._scope = a, b, scope
        # A slim recording's values are rebuilt from the other's, which takes the replay's role.
        self._is_swapped = b.header.slim and not a.header.slim
        recorded, replayed = (b, a) if self._is_swapped else (a, b)
        self._comparer = FrameComparer(recorded, scope.ignore, only=scope.only)
        self._values = None if replayed.header.slim else Values(replayed)
        self._ignores_messages = ignores_messages(scope.ignore)
        self._last_same: tuple[int, RecordedFrame] | None = None

    def run(self, last: int) -> tuple[DivergenceKind | None, Divergence | None, int | None]:
        a, b, seconds = self._a, self._b, 0.0
        pairs = enumerate(islice(zip(a, b, strict=False), last + 1))
        for number, (ours, theirs) in pairs:
            seconds += ours.dt
            if self._scope.input and ours.input != theirs.input:
                found = divergence(number, seconds, _inputs(ours, theirs), ours)
                rest = chain([(number, (ours, theirs))], pairs)
                return "input", found, next((n for n, pair in rest if self._differ(n, *pair)), None)
            if states := self._states(number, ours, theirs):
                return "state", divergence(number, seconds, states, ours), None
        if a.frames == b.frames or last == self._scope.frames:
            return None, None, None
        longer = (Difference("<frames>", a.frames, b.frames),)
        return "length", Divergence(last + 1, seconds, 1, longer), None

    def _differ(self, number: int, ours: RecordedFrame, theirs: RecordedFrame) -> bool:
        if self._a.header.format == self._b.header.format:
            return ours.hash != theirs.hash
        return bool(self._states(number, ours, theirs))

    def _states(self, number: int, ours: RecordedFrame, theirs: RecordedFrame) -> Comparison:
        if (ours.hash, ours.messages) == (theirs.hash, theirs.messages):
            self._last_same = number, ours
            return Comparison(0, ())
        recorded, replayed = (theirs, ours) if self._is_swapped else (ours, theirs)
        if self._values is None:
            found = Comparison(0, ()) if ours.hash == theirs.hash else _UNNAMED
            if not self._ignores_messages:
                found = with_messages(found, ours.messages, theirs.messages, MOST_DIFFERENCES)
        else:
            if self._last_same and self._last_same[0] == number - 1:
                before = Frame(number - 1, self._values[number - 1], ())
                self._comparer.is_same(self._last_same[1], before)
            frame = Frame(number, self._values[number], replayed.messages)
            self._comparer.is_same(recorded, frame)
            found = self._comparer.compare(recorded, frame)
        if self._is_swapped:
            return replace(found, differences=tuple(map(_swapped, found.differences)))
        return found


def _swapped(found: Difference) -> Difference:
    change = _OPPOSITE.get(found.change, found.change)
    return replace(found, recorded=found.replayed, replayed=found.recorded, change=change)  # type: ignore[arg-type]


def _inputs(ours: RecordedFrame, theirs: RecordedFrame) -> Comparison:
    first, second = map(_parts, (ours, theirs))
    names = [name for name in first if first[name] != second[name]]
    if names == ["data"]:
        sides = (plain_data.from_json(side["data"] or "null") for side in (first, second))
        found = diff(next(sides), next(sides))
        if found:
            named = (replace(each, field=_in_input(each.field)) for each in found.differences)
            return replace(found, differences=tuple(named))
    texts = (Text(f"<{', '.join(f'{n} {side[n]}' for n in names)}>") for side in (first, second))
    return Comparison(1, (Difference("<input>", next(texts), next(texts)),))


def _parts(frame: RecordedFrame) -> dict[str, str]:
    assert frame.input is not None
    controls, dt = frame.input
    return {
        "held": " ".join(sorted(controls.held)) or "nothing",
        "axes": str(dict(controls.axes)),
        "mouse": str(controls.mouse),
        "events": str([(kind, dict(fields)) for kind, fields in controls.events]),
        "data": controls.data,
        "dt": str(dt),
    }


def _in_input(field: str) -> str:
    return "<input>" + (field[len("state()") :] if field.startswith("state()") else f".{field}")


def _check_matched(
    only: tuple[str, ...], ignore: tuple[str, ...], recording: Recording, last: int
) -> None:
    """Refuses a pattern that names no field, since it would compare nothing, and match."""
    missing = _unmatched(only, ignore, recording, last)
    is_all_ignored = Patterns(ignore).root.step(UNKNOWN_LABEL).ignored
    for pattern in _unmatched(missing, (), recording, last) if ignore else missing:
        # A field that was ignored while recording is not in the file.
        if not Patterns(ignore).root.step(f".{pattern}").ignored:
            raise UsageError(
                f"-only={pattern} matches no field.\n"
                f"sim info {recording.file.name} -fields lists them."
            )
    if is_all_ignored or (only and len(missing) == len(only)):
        raise UsageError("Every field is ignored, so there is nothing to compare. Ignore less.")


def _unmatched(
    only: Sequence[str], ignore: Sequence[str], recording: Recording, last: int
) -> list[str]:
    values, left = Values(recording), [text for text in only if ignores_messages(ignore, [text])]
    for frame in (last, *range(0, last, last // _SAMPLES + 1)):
        if left:
            top = name_nodes(decode(values[frame].data), Patterns(ignore))[0]
            left = [text for text in left if not Cover([top], [text]).holders]
    return left


def _check_same_game(a: Recording, b: Recording) -> None:
    one, other = a.header, b.header
    if one.is_own_loop:
        is_same_file = one.game == other.game
    else:
        is_copy = one.game_fingerprint and one.game_fingerprint == other.game_fingerprint
        is_same_file = one.game_stem == other.game_stem or bool(is_copy)
    if not (is_same_file and one.game_class == other.game_class):
        raise UsageError(
            f"{a.file.name} and {b.file.name} are recordings of different games: "
            f"{one.game} and {other.game}.\nName two recordings of one game."
        )


def _differences_of_origin(a: Recording, b: Recording) -> Iterator[str]:
    first, second = _facts(a), _facts(b)
    for name in first | second:
        if first.get(name) != second.get(name):
            ours, theirs = ("none" if x is None else x for x in (first.get(name), second.get(name)))
            yield f"{name}: {ours} in A, {theirs} in B"
    for title, (ours, theirs) in _unlike_machines(a, b).items():
        yield f"{title}: {ours} in A, {theirs} in B"
    if unlike := [*mismatches(a.math_fingerprints, b.math_fingerprints)]:
        yield f"the last bit of {some(unlike, _FILES_NAMED)}"
    for title, files in (
        ("the game's files", mismatches(a.code, b.code)),
        ("save files", mismatches(a.saves, b.saves)),
    ):
        yield from [f"{title}: {some(sorted(files), _FILES_NAMED)}"] * bool(files)


def _unlike_machines(a: Recording, b: Recording) -> dict[str, tuple[str, str]]:
    """What only one of them knows is left out."""
    found = mismatches(_machine(a), _machine(b))
    for name, sides in unlike_variables(a.variables, b.variables).items():
        # Another seed is another salt, which leaves only whether the variable was set.
        if a.header.seed == b.header.seed or UNSET in (a.variables[name], b.variables[name]):
            found[variable_title(name)] = sides
    return found


def _machine(recording: Recording) -> dict[str, str]:
    facts, machine = dict(recording.header.computer), recording.header.machine
    for frame in islice(recording, 1, 2):
        facts |= computer.in_input(frame.input[0].events if frame.input else ())
    found = {title: facts[fact] for fact, title in computer.TITLES.items() if fact in facts}
    if machine:
        found |= {"the language": machine.language, "the text encoding": machine.encoding.lower()}
    return found


def _facts(recording: Recording) -> dict[str, object]:
    header, crash = recording.header, recording.crash
    return {
        "the platform": header.platform,
        "the maths": header.math,
        **header.versions,
        **recording.libraries,
        "the build": header.build,
        "the level": header.level,
        "the seed": header.seed,
        "the hash seed": "not fixed" if header.hash_seed is None else header.hash_seed,
        "the arguments": command_line(header.arguments) or None,
        "drawing": "on" if header.drawn else "off",
        "ignored fields": " ".join(header.ignore) or None,
        "the crash": crash and f"{crash.type} on frame {crash.frame}",
    }
