"""What a worker must have in common with the machine that gives out the jobs."""

import contextlib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from ...engine.loading.fingerprints import fingerprint
from ...engine.loading.importer import own_folder
from ...engine.loading.own_files import project_files
from ...engine.loading.spec import GameSpec
from ...engine.shims.files.saves import ABSENT
from ...engine.wording import some

_NAMED = 4


def fingerprints(game: str, data: Iterable[str]) -> dict[str, str]:
    """Hashes the game's source and `data` files, which a worker must have in common with us."""
    folder = own_folder(GameSpec.parse(game))
    sources = (path for path in project_files(folder) if path.suffix in (".py", ".pyw"))
    found = {"simreplay's version": metadata.version("simreplay")}
    for name in sorted({*(path.relative_to(folder).as_posix() for path in sources), *data}):
        found[name] = ABSENT
        with contextlib.suppress(OSError):
            found[name] = fingerprint(Path(folder, name).read_bytes())
    return found


def unlike(ours: dict[str, str], theirs: dict[str, str]) -> str:
    """Names the files that differ, or returns an empty string."""
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    return some(names, _NAMED)
