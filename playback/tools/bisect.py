"""`sim bisect`: the first commit at which a recording's values change."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...engine import UsageError
from ...engine.wording import shown_path
from ..file.recording import read_header
from ..file.temporary import temporary_folder
from ..model.results import StatusCallback
from ..model.settings import Settings
from ..run.environment import COMMIT_ID
from ..run.preparation import prepare
from .commit_trials import Trials, Tried
from .history import Checkout, Commit, Repository

_MOST_FOLLOWED = 8  # removed fields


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
        trials = Trials(settings, Checkout(repository, trees), runs, on_status)
        start = _first_good(trials, map(repository.commit, starts), name)
        commits = repository.between(start.commit.id, end)
        while True:
            last = _last_that_starts(trials, commits, start)
            culprit, doubtful = _search(commits, last, trials.run) if last.is_bad else (None, [])
            good_ones = (trials.tried.get(commit.id) for commit in reversed(commits))
            latest = next((each for each in good_ones if each and each.status == "good"), start)
            if not _find_renames(trials, commits, latest) and trials.confirm(latest):
                break
            if latest is start:
                raise _already_changed(trials, trials.run(start.commit), name)
        culprit = culprit and trials.with_divergence(culprit)
        tried = tuple(trials.tried.values())
    game = settings.game.name
    return Bisected(name, game, start.commit, last, culprit, (*doubtful,), len(commits), tried)


def _last_that_starts(trials: Trials, commits: list[Commit], start: Tried) -> Tried:
    for commit in reversed(commits):
        if (tried := trials.run(commit)).status != "skipped":
            return tried
    if commits:
        reason = trials.run(commits[-1]).reason
        raise UsageError(f"No commit after {start.commit} starts. Of the last:\n{reason}")
    return start


def _find_renames(trials: Trials, commits: list[Commit], good: Tried) -> bool:
    """Returns True if it found a field's new name, so that the search must be repeated.

    A field that seems removed may have been renamed, and then changed beyond recognition. The
    commits just before it went missing have it under its new name, with the old values.
    """

    def run(field: str, commit: Commit) -> Tried:
        tried = trials.run(commit)
        return replace(tried, status="bad") if field in tried.removed else tried

    for field in good.removed[:_MOST_FOLLOWED] if good.added and good.commit in commits else ():
        _search(commits, good, partial(run, field))
    return trials.forget_if_renamed(good)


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


def _first_good(trials: Trials, starts: Iterator[Commit], name: str) -> Tried:
    for commit in starts:
        if (tried := trials.run(commit)).status == "good":
            return tried
    raise _already_changed(trials, tried, name)


def _already_changed(trials: Trials, tried: Tried, name: str) -> UsageError:
    commit = tried.commit
    if tried.status == "skipped":
        return UsageError(f"The game does not start at the good commit, {commit}:\n{tried.reason}")
    if found := trials.with_divergence(tried).divergence:
        fields = "".join(f", in {each.field}" for each in found.differences[:1])
        what = f"diverges on frame {found.frame}{fields}"
    else:
        what = f"crashes on frame {tried.crash and tried.crash.frame}"
    return UsageError(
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
