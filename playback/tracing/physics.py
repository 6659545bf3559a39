"""Knows pymunk's calls when it sees them on the stack."""

import re
from functools import cache
from pathlib import PurePath
from types import CodeType, FrameType

from ...statediff.readers.running import frame_locals

_OF_A_SPACE = ("space.py", "body.py", "shapes.py", "constraints.py", "arbiter.py")
_ONLY_READS = re.compile(r"query|_to_|^velocity_at|^_?get|^__(?!init)|debug_draw|^each_|^step$")
_ACTS_ALONE = ("activate", "activate_bodies", "sleep", "reindex_static")


@cache
def _is_pymunks(code: CodeType) -> bool:
    return PurePath(code.co_filename).parent.name == "pymunk"


def is_step(code: CodeType) -> bool:
    return code.co_qualname == "Space.step" and _is_pymunks(code)


def act_of(frame: FrameType) -> str | None:
    """For a call of pymunk's that changes something, its name, as `Body.velocity`."""
    code, name = frame.f_code, frame.f_code.co_name
    if name == "__setattr__" and _is_pymunks(code):
        thing, attribute, *_ = frame_locals(frame).values()
        owners = (
            kind for kind in type(thing).__mro__ if type(vars(kind).get(attribute)) is property
        )
        return next((f"{kind.__name__}.{attribute}" for kind in owners), None)
    if not _is_pymunks(code) or PurePath(code.co_filename).name not in _OF_A_SPACE:
        return None
    if _ONLY_READS.search(name) or (code.co_argcount < 2 and name not in _ACTS_ALONE):
        return code.co_qualname if name in ("add", "remove") else None  # which take `*objs`
    return code.co_qualname.replace("._set_", ".").removesuffix(".__init__")
