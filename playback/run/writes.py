"""Chooses where a run's writes go, and keeps what the user must be told of them."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...engine.shims.files.disk import Disk, FileUse, is_device
from ...engine.wording import shown_path
from ..file.temporary import temporary_folder
from ..model.settings import Settings
from .outcome import RunFacts

#: Up to this many of each kind are sent to the parent at once, in case the process dies.
_MOST_SENT = 20


def disk_for(settings: Settings, scratch: Path | None, stack: contextlib.ExitStack) -> Disk:
    """`scratch` is the folder of a child process, which goes even if the child is killed."""
    if not settings.has_overlay:
        return Disk(spared=scratch)
    return Disk((scratch or stack.enter_context(temporary_folder())) / "overlay", scratch)


def _signature(path: str) -> tuple[int, ...] | None:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns


class WriteLog:
    """The real files that a playback changes, the saves that it is served, and the warnings."""

    def __init__(self) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._process = os.getpid()
        #: Each real file that was about to be written, with its name and its signature until then.
        self._before: dict[str, tuple[str, tuple[int, ...] | None]] = {}
        self._warnings: list[str] = []
        self._served: dict[str, None] = {}
        #: The saves that now differ on the disk, and whether each seems to be an asset.
        self._stale: dict[str, bool] = {}

    def watching(self, disk: Disk, is_replay: bool) -> Disk:
        on_file = self._on_file if is_replay and not disk.folder else disk.on_file
        return replace(
            disk,
            on_file=on_file,
            on_served=self._on_served,
            on_stale=self._on_stale,
            on_warning=self._on_warning,
        )

    def added_to(self, facts: RunFacts, is_final: bool = False) -> RunFacts:
        """Until the end, a file counts as changed once the game is about to write it."""
        changed = (
            name
            for path, (name, before) in self._before.copy().items()
            if not is_final or _signature(path) != before
        )
        warnings = tuple(dict.fromkeys((*facts.warnings, *self._warnings)))
        return replace(
            facts,
            changed_files=tuple(sorted(changed)),
            warnings=warnings,
            saves=tuple(self._served),
            stale_saves=tuple(self._stale),
            stale_assets=tuple(name for name, is_asset in self._stale.items() if is_asset),
            unread_saves=tuple(name for name in facts.unread_saves if name not in self._served),
        )

    def _on_file(self, use: FileUse) -> None:
        if use.is_write and use.path not in self._before and not is_device(use.path):
            self._before[use.path] = shown_path(use.path), _signature(use.path)
            self._notify(len(self._before))

    def _on_served(self, name: str) -> None:
        if name not in self._served:
            self._served[name] = None
            self._notify(len(self._served))

    def _on_stale(self, name: str, is_asset: bool) -> None:
        if self._stale.get(name) != is_asset:
            self._stale[name] = is_asset
            self._notify(len(self._stale))

    def _on_warning(self, warning: str) -> None:
        if warning not in self._warnings and len(self._warnings) < _MOST_SENT:
            self._warnings.append(warning)
            self._notify(len(self._warnings))

    def _notify(self, count: int) -> None:
        if count <= _MOST_SENT and os.getpid() == self._process:
            self.on_change()
