"""Replays a recording at one commit after another, and says whether its values have changed."""

import contextlib
import itertools
import sys
from collections.abc import Iterator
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
from ..model.results import Divergence, Result, StatusCallback
from ..model.settings import Settings
from ..process.launch import finished, launch
from ..process.supervisor import ChildProcess
from ..run.driver import OverlayDriver, RunContext
from .golden import as_recorded, diverged_in_sends, on_current_assets
from .history import Checkout, Commit, Trees
from .value_changes import Schemas, ValueComparison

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
    #: The fields that only this commit has, those that only the recording has, and renamed ones.
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()

    @property
    def is_bad(self) -> bool:
        return self.status == "bad"


class _FatalError(UsageError):
    """The fault is no commit's, so skipping one would not help."""


class Trials:
    """Comparing values one by one is slow, so a commit is good on a few frames until `confirm`."""

    def __init__(
        self, settings: Settings, checkout: Checkout, folder: Path, on_status: StatusCallback
    ) -> None:
        game, here = settings.game, checkout.trees.in_checkout
        assert settings.playback
        self._checkout, self._folder, self._on_status = checkout, folder, on_status
        self._trees, self._numbers = checkout.trees, itertools.count()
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
        #: A recording that has the same values on every frame, and whether samples have misled.
        self._confirmed: Path | None = None
        self._needs_every_frame, self._doing = False, ""
        #: The new names that good commits have shown, each by the old one.
        self._names: dict[str, str] = {}
        #: The fields of each new recording that has been compared, which are slow to list.
        self._schemas: dict[Path, Schemas] = {}
        self._retried: set[tuple[Commit, tuple[str, ...]]] = set()

    def run(self, commit: Commit) -> Tried:
        if commit.id not in self.tried:
            self._doing = f"at {commit.id[:12]}"
            self._announce("replaying")
            try:
                self._checkout.switch_to(commit.id)
                self.tried[commit.id] = self._judge(commit)
            except _FatalError:
                raise
            except UsageError as error:
                reason = str(error).replace(str(self._trees.checkout), ".")
                self.tried[commit.id] = Tried(commit, "skipped", reason=reason)
        return self.tried[commit.id]

    def _announce(self, text: str, *_: int) -> None:
        self._on_status(f"{self._doing}, {text}", 0, 0)

    def confirm(self, good: Tried) -> bool:
        """Compares every frame. If one differs, what was judged by samples is forgotten."""
        if not good.fresh or self._needs_every_frame:
            return True
        if self.with_divergence(good).divergence:
            self._needs_every_frame = True
            self._forget_good()
            return False
        self._confirmed = good.fresh
        return True

    def forget_if_renamed(self, good: Tried) -> bool:
        """True if a field that it seemed to lack is known to have a new name that it has."""
        is_renamed = any(self._names.get(field) in good.added for field in good.removed)
        if is_renamed and (good.commit, good.removed) not in self._retried:
            self._retried.add((good.commit, good.removed))
            self._forget_good()
            return True
        return False

    def _forget_good(self) -> None:
        self.tried = {x: each for x, each in self.tried.items() if each.is_bad or not each.fresh}
        self._equivalent = None

    def _play(self, settings: Settings) -> Result:
        launched = launch(settings, _InCheckout(self._trees), ChildProcess(within=self._folder))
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
        tried = self._by_crash(commit, again)
        with self._compared(fresh) as compared:
            removed, renamed = compared.migration.removed, compared.migration.renamed
            tried = replace(
                tried, fresh=fresh, added=compared.added, removed=(*removed,), renamed=(*renamed,)
            )
            if compared.sampled_change() or (self._needs_every_frame and compared.first_change()):
                return replace(tried, status="bad", crash=None)
        if not tried.is_bad:
            self._equivalent = tried
            self._names.update(tried.renamed)
        return tried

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
            trees = self._trees
            file = shown_path(trees.in_working(Path(crash.file)))
            traceback = crash.traceback.replace(str(trees.checkout), str(trees.working))
            crash = replace(crash, file=file, traceback=traceback)
        return Tried(commit, "bad" if crash else "good", crash=crash)

    @contextlib.contextmanager
    def _compared(self, fresh: Path) -> Iterator[ValueComparison]:
        assert self._values
        with (
            contextlib.closing(Recording(self._values)) as old,
            contextlib.closing(Recording(fresh)) as new,
        ):
            try:
                unchanged, listed = self._confirmed_hashes(), self._schemas.get(fresh)
                compared = ValueComparison(old, new, self._announce, self._names, unchanged, listed)
                self._schemas[fresh] = compared.schemas
                yield compared
            except SnapshotError as error:
                raise _FatalError(damaged(old.file.name, error)) from None
            except UsageError as error:
                raise _FatalError(error) from None

    def _confirmed_hashes(self) -> list[int | None]:
        if not self._confirmed:
            return []
        with contextlib.closing(Recording(self._confirmed)) as recording:
            return [frame.hash for frame in recording]

    def with_divergence(self, tried: Tried) -> Tried:
        """The first frame that differs is slow to find, so only the answer gets it."""
        if tried.divergence or not tried.fresh:
            return tried
        self._doing = f"at {tried.commit.id[:12]}"
        with self._compared(tried.fresh) as compared:
            return replace(tried, divergence=compared.first_change())


class _InCheckout(OverlayDriver[str]):
    """Imports from the checkout. Its answer is a module that came from the working tree anyway."""

    def __init__(self, trees: Trees) -> None:
        self._trees = trees

    def _is_users(self, path: Path) -> bool:
        is_python = any(path.is_relative_to(x) for x in (sys.prefix, sys.base_prefix))
        return path.is_relative_to(self._trees.working) and not (is_python or is_installed(path))

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        for index, path in enumerate(Path(entry).resolve() for entry in sys.path):
            if self._is_users(path):
                sys.path[index] = str(self._trees.in_checkout(path))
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
