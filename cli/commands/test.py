"""`sim test`: runs gameplay tests, or writes one from a recording."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...engine.errors import UsageError, nearest
from ...engine.wording import count, shown_path
from ...playback.model.paths import recording_path
from ...playback.model.settings import check_whole
from .. import exit_codes, json_view, options, text_view
from ..config import find_config
from ..flags import INT, flag
from ..json_view import present
from ..terminal import game_output, print_result, print_text
from . import bot

if TYPE_CHECKING:
    from ...playtest.gameplay.running import Prepared, Tested

_WORST_FIRST = ("interrupted", "hung", "crashed", "failed", "passed")


@click.argument("files", nargs=-1, metavar="[FILE.toml]...")
@flag("init", "NAME", "Write a test file for this recording, and run nothing.")
@flag("update", None, "Put each run that passes in its recording's place.")
@flag("force", None, "Update even if the new run achieves less than the old one.")
@flag("mode", "raw|adaptive|hybrid", "In place of the files' own.")
@flag("level", "LEVEL", "In place of the files' own.")
@flag("attempts", "N", "In place of the files' own.", type=INT)
@flag("net", "FILE", "Write the test's Petri net, as .png or .dot.")
@flag("out", "PATH", "The folder for failures (recordings/failed), or the file for -init.")
@options.bot_budget
@options.game
def run(
    files: tuple[str, ...], init: str | None, net: str | None, as_json: bool, **flags: Any
) -> int:
    """Achieve again what a recording achieved, in the level as it now is."""
    from ...playtest.gameplay import views
    from ...playtest.gameplay.running import run_test
    from ...playtest.gameplay.updating import check_repairable, repair

    updates, is_forced, out = map(flags.pop, ("update", "force", "out"))
    if updates and flags["level"] is not None:
        raise UsageError("-update would keep a run of another level. Set level in the file.")
    if init is not None:
        if files:
            raise UsageError("-init writes a test, and runs none. Name the file with -out.")
        return _init(init, out, flags, as_json)
    net_path, folder = net and views.check_net_name(net), options.out_path(out, views.FOLDER)
    tests, verdicts, results = _prepared(files, flags), [], []
    if net_path and len(tests) > 1:
        raise UsageError("-net writes one test's net. Name one file.")
    for each in tests if updates else ():
        check_repairable(each.test)
    stems = [each.test.path.stem for each in tests]
    for number, (prepared, stem) in enumerate(zip(tests, stems, strict=True), 1):
        tested = run_test(prepared, game_output(as_json))
        written: dict[str, str] = {}
        if tested.attempt.status != "PASS":
            name = stem + f"-{number}" * (stems.count(stem) > 1)
            written = views.keep_failure(tested, folder, name)
        elif updates:
            written["updated"] = shown_path(repair(prepared, tested, is_forced))
        written |= {"net": views.export_net(tested, net_path)} if net_path else {}
        verdicts.append(bot.verdict(tested.attempt))
        if as_json:
            results.append(to_json(tested, written))
        else:
            print_text(to_text(tested, written))
        if verdicts[-1] == "interrupted":
            break
    worst = min(verdicts, key=_WORST_FIRST.index)
    if as_json:
        print_result(bot.result_keys(worst) | _overview(results) | {"tests": results})
    elif len(verdicts) > 1:
        word = "PASSED" if worst == "passed" else "FAILED"
        print_text(f"{word} {verdicts.count('passed')} of {len(verdicts)} tests passed")
    return exit_codes.BY_RESULT[worst]


def _prepared(files: tuple[str, ...], flags: dict[str, Any]) -> list[Prepared]:
    """Reads every file first, so that a bad one is reported before any test runs."""
    from ...playtest.gameplay.running import prepare_test
    from ...playtest.gameplay.test_file import MODES, read_test, tests_in

    config, given = find_config(), {key: flags.pop(key) for key in ("mode", "level", "attempts")}
    check_whole("attempts", given["attempts"], 1)
    if (mode := given["mode"]) not in (None, *MODES):
        raise UsageError(f"-mode takes {', '.join(MODES)}, and not {mode!r}.{nearest(mode, MODES)}")
    limits, has_game = options.limits(config.bot, flags), bool(flags["game"] or flags["env"])
    settings = options.settings(arguments=None, **flags)
    given["game"] = settings.game if has_game else None
    paths = [] if files else config.gameplay_tests()
    for path in (Path(name).expanduser().absolute() for name in files):
        paths += tests_in([path]) if path.is_dir() else [path]
    if not paths:
        raise UsageError(
            "There are no test files here. Name one, or write one: sim test -init NAME"
        )
    changes = {key: value for key, value in given.items() if value is not None}
    return [prepare_test(replace(read_test(p), **changes), settings, limits) for p in paths]


def _init(name: str, out: str | None, flags: dict[str, Any], as_json: bool) -> int:
    from ...playtest.gameplay.updating import write_template

    game_flags = {key: flags[key] for key in ("game", "env", "cwd", "ignore", "timeout")}
    game, recording = options.settings(arguments=None, **game_flags).game, recording_path(name)
    path = Path(out or f"{recording.stem}.toml").expanduser()
    path = path / f"{recording.stem}.toml" if path.is_dir() else path
    objectives = write_template(recording, game, path)
    if as_json:
        print_result(
            {"result": "ok", "game": game.name, "file": shown_path(path), "objectives": objectives}
        )
    else:
        print_text(f"Wrote {shown_path(path)}, with {count(objectives, 'objective')}")
        print_text(text_view.next_line("test", shown_path(path)))
    return exit_codes.OK


def to_text(tested: Tested, written: dict[str, str]) -> str:
    """`written` has the path of the `picture`, `net`, `recording` and `updated` file, if any."""
    from ...playtest.gameplay import views

    run = bot.reported_run(tested.attempt, written.get("recording"), None)
    game = [f"-game={run.game}"]
    if tested.attempt.status is None:
        return f"{text_view.result(run, game)}\n  in {tested.test.name}"
    files = (f"{key}: {written[key]}" for key in ("picture", "net", "updated") if key in written)
    lines = [views.headline(tested), *(f"  {line}" for line in (*views.details(tested), *files))]
    lines += text_view.warnings(run.warnings)
    return "\n".join(lines + text_view.next_command(run, "view", game))


def to_json(tested: Tested, written: dict[str, str]) -> dict[str, Any]:
    from ...playtest.gameplay import views

    run = bot.reported_run(tested.attempt, written.get("recording"), None)
    own = present(result=bot.verdict(tested.attempt), notes=tested.notes)
    return json_view.result(run) | views.data(tested) | written | own


def _overview(tests: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the top-level JSON keys: those of the first test that failed, and the first crash."""
    first = next((each for each in tests if each["result"] != "passed"), tests[0])
    failed = next((each for each in tests if each.get("status", "PASS") != "PASS"), first)
    keys = {
        key: failed[key] for key in ("game", "status", "progress", "objective") if key in failed
    }
    return keys | present(crash=next((each["crash"] for each in tests if "crash" in each), None))
