"""The commands that play by themselves: `bot` and `levels`."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine import UsageError
from . import exit_codes, options
from .config import find_config
from .flags import Duration, NumberType, YesNo
from .launch import game_output
from .options import flag
from .progress import progress_bar
from .terminal import print_json, print_text

if TYPE_CHECKING:
    from ..playtest.bots.acting.behaviours import Behaviour


@click.command()
@flag("goal", "TYPE[:ENTITY]", "Play until this message is sent. Default: EXIT.")
@flag("follow", "ENTITY", "Keep near this entity.")
@flag("wander", None, "Walk all that can be reached, and find one-way areas.")
@flag("script", "FILE", "Do what this file says.")
@options.level_and_seed
@flag("attempts", "N", "Play this many times, each on the next seed.", type=NumberType(int))
@flag("record", "NAME", "Keep the run's recording.")
@flag("out", "FILE.png", "Draw a map of the run.")
@flag("render", "yes|no|offscreen", "Default no. Yes shows the plan.", type=YesNo("offscreen"))
@options.bot_limits
@flag("timestep", "SECONDS", "Default 1/60.", type=NumberType(float))
@options.game
@options.json
def bot(as_json: bool, attempts: int | None, out: str | None, **flags: Any) -> int:
    """Play a level through the player's inputs, and say whether it can be finished."""
    from ..playback.file.destination import export
    from ..playtest.bots import attempts as running
    from . import bot_view

    table = find_config().bot
    limits = options.limits(table, flags)
    behaviour, level = _behaviour(table, *map(flags.pop, ("goal", "follow", "wander", "script")))
    settings = options.settings(playback=None, **flags)
    order = running.BotRequest(
        settings=replace(settings, level=settings.level or level, render=settings.render or "no"),
        behaviour=behaviour,
        limits=limits,
        attempts=table.get("attempts", 1) if attempts is None else attempts,
        wants_picture=out is not None,
    )
    if out is not None and not out.lower().endswith(".png"):
        raise UsageError(f"-out names a picture, such as map.png, and not {out!r}.")
    with progress_bar() as show:
        found = running.attempts(order, show, game_output(as_json))
    if out and (picture := found.deciding.findings.picture):
        export(picture, Path(out).expanduser())
    else:
        out = None
    if as_json:
        print_json(bot_view.data(found, out))
    else:
        print_text(bot_view.text(found, out, options.game_flags(flags)))
    return exit_codes.BY_RESULT[bot_view.verdict(found.deciding)]


def _behaviour(
    table: dict[str, Any], goal: str | None, follow: str | None, wander: bool, script: str | None
) -> tuple[Behaviour, str | None]:
    """With the level that a script names."""
    from ..playtest.bots.acting.behaviours import Achieve, Follow, RunScript, Wander
    from ..playtest.bots.acting.script import read_script
    from ..playtest.bots.settings import Goal

    has_script = script is not None
    if (follow is not None) + wander + has_script > 1 or (has_script and goal is not None):
        raise UsageError("Choose one of -follow, -wander and -script. A script takes no -goal.")
    if script is not None:
        found = read_script(Path(script).expanduser())
        return RunScript(found), found.level
    if follow is not None:
        return Follow(follow, None if goal is None else Goal.parse(goal)), None
    wanted = Goal.parse(table.get("goal", "EXIT") if goal is None else goal)
    return Wander(wanted) if wander else Achieve(wanted), None


@click.command()
@flag("level", "LEVEL", "Such as 'maze:1..50'. May be repeated. Default: all.", multiple=True)
@flag("out", "FOLDER", "Where the table and the pictures go. Default: levels-report.")
@flag("goal", "TYPE[:ENTITY]", "The message that finishes a level. Default: EXIT.")
@flag("seed", "N", "Of each run. Default 1.", type=NumberType(int), default="1")
@options.bot_limits
@options.workers
@flag("job-timeout", "TIME", "For each level. Default 30m.", type=Duration())
@options.game
@options.json
def levels(as_json: bool, **flags: Any) -> int:
    """Grade levels as Passed, Check or Failed, each by a bot and by the game's own measures."""
    from ..playtest.levels import views
    from ..playtest.levels.grading import GradingRequest, grade_levels
    from .jobs import target

    config, log = find_config(), sys.stderr if as_json else sys.stdout
    request = GradingRequest(
        target=target(config, None, {k: v for k, v in flags.items() if v is not None}, flags),
        levels=flags["level"] or tuple(config.bot.get("levels", ())),
        seed=flags["seed"],
        out=options.out_path(flags["out"], "levels-report"),
        jobs=flags["jobs"],
        scheduler=flags["scheduler"],
    )
    found = grade_levels(request, lambda line: print_text(line, log))
    if as_json:
        print_json(views.data(found))
    else:
        print_text(views.summary(found))
    return exit_codes.BY_RESULT[found.result] if found.is_finished else exit_codes.INTERRUPTED
