"""Writes all of a night's reports."""

import json

from ..ledger import REPORTS, Ledger
from ..summary import Night
from .data import as_data
from .junit import junit
from .page import page
from .summary import summary


def write_reports(night: Night, ledger: Ledger) -> None:
    texts = page(night, ledger.folder), junit(night), json.dumps(as_data(night), indent=1)
    for name, text in zip(REPORTS, (*texts, summary(night)), strict=True):
        ledger.write(name, text.encode(errors="backslashreplace"))
