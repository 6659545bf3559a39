"""How time and memory grow with the frames and the world, and what a look into a long file costs.

python benchmarks/scaling.py [PLOT.svg]
"""

import contextlib
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from overhead import World, bare, measure, sim_playback, sim_record
from worlds import Flock, Pile

from simreplay.playback.file.recording import Recording
from simreplay.playback.file.values import Values
from simreplay.playback.tools.info import read_info
from simreplay.statediff.compare.decode import decode

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
GAME = f"-game={Path(__file__).parent / 'worlds.py'}:Pile"
SIZES = {"bodies": (Pile, (20, 200, 2000)), "objects": (Flock, (100, 1000, 10_000))}
COLOURS = {"bodies": "#2158c9", "objects": "#c0263c"}


def watched(*words: str) -> tuple[float, float]:
    """The seconds that a call takes, and the most MB that its game's process holds."""
    started, most = time.perf_counter(), 0
    with psutil.Popen([*SIM, GAME, *words, "-json"], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                most = max([most, *(child.memory_info().rss for child in process.children())])
            time.sleep(0.05)
        assert json.load(process.stdout)["result"] in ("ok", "match")
    return time.perf_counter() - started, most / 1e6


def lengths(path: Path) -> None:
    print("| frames | record, s | MB | playback, s | MB |\n" + "|---" * 5 + "|")
    for frames in (1, 10_000, 100_000):
        run = f"-frames={frames}", f"-record={path}", "-monkey", "-render=no", "-level=20"
        cells = *watched(*run, "-seed=1"), *watched(f"-playback={path}")
        print(f"| {frames:,} | " + " | ".join(f"{cell:.1f}" for cell in cells) + " |")


def looks(path: Path) -> None:
    started = time.perf_counter()
    read_info(path)
    info = time.perf_counter() - started
    with contextlib.closing(Recording(path)) as recording:
        values, frames, started = Values(recording), recording.frames, time.perf_counter()
        for frame in range(frames, 0, -frames // 50):
            decode(values[frame].data)
        one, started = (time.perf_counter() - started) / 50, time.perf_counter()
        for frame in range(2000):
            decode(values[frame].data)
        whole = (time.perf_counter() - started) * frames / 2000
    size = path.stat().st_size / 1e6
    print(f"\nOf reading all {frames:,} frames' values ({size:.0f} MB, {whole:.0f} s, from 2,000):")
    print(f"sim info takes {info / whole:.2%}, and any one frame of an open file {one / whole:.4%}")


def sizes(folder: Path) -> dict[str, list[tuple[int, float, float, float]]]:
    print("\n| world | bare, us | record | playback |\n" + "|---" * 4 + "|")
    found: dict[str, list[tuple[int, float, float, float]]] = {}
    for name, (game, counts) in SIZES.items():
        for count in counts:
            world = World(game, str(count), max(600, min(3000, 600_000 // count)))
            times = [1e6 * s for s in measure(world, 2, folder, (bare, sim_record, sim_playback))]
            found.setdefault(name, []).append((count, *times))
            print(f"| {count:,} {name} | " + " | ".join(f"{t:,.0f}" for t in times) + " |")
    return found


def plot(found: dict[str, list[tuple[int, float, float, float]]]) -> str:
    def at(count: float, cost: float) -> tuple[float, float]:
        return round(70 + 165 * math.log10(count / 10)), round(300 - 75 * math.log10(cost / 10))

    def label(point: tuple[float, float], words: str, anchor: str, colour: str = "#444") -> str:
        place = f'x="{point[0]}" y="{point[1]}" text-anchor="{anchor}"'
        return f'<text {place} fill="{colour}">{words}</text>'

    parts = ['<rect width="720" height="345" fill="white"/>']
    for power in (10, 100, 1000, 10_000):
        x, y = at(power, power)
        parts.append(f'<path d="M{x} 20V300M70 {y}H565" stroke="#ddd"/>')
        parts += label((x, 316), f"{power:,}", "middle"), label((64, y + 4), f"{power:,}", "end")
    parts.append(label((318, 336), "things in the world", "middle"))
    parts.append(
        label((70, 13), "µs a frame: the bare loop (dotted), playback (dashed), record", "start")
    )
    for name, rows in found.items():
        for column, dashes in ((1, "2 3"), (2, "none"), (3, "7 3")):
            points = " ".join("{},{}".format(*at(row[0], row[column])) for row in rows)
            style = f'fill="none" stroke="{COLOURS[name]}" stroke-dasharray="{dashes}"'
            parts.append(f'<polyline points="{points}" {style} stroke-width="2"/>')
        x, y = at(rows[-1][0], rows[-1][2])
        parts.append(label((x + 8, y), name, "start", COLOURS[name]))
    size = 'viewBox="0 0 640 345" width="640" font-family="sans-serif" font-size="12"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        lengths(path := Path(name, "long.simrec"))
        looks(path)
        found = sizes(Path(name))
    for out in sys.argv[1:]:
        Path(out).write_text(plot(found), encoding="utf-8")


if __name__ == "__main__":
    main()
