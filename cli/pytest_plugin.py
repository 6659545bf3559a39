"""The pytest plugin. It is loaded in every project, so it imports nothing until it is used."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..playtest.fixture import SimFixture

_FOLDERS = "sim_recordings"
# In a project that does not use the plugin, no code that needs pytest 7 may run, even on import.
_IS_TOO_OLD = not hasattr(pytest, "StashKey")
_TOO_OLD = (
    f"{{}} needs pytest 7.0 or later, and this is {pytest.__version__}. "
    "Run pip install --upgrade pytest."
)
_FIXTURES: dict[object, SimFixture] = {}  # by test, while it runs


def pytest_addoption(parser: pytest.Parser) -> None:
    kind: Any = "args" if _IS_TOO_OLD else "paths"
    parser.addini(_FOLDERS, "Folders whose *.simrec files are replayed as tests.", type=kind)


def pytest_configure(config: pytest.Config) -> None:
    """Collects the recording folders even if `testpaths` omits them. A missing one is an error."""
    for folder in config.getini(_FOLDERS):
        if _IS_TOO_OLD:
            raise pytest.UsageError(_TOO_OLD.format(f"simreplay's {_FOLDERS}"))
        if not folder.is_dir():
            raise pytest.UsageError(f"{_FOLDERS} names {folder}, which is not a folder. Fix it.")
        is_covered = any(folder.is_relative_to(Path(path).resolve()) for path in config.args)
        is_whole = not config.option.file_or_dir and config.invocation_params.dir == config.rootpath
        if is_whole and config.getini("testpaths") and not is_covered:
            config.args.append(str(folder))


def _is_gameplay(path: Path) -> bool:
    if path.suffix.lower() != ".toml" or path.name.lower() == "pyproject.toml":
        return False
    from ..playtest.gameplay.test_file import is_test

    return is_test(path)


def _refuse_gameplay(path: os.PathLike[str]) -> None:
    if _is_gameplay(Path(path)):
        pytest.fail(_TOO_OLD.format(f"The gameplay test {path}"), pytrace=False)


def _collect(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if _is_gameplay(file_path):
        from .pytest_items import GameplayFile

        return GameplayFile.from_parent(parent, path=file_path)
    if file_path.suffix.lower() != ".simrec":
        return None
    if not any(file_path.is_relative_to(folder) for folder in parent.config.getini(_FOLDERS)):
        return None
    from ..playback.tools.golden import is_golden
    from .pytest_items import RecordingFile

    return RecordingFile.from_parent(parent, path=file_path) if is_golden(file_path) else None


# pytest refuses a hook with an argument that it does not know, and version 7 renamed this one's.
pytest_collect_file = _refuse_gameplay if _IS_TOO_OLD else _collect


@pytest.fixture
def sim(request: pytest.FixtureRequest) -> Iterator[SimFixture]:
    """Drives a class game: start it, hold keys, step, and read its state and messages."""
    if _IS_TOO_OLD:
        pytest.exit(_TOO_OLD.format("simreplay's sim fixture"), pytest.ExitCode.USAGE_ERROR)
    from ..playtest.fixture import SimFixture
    from .config import find_config
    from .options import limits, project_settings

    folder = request.path.parent
    fixture = _FIXTURES[request.node] = SimFixture(
        lambda game: project_settings(folder, game), lambda: limits(find_config(folder).bot, {})
    )
    yield fixture
    del _FIXTURES[request.node]
    fixture.close()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and report.when != "teardown" and item in _FIXTURES:
        from ..engine import UsageError

        name = "-".join(re.findall(r"\w+", f"{item.path.stem} {item.name}"))[:120]
        name += f"-{zlib.crc32(ascii(item.nodeid).encode()):08x}"
        path = item.config.rootpath / "recordings" / "failed" / f"{name}.simrec"
        try:
            text = _FIXTURES[item].keep(path)
        except UsageError as error:
            text = str(error)
        report.sections += [("the recording of this test", text)] if text else []
