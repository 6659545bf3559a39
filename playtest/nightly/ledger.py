"""A night's folder. Each result is appended to its ledger, so a killed night loses none."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...playback.file.destination import claimed_folder, export, write_error
from ...playback.model.documents import dump, load
from ..jobs.values import TO_CHECK, Job, Outcome, file_name
from .plan import NightPlan

LEDGER, FAILURES, MAPS, PREVIOUS = "night.jsonl", "failures", "maps", "previous"
#: The files of each search; and what a search starts from, which stays from night to night.
EXPLORED, KEPT = "explored", "explore-inputs"
REPORTS = ("index.html", "junit.xml", "results.json", "summary.md")
_OUTPUTS = (*REPORTS, FAILURES, MAPS, EXPLORED)


def search_folder(job: Job) -> str:
    return f"{EXPLORED}/{file_name(job.name)}"


@dataclass(frozen=True, slots=True)
class Done:
    job: Job
    outcome: Outcome
    #: Paths within the folder, if the files were saved.
    recording: str | None = None
    picture: str | None = None


@dataclass(frozen=True, slots=True)
class FailureArtifacts:
    """The shrunk recording, pack and screenshot of one failure of one job."""

    job: str
    index: int
    #: Each file's path within the folder.
    files: dict[str, str]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class LedgerLine:
    """A line has the night's elapsed seconds, and one of the other fields."""

    seconds: float = 0.0
    plan: NightPlan | None = None
    done: Done | None = None
    #: The name is a key in ledgers on disk.
    dossier: FailureArtifacts | None = None
    warning: str | None = None
    is_end: bool = False


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / LEDGER
        self.lines: list[LedgerLine] = []

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Locks the folder against other nights. Refuses a folder with files that no night made."""
        with claimed_folder(self._path, (*_OUTPUTS, PREVIOUS, KEPT), "night") as self._file:
            self._read()
            yield

    def _read(self) -> None:
        """Drops a truncated last line, and everything from a damaged line on."""
        whole = 0
        with contextlib.suppress(ValueError):
            for line in self._file.read().split(b"\n")[:-1]:
                self.lines.append(load(LedgerLine, line))
                whole += len(line) + 1
        with self._writing():
            self._file.truncate(whole)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise write_error(self.folder, error, flag="-out") from None

    @property
    def plan(self) -> NightPlan | None:
        return self.lines[0].plan if self.lines else None

    @property
    def is_finished(self) -> bool:
        return bool(self.lines) and self.lines[-1].is_end

    @property
    def results(self) -> list[Done]:
        return [line.done for line in self.lines if line.done]

    @property
    def artifacts(self) -> dict[tuple[str, int], FailureArtifacts]:
        """By the job's name and the failure's index."""
        return {(each.job, each.index): each for line in self.lines if (each := line.dossier)}

    @property
    def warnings(self) -> list[str]:
        return [line.warning for line in self.lines if line.warning]

    def begin(self, plan: NightPlan) -> None:
        """Starts a new night. The last night's outputs replace those in `previous/`."""
        with self._writing():
            if self.results:
                shutil.rmtree(self.folder / PREVIOUS, ignore_errors=True)
                (self.folder / PREVIOUS).mkdir()
                for name in _OUTPUTS:
                    with contextlib.suppress(FileNotFoundError):
                        (self.folder / name).rename(self.folder / PREVIOUS / name)
            self._file.truncate(0)
        self.lines.clear()
        self.add(LedgerLine(plan=plan))

    def add(self, line: LedgerLine) -> None:
        data = dump(line) + b"\n"
        with self._writing():
            while data:
                data = data[self._file.write(data) :]
        self.lines.append(line)

    def write_failure_file(self, job: Job, name: str, data: bytes) -> str:
        return self.write(f"{FAILURES}/{file_name(job.name)}/{name}", data)

    def write_map(self, job: Job, data: bytes) -> str:
        return self.write(f"{MAPS}/{file_name(job.name)}.png", data)

    def read_kept(self, job: Job) -> dict[str, bytes]:
        """Returns what the job kept on its last night."""
        found = {}
        for path in (self.folder / KEPT / file_name(job.name)).glob("[!.]*"):
            with contextlib.suppress(OSError):
                found[path.name] = path.read_bytes()
        return found

    def write_kept(self, job: Job, files: dict[str, bytes]) -> None:
        """Stores them for the next night, and drops the runs that need no further check."""
        folder = f"{KEPT}/{file_name(job.name)}"
        for name, data in files.items():
            self.write(f"{folder}/{name}", data)
        with self._writing():
            for path in (self.folder / folder).glob(f"{TO_CHECK}*.simrec"):
                if path.name not in files:
                    path.unlink()

    def write(self, name: str, data: bytes) -> str:
        """Returns `name`, which is a path within the folder."""
        export(data, self.folder / name)
        return name
