"""`sim demo`: records the sample game, matches it, and explains its buggy variant's desync."""

import contextlib
import tempfile
from dataclasses import replace

from ..engine.loading.spec import SAMPLE, GameSpec
from ..playback.diagnosis.explain import Explained, explain
from ..playback.model.paths import recording_path
from ..playback.model.settings import Settings
from . import exit_codes, findings_json, findings_text, json_view, text_view
from .launch import run_game
from .progress import status_line
from .terminal import print_json, print_text

_BUGGY = "simreplay.sample_game.buggy:BuggyPlatformer"
_FRAMES, _SEED, _CAUSE = 2000, 7, "unseeded-random"
#: What is said, the game, whether it is recorded or played back, and the result that is expected.
_STEPS = (
    ("A monkey plays the sample game, and every frame is recorded.", SAMPLE, True, "ok"),
    (
        "The same input is played back, and every field of every frame compared.",
        SAMPLE,
        False,
        "match",
    ),
    (
        "Now a variant with one bug: its bats use a random generator that nobody seeded.",
        _BUGGY,
        True,
        "ok",
    ),
    ("Playback names the first frame and fields that differ.", _BUGGY, False, "diverged"),
)


def _explain(settings: Settings, as_json: bool) -> Explained:
    if not as_json:
        story = "Experiments find the cause, and a trace of that frame finds the line."
        print_text(f"{len(_STEPS) + 1}. {story}\n$ sim explain demo -game={_BUGGY}")
    with status_line() as tell:
        found = explain(settings, tell)
    if not as_json:
        print_text(findings_text.explained(found, []))
    return found


def run_demo(as_json: bool) -> int:
    results, explained = [], None
    if not as_json:
        print_text("To play it yourself, run `sim -record=mine`. For your own game, pass -game.\n")
    # In a folder of its own, so that it overwrites nothing and runs from anywhere.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        path = recording_path("demo")
        for number, (story, game, records, expected) in enumerate(_STEPS, start=1):
            settings = Settings(game=GameSpec.parse(game), playback=path)
            command = "-playback=demo"
            if records:
                settings = replace(
                    settings,
                    playback=None,
                    record=path,
                    frames=_FRAMES,
                    seed=_SEED,
                    monkey=True,
                    render="no",
                )
                command = f"-frames={_FRAMES} -record=demo -monkey -render=no -seed={_SEED}"
            if not as_json:
                print_text(
                    f"{number}. {story}\n$ sim {f'-game={game} ' * (game != SAMPLE)}{command}"
                )
            results.append(run_game(settings, as_json=as_json))
            if not as_json:
                print_text(text_view.summary(results[-1]) + "\n")
            if results[-1].ending == "interrupted":
                return exit_codes.INTERRUPTED
            if results[-1].result != expected:
                break
        else:
            explained = _explain(settings, as_json)
    has_passed = bool(explained and explained.cause and explained.cause.kind == _CAUSE)
    if as_json:
        steps = [*map(json_view.result, results)]
        steps += [findings_json.explained(explained)] if explained else []
        print_json({"result": "passed" if has_passed else "failed", "game": SAMPLE, "steps": steps})
    elif not has_passed:
        print_text("The demo did not go as it should. Please report this output.")
    return exit_codes.OK if has_passed else exit_codes.DIVERGED
