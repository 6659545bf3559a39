"""Notes which strings are paths that another system spells differently, for captures and saves."""

import os
import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from ...in_place import original
from ...loading.own_code import OwnCode
from ...patches import Patches, when_imported
from ...tool_work import this_thread
from .windows import IS_WINDOWS


class PathTexts:
    """A path is noted as it is made, since the state may hold it long before it is opened."""

    def __init__(self, patches: Patches, code: OwnCode) -> None:
        self._patches, self._paths, self._folder = patches, code.paths, f"{code.folder}{os.sep}"
        patches.stack.enter_context(when_imported("pygame", self._follow_fonts))
        if not IS_WINDOWS:
            return
        for holder, names in (
            (os.path, "join normpath relpath"),
            (PurePath, "__str__"),
            (os.DirEntry, "__fspath__"),
        ):
            for name in names.split():
                patches.set(holder, **{name: self._noting(original(getattr(holder, name)))})
        patches.set_property(os.DirEntry, "path", self._noting(vars(os.DirEntry)["path"].__get__))
        patches.stack.enter_context(when_imported("platformdirs.api", self._follow_platformdirs))
        patches.stack.enter_context(when_imported("appdirs", self._follow_appdirs))

    def note(self, path: object) -> None:
        if type(path) is str and "\\" in path:
            self._paths.add(path.removeprefix(self._folder))

    def _noting(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            path = real(*arguments, **options)
            if not this_thread.are_shims_off:
                self.note(path)
            return path

        return call

    def _follow_fonts(self) -> None:
        if not (fonts := sys.modules.get("pygame.sysfont")):  # pygame was built without them
            return
        real = fonts.match_font

        def match_font(*arguments: Any, **options: Any) -> Any:
            if type(path := real(*arguments, **options)) is str and os.path.isabs(path):
                name = next(iter(arguments), options.get("name"))
                self._paths.fonts.setdefault(path, name if type(name) is str else "")
            return path

        for module in fonts, sys.modules["pygame.font"]:
            self._patches.set(module, match_font=match_font)

    def _follow_platformdirs(self) -> None:
        def after(made: Any, *_: Any, **__: Any) -> None:
            self._skip_author(made.appname, made.appauthor, roaming=made.roaming)

        self._patches.after(sys.modules["platformdirs.api"].PlatformDirsABC, "__init__", after)

    def _follow_appdirs(self) -> None:
        self._patches.after(sys.modules["appdirs"], "user_data_dir", self._skip_author)

    def _skip_author(
        self, appname: Any = None, appauthor: Any = None, version: Any = None, roaming: Any = False
    ) -> None:
        """Those libraries put a game's folder inside its author's, but only on Windows."""
        if appname and appauthor is not False:
            wanted = "~/AppData/Roaming/" if roaming else "~/AppData/Local/"
            author, folders = f"{os.sep}{appauthor or appname}", self._paths.user_folders
            bases = [x for x in folders if folders[x] == wanted]
            folders |= {x + author: wanted for x in bases if os.path.dirname(x) not in bases}
