"""Tells a goal that is misspelt from one that is out of reach."""

import contextlib
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....engine import UsageError
from ....engine.errors import nearest
from ....engine.messages import Message
from ....engine.wording import some
from ..planning.graph import Graph
from ..settings import Goal
from .bot import Bot

_EMITTED = re.compile(r"""emit\(\s*(?:type\s*=\s*)?["']([^"'\n{}]+)["']""")


class Doubts:
    """A name is in doubt if neither the game's source nor its entities hold it."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        sources = [
            *bot.controller.host.code.sources.values(),
            *_inherited(type(bot.controller.game)),
        ]
        self._source = "\n".join(source.decode(errors="replace") for source in sources)
        self._emitted = [*dict.fromkeys(_EMITTED.findall(self._source))]

    def _is_written(self, name: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._source))

    def of_type(self, kind: str) -> bool:
        is_other_case = kind.lower() in map(str.lower, self._emitted)
        return kind not in self._emitted and (is_other_case or not self._is_written(kind))

    def of_entity(self, name: str | None) -> bool:
        return name is not None and name not in self.names(None) and not self._is_written(name)

    def names(self, graph: Graph | None) -> list[str]:
        bot = self._bot
        sights = [bot.grid.first, bot.here.played.sight]
        sights += (node.played.sight for node in (graph.nodes if graph else ()))
        names = {name: None for sight in sights for name in sight.things}
        others = (m.entity for m in self._messages(graph) if m.entity)
        return [*dict.fromkeys([*names, *others, bot.here.played.player.name])]

    def _messages(self, graph: Graph | None) -> list[Message]:
        return sorted({*self._bot.controller.messages, *(graph.messages if graph else ())}, key=str)

    def check(self, goal: Goal, graph: Graph | None) -> None:
        """After a failure: raises if the goal is in doubt, and no trial has cleared it."""
        types = [*dict.fromkeys([*(m.type for m in self._messages(graph)), *self._emitted])]
        if self.of_type(goal.type) and goal.type not in types:
            known = f" It sends: {some(types)}." if types else " It sent no message at all."
            raise UsageError(
                f"No message of this game has the type {goal.type!r}."
                f"{nearest(goal.type, types)}{known}\nName one that it sends, or add "
                f'setup.emit({goal.type!r}, associated="Player") where that happens.'
            )
        if goal.entity:
            self.check_entity(goal.entity, graph)

    def check_entity(self, name: str, graph: Graph | None = None, is_needed: bool = False) -> None:
        """If it `is_needed` now, it is no help that the source holds its name."""
        if name not in (names := self.names(graph)) and (is_needed or self.of_entity(name)):
            raise no_entity(name, names)

    def hint(self, goal: Goal, graph: Graph) -> str:
        """For a type and an entity that are both real, and may not go together."""
        types = sorted({m.type for m in self._messages(graph) if m.entity == goal.entity})
        return f"Of {goal.entity} only {some(types)} was seen." if goal.entity and types else ""


def no_entity(name: str, names: Sequence[str], others: Sequence[str] = ()) -> UsageError:
    """`names` are the level's. One of the `others` may have been meant too."""
    has = f" It has: {some(names)}." * bool(names)
    return UsageError(f"This level has no entity {name!r}.{nearest(name, [*names, *others])}{has}")


def _inherited(game: type) -> Iterator[bytes]:
    """The source of the packages that its classes come from, which may be installed elsewhere."""
    packages = {base.__module__.rpartition(".")[0] or base.__module__ for base in game.__mro__}
    for name, module in [*sys.modules.items()]:
        if any(f"{name}.".startswith(f"{package}.") for package in packages):
            with contextlib.suppress(OSError):
                file = str(vars(module).get("__file__"))
                yield Path(file).read_bytes() if file.endswith(".py") else b""
