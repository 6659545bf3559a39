"""A kept recording as a pytest test."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from ..engine import UsageError
from ..playback.tools.golden import is_golden, replay_golden
from . import text_view
from .options import project_settings
from .terminal import harmless


class RecordingFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Playback.from_parent(self, name="playback")


class Playback(pytest.Item):
    def runtest(self) -> None:
        try:
            kept = replay_golden(replace(project_settings(self.path.parent), playback=self.path))
        except UsageError as error:
            raise pytest.fail.Exception(harmless(str(error)), pytrace=False) from None
        if kept.status == "failed":
            told = text_view.result(kept.run, [f"-game={kept.run.game}"])
            if kept.fresh:
                told = "It was made elsewhere, so its input was recorded again here.\n"
                told += text_view.summary(kept.run)
            elif kept.run.is_edited and not kept.run.crash:
                told += "\nIf the change was meant, run sim update."
            pytest.fail(harmless(told), pytrace=False)
        if kept.status == "not comparable":
            pytest.skip(harmless(f"not comparable: {kept.note}"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"playback of {self.path.name}"


def collect(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return RecordingFile.from_parent(parent, path=path) if is_golden(path) else None
