"""What is known of Gymnasium and PettingZoo. Classes are told by name, so neither is imported."""

import sys
from collections.abc import Iterator
from typing import Any

_PACKAGES = ("gymnasium", "gym", "pettingzoo")
_LINKS = ("env", "aec_env")  # from a wrapper to what it wraps
#: Each kind of environment's base class, and the space's, by a module that has it.
ROOTS = (
    *(("gymnasium", "Env"), ("gym", "Env")),
    *(("pettingzoo", "AECEnv"), ("pettingzoo", "ParallelEnv")),
)
SPACES = (("gymnasium", "Space"), ("gym", "Space"))


def is_standard(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _PACKAGES


def standard_names(thing: object) -> list[str]:
    """The names of the frameworks' classes that this is an instance of, the nearest first."""
    return [base.__name__ for base in type(thing).__mro__ if is_standard(base)]


def loaded(classes: tuple[tuple[str, str], ...]) -> list[type]:
    """Those of these classes whose module has been imported."""
    found = (getattr(sys.modules.get(module), name, None) for module, name in classes)
    return [kind for kind in found if isinstance(kind, type)]


def layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and last the environment itself."""
    inner = (vars(env).get(link) for link in _LINKS)
    core = getattr(env, "unwrapped", env)
    wrapped = None if core is env else next((x for x in inner if hasattr(x, "reset")), core)
    return [env] if wrapped is None else [env, *layers(wrapped)]


def environment_packages() -> Iterator[str]:
    """The modules that define environments, and the packages that have registered some."""
    kinds = loaded(ROOTS)
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    yield from (kind.__module__ for kind in kinds if not is_standard(kind))
    yield "pettingzoo"
    for framework in ("gymnasium", "gym"):
        # Not the framework's top package, or a fault of the user's would be blamed on its seeding.
        yield f"{framework}.envs"
        for spec in getattr(sys.modules.get(f"{framework}.envs"), "registry", {}).values():
            package = str(spec.entry_point).partition(":")[0].partition(".")[0]
            yield from [package] * (package != framework)
