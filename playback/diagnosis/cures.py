"""Fits the cure to the trace and the source, so that it never advises what the game does already.

A rule returns None if it does not apply. If none applies, the kind's own `advice` stands.
"""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

from .causes import Remark
from .conditions.kind import CauseKind
from .origins import Origins
from .tracing import syntax
from .tracing.blame import Blame, generators, written
from .tracing.places import Place
from .tracing.syntax import tree_of, word, words

_SORTS = ("sorted", "sort", "min", "max", "nsmallest", "nlargest")
_WAITS = ("result", "wait", "as_completed", "shutdown", "ThreadPoolExecutor", "ThreadPool")
_COPIES = ("copy", "list", "dict", "set")
_GENERATORS = ("Random", "default_rng", "RandomState", "SeedSequence", "PCG64", "MT19937")
_EMPTY_ARRAYS = ("empty", "empty_like", "ndarray", "masked_all", "masked_all_like")
#: What a game can do about a fault in a library, short of changing it.
_WORKAROUNDS = {
    "wall-clock": "hand it the game's time",
    "unseeded-random": "hand it a seed or a generator",
    "leftover-state": "have it reset that value when a game starts",
}


@dataclass(frozen=True, slots=True)
class Clues:
    blame: Blame | None
    origins: Origins

    @property
    def lines(self) -> list[Place]:
        """The line that the value came from, and the line that wrote it."""
        spot = self.blame and self.blame.write.spot
        sources = (remark.at.place for remark in self.origins.remarks[:1])
        return [*sources, *(spot.stack[:1] if spot else ())]

    @property
    def source(self) -> Remark | None:
        """Where the value came from."""
        return self.origins.remarks[0] if self.origins.remarks else None

    @property
    def calls(self) -> set[str]:
        """The functions that are called on the line that the value came from."""
        return {*map(word, syntax.calls_on(self.lines[:1]))}

    @property
    def modules(self) -> list[ast.Module]:
        ran = self.blame.trace.stacks if self.blame else ()
        return [*map(tree_of, dict.fromkeys(line.file for line in (*self.lines, *ran)))]

    def nodes(self) -> list[ast.AST]:
        return [node for module in self.modules for node in ast.walk(module)]


def cure_for(kind: CauseKind, clues: Clues) -> str:
    spot = clues.blame and clues.blame.write.spot
    if spot and spot.is_in_step and kind.advice_in_step and not clues.origins.shared:
        return kind.advice_in_step
    if clues.source and clues.source.package:
        return _in_package(kind, clues.source.package)
    return next(filter(None, (rule(clues) for rule in _RULES.get(kind.key, ()))), kind.advice)


def _in_package(kind: CauseKind, package: str) -> str:
    workaround = _WORKAROUNDS.get(kind.key)
    return (
        f"The source is inside the package {package}: pass -into={package} to trace it there. "
        f"Fix it in the package{f', or {workaround}, if it has a way' * bool(workaround)}."
    )


# ---- Orders.


def _sorting_call(clues: Clues) -> ast.Call | None:
    """The call that sorts the set or the listing, if the game has one."""
    for place in clues.lines[:1]:
        subject = clues.source.subject if clues.source else ""
        names = syntax.assigned_on(place)
        for call in syntax.calls_in(syntax.scope_of(place)):
            if word(call) not in _SORTS or (call.end_lineno or 0) < place.line:
                continue
            operand = call.func if word(call) == "sort" or not call.args else call.args[-1]
            is_here = call.lineno <= place.line
            is_source = subject.removesuffix("()") in ast.unparse(operand) or subject == "{...}"
            if (is_here and is_source) or (not is_here and names & words(operand)):
                return call
    return None


def _sort_leaves_ties(clues: Clues) -> str | None:
    if not (call := _sorting_call(clues)):
        return None
    if any(keyword.arg == "key" for keyword in call.keywords):
        return (
            f"The key of {word(call)}() on line {call.lineno} leaves ties in the order in which "
            "they came. End the key with something that no two share, such as a name or a number."
        )
    return (
        f"The order shows in spite of {word(call)}() on line {call.lineno}: either it is used "
        "before that, or some members compare as equal. Order them at once, by a key with no ties."
    )


