"""The runs of the sync test: the original, a rollback, and a player who joins late."""

import contextlib
import filecmp
import pickle
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....engine.crash import GameCrashedError
from ....engine.host import Options
from ....engine.loading.own_code import OwnCode
from ....engine.outside_state import OutsideState
from ....engine.patches import Patches, when_imported
from ....engine.run import Listener, Source, Step
from ....statediff import Snapshot
from ...run.driver import OverlayDriver, RunContext, no_capture
from ..run_conditions import start_overlay_from
from ..tracing.loose import LooseState
from ..tracing.trace import TraceRequest
from ..tracing.tracer import Tracer
from .findings import Observed, SentSave
from .physics import VERTICES, PhysicsWatcher, StepLog
from .player import Player, Save, StopError
from .saving import Saver

_ANY_VERTICES = f"*{VERTICES}"  # which a copy lists from another corner
_BYTES_A_FRAME = 200_000  # of a snapshot: a larger world is saved on fewer frames


@dataclass(kw_only=True)
class SyncRun(OverlayDriver[Observed]):
    """Plays the recording straight through. A subclass saves and loads in its `scenario`."""

    borrows_input = True

    restore: str
    #: The first frame that can be saved, and the last to play.
    first: int
    frames: int | None
    #: The overlay to start from.
    files: Path | None = None
    #: What pymunk did in the original, and whether to give each step that result.
    steps: StepLog | None = None
    corrects_physics: bool = False
    #: The frame to trace, counted as `Finding.played` is. The run ends with it.
    traced: int | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        options = super().options(options, stack)
        assert options.disk.folder
        self._overlay, self._loose = options.disk.folder, None
        start_overlay_from(self.files, self._overlay)
        self._physics = PhysicsWatcher(self.steps, self.corrects_physics)

        def on_code(code: OwnCode) -> None:
            patches = Patches(stack, code.owns)
            stack.enter_context(when_imported("pymunk", lambda: self._physics.install(patches)))
            if self.traced and not self.first:  # a script's modules are part of its state
                self._loose = _LooseWithoutVertices(code, patches)

        return replace(options, on_code=on_code)

    def play(self, context: RunContext) -> bool:
        player = Player(context, self.restore, self._physics, self.frames)
        tracing = _Tracing(context, player, self.traced, self._loose)
        listeners = [player, tracing, *context.listeners]
        player.run = context.new_run(self._source(player), listeners, tracing.capture)

        def report() -> None:
            trace = tracing.tracer.finish() if tracing.tracer else None
            context.answer(replace(player.observed, steps=self._physics.log, trace=trace))

        try:
            if context.play(player.run, report):
                player.note_end()
        except GameCrashedError as error:
            player.note_crash(error.crash)
        finally:
            report()
        return False

    def _source(self, player: Player) -> Source:
        with contextlib.suppress(StopError):
            yield from player.play_to(self.first)
            yield from self.scenario(player)

    def scenario(self, player: Player) -> Source:
        yield from player.play_to(player.last)


@dataclass
class Probe(OverlayDriver[None]):
    """Sets a class game up and looks for its save and its load, so as to refuse a wrong name."""

    borrows_input = True

    restore: str

    def play(self, context: RunContext) -> bool:
        run = context.new_run(iter(()), [context.heartbeat], no_capture)
        context.play(run)
        Saver(self.restore, context.host, run.emit)
        return False


