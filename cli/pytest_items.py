"""Golden recordings and gameplay test files, as pytest tests."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from ..engine import UsageError
from ..playback.tools.golden import replay_golden
from . import text_view
from .config import find_config
from .options import limits, project_settings
from .terminal import escape_controls


class RecordingFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield PlaybackItem.from_parent(self, name="playback")


class GameplayFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield GameplayItem.from_parent(self, name="gameplay")


class _Item(pytest.Item):
    def runtest(self) -> None:
        try:
            failure = self.failure()
        except UsageError as error:
            failure = str(error)
        if failure:
            pytest.fail(escape_controls(failure), pytrace=False)

    def failure(self) -> str | None:
        """Runs the test. Returns the failure's text, or None if it passed."""
        raise NotImplementedError

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.name} of {self.path.name}"


class PlaybackItem(_Item):
    def failure(self) -> str | None:
        found = replay_golden(replace(project_settings(self.path.parent), playback=self.path))
        if found.status == "not comparable":
            pytest.skip(escape_controls(f"not comparable: {found.note}"))
        if found.status != "failed":
            return None
        if found.fresh:
            note = "It was made elsewhere, so its input was recorded again here."
            return f"{note}\n{text_view.summary(found.run)}"
        text = text_view.result(found.run, [f"-game={found.run.game}"])
        may_be_meant = found.run.is_edited and not found.run.crash
        return text + "\nIf the change was meant, run sim update." * may_be_meant


class GameplayItem(_Item):
    def failure(self) -> str | None:
        from ..playtest.gameplay import views
        from ..playtest.gameplay.running import prepare_test, run_test
        from ..playtest.gameplay.test_file import read_test
        from .commands.test import to_text

        test, folder = read_test(self.path), self.path.parent
        settings = project_settings(folder, test.game)
        tested = run_test(prepare_test(test, settings, limits(find_config(folder).bot, {})))
        if tested.attempt.status == "PASS":
            return None
        stem = f"{self.path.stem}-{zlib.crc32(ascii(self.nodeid).encode()):08x}"
        files = views.keep_failure(tested, self.config.rootpath / views.FOLDER, stem)
        return to_text(tested, files)
