import pytest

from simreplay.engine.loading.written_names import is_written

LOADER = 'def load(n):\n    path = f"progression/level{n}.txt"\n    return open(path).read()\n'


@pytest.mark.parametrize(
    "saver",
    [
        'open("progression/slot1.txt", "w"), open("saves/level1.txt", "w")',
        'NAME = "slot1.txt"\ndef save(self):\n    open(os.path.join(self.dir, NAME), mode="ab")',
        'def save(n):\n    path = f"progression/slot{n}.txt"\n    open(path, "w")',
        'class A:\n  def f(self): self.p = Path("slot%d.txt" % 1)\n  def g(self): self.p.open("w")',
        'def put(path, data): open(path, "w")\ndef save(): put(SLOT, 1)\nSLOT = "slot1.txt"',
        'os.replace("draft", "slot1.txt")',
        '(HERE / "slot{}.txt".format(1)).write_text("level1.txt")',
    ],
)
def test_a_name_that_is_opened_for_writing_is_told_from_one_that_is_only_read(saver):
    sources = LOADER.encode(), saver.encode()
    assert is_written("progression/slot1.txt", sources)
    assert not is_written("progression/level1.txt", sources)


def test_a_name_that_is_all_filled_in_says_nothing():
    assert not is_written("1.txt", [b'def save(path, n): open(path, "w"), open(f"{n}.txt", "w")'])
