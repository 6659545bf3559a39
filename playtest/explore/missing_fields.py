"""Tells a misspelt field in -assert or -until from one that the game has yet to make."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ...engine import UsageError
from ...engine.errors import nearest
from ...engine.loading.importer import own_folder
from ...engine.loading.own_files import project_files
from ...engine.loading.spec import GameSpec
from .in_game.expressions import Evaluations, Expression, Missing


class MissingFields:
    def __init__(self, game: GameSpec) -> None:
        self._game = game
        self._evaluations = defaultdict[Expression, Evaluations](Evaluations)

    def add(self, reported: Mapping[Expression, Evaluations]) -> None:
        """Takes a rollout's. Raises UsageError for a name that cannot exist."""
        for expression, new in reported.items():
            known = self._evaluations[expression]
            known.frames += new.frames
            known.skipped += new.skipped
            known.missing = missing = new.missing or known.missing
            # A field that only a later screen has is at least spelt somewhere in the source.
            if missing and missing.name.isidentifier() and missing.name not in self._words:
                like = missing.nearest or nearest(missing.name, self._words)
                raise UsageError(_never_there(expression, missing._replace(nearest=like)))

    def errors(self) -> list[str]:
        """One for each expression that has never had a value."""
        found = self._evaluations.items()
        return [_never_there(x, y.missing) for x, y in found if y.missing and y.skipped == y.frames]

    def warnings(self) -> list[str]:
        """One for each assertion that was checked on only some frames."""
        return [
            f"{expression} was skipped on {each.skipped:,} of {each.frames:,} frames, on which "
            f"{repr(each.missing.name) if each.missing.name else 'a field'} was not there."
            for expression, each in self._evaluations.items()
            if expression.kind == "assert" and each.missing and each.skipped < each.frames
        ]

    @cached_property
    def _words(self) -> set[str]:
        files = (x for x in project_files(own_folder(self._game)) if x.suffix in (".py", ".pyw"))
        texts = (path.read_text("utf-8", "replace") for path in files)
        return {word for text in texts for word in re.findall(r"\w+", text)}


def _never_there(expression: Expression, missing: Missing) -> str:
    what = f"no field {missing.name!r} was" if missing.name else "its fields were never all"
    return (
        f"{expression} names no field: {what} there.{missing.nearest}\n"
        "sim info -fields lists the fields of a recording."
    )
