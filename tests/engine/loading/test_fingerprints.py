from simreplay.engine.loading.fingerprints import logic_fingerprint

SOURCE = "class Orc:\n    lives = 3\n    def hit(self): return 1\n"


def of(source):
    return logic_fingerprint(compile(source, "game.py", "exec"))


def test_comments_above_a_class_change_nothing_and_an_edit_within_it_does():
    assert {of("# note\n" * lines + SOURCE) for lines in (0, 1, 2, 300)} == {of(SOURCE)}
    assert len({of(SOURCE), of(SOURCE.replace("3", "4")), of(SOURCE.replace("1", "2"))}) == 3
