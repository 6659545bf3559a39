"""Cuts from a world's paths the part that differs between machines: a moved game is the same."""

import marshal
import os
import re
from collections.abc import Mapping
from typing import Any

from .layout import MARSHAL_VERSION, encode


class Relocation:
    """`places` gives what stands for each folder."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places
        outermost = (one for one in places if not any(map(one.startswith, {*places} - {one})))
        self._signs = [folder.encode(errors="surrogatepass") for folder in outermost]
        folders = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w.])({folders})(?=$|[/\\])")

    def encode(self, atoms: Any) -> bytes:
        encoded = marshal.dumps(atoms, MARSHAL_VERSION)
        for sign in self._signs:
            if sign in encoded:
                cut = (self._relocate(atom) if type(atom) is str else atom for atom in atoms)
                return encode([*cut] if type(atoms) is list else (*cut,))
        return encoded

    def _relocate(self, text: str) -> str:
        text, found = self._pattern.subn(lambda found: self._places[found[0]], text)
        return text.replace(os.sep, "/") if found else text
