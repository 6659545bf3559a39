"""Games that use empty arrays and id() rightly."""

import numpy
import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS
from simreplay.playback.diagnosis.conditions.uninitialised_memory import fill

STRIKE = """
    import pickle, weakref, numpy
    from numpy import divide, empty, empty_like, ndarray
    class Unit:
        pass
    names, mass = {}, numpy.arange(3.0)
    def strike():
        rows, like, bare = empty((2, 3), order="F"), empty_like(mass), ndarray(3, int)
        rows[:], like[:], bare[:] = 1, 2, 3
        view, things = ndarray(3, float, mass), empty(2, object)
        pull = numpy.divide(1, mass, out=numpy.zeros(3), where=mass != 0)
        masked = numpy.ma.masked_all(3).filled(0)
        seen = []
        for number in range(9):
            unit, kept = Unit(), [number]
            weakref.finalize(unit, names.pop, id(unit))
            seen.append((names.setdefault(id(unit), number), kept))
        count = len({id(kept) for _, kept in seen})
        copied = pickle.loads(pickle.dumps(rows))
        same = numpy.divide is divide
        return rows, like, bare, view, things.tolist(), pull, masked, seen, count, copied, same
"""
ENDS = {
    "main.py:Game": """
    class Game:
        def __init__(self, setup):
            pass
        def update(self, inputs, dt):
            self.value = strike()
""",
    "main.py": """
    import pygame
    pygame.display.set_mode((9, 9))
    while True:
        value = strike()
        pygame.display.flip()
""",
}


@pytest.mark.parametrize("game", ENDS)
@pytest.mark.slow
@pytest.mark.sampled(1)
def test_filled_arrays_and_ids_of_living_objects_raise_no_alarm(sim, game):
    sim.write("main.py", STRIKE + ENDS[game])
    others = {each.kind for each in CONDITIONS} - {"uninitialised-memory", "address-order"}
    rows = sim.json("check", f"-game={game}", "-frames=3", f"-skip={','.join(others)}")[
        "conditions"
    ]
    (row,) = (row for row in rows if row["name"] == "empty arrays")
    assert row["result"] == "passed" and not row.get("note")


@pytest.mark.parametrize(
    "dtype", ["f2", "f8", "c16", "i1", "u1", "?", "U3", "S2", "M8[s]", "m8[s]", "i1,f4"]
)
def test_junk_differs_from_what_is_held_still_for_every_type(dtype):
    arrays = [numpy.zeros(4, dtype) for _ in range(4)]
    for setting, array in enumerate(arrays):
        fill(array, setting)
    assert arrays[0].tobytes() not in [array.tobytes() for array in arrays[1:]]
