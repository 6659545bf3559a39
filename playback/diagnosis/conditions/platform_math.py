"""Makes one maths function wrong in its last bit, to find out which fields depend on it."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from ....engine.in_place import original
from ....engine.maths.fingerprints import ALL, REACHED, path_of
from ....engine.maths.portable import nudged
from ....engine.patches import when_imported
from ....engine.wording import some
from ..call_sites import CallSiteRecorder
from .kind import CauseKind


def _install(patches: CallSiteRecorder, setting: int) -> None:
    """A setting is a place in `ALL`."""
    function = ALL[setting]
    if function in REACHED:
        patches.stack.enter_context(nudged(function))
    else:
        path = path_of(function)
        patches.stack.enter_context(when_imported(path[0], partial(_nudge, patches, *path)))


def _nudge(patches: CallSiteRecorder, module: str, *names: str) -> None:
    holder = reduce(getattr, names[:-1], sys.modules[module])
    real = original(getattr(holder, names[-1]))

    def nudge(*arguments: Any, **options: Any) -> Any:
        return real(*arguments, **options) * (1 + sys.float_info.epsilon)

    patches.set(holder, **{names[-1]: nudge})


KIND = CauseKind(
    name="platform-math",
    meaning="the state depends on the last bit of a maths function, and machines differ in that",
    advice='Record with -math=portable, or with record_play(math="portable"). '
    "This recording replays only where the maths is as on the machine that made it.",
    install=_install,
    is_held_by_playback=True,
)


def kind_for(functions: Sequence[str]) -> CauseKind:
    """Names the functions, and the cure that works for them."""
    meaning = KIND.meaning.replace("a maths function", some(functions, len(functions)))
    # pygame's vectors call `sin` and `cos`, and then need no cure of their own.
    others = [
        x for x in functions if x not in REACHED and not ("Vector" in x and "cos" in functions)
    ]
    advice = (
        f"Portable maths does not reach {some(others, len(others))}. Compute that value with the "
        "functions that it does reach, or keep it out of the state."
    )
    return replace(KIND, meaning=meaning, advice=advice if others else KIND.advice)
