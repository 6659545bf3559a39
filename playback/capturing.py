"""What is compared in a run of a game that we host."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..engine import seeds
from ..engine.host import Host
from ..engine.own_files import places
from ..statediff.capture import Capture


def new_capture(
    host: Host,
    ignored: Iterable[str],
    extras: Mapping[str, object] | None = None,
    folders: tuple[Path, ...] = (),
) -> Capture:
    """`folders` also play the part of the game's."""
    named = seeds.global_generators() | dict(extras or {})
    return Capture(ignore=ignored, extras=named, places=places(host.folder, folders))
