"""Finds a game's levels and files, and fingerprints them. Only a child process imports the game."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from ...engine import UsageError
from ...engine.hosts.class_game import ClassHost
from ...engine.loading.fingerprints import fingerprint
from ...engine.loading.importer import own_folder
from ...engine.loading.own_files import project_files
from ...engine.shims.files.saves import ABSENT
from ...engine.wording import some
from ...playback.process.launch import launch
from ...playback.process.supervisor import ChildProcess
from ...playback.run.driver import OverlayDriver, RunContext
from .local import run_task
from .values import Job, Level, Outcome, Reply, Target, Task, on_level, settings_of

_NAMED = 4


@dataclass(frozen=True, slots=True)
class ProbeResult:
    levels: tuple[str, ...]
    #: The data files that the game was seen to read.
    data: tuple[str, ...]
    has_bots: bool


def probe(target: Target, level: Level) -> ProbeResult:
    """Raises UsageError for a game that cannot be loaded, since that is not a job's failure."""
    job = Job(kind="probe", level=Level() if level.playback else level)
    reply = run_task(Task("probe", job, target))
    for failure in reply.outcome.failures:
        raise UsageError(f"{failure.title}\n{failure.details}".strip())
    found = json.loads(reply.files["probe"])
    levels = tuple(dict.fromkeys(found.get("levels", ())))
    return ProbeResult(levels, tuple(found.get("data", ())), found.get("has_bots", False))


class _Probe(OverlayDriver[dict[str, object]]):
    def play(self, context: RunContext) -> bool:
        self._answer(context)
        try:
            return super().play(context)
        finally:
            self._answer(context)

    def _answer(self, context: RunContext) -> None:
        code = context.host.code
        data = [name for name in code.files if name not in code.sources and name[0] not in "/~"]
        kind = context.host.kind if isinstance(context.host, ClassHost) else None
        moves, entities = getattr(kind, "moves", None), getattr(kind, "entities", None)
        has_bots = isinstance(moves, Mapping) and callable(entities)
        found = {"levels": context.host.levels, "data": data, "has_bots": has_bots}
        context.answer(found)


def probe_step(task: Task, folder: Path) -> Reply:
    """A crash during set-up is ignored here, and left for the night's jobs to report."""
    settings = replace(settings_of(task.target), frames=1, seed=1, render="no")
    run = launch(on_level(settings, task.job.level), _Probe(), ChildProcess(within=folder))
    return Reply(Outcome(), {"probe": json.dumps(run.answer or {}).encode()})


def fingerprints(target: Target, data: Iterable[str]) -> dict[str, str]:
    """Hashes the game's source and `data` files, which a worker must have in common with us."""
    folder = own_folder(target.spec())
    sources = (path for path in project_files(folder) if path.suffix in (".py", ".pyw"))
    found = {"simreplay's version": metadata.version("simreplay")}
    for name in sorted({*(path.relative_to(folder).as_posix() for path in sources), *data}):
        found[name] = ABSENT
        with contextlib.suppress(OSError):
            found[name] = fingerprint(Path(folder, name).read_bytes())
    return found


def differing_files(ours: dict[str, str], theirs: dict[str, str]) -> str:
    """Names the files that differ, or returns an empty string."""
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    return some(names, _NAMED)
