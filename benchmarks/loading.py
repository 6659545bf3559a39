"""How long a loading thread takes while a person plays under `sim`, beside plain Python.

    python benchmarks/loading.py

The two take turns, and the best of the rounds is kept. SDL's dummy driver stands for the window.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

GAME = """
import os, threading, pygame
def load():
    {work}
pygame.init()
screen, clock, frames = pygame.display.set_mode((320, 240)), pygame.time.Clock(), 0
pygame.display.flip()
began, loader = os.times().elapsed, threading.Thread(target=load)
loader.start()
while loader.is_alive():
    pygame.event.get(), sum(range({drawing})), pygame.display.flip(), clock.tick(60)
    frames += 1
print("=", os.times().elapsed - began, frames)
"""
LOADERS = {
    "a tight loop": "for n in range(20_000_000): m = n * n",
    "rounds of 2 ms": "for n in range(500): sum(range(100_000))",
    "2,000 files": "[open(os.__file__).read().split() for n in range(2000)]",
}
DRAWING = {"light": 0, "heavy": 400_000}
SIM = [str(Path(sys.executable).with_name("sim")), "-game=game.py", "-record=run"]


def timed(command: list[str], folder: str) -> tuple[float, int]:
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    seconds, frames = printed.partition("= ")[2].split()[:2]
    return float(seconds), int(frames)


def main() -> None:
    print("| loader | drawing | plain Python | under sim | frames a second |\n" + "|---" * 5 + "|")
    for loader, work in LOADERS.items():
        for name, drawing in DRAWING.items():
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "game.py").write_text(GAME.format(work=work, drawing=drawing))
                rounds = [
                    [timed(x, folder) for x in ([sys.executable, "game.py"], SIM)] for _ in "123"
                ]
            (plain, _), (ours, frames) = map(min, zip(*rounds, strict=True))
            print(
                f"| {loader} | {name} | {plain:.1f} s | {ours / plain:.2f}x | {frames / ours:.0f} |"
            )


if __name__ == "__main__":
    main()
