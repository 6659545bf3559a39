"""Which files a trace goes into. In the rest, a write counts for the line that called them."""

import sys
import sysconfig
from functools import cache
from pathlib import Path

from ...engine.crash import Owns
from ...engine.host import Host

_ROOT = Path(__file__).resolve().parents[2]
_TOOL = tuple(_ROOT / name for name in ("cli", "engine", "playback", "statediff"))
_PYTHON = Path(sysconfig.get_path("stdlib")).resolve()
_INSTALLED = {"site-packages", "dist-packages"}


def traced_files(host: Host) -> Owns:
    """The game's, those of any package that it inherits from, and all that are not installed."""
    modules = (sys.modules.get(base.__module__) for base in host.bases)
    files = [Path(file).resolve() for each in modules if (file := getattr(each, "__file__", None))]
    homes = [file if file.parent.name in _INSTALLED else file.parent for file in files]

    @cache
    def is_traced(file: str) -> bool:
        if host.code.owns(file) or file.startswith("<"):
            return host.code.owns(file)
        path = Path(file).resolve()
        if any(map(path.is_relative_to, _TOOL)):
            return False
        is_library = path.is_relative_to(_PYTHON) or not _INSTALLED.isdisjoint(path.parts)
        return path.suffix == ".py" and (not is_library or any(map(path.is_relative_to, homes)))

    return is_traced
