"""Reads a git repository's history, and puts its commits in a folder of ours."""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ...engine import UsageError
from ...engine.wording import shown_path
from ..run.environment import COMMIT_ID

#: Each of these could run a program, or write within the user's repository.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
    "log.showSignature=false",
)
#: A hook or `git bisect run` sets these, for a repository that may be another.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SUBMODULE = "160000"


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    author: str
    date: str
    subject: str

    def __str__(self) -> str:
        return f"{self.id[:12]} {self.subject}"


class Repository:
    def __init__(self, folder: Path) -> None:
        self.top = folder
        found = self._run("rev-parse", "--show-toplevel")
        if found.returncode:
            raise UsageError(
                f"The game's folder, {shown_path(folder)}, is in no git repository that git can "
                f"read:\n{found.stderr.strip()}"
            )
        self.top = Path(found.stdout.removesuffix("\n")).resolve()

    def _run(self, *words: str, **variables: str) -> subprocess.CompletedProcess[str]:
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        ours = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
        try:
            return subprocess.run(
                ["git", "-C", str(self.top), *settings, *words],
                env=ours | variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                check=False,
            )
        except OSError as error:
            raise UsageError(f"git cannot be started: {error.strerror}. Install it.") from None

    def git(self, *words: str, **variables: str) -> str:
        ran = self._run(*words, **variables)
        if ran.returncode:
            raise UsageError(f"git {words[0]} failed:\n{ran.stderr.strip()}")
        return ran.stdout

    def find(self, revision: str) -> str | None:
        """Returns a commit's whole id."""
        wanted = f"{revision}^{{commit}}".replace("\0", " ")
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", wanted).stdout
        return found.strip() if COMMIT_ID.fullmatch(found.strip()) else None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self._run("merge-base", "--is-ancestor", older, newer).returncode

    def commit(self, whole_id: str) -> Commit:
        return self._log("-1", whole_id)[0]

    def between(self, good: str, bad: str) -> list[Commit]:
        """Those that descend from `good` and lead to `bad`. Parents come first."""
        return self._log("--ancestry-path", "--topo-order", "--reverse", f"{good}..{bad}")

    def last_change(self, file: Path, before: str) -> str | None:
        if not file.resolve().is_relative_to(self.top):
            return None
        found = self._run("rev-list", "-1", before, "--", f":(literal){file.resolve()}").stdout
        return found.strip() or None

    def _log(self, *words: str) -> list[Commit]:
        text = self.git(
            "log", "-z", "--encoding=UTF-8", "--format=%H%n%P%n%an%n%as%n%s", *words, "--"
        )
        rows = (row.split("\n", 4) for row in text.split("\0") if row)
        return [Commit(row[0], tuple(row[1].split()), *row[2:]) for row in rows]


@dataclass(frozen=True, slots=True)
class Trees:
    """The user's working tree and our checkout. A path outside the one converted from is kept."""

    working: Path
    checkout: Path

    def in_checkout(self, path: Path) -> Path:
        return _rebased(path, self.working, self.checkout)

    def in_working(self, path: Path) -> Path:
        return _rebased(path, self.checkout, self.working)


def _rebased(path: Path, old: Path, new: Path) -> Path:
    return new / path.relative_to(old) if path.is_relative_to(old) else path


class Checkout:
    """One commit at a time, in `folder`. What git does not track is linked to, as it is now."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._index = repository, folder / "index"
        self.trees = Trees(repository.top, folder.resolve() / (repository.top.name or "checkout"))
        self.trees.checkout.mkdir()
        self._links: list[Path] = []
        untracked = repository.git("ls-files", "-z", "--others", "--directory").split("\0")
        entries = repository.git("ls-files", "-z", "--stage").split("\0")
        submodules = (each.partition("\t")[2] for each in entries if each.startswith(_SUBMODULE))
        self._outside_git = [x for x in (*untracked, *submodules) if x and "__pycache__" not in x]

    def switch_to(self, commit: str) -> None:
        while self._links:
            self._links.pop().unlink()
        top = self.trees.checkout
        places = {"GIT_INDEX_FILE": str(self._index), "GIT_WORK_TREE": str(top)}
        self._repository.git("read-tree", "--reset", "-u", commit, **places)
        for name in self._outside_git:
            link, target = top / name, self.trees.working / name
            # A tracked link to a folder must not lead these changes out of ours.
            if link.parent.resolve().is_relative_to(top):
                with contextlib.suppress(OSError):
                    link.rmdir()  # a submodule's empty folder
                with contextlib.suppress(OSError):  # this commit has it, or Windows forbids links
                    link.symlink_to(target, target.is_dir())
                    self._links.append(link)
