"""Records a user's own loop."""

import contextlib
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from types import TracebackType

from ..engine import plain_data
from ..engine.crash import crash_from, is_clean_exit, is_interrupt
from ..engine.fingerprints import fingerprint
from ..engine.host import DEFAULT_TIMESTEP
from ..engine.inputs import Controls
from ..engine.own_files import name_within, owns
from ..engine.rules import CURRENT
from . import destination
from .documents import OWN_LOOP, Ending, Header, Note
from .own_loop import OwnLoop, main_file
from .paths import Name, recording_path
from .settings import as_patterns, check_patterns, check_timestep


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
        from . import surroundings
        from .recorder import Recorder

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
            hash_seed=surroundings.hash_seed(),
            drawn=False,
            ignore=ignored,
            code=self._fingerprints(),
            build=str(build) if build else surroundings.git_commit(self._folder),
            versions=surroundings.versions(),
            platform=surroundings.this_platform(),
            created=surroundings.now(),
            slim=bool(slim),
            rules=CURRENT,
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
        """Call it after each update. It gives the frame's hash, for peers to compare."""
        found = super().end_frame(state)
        if self._capturer.found_opaque():
            from ..statediff.survey import Survey

            listed = Survey(self._last.data).uncompared(self._capturer.walker.dropped_weak)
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
