"""Catches calls such as `numpy.divide(a, b, where=b != 0)`, which write only part of the result.

A ufunc cannot be changed in place, and libraries compare them by identity. So numpy hands out a
wrapper only to a line of the game's that has such a call.
"""

import ast
import contextlib
import sys
from collections import defaultdict
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from ....engine.patches import when_imported
from ....engine.tool_work import shims
from ....statediff.origins import nested_code
from ..tracing.syntax import calls_in, tree_of

#: Fills an array with junk, if the call in this frame was made for the game.
Spoil = Callable[[Any, FrameType], None]


class PartialUfuncs:
    def __init__(self, stack: contextlib.ExitStack, spoil: Spoil) -> None:
        self._stack, self._spoil = stack, spoil
        self._lines: dict[str, set[tuple[str, int]]] = defaultdict(set)

    def look_at(self, module: CodeType) -> None:
        constants = (x for code in (module, *nested_code(module)) for x in code.co_consts)
        if not any(type(x) is tuple and "where" in filter(_is_text, x) for x in constants):
            return
        with shims(on=False):
            calls = calls_in(tree_of(module.co_filename))
        for call in calls:
            if isinstance(call.func, ast.Attribute) and "where" in (x.arg for x in call.keywords):
                self._add(call.func.attr, module.co_filename, call.func.end_lineno or 0)

    def _add(self, name: str, file: str, line: int) -> None:
        if name not in self._lines:
            self._stack.enter_context(when_imported("numpy", lambda: self._divert(name)))
        self._lines[name].add((file, line))

    def _divert(self, name: str) -> None:
        variables = vars(sys.modules["numpy"])
        ufunc, otherwise = variables.get(name), variables["__getattr__"]
        if type(ufunc) is not variables["ufunc"]:
            return

        def get(wanted: str) -> Any:
            if wanted != name:
                return otherwise(wanted)
            caller = sys._getframe(1)
            while caller.f_code is get.__code__ and caller.f_back:  # another name's
                caller = caller.f_back
            is_site = (caller.f_code.co_filename, caller.f_lineno) in self._lines[name]
            return self._wrapped(ufunc) if is_site else ufunc

        self._stack.callback(variables.update, {name: ufunc, "__getattr__": otherwise})
        variables["__getattr__"] = get
        del variables[name]

    def _wrapped(self, ufunc: Any) -> Callable[..., Any]:
        import numpy

        def call(*arguments: Any, **options: Any) -> Any:
            result = ufunc(*arguments, **options)
            has_out = options.get("out") is not None or len(arguments) > ufunc.nin
            if "where" in options and not has_out and type(result) is numpy.ndarray:
                junk = result.copy()
                self._spoil(junk, sys._getframe(1))
                numpy.copyto(result, junk, where=~numpy.asarray(options["where"], bool))
            return result

        return call


def _is_text(value: object) -> bool:
    return type(value) is str
