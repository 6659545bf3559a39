"""Says where a differing value came from, with the lines of a library that lead there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...engine.loading.own_files import is_installed
from ...statediff.labels import value_text
from .call_sites import Use
from .causes import Remark, SourceLine
from .conditions import draw_changes_state, threads
from .conditions.kind import CauseKind
from .tracing.blame import Blame, Variable, set_behind, variable_behind
from .tracing.draw_calls import FilledCache, cache_behind, draw_line_using
from .tracing.loose import plain_name
from .tracing.places import FRAMEWORK, LibraryLine, Place
from .tracing.sharing import shared_behind
from .tracing.trace import SeenSet, Shared

_LONGEST_VALUE = 40


@dataclass(frozen=True, slots=True)
class Origins:
    remarks: tuple[Remark, ...]
    #: The line to fix, if that is not the write.
    culprit: Place | None = None
    variable: Variable | None = None
    shared: Shared | None = None
    cache: FilledCache | None = None


def origins_of(kind: CauseKind, blame: Blame | None, sources: Sequence[Remark]) -> Origins:
    """Adds what the traces show to the `sources` that the experiments found."""
    if blame is None:
        return Origins(tuple(sources))
    if kind.name == threads.KIND.name and (shared := shared_behind(blame)):
        what = f"{shared.text}, which {len(shared.threads)} threads "
        what += "draw from" if shared.is_generator else "change"
        remark = Remark(what, SourceLine.at(shared.place))
        return Origins((remark, *sources), shared.place, shared=shared)
    variable = None if sources or blame.write.is_in_draw else variable_behind(blame)
    remarks = (_read_of(variable),) if variable else tuple(sources)
    if kind.name != draw_changes_state.KIND.name:
        return Origins(remarks, _inside_package(blame, remarks), variable)
    if cache := cache_behind(blame, variable):
        remark = Remark(f"draw(), which fills the cache {cache.name}", SourceLine.at(cache.call))
        return Origins((*remarks, remark), cache.call, variable, cache=cache)
    if variable and (line := _changed_in_draw(blame, variable)):
        remark = Remark(f"draw(), which changes {variable.name}", SourceLine.at(line))
        return Origins((*remarks, remark), line, variable)
    return Origins(remarks, variable=variable)


def _inside_package(blame: Blame, remarks: Sequence[Remark]) -> Place | None:
    """A line that only stores what a traced package gave it is not the one to fix."""
    spot = blame.write.spot
    if remarks and spot and is_installed(remarks[0].at.file):
        return None if is_installed(spot.stack[0].file) else remarks[0].at.place
    return None


def _changed_in_draw(blame: Blame, variable: Variable) -> Place | None:
    spot = variable.drawn_at
    return spot.stack[0] if spot else draw_line_using(blame, variable.word)


def _read_of(variable: Variable) -> Remark:
    return Remark(_differing(variable), SourceLine.at(variable.read_at))


def _differing(variable: Variable) -> str:
    found = variable.difference
    sides = map(value_text, (found.recorded, found.replayed))
    values = " in one run and ".join(side[:_LONGEST_VALUE] for side in sides)
    return f"{plain_name(found.field)}, which is not compared, and is {values} in the other"


def set_order(seen: SeenSet) -> Remark:
    return Remark(f"the order of the set {seen.text}", SourceLine.at(seen.place), subject=seen.text)


def use_of(what: str, use: Use, traced: Collection[str]) -> Remark:
    """Points at the innermost line that is the game's, or is in one of the `traced` packages."""
    for depth, (package, place) in enumerate(use.library):
        if package in traced and not FRAMEWORK.search(place.file):
            return _through(what, place, use.library[:depth])
    has_caller = use.place not in (line.place for line in use.library)
    return _through(what, use.place, use.library if has_caller else ())


def _through(what: str, caller: Place, library: Sequence[LibraryLine]) -> Remark:
    lines = tuple(SourceLine.at(line.place) for line in library)
    return Remark(what, SourceLine.at(caller), lines, library[0].package if library else None)


def in_library(kind: CauseKind, outside: Blame, inside: Blame) -> Remark | None:
    """The set or variable behind a write, if it is in a library that only `inside` has traced."""
    if seen := set_behind(inside, kind.reorders_sets):
        what, place = set_order(seen).what, seen.place
    elif variable := variable_behind(inside):
        what, place = _differing(variable), variable.read_at
    else:
        return None
    packages = {file: name for each in outside.traces for file, name in each.libraries.items()}
    library: list[LibraryLine] = []
    for line in inside.trace.stacks.get(place, ()):
        if line.file not in packages:
            return _through(what, line, library) if library else None
        library.append(LibraryLine(packages[line.file], line))
    return None
