"""A path is the same on Windows and on Linux, and other text keeps its backslashes."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from simreplay.statediff import diff, snapshot
from simreplay.statediff.capture import Capture
from simreplay.statediff.relocation import HOME, KnownPaths

WINDOWS = {r"C:\Users\Zoe": HOME, r"C:\Users\Zoe\game": "<game>"}, r"C:\Users\Zoe\AppData\Roaming"
LINUX = {"/home/al": HOME, "/srv/game": "<game>"}, "/home/al/.local/share"
WALKERS = ["compiled", "public", "plain"]


def taken(system, state, walker):
    places, data = system
    return Capture(places=places, paths=KnownPaths({data: ""}), walker=walker)(state).hash


@pytest.mark.parametrize("walker", WALKERS)
@pytest.mark.parametrize(
    ("windows", "linux"),
    [
        (PureWindowsPath("art", "a.png"), PurePosixPath("art/a.png")),
        (PureWindowsPath(r"C:\Users\Zoe\game\art"), PurePosixPath("/srv/game/art")),
        (r"C:\Users\Zoe\game\art/a.png", "/srv/game/art/a.png"),
        ("C:/Users/Zoe/game/art", "/srv/game/art"),
        (r"No file: 'C:\\Users\\Zoe\\game\\a'", "No file: '/srv/game/a'"),
        ("C:\\Users\\Zoe\\game\\a\n/\\" * 99, "/srv/game/a\n/\\" * 99),
        (r"C:\Users\Zoe\AppData\Roaming\Hero\a.sav", "/home/al/.local/share/hero/a.sav"),
        (r"C:\Users\Zoe\AppData\Roaming\Hero", "/home/al/.hero"),
        (r"C:\Users\Zoe\AppData\Roaming", "/home/al"),
    ],
    ids=range(9),
)
def test_a_path_has_one_hash_on_both(windows, linux, walker):
    assert taken(WINDOWS, {windows: {windows}}, walker) == taken(LINUX, {linux: {linux}}, walker)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("#\\#", "#/#"),
        ("C:\\Users\\Zoe\\game\\a\n#\\#", "C:\\Users\\Zoe\\game\\a\n#/#"),
        (r"C:\Users\Zoe\hero\a", r"C:\Users\Zoe\hero\A"),
        (PurePosixPath("a\\b"), PurePosixPath("a/b")),
        (r"C:\Users\Zoe\game\a.txt row #\#", r"C:\Users\Zoe\game\a.txt row #/#"),
        (r"Saved C:\Users\Zoe\a as HARD", r"Saved C:\Users\Zoe\a as hard"),
        (r"C:\Users\Zoe\Bob.sav", r"C:\Users\Zoe\bob.sav"),
    ],
    ids=range(7),
)
def test_other_text_is_not_folded(one, other):
    assert taken(WINDOWS, one, "compiled") != taken(WINDOWS, other, "compiled")


@pytest.mark.parametrize("walker", WALKERS)
def test_a_text_becomes_a_path_on_the_frame_that_it_is_known_as_one(walker):
    def state(*texts):
        return [[*texts] * 300, {*texts}, dict.fromkeys(texts), texts]

    texts = ["a\\b.png", "art\\a long näme\\c.png", "art\\a long näme", "..\\.."]
    held, paths = state(*texts), KnownPaths()
    capture = Capture(paths=paths, walker=walker)
    for path, known in ("x\\y", []), (texts[0], [0]), (texts[1], [1, 2]), (texts[3], []):
        paths.add(path)
        for index in known:
            texts[index] = texts[index].replace("\\", "/")
        for _ in range(2 if walker == "plain" else 40):
            found = capture(held)
            assert found.hash == snapshot(state(*texts)).hash, diff(found, snapshot(state(*texts)))
