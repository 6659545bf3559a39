"""Finds what -env names, and makes the environment."""

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from functools import partial, reduce
from types import ModuleType
from typing import Any

from ...crash import describe_error
from ...errors import UsageError, nearest
from ...loading.own_code import OwnCode
from ...loading.spec import GameSpec
from .frameworks import standard_names

PICTURE = "rgb_array"
_METHODS = ("reset", "step", "action_space")


def find_maker(spec: GameSpec, module: ModuleType | None) -> Callable[[], Any]:
    """Returns what makes the environment: a name in the module, or else a registered ID."""
    name = spec.environment
    try:
        found: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        return _registered(spec, module)
    if not callable(found):
        raise UsageError(
            f"{spec.name} is a {type(found).__name__}. Name an environment's class, or a function "
            "that takes no arguments and returns a new environment."
        )
    return _with_picture(found, found)


def make(maker: Callable[[], Any], spec: GameSpec, code: OwnCode) -> Any:
    try:
        env = maker()
    except (Exception, SystemExit) as error:
        cause = describe_error(error, code.owns)
        raise UsageError(
            f"{spec.name} cannot be made: {cause}\nFix that. If it needs arguments, pass "
            "-env=FILE.py:NAME for a function that gives them."
        ) from None
    if "VectorEnv" in standard_names(env):
        raise UsageError(f"{spec.name} is a vector of environments. Return one of them instead.")
    if isinstance(env, type) or not all(hasattr(env, name) for name in _METHODS):
        what = f"the class {env.__name__}" if isinstance(env, type) else f"{env!r:.60}"
        advice = "For a class game, pass -game." if hasattr(env, "update") else "Return one."
        raise UsageError(
            f"{spec.name} gave {what}, and not an environment with reset, step and action_space. "
            f"{advice}"
        )
    return env


def _with_picture(maker: Callable[..., Any], kind: Any) -> Callable[[], Any]:
    """Asks for pictures in every run, so that only `render()` sets a drawn run apart."""
    modes = getattr(kind, "metadata", None)
    try:
        takes_mode = "render_mode" in inspect.signature(kind).parameters
    except (TypeError, ValueError):
        return maker
    draws = not isinstance(modes, dict) or PICTURE in modes.get("render_modes", ())
    return partial(maker, render_mode=PICTURE) if takes_mode and draws else maker


def _registered(spec: GameSpec, module: ModuleType | None) -> Callable[[], Any]:
    name, known = spec.environment, [*vars(module)] if module else []
    gymnasium = sys.modules.get("gymnasium") if module else _gymnasium(spec)
    if gymnasium and name in gymnasium.registry:
        kind = _entry_point(gymnasium.registry[name].entry_point)
        return _with_picture(partial(gymnasium.make, name), kind)
    known += gymnasium.registry if gymnasium else ()
    if not module and importlib.util.find_spec("pettingzoo"):
        importlib.import_module("pettingzoo")
    zoo = sys.modules.get("pettingzoo")
    for api in ("aec", "parallel"):
        if zoo and name in (registry := getattr(zoo, f"{api}_registry", {})):
            return partial(zoo.make, api, name, render_mode=PICTURE)
        known += registry if zoo else ()
    if module:
        lead = f"{spec.location} neither defines nor registers {name}."
        raise UsageError(lead + (nearest(name, known) or " Check the name in -env."))
    raise UsageError(
        f"No environment is registered as {name}.{nearest(name, known)}\n"
        f"If a package registers it, pass -env=PACKAGE:{name}."
    )


def _gymnasium(spec: GameSpec) -> ModuleType:
    try:
        return importlib.import_module("gymnasium")
    except ImportError as error:
        raise UsageError(
            f"-env={spec.name} needs Gymnasium, which cannot be imported: {error}.\n"
            f"Install gymnasium where sim is installed ({os.path.dirname(sys.executable)})."
        ) from None


def _entry_point(entry: Any) -> Any:
    """Imports a registry's entry point. On failure it returns None, and `make` reports why."""
    if not isinstance(entry, str):
        return entry
    module, _, name = entry.partition(":")
    try:
        return getattr(importlib.import_module(module), name)
    except Exception:
        return None
