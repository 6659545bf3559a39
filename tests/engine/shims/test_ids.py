UNITS = """
import copy, ctypes, json, pickle

class Unit:
    pass

units = [Unit(), Unit()]
boxes = {id(unit): "hello" for unit in units}
saved = copy.deepcopy(boxes)
assert ctypes.cast(id(units[0]), ctypes.py_object).value is units[0]
assert pickle.loads(pickle.dumps(boxes)) == boxes and json.dumps(id(Unit)) == str(id(Unit))
"""


def test_a_dict_by_id_matches_in_another_process(sim, script):
    script(UNITS, "target = id(units[0])")
    sim.record(frames=5)
    assert sim.json("-playback=run")["result"] == "match"


def test_the_id_of_another_object_is_a_divergence(sim, script):
    script(UNITS, "target = id(units[0])")
    sim.record(frames=5)
    script(UNITS, "target = id(units[1])")
    assert "main.target" in sim.run("-playback=run", code=1)[0]
