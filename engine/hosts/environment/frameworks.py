"""Recognises Gymnasium's and PettingZoo's classes by name, so that neither is imported."""

import dis
import re
import sys
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

from ....statediff.origins import nested_code

_PACKAGES = ("gymnasium", "gym", "pettingzoo")
_LINKS = ("env", "aec_env")  # from a wrapper to what it wraps
#: The base classes of environments, and of spaces.
_BASES = ("gymnasium.Env", "gym.Env", "pettingzoo.AECEnv", "pettingzoo.ParallelEnv")
SPACES = ("gymnasium.Space", "gym.Space")


def is_standard(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _PACKAGES


def standard_names(thing: object) -> list[str]:
    """The names of the frameworks' classes that this is an instance of, the nearest first."""
    return [base.__name__ for base in type(thing).__mro__ if is_standard(base)]


def loaded(classes: Iterable[str]) -> list[type]:
    """Looks up each `module.Class`, and leaves it out if the module has not been imported."""
    paths = (path.split(".") for path in classes)
    found = (getattr(sys.modules.get(module), name, None) for module, name in paths)
    return [kind for kind in found if isinstance(kind, type)]


def layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and last the environment itself."""
    inner = (vars(env).get(link) for link in _LINKS)
    core = getattr(env, "unwrapped", env)
    wrapped = None if core is env else next((x for x in inner if hasattr(x, "reset")), core)
    return [env] if wrapped is None else [env, *layers(wrapped)]


def environment_packages(own_code: Iterable[CodeType]) -> Iterator[str]:
    """The packages that an environment may come from, found before one has been made."""
    kinds = loaded(_BASES)
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    modules = [*_PACKAGES, *(kind.__module__ for kind in kinds)]
    for framework in ("gymnasium", "gym"):
        registry = getattr(sys.modules.get(f"{framework}.envs"), "registry", {})
        modules += (x.entry_point for x in registry.values() if isinstance(x.entry_point, str))
    # A function may import its package only when it is called.
    steps = (x for top in own_code for code in nested_code(top) for x in dis.get_instructions(code))
    modules += (
        x.argval for x in steps if x.opname == "IMPORT_NAME" and x.argval not in sys.modules
    )
    return (re.split("[.:]", module)[0] for module in modules)
