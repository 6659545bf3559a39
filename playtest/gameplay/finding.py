"""Tells gameplay tests from a project's other TOML files."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from ...engine import UsageError
from ...engine.text_files import read_text

# By its text and not its keys, so that one with a mistake in it fails, and is not passed over.
_MARK = re.compile(
    r"""^\s*\w+\s*=\s*["'].*\.simrec["']|^\s*recording\s*=\s*["'].*\.zip["']|^\s*objectives\s*=\s*\[\s*\{\s*type\b""",
    re.MULTILINE,
)


def is_test(path: Path) -> bool:
    if path.suffix == ".toml" and path.name != "pyproject.toml" and path.name[0] != ".":
        with contextlib.suppress(UsageError):
            return bool(_MARK.search(read_text(path)))
    return False


def tests_in(folders: Iterable[Path]) -> list[Path]:
    found = (path for folder in folders for path in sorted(folder.rglob("*.toml")))
    return [*dict.fromkeys(filter(is_test, found))]


def project_tests(folder: Path) -> list[Path]:
    """Those in the folder itself, and below its `tests` and `recordings`."""
    own = filter(is_test, sorted(folder.glob("*.toml")))
    return [*own, *tests_in([folder / "tests", folder / "recordings"])]
