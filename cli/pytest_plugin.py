"""The pytest plugin. It is loaded in every project, so it imports nothing until it is used."""

from __future__ import annotations

import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..playtest.driver import Driver

_FOLDERS = "sim_recordings"
_DRIVER = pytest.StashKey["Driver"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(_FOLDERS, "Folders whose *.simrec files are replayed as tests.", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    """They are collected even if `testpaths` leaves them out. One that is missing is no pass."""
    for folder in config.getini(_FOLDERS):
        if not folder.is_dir():
            raise pytest.UsageError(f"{_FOLDERS} names {folder}, which is not a folder. Mend it.")
        is_covered = any(folder.is_relative_to(Path(path).resolve()) for path in config.args)
        if config.args_source is pytest.Config.ArgsSource.TESTPATHS and not is_covered:
            config.args.append(str(folder))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".toml" and file_path.name != "pyproject.toml":
        from .pytest_gameplay import collect_test

        return collect_test(file_path, parent)
    if file_path.suffix != ".simrec":
        return None
    if not any(file_path.is_relative_to(folder) for folder in parent.config.getini(_FOLDERS)):
        return None
    from .pytest_recordings import collect

    return collect(file_path, parent)


@pytest.fixture
def sim(request: pytest.FixtureRequest) -> Iterator[Driver]:
    """Drives a class game: start it, hold keys, step, and read its state and messages."""
    from ..playtest.driver import Driver
    from .config import find_config
    from .options import limits, project_settings

    folder = request.path.parent
    driver = request.node.stash[_DRIVER] = Driver(
        lambda game: project_settings(folder, game), lambda: limits(find_config(folder).bot, {})
    )
    yield driver
    driver.close()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and report.when != "teardown" and _DRIVER in item.stash:
        from ..engine import UsageError

        name = "-".join(re.findall(r"\w+", f"{item.path.stem} {item.name}"))[:120]
        name += f"-{zlib.crc32(ascii(item.nodeid).encode()):08x}"
        path = item.config.rootpath / "recordings" / "failed" / f"{name}.simrec"
        try:
            told = item.stash[_DRIVER].keep(path)
        except UsageError as error:
            told = str(error)
        report.sections += [("the recording of this test", told)] if told else []
