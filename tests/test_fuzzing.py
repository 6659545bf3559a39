"""A short run of the fuzzers. benchmarks/fuzz.py is the long one."""

import contextlib

import pytest
from fuzzing import SHARES, Targets, fuzz

from simreplay.engine import UsageError


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("fuzz")):
        return folder, Targets()


@pytest.mark.parametrize("reader", SHARES)
def test_any_input_gives_a_result_or_a_refusal(seeded, reader):
    with contextlib.chdir(seeded[0]):
        tally = fuzz(getattr(seeded[1], reader), range(max(12, SHARES[reader] // 500)))
    assert tally.seeds == {}
    assert tally.results if reader == "round_trips" else tally.refusals


def test_a_traceback_is_counted_as_a_fault_and_a_refusal_is_not():
    errors = iter([UsageError(), KeyError(), AssertionError("false match")])

    def target(rng):
        raise next(errors)

    tally = fuzz(target, range(3))
    assert (tally.results, tally.refusals, tally.faults.total()) == (0, 1, 2)
