"""The flags, text and JSON of one part of `sim check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .flags import FLOAT, flag, together

if TYPE_CHECKING:
    from ..playback.diagnosis.rates.rate_test import RateOptions, RateTest

options = together(
    flag("rates", "30,60,144", "Also play at these frame rates, and compare."),
    flag(
        "tolerance", "SHARE", "How much of its range a field may differ. Default 0.1.", type=FLOAT
    ),
)


def asked(table: dict[str, Any], flags: dict[str, Any]) -> RateOptions:
    """Pops its flags. They override `table`, which is [tool.sim.check]."""
    from ..playback.diagnosis.rates.rate_test import RateOptions

    flags.pop("rates")
    return RateOptions((), flags.pop("tolerance"))


def lines(found: RateTest) -> list[str]:
    """What follows the table of rows: the failure in full, or a suggestion."""
    return []


def to_json(found: RateTest) -> dict[str, Any]:
    return {}
