"""The step that searches a level, from the inputs that last night's search kept."""

import contextlib
import html
import re
from dataclasses import replace
from pathlib import Path

from ....engine import UsageError
from ....engine.wording import shown_path
from ....playback.model.command_lines import command_line
from ....playback.model.settings import Settings
from ....playback.tools.golden import as_recorded, record_again
from ...explore.exploring import explore
from ...explore.folder import INPUTS, PAGE, OutFolder
from ...explore.in_game.expressions import Expression
from ...explore.values import ExploreOptions, Finding
from ..values import (
    TO_CHECK,
    Failure,
    Outcome,
    Reach,
    Reply,
    Task,
    failed,
    no_progress,
    on_level,
    settings_of,
)
from .failures import of_crash

_DEEPEST = 3
_AFRESH = "The kept inputs were damaged or another game's, so the search began afresh."


def explore_step(task: Task, folder: Path) -> Reply:
    target, out = task.target, folder / "found"
    settings = on_level(settings_of(target), task.job.level)
    is_resumed = _restore(task.kept.get(INPUTS), OutFolder(out), settings)
    assertions = tuple(Expression("assert", text) for text in target.assertions)
    options = ExploreOptions(
        out=out, budget=target.explore or 0, jobs=1, expressions=assertions, deepest=_DEEPEST
    )

    def with_final_paths(text: str, escape: bool = False) -> str:
        """Names the files by where the night will put them."""
        home = f"{command_line([task.final_folder or '.'])}/"
        here = rf"{re.escape(shown_path(out))}[/\\]"
        return re.sub(here, lambda _: html.escape(home) if escape else home, text)

    try:
        seed = None if is_resumed else task.job.seed
        found = explore(replace(settings, seed=seed), options, no_progress)
    except UsageError as error:
        said = with_final_paths(str(error)).replace("-budget=", "-explore=")
        outcome = failed("error", *said.split("\n", 1)).outcome
    else:
        notes = [_AFRESH] * (INPUTS in task.kept and not is_resumed)
        outcome = Outcome(
            frames=found.frames,
            frames_played=found.frames,
            notes=(*notes, *map(with_final_paths, found.warnings)),
            reach=Reach(found.seed, (*found.functions,), (*found.lines,), *found.resumed),
        ).with_failures(map(_failure, found.failures))
        page = with_final_paths((out / PAGE).read_text("utf-8"), escape=True)
        (out / PAGE).write_text(page, "utf-8")
    for number, name in enumerate(sorted(task.kept.keys() - {INPUTS})):
        _record_again(task.kept[name], folder, out / f"last-night-{number}.simrec", settings)
    files = {path.name: path.read_bytes() for path in out.iterdir()}
    findings = {each.files.get("recording") for each in outcome.failures}
    # The other recordings are the deepest runs, one that did not replay, and last night's failures.
    others = {path.name for path in out.glob("*.simrec")} - findings
    files |= {TO_CHECK + name: files[name] for name in others}
    return Reply(outcome, files, {INPUTS: files[INPUTS]} if outcome.reach else None)


def _restore(inputs: bytes | None, out: OutFolder, settings: Settings) -> bool:
    """Returns whether the search can start from them."""
    if inputs is None:
        return False
    with out.held():
        out.write(INPUTS, inputs)
        with contextlib.suppress(UsageError):
            return out.stored(settings) is not None
        (out.path / INPUTS).unlink()
    return False


def _record_again(recording: bytes, folder: Path, path: Path, settings: Settings) -> None:
    """Tonight's deepest runs may miss a desync that is not fixed, so its input is played again."""
    (old := folder / "old.simrec").write_bytes(recording)
    with contextlib.suppress(UsageError):
        record_again(as_recorded(replace(settings, playback=old)), path)


def _failure(finding: Finding) -> Failure:
    """Writes its picture beside its recording."""
    picture = finding.recording.with_suffix(".png") if finding.picture else None
    if picture:
        picture.write_bytes(finding.picture)
    paths = {"recording": finding.recording, "bug.zip": finding.pack, "frame.png": picture}
    breach = Failure(
        kind=finding.kind,
        title=finding.title,
        marks=(finding.title,),
        frame=finding.frame,
        details=finding.details,
    )
    return replace(
        of_crash(finding.crash) if finding.crash else breach,
        steps=tuple(finding.step_lines()),
        files={name: path.name for name, path in paths.items() if path},
    )
