import pytest

from simreplay.playtest.gameplay.finding import is_test


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('recordng = "run.simrec"', True),
        ('level = "cave"\nrecording = "run"', True),
        ('objective = [{ type = "EXIT" }]', True),
        ('[[objectives]]\ntype = "EXIT"', True),
        ('volume = 3\nrecording = "on"', False),
        ('[sound]\nrecording = "on"', False),
        ('objectives = ["win"]', False),
    ],
)
def test_a_test_with_a_mistake_is_found_and_another_file_is_not(tmp_path, text, expected):
    (tmp_path / "a.toml").write_text(text)
    assert is_test(tmp_path / "a.toml") == expected
