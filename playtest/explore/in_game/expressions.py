"""Evaluates the expressions of -assert and -until, whose names are the state's fields."""

import ast
import builtins
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, Literal, NamedTuple

from ....engine.errors import UsageError, nearest
from ....statediff.namespaces import Namespace, Variables
from .reading import CLOSURE, closure_of

_FUNCTIONS = "abs all any bool float int isinstance len max min range round sorted str sum type"
_KNOWN = {name: vars(builtins)[name] for name in _FUNCTIONS.split()} | {"math": math}
_CLOSURE = "_closure_"
_KNOWN[_CLOSURE] = lambda function: SimpleNamespace(**closure_of(function))
_STATE = "state"  # reports name the parts of a state that is a list `state()[0]` and so on
_LONGEST_VALUE = 80


class Missing(NamedTuple):
    """A name that an expression found nothing under."""

    name: str
    #: A "Did you mean" sentence, or nothing.
    nearest: str


@dataclass(slots=True)
class Evaluations:
    """On how many frames an expression was tried, and skipped, and what it last missed."""

    frames: int = 0
    skipped: int = 0
    missing: Missing | None = None


@dataclass(frozen=True, slots=True)
class Expression:
    kind: Literal["assert", "until"]
    text: str

    def __post_init__(self) -> None:
        try:
            tree = _parsed(self.text)
            _compiled(self.text)
        except (SyntaxError, ValueError, RecursionError) as error:
            why = error.msg if isinstance(error, SyntaxError) else str(error)
            raise UsageError(
                f"{self} is not a Python expression: {why}.\n"
                f"Write it as in -{self.kind}='player.health == 0'."
            ) from None
        if any(isinstance(node, ast.NamedExpr) for node in ast.walk(tree)):
            raise UsageError(f"{self} assigns with :=, and may only read. To compare, use ==.")
        if not _free_names(self.text) - {*_KNOWN}:
            raise UsageError(f"{self} names no field. sim info -fields lists a recording's.")

    def __str__(self) -> str:
        return f"-{self.kind}={self.text!r}"

    def is_met(self, state: object, frame: int) -> bool | Missing:
        """Whether an assertion is broken, or a goal is reached. A field may not exist yet."""
        try:
            return bool(_evaluate(self.text, state)) == (self.kind == "until")
        except (Exception, SystemExit) as error:
            if (missing := _missing(error)) is not None:
                return missing
            raise UsageError(
                f"{self} raised {type(error).__name__} on frame {frame}: {error}\n"
                "Change it so that it holds for every value of its fields."
            ) from None

    def values(self, state: object) -> str:
        """Says what the sides of its comparisons are, as in `player.health is -1`."""
        found = []
        for node in ast.walk(_parsed(self.text)):
            for side in (node.left, *node.comparators) if isinstance(node, ast.Compare) else ():
                text = ast.unparse(side)
                try:
                    value = _evaluate(text, state)
                except Exception:  # as for a comprehension's own variable
                    continue
                if _free_names(text) and isinstance(value, int | float | str):
                    text = text.replace(_CLOSURE, CLOSURE)
                    found.append(f"{text} is {value!r:.{_LONGEST_VALUE}}")
        return ", ".join(dict.fromkeys(found))


def _parsed(text: str) -> ast.Expression:
    """A report's `step.<closure>.score` is no Python, so it is read as `step._closure_.score`."""
    return ast.parse(text.strip().replace(f".{CLOSURE}", f".{_CLOSURE}"), mode="eval")


