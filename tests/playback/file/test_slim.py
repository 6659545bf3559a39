"""A slim recording names what a full one does when few fields differ, and else says so."""

import copy
import random
from types import SimpleNamespace as Thing

import numpy as np
import pymunk
import pytest

from simreplay.playback import DivergedError, LoopPlayback, LoopRecorder
from simreplay.playback.file.encoder import compiled
from simreplay.playback.file.recording import Recording
from simreplay.playback.file.slim import matching, repair, syndromes
from simreplay.playback.file.slim.narrowing import narrow
from simreplay.playback.file.slim.sketch import Sketch, Sketcher, thinned
from simreplay.statediff import diff, snapshot

pytestmark = pytest.mark.usefixtures("sim")


def world(size=300):
    rng, space = random.Random(1), pymunk.Space()
    space.add(*(pymunk.Body(1, 1) for _ in range(size // 3)))
    return Thing(
        tick=0,
        score=0,
        mode="day",
        rules=Thing(speed=1.5, lives=3),
        units=[Thing(x=rng.random(), hp=9, mood="calm", target=None) for _ in range(size)],
        bag={"rope": 1, "torch": 2},
        grid=np.zeros((40, 40)),
        rng=rng,
        space=space,
    )


def update(world):
    world.tick += 1
    world.space.gravity = 1, 9
    world.space.step(0.1)
    for unit in world.units:
        unit.x += world.rules.speed / 7


def parting(recorded_fault, replayed_fault, slim=True, frame=3, size=300, ignore=()):
    def play(fault, world):
        world.tick + 1 == frame and exec(fault, {"w": world, "Thing": Thing})
        update(world)
        return world

    first, second = world(size), world(size)
    with LoopRecorder("run", first, slim=slim) as recorder:
        for _ in range(5):
            recorder.begin_frame()
            recorder.end_frame(play(recorded_fault, first))
    try:
        with LoopPlayback("run", second, ignore=ignore) as playback:
            for _ in playback:
                playback.end_frame(play(replayed_fault, second))
    except DivergedError as error:
        return error.divergence
    return None


FEW = [
    "w.score = -1",
    "w.score = 0.0",
    "w.score = None; w.mode = 'night'",
    "w.units[171].mood = 'furious'",
    "w.units[5].target = 3; w.mode = 'dusk'; w.rules.lives = 2.5",
    "w.units[5].mood = 'sad'; w.units[250].mood = 'livid'",
    "w.units[5].mood = 'ok'; w.units[90].target = 1.5; w.units[200].hp = None; w.mode = ''",
    "for n in (3, 80, 150, 299): w.units[n].x *= 1.37",
    "for n in range(0, 300, 20): w.units[n].hp -= 1",
    "w.rules.sudden_death = True",
    "w.units.pop(7)",
    "w.bag['gem'] = 0",
    "w.bag['rope'] = w.bag.pop('rope')",
    "w.grid[7, 8] = 0.1",
    "w.rng.random()",
    "w.space.bodies.__iter__().__next__().velocity = 3, 4",
]


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("fault", FEW)
@pytest.mark.sampled(3)
def test_a_few_fields_are_named_as_by_a_full_recording(fault, is_recorded):
    faults = (fault, "") if is_recorded else ("", fault)
    found = parting(*faults)
    assert found == parting(*faults, slim=False) and found.frame == 3 and found.differences


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.slow
def test_a_list_of_another_length_is_named_among_moving_objects(is_recorded):
    fault, sizes = "del w.units[::10]", (300, 270)
    found = parting(*((fault, "") if is_recorded else ("", fault)))
    first, sides = found.differences[0], [f"<{size} items>" for size in sizes]
    assert (found.frame, found.is_complete, first.field) == (3, False, "units")
    assert [first.recorded, first.replayed] == sides[:: -1 if is_recorded else 1]


def test_an_attribute_that_the_replay_gives_one_of_many_objects_is_named():
    assert parting("", "w.units[99].stunned = True").differences[0].field == "units[99].stunned"


def test_a_setting_that_moves_everything_is_named_and_the_rest_narrowed():
    found = parting("", "w.rules.speed = 2.5")
    assert not found.is_complete and found.suspects[0].field == "units[0..299].x"
    assert [(d.field, d.recorded, d.replayed) for d in found.differences] == [
        ("rules.speed", 1.5, 2.5)
    ]
    assert all(each.field.startswith("units") for each in found.suspects)


def test_many_fields_in_one_part_of_a_table_are_narrowed_to_that_part():
    found = parting("", "for unit in w.units[1000:1040]: unit.x *= 1.37", size=3000)
    low, high = map(int, found.suspects[0].field[len("units[") : -len("].x")].split(".."))
    assert not found.differences and 800 < low <= 1000 and 1039 <= high < 1250


def test_further_patterns_apply_while_few_differ_and_never_hide_what_is_unknown():
    assert parting("", "w.score = 5", ignore=["score"]) is None
    assert parting("", "w.rules.speed = 2.5", ignore=["rules", "units"]).frame == 3


@pytest.mark.parametrize("size", [3, 9000])
def test_a_frame_takes_at_most_300_bytes_whatever_the_worlds_size(sim, size):
    parting("w.units += [Thing(x=0.5, bag=[{}], mood=(1, [2]))] * 50", "", size=size)
    recording = Recording(sim.recording)
    assert max(len(frame.state) for frame in recording) + 13 <= 270 and recording.frames == 5
    recording.close()


@pytest.mark.parametrize("seed", range(5))
def test_the_compiled_syndromes_are_the_plain_ones_as_segments_come_go_and_change(seed):
    rng, segments, coder = random.Random(seed), [], compiled.Coder()
    for _ in range(200):
        at, size = rng.randrange(len(segments) + 1), rng.choice([0, 1, 3, 30, 256, 1500])
        made = rng.choice([rng.randbytes, bytes, lambda n: (b"F\x86\xc8a" * n)[:n]])(size)
        if (old := b"".join(segments[at : at + 1])) and rng.random() < 0.5:
            start = rng.randrange(len(old))
            made = (old[:start] + made + old[start + len(made) :])[: len(old)]
        segments[at : at + rng.choice([0, 1, 1, 2])] = [made]
        plain = syndromes.syndromes(b"".join(segments)).astype("<u4").tobytes()
        assert coder.syndromes(segments) == plain


@pytest.mark.parametrize("seed", range(20))
def test_any_words_are_corrected_up_to_half_as_many_as_there_are_syndromes(seed):
    rng = random.Random(seed)
    data = rng.choice([rng.randbytes, lambda n: b"\xff" * n, bytes])(rng.randrange(200, 9000))
    wanted, guess = syndromes.syndromes(data)[:36], bytearray(data)
    for word in rng.sample(range(len(data) // 4), rng.choice([1, 5, 18])):
        guess[4 * word : 4 * word + 4] = rng.choice([rng.randbytes(4), b"\4\0\0\0"])
    assert syndromes.correct(bytes(guess), wanted) == data
    assert syndromes.correct(rng.randbytes(len(data)), wanted) is None


def test_a_mangled_or_thinned_sketch_is_refused_or_tells_less_and_never_misleads():
    rng, state, sketcher = random.Random(1), world(12), Sketcher()
    del state.space, state.grid
    before = snapshot(state)
    sketcher.encode(before)
    state.units.pop()
    state.score, other = 7, copy.deepcopy(state)
    other.score, recorded = 8, snapshot(state)
    payload, replayed, rebuilt = sketcher.encode(recorded), snapshot(other).data, 0
    for _ in range(250):
        mangled = bytearray(thinned(payload, rng.choice([0, 20, 60, 244])))
        mangled[rng.randrange(9, min(len(mangled), 50))] = rng.choice(
            [0, 1, 255, rng.randrange(256)]
        )
        sketch = Sketch.read(bytes(mangled))
        try:
            matches = matching.match(sketch, replayed, before.data)
        except ValueError:
            continue
        found = repair.repair(sketch, matches, replayed)
        assert not diff(found, recorded) if found else narrow(matches, replayed, (), 50)
        rebuilt += bool(found)
    assert rebuilt > 10
