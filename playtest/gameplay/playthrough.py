"""The parts of a recording that a gameplay test uses: its input and its messages."""

import contextlib
import itertools
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...engine.input.inputs import Controls
from ...engine.messages import Message
from ...playback.file.frames import TimedMessage, timed_messages
from ...playback.file.recording import Recording
from ...playback.model.documents import Header
from ..bots.entities import DIED, ENEMY, HURT, PICKUP, PLAYER
from ..bots.planning.graph import InputSpan


@dataclass(frozen=True)
class Playthrough:
    header: Header | None = None
    #: Index 0 is frame 1.
    inputs: tuple[Controls, ...] = ()
    events: tuple[TimedMessage, ...] = ()
    seconds: float = 0.0
    is_cut: bool = False

    @cached_property
    def player(self) -> str | None:
        """The player's name. If the messages have no entity types, the most frequent actor."""
        messages = [event.message for event in self.events]
        typed = (m.associated for m in messages if m.setting.associated_type == PLAYER)
        hurt = (m.entity for m in messages if m.setting.entity_type == PLAYER)
        untyped = Counter(m.associated for m in messages if not any(m.setting) and m.associated)
        return next(itertools.chain(typed, hurt, (name for name, _ in untyped.most_common())), None)

    @cached_property
    def names(self) -> set[str | None]:
        return {name for e in self.events for name in (e.message.entity, e.message.associated)}

    def span(self, after: int, last: int) -> InputSpan:
        runs = itertools.groupby(self.inputs[after:last])
        return tuple((controls, len([*frames])) for controls, frames in runs)

    def pressed(self, frame: int, within: int) -> frozenset[str]:
        """Returns the keys that went down in the `within` frames up to this one."""
        first = max(0, frame - within - 1)
        held = [frozenset[str]()] * (first == 0) + [each.held for each in self.inputs[first:frame]]
        return frozenset[str]().union(*(now - was for was, now in itertools.pairwise(held)))

    def milestones(self) -> list[Message]:
        """Returns the player's achievements, without pickups and fights."""
        player, found = self.player, (event.message for event in self.achievements())
        kept = (m for m in found if m.setting.entity_type not in (ENEMY, PICKUP))
        return [message for message in kept if message.associated in (None, player)]

    def achievements(self) -> list[TimedMessage]:
        """Returns the events that a bot should repeat.

        Left out are damage to the player, what was done again after a death, dropped loot, and
        all messages about an enemy but the player's last.
        """
        player, kept = self.player, list[TimedMessage]()
        later, redone, enemies = set[object](), set[object](), set[str | None]()
        pickups = {e.message.type for e in self.events if e.message.setting.entity_type == PICKUP}
        for event in reversed(self.events):
            message, setting = event.message, event.message.setting
            is_own = message.entity == player or (message.type == DIED and not message.entity)
            if is_own and message.type in (HURT, DIED):
                redone |= later if message.type == DIED else set()
            elif setting.entity_type == ENEMY:
                if message.associated == player and message.entity not in enemies:
                    kept.append(event)
                    enemies.add(message.entity)
            elif message not in redone and (message.type not in pickups or setting.is_placed):
                kept.append(event)
                later.add(message)
        return kept[::-1]


def read_playthrough(path: Path) -> Playthrough:
    with contextlib.closing(Recording(path)) as recording:
        frames = [*recording]
        inputs = tuple(frame.input[0] for frame in frames if frame.input)
        is_cut = recording.ending is None and recording.crash is None
        events = tuple(timed_messages(frames))
        return Playthrough(recording.header, inputs, events, recording.seconds, is_cut)
