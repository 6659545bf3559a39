"""State that the game's own objects need not lead to: global generators and libraries' globals."""

from .generators import GlobalGenerators
from .loading.importer import OwnCode
from .loading.library_state import LibraryState


class OutsideState:
    """A host calls `look` before it ends each frame."""

    def __init__(self, code: OwnCode, generators: GlobalGenerators, format: int) -> None:
        self.format, self.generators, self._libraries = format, generators, LibraryState(code)

    def look(self, frame: int) -> None:
        if self.format > 1:
            self._libraries.look(frame)

    def variables(self) -> dict[str, object]:
        """By their labels."""
        return self.generators.variables(self.format) | self._libraries.variables()
