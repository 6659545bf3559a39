"""Reads and checks a game's `entities()`. docs/bots.md lists the types that a bot knows."""

import math
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from time import perf_counter
from typing import Any, NamedTuple

from ...engine import UsageError
from ...engine.crash import describe_error
from ...engine.messages import Message

Point = tuple[float, float]
#: The player's position on each frame, or None while there is no player.
Trail = list[Point | None]

PLAYER, ENEMY, PICKUP, OBSTACLE, OBJECTIVE = "Player", "Enemy", "Pickup", "Obstacle", "Objective"
DOOR, PLATFORM, HAZARD, WALL, SHOT = "Door", "Platform", "Hazard", "Wall", "Shot"
#: An entity of any other type is something to interact with.
KNOWN_TYPES = {PLAYER, ENEMY, PICKUP, OBSTACLE, OBJECTIVE, DOOR, PLATFORM, HAZARD, WALL, SHOT}
#: While this is the player's state, a move's last keys stay held.
AIRBORNE = "airborne"
#: Messages whose entity is the player.
DIED, HURT = "DIED", "HURT"

_REQUIRED = ("name", "type", "position")
_EXAMPLE = '{"name": "hero", "type": "Player", "position": (x, y)}'
_MOST_KNOWN = 50_000  # entities


class EntitiesError(UsageError):
    """A game's `entities()` or `measures()` is missing, raises, or returns something invalid."""


class Entity(NamedTuple):
    name: str
    type: str
    position: Point
    state: object = None


class Scene(NamedTuple):
    #: None while the game lists none, as after a death.
    player: Entity | None
    #: All the other entities, by name.
    entities: dict[str, Entity]


def is_death(message: Message, player: str | None) -> bool:
    """A death that names nobody is the player's. So is every one, if the player has no name."""
    return message.type == DIED and (player is None or message.entity in (player, None))


class EntityReader:
    def __init__(self, game: type) -> None:
        self._name = game.__name__
        self._entities: Callable[[Any], Any] = getattr(game, "entities", None)  # type: ignore[assignment]
        #: Entities that have been checked. Scenes share them, which saves time and memory.
        self._known: dict[tuple[Any, ...], Entity] = {}
        #: The time spent in `read`.
        self.seconds = 0.0
        if not callable(self._entities):
            raise EntitiesError(
                f"{self._name} has no entities method, so a bot cannot see it. Add:\n"
                f"    def entities(self):\n        yield {_EXAMPLE}"
            )

    def read(self, game: object) -> Scene:
        player, began = None, perf_counter()
        entities: dict[str, Entity] = {}
        for given in self._listed(game):
            entity = self._entity(given)
            if entity.type != PLAYER:
                name, count = entity.name, 1
                while name in entities:
                    count += 1
                    name = f"{entity.name}#{count}"
                entities[name] = entity if count == 1 else entity._replace(name=name)
            elif player:
                raise EntitiesError(
                    f"{self._name}.entities() gives two of type 'Player': {player.name} and "
                    f"{entity.name}. A bot plays one, so give the other another type."
                )
            else:
                player = entity
        self.seconds += perf_counter() - began
        return Scene(player, entities)

    def player(self, game: object) -> Entity | None:
        """Returns only the player. It is quicker than `read` if the game lists its player early."""
        for given in self._listed(game):
            if (entity := self._entity(given)).type == PLAYER:
                return entity
        return None

    def no_player(self, scene: Scene) -> UsageError:
        types = sorted({entity.type for entity in scene.entities.values()})
        found = f" Its types are: {', '.join(types[:12])}." * bool(types)
        return EntitiesError(
            f"{self._name}.entities() gives no entity of type 'Player', so a bot has nobody to "
            f"play.{found}\nAdd: yield {_EXAMPLE}"
        )

    def _listed(self, game: object) -> Iterator[Any]:
        try:
            listed = self._entities(game)
            if hasattr(listed, "__iter__") and not hasattr(listed, "keys"):
                yield from listed
                return
        except Exception as error:
            raise raised_error(f"{self._name}.entities()", error) from None
        raise EntitiesError(
            f"{self._name}.entities() gave {listed!r:.60}. Yield dicts such as {_EXAMPLE}."
        )

    def _entity(self, given: Any) -> Entity:
        try:
            key = given["name"], given["type"], *given["position"], given.get("state"), len(given)
            if entity := self._known.get(key):
                return entity
        except (LookupError, TypeError, ValueError, AttributeError):
            return self._checked(given)
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        return self._known.setdefault(key, self._checked(given))

    def _checked(self, given: Any) -> Entity:
        def wrong(what: str) -> UsageError:
            return EntitiesError(f"{self._name}.entities() gave {given!r:.120}: {what}")

        if not isinstance(given, Mapping):
            raise wrong(f"that is no dict. Yield dicts such as {_EXAMPLE}.")
        if missing := [key for key in _REQUIRED if key not in given]:
            raise wrong(f"it has no {missing[0]!r}. Write it as {_EXAMPLE}.")
        for key in () if "state" in given else given:
            if str(key).lower() in ("state", "states", "status"):
                raise wrong(f"a bot does not read {key!r}. Did you mean 'state'?")
        name, kind = (v.name if isinstance(v, Enum) else v for v in (given["name"], given["type"]))
        if not (isinstance(name, str | int) and isinstance(kind, str)):
            raise wrong("its name and type must be text.")
        try:
            x, y = map(float, given["position"])
        except (TypeError, ValueError):
            raise wrong("its position must be two numbers, (x, y).") from None
        if not math.isfinite(x + y):
            raise wrong("its position is not finite. Leave out an entity that has none.")
        if not _is_value(state := given.get("state")):
            raise wrong(
                "its state must be a hashable value that is equal in a copy of the game. "
                "Use text, a number, an enum, or a tuple or frozenset of those."
            )
        return Entity(str(name), str(kind), (x, y), state)


def raised_error(method: str, error: Exception) -> UsageError:
    described = describe_error(error, lambda file: file != __file__)
    return EntitiesError(f"{method} raised {described}")


def _is_value(state: object) -> bool:
    if isinstance(state, tuple | frozenset):
        return all(map(_is_value, state))
    if state is None or isinstance(state, Enum | type):
        return True
    try:
        hash(state)
    except TypeError:
        return False
    return type(state).__eq__ is not object.__eq__


def shown(point: Point) -> str:
    return "({:g}, {:g})".format(*(round(n, 2 if abs(n) < 100 else 0) + 0.0 for n in point))
