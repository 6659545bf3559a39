"""The table of what `sim check` varies. Each module defines one kind of cause, as its `KIND`.

A kind that has several variants lists them as `KINDS`.
"""

from importlib import import_module

from ....statediff.origins import left_out
from .kind import CauseKind, Condition

left_out.append(__name__)  # a game may keep one of these shims, whose insides are not its state

#: In the order of a report's rows.
_MODULES = (
    "hash_order",
    "address_order",
    "draw_changes_state",
    "leftover_state",
    "file_order",
    "gc_timing",
    "threads",
    "wall_clock",
    "unseeded_random",
    "outside_file",
    "global_random",
    "machine",
    "uninitialised_memory",
    "platform_math",
    "save_restore",
    "physics_cache",
    "frame_rate",
)


def _kinds_of(name: str) -> tuple[CauseKind, ...]:
    module = import_module(f".{name}", __name__)
    return getattr(module, "KINDS", None) or (module.KIND,)


VARIED = tuple(kind for name in _MODULES for kind in _kinds_of(name))
CONDITIONS = tuple(Condition(name, kind) for kind in VARIED for name in kind.conditions)

# No experiment shows these. They are what is left when no condition is to blame.
_NOT_VARIED = (
    CauseKind(
        name="code-changed",
        meaning="the game's code is not what it was when the recording was made",
        advice="If the change was meant, record again; if not, undo it.",
    ),
    CauseKind(
        name="library-changed",
        meaning="Python, a library or the platform is not what it was when the recording was made",
        advice="Install the recorded versions, or record again with these.",
    ),
    CauseKind(
        name="outside-step",
        meaning="the program changed the state, or something that the step reads, outside the step",
        advice="Make each change inside the step, from input that every peer gets. After a "
        "rollback, the load must restore all of the state.",
    ),
    CauseKind(
        name="different-input",
        meaning="the two were given different input",
        advice="Look at how input is sent, ordered and merged. Give begin_frame only confirmed "
        "input, in one order on every peer.",
    ),
    CauseKind(
        name="unknown",
        meaning="no experiment showed why",
        advice="Look for input that sim cannot hold still, such as a worker process or "
        "a C library's clock.",
    ),
)
KINDS = {kind.key: kind for kind in (*VARIED, *_NOT_VARIED)}
