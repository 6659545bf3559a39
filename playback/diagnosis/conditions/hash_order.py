"""Replays under other values of PYTHONHASHSEED."""

from dataclasses import replace

from ....engine.seeds import MAX_HASH_SEED, derive
from ..run_conditions import RunConditions
from .kind import CauseKind, EarlierRun, Ways

# Each seed swaps the members of a set of two half of the time. A long run gets half as many.
_SEEDS, _LONG_RUN = 8, 2000


def _ways(given: RunConditions, earlier: EarlierRun) -> Ways:
    count = _SEEDS // 2 if earlier.frames > _LONG_RUN else _SEEDS
    seeds = (1 + derive(given.hash_seed, f"way {n}") % MAX_HASH_SEED for n in range(count))
    return [replace(given, hash_seed=seed) for seed in seeds]


KIND = CauseKind(
    name="hash-order",
    meaning="the state depends on the hash seed, which sets the order of a set of strings",
    advice="Sort the set before you loop over it, or use a dict or a list, "
    "and never keep a hash().",
    conditions={"hash seed": _ways},
    precedence=70,
    held_as="the hash seed",
    may_differ=lambda failed: failed.under.hash_seed != failed.header.hash_seed,
    order_ways=lambda ways, failed: sorted(
        ways, key=lambda w: w.hash_seed != failed.under.hash_seed
    ),
    reorders_sets=frozenset({"hash-seed"}),
)
