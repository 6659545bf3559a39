"""Records and replays what comes from outside the process: the network, programs and typed text."""
