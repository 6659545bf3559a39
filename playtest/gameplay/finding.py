"""Tells gameplay tests from a project's other TOML files."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ...engine import UsageError
from ...engine.text_files import CURLY_QUOTES, read_text
from .test_file import KEYS

# Matched as text and not parsed, so that a test with a mistake fails and is not skipped.
_MARKS = (
    r"""\w+\s*=\s*["'].*\.(?i:simrec)["']""",
    r"""recording\s*=\s*["'].*\.(?i:zip)["']""",
    r"objectives?\s*=\s*\[\s*\{\s*type\b",
    r"\[\[objectives?\]\]\s*type\b",
)
_MARK = re.compile(rf"^\s*(?:{'|'.join(_MARKS)})", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*(\[|[\w-]+(?=[ \t]*=))", re.MULTILINE)


def is_test(path: Path) -> bool:
    """Returns whether the file is a gameplay test, and not some other TOML file."""
    name = path.name.lower()
    if name.endswith(".toml") and name != "pyproject.toml" and name[0] != ".":
        with contextlib.suppress(UsageError):
            keys = {*_KEY.findall(text := _as_it_looks(read_text(path)))}
            return bool(_MARK.search(text)) or ("recording" in keys and keys <= {*KEYS})
    return False


def _as_it_looks(text: str) -> str:
    """Returns the text with plain spaces and quotes, and without invisible characters."""

    def plain(found: re.Match[str]) -> str:
        is_invisible = unicodedata.category(found[0]) == "Cf"
        return '"' if found[0] in CURLY_QUOTES else "" if is_invisible else found[0]

    return re.sub(r"[^\0-\x7f]", plain, unicodedata.normalize("NFKC", text))


def tests_in(folders: Iterable[Path]) -> list[Path]:
    found = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [*dict.fromkeys(filter(is_test, found))]


def project_tests(folder: Path) -> list[Path]:
    """Returns the tests in the folder itself, and below its `tests` and `recordings`."""
    own = filter(is_test, sorted(folder.glob("*")))
    return [*own, *tests_in([folder / "tests", folder / "recordings"])]
