"""Runs the experiments that lead from a proven cause to the clock, set or file behind it."""

from .call_sites import Use
from .cause_search import CauseSearch, Proof
from .causes import Remark
from .conditions import outside_file
from .conditions.kind import CauseKind
from .locating import trace
from .origins import in_library, set_order, use_of
from .recording_changes import file_read
from .tracing.blame import Blame, set_behind


def sources_of(
    kind: CauseKind, search: CauseSearch, proof: Proof, blame: Blame | None
) -> list[Remark]:
    if kind is outside_file.KIND:
        return file_read(search)
    if blame and (found := _in_a_library(kind, search, proof, blame)):
        return [found]
    if blame and (seen := set_behind(blame, kind.reorders_sets)):
        return [set_order(seen)]
    if kind.source and (use := _use(search, proof, blame)):
        traced = blame.trace.packages if blame else search.lab.settings.unrecorded_into
        return [use_of(kind.source, use, traced)]
    return []


def _in_a_library(
    kind: CauseKind, search: CauseSearch, proof: Proof, blame: Blame
) -> Remark | None:
    """No shim sees a set or a global, so the frame is traced again, inside the libraries too."""
    packages = {package for each in blame.traces for package in each.libraries.values()}
    if not packages or (kind.source and not kind.reorders_sets):
        return None
    inside = trace(search.lab, proof.failure, proof.still, proof.way, into=packages)
    return in_library(kind, blame, inside) if inside else None


def _use(search: CauseSearch, proof: Proof, blame: Blame | None) -> Use | None:
    """The use that is enough to fail, or else the last before the write, or else the last."""
    uses = search.uses(proof.condition.cause, proof.outcome)
    site = search.site(proof)
    if blame and not proof.condition.cause.varies_by_line:
        sites = {use.place for use in uses}
        site = next((line for line in blame.lines_before() if line in sites), site)
    return next((use for use in uses if use.place == site), None)
