"""Cuts from a world's paths what differs between machines: where a folder is, and the slashes."""

import re
from collections.abc import Mapping
from functools import cached_property

#: Stands for the home folder, and for each folder in which a system keeps a user's data.
HOME = "<home>"

_MOST_TEXTS = 200_000
_ABSOLUTE = re.compile(r"[/\\]|\w:")
_WORD = re.compile(r"\w")
_SLASHES = re.compile(r"[/\\]+")
_ANY_SLASH = r"(?:/|\\\\?)"
_SUFFIX = re.compile(r"\.\w+$")
# A path within a longer text ends at a space after a suffix, or at what no name has on Windows.
_STOP = r'\0-\x1f"<>|?*:'
_REST = rf"[/\\][^{_STOP}]*?(?:\.\w+(?=\s)|(?=[{_STOP}]|\Z))"
_FOLDER_FIRST = re.compile(r"/[^/]*/|/\.?[^/.\s]*\Z")
_APPLICATION = re.compile(r"^/(?:\.(?=\w))?([^/]*)")


def without_system_style(rest: str) -> str:
    """Takes a path below a user's folder. `/MyGame/a` on one system is `/.mygame/a` on another."""
    return _APPLICATION.sub(lambda found: f"/{found[1].lower()}", rest)


class KnownPaths:
    """What a run has learnt about paths. It only grows."""

    def __init__(self, user_folders: Mapping[str, str] | None = None) -> None:
        #: Each folder that holds a user's data, with its name in a recording.
        self.user_folders = dict(user_folders or {})
        #: Each file that this machine gave for a font, with the name that was first asked for.
        self.fonts: dict[str, str] = {}
        #: The relative paths that have a backslash. No other text's backslashes are slashes.
        self.texts: dict[str, None] = {}

    def places(self) -> dict[str, str]:
        """What stands for each folder and font."""
        return dict.fromkeys(self.user_folders, HOME) | {
            path: f"<font {name}>" for path, name in self.fonts.items()
        }

    def count_places(self) -> int:
        return len(self.user_folders) + len(self.fonts)

    def add(self, path: str) -> None:
        """Adds a path, its folders, and the path without its suffix."""
        if path in self.texts or _ABSOLUTE.match(path) or len(self.texts) > _MOST_TEXTS:
            return
        ends = (end for slash in _SLASHES.finditer(path) for end in slash.span())
        for text in (path, _SUFFIX.sub("", path), *(path[:end] for end in ends)):
            if "\\" in text and _WORD.search(text):  # `..\..` may as well be a row of a map
                self.texts[text] = None


class Relocation:
    """`places` gives what stands for each folder."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places
        # A folder on Windows may be written with either slash, or as `repr` gives it.
        spelt = {folder.replace("\\", x) for folder in places for x in ("\\", "/", "\\\\")}
        self._starts = [one for one in spelt if not any(map(one.startswith, spelt - {one}))]
        #: A text that holds none of these, as UTF-8, is left as it is.
        self.folders = tuple(folder.encode(errors="surrogatepass") for folder in self._starts)

    def __call__(self, text: str) -> str:
        if not any(map(text.__contains__, self._starts)):
            return text
        folders, names, paths = self._patterns
        text, found = folders.subn(lambda found: names[found.lastindex or 0], text)
        return paths.sub(_with_plain_rest, text) if found else text

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], list[str], re.Pattern[str]]:
        """Made on first use, since that would show in the start of a game that holds no path."""
        folders = sorted(self._places, key=len, reverse=True)
        groups = (_ANY_SLASH.join(map(re.escape, folder.split("\\"))) for folder in folders)
        names = [self._places[folder] for folder in folders]
        return (
            re.compile(rf"(?<![\w.])(?:({')|('.join(groups)}))(?=$|[/\\])"),
            ["", *names],
            re.compile(f"({'|'.join(map(re.escape, names))})({_REST})"),
        )


def _with_plain_rest(found: re.Match[str]) -> str:
    rest = _SLASHES.sub("/", found[2])
    is_in_folder = found[1] == HOME and _FOLDER_FIRST.match(rest)
    return found[1] + (without_system_style(rest) if is_in_folder else rest)
