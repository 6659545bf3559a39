"""Two peers play one game in lockstep over loopback, and compare hashes on every tick.

python lockstep.py               # they stay in step
python lockstep.py --desync 120  # peer b gets its sums wrong on that tick
sim diff peer-a peer-b           # names the tick and the field
python lockstep.py --replay peer-b
"""

import argparse
import json
import multiprocessing
import random
import socket
import sys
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


def play(me: str, line: socket.socket, ticks: int, desync: int | None) -> None:
    world, hands = World(), random.Random(me)
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with line, line.makefile() as wire, LoopRecorder(f"peer-{me}", world) as recorder:

        def exchange(ours: object) -> object:
            line.sendall(f"{json.dumps(ours)}\n".encode())
            return json.loads(wire.readline())

        for _ in range(ticks):
            move = {me: [hands.randint(-1, 1), hands.randint(-1, 1)]}
            moves = dict(sorted((move | exchange(move)).items()))
            recorder.begin_frame(moves)
            world.update(moves)
            if world.tick == desync:
                world.ships["a"].gold += 1
            ours = recorder.end_frame(world)
            if (theirs := exchange(ours)) != ours:
                break
    if ours != theirs:
        say(f"peer {me}: desync on tick {world.tick}: {ours} here, {theirs} there")
        sys.exit(1)
    say(f"peer {me}: in step for {ticks} ticks, hash {ours}")


def say(line: str) -> None:
    sys.stdout.write(f"{line}\n")  # in one piece, since both peers speak at once


def join(port: int, ticks: int, desync: int | None) -> None:
    play("b", socket.create_connection(("127.0.0.1", port)), ticks, desync)


def host(ticks: int, desync: int | None) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = server.getsockname()[1], ticks, desync
        peer = multiprocessing.get_context("spawn").Process(target=join, args=arguments)
        peer.start()
        play("a", server.accept()[0], ticks, None)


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
    given = parser.parse_args()
    if given.replay:
        replay(given.replay)
    else:
        host(max(1, given.ticks), given.desync)
