"""A loop that `sim` cannot drive, such as a server's: the user begins and ends its frames."""

import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..engine import UsageError
from ..engine.crash import crash_from, is_clean_exit, is_interrupt
from ..engine.host import DEFAULT_TIMESTEP
from ..engine.input import plain_data
from ..engine.input.inputs import Controls
from ..engine.loading.fingerprints import fingerprint
from ..engine.loading.own_files import name_within, owns, places
from ..engine.loading.spec import OWN_LOOP
from ..engine.loading.user_folders import user_folders
from ..engine.rules import CURRENT
from ..engine.run import Listener, Run, Source
from ..statediff import Snapshot, StateError
from ..statediff.layout import FORMAT
from ..statediff.origins import at_home, pinned
from ..statediff.relocation import KnownPaths
from .file import destination
from .file.recording import Recording
from .model.documents import Ending, Header, Note
from .model.paths import Name, recording_path
from .model.results import Divergence
from .model.settings import as_patterns, check_patterns, check_timestep

_FIELDS_TOLD = 5
_NOT_PORTABLE = "The recording was made with portable maths. Call portable_math() before set-up."


def main_file() -> Path | None:
    file = getattr(sys.modules["__main__"], "__file__", None)
    return Path(file).resolve() if file else None


class OwnLoop:
    """What recording and playback share: one `Run`, and the order in which it may be called."""

    def __init__(
        self, state: object, ignore: tuple[str, ...], homes: Iterable[str], format: int = FORMAT
    ) -> None:
        from ..statediff.capture import capture_for

        main = main_file()
        self._folder = main.parent if main else Path.cwd()
        paths = KnownPaths(user_folders())
        self._capturer = capture_for(
            format, ignore=ignore, places=places(self._folder), paths=paths
        )
        # The same classes are the script's own in one program, and imported in another.
        self._homes = [type(state).__module__, *homes]
        self._stack = contextlib.ExitStack()
        self._is_open, self._is_in_frame = True, True
        self._last = Snapshot.of(b"")

    def _start(self, state: object, source: Source, listener: Listener) -> None:
        self._run = Run(source, self._capture, [listener])
        self.end_frame(state)

    def _capture(self, state: object) -> Snapshot:
        with contextlib.ExitStack() as stack:
            for module in self._homes:
                stack.enter_context(at_home(module))
            try:
                self._last = self._capturer(state)
            except StateError as error:
                raise UsageError(str(error)) from None
        return self._last

    @property
    def frame(self) -> int:
        """The number of the frame under way, or of the one last finished."""
        return self._run.frame

    @property
    def hash(self) -> str:
        """The hash of the last finished frame's state."""
        return f"{self._last.hash:016x}"

    def _expect(self, in_frame: bool, wrong: str) -> None:
        if not self._is_open:
            raise UsageError("The recording has been closed.")
        if self._is_in_frame != in_frame:
            raise UsageError(wrong)

    def end_frame(self, state: object) -> str:
        """Call it after each update. Returns the frame's hash."""
        self._expect(True, "end_frame() was called twice for one frame. Begin the next one first.")
        self._run.end_frame(state)
        self._is_in_frame = False
        return self.hash

    def __enter__(self) -> Self:
        return self