@dataclass(kw_only=True)
class Original(SyncRun):
    """Saves for the late joiners, and never loads."""

    #: When to save, as shares of the run's length; and where to keep the files of each save.
    shares: tuple[float, ...]
    folder: Path

    def scenario(self, player: Player) -> Source:
        yield from player.play_until_it_can_save()
        defined_at = player.run.frame
        start = max(1, defined_at)
        frames = {start + int(share * (player.last - start)) for share in self.shares}
        for frame in sorted(frame for frame in frames if frame < player.last):
            yield from player.play_to(frame)
            player.observed.saves.append(self._sent(player.save(), player.saver, defined_at))
        yield from player.play_to(player.last)

    def _sent(self, save: Save, saver: Saver, defined_at: int) -> SentSave:
        data, files = saver.packed(save.data, save.frame), self.folder / str(save.frame)
        if self._overlay.is_dir():
            shutil.copytree(self._overlay, files, symlinks=True, dirs_exist_ok=True)
        bookmark = b""
        with contextlib.suppress(Exception):  # the script has posted an event that holds anything
            bookmark = pickle.dumps(save.bookmark)
        return SentSave(
            save.frame, defined_at, data, save.snapshot.data, save.stack, bookmark, files
        )


@dataclass(kw_only=True)
class Rollback(SyncRun):
    """Each save is loaded once, before the next is made, so all saves may go to one file."""

    depth: int

    def scenario(self, player: Player) -> Source:
        yield from player.play_until_it_can_save()
        while player.run.frame < player.last:
            save = player.save()
            yield from player.play_to(save.frame + self.depth)
            if player.stack() == save.stack:  # no load can take a script back into its menu
                player.load(save)
                yield from player.play_to(save.frame + self.depth)
                player.note_kept(save)
            yield from player.play_to(
                save.frame + self.depth + save.snapshot.size // _BYTES_A_FRAME
            )


@dataclass(kw_only=True)
class LateJoin(SyncRun):
    """It never saves, since that could replace the file that it is to load."""

    sent: SentSave

    def scenario(self, player: Player) -> Source:
        sent = self.sent
        yield from player.play_to(sent.defined_at)
        while player.stack() != sent.stack:  # a script must first get past its menu
            if player.run.frame >= min(sent.frame, player.last):
                return
            yield from player.play_to(player.run.frame + 1)
        self._put_files_back()
        data, bookmark = player.saver.unpacked(sent.data, sent.frame), pickle.loads(sent.bookmark)
        player.load(Save(sent.frame, data, Snapshot.of(sent.snapshot), None, sent.stack, bookmark))
        yield from player.play_to(player.last)

    def _put_files_back(self) -> None:
        """Undoes an autosave of the first frames. It writes in place, as a file may be open."""
        overlay = self._overlay.resolve()
        for sent in self.sent.files.glob("*/**/*"):  # the overlay's own log is at the top
            own = overlay / sent.relative_to(self.sent.files)
            if sent.is_symlink() or not sent.is_file() or own.resolve() != own:
                continue  # a link may lead to the user's real files
            if not (own.is_file() and filecmp.cmp(sent, own, shallow=False)):
                own.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(sent, own)


class _LooseWithoutVertices(LooseState):
    def capture(
        self, ignored: Sequence[str], outside: OutsideState | None, packages: Iterable[str] = ()
    ) -> Callable[[object], Snapshot]:
        return super().capture((*ignored, _ANY_VERTICES), outside, packages)


class _Tracing(Listener):
    """A frame may be played twice, so the tracer is made only when its turn has come."""

    def __init__(
        self, context: RunContext, player: Player, traced: int | None, loose: LooseState | None
    ) -> None:
        self._context, self._player, self._traced, self._loose = context, player, traced, loose
        self._capture: Callable[[object], Snapshot] = context.capture
        self.tracer: Tracer | None = None
        player.on_frame = self._on_frame

    def _on_frame(self, number: int) -> None:
        if self.tracer:
            raise StopError
        if self._player.played == self._traced:
            ignored = (*self._player.ignored(), _ANY_VERTICES)
            request, host = TraceRequest(number), self._context.host
            self.tracer = Tracer(request, host, ignored, self._loose, self._capture)
            self.tracer.follow(self._player.run)
            self.tracer.start()
            self._capture = self.tracer.capture

    def before(self, step: Step) -> None:
        if self.tracer:
            self.tracer.before(step)

    def capture(self, state: object) -> Snapshot:
        return self._capture(state)