def _stored_hash(clues: Clues) -> str | None:
    cure = "Replace hash() with a function that no process salts, as zlib.crc32(text.encode())."
    return cure if "hash" in clues.calls else None


def _stored_address(clues: Clues) -> str | None:
    if any(each.subject for each in clues.origins.remarks) or not clues.origins.remarks:
        return None
    return "Number the objects with a counter as they are made, and use that, not their addresses."


def _unsorted_walk(clues: Clues) -> str | None:
    if "walk" not in clues.calls:
        return None
    return (
        "Each step of walk() has two lists in the disk's order, the folders and the files. "
        "Sort whichever is still unsorted in place, at the top of the loop."
    )


# ---- Clocks and generators.


def _clock_as_seed(clues: Clues) -> str | None:
    is_seed = clues.calls & {"seed", *_GENERATORS}
    return "Take that seed from the run's own generator, not from a clock." if is_seed else None


def _has_game_time(clues: Clues) -> str | None:
    for node in clues.nodes():
        match node:
            case ast.AugAssign(total, ast.Add(), ast.Name("dt")):
                return f"Read the game's own time, {ast.unparse(total)}, in place of that clock."
    return None


def _fresh_entropy(clues: Clues) -> str | None:
    if "seed" in clues.calls:
        return "Remove that call of seed(): given None or nothing, it undoes the run's seed."
    if any(name.startswith("uuid") for name in clues.calls):
        return "Number things with a counter, since no seed reaches a UUID."
    if any("temp" in name.lower() for name in clues.calls):
        return "Keep the temporary file's name out of the state."
    return None


def _beside_a_seeded_generator(clues: Clues) -> str | None:
    texts = (ast.unparse(node) for node in clues.nodes() if isinstance(node, ast.Attribute))
    if not any(
        re.fullmatch(r"setup\.rng|.*np_random|(.*\.)?random\.[a-ce-z]\w+", x) for x in texts
    ):
        return None
    if made := sorted(clues.calls & {*_GENERATORS}):
        return (
            f"The run's seed does not reach this {made[0]}(). Pass it a number drawn from a "
            "seeded generator, and never None."
        )
    return "No seed reaches the system's entropy. On that line too, use the seeded generator."


# ---- Threads.


def _is_wait(call: ast.Call) -> bool:
    is_join = word(call) == "join" and not call.args
    is_map = word(call) == "map" and isinstance(call.func, ast.Attribute)
    return is_join or is_map or (word(call) in _WAITS and "time" not in words(call.func))


def _shared_by_threads(clues: Clues) -> str | None:
    if not (shared := clues.origins.shared):
        return None
    if shared.is_generator:
        return (
            f"Give each job a generator of its own, seeded from {shared.text} before the job "
            "starts. A lock does not fix the order of the draws."
        )
    return (
        f"Let no thread but the main one change {shared.text}. Have each job return its result, or "
        "fill its own slot of a list, and combine them in the order in which the jobs were made."
    )


def _waits_already(clues: Clues) -> str | None:
    traces = clues.blame.traces if clues.blame else ()
    ran = syntax.calls_on(line for trace in traces for line in trace.stacks)
    if any(word(call) in ("as_completed", "imap_unordered") for call in ran):
        return "Take the results in the order in which the jobs were made, not as they finish."
    waits = [call for call in ran if _is_wait(call) or (word(call) == "join" and _is_timed(call))]
    if any(map(_is_timed, waits)):
        return "Drop the time-out of that frame's wait: how far a thread gets in it varies."
    if any(word(call) in ("done", "is_alive", "is_set", "empty", "get_nowait") for call in ran):
        return "Do not ask whether a thread has finished: block for its result on a fixed frame."
    if waits:
        return (
            "The threads are waited for, but the order in which they run still shows. Give each "
            "its own data, and combine the results in the order in which the jobs were made."
        )
    if any(map(_is_wait, syntax.calls_in(*clues.modules))):
        return "Keep a thread's result out of the state until the frame on which it is waited for."
    return None


