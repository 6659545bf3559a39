"""Puts a shim on every call that takes a path. It is not a sandbox."""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import BuiltinFunctionType
from typing import Any

from ...in_place import is_immutable, original, redirected
from ...loading.own_code import OwnCode
from ...patches import FunctionShim, Patches, when_imported
from ...tool_work import shims, this_thread
from ..outside.log import ExchangeLog
from . import backstop, databases, legacy
from .disk import Access, Disk, errors_naming
from .file_calls import CALLS, Calls, PathArgument, is_import, is_tools_call, path_text
from .listings import Listings
from .open_files import OpenFiles
from .overlay import Overlay
from .path_texts import PathTexts
from .real_disk import RealDisk
from .saves import Saves
from .times import STAT_CALLS, FileTimes
from .windows import IS_WINDOWS

#: These return a path, which may be in the scratch folder.
_RETURN_PATHS = "getcwd getcwdb _getfullpathname _getfinalpathname"
_SUPPORTS = ("supports_dir_fd", "supports_effective_ids", "supports_fd", "supports_follow_symlinks")


class Files:
    """With `is_in_child` an overlay stays until the process ends, for the game's last threads.

    The file times that a script reads are recorded in `log`.
    """

    def __init__(
        self,
        patches: Patches,
        disk: Disk,
        saves: Saves,
        code: OwnCode,
        log: ExchangeLog,
        *,
        is_script: bool,
        is_in_child: bool,
    ) -> None:
        self._times = FileTimes(patches, log) if is_script and not patches.is_legacy else None
        self._texts = None if patches.is_legacy else PathTexts(patches, code)
        self._is_script, self._progress = is_script, log.progress
        self._open_files = OpenFiles()
        #: Called before the game's own code opens or changes a file.
        self.on_use: Callable[[], None] = lambda: None
        patches.stack.callback(saves.note_updates)
        outlasts = is_in_child and disk.folder
        lifetime = patches.outlasting_the_run() if outlasts else contextlib.nullcontext()
        with lifetime, shims(on=False):
            # Under the current rules, since an old recording's writes must be caught too.
            self._patches = Patches(patches.stack, patches.owns)
            overlay = legacy.LegacyOverlay if patches.is_legacy and is_script else Overlay
            self._disk = overlay(disk, saves) if disk.folder else RealDisk(disk, saves)
            # A class game on the real disk stores no saves, so its metadata calls need no shim.
            self._shims_metadata = is_script or disk.folder is not None
            self._install(disk)
            if patches.is_legacy:
                legacy.install(patches, is_script)

    def read_unnoted(self, path: str) -> bytes:
        """Reads a file as the game would see it, without noting it as a save file."""
        with shims(on=False), open(self._disk.resolve(path, Access.LOOK), "rb") as file:
            return file.read()

    def _install(self, disk: Disk) -> None:
        patches, stack = self._patches, self._patches.stack
        stack.callback(_rehash_supports)
        for calls in CALLS:
            if calls.module.startswith(("pygame", "PIL")):
                stack.enter_context(when_imported(calls.module, partial(self._wrap_all, calls)))
            elif calls.module in sys.modules:
                self._wrap_all(calls)
        databases.install(patches, self._disk)
        if self._shims_metadata:
            # A script's listings are sorted, since the order on disk differs between machines.
            order = (lambda names: disk.order(sorted(names))) if self._is_script else disk.order
            listings = Listings(patches, self._disk, order, partial(self._note_text, is_look=True))
            patches.set(os, listdir=listings.listdir, scandir=listings.scandir)
        if isinstance(self._disk, Overlay):
            system = sys.modules[os.name]
            for name in filter(vars(system).__contains__, _RETURN_PATHS.split()):
                real = original(vars(system)[name])
                patches.set(system, **{name: partial(_path_as_seen, real, self._disk)})
            stack.enter_context(when_imported("pygame.system", self._wrap_pref_path))
            if disk.spared:
                spare = partial(self._spare_sockets, disk.spared)
                stack.enter_context(when_imported("multiprocessing.util", spare))
            stack.enter_context(backstop.guarding(self._disk, patches.owns, disk.on_warning))
        _rehash_supports()

    def _note_text(self, path: object, is_look: bool) -> None:
        """After its set-up, which files a class game uses depends on whether it is drawn."""
        if self._texts and (self._is_script or not (is_look or self._progress.frame)):
            self._texts.note(path)

    def _spare_sockets(self, spared: Path) -> None:
        """A manager and a fork server bind sockets in this folder, so it must really be there."""

        @cache
        def get_temp_dir() -> str:
            with shims(on=False):
                return tempfile.mkdtemp(dir=spared)

        self._patches.set(sys.modules["multiprocessing.util"], get_temp_dir=get_temp_dir)

    def _wrap_pref_path(self) -> None:
        """SDL creates that folder on the real disk, where the overlay may hide it, so do it too."""
        module = sys.modules["pygame.system"]
        real = original(module.get_pref_path)

        def get_pref_path(*arguments: Any, **options: Any) -> Any:
            os.makedirs(folder := real(*arguments, **options), exist_ok=True)
            return folder

        self._patches.set(module, get_pref_path=get_pref_path)

    def _wrap_all(self, calls: Calls) -> None:
        if not self._shims_metadata and calls.paths[0].access is Access.LOOK:
            return
        for dotted in calls.names.split():
            holder: Any = sys.modules[calls.module]
            kind, _, name = dotted.rpartition(".")
            if kind:  # another shim may have put a subclass in the C type's place
                holder = next(filter(_is_base, getattr(holder, kind).__mro__))
            if (function := getattr(holder, name, None)) is None:
                continue
            real = original(function)
            if self._times and holder is os and name in STAT_CALLS:
                real = self._times.around(real)
            shim = self._shim(real, calls.paths, is_file=holder is io.FileIO)
            if type(function) is BuiltinFunctionType:
                self._patches.stack.enter_context(redirected(function, shim))
            else:
                self._patches.set(holder, **{name: shim if kind else FunctionShim(shim)})

    def _shim(self, real: Any, paths: tuple[PathArgument, ...], is_file: bool) -> Any:
        owns, is_look = self._patches.owns, paths[0].access is Access.LOOK
        if IS_WINDOWS and isinstance(self._disk, Overlay):
            real = self._open_files.around(real, paths[0].access, is_file, self._disk)

        def call(*arguments: Any, **options: Any) -> Any:
            if this_thread.are_shims_off and is_look:  # harmless, and `owns` itself makes these
                return real(*arguments, **options)
            caller = sys._getframe().f_back
            if is_tools_call(caller, owns):
                return real(*arguments, **options)
            if not is_look and caller and owns(caller.f_code.co_filename):
                self.on_use()
            if is_file and (opener := options.get("opener", [*arguments[4:], None][0])) is not None:
                return _open_by(opener, real, arguments, options)
            given: dict[Any, Any] = dict(enumerate(arguments)) | options
            is_importing = is_import(caller)
            #: Maps each redirected path to the argument that the game passed.
            asked: dict[Any, Any] = {}
            for path in paths:
                key = next((key for key in (path.position, *path.keywords) if key in given), None)
                if (text := path_text(given.get(key))) is None:
                    continue
                if not is_importing:
                    self._note_text(text, is_look)
                with shims(on=False), errors_naming(text):
                    actual = self._resolve(text, path, is_importing, arguments, options)
                    if actual is None:
                        return real(*arguments, **options)
                if actual is not text:
                    asked[actual], given[key] = given[key], actual
            if not asked:
                return real(*arguments, **options)
            positional = [given.pop(index) for index in range(len(arguments))]
            try:
                result = real(*positional, **given)
            except Exception as error:
                _hide_overlay(error, asked)
                raise
            if is_file:
                (arguments[0].name,) = asked.values()
            return result

        return call

    def _resolve(
        self, text: Any, path: PathArgument, is_importing: bool, arguments: Any, options: Any
    ) -> Any:
        """Returns the path to use: `text` itself if unchanged, or None to bypass the overlay."""
        access, follows = path.access, path.follows and options.get("follow_symlinks", True)
        if not isinstance(access, Access):
            access, follows = access(*arguments, **options)
        given, folder = os.fsdecode(text), options.get(path.folder)
        if is_importing:
            actual = self._disk.resolve_import(given, access)
        else:
            actual = self._disk.resolve(given, access, follows, folder)
        if actual is None or actual == given:
            return actual and text
        return os.fsencode(actual) if isinstance(text, bytes) else actual


