"""Playing without a person: nightly runs and their reports, soak checks, and a driver for tests."""

__all__: list[str] = []
