"""Cuts from a world's paths the part that differs between machines: a moved game is the same."""

import os
import re
from collections.abc import Mapping


class Relocation:
    """`places` gives what stands for each folder."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places
        outermost = (one for one in places if not any(map(one.startswith, {*places} - {one})))
        #: A text that holds none of these, as UTF-8, is left as it is.
        self.folders = tuple(folder.encode(errors="surrogatepass") for folder in outermost)
        folders = "|".join(map(re.escape, sorted(places, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?<![\w.])({folders})(?=$|[/\\])")

    def __call__(self, text: str) -> str:
        text, found = self._pattern.subn(lambda found: self._places[found[0]], text)
        return text.replace(os.sep, "/") if found else text
