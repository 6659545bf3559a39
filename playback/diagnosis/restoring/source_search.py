"""Looks for a save and a load in a game's source, without running it."""

import ast
import contextlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ....engine.errors import UsageError, nearest
from ....engine.loading.recompiling import parsed
from .saving import COPY, PICKLE

_SAVE = re.compile(
    r"(save|serialize|serialise|snapshot|dump|to|get)(_?(?i:state|game|world|dict|json|bytes|snapshot))?"
)
_MOST_FILES = 500
_LOADS = "load", "restore", "deserialize", "deserialise", "from", "set"
_PICKLING = {"__getstate__", "__setstate__", "__reduce__", "__reduce_ex__"}
_MAY_DEFINE = re.compile(rb"def (load|restore|deseriali|from|set|__(.etstate|reduce|deepcopy))")


def suggested_restore(files: Iterable[Path], class_name: str) -> str | None:
    """A value for `-restore`. `class_name` is empty for a script."""
    sources = [*_sources(files)]
    if not any(map(_MAY_DEFINE.search, sources)):
        return None
    nodes = [node for source in sources for node in parsed(source).body]
    if class_name:
        nodes = [*_members(nodes, class_name.rpartition(".")[2])]
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    if pair := _pair(functions, bool(class_name)):
        return pair
    if class_name and _PICKLING & functions.keys():
        return PICKLE
    return COPY if class_name and "__deepcopy__" in functions else None


def check_spelling(names: Iterable[str], main: Path) -> None:
    """Refuses a name that is in no source file beside the script `main`."""
    files = [*islice(main.parent.rglob("*.py"), _MOST_FILES)]
    text = b"\n".join(_sources({main, *files})).decode(errors="replace")
    for name in names:
        if len(files) < _MOST_FILES and not re.search(rf"\b{name.rpartition('.')[2]}\b", text):
            known = re.findall(r"\bdef (\w+)", text)
            raise UsageError(
                f"The script has no function {name!r}.{nearest(name, known)}\n"
                "Name two that it has in -restore=SAVE,LOAD."
            )


def _sources(files: Iterable[Path]) -> Iterator[bytes]:
    for file in files:
        with contextlib.suppress(OSError):
            yield file.read_bytes()


def _members(nodes: list[ast.stmt], name: str) -> Iterator[ast.stmt]:
    """Those of the class and of its bases."""
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name == name:
            others = [other for other in nodes if other is not node]
            for base in node.bases:
                yield from _members(others, ast.unparse(base).rpartition(".")[2])
            yield from node.body


def _pair(functions: dict[str, ast.FunctionDef], has_self: bool) -> str | None:
    for name, save in functions.items():
        found = _SAVE.fullmatch(name)
        needed = len(save.args.args) - len(save.args.defaults) - has_self
        if not found or needed > 0 or name in ("get", "to"):
            continue
        for load in (verb + (found[2] or "") for verb in _LOADS):
            if load in functions:
                return f"{name},{load}"
    return None
