"""Finds a stored file or folder that the game asks for by another name, as on another system."""

from collections.abc import Callable


class OtherNames:
    """Adds such names to `stored` and `folders`. `same_file` is equal for the names of one file."""

    def __init__(
        self,
        stored: dict[str, bytes | None],
        folders: dict[str, set[str]],
        same_file: Callable[[str], str],
    ) -> None:
        self._stored, self._folders, self._same_file = stored, folders, same_file
        self._alike: dict[str, list[str]] = {}
        for key in (*stored, *(folders.keys() - stored.keys())):
            self._alike.setdefault(same_file(key), []).append(key)
        for users_folder in ("~", "~/"):  # its absence there says nothing about this system's
            self._alike.pop(users_folder, None)
        self._asked: set[str] = set()
        #: The recording's name for each that was added.
        self.recorded: dict[str, str] = {}

    def adopt(self, key: str) -> None:
        if key in self._asked:
            return
        for name in (key, f"{key}/"):
            alike = self._alike.get(self._same_file(name), ())
            for other in alike:
                if other in self._folders:
                    self._folders[name] = self._folders.get(name, set()) | self._folders[other]
            # A game that has one name in two of the user's folders asks for them in one order.
            stored = [other for other in alike if other in self._stored]
            if stored and name not in self._stored:
                other = next((x for x in stored if x not in self._asked), stored[-1])
                self._stored[name], self.recorded[name] = self._stored[other], other
                self._asked.add(other)
        self._asked.add(key)
