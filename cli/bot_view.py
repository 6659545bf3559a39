"""A bot's attempts, as JSON and as people read them."""

from dataclasses import replace
from typing import Any

from ..playback import Result
from ..playtest.bots import views
from ..playtest.bots.attempts import Attempt, Attempts
from . import exit_codes, json_view, text_view


def verdict(attempt: Attempt) -> str:
    if attempt.status is None:
        return attempt.run.result if attempt.run.crash else "interrupted"
    return "passed" if attempt.status == "PASS" else "failed"


def result_keys(word: str) -> dict[str, Any]:
    if word == "interrupted":
        return {"result": "error", "message": exit_codes.INTERRUPTED_MESSAGE}
    return {"result": word}


def _run(found: Attempts) -> Result:
    run = found.deciding.run
    return replace(
        run,
        recording=found.recording,
        truncated=run.truncated if found.recording else None,
        warnings=(*run.warnings, *found.deciding.warnings),
    )


def data(found: Attempts, picture: str | None) -> dict[str, Any]:
    report = found.deciding.findings.report
    each = [json_view.present(seed=one.run.seed, status=one.status) for one in found.each]
    return (
        json_view.result(_run(found))
        | result_keys(verdict(found.deciding))
        | json_view.present(passed=f"{found.passed}/{len(each)}", attempts=each, picture=picture)
        | (views.data(report) if report else {})
    )


def text(found: Attempts, picture: str | None, game_flags: list[str]) -> str:
    run, report = _run(found), found.deciding.findings.report
    if report is None:
        keep = ["  Add -record=NAME to keep the input that does it."] * (not found.recording)
        return "\n".join([text_view.result(run, game_flags), *keep * bool(run.crash)])
    tally = f", {found.passed}/{len(found.each)} attempts passed" * (len(found.each) > 1)
    how_far = "" if report.status == "PASS" else f", progress {report.progress:.0%}"
    others = [
        f"seed {one.run.seed}: {one.status}"
        for one in found.each
        if one is not found.deciding and one.status != "PASS"
    ]
    details = [*views.failure_lines(report), *views.figures(report), *others]
    details += [f"map: {picture}"] * bool(picture)
    return "\n".join(
        [
            f"{report.status} {report.task} after {report.seconds:.2f} s{how_far}{tally}",
            *(f"  {line}" for line in details),
            text_view.game_line(run),
            *text_view.caveats(run),
            *text_view.next_command(run, "view", game_flags),
        ]
    )
