"""One audit hook for the backstops, which stop a call that has got past the shims."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Check = Callable[[str, tuple[Any, ...]], None]

#: What to call for each event.
_checks: dict[str, Check] = {}


@functools.cache
def _add_hook() -> None:
    """Adds the hook once, since it cannot be removed. It runs for every `id()`, so keep it fast."""
    checks = _checks

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in checks:
            checks[event](event, arguments)

    sys.addaudithook(hook)


@contextlib.contextmanager
def audited(events: Iterable[str], check: Check) -> Iterator[None]:
    _add_hook()
    before = {event: _checks.get(event) for event in events}
    _checks.update(dict.fromkeys(before, check))
    try:
        yield
    finally:
        for event, earlier in before.items():
            if earlier:
                _checks[event] = earlier
            else:
                del _checks[event]
