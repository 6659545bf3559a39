"""The report.md of a pack: what to paste into a bug report."""

from collections import deque
from collections.abc import Iterator

from ...engine.crash import Crash
from ...engine.loading.spec import game_flag
from ..file.exchanges import described, traffic
from ..file.recording import Recording
from ..model.command_lines import command_line
from ..model.documents import Header
from .markdown import block, cell, code

_LAST = 8  # messages, and changes of input
_ENDINGS = {
    None: "The recording stops after {}, with no end: the game was killed, or could not write on.",
    "done": "The game ended after {}, with no crash.",
    "error": "An error outside the game ended the recording after {}.",
}


def report(
    recording: Recording,
    header: Header,
    crash: Crash | None,
    name: str,
    is_live: bool,
    afterword: tuple[str, str] | None,
) -> str:
    title = f"{code(crash.type)} in" if crash else "A recording of"
    command = ["sim", game_flag(header.game, header.game_class), f"-playback={name}"]
    sections = [
        f"# {title} {code(header.game)}",
        "## What happened",
        *([afterword[0], block(afterword[1])] if afterword else []),
        *_what_happened(recording, crash, is_live),
        "## Replay it",
        "In the game's source folder, with this zip file beside it:",
        block(f"LoopPlayback({name!r}, state)" if header.is_own_loop else command_line(command)),
        "## Versions",
        "\n".join(["| | |", "|---|---|", *_rows(recording, header)]),
    ]
    return "\n\n".join(sections) + "\n"


def _what_happened(recording: Recording, crash: Crash | None, is_live: bool) -> Iterator[str]:
    minutes, seconds = divmod(round(recording.seconds, 1), 60)
    played = f"{minutes:.0f} min " * bool(minutes) + f"{seconds:.1f} s of play"
    if crash:
        place = f" at {code(f'{crash.file}:{crash.line}')}" * bool(crash.file)
        verb = "hung" if crash.is_hang else "crashed"
        yield f"The game {verb} on frame {crash.frame:,}{place}, after {played}."
        is_told = f"{crash.type}: " in crash.traceback
        last = f"{crash.type}: {crash.message}".removesuffix(": ") * (not is_told)
        yield block(f"{crash.traceback}{last}")
    else:
        ending = _ENDINGS.get(recording.ending, "The recording ends after {}, with no crash.")
        yield ("The player made this report after {}." if is_live else ending).format(
            f"{recording.frames:,} frames ({played})"
        )
    if events := _last_events(recording):
        yield "The last input and messages, by frame:"
        yield block("\n".join(f"{frame:>7}  {text}" for frame, text in events))


def _last_events(recording: Recording) -> list[tuple[int, str]]:
    inputs, messages = (deque[tuple[int, str]](maxlen=_LAST) for _ in range(2))
    held: frozenset[str] = frozenset()
    for number, frame in enumerate(recording):
        if frame.input and frame.input[0].held != held:
            held = frame.input[0].held
            inputs.append((number, f"holds {', '.join(sorted(held)) or 'nothing'}"))
        messages.extend((number, str(message)) for message in frame.messages)
    return sorted([*inputs, *messages], key=lambda event: event[0])


def _rows(recording: Recording, header: Header) -> Iterator[str]:
    versions = header.versions | recording.libraries
    rows = {
        "game": header.game,
        "build": header.build,
        "level": header.level,
        "arguments": command_line(header.arguments),
        "recorded": header.created,
        "platform": header.platform,
        "maths": header.math,
        "versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
        "seed": str(header.seed),
        "hash seed": "not fixed" if header.hash_seed is None else str(header.hash_seed),
        "save files inside": ", ".join(
            n for n, kept in recording.saves.items() if kept is not None
        ),
        "outside": "; ".join(map(described, traffic(recording.exchanges))),
        "warnings": " ".join(recording.warnings),
    }
    cells = {name: cell(text) for name, text in rows.items() if text}
    return (f"| {name} | {text} |" for name, text in cells.items())
