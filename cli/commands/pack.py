"""`sim pack`: makes a small zip file of a recording, for a bug report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.wording import count
from ...playback.model.paths import recording_path
from .. import options, text_view
from ..flags import flag
from ..json_view import present
from ..terminal import print_result, progress_bar
from ..text_view import size_text

if TYPE_CHECKING:
    from ...playback.tools.pack import PackResult


@flag("out", "FILE.zip", "Default: NAME.zip.")
@options.recording
def run(out: str | None, as_json: bool, **flags: Any) -> None:
    """Make a small zip file for a bug report: a slim recording, and a report to paste."""
    from ...playback.tools.pack import pack

    source = recording_path(options.take_recording(flags))
    path = options.out_path(out, f"{source.stem}.zip", "a file's name, such as bug.zip")
    with progress_bar() as show:
        made = pack(source, path, show)
    print_result(to_json(made) if as_json else to_text(made))


def to_text(made: PackResult) -> str:
    lines = [
        f"Packed {count(made.frames, 'frame')} of {made.game} to {made.pack} "
        f"({size_text(made.size)})",
        "  Attach it to the bug report, and paste in the report.md that it holds.",
        *[f"  save files inside: {', '.join(made.saves)}"] * bool(made.saves),
        *text_view.warnings(made.warnings),
        text_view.next_line("info", made.pack),
    ]
    return "\n".join(lines)


def to_json(made: PackResult) -> dict[str, Any]:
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
