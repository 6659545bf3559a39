"""`sim bisect`: the first commit at which a recording's values change."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.host import Options
from ...engine.loading.own_files import TOOL_PACKAGES, is_installed
from ...engine.wording import shown_path
from ...statediff.errors import SnapshotError
from ..file.recording import Recording, damaged, read_header
from ..file.temporary import temporary_folder
from ..model.results import Divergence, Result, StatusCallback
from ..model.settings import Settings
from ..process.launch import finished, launch
from ..process.supervisor import ChildProcess
from ..run.driver import OverlayDriver, RunContext
from ..run.environment import COMMIT_ID
from ..run.preparation import prepare
from .golden import as_recorded, diverged_in_sends, on_current_assets
from .history import Checkout, Commit, Repository
from .value_changes import ValueComparison

Status = Literal["good", "bad", "skipped"]


@dataclass(frozen=True, slots=True)
class Tried:
    commit: Commit
    status: Status
    divergence: Divergence | None = None
    crash: Crash | None = None
    #: Why it does not start.
    reason: str = ""
    #: A recording of its run, if its values had to be compared one by one.
    fresh: Path | None = None
    #: The fields that only this commit has, or only the recording.
    uncompared: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Bisected:
    recording: str
    game: str
    good: Commit
    #: The latest commit that starts.
    last: Tried
    #: None if the values have not changed.
    culprit: Tried | None
    #: The commits just before it that do not start, any of which may hold the change.
    doubtful: tuple[Commit, ...]
    commits: int
    tried: tuple[Tried, ...]


def bisect(
    settings: Settings,
    good: str | None,
    bad: str,
    on_status: StatusCallback,
    original: Path | None = None,
) -> Bisected:
    """`original` is the file of which `settings.playback` is a copy."""
    assert settings.playback
    name = shown_path(original or settings.playback)
    prepare(settings)
    repository = Repository(settings.game.base)
    end = _named(repository, "bad", bad)
    starts = _starts(repository, settings.playback, original, good, end)
    with temporary_folder() as trees, temporary_folder() as runs:
        trials = _Trials(settings, Checkout(repository, trees), repository.top, runs, on_status)
        start = _first_good(trials, map(repository.commit, starts), name)
        commits = repository.between(start.commit.id, end)
        newest_first = (trials.run(commit) for commit in reversed(commits))
        last = next((each for each in newest_first if each.status != "skipped"), None)
        if commits and last is None:
            raise UsageError(
                f"No commit after {start.commit} starts. Of the last:\n"
                f"{trials.run(commits[-1]).reason}"
            )
        last, culprit, doubtful = last or start, None, list[Commit]()
        if last.status == "bad":
            culprit, doubtful = _search(commits, last, trials.run)
            culprit = trials.with_divergence(culprit)
        tried = tuple(trials.tried.values())
    game = settings.game.name
    return Bisected(name, game, start.commit, last, culprit, (*doubtful,), len(commits), tried)


def _named(repository: Repository, flag: str, revision: str) -> str:
    if found := repository.find(revision):
        return found
    raise UsageError(
        f"-{flag}={revision} names no commit in {repository.top}.\nSee git log, or fetch it first."
    )


def _starts(
    repository: Repository, path: Path, original: Path | None, good: str | None, end: str
) -> list[str]:
    """The commits to try as the good one. The header's is too early if edits were uncommitted."""
    if good is not None:
        if not repository.is_ancestor(start := _named(repository, "good", good), end):
            raise UsageError(f"-good={good} is no ancestor of {end[:12]}. Name an earlier commit.")
        return [start]
    build, name = read_header(path).build or "", shown_path(original or path)
    is_id = bool(COMMIT_ID.fullmatch(build))
    is_ours = is_id and all(repository.is_ancestor(build, each) for each in ("HEAD", end))
    found = [build] * is_ours + [*filter(None, [repository.last_change(original or path, end)])]
    if not found:
        what = f"commit {build[:12]}, which is no ancestor of yours" if is_id else "no commit"
        raise UsageError(f"{name} names {what}.\nPass -good=REV, for one at which it matches.")
    return [*dict.fromkeys(found)]


