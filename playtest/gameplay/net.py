"""A timed Petri net of a test's objectives.

A transition is a message, and a place is the condition that one has been sent and another waits
for it. Each actor has a token, which moves along that actor's own transitions. Two actors wait
for each other only where one does something to the other. A marking is the set of transitions
that have fired, as the bits of a number.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...engine.messages import Message
from ...playback.file.frames import TimedMessage
from ..bots.acting.misspelling import no_entity
from ..bots.entities import DIED, is_death
from ..bots.settings import Goal
from .playthrough import Playthrough

#: The actor of the player's messages, and of messages that name nobody.
PLAYER_ACTOR, LEVEL_ACTOR = "", "(the level)"


@dataclass(frozen=True, slots=True)
class Transition:
    number: int
    goal: Goal
    actor: str
    #: The transitions that must fire first.
    needs: tuple[int, ...]
    #: From the recording: how long it took once enabled, its message, and the one that caused it.
    seconds: float | None
    event: TimedMessage | None
    cause: TimedMessage | None


@dataclass(frozen=True, slots=True)
class Net:
    transitions: tuple[Transition, ...]
    player: str | None
    #: The player's deaths in the recording, and how many others the test allows.
    deaths: tuple[Message, ...] = ()
    new_deaths: int = 0

    def forbidden_death(self, deaths: Sequence[Message]) -> Message | None:
        """Takes the player's deaths in a run, and returns the first that is one too many."""
        known = [death.associated for death in self.deaths]
        new = []
        for death in deaths:
            if death.associated in known:
                known.remove(death.associated)
            else:
                new.append(death)
        return next(iter(new[self.new_deaths :]), None)

    @property
    def whole(self) -> int:
        return (1 << len(self.transitions)) - 1

    def enabled(self, marking: int) -> Iterator[Transition]:
        """Yields the transitions that can fire, in the test's order."""
        for each in self.transitions:
            if not marking >> each.number & 1 and all(marking >> n & 1 for n in each.needs):
                yield each

    def fire(self, marking: int, messages: Sequence[Message]) -> tuple[int, list[Message]]:
        """Returns the new marking and the unused messages. Order within a frame does not matter."""
        left = [*messages]
        while True:
            pairs = ((t, m) for t in self.enabled(marking) for m in left if t.goal.matches(m))
            # The most specific goal goes first, or a vaguer one could take its only message.
            pair = min(pairs, key=lambda p: _vagueness(p[0].goal), default=None)
            if pair is None:
                return marking, left
            marking |= 1 << pair[0].number
            left.remove(pair[1])

    def fired(self, marking: int) -> tuple[int, ...]:
        return tuple(each.number for each in self.transitions if marking >> each.number & 1)

    def share(self, marking: int) -> float:
        return round(marking.bit_count() / len(self.transitions), 2)

    def achieved(self, marking: int) -> tuple[str, ...]:
        return tuple(str(self.transitions[number].goal) for number in self.fired(marking))

    def came_early(self, stuck: Transition, fired: Iterable[int], sent: Iterable[Message]) -> bool:
        """Returns whether the message of `stuck` was sent, and not for another transition."""
        is_repeat = any(self.transitions[number].goal == stuck.goal for number in fired)
        return not is_repeat and any(map(stuck.goal.matches, sent))


def _vagueness(goal: Goal) -> tuple[bool, bool]:
    return not goal.entity, not goal.associated


