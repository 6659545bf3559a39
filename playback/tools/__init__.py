"""What is done with finished recordings: info, show, diff, pack, update, bisect and tests."""
