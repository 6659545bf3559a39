"""What portable maths adds to the bare loop of a pile of bodies, and to single calls.

    python benchmarks/maths.py

The two ways take turns, and the best of the rounds is kept.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from overhead import WORLDS, loop

from simreplay.engine import portable_math

NUMBERS = [n / 100_003 for n in range(1, 100_000)]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def ratio(work: Callable[[], object], rounds: int = 15) -> float:
    native, portable = [], []
    for _ in range(rounds):
        native.append(seconds(work))
        with portable_math():
            portable.append(seconds(work))
    return min(portable) / min(native)


def call(name: str) -> None:
    deque(map(getattr(math, name), *[NUMBERS] * (2 if name in ("atan2", "pow") else 1)), maxlen=0)


if __name__ == "__main__":
    print(f"{'200 bodies':10} {ratio(partial(loop, WORLDS['pile-200'], 600)):.3f}")
    for function in ("sin", "tan", "acos", "atan2", "exp", "log", "pow"):
        print(f"{function:10} {ratio(partial(call, function)):.1f}")
