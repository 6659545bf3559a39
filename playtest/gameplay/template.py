"""Writes a test file for a recording."""

import json
import os
from pathlib import Path

from ...engine import UsageError
from ...engine.loading.spec import GameSpec
from ...engine.wording import shown_path
from ...playback.file.destination import exported
from ...playback.run.preparation import check_game
from ..bots.sight import ENEMY, PICKUP
from .play import read_play
from .running import default_seconds, net_of
from .test_file import GameplayTest


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _from(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def write_template(recording: Path, game: GameSpec, path: Path) -> int:
    """Writes a test file for a recording, and returns the number of objectives."""
    if path.exists():
        raise UsageError(f"{shown_path(path)} exists. Remove it, or give -out another name.")
    play, folder = read_play(recording), path.resolve().parent
    assert play.header
    check_game(game, play.header, shown_path(recording))
    net = net_of(GameplayTest(path=path, recording=recording), play)
    types = [each.event and each.event.message.setting.entity_type for each in net.transitions]
    is_aside = [kind in (PICKUP, ENEMY) and not {*types} <= {PICKUP, ENEMY} for kind in types]
    name = game.name
    if game.path and game.name.partition(":")[0].endswith(".py"):
        name = _from(folder, game.path) + f":{game.class_name}" * bool(game.class_name)
    lines = [
        f"game = {_text(name)}",
        *([f"level = {_text(play.header.level)}"] if play.header.level else []),
        f"recording = {_text(_from(folder, recording.resolve()))}",
        'mode = "hybrid"  # or "adaptive", or "raw"',
        f"max_seconds = {default_seconds(play):.0f}",
        "ordered = true",
        *["# Pickups and fights are left out: to require one, take its # away."] * any(is_aside),
        "objectives = [",
    ]
    for each, aside in zip(net.transitions, is_aside, strict=True):
        goal = each.goal
        pairs = {"type": goal.type, "entity": goal.entity, "associated": goal.associated}
        keys = ", ".join(f"{key} = {_text(value)}" for key, value in pairs.items() if value)
        lines.append(f"  {'# ' * aside}{{ {keys} }},")
    with exported(recording, path) as draft:
        draft.write_bytes("\n".join([*lines, "]", ""]).encode(errors="replace"))
    return is_aside.count(False)
