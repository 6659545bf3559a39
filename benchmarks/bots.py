"""The bot's planning time for each level, beside the game time of its solution.

python benchmarks/bots.py
"""

import json
import statistics
import subprocess
import sys
import tempfile

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
PLATFORMER = "simreplay.sample_game.game:Platformer"
DUNGEON = "simreplay.sample_game.dungeon:Dungeon"
GROUPS = {
    "fixed": (PLATFORMER, "meadow", "caverns", "tower", "gym"),
    "puzzle": (PLATFORMER, "puzzle:1..15"),
    "runner": (PLATFORMER, "runner:1..15"),
    "dungeon": (DUNGEON, "dungeon:1..50"),
}


def graded(game: str, *levels: str) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        command = [*SIM, "levels", f"-game={game}", *(f"-level={x}" for x in levels), "-json"]
        found = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    assert found["result"] == "passed", found
    return found["levels"]


def main() -> None:
    print("| level | planning, s | game time, s | ratio |\n" + "|---" * 4 + "|")
    ratios: dict[str, list[float]] = {}
    for group, levels in GROUPS.items():
        for level in graded(*levels):
            planning, played = level["planning"]["seconds"], level["seconds"]
            ratios.setdefault(group, []).append(planning / played)
            print(f"| {level['level']} | {planning:.2f} | {played:.1f} | {planning / played:.2f} |")
    ratios["all"] = [ratio for found in ratios.values() for ratio in found]
    print("\n| levels | count | median | worst |\n" + "|---" * 4 + "|")
    for group, found in ratios.items():
        print(f"| {group} | {len(found)} | {statistics.median(found):.2f}x | {max(found):.2f}x |")


if __name__ == "__main__":
    main()
