"""Distinguishes a misspelt goal from an unreachable one."""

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


class SpellCheck:
    """A name is suspect if it appears neither in the game's source nor among its entities."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        controller = bot.controller
        sources = [*controller.host.code.sources.values(), *_inherited(type(controller.game))]
        self._source = "\n".join(source.decode(errors="replace") for source in sources)
        self.emitted = [*dict.fromkeys(_EMITTED.findall(self._source))]

    def _is_written(self, name: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._source))

    def is_suspect_type(self, kind: str) -> bool:
        is_other_case = kind.lower() in map(str.lower, self.emitted)
        return kind not in self.emitted and (is_other_case or not self._is_written(kind))

    def is_suspect_entity(self, name: str | None) -> bool:
        return name is not None and name not in self.names(None) and not self._is_written(name)

    def names(self, graph: Graph | None) -> list[str]:
        bot = self._bot
        scenes = [bot.grid.first, bot.here.played.scene]
        scenes += (node.played.scene for node in (graph.nodes if graph else ()))
        names = {name: None for scene in scenes for name in scene.entities}
        others = (m.entity for m in self._messages(graph) if m.entity)
        return [*dict.fromkeys([*names, *others, bot.here.played.player.name])]

    def _messages(self, graph: Graph | None) -> list[Message]:
        return sorted({*self._bot.controller.messages, *(graph.messages if graph else ())}, key=str)

    def check(self, goal: Goal, graph: Graph | None) -> None:
        """Called after a failure. Raises if the goal has a suspect name that no trial has seen."""
        types = [*dict.fromkeys([*(m.type for m in self._messages(graph)), *self.emitted])]
        if self.is_suspect_type(goal.type) and goal.type not in types:
            known = f" It sends: {some(types)}." if types else " It sent no message at all."
            raise UsageError(
                f"No message of this game has the type {goal.type!r}."
                f"{nearest(goal.type, types)}{known}\nName one that it sends, or add "
                f'setup.emit({goal.type!r}, associated="Player") where that happens.'
            )
        if goal.entity:
            self.check_entity(goal.entity, graph)

    def check_entity(self, name: str, graph: Graph | None = None, is_needed: bool = False) -> None:
        """Raises for an unknown entity. With `is_needed`, a mention in the source won't do."""
        if name not in (names := self.names(graph)) and (is_needed or self.is_suspect_entity(name)):
            raise no_entity(name, names)

    def entity_type(self, goal: Goal) -> str:
        """Returns the type that an ALL_GONE goal names. Raises if the level has never had one."""
        scenes = self._bot.grid.first, self._bot.here.played.scene
        types = sorted({entity.type for scene in scenes for entity in scene.entities.values()})
        if goal.entity is None or goal.entity not in types:
            has = f" Its types are: {some(types)}." * bool(types)
            if goal.entity is None:
                raise UsageError(f"{goal.type} needs a type of entity: {goal.type}:Pickup.{has}")
            like = nearest(goal.entity, types)
            raise UsageError(f"This level has no entity of type {goal.entity!r}.{like}{has}")
        return goal.entity

    def hint(self, goal: Goal, graph: Graph) -> str:
        """Says if the goal has no entity, or which other messages its entity was seen in."""
        scenes = {id(node.played.scene.entities): node.played.scene for node in graph.nodes}
        if not any(map(goal.about, scenes.values())):
            what = f"named {goal.entity}" if goal.entity else f"of type {goal.type.capitalize()}"
            return f"The level lists no entity {what}, so the bot had nothing to head for."
        types = sorted({m.type for m in self._messages(graph) if m.entity == goal.entity})
        return f"{goal.entity} was seen only in {some(types)}." if goal.entity and types else ""


def no_entity(name: str, names: Sequence[str], others: Sequence[str] = ()) -> UsageError:
    """`names` are the level's entities. `others` are used only for the "did you mean" hint."""
    has = f" It has: {some(names)}." * bool(names)
    return UsageError(f"This level has no entity {name!r}.{nearest(name, [*names, *others])}{has}")


def _inherited(game: type) -> Iterator[bytes]:
    """Yields the source of the packages of the game's base classes, wherever they are installed."""
    packages = {base.__module__.rpartition(".")[0] or base.__module__ for base in game.__mro__}
    for name, module in [*sys.modules.items()]:
        if any(f"{name}.".startswith(f"{package}.") for package in packages):
            with contextlib.suppress(OSError):
                file = str(vars(module).get("__file__"))
                yield Path(file).read_bytes() if file.endswith(".py") else b""
