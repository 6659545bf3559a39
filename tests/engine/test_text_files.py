from pathlib import Path

import pytest

from simreplay.engine import UsageError
from simreplay.engine.text_files import parse_toml


@pytest.mark.parametrize("end", ["", "\n", "\nlast = 1\n"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("key\xa0= 1", "line 2 has a non-breaking space (U+00A0) in column 4"),
        ("key = 1\u202f000", "line 2 has a non-breaking space (U+202F) in column 8"),
        ("\u3000key = 1", "line 2 has a special space (U+3000) in column 1"),
        ("key = \u200b1", "line 2 has an invisible character (U+200B) in column 7"),
        ("\ufeffkey = 1", "line 2 has an invisible character (U+FEFF) in column 1"),
        ("key = \u201ca\u201d", "line 2 has a curly quote (U+201C) in column 7"),
        ('key = "a\u201d', "line 2 has a curly quote (U+201D) in column 9"),
        ("key = \u22121", "line 2 has the character '\u2212' (U+2212) in column 7"),
        ('key = "a\xa0\u201d" b', "(at line 2, column 13)"),
    ],
)
def test_a_pasted_character_in_toml_is_named_with_its_line_if_it_is_the_cause(line, words, end):
    with pytest.raises(UsageError, match=r"a\.toml is not valid TOML") as caught:
        parse_toml(f'first = "\xa0"  # \u201cfine\u201d\n{line}{end}', Path("a.toml"))
    assert words in str(caught.value)
