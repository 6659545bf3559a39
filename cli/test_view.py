"""Gameplay tests' results, as JSON and as people read them."""

from dataclasses import dataclass, replace
from typing import Any

from ..playback import Result
from ..playtest.gameplay import views
from ..playtest.gameplay.running import Tested
from . import bot_view, json_view, text_view

_GRAVEST_FIRST = ("interrupted", "hung", "crashed", "failed", "passed")


@dataclass(frozen=True, slots=True)
class Shown:
    tested: Tested
    #: Of `picture`, `net`, `recording` and `updated`, each one's path.
    files: dict[str, str]

    @property
    def verdict(self) -> str:
        return bot_view.verdict(self.tested.attempt)

    @property
    def run(self) -> Result:
        made = self.tested.attempt
        warnings = (*made.run.warnings, *made.warnings)
        return replace(
            made.run, recording=self.files.get("recording"), truncated=None, warnings=warnings
        )


def verdict(shown: list[Shown]) -> str:
    return min((each.verdict for each in shown), key=_GRAVEST_FIRST.index)


def data(shown: list[Shown]) -> dict[str, Any]:
    tests = [
        json_view.result(each.run)
        | views.data(each.tested)
        | each.files
        | json_view.present(result=each.verdict, notes=each.tested.notes)
        for each in shown
    ]
    first = next((each for each in tests if each["result"] != "passed"), tests[0])
    failed = next((each for each in tests if each.get("status", "PASS") != "PASS"), first)
    found: dict[str, Any] = {
        key: failed[key] for key in ("game", "status", "progress", "objective") if key in failed
    }
    found |= json_view.present(crash=next((t["crash"] for t in tests if "crash" in t), None))
    return bot_view.result_keys(verdict(shown)) | found | {"tests": tests}


def text(shown: Shown) -> str:
    tested, run = shown.tested, shown.run
    game = [f"-game={run.game}"]
    if tested.attempt.status is None:
        return f"{text_view.result(run, game)}\n  in {tested.test.name}"
    files = {
        name: shown.files[name] for name in ("picture", "net", "updated") if name in shown.files
    }
    lines = [*views.details(tested), *(f"{name}: {path}" for name, path in files.items())]
    return "\n".join(
        [
            views.headline(tested),
            *(f"  {line}" for line in lines),
            *(f"Warning: {warning}" for warning in run.warnings),
            *text_view.next_command(run, "view", game),
        ]
    )


def tally(shown: list[Shown]) -> str:
    passed = sum(each.verdict == "passed" for each in shown)
    return f"{'PASSED' if passed == len(shown) else 'FAILED'} {passed} of {len(shown)} tests passed"
