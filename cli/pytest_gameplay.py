"""A gameplay test's file as a pytest test. Any TOML file is shown to this, so it imports little."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import pytest

from ..engine import UsageError
from ..playtest.gameplay.test_file import is_test


class GameplayFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Gameplay.from_parent(self, name="gameplay")


class Gameplay(pytest.Item):
    def runtest(self) -> None:
        from .terminal import harmless

        try:
            failure = self._failure()
        except UsageError as error:
            failure = str(error)
        if failure:
            pytest.fail(harmless(failure), pytrace=False)

    def _failure(self) -> str | None:
        from ..playtest.gameplay import views
        from ..playtest.gameplay.running import prepare_test, run_test
        from ..playtest.gameplay.test_file import read_test
        from . import test_view
        from .config import find_config
        from .options import limits, project_settings

        test, folder = read_test(self.path), self.path.parent
        settings = project_settings(folder, test.game)
        tested = run_test(prepare_test(test, settings, limits(find_config(folder).bot, {})))
        if tested.attempt.status == "PASS":
            return None
        stem = f"{self.path.stem}-{zlib.crc32(ascii(self.nodeid).encode()):08x}"
        files = views.keep_failure(tested, self.config.rootpath / views.FOLDER, stem)
        return test_view.text(test_view.Shown(tested, files))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"gameplay of {self.path.name}"


def collect_test(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return GameplayFile.from_parent(parent, path=path) if is_test(path) else None
