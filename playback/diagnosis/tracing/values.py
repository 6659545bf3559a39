"""Works out what an expression in a running frame stands for. It runs none of the game's code."""

import ast
import builtins
import enum
import inspect
from collections import ChainMap
from collections.abc import Mapping
from types import FrameType, MemberDescriptorType
from typing import Any

from ....statediff.insides import frame_locals
from ....statediff.labels import ATOMS

UNKNOWN = object()


def scope_in(frame: FrameType) -> Mapping[str, Any]:
    is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
    return ChainMap(frame_locals(frame) if is_function else {}, frame.f_globals, vars(builtins))


def value_of(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return scope.get(node.id, UNKNOWN)
    if isinstance(node, ast.Attribute):
        holder = value_of(node.value, scope)
        found = inspect.getattr_static(holder, node.attr, UNKNOWN)
        if type(found) is MemberDescriptorType and not isinstance(holder, type):
            return getattr(holder, node.attr, UNKNOWN)
        return found
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        lookup = ast.Subscript(node.func.value, node.args[0])
        return (
            value_of(lookup, scope) if node.func.attr in ("get", "setdefault", "pop") else UNKNOWN
        )
    if isinstance(node, ast.Subscript):
        holder, key = value_of(node.value, scope), value_of(node.slice, scope)
        is_plain_key = type(key) in (*ATOMS, tuple) or isinstance(key, enum.Enum)
        if isinstance(holder, dict) and is_plain_key:
            return dict.get(holder, key, UNKNOWN)
        if type(holder) in (list, tuple) and type(key) is int and -len(holder) <= key < len(holder):
            return holder[key]
    return UNKNOWN
