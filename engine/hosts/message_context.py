"""Notes with each message its entities' types and the player's position, for gameplay tests."""

import math
from dataclasses import replace
from typing import Any

from ..messages import Message, Setting


class Whereabouts:
    """It looks at the same moments in every run, so a replay is disturbed just as its recording."""

    def __init__(self, game: Any, messages: list[Message]) -> None:
        self._game, self._messages = game, messages
        self._types: dict[str, str] = {}
        self._position = self._look()
        self._placed = dict(self._types)
        self._is_looking = False

    def send(self, message: Message) -> None:
        """It looks at once, since what a message tells of may move the player or remove a thing."""
        if not self._is_looking:
            if not self._messages:
                self._position = self._look()
            self._messages.append(message)

    def end_frame(self) -> None:
        """And again, for what has only now appeared."""
        earlier, self._types = self._types, {}
        now = self._look()
        types, position = self._placed | earlier | self._types, self._position or now
        for number, message in enumerate(self._messages):
            entity, other = message.entity or "", message.associated or ""
            setting = Setting(types.get(entity), types.get(other), position, entity in self._placed)
            self._messages[number] = replace(message, setting=setting)

    def _look(self) -> tuple[float, float] | None:
        position, self._is_looking = None, True
        try:
            for entity in type(self._game).entities(self._game):
                kind = self._types[_text(entity["name"])] = _text(entity["type"])
                if kind == "Player":
                    x, y = map(float, entity["position"])
                    position = (round(x, 3), round(y, 3)) if math.isfinite(x + y) else None
        except Exception:  # a bot says what is wrong with it, and a recording must go on
            pass
        self._is_looking = False
        return position


def _text(value: Any) -> str:
    return value if type(value) is str else str(getattr(value, "name", value))
