"""Version numbers for how the shims behave. A replay uses the rules of its recording.

docs/format.md lists how they differ. Old behaviour is kept only where a recording that matched
would otherwise stop matching.
"""

LEGACY, CURRENT = 1, 2
