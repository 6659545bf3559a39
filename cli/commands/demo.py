"""`sim demo`: records the sample game, matches it, and explains its buggy variant's desync."""

import contextlib
import tempfile

from ...engine.loading.spec import SAMPLE, GameSpec
from ...playback.model.paths import recording_path
from ...playback.model.settings import Settings
from .. import exit_codes, json_view, text_view
from ..terminal import print_result, print_text
from . import explain
from .root import run_game

_BUGGY = "simreplay.sample_game.buggy:BuggyPlatformer"
_FRAMES, _SEED, _CAUSE = 2000, 7, "unseeded-random"
#: For each step: its narration, its game, and the result that is expected. An "ok" step records,
#: and the others play back.
_STEPS = (
    ("A monkey plays the sample game, and every frame is recorded.", SAMPLE, "ok"),
    ("The same input is played back, and every field of every frame compared.", SAMPLE, "match"),
    (
        "Now a variant with one bug: its bats use a random generator that nobody seeded.",
        _BUGGY,
        "ok",
    ),
    ("Playback names the first frame and fields that differ.", _BUGGY, "diverged"),
)
_LAST_STEP = "Experiments find the cause, and a trace of that frame finds the line."


def run(as_json: bool) -> int:
    """Record the sample game, match it, then catch a desync and explain it."""

    def narrate(text: str) -> None:
        if not as_json:
            print_text(text)

    steps, has_passed = [], False
    narrate("To play it yourself, run `sim -record=mine`. For your own game, pass -game.\n")
    # In a folder of its own, so that it overwrites nothing and runs from anywhere.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number, (narration, game, expected) in enumerate(_STEPS, start=1):
            settings, flags = _step_settings(GameSpec.parse(game), records=expected == "ok")
            narrate(f"{number}. {narration}\n$ sim {f'-game={game} ' * (game != SAMPLE)}{flags}")
            result = run_game(settings, as_json=as_json)
            steps.append(json_view.result(result))
            narrate(text_view.summary(result) + "\n")
            if result.ending == "interrupted":
                return exit_codes.INTERRUPTED
            if result.result != expected:
                break
        else:
            narrate(f"{len(_STEPS) + 1}. {_LAST_STEP}\n$ sim explain demo -game={_BUGGY}")
            found = explain.find_cause(settings)
            steps.append(explain.to_json(found))
            narrate(explain.to_text(found, []))
            has_passed = bool(found.cause and found.cause.kind == _CAUSE)
    if as_json:
        print_result(
            {"result": "passed" if has_passed else "failed", "game": SAMPLE, "steps": steps}
        )
    elif not has_passed:
        print_text("The demo did not go as it should. Please report this output.")
    return exit_codes.OK if has_passed else exit_codes.DIVERGED


def _step_settings(game: GameSpec, records: bool) -> tuple[Settings, str]:
    """Returns a step's settings, and the flags that a user would type for them."""
    path = recording_path("demo")
    if not records:
        return Settings(game=game, playback=path), "-playback=demo"
    settings = Settings(
        game=game, record=path, frames=_FRAMES, seed=_SEED, monkey=True, render="no"
    )
    return settings, f"-frames={_FRAMES} -record=demo -monkey -render=no -seed={_SEED}"