def _first_good(trials: "_Trials", starts: Iterator[Commit], name: str) -> Tried:
    for commit in starts:
        if (tried := trials.run(commit)).status == "good":
            return tried
    if tried.status == "skipped":
        raise UsageError(f"The game does not start at the good commit, {commit}:\n{tried.reason}")
    if found := trials.with_divergence(tried).divergence:
        fields = "".join(f", in {each.field}" for each in found.differences[:1])
        what = f"diverges on frame {found.frame}{fields}"
    else:
        what = f"crashes on frame {tried.crash and tried.crash.frame}"
    raise UsageError(
        f"{name} already {what}, at the good commit, {commit}.\nIt may have been recorded with "
        "changes that were committed later: pass that commit as -good. Otherwise see sim explain."
    )


def _search(
    commits: list[Commit], bad: Tried, run: Callable[[Commit], Tried]
) -> tuple[Tried, list[Commit]]:
    """Halves the suspects with each run. A set of commits is a number with a bit for each."""
    ancestors: dict[str, int] = {}
    for bit, commit in enumerate(commits):
        ancestors[commit.id] = 1 << bit
        for parent in commit.parents:
            ancestors[commit.id] |= ancestors.get(parent, 0)
    suspects, skipped = ancestors[bad.commit.id], set[Commit]()

    def imbalance(commit: Commit) -> int:
        return abs(2 * (ancestors[commit.id] & suspects).bit_count() - suspects.bit_count())

    while True:
        left = [x for bit, x in enumerate(commits) if suspects >> bit & 1 and x != bad.commit]
        if not (untried := [commit for commit in left if commit not in skipped]):
            return bad, left
        tried = run(min(untried, key=imbalance))
        if tried.status == "skipped":
            skipped.add(tried.commit)
        elif tried.status == "good":
            suspects &= ~ancestors[tried.commit.id]
        else:
            bad, suspects = tried, suspects & ancestors[tried.commit.id]


class _FatalError(UsageError):
    """The fault is no commit's, so skipping one would not help."""


