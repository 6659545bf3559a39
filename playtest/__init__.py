"""Automated play: bots, level grading, gameplay tests, nightly runs and the pytest fixture."""

__all__: list[str] = []
