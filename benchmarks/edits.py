"""How many seeded random edits of a level a gameplay test survives, in raw and in adaptive mode.

python benchmarks/edits.py [EDITS]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from level_edits import random_edit

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
MODES = "raw", "adaptive"


def sim(folder: str, *words: str) -> dict:
    ran = subprocess.run([*SIM, *words, "-json"], cwd=folder, capture_output=True)
    assert ran.returncode in (0, 1), ran.stdout
    return json.loads(ran.stdout)


def tried(folder: str, seed: int) -> tuple[bool, dict[str, str]]:
    text, done, can_finish = random_edit(seed)
    Path(folder, f"edit{seed}.txt").write_text(text)
    flags = "test", "gates.toml", f"-level=map:edit{seed}", f"-out=out{seed}"
    found = {mode: sim(folder, *flags, f"-mode={mode}")["status"] for mode in MODES}
    if (found["adaptive"] == "PASS") != can_finish:
        print(f"wrong: edit {seed} ({done}) gave {found['adaptive']}")
    return can_finish, found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        sim(folder, "bot", "-level=gates", "-seed=1", "-record=gates")
        sim(folder, "test", "-init=gates")
        seeds = range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 100))
        results = [*pool.map(partial(tried, folder), seeds)]
    print("| edits | count | raw passes | adaptive passes | adaptive's verdicts |")
    print("|---" * 5 + "|")
    for title, wanted in (("can be finished", True), ("cannot", False)):
        group = [found for can_finish, found in results if can_finish == wanted]
        passes = " | ".join(str(sum(found[mode] == "PASS" for found in group)) for mode in MODES)
        verdicts = dict(Counter(found["adaptive"] for found in group))
        print(f"| {title} | {len(group)} | {passes} | {verdicts} |")


if __name__ == "__main__":
    main()
