"""The bot's verdicts on seeded small levels beside an exhaustive search's, and its speed.

python benchmarks/verdicts.py [LEVELS_OF_EACH_MECHANIC]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from small_levels import MECHANICS, build, can_be_finished  # noqa: E402

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
SETTLED = {"PASS": True, "FAILED_UNREACHABLE": False}


def bot(game: str, level: str, *flags: str) -> dict:
    words = "bot", f"-game={TESTS / 'small_levels.py'}:{game}", f"-level={level}", "-seed=1"
    with tempfile.TemporaryDirectory() as folder:
        ran = subprocess.run([*SIM, *words, *flags, "-json"], cwd=folder, capture_output=True)
    assert ran.returncode in (0, 1), ran.stdout
    return json.loads(ran.stdout)


def judged(level: str) -> tuple[bool, str, float]:
    truth, found = can_be_finished(build(level)), bot("Puzzle", level)
    said = SETTLED.get(found["status"])
    verdict = "unsettled" if said is None else "right" if said == truth else "wrong"
    if verdict != "right":
        print(f"{verdict}: {level} gave {found['status']}: {found.get('reason')}", flush=True)
    return truth, verdict, found["planning"]["seconds"]


def main() -> None:
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 44)
    print("| mechanic | can be finished | cannot | wrong | unsettled | median | longest |")
    print("|---" * 7 + "|")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for mechanic in MECHANICS:
            levels = (f"{mechanic}:{seed}" for seed in seeds)
            truths, verdicts, times = zip(*pool.map(judged, levels), strict=True)
            counts = Counter((*truths, *verdicts))
            cells = [counts[key] for key in (True, False, "wrong", "unsettled")]
            cells += f"{statistics.median(times):.1f} s", f"{max(times):.1f} s"
            print(f"| {mechanic} | {' | '.join(map(str, cells))} |", flush=True)
    print("\n| budget | status | trials | a second |\n" + "|---" * 4 + "|")
    for budget in ("5", "20", "120"):
        found = bot("Warehouse", "8", f"-budget={budget}")
        plan = found["planning"]
        print(f"| {budget} s | {found['status']} | {plan['trials']:,} | {plan['rate']:,} |")
    print(found["reason"])


if __name__ == "__main__":
    main()