def build_net(
    goals: Sequence[Goal],
    events: Sequence[TimedMessage],
    play: Playthrough,
    is_ordered: bool,
    new_deaths: int = 0,
) -> Net:
    """Each goal takes its timing from one of `events`, if any matches."""
    player, causes = play.player, _causes(play)
    # If no message names the player as its actor, every message counts as the player's.
    names_actors = player is not None and any(e.message.associated == player for e in play.events)
    transitions: list[Transition] = []
    #: The last transition by each actor, on each entity, and for each goal.
    by_actor, on_entity = dict[str | None, int](), dict[str | None, int]()
    for_goal: dict[Goal, int] = {}
    for number, (goal, event) in enumerate(zip(goals, _matched(goals, events), strict=True)):
        cause = causes[id(event)] if event else None
        actor = (cause.message if cause else goal).associated
        if actor is None and cause and names_actors:
            actor = cause.message.entity or LEVEL_ACTOR
        actor = PLAYER_ACTOR if actor in (None, player) else str(actor)
        entity = event.message.entity if event else goal.entity
        links = (by_actor.get(actor), on_entity.pop(actor, None), by_actor.get(entity))
        earlier = links if is_ordered else [for_goal.get(goal)]
        needs = tuple(sorted({n for n in earlier if n is not None}))
        by_actor[actor] = on_entity[entity] = for_goal[goal] = number
        began = max((e.seconds for n in needs if (e := transitions[n].event)), default=0.0)
        seconds = round(max(0.0, event.seconds - began), 3) if event else None
        transitions.append(Transition(number, goal, actor, needs, seconds, event, cause))
    deaths = tuple(e.message for e in play.events if is_death(e.message, player))
    # A death that is asked for is allowed.
    new_deaths += sum(
        t.goal.type == DIED and t.goal.entity in (player, None) and not t.event for t in transitions
    )
    return Net(tuple(transitions), player, deaths, new_deaths)


def _causes(play: Playthrough) -> dict[int, TimedMessage]:
    """Maps each event's id to its cause. A door that opens on a switch's frame is the presser's."""
    causes: dict[int, TimedMessage] = {}
    player = play.player
    about: dict[tuple[int, str | None], TimedMessage] = {}
    for event in play.events:
        message = event.message
        is_players = player is not None and message.associated == player
        trigger = about.get((event.frame, message.associated), event)
        causes[id(event)] = event if is_players else trigger
        about[event.frame, message.entity] = causes[id(event)]
        if is_players:  # it also causes later messages on this frame that have no actor
            about[event.frame, None] = event
    return causes


def _matched(
    goals: Sequence[Goal], events: Sequence[TimedMessage]
) -> Iterator[TimedMessage | None]:
    """Yields each goal's event: the next match or, if the test reorders them, an earlier one."""
    taken, at = set[int](), 0
    for goal in goals:
        order = (*range(at, len(events)), *range(at))
        found = next((n for n in order if n not in taken and goal.matches(events[n].message)), None)
        if found is not None:
            taken.add(found)
            at = found + 1
        yield None if found is None else events[found]


def first_gone(transitions: Iterable[Transition], names: Collection[str]) -> Transition | None:
    """Returns the first transition whose entity the recorded level began with, and this lacks."""
    placed = (t for t in transitions if t.event and t.event.message.setting.is_placed)
    return next((t for t in placed if t.goal.entity and t.goal.entity not in names), None)


def _unknown(goal: Goal, play: Playthrough, names: Collection[str]) -> list[str]:
    named = filter(None, (goal.entity, goal.associated))
    return [name for name in named if name not in names and name not in play.names]


def may_be_typo(
    goal: Goal, play: Playthrough, names: Collection[str], is_suspect_type: Callable[[str], bool]
) -> bool:
    """Returns whether the goal may be a typo: it has a name in neither level nor recording."""
    is_typed = any(event.message.type == goal.type for event in play.events)
    return bool(_unknown(goal, play, names)) or (not is_typed and is_suspect_type(goal.type))


def check_entities(goal: Goal, play: Playthrough, names: Sequence[str]) -> None:
    if unknown := _unknown(goal, play, names):
        raise no_entity(unknown[0], names, sorted(filter(None, play.names)))


def death_reason(death: Message, frame: int, net: Net) -> str:
    return (
        f"{death} on frame {frame} is a death that the recording did not have. "
        f"To allow it, set new_deaths = {net.new_deaths + 1}."
    )


def gone_reason(transition: Transition) -> str:
    return f"{transition.goal.entity} is no longer in the level."


def objective(test: str, transition: Transition) -> str:
    return f"In {test}, objective {transition.number + 1}"
