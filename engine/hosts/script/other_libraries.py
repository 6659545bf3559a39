"""Refuses a script whose loop belongs to another game library, and would never end a frame."""

import contextlib
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ...errors import UsageError
from ...loading.own_code import OwnCode
from ...loading.own_files import project_files
from ...patches import Patches, when_imported
from ...tool_work import ToolWork

#: Each library, with the functions that run its loop or open its window.
_LOOPS = {
    "arcade": ("arcade:run",),
    "pyglet": ("pyglet.app:run", "pyglet.window:BaseWindow.__init__"),
    "pyxel": ("pyxel:init",),
    "kivy": ("kivy.base:runTouchApp",),
    "pyray": ("pyray:init_window",),
    "turtle": ("turtle:mainloop",),
    "tkinter": (),  # a pygame game may run its loop for a dialog
    **dict.fromkeys(("ursina", "direct", "panda3d"), ("direct.showbase.ShowBase:ShowBase.run",)),
}
_PYGAME = re.compile(rb"^\s*(import|from)\s.*(pygame|pgz)", re.MULTILINE)


class OtherLibraries:
    """Refuses such an import. A pygame game may use one for sound, so only its loop is refused."""

    def __init__(
        self, patches: Patches, code: OwnCode, refuse: Callable[[UsageError], NoReturn]
    ) -> None:
        self._patches, self._code, self._refuse = patches, code, refuse
        self._seen: set[str] = set()
        sys.meta_path.insert(0, self)
        patches.stack.callback(sys.meta_path.remove, self)

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name not in _LOOPS or name in self._seen:
            return
        self._seen.add(name)
        with ToolWork():
            files = {path for path in project_files(self._code.folder) if path.suffix == ".py"}
            if any(path.stem == name for path in files) or (self._code.folder / name).is_dir():
                return  # the game has its own module of that name
            uses_pygame = self._uses_pygame(files)
        if not uses_pygame:
            self._refuse_library(name)
        for module, function in (loop.split(":") for loop in _LOOPS[name]):
            replace = partial(self._replace_loop, name, module, function)
            self._patches.stack.enter_context(when_imported(module, replace))

    def _uses_pygame(self, files: set[Path]) -> bool:
        """Whether pygame is imported by a loaded module, or by any file that one may import."""
        sources = [*self._code.sources.values()]
        for source in sources:
            words = {word.decode() for word in re.findall(rb"\w+", source)}
            named = {path for path in files if {path.stem, path.parent.name} & words}
            files = files - named
            for path in named:
                with contextlib.suppress(OSError):
                    sources.append(path.read_bytes())
        return any(map(_PYGAME.search, sources))

    def _replace_loop(self, library: str, module: str, function: str) -> None:
        kind, _, name = function.rpartition(".")
        owner = getattr(sys.modules[module], kind) if kind else sys.modules[module]
        self._patches.set(owner, **{name: lambda *_, **__: self._refuse_library(library)})

    def _refuse_library(self, name: str) -> NoReturn:
        cause = f"The game runs on {name}, which is not supported: sim hosts pygame scripts."
        advice = "Record it from its own loop with LoopRecorder. See docs/own-loop.md."
        self._refuse(UsageError(f"{cause}\n{advice}"))
