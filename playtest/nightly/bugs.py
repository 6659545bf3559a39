"""Groups failures by what failed, so that one bug is one row."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..jobs.values import Failure
from .ledger import Done, search_folder


class FailureCase(NamedTuple):
    """One failure of one job."""

    done: Done
    number: int

    @property
    def failure(self) -> Failure:
        return self.done.outcome.failures[self.number]

    @property
    def key(self) -> tuple[str, int]:
        return self.done.job.name, self.number

    @property
    def files(self) -> dict[str, str]:
        """The paths in the night's folder of what its job has left."""
        done, folder = self.done, search_folder(self.done.job)
        shared = {"recording": done.recording, "frame.png": done.picture}
        own = {name: f"{folder}/{file}" for name, file in self.failure.files.items()}
        return {name: path for name, path in shared.items() if path} | own

    @property
    def is_packed(self) -> bool:
        return "bug.zip" in self.failure.files

    @property
    def gaps(self) -> tuple[bool, bool, bool]:
        """Whether it lacks a known cause, a way to replay it, and a saved recording."""
        return not self.failure.marks, self.failure.needs_job, "recording" not in self.files

    @property
    def rank(self) -> tuple[bool, bool, bool, bool, bool, int, str]:
        """Sorts first the best case to show: it has a cause, and a plain playback shows it soon."""
        needs_condition, frame = self.failure.condition is not None, self.failure.frame or 0
        return *self.gaps, needs_condition, not self.is_packed, frame, self.done.job.name


@dataclass(slots=True, eq=False)
class FailureGroup:
    #: The best to show is first.
    cases: list[FailureCase]
    marks: set[str]
    weak_marks: set[str]

    @property
    def all_marks(self) -> set[str]:
        return self.marks | self.weak_marks


def grouped(results: Iterable[Done]) -> list[FailureGroup]:
    """Groups failures into bugs by their marks. The order of `results` does not matter."""
    cases = (FailureCase(done, n) for done in results for n in range(len(done.outcome.failures)))
    groups: list[FailureGroup] = []
    for case in sorted(cases, key=lambda each: each.rank):
        marks, weak = {*case.failure.marks}, {*case.failure.weak_marks}
        if marks:
            alike = [group for group in groups if group.marks & marks]
        else:
            # Two bugs may affect one field, so a failure with no known cause does not merge them.
            alike = [group for group in groups if group.weak_marks & weak][:1]
        new = FailureGroup([case], marks, weak)
        groups.append(new)
        first, *others = *alike, new
        for other in others:
            first.cases += other.cases
            first.marks |= other.marks
            first.weak_marks |= other.weak_marks
            groups.remove(other)
    return groups
