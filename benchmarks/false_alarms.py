"""Records monkey runs of healthy games, and replays each in a new process. All must match.

python benchmarks/false_alarms.py [FRAMES]
"""

import json
import random
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

from simreplay.engine.loading.spec import SAMPLE
from simreplay.sample_game.game import Platformer

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
LEVELS = (*Platformer.levels, "puzzle:1", "runner:1", "clones:three", "clones:shield")

CLASS_GAME = """
import math

class Shot:
    def __init__(self, angle):
        self.at, self.step, self.age = 0j, complex(math.cos(angle), math.sin(angle)), 0

class Game:
    def __init__(self, setup):
        self.rng, self.shots, self.cells = setup.rng, [], set()

    def update(self, inputs, dt):
        if inputs.pressed("space", "left", "right"):
            self.shots.append(Shot(self.rng.uniform(0, 7)))
        for shot in self.shots:
            shot.at, shot.age = shot.at + shot.step * dt, shot.age + 1
        if self.shots and self.shots[0].age > 30:
            self.cells ^= {f"{self.shots.pop(0).at.real:.1f}"}
"""
SCRIPT = """
import queue, random, socket, sys, threading, time
import pygame

pygame.display.set_mode((16, 16))
ship, clock, heard, jobs = pygame.Rect(0, 0, 2, 2), pygame.time.Clock(), [0], queue.Queue()

def work():
    while True:
        heard[0] = (heard[0] * 3 + jobs.get() + random.randrange(9)) % 1000
        time.sleep(random.random() / 10)

def listen():
    for line in link.makefile():
        heard[0] = (heard[0] * 3 + int(line)) % 1000

kind, port = sys.argv[1:]
if kind == "sockets":
    link = socket.create_connection(("127.0.0.1", int(port)))
for target in {"script": [], "threads": [work, work], "sockets": [listen]}[kind]:
    threading.Thread(target=target, daemon=True).start()
while True:
    for event in pygame.event.get(pygame.KEYDOWN):
        ship.x += random.randrange(3) + (event.key == pygame.K_SPACE)
        pressed_at = time.time(), pygame.time.get_ticks()
        if kind == "threads":
            jobs.put(ship.x)
        elif kind == "sockets":
            link.sendall(b"roll\\n")
    ship.y = heard[0] + pygame.key.get_pressed()[pygame.K_UP]
    pygame.display.flip()
    dt = clock.tick(1000 if kind == "sockets" else 60)  # a connected game keeps real time
"""
#: Each kind's share of the frames, and the frames of one run.
KINDS = {
    "the sample": (0.02, 20_000),
    "class game": (0.87, 100_000),
    "script": (0.05, 50_000),
    "threads": (0.05, 50_000),
    "sockets": (0.01, 50_000),
}


class Dice(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for _ in self.rfile:
            self.wfile.write(b"%d\n" % random.randint(1, 6))


def flags(kind: str, seed: int, port: int) -> tuple[str, ...]:
    """The first names the game."""
    if kind == "the sample":
        keys = ",".join([*Platformer.controls, "v"])
        return f"-game={SAMPLE}", f"-level={LEVELS[seed % len(LEVELS)]}", f"-keys={keys}"
    return (
        ("-game=game.py:Game",)
        if kind == "class game"
        else ("-game=main.py", "--", kind, str(port))
    )


def main() -> int:
    total, faults = int(sys.argv[1] if sys.argv[1:] else 10_000_000), 0
    server = socketserver.TCPServer(("127.0.0.1", 0), Dice)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.py").write_text(CLASS_GAME, encoding="utf-8")
        Path(folder, "main.py").write_text(SCRIPT, encoding="utf-8")
        for kind, (share, length) in KINDS.items():
            frames, runs = Counter[str](), max(1, round(total * share / length))
            for seed in range(1, runs + 1):
                game, *more = flags(kind, seed, server.server_address[1])
                play = f"-seed={seed}", f"-frames={length}", "-monkey", "-render=no", "-record=run"
                for words in ((*play, *more), ("-playback=run",)):
                    ran = subprocess.run(
                        [*SIM, game, "-json", *words], cwd=folder, capture_output=True
                    )
                    found = json.loads(ran.stdout)
                    if ran.returncode:
                        faults += 1
                        print(f"{kind}, seed {seed}: {found}")
                frames[found["result"]] += found.get("frames", 0)
            print(f"{kind}: {runs} runs. Frames by result: {dict(frames)}", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
