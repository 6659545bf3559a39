"""The `sim` command and the pytest plugin: they parse, call and print."""

from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    # Not at the top: pytest imports this package in every project, for the plugin.
    from .entry import run

    return run(arguments)
