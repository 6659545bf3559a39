"""The flags, text and JSON of `sim check -rates`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..engine.errors import UsageError
from . import failure_text, text_view
from .flags import FLOAT, flag, together
from .json_view import present

if TYPE_CHECKING:
    from ..playback.diagnosis.rates.rate_test import RateOptions, RateTest

_FIELDS_SHOWN = 6

options = together(
    flag("rates", "30,60,144", "Also play at these frame rates, and compare."),
    flag(
        "tolerance", "SHARE", "How much of its range a field may differ. Default 0.1.", type=FLOAT
    ),
)


def asked(table: dict[str, Any], flags: dict[str, Any]) -> RateOptions:
    """Pops -rates and -tolerance from `flags`. They override `table`, [tool.sim.check]."""
    from ..playback.diagnosis.rates.rate_test import DEFAULT_TOLERANCE, RateOptions

    text, tolerance = flags.pop("rates", None), flags.pop("tolerance", None)
    rates = table.get("rates", ()) if text is None else _rates(text)
    if tolerance is None:
        tolerance = table.get("tolerance", DEFAULT_TOLERANCE)
    elif not rates:
        raise UsageError("-tolerance is for -rates. Add -rates=30,60,144, or leave it out.")
    return RateOptions(tuple(sorted({*map(float, rates)})), float(tolerance))


def _rates(text: str) -> list[float]:
    """An empty text turns off the rates of pyproject.toml."""
    try:
        return [float(word) for word in text.split(",")] if text else []
    except ValueError:
        raise UsageError(
            f"-rates takes numbers with commas between them, and not {text!r}.\n"
            "Give frames a second, such as -rates=30,60,144."
        ) from None


def lines(found: RateTest) -> list[str]:
    """What follows the table of rows: the failure in full."""
    shown = ["", *_table(found)] if found.gaps else []
    for rate, crash in found.crashes[:1]:
        shown += ["", f"At {rate:g} frames a second:", *failure_text.crash(crash)]
    return shown


def _table(found: RateTest) -> list[str]:
    rows = [["field", "after", *(f"at {rate:g}" for rate in found.asked.rates), "apart by"]]
    for gap in found.gaps[:_FIELDS_SHOWN]:
        values = (f"{value:.5g}" for value in gap.values.values())
        apart = f"{gap.share:.0%} of {gap.low:.5g} to {gap.high:.5g}"
        rows.append([gap.field, f"{gap.cell * found.cell:.2f} s", *values, apart])
    return [
        f"FRAME RATE changes these by more than {found.asked.tolerance * 100:g}% of their range",
        *text_view.table(rows),
    ]


def to_json(found: RateTest) -> dict[str, Any]:
    if not found.cell:
        return {}
    fields = [
        {
            "field": gap.field,
            "seconds": gap.cell * found.cell,
            "values": [*gap.values.values()],
            "range": [gap.low, gap.high],
            "share": gap.share,
        }
        for gap in found.gaps
    ]
    return {
        "frame_rates": present(
            rates=found.asked.rates,
            tolerance=found.asked.tolerance,
            grid=found.cell,
            fields=fields,
            drifting=found.drifting,
            counters=found.counters,
            crashed_at=[rate for rate, _ in found.crashes],
        )
    }