class _Trials:
    def __init__(
        self,
        settings: Settings,
        checkout: Checkout,
        top: Path,
        folder: Path,
        on_status: StatusCallback,
    ) -> None:
        game, here = settings.game, checkout.counterpart
        assert settings.playback
        self._checkout, self._folder, self._on_status = checkout, folder, on_status
        self._driver, self._numbers = _InCheckout(top, checkout.top), itertools.count()
        self._settings = replace(
            as_recorded(settings),
            game=replace(game, path=game.path and here(game.path), base=here(game.base)),
            cwd=here((settings.cwd or game.working_folder or Path.cwd()).resolve()),
        )
        #: The recording with values. A slim one gets them from its first replay that matches.
        self._values = None if read_header(settings.playback).slim else settings.playback
        #: The last run that had other fields and the same values. One that matches it is good too.
        self._equivalent: Tried | None = None
        self.tried: dict[str, Tried] = {}

    def run(self, commit: Commit) -> Tried:
        if commit.id not in self.tried:
            self._on_status(f"replaying at {commit}", 0, 0)
            self._checkout.switch_to(commit.id)
            try:
                self.tried[commit.id] = self._judge(commit)
            except _FatalError:
                raise
            except UsageError as error:
                reason = str(error).replace(str(self._checkout.top), ".")
                self.tried[commit.id] = Tried(commit, "skipped", reason=reason)
        return self.tried[commit.id]

    def _play(self, settings: Settings) -> Result:
        launched = launch(settings, self._driver, ChildProcess(within=self._folder))
        if launched.answer:
            raise _FatalError(
                f"The game imports {shown_path(launched.answer)} from your working tree, whatever "
                "the commit.\nUninstall the editable package, and set PYTHONPATH to its folder."
            )
        return finished(launched.result)

    def _record(self, settings: Settings) -> tuple[Path, Result]:
        path = self._folder / f"{next(self._numbers)}.simrec"
        return path, self._play(replace(settings, compare=False, converts=True, record=path))

    def _judge(self, commit: Commit) -> Tried:
        game = self._settings.game
        if game.path and not game.path.is_file():
            raise UsageError(f"It has no {game.path.name}.")
        settings, run = on_current_assets(self._settings, self._play)
        if not run.divergence:
            if not (self._values or self._new_crash(run)):
                self._values = self._record(settings)[0]
            return self._by_crash(commit, run)
        if diverged_in_sends(run) or not self._values:
            return Tried(commit, "bad", run.divergence)
        if known := self._equivalent:
            run = self._play(replace(settings, playback=known.fresh))
            if not (run.divergence or self._new_crash(run)):
                return replace(known, commit=commit)
        fresh, again = self._record(settings)
        by_crash = self._by_crash(commit, again)
        with self._compared(fresh) as compared:
            uncompared = *compared.added, *compared.migration.removed
            if compared.has_change():
                return Tried(commit, "bad", fresh=fresh, uncompared=uncompared)
        if by_crash.status == "good":
            self._equivalent = by_crash = replace(by_crash, fresh=fresh, uncompared=uncompared)
        return by_crash

    def _new_crash(self, run: Result) -> Crash | None:
        """The recorded crash is the same though an edit has moved its line."""
        crash, old = run.crash, run.recorded_crash
        is_old = crash and old and (crash.type, crash.frame) == (old.type, old.frame)
        return None if is_old else crash

    def _by_crash(self, commit: Commit, run: Result) -> Tried:
        crash = self._new_crash(run)
        if crash and crash.frame <= self._settings.game.abilities.set_up_frames:
            raise UsageError(f"{crash.type}: {crash.message}")
        if crash and crash.file:
            file = self._driver.original(Path(crash.file))
            crash = replace(crash, file=shown_path(file), traceback=self._driver.reworded(crash))
        return Tried(commit, "bad" if crash else "good", crash=crash)

    @contextlib.contextmanager
    def _compared(self, fresh: Path) -> Iterator[ValueComparison]:
        assert self._values
        with (
            contextlib.closing(Recording(self._values)) as old,
            contextlib.closing(Recording(fresh)) as new,
        ):
            try:
                yield ValueComparison(old, new, self._on_status, is_lenient=True)
            except SnapshotError as error:
                raise _FatalError(damaged(old.file.name, error)) from None
            except UsageError as error:
                raise _FatalError(error) from None

    def with_divergence(self, tried: Tried) -> Tried:
        """The first frame that differs is slow to find, so only the answer gets it."""
        if tried.divergence or not tried.fresh:
            return tried
        with self._compared(tried.fresh) as compared:
            return replace(tried, divergence=compared.first_change())


class _InCheckout(OverlayDriver[str]):
    """Imports from the checkout. Its answer is a module that came from the working tree anyway."""

    def __init__(self, working_tree: Path, checkout: Path) -> None:
        self._working_tree, self._checkout = working_tree, checkout

    def original(self, path: Path) -> Path:
        is_ours = path.is_relative_to(self._checkout)
        return self._working_tree / path.relative_to(self._checkout) if is_ours else path

    def reworded(self, crash: Crash) -> str:
        return crash.traceback.replace(str(self._checkout), str(self._working_tree))

    def _is_users(self, path: Path) -> bool:
        is_python = any(path.is_relative_to(x) for x in (sys.prefix, sys.base_prefix))
        return path.is_relative_to(self._working_tree) and not (is_python or is_installed(path))

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        for index, path in enumerate(Path(entry).resolve() for entry in sys.path):
            if self._is_users(path):
                sys.path[index] = str(self._checkout / path.relative_to(self._working_tree))
        return super().options(options, stack)

    def play(self, context: RunContext) -> bool:
        try:
            return super().play(context)
        finally:
            for name, module in [*sys.modules.items()]:
                file = getattr(module, "__dict__", {}).get("__file__")
                is_tool = name in ("simreplay", "__main__") or name.startswith(TOOL_PACKAGES)
                if isinstance(file, str) and not is_tool and self._is_users(Path(file)):
                    context.answer(file)
