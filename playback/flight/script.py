"""Finds the script that called `record_play`, so that it can be started again as `sim` would."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FrameType, ModuleType

from ...engine import UsageError
from ...engine.crash import Owns
from ...engine.loading.own_files import TOOL, owns
from ...engine.loading.spec import Bundle, GameSpec
from ..model import manifest


def calling_script(caller: FrameType) -> GameSpec | None:
    """Returns None if the game is not the main script, as when a test imports it."""
    main = sys.modules["__main__"]
    frames = [frame for frame, _ in traceback.walk_stack(caller) if frame.f_globals is vars(main)]
    file, found = getattr(main, "__file__", None), getattr(main, "__spec__", None)
    if not (frames and file):
        return None
    if hasattr(sys, "frozen"):
        folder, sources, name = manifest.bundle_folder(), manifest.read().sources, Path(file).name
        if folder is None or name not in sources:
            raise UsageError("Build the game with PyInstaller, and simreplay installed beside it.")
        bundle = Bundle(frames[-1].f_code, sources)
        return GameSpec(name, "", Path(name).stem, folder / name, folder, bundle=bundle)
    path = Path(file).resolve()
    if not owns(path.parent, caller.f_code.co_filename) and caller.f_globals is not vars(main):
        return None
    if found and found.name != "__main__":
        top = path.parents[found.name.count(".")]
        return GameSpec.parse(found.name.removesuffix(".__main__"), top)
    return replace(GameSpec.parse(str(path)), name=path.name)


def _owner(game: GameSpec) -> Owns:
    if game.bundle:
        return {str(game.base / name) for name in game.bundle.sources}.__contains__
    return partial(owns, game.base)


def _file_of(module: object) -> object:
    """Not `vars`, which would load a lazy module, such as pygame-ce has."""
    is_module = issubclass(type(module), ModuleType)
    return object.__getattribute__(module, "__dict__").get("__file__") if is_module else None


@contextlib.contextmanager
def imports_undone(game: GameSpec) -> Iterator[None]:
    """Unloads the game's modules, which were imported with the real clocks and randomness."""
    is_own = _owner(game)
    files = {name: _file_of(module) for name, module in sys.modules.copy().items()}
    others = (name for name in files if name.partition(".")[0] not in ("__main__", TOOL))
    own = [name for name in others if isinstance(file := files[name], str) and is_own(file)]
    # A package with no file of its own would still hand out the old modules as its attributes.
    parents = {name.rpartition(".")[0] for name in own}
    own += (name for name in parents if name in files and not files[name])
    before = {name: sys.modules.pop(name) for name in own}
    try:
        yield
    finally:
        sys.modules.update({name: old for name, old in before.items() if name not in sys.modules})
