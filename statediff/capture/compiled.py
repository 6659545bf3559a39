"""Loads the C extension, or says why it is not in use."""

import os
from importlib import import_module
from typing import Any

walker: Any = None
#: None while the extension is in use.
why_not: str | None = None

try:
    if os.environ.get("SIMREPLAY_PLAIN"):
        why_not = "SIMREPLAY_PLAIN is set"
    else:
        walker = import_module("._walker", __package__)
except ImportError as error:
    why_not = f"its C extension cannot be loaded ({error})"
