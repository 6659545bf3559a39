"""Starts a script exactly as `python script.py` or `python -m package.module` does."""

import builtins
import contextlib
import importlib.util
import sys
from types import ModuleType

from ...errors import UsageError
from ...loading.own_code import OwnCode
from ...loading.spec import GameSpec


def run_as_main(
    spec: GameSpec, own: OwnCode, arguments: tuple[str, ...], stack: contextlib.ExitStack
) -> None:
    module = ModuleType("__main__")
    if spec.path:
        module.__file__ = str(spec.path)
    else:
        _locate(spec, module)
    loader = module.__loader__ = own.main_loader(str(module.__file__))
    vars(module).update(__builtins__=builtins, __cached__=None, __annotations__={})
    code = loader.get_code("__main__")
    # Pygame Zero, pickle and dataclasses all look for the real `sys.modules["__main__"]`.
    stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
    stack.callback(setattr, sys, "argv", sys.argv)
    # A packaged game may look for its files beside its program.
    program = sys.argv[0] if spec.bundle else str(module.__file__)
    sys.modules["__main__"], sys.argv = module, [program, *arguments]
    own.loaded["__main__"] = module
    exec(code, vars(module))


def _locate(spec: GameSpec, module: ModuleType) -> None:
    found = importlib.util.find_spec(spec.module)
    if found and found.submodule_search_locations:
        found = importlib.util.find_spec(f"{spec.module}.__main__")
    if found is None or found.origin is None:
        raise UsageError(f"There is no module {spec.module} to run. Check -game.")
    module.__spec__, module.__package__, module.__file__ = found, found.parent, found.origin
