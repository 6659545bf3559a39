"""Tells which installed package a line is in, and which files are traced."""

import sysconfig
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from ....engine import UsageError
from ....engine.crash import Owns
from ....engine.host import Host
from ....engine.loading.own_files import INSTALLED, TOOL_FOLDERS
from ....engine.loading.packages import check_name
from ....engine.shims.callers import module_name
from .places import Place

_PYTHON = Path(sysconfig.get_path("stdlib")).resolve()


class LibraryLine(NamedTuple):
    package: str
    place: Place


def package_of(frame: FrameType) -> str | None:
    """For a frame that is not the game's. None if -into could not go there, as with numpy."""
    return traceable_package(module_name(frame))


@cache
def traceable_package(module: str) -> str | None:
    package = module.partition(".")[0]
    try:
        check_name(package)
    except UsageError:
        return None
    return None if package == "None" else package


def traced_packages(host: Host, asked: Iterable[str] = ()) -> frozenset[str]:
    """Those that were asked for, and those that the game's class is from or inherits from."""
    inherited = (traceable_package(base.__module__) for base in host.bases)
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
        return not path.is_relative_to(_PYTHON)

    return is_traced
