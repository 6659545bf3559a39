"""State that the game's own objects need not lead to: global generators and libraries' globals."""

from collections.abc import Callable

from .generators import GlobalGenerators
from .loading.library_state import LibraryState
from .loading.own_code import OwnCode


class OutsideState:
    """A host calls `look` before it ends each frame."""

    def __init__(self, code: OwnCode, generators: GlobalGenerators, format: int) -> None:
        self.format, self.generators, self._libraries = format, generators, LibraryState(code)
        self.look = self._libraries.look if format > 1 else lambda _: None
        #: Whether the global generators count as state.
        self.has_generators = True
        #: Gives the part of the state that the host's `deciding_fields` name, if it has any.
        self.outputs: Callable[[], object] | None = None

    def variables(self) -> dict[str, object]:
        """Returns the generators and the libraries' globals that are state, by their labels."""
        found = self.generators.variables(self.format) if self.has_generators else {}
        return found | self._libraries.variables() if self._libraries.has_found else found
