"""A bot's run, with the game's own measures of the level."""

from functools import partial

from . import bot

perform = partial(bot.perform, is_graded=True)
