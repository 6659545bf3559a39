"""A run's result as text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..engine.wording import count, some
from ..playback.model.command_lines import command_line
from ..playback.model.paths import short_name
from ..playback.model.results import Result
from ..statediff.difference import Uncompared
from .failure_text import crash, crash_summary, divergence, spread

if TYPE_CHECKING:
    from ..playtest.explore.values import Exploration

_FILES_NAMED, _SAVES_NAMED = 10, 30
ENDINGS = {
    "frames": "",
    "done": "the game ended it",
    "interrupted": "interrupted",
    "closed": "the window was closed",
    "crashed": "the game crashed",
    "error": "an error ended it",
}


def summary(found: Result) -> str:
    return "\n".join([*_headline(found), *_details(found), *caveats(found)])


def result(found: Result, game_flags: list[str]) -> str:
    """Returns the summary and a suggested next command, which repeats `game_flags`."""
    following: list[str] = []
    if found.divergence:
        following = next_command(found, "explain", game_flags)
    elif found.recorded_frames is None:
        following = next_command(found, None, game_flags)
    elif found.crash and found.crash.frame:
        following = next_command(found, None, [*game_flags, f"-break={found.crash.frame}"])
    return "\n".join([summary(found), *following])


def next_command(found: Result, command: str | None, flags: list[str]) -> list[str]:
    """Suggests a command to run on the recording, if there is one. None suggests a playback."""
    if found.recording is None:
        return []
    name = short_name(found.recording)
    own = [flag for flag in flags if flag.startswith(("-game=", "-env="))]
    rest = [flag for flag in flags if flag not in own]
    words = [command, name, *flags] if command else [*own, f"-playback={name}", *rest]
    return [next_line(*words)]


def next_line(*words: str) -> str:
    """Suggests running `sim` with these arguments."""
    return f"next: {command_line(['sim', *words])}"


def game_line(found: "Result | Exploration") -> str:
    level = f", level {found.level}" * (found.level is not None)
    return f"  game {found.game}{level}, seed {found.seed}"


def _headline(found: Result) -> Iterator[str]:
    if found.divergence:
        yield from divergence(found.divergence, found.recorded_frames)
    if found.spread:
        yield from spread(found.spread, found.frames)
    if found.crash:
        yield from crash(found.crash)
    if found.divergence or found.crash:
        return
    ending = ENDINGS[found.ending or "frames"]
    frames = f"{count(found.frames, 'frame')} ({found.seconds:.2f} s)"
    if found.result == "match":
        compared, total = count(found.compared or 0, "frame"), found.recorded_frames
        which = f"all {compared}" if found.compared == total else f"the first {compared} of {total}"
        yield f"MATCH on {which}"
    elif found.compared is not None:
        where = f"frame {found.frames} of {found.recorded_frames}"
        yield f"STOPPED at {where}: {ending}. No difference until then."
    elif found.recorded_frames is not None:
        yield f"Played {frames}, comparing nothing" + f": {ending}" * bool(ending)
    elif found.recording:
        yield f"Recorded {frames} to {found.recording}" + f": {ending}" * bool(ending)
    else:
        yield f"Ran {frames}" + f": {ending}" * bool(ending)


def _details(found: Result) -> Iterator[str]:
    yield game_line(found) + f", hash {found.hash}" * (not found.divergence and bool(found.hash))
    if found.result == "match":
        seeds = " and seed" if found.hash_seed is None else ", seed and hash seed"
        yield f"  held fixed: input, dt{seeds}. sim check varies what a playback holds."
    if found.crash and found.recorded_frames is None and found.recording:
        yield f"  {found.recording} holds all that led up to it."
    yield from _recorded_end(found)
    if found.last_clean:
        yield f"  The last recording of this name that ended cleanly is {found.last_clean}."
    for change in found.changes:
        yield f"  changed since the recording: {change}"
    if found.divergence and found.recorded_drawn != found.drawn:
        was, now = ("drawn", "was not") if found.recorded_drawn else ("not drawn", "was")
        yield f"  The recording was {was} and this replay {now}: draw() may be changing the state."
        yield f"  Try -render={'offscreen' if found.recorded_drawn else 'no'}."
        yield "  If those fields serve only drawing, add them to the game's `ignore`."
    if found.saves:
        yield f"  save files, read as the recording found them: {some(found.saves, _SAVES_NAMED)}"
    if found.unread_saves:
        names = some(found.unread_saves, _FILES_NAMED)
        yield f"  save files in the recording that this replay never asked for: {names}"


def caveats(found: Result) -> Iterator[str]:
    """Yields a line for each thing that a run left out, and for each warning."""
    if found.stale_saves:
        names = some(found.stale_saves, _FILES_NAMED)
        yield f"  these now differ on the disk, and the recording's copies were read: {names}"
    if found.changed_files:
        names = some(found.changed_files, _FILES_NAMED)
        yield f"  this playback changed real files: {names}. -writes=scratch prevents that."
    if found.avoided:
        yield f"  the monkey kept off what made the game quit: {', '.join(found.avoided)}"
    if found.unreached is not None and not found.functions:
        yield "  the game defines no functions, so there is no coverage to list"
    elif found.unreached is not None:
        total, reached = found.functions, found.functions - len(found.unreached)
        yield f"  reached {reached:,} of {count(total, 'function')} ({reached / total:.0%})"
        yield f"  never reached: {count(len(found.unreached), 'function')}"
        yield from (f"    {function}" for function in found.unreached)
    if found.ignored:
        yield f"  ignored: {', '.join(found.ignored)}"
    if found.uncompared:
        total = sum(item.count for item in found.uncompared)
        named = ", ".join(f"{item.field} ({item.what})" for item in found.uncompared[:3])
        more = ", ... sim info lists them" * (len(found.uncompared) > 3)
        yield f"  not compared: {count(total, 'object')}: {named}{more}"
    yield from warnings(found.warnings)


def _recorded_end(found: Result) -> Iterator[str]:
    recorded = found.recorded_crash
    if recorded:
        what = crash_summary(recorded)
        yield {
            "same": "  It died the same way as the recording.",
            "different": f"  It died another way: the recording ended in {what}.",
            "survived": f"  It now survives: the recording ended in {what}.",
            None: f"  This replay did not get to the recording's {what}.",
        }[found.crash_outcome]
        if found.crash_outcome == "survived" and not found.is_edited:
            yield "  None of the files that it read has changed, so that may be luck and no fix."
    elif found.recorded_frames is not None and found.crash:
        yield "  The recording notes no crash."
    elif found.recorded_frames is not None and found.truncated:
        yield "  The recording has no end: its run was killed, or the file was cut."


def warnings(texts: Iterable[str]) -> Iterator[str]:
    return (f"Warning: {text}" for text in texts)


def uncompared(item: Uncompared) -> str:
    return f"{item.field} ({item.what}{f', {item.count} of them' * (item.count > 1)})"


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns indented lines, with each column aligned on the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows]


def size_text(size: int) -> str:
    if size >= 1e6:
        return f"{size / 1e6:.1f} MB"
    return f"{size / 1e3:.1f} kB" if size >= 1e3 else f"{size} B"
