"""Loose state: what a class game keeps in its modules and classes, where it is not compared."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType

from ....engine.host import Host
from ....engine.hosts.script.state import ScriptState
from ....engine.loading.own_code import OwnCode
from ....engine.outside_state import OutsideState
from ....engine.patches import Patches
from ....statediff import Snapshot, StateError
from ....statediff.capture import Capture
from ....statediff.compare.comparison import compare
from ....statediff.namespaces import LastVariables
from ...run.driver import RunContext

_LABEL = "<loose>"
_MOST_DIFFERENCES = 20_000
_AT_LEAST_EVERY = 512  # frames


class LooseState:
    """It must be created before the game is imported."""

    def __init__(self, code: OwnCode, patches: Patches) -> None:
        self._state, self._variables = ScriptState(code, patches, "__main__"), LastVariables()
        self._code, self._stack = code, patches.stack
        self._state.install()

    def capture(
        self, ignored: Sequence[str], outside: OutsideState | None, packages: Iterable[str] = ()
    ) -> Callable[[object], Snapshot]:
        """Returns a function that snapshots a state with all that the modules and classes hold.

        The modules of these installed `packages` count too, if they have been imported.
        """
        code = _imported(self._code, {*packages})
        states = self._state, ScriptState(code, Patches(self._stack, code.owns), "__main__")

        def extras() -> dict[str, object]:
            return {**(outside.variables() if outside else {}), f".{_LABEL}": self._variables}

        capture = Capture(ignore=ignored, extras=extras, owns=code.owns)

        def look(state: object) -> Snapshot:
            for each in states if code.loaded else states[:1]:
                with contextlib.closing(each):
                    self._variables.update(each.gather(None))
            return capture(state)

        return look

    @property
    def namespaces(self) -> tuple[str, ...]:
        return tuple(label[1:] for label in self._variables)


def _imported(own: OwnCode, packages: set[str]) -> OwnCode:
    """Code that owns these packages too, and lists as loaded only their modules."""
    specs = (getattr(sys.modules.get(name), "__spec__", None) for name in sorted(packages))
    code = OwnCode(own.folder, [spec for spec in specs if spec and spec.name not in own.loaded])
    code.packages += own.packages
    code.loaded = {
        name: module
        for name, module in sorted(sys.modules.items())
        if name.partition(".")[0] in packages and type(module) is ModuleType
        if name not in own.loaded
    }
    return code


def plain_name(field: str) -> str:
    return field.removeprefix(f"{_LABEL}.")


def variable_of(field: str, namespaces: Iterable[str]) -> str | None:
    """The variable of a module or class that a field is in, as `game.Enemy.count`."""
    if not field.startswith(_LABEL):
        return None
    name = plain_name(field)
    home = max((space for space in namespaces if name.startswith(f"{space}.")), key=len, default="")
    found = re.match(r"\.\w+", name[len(home) :])
    return home + found[0] if home and found else None


class LooseWatcher:
    """Finds the variables that change, from a snapshot before set-up and ever fewer after it."""

    def __init__(
        self, loose: LooseState, context: RunContext, capture: Callable[[object], Snapshot]
    ) -> None:
        self._loose, self._capture = loose, capture
        self._capture_all = loose.capture(context.ignored, context.host.outside)
        self._changed: dict[str, None] = {}
        self._frame = 0
        self._last: Snapshot | None = None
        self._capture_loose, self._loose_hash = loose.capture(context.ignored, None), 0
        self._look(None)

    def capture(self, state: object) -> Snapshot:
        frame, self._frame = self._frame, self._frame + 1
        if frame & (frame - 1) == 0 or frame % _AT_LEAST_EVERY == 0:
            self._look(state)
        return self._capture(state)

    def finish(self, host: Host) -> tuple[str, ...]:
        # After a crash `state()` may fail too.
        with contextlib.suppress(Exception), host.state_now(sys._getframe()) as state:
            self._look(state)
        return tuple(sorted(self._changed))

    def _look(self, state: object) -> None:
        with contextlib.suppress(StateError):
            # To compare is slow, so first see whether anything has changed besides the state.
            before, self._loose_hash = self._loose_hash, self._capture_loose(None).hash
            now = self._capture_all(state)
            if self._last and before != self._loose_hash:
                found = compare(now.data, self._last.data, limit=_MOST_DIFFERENCES).differences
                names = (variable_of(each.field, self._loose.namespaces) for each in found)
                self._changed |= dict.fromkeys(filter(None, names))
            self._last = now