@pinned("loop_recorder.LoopRecorder")
class LoopRecorder(OwnLoop):
    """Records the frames of your own loop. `state` is frame 0: the world after set-up.

    `game` names what is recorded, by default after the state's class. Bad input raises UsageError.
    """

    def __init__(
        self,
        name: Name,
        state: object,
        *,
        game: str | None = None,
        build: str | None = None,
        timestep: float = DEFAULT_TIMESTEP,
        ignore: Iterable[str] = (),
        slim: bool = False,
    ) -> None:
        from ..engine.maths import portable
        from .run import environment, maths
        from .run.recorder import Recorder

        path, ignored, main = recording_path(name), as_patterns(ignore), main_file()
        check_patterns("ignore", ignored)
        check_timestep(timestep)
        super().__init__(state, ignored, [main.stem] if main else [])
        header = Header(
            game=str(game or type(state).__qualname__),
            game_class=OWN_LOOP,
            game_stem=main.stem if main else "",
            game_fingerprint=None,
            level=None,
            seed=0,
            timestep=float(timestep),
            hash_seed=environment.hash_seed(),
            drawn=False,
            ignore=ignored,
            code=self._fingerprints(),
            build=str(build) if build else environment.git_commit(self._folder),
            versions=environment.versions(),
            platform=environment.this_platform(),
            created=environment.now(),
            slim=bool(slim),
            rules=CURRENT,
            format=FORMAT,
            math=portable.current(),
            math_fingerprints=maths.math_fingerprints(),
        )
        self._recorder = Recorder(path, lambda: header, lambda: None, 0, keeps_previous=True)
        self._given = Controls(), float(timestep)
        with contextlib.ExitStack() as stack:
            stack.enter_context(destination.claimed(path))
            self._start(state, iter(lambda: self._given, None), self._recorder)
            self._stack = stack.pop_all()

    def _fingerprints(self) -> dict[str, str]:
        modules = [m for name, m in [*sys.modules.items()] if not name.startswith("simreplay.")]
        files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
        found = {}
        for file in files:
            if isinstance(file, str) and file.endswith(".py") and owns(self._folder, file):
                with contextlib.suppress(OSError):
                    name = name_within(self._folder, file) or file
                    found[name] = fingerprint(Path(file).read_bytes())
        return found

    def begin_frame(self, input: object = None) -> None:
        """Call it before each update, with any plain data. That is on disk when it returns."""
        self._expect(False, f"Frame {self.frame} was begun, and not ended. Call end_frame(state).")
        self._given = Controls(data=plain_data.to_json(input)), self._given[1]
        self._run.begin_frame()
        self._is_in_frame = True

    def end_frame(self, state: object) -> str:
        """Call it after each update. Returns the frame's hash, for peers to compare."""
        found = super().end_frame(state)
        if self._capturer.found_opaque:
            self._capturer.found_opaque = False
            from ..statediff.compare.survey import SnapshotSurvey

            listed = SnapshotSurvey(self._last.data).uncompared(self._capturer.dropped_weak)
            self._recorder.note(Note(uncompared=tuple(listed)))
        return found

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        """An exception that ends the block is noted as the recording's crash."""
        if not self._is_open:
            return
        ending: Ending = "interrupted" if is_interrupt(error) else "frames"
        crash = None
        if error and not (is_interrupt(error) or is_clean_exit(error)):
            ending, crash = "crashed", crash_from(error, self.frame, partial(owns, self._folder))
        self._is_open = False
        with self._stack:
            self._recorder.close(ending, crash)


class DivergedError(Exception):
    """A replayed frame is not the recorded one."""

    def __init__(self, divergence: Divergence) -> None:
        lines = [f"The replay leaves its recording on frame {divergence.frame}."]
        lines += (
            f"  {each.field}: recorded {each.recorded!r}, replayed {each.replayed!r}"
            for each in divergence.differences[:_FIELDS_TOLD]
        )
        if not divergence.is_complete:
            among = ", ".join(each.field for each in divergence.suspects[:_FIELDS_TOLD])
            hint = f" Look among: {among}" if among else ""
            lines.append(f"  More differs than a slim recording can name.{hint}")
        super().__init__("\n".join(lines))
        self.divergence = divergence

    def __reduce__(self) -> tuple[Any, ...]:
        return DivergedError, (self.divergence,)


@pinned("loop_playback.LoopPlayback")
class LoopPlayback(OwnLoop):
    """Iterate over it for each frame's recorded input, and call `end_frame` after each update.

    `state` is frame 0. The first frame that differs raises DivergedError.
    """

    def __init__(self, name: Name, state: object, *, ignore: Iterable[str] = ()) -> None:
        from .run.comparer import FrameComparer
        from .run.verifier import Verifier

        ignored = as_patterns(ignore)
        check_patterns("ignore", ignored)
        with contextlib.ExitStack() as stack:
            recording = stack.enter_context(contextlib.closing(Recording(recording_path(name))))
            header = recording.header
            if not header.is_own_loop:
                raise UsageError(
                    f"{recording.file.name} was recorded by sim, and not by a LoopRecorder.\n"
                    "Replay it with sim -playback."
                )
            recording.check_has_frames()
            if header.math == "portable":  # set-up has run already, so it is too late to follow it
                from ..engine.maths import portable

                if portable.current() == "native":
                    warnings.warn(_NOT_PORTABLE, RuntimeWarning, stacklevel=2)
            super().__init__(state, header.ignore, [header.game_stem], header.format)
            comparer = FrameComparer(recording, header.ignore + ignored)
            self._verifier = Verifier(recording, comparer, lambda: None)
            self._start(state, self._verifier.source(), self._verifier)
            self._stack = stack.pop_all()

    def __iter__(self) -> Iterator[Any]:
        while True:
            self._expect(False, f"Frame {self.frame} was not compared. Call end_frame(state).")
            step = self._run.begin_frame()
            if step is None:
                return self.close()
            self._is_in_frame = True
            yield step.inputs.controls.loop_input()

    def end_frame(self, state: object) -> str:
        """Call it after each update. Returns the frame's hash, or raises DivergedError."""
        found = super().end_frame(state)
        if self._verifier.divergence:
            raise DivergedError(self._verifier.divergence)
        return found

    def close(self) -> None:
        self._is_open = False
        self._stack.close()

    def __exit__(self, kind: object, *_: object) -> None:
        is_dropped = self._is_open and self._is_in_frame and kind is None
        self.close()
        if is_dropped:
            raise UsageError(f"Frame {self.frame} was not compared. Call end_frame(state).")
