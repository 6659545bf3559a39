"""One module for each thing that an experiment holds still or varies, in the game's process."""

from .....statediff.origins import left_out

left_out.append(__name__)
