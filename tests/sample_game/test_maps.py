from pathlib import Path
from typing import Any

import pytest

from simreplay.engine import LevelError
from simreplay.sample_game.map_files import MAX_BYTES

MAP = "; Café\ntheme: cave\n..$\n\nP.1.A.E\n#######\n"
TILES = ("..$....", ".......", "P.1.A.E", "#######")
SAVED_AS = {
    "plain": MAP,
    "crlf": MAP.replace("\n", "\r\n"),
    "cr": MAP.replace("\n", "\r"),
    "utf-8 with a mark": MAP.encode("utf-8-sig"),
    "utf-16 le": ("\ufeff" + MAP).encode("utf-16-le"),
    "utf-16 be": ("\ufeff" + MAP).encode("utf-16-be"),
    "windows-1252": MAP.encode("cp1252"),
    "trailing spaces": MAP.replace("\n", "     \t\n"),
    "blank lines around": f"\n  \n{MAP}\n \n\n",
    "no final newline": MAP.rstrip(),
    "spaces for air": MAP.replace(".", " "),
    "no-break spaces for air": MAP.replace(".", "\xa0"),
    "comments among the rows": MAP.replace("E\n", "E ; the way out\n; the floor\n"),
    "a capital theme": MAP.replace("theme: cave", "Theme : Cave"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_map_reads_the_same_however_it_was_saved(play_map: Any, form: str) -> None:
    game = play_map(SAVED_AS[form]).game
    assert (game.tiles, game.theme) == (TILES, "cave")


FAULTS = [
    ("", 1, 1, "the map is empty"),
    ("; note\n\nP.?E", 3, 3, "unknown character '?'"),
    ("P.E\r\n#é#", 2, 2, "unknown character 'é'"),
    ("P\tE", 1, 2, "a tab"),
    ("theme: lava\nP.E", 1, 8, "no theme 'lava'"),
    ("; note\n..E", 2, 1, "no player 'P'"),
    ("P..", 1, 1, "no exit 'E'"),
    ("P.E\n.P.", 2, 2, "second player"),
    ("P.E.E", 1, 5, "second exit"),
    ("P11AE", 1, 3, "second switch '1'"),
    ("P.B.E", 1, 3, "door 'B' has no switch. Add a '2'"),
    ("P3..E", 1, 2, "switch '3' has no door and no ray. Add 'C' or 'T'"),
    ("P.E\n#S#", 2, 2, "ray 'S' has no switch. Add a '2'"),
    ("P.E\n#!.", 2, 2, "emitter has 2 open sides"),
    ("P#E\n#~#", 2, 2, "emitter has 0 open sides"),
    ("P1AAE", 1, 4, "door 'A' is in two pieces"),
    ("P.E\n.M.", 2, 2, "no track"),
    ("PlE", 1, 2, "hangs from nothing"),
    ("PE" + "." * 499, 1, 501, "too wide"),
    ("PE\n" + "#\n" * 100, 101, 1, "too tall"),
    ("PE\n" + ("x" * 251 + "\n") * 2, 2, 251, "too many"),
]


@pytest.mark.parametrize(("text", "line", "column", "cause"), FAULTS, ids=[f[3] for f in FAULTS])
def test_a_broken_map_is_named_by_line_and_column(
    play_map: Any, text: str, line: int, column: int, cause: str
) -> None:
    with pytest.raises(LevelError) as caught:
        play_map(text)
    assert str(caught.value).startswith(f"mine.txt, line {line}, column {column}: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"." * (MAX_BYTES + 1), "too large"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not UTF-8 text"),
        (b"\xff\xfeP", "is not UTF-8 text"),
    ],
    ids=["huge", "binary", "cut"],
)
def test_a_file_that_is_no_map_is_refused(play_map: Any, content: bytes, cause: str) -> None:
    with pytest.raises(LevelError, match=cause):
        play_map(content)


@pytest.mark.parametrize("name", ["", "../mine", "a/../../mine", "..\\mine", "C:mine", "a\0", None])
def test_a_level_name_cannot_lead_out_of_the_current_folder(
    play: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str | None
) -> None:
    (tmp_path / "mine.txt").write_text("P.E")
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    with pytest.raises(LevelError, match="within the current folder"):
        play(f"map:{tmp_path / 'mine' if name is None else name}")


@pytest.mark.parametrize("level", ["map:missing", "map:" + "x" * 300, "map:folder", "nowhere"])
def test_a_level_that_is_not_there_is_refused(play: Any, play_map: Any, level: str) -> None:
    Path("folder.txt").mkdir()
    with pytest.raises(LevelError, match=r"There is no|Cannot read"):
        play(level)


@pytest.mark.parametrize("level", ["map:maps/one", "map:maps/one.txt", "map:./maps/one"])
def test_a_map_may_be_in_a_folder_below(play: Any, play_map: Any, level: str) -> None:
    Path("maps").mkdir()
    Path("maps/one.txt").write_text("P.E")
    assert play(level).game.tiles == ("P.E",)


@pytest.mark.parametrize("level", ["map:cave", "map:cave.txt", "map:cave.TXT"])
@pytest.mark.parametrize("file", ["cave.TXT", "cave.txt"])
def test_a_map_opens_whatever_the_case_of_its_suffix(
    play: Any, play_map: Any, file: str, level: str
) -> None:
    Path(file).write_text("P.E")
    assert play(level).game.tiles == ("P.E",)


def test_the_map_in_the_manual_can_be_played(play_map: Any) -> None:
    manual = (Path(__file__).parents[2] / "docs" / "sample-game.md").read_text(encoding="utf-8")
    table = play_map(manual.split("```text\n")[1].split("```")[0])
    table.hold("right", 2)
    assert table.sent("OPENED")