def _is_timed(call: ast.Call) -> bool:
    numbers = (x for x in call.args if isinstance(x, ast.Constant) and type(x.value) is float)
    return any(numbers) or any(keyword.arg == "timeout" for keyword in call.keywords)


# ---- Drawing.


def _cache_in_draw(clues: Clues) -> str | None:
    if not (cache := clues.origins.cache):
        return None
    if not clues.origins.variable:
        return (
            f"draw() is the first to fill {cache.name}. Fill it in update(), or, if it always "
            "holds what would be computed afresh, list it in `ignore`."
        )
    return (
        f"update() gets what {cache.name} was when draw() first asked. Let draw() compute it "
        "without storing it, or empty the cache whenever what it is made from changes."
    )


def _read_by_update(clues: Clues) -> str | None:
    if not (variable := clues.origins.variable):
        return None
    return f"The simulation reads {variable.name}, so change it in update() and not in draw()."


def _written_in_draw(clues: Clues) -> str | None:
    if not (clues.blame and (field := _field_written_in_draw(clues.blame))):
        return None
    return _use_ignore(clues.blame, field) or (
        f"draw() may run any number of times between updates. Change {field} in update(), "
        "and keep what draw() works out in local variables."
    )


def _written_in_render(clues: Clues) -> str | None:
    """For an environment, which has no update() or draw() for the other rules to name."""
    if clues.origins.cache or clues.origins.variable or not clues.blame:
        return None
    field = _field_written_in_draw(clues.blame)
    return field and _use_ignore(clues.blame, field)


def _field_written_in_draw(blame: Blame) -> str | None:
    """A generator if `draw` changed one, or else its first field, up to any index."""
    if not (blame.write.is_in_draw and (fields := written(blame))):
        return None
    known = generators(blame.write)
    generator = next((field for field in fields if field in known), None)
    return generator or re.split(r"[\[{]", fields[0])[0] or fields[0]


def _use_ignore(blame: Blame, field: str) -> str | None:
    if _serves_drawing_alone(blame, field):
        return f"List {field} in `ignore` if, as it seems, only drawing uses it."
    if field in generators(blame.write):
        return f"{field} is the simulation's generator. On that line, use one that is in `ignore`."
    return None


def _serves_drawing_alone(blame: Blame, field: str) -> bool:
    parts = {*re.findall(r"[^\W\d]\w*", field)}
    is_set = any(parts & syntax.assigned_on(line) for line in blame.trace.stacks)
    if is_set or "random" in parts:  # which is the global generator
        return False
    functions = blame.functions
    drawing = _drawing_functions(blame, functions)
    return any((users := _readers(functions, part)) and users <= drawing for part in parts)


def _drawing_functions(blame: Blame, functions: list[syntax.Function]) -> set[str]:
    """`__init__`, and the functions that ran in `draw` and that no other code calls."""
    stacks = [stack for trace in blame.traces for stack in trace.draw_stacks.values()]
    names = [[line.function.rpartition(".")[2] for line in stack] for stack in stacks]
    outermost = {"__init__", *(stack[-1] for stack in names)}
    callers = {name: _readers(functions, name) for name in {x[0] for x in names} - outermost}
    found = outermost | callers.keys()
    while shared := {name for name in found - outermost if not callers[name] <= found}:
        found -= shared
    return found


def _readers(functions: list[syntax.Function], name: str) -> set[str]:
    """The functions that read this variable or attribute, or call this function."""

    def reads(node: ast.AST) -> bool:
        return word(node) == name and isinstance(getattr(node, "ctx", None), ast.Load)

    return {each.name for each in functions if any(map(reads, ast.walk(each)))}


# ---- Leftovers.


