"""How two recordings were made unalike."""

from collections.abc import Iterator

from ..engine import UsageError
from ..engine.wording import some
from .command_lines import command_line
from .recording import Recording

_FILES_NAMED = 6


def check_same_game(a: Recording, b: Recording) -> None:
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


def differences_of_origin(a: Recording, b: Recording) -> Iterator[str]:
    first, second = _facts(a), _facts(b)
    for name in first | second:
        if first.get(name) != second.get(name):
            ours, theirs = ("none" if x is None else x for x in (first.get(name), second.get(name)))
            yield f"{name}: {ours} in A, {theirs} in B"
    for title, files in (
        ("the game's files", [n for n in a.code if b.code.get(n, a.code[n]) != a.code[n]]),
        ("save files", [n for n in a.saves if b.saves.get(n, a.saves[n]) != a.saves[n]]),
    ):
        yield from [f"{title}: {some(sorted(files), _FILES_NAMED)}"] * bool(files)


def _facts(recording: Recording) -> dict[str, object]:
    header, crash = recording.header, recording.crash
    return {
        "the platform": header.platform,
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
