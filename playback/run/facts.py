"""Collects what is known of a run so far from its recording, its host and its listeners."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ...engine.host import Host
from ...engine.loading.coverage import Coverage
from ...engine.shims.variables import VariableWatch
from ...engine.wording import shown_path
from ..file.destination import last_clean
from ..file.recording import Recording
from ..model.documents import Header
from ..model.settings import Settings
from . import environment
from .driver import Driver
from .inspector import Inspector
from .outcome import FileFacts, ReplayFacts, RunFacts
from .quit_keys import LastPresses
from .recorder import Recorder
from .setup_warnings import NO_HASH_SEED, into_warnings
from .verifier import Verifier


@dataclass(frozen=True, slots=True, kw_only=True)
class LoadedRun:
    """The parts of a run that exist only once the game is loaded."""

    host: Host
    header: Callable[[], Header]
    ignored: tuple[str, ...]
    variables: VariableWatch
    inspector: Inspector
    recorder: Recorder | None
    verifier: Verifier | None
    last_presses: LastPresses | None
    coverage: Coverage | None


class FactCollector:
    def __init__(
        self,
        settings: Settings,
        driver: Driver[Any],
        recording: Recording | None,
        warnings: list[str],
    ) -> None:
        self._settings, self._driver, self._recording = settings, driver, recording
        self.warnings, self.hash_seed = warnings, environment.hash_seed()
        #: The recording's save files that the game is given in place of those on the disk.
        self.saves: dict[str, bytes | None] = {}
        self._played = FileFacts()
        if recording:
            self.saves = {n: x for n, x in recording.saves.items() if n not in settings.unstored}
            is_truncated = None if recording.damage else recording.ending is None
            file = recording.file
            self._played = FileFacts(file.name, is_truncated, last_clean(file.path))
            self.warnings += _recording_warnings(recording, settings)

    def collect(self, run: LoadedRun | None, is_over: bool = False) -> RunFacts:
        settings, recording = self._settings, self._recording
        has_recorded = bool(run and run.recorder and run.recorder.has_started)
        replay = self._replay(run)
        warnings = [*self.warnings, *(run.inspector.warnings if run else ())]
        warnings += [NO_HASH_SEED] * bool(settings.record and self.hash_seed is None)
        warnings += into_warnings(settings, run.host.code if run and is_over else None)
        # A name that is empty or ends in a slash is a folder's.
        files = (n for n, x in self.saves.items() if x is not None and n and n[-1] != "/")
        facts = RunFacts(
            game=settings.game.name,
            seed=settings.seed,
            math=settings.math or "native",
            hash_seed=self.hash_seed,
            warnings=tuple(dict.fromkeys(warnings)),
            unread_saves=tuple(files),
            recorded_drawn=recording.header.drawn if recording else None,
            has_recorded=has_recorded,
            file=self._file(replay is not None, has_recorded, is_over),
            replay=replay or ReplayFacts(),
        )
        return _with_game(facts, run, is_over) if run else facts

    def _file(self, is_replay: bool, has_recorded: bool, is_over: bool) -> FileFacts:
        if is_replay:
            is_rewritten = has_recorded and is_over
            return self._played._replace(truncated=False) if is_rewritten else self._played
        if not (has_recorded and (path := self._settings.record)):
            return FileFacts()
        if self._driver.has_temporary_recording:
            return FileFacts(truncated=not is_over)
        return FileFacts(shown_path(path), not is_over, last_clean(path))

    def _replay(self, run: LoadedRun | None) -> ReplayFacts | None:
        """None unless this is a replay. After a hand-over to the monkey it is a run of its own."""
        recording, verifier = self._recording, run.verifier if run else None
        is_handed_over = self._settings.monkey and not (verifier and verifier.divergence)
        if recording is None or is_handed_over or self._driver.borrows_input:
            return None
        if not (run and verifier):
            return ReplayFacts(recording.frames, recording.crash)
        return ReplayFacts(
            recording.frames,
            recording.crash,
            verifier.divergence,
            verifier.compared,
            environment.changes(
                recording,
                run.host.code,
                run.header().build,
                with_maths=bool(verifier.divergence or recording.crash),
                variables=run.variables,
                unstored=self._settings.unstored,
            ),
            verifier.spread(),
        )


def _recording_warnings(recording: Recording, settings: Settings) -> list[str]:
    found = [recording.damage] if recording.damage else []
    if not settings.monkey:
        if (settings.frames or 0) > recording.inputs:
            found.append(f"-frames={settings.frames} is more than the recording has.")
        found += recording.warnings  # which a match must not hide
    return found


def _with_game(facts: RunFacts, run: LoadedRun, is_over: bool) -> RunFacts:
    coverage = run.coverage if is_over else None
    functions = coverage.functions() if coverage else []
    return replace(
        facts,
        level=run.host.level,
        drawn=run.host.is_drawn,
        ignored=run.ignored,
        uncompared=tuple(run.inspector.uncompared.values()),
        unreached=coverage.unreached(functions) if coverage else None,
        functions=len(functions),
        suspects=run.last_presses.suspects() if is_over and run.last_presses else (),
        has_reached_out=run.host.exchanges.live.has_reached_out,
    )
