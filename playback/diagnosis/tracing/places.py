"""Lines of the game's source: which are traced, and what they do to pymunk."""

import linecache
import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePath
from types import CodeType, FrameType
from typing import NamedTuple

from ....engine import UsageError
from ....engine.crash import Owns
from ....engine.host import Host
from ....engine.loading.own_files import INSTALLED, PYTHON_FOLDER, TOOL_FOLDERS
from ....engine.loading.packages import check_name
from ....engine.shims.callers import module_name
from ....statediff.insides import frame_locals

_PHYSICS_FILES = ("space.py", "body.py", "shapes.py", "constraints.py", "arbiter.py")
_ONLY_READS = re.compile(r"query|_to_|^velocity_at|^_?get|^__(?!init)|debug_draw|^each_|^step$")
_CHANGES_WITHOUT_ARGUMENTS = ("activate", "activate_bodies", "sleep", "reindex_static")
#: Gymnasium's base classes, spaces, seeding and checks, which only do as they are told.
FRAMEWORK = re.compile(r"-packages.gym(nasium)?.(core\.py|utils|spaces|wrappers.common\.py)")


class Place(NamedTuple):
    file: str
    line: int
    function: str

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()


def place_of(frame: FrameType) -> Place:
    """A comprehension counts as part of the function that it is in."""
    code = frame.f_code
    parts = [part for part in code.co_qualname.split(".") if not part.startswith("<")]
    return Place(code.co_filename, frame.f_lineno or code.co_firstlineno, ".".join(parts))


class LibraryLine(NamedTuple):
    package: str
    place: Place


def package_of(frame: FrameType) -> str | None:
    """Returns a library frame's package, or None if -into cannot trace it, as with numpy."""
    return _traceable_package(module_name(frame))


@cache
def _traceable_package(module: str) -> str | None:
    package = module.partition(".")[0]
    try:
        check_name(package)
    except UsageError:
        return None
    return None if package == "None" else package


def traced_packages(host: Host, asked: Iterable[str] = ()) -> frozenset[str]:
    """Returns the `asked` packages, and those of the game's class and its base classes."""
    inherited = (_traceable_package(base.__module__) for base in host.bases)
    return frozenset({*asked, *filter(None, inherited)})


def traced_files(host: Host, asked: Iterable[str] = ()) -> Owns:
    """Accepts the game's files, those of `traced_packages`, and any that is not installed."""
    packages = traced_packages(host, asked)

    @cache
    def is_traced(file: str) -> bool:
        if host.code.owns(file) or file.startswith("<"):
            return host.code.owns(file)
        path = Path(file).resolve()
        if path.suffix != ".py" or any(map(path.is_relative_to, TOOL_FOLDERS)):
            return False
        for folder, inner in reversed([*pairwise(path.parts)]):
            if folder in INSTALLED:
                return inner.removesuffix(".py") in packages
        return not path.is_relative_to(PYTHON_FOLDER)

    return is_traced


@cache
def _is_in_pymunk(code: CodeType) -> bool:
    return PurePath(code.co_filename).parent.name == "pymunk"


def is_step(code: CodeType) -> bool:
    return code.co_qualname == "Space.step" and _is_in_pymunk(code)


def pymunk_change(frame: FrameType) -> str | None:
    """Names a call into pymunk that changes something, as `Body.velocity`. None for any other."""
    code, name = frame.f_code, frame.f_code.co_name
    if name == "__setattr__" and _is_in_pymunk(code):
        thing, attribute, *_ = frame_locals(frame).values()
        owners = (
            kind for kind in type(thing).__mro__ if type(vars(kind).get(attribute)) is property
        )
        return next((f"{kind.__name__}.{attribute}" for kind in owners), None)
    if not _is_in_pymunk(code) or PurePath(code.co_filename).name not in _PHYSICS_FILES:
        return None
    if _ONLY_READS.search(name) or (
        code.co_argcount < 2 and name not in _CHANGES_WITHOUT_ARGUMENTS
    ):
        return code.co_qualname if name in ("add", "remove") else None  # which take `*objs`
    return code.co_qualname.replace("._set_", ".").removesuffix(".__init__")
