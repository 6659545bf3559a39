"""Stand-ins for Python's files, clocks and chance. Each is undone when the run ends."""

from ...statediff.origins import left_out

left_out.append(__name__)
