"""Clones, each of which repeats one of the player's earlier lives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .combat import SLAM
from .fixtures import work
from .map_tiles import Cell
from .physics import LONG_AGO, TILE
from .player import Intent, Player
from .rays import beam_stop
from .tape import STEP, Playhead, Tape, extended

if TYPE_CHECKING:
    from .game import Platformer


class Clone(Player):
    def __init__(self, game: Platformer, name: str, tape: Tape, ended_in: Cell) -> None:
        super().__init__(game.space, game.start)
        self.name = name
        self.playhead = Playhead(tape)
        self.ended_in = ended_in
        #: The rays that it has stopped in this life.
        self.blocked: tuple[str, ...] = ()

    def repeat(self, game: Platformer) -> None:
        intent, now = self.playhead.advance(), game.time
        self.move(game.space, intent, now, STEP)
        # A slam strikes nothing, but without its hop and dive the clone would leave its path.
        if self.slamming:
            if self.grounded:
                self.slamming, self.slammed_at = False, now
        elif intent.slam and now - self.slammed_at >= SLAM.cooldown:
            self.begin_slam()


def update_clones(game: Platformer, intent: Intent) -> None:
    """Tapes the player's step, and has each clone take its own."""
    if len(game.clones) < game.most_clones:
        game.tape = extended(game.tape, intent)
    for clone in game.clones:
        clone.repeat(game)


def report_blocks(game: Platformer) -> None:
    for ray in game.rays:
        if ray.on and (clone := beam_stop(game, ray)[1]) and ray.name not in clone.blocked:
            clone.blocked += (ray.name,)
            game.emit("BLOCKED", entity=ray.name, associated=clone.name)


def make_clone(game: Platformer) -> None:
    """Ends this life, if a clone is left to repeat it, and rewinds the level."""
    if game.ended_at is not None or len(game.clones) == game.most_clones:
        return
    x, y = game.player.body.position
    lives = [(clone.playhead.tape, clone.ended_in) for clone in game.clones]
    lives.append((game.tape, (int(x // TILE), int(y // TILE))))
    game.emit("CLONED", entity=f"Clone{len(lives)}", associated="Player")
    _rewind(game)
    game.clones = [Clone(game, f"Clone{n}", *life) for n, life in enumerate(lives, 1)]
    game.show("switch", *game.start)


def _rewind(game: Platformer) -> None:
    player, pickups, switches = game.player, game.pickups, game.switches
    # Built anew: a crate left where it was pushed, or an old contact, would turn a clone aside.
    game.restart()
    game.player.health, game.player.score = player.health, player.score
    game.pickups, game.switches = pickups, switches
    for switch in switches:
        if switch.on:
            work(game, switch.name, since=LONG_AGO)
