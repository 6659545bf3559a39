"""The Python API. It runs in the caller's process, prints nothing, and returns values."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from ..engine import UsageError
from ..engine.host import Render
from ..engine.loading.spec import GameSpec
from ..engine.maths import Math
from ..engine.wording import shown_path
from .model.paths import Name, recording_path
from .model.results import Divergence, Result
from .model.settings import Settings, Writes, as_patterns
from .process.launch import InProcess, finished, launch

if TYPE_CHECKING:
    from .tools.show import RecordedValues, Row


def record(
    game: type | str,
    name: Name,
    *,
    frames: int,
    level: str | None = None,
    seed: int | None = None,
    timestep: float | None = None,
    monkey: bool = True,
    render: Render = "no",
    ignore: Iterable[str] = (),
    into: Iterable[str] = (),
    slim: bool = False,
    sync: bool = False,
    writes: Writes | None = None,
    math: Math = "native",
) -> Result:
    """Plays a game, given as a class or as for `-game`, and writes the recording `name`.

    A crash of the game is a result. Bad input raises UsageError.
    """
    settings = Settings(
        game=_spec(game),
        record=recording_path(name),
        frames=frames,
        level=level,
        seed=seed,
        timestep=timestep,
        monkey=monkey,
        slim=slim,
        sync=sync,
        math=math,
        writes=writes,
        render=render,
        ignore=as_patterns(ignore),
        into=tuple(dict.fromkeys(as_patterns(into))),
    )
    return _run(settings)


def verify(
    game: type | str,
    name: Name,
    *,
    frames: int | None = None,
    render: Render | None = None,
    ignore: Iterable[str] = (),
    writes: Writes | None = None,
    live: bool = False,
) -> Result:
    """Replays a recording. The result is "match", "diverged" or "crashed"."""
    settings = Settings(
        game=_spec(game),
        playback=recording_path(name),
        frames=frames,
        render=render,
        writes=writes,
        live=live,
        ignore=as_patterns(ignore),
    )
    return _run(settings)


def diff(first: Name, second: Name, *, ignore: Iterable[str] = ()) -> Divergence | None:
    """Where two recordings first differ in input, state or length. `first` is `recorded`."""
    from .tools.diff import DiffScope, compare_recordings

    paths, scope = (
        (recording_path(first), recording_path(second)),
        DiffScope(ignore=as_patterns(ignore)),
    )
    return compare_recordings(*paths, scope, any_games=True).divergence


class OpenRecording:
    """What `open_recording` returns. Close it, or use it in a `with` block."""

    def __init__(self, values: "RecordedValues") -> None:
        self._values = values
        #: The number of its last frame. Frame 0 is the state after set-up.
        self.frames = values.recording.frames

    def rows(self, *patterns: str, first: int = 0, last: int | None = None) -> list["Row"]:
        """Each frame, and a dict of the values of the fields that the patterns cover."""
        shown = self._values.show(patterns, first, last)
        return [row._replace(values=row.values.copy()) for row in shown.rows]

    def close(self) -> None:
        self._values.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_recording(name: Name, game: type | str | None = None) -> OpenRecording:
    """Opens a recording to read its values. Only a slim one needs `game`, to replay it."""
    from .tools.show import RecordedValues

    path = recording_path(name)

    def settings() -> Settings:
        if game is None:
            raise UsageError(f"{shown_path(path)} is slim, and holds no values. Pass its game too.")
        return Settings(game=_spec(game), playback=path)

    return OpenRecording(RecordedValues(path, settings))


def _run(settings: Settings) -> Result:
    return finished(launch(settings, None, InProcess()).result)


def _spec(game: type | str) -> GameSpec:
    if not isinstance(game, type | str):
        raise UsageError(
            f"Pass the game's class, or 'file.py:Class', and not a {type(game).__name__}."
        )
    return GameSpec.parse(game) if isinstance(game, str) else GameSpec.of(game)