def _stale_cache(clues: Clues) -> str | None:
    if not ((variable := clues.origins.variable) and variable.is_cache):
        return None
    clears = (call for call in syntax.calls_in(*clues.modules) if word(call) == "cache_clear")
    if any(variable.word in words(call) for call in clears):
        return (
            f"{variable.word}() is cleared, but not before a new game first uses it. "
            "Make that the first thing that a game does."
        )
    return (
        f"{variable.word}() remembers an earlier game. Call {variable.word}.cache_clear() when a "
        "game starts, or keep the results in a dict that belongs to the game."
    )


def _default_argument(clues: Clues) -> str | None:
    variable = clues.origins.variable
    functions = (node for node in clues.nodes() if isinstance(node, ast.FunctionDef))
    if not variable or not any(f.name == variable.word and f.args.defaults for f in functions):
        return None
    return (
        f"A default argument of {variable.word}() is made once for all games. Default to None, "
        "and make the value in the function, or keep it on the game."
    )


def _shared_between_games(clues: Clues) -> str | None:
    if not (variable := clues.origins.variable):
        return None
    name = variable.name
    for node in clues.nodes():
        if not isinstance(node, ast.Assign) or not isinstance(node.targets[0], ast.Attribute):
            continue
        value = node.value
        if isinstance(value, ast.Name | ast.Attribute) and word(value) == variable.word:
            return f"Line {node.lineno} shares {name} with every game. Take a copy.deepcopy of it."
        is_copy = isinstance(value, ast.Call) and word(value) in _COPIES
        if is_copy and variable.word in words(value):
            return f"Line {node.lineno} copies only the top of {name}. Use copy.deepcopy."
    return (
        f"{name} outlives a game. Give each game a new one as an attribute of its own, or put "
        "it back to its first value before a new game uses it."
    )


# ---- Arrays.


def _partial_ufunc(clues: Clues) -> str | None:
    for call in syntax.calls_on(clues.lines[:1]):
        if {"where", "out"} & {keyword.arg for keyword in call.keywords} == {"where"}:
            return f"{word(call)}() writes nothing where the mask is false. Give it zeros as `out`."
    return None


def _kept_array(clues: Clues) -> str | None:
    """The line that makes the array is also the one that puts it in the state."""
    lines = clues.lines
    if len(lines) < 2 or lines[0][1:] != lines[1][1:]:
        return None
    for node, parent in syntax.expressions(lines[1]):
        if isinstance(parent, ast.Assign | ast.AnnAssign) and word(node) in _EMPTY_ARRAYS:
            return (
                "The array is kept in the state, so all of it is compared, even a part that the "
                "game never reads. Make it with numpy.zeros or numpy.full, or list it in `ignore`."
            )
    return None


# ---- Garbage.


def _finalizer_or_weak(clues: Clues) -> str | None:
    used = {getattr(node, "name", None) or word(node) for node in clues.nodes()}
    has_finalizer = bool(used & {"__del__", "finalize"})
    is_weak = any(name in ("ref", "proxy") or name.startswith("Weak") for name in used)
    if has_finalizer == is_weak:
        return None
    if has_finalizer:
        return "Do the finalizer's work in a method that the game calls when it drops the object."
    return (
        "A weak reference lives on until the collector runs. Use a plain one, and drop it or mark "
        "the object as dead at the moment when the game is done with the object."
    )


#: By the key of a kind of cause, the rules in the order in which they are tried.
_RULES: dict[str, tuple[Callable[[Clues], str | None], ...]] = {
    "hash-order": (_stored_hash, _sort_leaves_ties),
    "address-order": (_stored_address, _sort_leaves_ties),
    "file-order": (_unsorted_walk, _sort_leaves_ties),
    "wall-clock": (_clock_as_seed, _has_game_time),
    "unseeded-random": (_fresh_entropy, _beside_a_seeded_generator),
    "threads": (_shared_by_threads, _waits_already),
    "draw-changes-state": (_cache_in_draw, _read_by_update, _written_in_draw),
    "draw-changes-state environment": (_written_in_render,),
    "leftover-state": (_stale_cache, _default_argument, _shared_between_games),
    "uninitialised-memory": (_partial_ufunc, _kept_array),
    "gc-timing": (_finalizer_or_weak,),
}
