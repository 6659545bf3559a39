"""Holds the names in a test's objectives against those of the level and the recording."""

from collections.abc import Callable, Collection, Iterable, Sequence

from ..bots.acting.misspelling import no_entity
from ..bots.settings import Goal
from .net import Transition
from .play import Play


def gone(transitions: Iterable[Transition], names: Collection[str]) -> Transition | None:
    """Returns the first transition whose entity the recorded level began with, and this lacks."""
    placed = (t for t in transitions if t.event and t.event.message.setting.is_placed)
    return next((t for t in placed if t.goal.entity and t.goal.entity not in names), None)


def _unknown(goal: Goal, play: Play, names: Collection[str]) -> list[str]:
    named = filter(None, (goal.entity, goal.associated))
    return [name for name in named if name not in names and name not in play.names]


def is_new(goal: Goal, play: Play, names: Collection[str], is_odd: Callable[[str], bool]) -> bool:
    """Returns whether the goal may be a typo: it has a name in neither level nor recording."""
    is_typed = any(event.message.type == goal.type for event in play.events)
    return bool(_unknown(goal, play, names)) or (not is_typed and is_odd(goal.type))


def check_entities(goal: Goal, play: Play, names: Sequence[str]) -> None:
    if unknown := _unknown(goal, play, names):
        raise no_entity(unknown[0], names, sorted(filter(None, play.names)))


def objective(test: str, transition: Transition) -> str:
    return f"In {test}, objective {transition.number + 1}"
