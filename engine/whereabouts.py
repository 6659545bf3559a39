"""Notes with each message its entities' types and the player's position, for gameplay tests."""

import math
from dataclasses import replace
from typing import Any

from .messages import Message, Setting


class Whereabouts:
    """It looks on the same frames in every run, so a replay is disturbed just as its recording."""

    def __init__(self, game: object) -> None:
        self._game = game
        #: An entity may be gone by the end of the frame on which it is named.
        self._types: dict[str, str] = {}
        self._look()
        self._placed = frozenset(self._types)

    def note(self, messages: list[Message]) -> None:
        before, self._types = self._types, {}
        position = self._look()
        types = before | self._types
        self._types |= {name: types[name] for name in self._placed}
        for number, message in enumerate(messages):
            entity, other = message.entity or "", message.associated or ""
            setting = Setting(types.get(entity), types.get(other), position, entity in self._placed)
            messages[number] = replace(message, setting=setting)

    def _look(self) -> tuple[float, float] | None:
        position = None
        try:
            for entity in type(self._game).entities(self._game):  # type: ignore[attr-defined]
                kind = self._types[_text(entity["name"])] = _text(entity["type"])
                if kind == "Player":
                    x, y = map(float, entity["position"])
                    position = (round(x, 3), round(y, 3)) if math.isfinite(x + y) else None
        except Exception:  # a bot says what is wrong with it, and a recording must go on
            return None
        return position


def _text(value: Any) -> str:
    return value if type(value) is str else str(getattr(value, "name", value))
