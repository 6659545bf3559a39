"""Gives every reader mangled files, a million in all. Exits with 1 if there is a fault.

python benchmarks/fuzz.py [-scale=1] [-seed=0] [READER...]
"""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fuzzing import SHARES, Targets, fuzz

MEMORY = 2 << 30  # bytes of address space: an input that asks for more is a fault


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("readers", nargs="*", default=[*SHARES])
    parser.add_argument("-scale", type=float, default=1.0, help="millions of inputs")
    parser.add_argument("-seed", type=int, default=0, help="of each reader's first input")
    given = parser.parse_args()
    with contextlib.suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    print("| reader | inputs | results | refusals | faults | CPU seconds |\n" + "|---" * 6 + "|")
    rows, faults = [], []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        targets = Targets()
        for name in given.readers:
            count, start = max(1, round(SHARES[name] * given.scale)), time.process_time()
            tally = fuzz(getattr(targets, name), range(given.seed, given.seed + count))
            spent = time.process_time() - start
            rows.append((count, tally.results, tally.refusals, tally.faults.total(), spent))
            print(row(name, *rows[-1]), flush=True)
            for fault, (seed, text) in tally.seeds.items():
                faults.append(f"{name}: {tally.faults[fault]} x {fault}, -seed={seed}: {text!a}")
    print(row("all", *map(sum, zip(*rows, strict=True))), *faults, sep="\n")
    return int(bool(faults))


def row(name: str, *numbers: float) -> str:
    return f"| {name} | " + " | ".join(f"{number:,.0f}" for number in numbers) + " |"


if __name__ == "__main__":
    sys.exit(main())
