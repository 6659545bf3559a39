"""A divergence, how it spreads, and a crash, as text."""

from collections.abc import Iterator, Sequence

from ..engine.crash import Crash
from ..engine.wording import count, step_lines
from ..playback.model.command_lines import command_line
from ..playback.model.results import Divergence, Result, Spread
from ..statediff import Difference
from ..statediff.graph import Text
from ..statediff.labels import value_text

_DIFFERENCES_SHOWN = 10
_WIDEST_VALUE, _WIDEST_FIELD = 48, 70
_INPUT = "input on that frame"
_SPREAD_SHOWN = 16


def failure(replay: Result, condition: str | None = None) -> Iterator[str]:
    """Yields how a replay failed, and the run condition that it needs in order to fail."""
    if replay.divergence:
        yield from divergence(replay.divergence, replay.recorded_frames)
    elif replay.crash:
        yield from crash(replay.crash)
    elif replay.recorded_crash:
        what = crash_summary(replay.recorded_crash)
        yield f"DESYNC of a crash: the recording ends in {what}, and this replay survives"
    if condition:
        yield f"  A plain playback does not show this. It needs one change: {condition}."


def crash_summary(crash: Crash) -> str:
    place = f" ({crash.file}:{crash.line})" if crash.file else ""
    return f"{crash.type} on frame {crash.frame}{place}"


def crash(crash: Crash) -> Iterator[str]:
    word, kind = ("HANG", "") if crash.is_hang else ("CRASH", f" {crash.type}:")
    when = f"at frame {crash.frame}" if crash.frame else "at frame 0 (set-up)"
    yield f"{word} {when}:{kind} {crash.message}".removesuffix(": ")
    yield from (f"  {line}" for line in crash.traceback.splitlines())


def steps(actions: Sequence[object], most: int) -> Iterator[str]:
    return (f"  {line}" for line in step_lines(actions, most, ", which -json lists"))


def divergence(found: Divergence, total: int | None) -> Iterator[str]:
    yield f"DESYNC at frame {found.frame} of {total} ({found.seconds:.2f} s)"
    yield from differences(found)
    verb, action = ("differs", "pass") if found.is_complete else ("may differ", "record again with")
    for each in found.libraries:
        flags = command_line(f"-ignore={pattern}" for pattern in each.ignore)
        yield f"  Private state of the library {each.library} {verb}."
        yield f"  If your game does not depend on it, {action} {flags}"


def differences(
    found: Divergence, sides: tuple[str, str] = ("recorded", "replayed"), with_input: bool = True
) -> Iterator[str]:
    rows = [_row(difference) for difference in found.differences[:_DIFFERENCES_SHOWN]]
    widths = [max((len(row[column]) for row in rows), default=0) for column in range(3)]
    widths[0] = max(widths[0], len(_INPUT))
    for row in rows:
        field, recorded, replayed = (
            text.ljust(width) for text, width in zip(row, widths, strict=False)
        )
        yield f"  {field}   {sides[0]} {recorded}   {sides[1]} {replayed}   {row[3]}".rstrip()
    if found.count > len(rows):
        yield f"  and {found.count - len(rows)} more"
    if not found.is_complete:
        yield from _suspects(found)
    if found.frame and with_input:
        yield f"  {_INPUT.ljust(widths[0])}   {', '.join(found.input) or 'none'}"


def changed_values(found: Divergence, sides: tuple[str, str]) -> Iterator[str]:
    """Yields how one version of a game differs from another, for `sim update` and `sim bisect`."""
    yield f"  values first differ on frame {found.frame}:"
    yield from (f"  {line}" for line in differences(found, sides))


def _suspects(found: Divergence) -> Iterator[str]:
    more = "More may differ" if found.count else "More differs"
    where = " Look among these, likeliest first:" * bool(found.suspects)
    yield f"  {more} than a slim recording can name.{where}"
    for each in found.suspects[:_DIFFERENCES_SHOWN]:
        yield f"    {each.field}" + f"   ({each.count} fields)" * (each.count > 1)
    if rest := sum(each.count for each in found.suspects[_DIFFERENCES_SHOWN:]):
        yield f"    and {count(rest, 'more field')}"


def _row(found: Difference) -> tuple[str, str, str, str]:
    note = "" if found.change == "changed" else f"({found.change})"
    if found.ulps is not None:
        ulps = f"{found.ulps:,}" if found.ulps < 10**6 else f"{found.ulps:.1e}"
        note = f"(off by {found.distance:.3g}, {ulps} ulp)"
    texts = [value_text(found.recorded), value_text(found.replayed)]
    # Long values are shown from just before the first character that differs.
    start = max(0, _common_length(*texts) - _WIDEST_VALUE // 3)
    recorded, replayed = (
        _excerpt(text, start if max(map(len, texts)) > _WIDEST_VALUE else 0) for text in texts
    )
    field = found.field
    if len(field) > _WIDEST_FIELD:
        field = f"{field[: _WIDEST_FIELD // 2]}...{field[-_WIDEST_FIELD // 2 :]}"
    return field, recorded, replayed, note


def short_value(value: object) -> str:
    return str(value) if type(value) is Text else _excerpt(value_text(value), 0)


def _common_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def _excerpt(text: str, start: int) -> str:
    end = start + _WIDEST_VALUE
    return "..." * (start > 0) + text[start:end] + "..." * (len(text) > end)


def spread(rows: Sequence[Spread], last_frame: int) -> Iterator[str]:
    """Yields rows at growing intervals, and those where the divergence heals or comes back."""
    turns = [n for n in range(1, len(rows)) if bool(rows[n].count) != bool(rows[n - 1].count)]
    spaced = (round(len(rows) ** (n / (_SPREAD_SHOWN - 1))) - 1 for n in range(_SPREAD_SHOWN))
    shown = range(len(rows)) if len(rows) <= _SPREAD_SHOWN else {*spaced, *turns[:_SPREAD_SHOWN]}
    yield f"  {'frame':>7} {'fields':>7}   largest error"
    for row in (rows[n] for n in sorted(shown)):
        what = f"{row.largest[1]:<9.3g} {row.largest[0]}" if row.largest else ""
        what = what or (f"{'-':9} {''.join(row.fields[:1])}" if row.count else "healed")
        number = f"{row.count}{'+' * (not row.is_complete)}"
        yield f"  {row.frame:7} {number:>7}   {what}".rstrip()
    last, widest = rows[-1], max(rows, key=lambda row: row.count)
    if last.count:
        yield f"  It has not healed by frame {last_frame}. " + (
            f"It is widest on frame {widest.frame}, with {count(widest.count, 'field')}."
            if all(row.is_complete for row in rows)
            else "A + marks where more differ than a slim recording can count."
        )
    else:
        yield f"  It heals on frame {last.frame}, and matches from there to frame {last_frame}."
