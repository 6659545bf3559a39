"""One run in this process: the session, its driver and its listeners."""
