"""The flight recorder: a shipped game records its own plays, and packs them for a bug report."""
