"""The command `sim test`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine import UsageError
from ..engine.errors import nearest
from ..engine.wording import count, shown_path
from ..playback.model.command_lines import command_line
from ..playback.model.paths import recording_path
from . import exit_codes, options
from .config import find_config
from .flags import NumberType
from .jobs import gameplay_tests
from .launch import game_output
from .options import flag
from .terminal import print_json, print_text

if TYPE_CHECKING:
    from ..playtest.gameplay.running import Prepared


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE.toml]...")
@flag("init", "NAME", "Write a test file for this recording, and run nothing.")
@flag("update", None, "Put each run that passes in its recording's place.")
@flag("force", None, "Update even if the new run achieves less than the old one.")
@flag("mode", "raw|adaptive|hybrid", "In place of the files' own.")
@flag("level", "LEVEL", "In place of the files' own.")
@flag("attempts", "N", "In place of the files' own.", type=NumberType(int))
@flag("net", "FILE", "Write the test's Petri net, as .png or .dot.")
@flag("out", "PATH", "The folder for failures (recordings/failed), or the file for -init.")
@options.bot_budget
@options.game
@options.json
def test(
    files: tuple[str, ...], init: str | None, net: str | None, as_json: bool, **flags: Any
) -> int:
    """Achieve again what a recording achieved, in the level as it now is."""
    from ..playtest.gameplay import views
    from ..playtest.gameplay.running import run_test
    from ..playtest.gameplay.updating import check_repairable, repair
    from . import test_view

    is_repair, is_forced, out = map(flags.pop, ("update", "force", "out"))
    if is_repair and flags["level"] is not None:
        raise UsageError("-update would keep a run of another level. Set level in the file.")
    if init is not None:
        if files:
            raise UsageError("-init writes a test, and runs none. Name the file with -out.")
        return _init(init, out, flags, as_json)
    net_path, folder = net and views.check_net_name(net), options.out_path(out, views.FOLDER)
    tests, shown = _prepared(files, flags), list[test_view.Shown]()
    if net_path and len(tests) > 1:
        raise UsageError("-net writes one test's net. Name one file.")
    for each in tests * is_repair:
        check_repairable(each.test)
    stems = [each.test.path.stem for each in tests]
    for number, (prepared, stem) in enumerate(zip(tests, stems, strict=True), 1):
        tested = run_test(prepared, game_output(as_json))
        kept: dict[str, str] = {}
        if tested.attempt.status == "PASS" and is_repair:
            kept["updated"] = shown_path(repair(prepared, tested, is_forced))
        elif tested.attempt.status != "PASS":
            kept = views.keep_failure(tested, folder, stem + f"-{number}" * (stems.count(stem) > 1))
        kept |= {"net": views.export_net(tested, net_path)} if net_path else {}
        shown.append(test_view.Shown(tested, kept))
        if not as_json:
            print_text(test_view.text(shown[-1]))
        if shown[-1].verdict == "interrupted":
            break
    if as_json:
        print_json(test_view.data(shown))
    elif len(shown) > 1:
        print_text(test_view.tally(shown))
    return exit_codes.BY_RESULT[test_view.verdict(shown)]


def _prepared(files: tuple[str, ...], flags: dict[str, Any]) -> list[Prepared]:
    """Every file is read before any is run."""
    from ..playback.model.settings import check_whole
    from ..playtest.gameplay.running import prepare_test
    from ..playtest.gameplay.test_file import MODES, read_test, tests_in

    config, given = find_config(), {key: flags.pop(key) for key in ("mode", "level", "attempts")}
    check_whole("attempts", given["attempts"], 1)
    if (mode := given["mode"]) not in (None, *MODES):
        raise UsageError(f"-mode takes {', '.join(MODES)}, and not {mode!r}.{nearest(mode, MODES)}")
    limits, has_game = options.limits(config.bot, flags), flags["game"] is not None
    settings = options.settings(playback=None, **flags)
    given["game"] = settings.game if has_game else None
    paths = [] if files else gameplay_tests(config)
    for path in (Path(name).expanduser().absolute() for name in files):
        paths += tests_in([path]) if path.is_dir() else [path]
    if not paths:
        raise UsageError(
            "There are no test files here. Name one, or write one: sim test -init NAME"
        )
    changes = {key: value for key, value in given.items() if value is not None}
    return [prepare_test(replace(read_test(p), **changes), settings, limits) for p in paths]


def _init(name: str, out: str | None, flags: dict[str, Any], as_json: bool) -> int:
    from ..playtest.gameplay.updating import write_template

    game_flags = {key: flags[key] for key in ("game", "cwd", "ignore", "timeout")}
    game, recording = options.settings(playback=None, **game_flags).game, recording_path(name)
    path = Path(out or f"{recording.stem}.toml").expanduser()
    path = path / f"{recording.stem}.toml" if path.is_dir() else path
    objectives = write_template(recording, game, path)
    if as_json:
        print_json(
            {"result": "ok", "game": game.name, "file": shown_path(path), "objectives": objectives}
        )
    else:
        next_command = command_line(["sim", "test", shown_path(path)])
        print_text(f"Wrote {shown_path(path)}, with {count(objectives, 'objective')}")
        print_text(f"next: {next_command}")
    return exit_codes.OK
