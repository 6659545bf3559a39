import pytest

from simreplay.playback.tools.golden import golden_in
from simreplay.playtest.gameplay.test_file import is_test, project_tests


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('recordng = "run.simrec"', True),
        ('level = "cave"\nrecording = "run"', True),
        ('objective = [{ type = "EXIT" }]', True),
        ('[[objectives]]\ntype = "EXIT"', True),
        ("recording = \u201crun.simrec\u201d", True),
        ('\u200brecording\xa0=\xa0"run"', True),
        ('recordng = "RUN.SIMREC"', True),
        ('volume = 3\nrecording = "on"', False),
        ('[sound]\nrecording = "on"', False),
        ('objectives = ["win"]', False),
    ],
)
def test_a_test_with_a_mistake_is_found_and_another_file_is_not(tmp_path, text, expected):
    (tmp_path / "a.toml").write_text(text, encoding="utf-8")
    assert is_test(tmp_path / "a.toml") == expected


def test_tests_and_golden_recordings_are_found_whatever_the_case_of_their_suffix(tmp_path):
    (tmp_path / "tests").mkdir()
    for name in ("A.TOML", "tests/b.Toml", "PYPROJECT.TOML", "C.SIMREC", "C.previous.SIMREC"):
        (tmp_path / name).write_text('recording = "run"')
    assert [path.name for path in project_tests(tmp_path)] == ["A.TOML", "b.Toml"]
    assert [path.name for path in golden_in(tmp_path)] == ["C.SIMREC"]
