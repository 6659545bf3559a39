"""Fits a cause to an environment, which is set up by `reset(seed=...)` and not by `__init__`."""

import re
from dataclasses import replace

from .causes import Cause, Remark, SourceLine
from .conditions import draw_changes_state, leftover_state, unseeded_random, wall_clock
from .tracing.places import FRAMEWORK

_UNSEEDED = replace(
    unseeded_random.KIND,
    advice="Let the seed of reset() reach every generator: call super().reset(seed=seed), pass it "
    "on in each wrapper, and draw from self.np_random.",
)
#: Each kind that an environment needs other words for, and the kind in those words.
ENVIRONMENT_KINDS = {
    unseeded_random.KIND: _UNSEEDED,
    leftover_state.KIND: replace(leftover_state.KIND, advice="Set the value again in reset()."),
    draw_changes_state.KIND: replace(
        draw_changes_state.KIND,
        variant="environment",
        advice="Let render() only read the state, and give it a generator of its own.",
    ),
    wall_clock.KIND: replace(
        wall_clock.KIND, advice="Count steps, and keep real clocks out of the state."
    ),
}
_SPACES = re.compile(r"-packages.gym(nasium)?.spaces")
_SAMPLED = re.compile(r"([\w.]+(?:\[[^]]*\]|\([^()]*\))?)\.sample\(")
_RESET_WITH_NO_SEED = re.compile(r"\.reset\((options=\w+)?\)")


def for_environment(cause: Cause) -> Cause:
    """Points past Gymnasium's own lines, and at the place where a seed is lost."""
    cause = _without_framework(cause)
    if cause.kind != _UNSEEDED.name:
        return cause
    library = cause.origins[0].library if cause.origins else ()
    if library and all(FRAMEWORK.search(line.file) for line in library):
        if _SPACES.search(library[-1].file):
            return _unseeded_space(cause)
        cause = replace(cause, advice=_UNSEEDED.advice)
    if not (at := _dropped_seed(cause)):
        return cause
    return replace(
        cause.pointing_at(at),
        origins=(Remark("a reset that is not given the seed", at), *cause.origins),
        advice="Pass the seed on: reset(seed=seed, options=options).",
    )


def _unseeded_space(cause: Cause) -> Cause:
    at = cause.origins[0].at
    space = found[1] if (found := _SAMPLED.search(at.source)) else "space"
    return replace(
        cause.pointing_at(at),
        origins=(Remark("a space's own generator", at), *cause.origins[1:]),
        advice="The seed of reset() does not reach a space. After super().reset(seed=seed), call "
        f"{space}.seed(int(self.np_random.integers(2**31))).",
    )


def _without_framework(cause: Cause) -> Cause:
    write = cause.write
    if not (write and (stack := tuple(x for x in write.stack if not FRAMEWORK.search(x.file)))):
        return cause
    if (cause.file, cause.line) == (write.stack[0].file, write.stack[0].line):
        cause = cause.pointing_at(stack[0])
    return replace(cause, write=replace(write, stack=stack))


def _dropped_seed(cause: Cause) -> SourceLine | None:
    """Only the first reset has a seed to pass on."""
    stack = cause.write.stack if cause.write and not cause.write.frame else ()
    resets = (at for at in reversed(stack) if at.function.endswith(".reset"))
    return next((at for at in resets if _RESET_WITH_NO_SEED.search(at.source)), None)
