"""Writes a gameplay test's own files: a new recording for -update, and a new test for -init."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from ...engine import UsageError
from ...engine.loading.spec import GameSpec
from ...engine.wording import shown_path, some
from ...playback.file import destination
from ...playback.file.destination import exported
from ...playback.file.temporary import temporary_folder
from ...playback.run.preparation import check_game
from ..bots.attempts import replay_bytes
from ..bots.entities import ENEMY, PICKUP
from .playthrough import Playthrough, read_playthrough
from .running import Prepared, Tested, default_seconds, net_of
from .test_file import GameplayTest


def check_repairable(test: GameplayTest) -> Path:
    if test.recording is None or test.recording.suffix.lower() == ".zip":
        has = "has no recording to update" if test.recording is None else "plays a pack"
        raise UsageError(f'{test.name} {has}. For -update, give it recording = "NAME.simrec".')
    return test.recording


def _lost_milestones(old: Playthrough, new: bytes) -> list[str]:
    with temporary_folder() as folder:
        (path := folder / "new.simrec").write_bytes(new)
        kept = {event.message for event in read_playthrough(path).events}
    return [str(message) for message in dict.fromkeys(old.milestones()) if message not in kept]


def repair(prepared: Prepared, tested: Tested, is_forced: bool) -> Path:
    """Replaces the test's recording with a run that passed, and keeps the old one beside it."""
    path, made = check_repairable(prepared.test), tested.attempt
    assert made.recording
    # Another test may take its objectives from this recording, and would silently get weaker.
    if not is_forced and (lost := _lost_milestones(prepared.recorded, made.recording)):
        raise UsageError(
            f"{prepared.test.name} passes, and its run lacks {some(tuple(lost))}, so "
            f"{shown_path(path)} is left as it was.\nAdd that to the objectives, or pass -force."
        )
    if (made.replay or replay_bytes(made.recording, prepared.settings)).result != "match":
        raise UsageError(
            f"The run of {prepared.test.name} does not replay, so {shown_path(path)} is left as "
            "it was. See sim check."
        )
    with destination.claimed(path):
        destination.put(made.recording, path)
    return path


def _toml_string(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _relative_path(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def write_template(recording: Path, game: GameSpec, path: Path) -> int:
    """Writes a test file for a recording, and returns the number of objectives."""
    if path.exists():
        raise UsageError(f"{shown_path(path)} exists. Remove it, or give -out another name.")
    play, folder = read_playthrough(recording), path.resolve().parent
    assert play.header
    check_game(game, play.header, shown_path(recording))
    net = net_of(GameplayTest(path=path, recording=recording), play)
    types = [each.event and each.event.message.setting.entity_type for each in net.transitions]
    is_optional = [kind in (PICKUP, ENEMY) and not {*types} <= {PICKUP, ENEMY} for kind in types]
    name = game.name
    if game.path and game.name.partition(":")[0].endswith(".py"):
        name = _relative_path(folder, game.path) + f":{game.class_name}" * bool(game.class_name)
    lines = [
        f"game = {_toml_string(name)}",
        *([f"level = {_toml_string(play.header.level)}"] if play.header.level else []),
        f"recording = {_toml_string(_relative_path(folder, recording.resolve()))}",
        'mode = "hybrid"  # or "adaptive", or "raw"',
        f"max_seconds = {default_seconds(play):.0f}",
        "ordered = true",
        *["# Pickups and fights are left out: to require one, take its # away."] * any(is_optional),
        "objectives = [",
    ]
    for each, optional in zip(net.transitions, is_optional, strict=True):
        pairs = asdict(each.goal)
        keys = ", ".join(f"{key} = {_toml_string(value)}" for key, value in pairs.items() if value)
        lines.append(f"  {'# ' * optional}{{ {keys} }},")
    with exported(recording, path) as draft:
        draft.write_bytes("\n".join([*lines, "]", ""]).encode(errors="replace"))
    return is_optional.count(False)