class _ClosureCalls(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        call = ast.Call(ast.Name(_CLOSURE, ast.Load()), [node.value], [])
        return call if node.attr == _CLOSURE else node


@cache
def _compiled(text: str) -> CodeType:
    tree = ast.fix_missing_locations(_ClosureCalls().visit(_parsed(text)))
    return compile(tree, "<expression>", "eval")


@cache
def _free_names(text: str) -> frozenset[str]:
    names = [x for x in ast.walk(_parsed(text)) if isinstance(x, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return frozenset(name.id for name in names) - bound


def _evaluate(text: str, state: object) -> Any:
    scope = _Scope(state, "")
    names: dict[str, Any] = {"__builtins__": _KNOWN}
    for name in _free_names(text):
        try:
            names[name] = getattr(scope, name)
        except AttributeError:
            if name == _STATE:
                names[name] = lambda: state
            elif name not in _KNOWN:
                raise
    return eval(_compiled(text), names)


def _missing(error: BaseException) -> Missing | None:
    if isinstance(error, AttributeError):
        name = error.name or ""
        return Missing(name, _nearest(name, error.obj))
    is_unset = isinstance(error, TypeError) and "NoneType" in str(error)
    if is_unset or isinstance(error, LookupError):
        is_key = isinstance(error, KeyError) and error.args and type(error.args[0]) is str
        return Missing(error.args[0] if is_key else "", "")
    return None


_nearest_found: dict[tuple[str, type], str] = {}


def _nearest(name: str, owner: object) -> str:
    """It is kept, since a field may be missing on every frame."""
    if (key := (name, type(owner))) not in _nearest_found:
        _nearest_found[key] = nearest(name, (x for x in dir(owner) if x[:2] != "__"))
    return _nearest_found[key]


def _variables(holder: object) -> Mapping[str, Any]:
    if isinstance(holder, Namespace):
        return holder.variables
    if isinstance(holder, Variables):
        return {label[1:]: value for label, value in holder.items()}
    return holder if isinstance(holder, dict) else {}


class _Scope:
    """The start of a field's name, such as `game` or `Control.main()` in a script.

    The name of a script's module or function may be left out.
    """

    __slots__ = ("__label", "__state")

    def __init__(self, state: Any, label: str) -> None:
        self.__state, self.__label = state, label

    def __call__(self) -> "_Scope":
        if f"{self.__label}()" not in self.__state:
            raise AttributeError(name=self.__label.rpartition(".")[2], obj=self)
        return _Scope(self.__state, f"{self.__label}()")

    def __getattr__(self, name: str) -> Any:
        state, label = self.__state, f"{self.__label}.{name}"
        if not isinstance(state, Variables):
            return state[name] if name in _variables(state) else getattr(state, name)
        if label in state and not isinstance(state[label], Namespace | Variables):
            return state[label]
        own = _variables(state.get(self.__label))
        if name in own:
            return own[name]
        is_label = any(key == label or key.startswith((f"{label}.", f"{label}(")) for key in state)
        if is_label:
            return _Scope(state, label)
        # A variable may have its module's name, as `game` in game.py.
        first = self.__label[1:] or name
        for variables in map(_variables, _holders(state)):
            if first in variables and _is_data(variables[first]):
                return getattr(variables[first], name) if self.__label else variables[name]
        for closure in () if self.__label else _closures(state):
            if name in closure:
                return closure[name]
        raise AttributeError(name=name, obj=self)

    def __dir__(self) -> Iterable[str]:
        state, label = self.__state, self.__label
        holders = [state.get(label)] if label else _holders(state)
        below = (key[len(label) + 1 :] for key in state if key.startswith(f"{label}."))
        starts = (key.partition(".")[0].partition("(")[0] for key in below)
        return {*starts, *(x for each in holders for x in _variables(each) if type(x) is str)}


def _holders(state: Variables) -> list[object]:
    """The running functions, innermost first, and then the modules."""
    functions = [each for each in state.values() if isinstance(each, Variables)]
    return [*reversed(functions), *(each for each in state.values() if isinstance(each, Namespace))]


def _closures(state: Variables) -> Iterator[Mapping[str, Any]]:
    values = (value for holder in _holders(state) for value in _variables(holder).values())
    return (closure_of(value) for value in values if type(value) is FunctionType)


def _is_data(value: object) -> bool:
    return not isinstance(value, type | ModuleType | FunctionType)
