"""Says which parts of an environment and of its wrappers are state."""

import contextlib
from typing import Any

from ....statediff.insides import slots_of
from ....statediff.namespaces import Variables
from ....statediff.registry import registered
from .episodes import Outputs
from .frameworks import SPACES, is_standard, layers, loaded

_GENERATORS = ("_np_random", "np_random")
#: What a learner sees, and the generator that `reset(seed=...)` must have set.
DECIDING_FIELDS = (*Outputs._fields, *(f"env.{name}" for name in _GENERATORS))

_NOT_STATE = {
    *("spec", "_cached_spec", "_saved_kwargs", "_ezpickle_args", "_ezpickle_kwargs"),
    # The clocks of Gymnasium's RecordEpisodeStatistics, and of Stable-Baselines3's Monitor.
    *("episode_start_time", "episode_start_times", "time_queue", "t_start", "episode_times"),
}
_EPISODE_STATISTICS = {"r", "l", "t"}  # return, length, and real time
_FOR_DRAWING = {"Surface", "Clock", "Font"}
_INFO_DEPTH = 3  # an agent's, its final info, its statistics


class EnvironmentState:
    """Registers readers for the environment's classes until `stack` is closed."""

    def __init__(self, env: Any, stack: contextlib.ExitStack) -> None:
        *wrappers, core = layers(env)
        own = {type(each).__name__: each for each in wrappers if not is_standard(type(each))}
        self._objects = {".env": core} | {f".{name}": each for name, each in own.items()}
        # A standard wrapper's state follows from what passes through it, or from a clock.
        readers: dict[type, Any] = {type(each): None for each in wrappers}
        readers |= {type(each): _attributes for each in (core, *own.values())}
        # A space's generator is unseeded by design. What is drawn from it shows elsewhere.
        readers |= dict.fromkeys(loaded(SPACES))
        for kind in [kind for kind in readers if registered.keys().isdisjoint(kind.__mro__)]:
            registered[kind] = readers[kind]
            stack.callback(registered.pop, kind, None)

    def whole(self, outputs: Outputs) -> Variables:
        return Variables(_labelled(outputs) | self._objects)

    def deciding(self, outputs: Outputs) -> Variables:
        """Only the fields of `DECIDING_FIELDS`."""
        own = vars(self._objects[".env"])
        generators = {f".env.{name}": own.get(name) for name in _GENERATORS}
        return Variables(_labelled(outputs) | generators)


def _labelled(outputs: Outputs) -> dict[str, object]:
    shown = outputs._replace(info=_without_real_time(outputs.info, _INFO_DEPTH))
    return {f".{name}": value for name, value in shown._asdict().items()}


def _attributes(layer: Any) -> dict[str, Any]:
    """Returns those that are state. None is not: a surface is None until the first `render()`."""
    slots = {name: getattr(layer, name, None) for name in slots_of(type(layer))}
    return {
        name: value
        for name, value in (vars(layer) | slots).items()
        if value is not None and name not in _NOT_STATE and not _is_for_drawing(value)
    }


def _is_for_drawing(value: Any) -> bool:
    kind = type(value[0] if type(value) is list and value else value)
    return kind.__name__ in _FOR_DRAWING


def _without_real_time(info: Any, depth: int) -> Any:
    if not (depth and type(info) is dict):
        return info
    if info.keys() >= _EPISODE_STATISTICS:
        return {key: value for key, value in info.items() if key != "t"}
    return {key: _without_real_time(value, depth - 1) for key, value in info.items()}
