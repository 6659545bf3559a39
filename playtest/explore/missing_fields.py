"""Tells a misspelt field in -assert or -until from one that the game has yet to make."""

import re
from collections.abc import Mapping
from functools import cached_property

from ...engine import UsageError
from ...engine.loading.importer import own_folder
from ...engine.loading.own_files import project_files
from ...engine.loading.spec import GameSpec
from .in_game.expressions import Expression, Missing


class MissingFields:
    def __init__(self, game: GameSpec) -> None:
        self._game = game
        #: None for an expression that has had a value in some rollout.
        self._missing: dict[Expression, Missing | None] = {}

    def add(self, reported: Mapping[Expression, Missing | None]) -> None:
        """Takes a rollout's `Report.missing`. Raises UsageError for a name that cannot exist."""
        for expression, missing in reported.items():
            if self._missing.get(expression, True):
                self._missing[expression] = missing
                # A field that only a later screen has is at least spelt somewhere in the source.
                if missing and missing.name.isidentifier() and missing.name not in self._words:
                    raise UsageError(_message(expression, missing))

    def messages(self) -> list[str]:
        """One for each expression that has never had a value."""
        return [_message(each, missing) for each, missing in self._missing.items() if missing]

    @cached_property
    def _words(self) -> set[str]:
        files = (x for x in project_files(own_folder(self._game)) if x.suffix == ".py")
        texts = (path.read_text("utf-8", "replace") for path in files)
        return {word for text in texts for word in re.findall(r"\w+", text)}


def _message(expression: Expression, missing: Missing) -> str:
    what = f"no field {missing.name!r} was" if missing.name else "its fields were never all"
    return (
        f"{expression} names no field: {what} there.{missing.nearest}\n"
        "sim info -fields lists the fields of a recording."
    )
