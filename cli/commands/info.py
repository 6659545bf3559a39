"""`sim info`: describes a recording without running its game."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ...engine.wording import count
from ...playback.file.exchanges import described
from ...playback.model.command_lines import command_line
from ...playback.model.paths import recording_path
from .. import text_view
from ..failure_text import crash_summary
from ..flags import flag
from ..json_view import crash, present
from ..terminal import print_result
from ..text_view import ENDINGS, size_text

if TYPE_CHECKING:
    from ...playback.file.frames import TimedMessage
    from ...playback.tools.info import Info


@click.argument("name")
@flag("fields", None, "List the fields that were compared.")
@flag("messages", None, "List each message, with its time and the player's position.")
def run(name: str, fields: bool, messages: bool, as_json: bool) -> None:
    """Describe a recording: its header, frames, messages, and what was not compared."""
    from ...playback.tools.info import read_info

    found = read_info(recording_path(name), fields, messages)
    print_result(to_json(found) if as_json else to_text(found))


def to_text(found: Info) -> str:
    header = found.header
    timestep = f"{header.timestep:g} s" if header.timestep else "real"
    hash_seed = "not fixed" if header.hash_seed is None else header.hash_seed
    no_ending = "none: the run was killed, or the file was cut"
    ending = no_ending if found.ending is None else ENDINGS[found.ending]
    state = "slim" if found.fields is None else f"{count(found.fields, 'field')} on the last frame"
    uncompared = f"\n{'':16}".join(map(text_view.uncompared, found.uncompared))
    rows = {
        "game": header.game,
        "level": header.level,
        "frames": f"{found.frames} ({found.seconds:.2f} s), {'not ' * (not header.drawn)}drawn",
        "end": crash_summary(found.crash) + f": {found.crash.message}" if found.crash else ending,
        "last clean": found.last_clean,
        "state": f"{state}, hash {found.hash}",
        "seed": f"{header.seed} (hash seed {hash_seed})",
        "timestep": timestep if header.game_class or header.forces_timestep else "the script's own",
        "size": f"{size_text(found.size)}, format {found.format}, rules {header.rules}",
        "made": f"{header.created} on {header.platform}, with {header.math} maths",
        "versions": ", ".join(f"{name} {version}" for name, version in header.versions.items()),
        "code": count(len(found.code), "file") + f", build {header.build}" * bool(header.build),
        "messages": ", ".join(f"{kind} {n}" for kind, n in found.messages.items()) or "none",
        "arguments": command_line(header.arguments),
        "save files": ", ".join(
            f"{name} ({'absent' if size is None else size_text(size)})"
            for name, size in found.saves.items()
        ),
        "outside": f"\n{'':16}".join(map(described, found.traffic)),
        "ignored": ", ".join(header.ignore),
        "into": ", ".join(header.into),
        "not compared": uncompared or "nothing",
    }
    lines = [found.recording, *(f"  {name:13} {text}" for name, text in rows.items() if text)]
    lines += (f"  {n:7}  {name}" for name, n in sorted((found.field_names or {}).items()))
    lines += _message_table(found.trace) if found.trace else ()
    return "\n".join([*lines, *text_view.warnings(found.warnings)])


def _message_table(events: tuple[TimedMessage, ...]) -> list[str]:
    rows = [("frame", "time", "message", "entity", "associated", "player at")]
    for event in events:
        message, setting = event.message, event.message.setting
        names = (message.entity, setting.entity_type), (message.associated, setting.associated_type)
        named = ((name or "") + f" ({kind})" * bool(kind) for name, kind in names)
        at = "{:g}, {:g}".format(*setting.position) if setting.position else ""
        rows.append(
            (str(event.frame), f"{event.seconds:.2f}", message.type, next(named), next(named), at)
        )
    return ["", *text_view.table(rows)]


def to_json(found: Info) -> dict[str, Any]:
    header = found.header
    return present(
        result="ok",
        game=header.game,
        frames=found.frames,
        hash=found.hash,
        recording=found.recording,
        truncated=found.ending is None,
        last_clean=found.last_clean,
        rules=header.rules,
        crash=crash(found.crash),
        level=header.level,
        seed=header.seed,
        hash_seed=header.hash_seed,
        ending=found.ending,
        timestep=header.timestep or "real",
        seconds=found.seconds,
        drawn=header.drawn,
        format=found.format,
        size=found.size,
        fields=found.fields,
        messages=found.messages,
        trace=None if found.trace is None else [*map(_message_json, found.trace)],
        field_names=found.field_names,
        saves=found.saves or None,
        outside=tuple(map(asdict, found.traffic)),
        arguments=header.arguments,
        pixels=header.pixels or None,
        slim=header.slim or None,
        code=found.code,
        build=header.build,
        versions=header.versions,
        platform=header.platform,
        math=header.math,
        math_fingerprints=header.math_fingerprints or None,
        created=header.created,
        ignored=header.ignore,
        into=header.into or None,
        uncompared=tuple(map(asdict, found.uncompared)),
        warnings=found.warnings,
    )


def _message_json(event: TimedMessage) -> dict[str, Any]:
    message, setting = event.message, event.message.setting
    return present(
        frame=event.frame,
        time=event.seconds,
        type=message.type,
        entity=present(name=message.entity, type=setting.entity_type) or None,
        associated=present(name=message.associated, type=setting.associated_type) or None,
        position=setting.position,
    )
