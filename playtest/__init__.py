"""Playing without a person: bots, level checks, nightly runs and a driver for tests."""

__all__: list[str] = []
