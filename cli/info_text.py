"""A recording's description, as people read it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..engine.wording import count
from ..playback.model.command_lines import command_line
from .failure_text import crash_summary
from .text_view import ENDINGS

if TYPE_CHECKING:
    from ..playback.file.frames import TimedMessage
    from ..playback.tools.info import Info


def size_text(size: int) -> str:
    if size >= 1e6:
        return f"{size / 1e6:.1f} MB"
    return f"{size / 1e3:.1f} kB" if size >= 1e3 else f"{size} B"


def _trace(events: tuple[TimedMessage, ...]) -> list[str]:
    rows = [("frame", "time", "message", "entity", "associated", "player at")]
    for event in events:
        message, setting = event.message, event.message.setting
        names = (message.entity, setting.entity_type), (message.associated, setting.associated_type)
        named = ((name or "") + f" ({kind})" * bool(kind) for name, kind in names)
        at = "{:g}, {:g}".format(*setting.position) if setting.position else ""
        rows.append(
            (str(event.frame), f"{event.seconds:.2f}", message.type, next(named), next(named), at)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["", *(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)]


def info(found: Info) -> str:
    header = found.header
    timestep = f"{header.timestep:g} s" if header.timestep else "real"
    hash_seed = "not fixed" if header.hash_seed is None else header.hash_seed
    ending = (
        "none: the run was killed, or the file was cut"
        if found.ending is None
        else ENDINGS[found.ending]
    )
    state = "slim" if found.fields is None else f"{count(found.fields, 'field')} on the last frame"
    rows = {
        "game": header.game,
        "level": header.level,
        "frames": f"{found.frames} ({found.seconds:.2f} s), "
        + "not " * (not header.drawn)
        + "drawn",
        "end": crash_summary(found.crash) + f": {found.crash.message}" if found.crash else ending,
        "last clean": found.last_clean,
        "state": f"{state}, hash {found.hash}",
        "seed": f"{header.seed} (hash seed {hash_seed})",
        "timestep": timestep if header.game_class or header.forces_timestep else "the script's own",
        "size": f"{size_text(found.size)}, format {found.format}, rules {header.rules}",
        "made": f"{header.created} on {header.platform}",
        "versions": ", ".join(f"{name} {version}" for name, version in header.versions.items()),
        "code": count(len(found.code), "file") + f", build {header.build}" * bool(header.build),
        "messages": ", ".join(f"{kind} {n}" for kind, n in found.messages.items()) or "none",
        "arguments": command_line(header.arguments),
        "save files": ", ".join(
            f"{name} ({'absent' if size is None else size_text(size)})"
            for name, size in found.saves.items()
        ),
        "ignored": ", ".join(header.ignore),
        "not compared": f"\n{'':16}".join(
            f"{item.field} ({item.what}{f', {item.count} of them' * (item.count > 1)})"
            for item in found.uncompared
        )
        or "nothing",
    }
    lines = [found.recording, *(f"  {name:13} {text}" for name, text in rows.items() if text)]
    lines += (f"  {n:7}  {name}" for name, n in sorted((found.field_names or {}).items()))
    lines += _trace(found.trace) if found.trace else ()
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in found.warnings)])
