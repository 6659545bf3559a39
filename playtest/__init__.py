"""Automated play: bots, level grading, gameplay tests, nightly runs and the pytest fixture."""

TYPE_CHECKING = False  # `typing` is slow to import

__all__ = ["check_env"]

if TYPE_CHECKING:
    from .environments import check_env
else:

    def __getattr__(name):
        """Imports it when it is asked for, since every job's process imports this package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .environments import check_env

        return check_env