def _is_base(kind: type) -> bool:
    """Whether it is the library's own class, and not a shim's subclass of it."""
    return is_immutable(kind) or kind.__base__ is object


def _open_by(opener: Any, real: Any, arguments: Any, options: Any) -> Any:
    """Runs a custom opener under the shims, and keeps the backstop from blocking it first."""

    def with_shims(*both: Any) -> Any:
        with shims(on=True):
            return opener(*both)

    with shims(on=False):
        return real(*arguments[:4], **options | {"opener": with_shims})


def _path_as_seen(real: Any, overlay: Overlay, /, *arguments: Any, **options: Any) -> Any:
    """Hides the scratch folder. It is the real working folder inside one that the run made."""
    found = real(*arguments, **options)
    if this_thread.are_shims_off:
        return found
    seen = overlay.as_seen(os.fsdecode(found))
    return os.fsencode(seen) if isinstance(found, bytes) else seen


def _hide_overlay(error: Exception, asked: dict[Any, Any]) -> None:
    """Replaces overlay paths in an error with the game's own, since it may keep the text."""
    for actual, given in asked.items():
        for name in ("filename", "filename2"):
            if isinstance(error, OSError) and getattr(error, name) == actual:
                setattr(error, name, os.fspath(given))
        ours, theirs = os.fsdecode(actual), os.fsdecode(given)
        error.args = tuple(x.replace(ours, theirs) if type(x) is str else x for x in error.args)
    for inner in error.args:  # where pygame wraps one error in another
        if isinstance(inner, Exception):
            _hide_overlay(inner, asked)


def _rehash_supports() -> None:
    """Rebuilds the `os.supports_*` sets that `shutil` checks: a shim changes a function's hash."""
    for name in _SUPPORTS:
        functions = [*vars(os)[name]]
        vars(os)[name].clear()
        vars(os)[name].update(functions)
