"""Loads the C extension that writes and reads states. Each of its functions has a plain twin."""

import contextlib
from typing import Any

from ...statediff.capture.compiled import why_not

compiled: Any = None
if not why_not:
    with contextlib.suppress(ImportError):
        from . import _encoder

        compiled = _encoder
