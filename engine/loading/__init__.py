"""Names a game, imports it, and tells its own files from its libraries."""
