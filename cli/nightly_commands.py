"""The commands that look after a game over time: `nightly` and `update`."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine import UsageError
from ..engine.wording import shown_path
from ..playback.model.paths import SUFFIX, recording_path
from . import exit_codes, jobs, options
from .config import Config, existing_folder, find_config
from .flags import Duration, NumberType
from .options import flag
from .progress import status_line
from .terminal import print_json, print_text

if TYPE_CHECKING:
    from ..playtest.jobs.values import Level
    from ..playtest.nightly.plan import NightRequest


@click.command()
@flag("out", "FOLDER", "Where the reports go. Default: report.")
@flag(
    "seeds", "N", "Monkey runs for each level. Default 5, or until -budget.", type=NumberType(int)
)
@flag("budget", "TIME", "Begin no further seed after this, such as 8h.", type=Duration())
@flag("frames", "N", "Of each monkey run. Default 2000.", type=NumberType(int))
@flag("level", "LEVEL", "Only this one. May be repeated.", multiple=True)
@flag("seed", "N", "The first seed. Default: a new one, which is printed.", type=NumberType(int))
@flag("restarts", "N", "Of each level in one process. Default 100.", type=NumberType(int))
@flag("restart-frames", "N", "Of each of those. Default 100.", type=NumberType(int))
@flag("bots", "N", "Bot runs for each level. Default 1, if it has moves.", type=NumberType(int))
@flag("frame-budget", "MS", "Fail on slower frames, and list them.", type=NumberType(float))
@flag("skip", "CAUSE,CAUSE", "Leave out sim check's conditions for these.")
@flag("resume", None, "Go on with a night that was cut short.")
@options.workers
@flag("job-timeout", "TIME", "For each step of a job. Default 30m.", type=Duration())
@flag("shrink-budget", "TIME", "For each failure. Default 30s.", type=Duration())
@options.game
@flag("keys", "A,B", "What the monkey presses.")
@flag("never", "A,B", "What the monkey must not press.")
@options.json
@click.pass_obj
def nightly(arguments: tuple[str, ...] | None, /, as_json: bool, **flags: Any) -> int:
    """Check every level on many seeds, and the kept recordings, and write a report."""
    from ..playtest.nightly.night import nightly
    from ..playtest.nightly.reports.data import as_data
    from . import nightly_text

    request = _request(find_config(), arguments, flags)
    night = nightly(request, nightly_text.Log(sys.stderr if as_json else sys.stdout))
    if as_json:
        print_json(as_data(night))
    else:
        print_text(nightly_text.night(night))
    return exit_codes.BY_RESULT[night.result] if night.is_finished else exit_codes.INTERRUPTED


def _request(
    config: Config, arguments: tuple[str, ...] | None, flags: dict[str, Any]
) -> NightRequest:
    from ..playtest.nightly.plan import NightRequest

    if flags["game"] is None and config.game is None:
        raise UsageError(
            "sim nightly needs a game, and never takes the sample for yours.\n"
            'Pass -game, or add game = "main.py" under [tool.sim] in pyproject.toml.'
        )
    table = {key.replace("-", "_"): value for key, value in config.nightly.items()}
    # A flag says where to run, whatever the file says.
    table.pop("scheduler" if flags["jobs"] else "jobs" if flags["scheduler"] else "", None)
    given = table | {key: value for key, value in flags.items() if value is not None}
    base = config.folder or Path.cwd()
    numbers = ("seed", "seeds", "frames", "restarts", "restart_frames", "bots", "jobs", "scheduler")
    return NightRequest(
        target=jobs.target(config, arguments, given, {}),
        out=options.out_path(flags["out"], base / table["out"] if "out" in table else "report"),
        golden=_golden(config),
        tests=tuple(map(shown_path, jobs.gameplay_tests(config))),
        levels=_levels(table.get("levels", ()), base, arguments),
        only=flags["level"],
        bot_levels=tuple(config.bot["levels"]) if "levels" in config.bot else None,
        budget=jobs.seconds(given.get("budget")),
        resume=flags["resume"],
        **{key: given.get(key) for key in numbers},
    )


def _golden(config: Config) -> Path:
    from ..playback.tools.golden import GOLDEN

    base = config.folder or Path.cwd()
    if "golden" in config.nightly:
        return existing_folder(base / config.nightly["golden"], "In [tool.sim.nightly], golden")
    return Path.cwd() / GOLDEN if GOLDEN.is_dir() else base / GOLDEN


def _levels(given: Any, base: Path, arguments: tuple[str, ...] | None) -> tuple[Level, ...]:
    """Arguments after `--` go to every level."""
    from ..playtest.jobs.values import Level

    ways = given if isinstance(given, dict) else {name: [] for name in given}
    levels = [
        Level(name, playback=shown_path(recording_path(way, base)))
        if isinstance(way, str)
        else Level(name, (*way, *(arguments or ())))
        for name, way in ways.items()
    ]
    return tuple(levels or [Level(None, arguments)] if arguments else levels)


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@flag("force", None, "Record again even where values have changed.")
@options.game
@options.json
def update(names: tuple[str, ...], force: bool, as_json: bool, **flags: Any) -> int:
    """Record kept runs again from their inputs. By default, all in recordings/golden."""
    from ..playback.tools.update import update
    from . import update_view

    settings = options.settings(playback=None, **flags)
    each = [replace(settings, playback=path) for path in _kept(names)]
    found = []
    for one in each:
        with status_line() as tell:
            found.append(update(one, force, tell))
        if found[-1].message and len(each) == 1:
            raise UsageError(found[-1].message)
        if not as_json:
            print_text(update_view.text(found[-1]))
    if as_json:
        print_json(update_view.data(settings.game.name, found))
    return exit_codes.BY_RESULT[update_view.verdict(found)]


def _kept(names: tuple[str, ...]) -> list[Path]:
    """A bare name is looked for among the kept recordings too, and a folder means all in it."""
    from ..playback.tools.golden import golden_in

    golden, paths = _golden(find_config()), []
    for name in names or (str(golden),):
        path, kept = recording_path(name), golden / f"{name}{SUFFIX}"
        if Path(name).is_dir() or not names:
            paths += golden_in(Path(name).resolve()) or _none_in(name)
        else:
            paths.append(kept if kept.is_file() and not path.is_file() else path)
    return [*dict.fromkeys(paths)]


def _none_in(folder: str) -> list[Path]:
    raise UsageError(f"There are no recordings in {shown_path(folder)}. Name the ones to update.")
