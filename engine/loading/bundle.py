"""Loads the game's own modules in a build that PyInstaller made, where they have no source."""

import contextlib
import marshal
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType
from typing import Any

from .own_code import OwnCode, OwnLoader
from .spec import Bundle, GameSpec

#: In the build: each module compiled to count steps, for a game without threads and with them.
COUNTING_CODE = "simreplay-loops.bin"


class BundledCode(OwnCode):
    def __init__(self, folder: Path, bundle: Bundle) -> None:
        super().__init__(folder)
        self._main = bundle.main
        self._origins = {str(folder / name): source for name, source in bundle.sources.items()}
        self.owns = self._origins.__contains__
        self._counting = marshal.loads((folder / COUNTING_CODE).read_bytes())

    def main_loader(self, file: str) -> OwnLoader:
        return _Loader("__main__", file, self, self._main)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = None if name in sys.builtin_module_names else PathFinder.find_spec(name, path)
        if not (spec and spec.origin and self.owns(spec.origin)):
            return None
        frozen: Any = spec.loader
        spec.loader = _Loader(name, spec.origin, self, frozen.get_code(name))
        return spec

    def load(self, file: str, frozen: CodeType) -> CodeType:
        name, self.files[name], self.logic[name] = self._origins[file]
        code = self._counting.get(name, (frozen, frozen))[self.has_threads(frozen)]
        return self.add_code(file, _in_file(code, file))


class _Loader(OwnLoader):
    def __init__(self, name: str, path: str, code: BundledCode, frozen: CodeType) -> None:
        super().__init__(name, path, code)
        self._load, self._frozen = code.load, frozen

    def get_code(self, fullname: str) -> CodeType:
        return self._load(self.path, self._frozen)


def _in_file(code: CodeType, file: str) -> CodeType:
    """Gives code its full path. By the build's relative one, a library looks like the game."""
    inner = tuple(_in_file(c, file) if type(c) is CodeType else c for c in code.co_consts)
    return code.replace(co_filename=file, co_consts=inner)


@contextlib.contextmanager
def bundled(spec: GameSpec) -> Iterator[OwnCode]:
    assert spec.bundle
    code = BundledCode(spec.base, spec.bundle)
    sys.meta_path.insert(0, code)
    try:
        yield code
    finally:
        sys.meta_path.remove(code)
