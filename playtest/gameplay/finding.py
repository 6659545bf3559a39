"""Tells gameplay tests from a project's other TOML files."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from ...engine import UsageError
from ...engine.text_files import read_text
from .test_file import KEYS

# By its text and not its keys, so that one with a mistake in it fails, and is not passed over.
_MARKS = (
    r"""\w+\s*=\s*["'].*\.simrec["']""",
    r"""recording\s*=\s*["'].*\.zip["']""",
    r"objectives?\s*=\s*\[\s*\{\s*type\b",
    r"\[\[objectives?\]\]\s*type\b",
)
_MARK = re.compile(rf"^\s*(?:{'|'.join(_MARKS)})", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*(\[|[\w-]+(?=[ \t]*=))", re.MULTILINE)


def is_test(path: Path) -> bool:
    if path.suffix == ".toml" and path.name != "pyproject.toml" and path.name[0] != ".":
        with contextlib.suppress(UsageError):
            keys = {*_KEY.findall(text := read_text(path))}
            return bool(_MARK.search(text)) or ("recording" in keys and keys <= {*KEYS})
    return False


def tests_in(folders: Iterable[Path]) -> list[Path]:
    found = (path for folder in folders for path in sorted(folder.rglob("*.toml")))
    return [*dict.fromkeys(filter(is_test, found))]


def project_tests(folder: Path) -> list[Path]:
    """Those in the folder itself, and below its `tests` and `recordings`."""
    own = filter(is_test, sorted(folder.glob("*.toml")))
    return [*own, *tests_in([folder / "tests", folder / "recordings"])]
