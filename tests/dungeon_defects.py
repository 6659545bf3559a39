"""Dungeons with a planted defect, as in -game=tests/dungeon_defects.py:KeyBehindItsDoor."""

from simreplay.sample_game.dungeon import Dungeon
from simreplay.sample_game.dungeon.layout import UP


class KeyBehindItsDoor(Dungeon):
    """Key1 lies just beyond Door1, so the exit cannot be reached."""

    def build(self, level):
        layout = super().build(level)
        if not layout.doors:
            return layout
        return layout._replace(keys=(layout.doors[0][1], *layout.keys[1:]))


class HoleInTheWall(Dungeon):
    """The outer wall is open above (3, 0), or above the last column of a narrower dungeon."""

    def build(self, level):
        layout = super().build(level)
        return layout.with_side((min(3, layout.asked.width - 1), 0), UP, is_open=True)
