"""Two peers play one game over loopback, in lockstep or with rollback, and compare hashes.

python lockstep.py               # they stay in step
python lockstep.py --desync 120  # peer b gets its sums wrong on that tick
sim diff peer-a peer-b           # names the tick and the field
sim explain peer-a peer-b -game=lockstep.py:World,World.update  # and the line and the cause
python lockstep.py --replay peer-b
python lockstep.py --rollback 8           # each plays 8 ticks ahead of the other's moves
python lockstep.py --rollback 8 --forget  # peer b's load leaves the dice out
sim check -game=lockstep.py:Solo -restore=save,load  # finds such a fault with no second peer
"""

import argparse
import copy
import json
import multiprocessing
import random
import socket
import sys
from collections import deque
from dataclasses import dataclass, field

from simreplay.playback import DivergedError, LoopPlayback, LoopRecorder

Moves = dict[str, list[int]]


@dataclass
class Ship:
    x: float
    y: float
    gold: int = 0


@dataclass
class World:
    tick: int = 0
    ships: dict[str, Ship] = field(default_factory=lambda: {"a": Ship(0, 0), "b": Ship(9, 9)})
    dice: random.Random = field(default_factory=lambda: random.Random(1))

    def update(self, moves: Moves) -> None:
        self.tick += 1
        for name, ship in self.ships.items():
            ship.x += moves[name][0] * 0.1
            ship.y += moves[name][1] * 0.1
            ship.gold += self.dice.random() < 0.05

    def save(self) -> dict[str, object]:
        return copy.deepcopy(vars(self))

    def load(self, saved: dict[str, object]) -> None:
        vars(self).update(copy.deepcopy(saved))


class Solo(World):
    """The same world as a class game, for `sim check`."""

    controls = ("left", "right")

    def __init__(self, setup) -> None:
        super().__init__()

    def update(self, inputs, dt: float) -> None:
        super().update({"a": [inputs.held("right") - inputs.held("left"), 0], "b": [0, 1]})


class Guesser:
    """Plays ahead on a guess of the other peer's moves, and rolls back when the real ones come."""

    def __init__(self, forgets: bool) -> None:
        self.world, self._forgets = World(), forgets
        #: Our moves for the ticks that are not yet confirmed, and the last tick that is.
        self._unconfirmed: list[Moves] = []
        self._saved = self.world.save()
        self._last: Moves = {"a": [0, 0], "b": [0, 0]}

    def guess(self, move: Moves) -> None:
        self._unconfirmed.append(move)
        self.world.update(self._last | move)

    def confirm(self, theirs: Moves, recorder: LoopRecorder, desync: int | None) -> str:
        """Returns the hash of the confirmed tick. Only confirmed ticks are recorded."""
        self._last = dict(sorted((self._unconfirmed.pop(0) | theirs).items()))
        dice = self.world.dice
        self.world.load(self._saved)
        if self._forgets:
            self.world.dice = dice
        recorder.begin_frame(self._last)
        self.world.update(self._last)
        if self.world.tick == desync:
            self.world.ships["a"].gold += 1
        digest, self._saved = recorder.end_frame(self.world), self.world.save()
        for move in self._unconfirmed:
            self.world.update(self._last | move)
        return digest


def play(me: str, line: socket.socket, given: argparse.Namespace) -> None:
    peer, hands = Guesser(given.forget and me == "b"), random.Random(me)
    desync = given.desync if me == "b" else None
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with line, line.makefile() as wire, LoopRecorder(f"peer-{me}", peer.world) as recorder:

        def exchange(ours: object) -> object:
            line.sendall(f"{json.dumps(ours)}\n".encode())
            return json.loads(wire.readline())

        on_the_way = deque()  # the other peer's moves, held back as a slow network would
        for tick in range(given.ticks + given.rollback):
            if tick < given.ticks:
                move = {me: [hands.randint(-1, 1), hands.randint(-1, 1)]}
                on_the_way.append(exchange(move))
                peer.guess(move)
            if tick >= given.rollback:
                ours = peer.confirm(on_the_way.popleft(), recorder, desync)
                if (theirs := exchange(ours)) != ours:
                    break
    if ours != theirs:
        say(f"peer {me}: desync on tick {recorder.frame}: {ours} here, {theirs} there")
        sys.exit(1)
    say(f"peer {me}: in step for {given.ticks} ticks, hash {ours}")


def say(line: str) -> None:
    sys.stdout.write(f"{line}\n")  # in one piece, since both peers speak at once


def join(port: int, given: argparse.Namespace) -> None:
    play("b", socket.create_connection(("127.0.0.1", port)), given)


def host(given: argparse.Namespace) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = server.getsockname()[1], given
        peer = multiprocessing.get_context("spawn").Process(target=join, args=arguments)
        peer.start()
        play("a", server.accept()[0], given)


def replay(name: str) -> None:
    world = World()
    try:
        with LoopPlayback(name, world) as playback:
            for moves in playback:
                world.update(moves)
                playback.end_frame(world)
    except DivergedError as error:
        sys.exit(str(error))
    print(f"{name} matches on all {playback.frame} ticks")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ticks", type=int, default=300)
    parser.add_argument("--desync", type=int, metavar="TICK")
    parser.add_argument("--replay", metavar="NAME")
    parser.add_argument("--rollback", type=int, default=0, metavar="TICKS")
    parser.add_argument("--forget", action="store_true")
    given = parser.parse_args()
    given.ticks, given.rollback = max(1, given.ticks), max(0, given.rollback)
    if given.replay:
        replay(given.replay)
    else:
        host(given)
