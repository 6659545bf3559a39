"""A pack, two recordings' comparison, a viewing and a video, as JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .json_view import crash, divergence, present

if TYPE_CHECKING:
    from ..playback.tools.diff import Compared
    from ..playback.tools.pack import PackResult
    from ..playback.viewer.video import Exported
    from ..playback.viewer.viewer import Viewed


def packed(made: PackResult) -> dict[str, Any]:
    return present(
        result="ok",
        game=made.game,
        frames=made.frames,
        recording=made.pack,
        size=made.size,
        saves=made.saves,
        report=made.report,
        warnings=made.warnings,
    )


def compared(found: Compared) -> dict[str, Any]:
    parted = found.divergence and divergence(found.divergence)
    return present(
        result=found.result,
        game=found.game,
        frames=found.frames,
        recordings=[{"recording": side.recording, "frames": side.frames} for side in found.sides],
        divergence=parted and parted | present(kind=found.kind, state_frame=found.state_frame),
        changes=found.changes,
        only=found.scope.only,
        ignored=found.scope.ignore,
        uncompared=tuple(map(asdict, found.uncompared)),
    )


def viewed(found: Viewed) -> dict[str, Any]:
    return present(
        result="ok",
        game=found.game,
        frames=found.frame,
        hash=found.hash,
        takeovers=tuple(each.recording for each in found.takeovers),
        divergence=found.divergence and divergence(found.divergence),
    )


def exported(made: Exported) -> dict[str, Any]:
    return present(
        result="ok",
        game=made.game,
        video=made.video,
        frames=made.last - made.first + 1,
        **{"from": made.first, "to": made.last},
        pictures=made.pictures,
        size=made.size,
        divergence=made.divergence and divergence(made.divergence),
        crash=crash(made.crash),
        warnings=made.warnings,
    )
