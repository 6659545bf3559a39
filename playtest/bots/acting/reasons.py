"""Says why a search failed, and what to try next."""

from collections import Counter

from ....engine.wording import count, some
from ..planning.proof import Proof
from ..planning.search import Search
from ..planning.solver import Solver

_MANY_STATES = 20
_FIELDS_NAMED = 3


def no_way(solver: Solver, frame: int) -> str:
    """States the proof and its terms. `frame` is the one from which it starts."""
    proof, explorer = solver.proof, solver.explorer
    assert proof and explorer
    since = f" from frame {frame}" * bool(frame)
    alive = " without a death" * bool(solver.search.graph.deaths)
    return (
        f"No way leads there{since}{alive}: every move was tried from all {proof.states:,} states"
        f"{proof.terms}, and {explorer.frames:,} frames of other input got no farther."
    )


def not_settled(solver: Solver, limit: str) -> str:
    """`limit` is the one that was reached, as "The budget of 5 s"."""
    search, proof = solver.search, solver.proof
    nodes = f"{len(search.graph.nodes):,} node{'s' * (len(search.graph.nodes) != 1)}"
    if proof and solver.has_tried_all:
        stage = f"no move leads there from any of {proof.states:,} states, but other input may"
    elif search.is_exhausted:
        stage = f"a quick search of all its {nodes} found no way, which is no proof"
    else:
        stage = f"{nodes} were found, with moves left to try"
    if proof and proof.states and not solver.has_tried_all:
        stage += f". A full search had found {proof.states:,} states"
    return f"{limit} was spent: {stage}. {_layers_advice(search) or _proof_advice(proof)}"


def _layers_advice(search: Search) -> str:
    changes = {change for node in search.graph.nodes for change in node.reading.layer}
    for name, number in Counter(name for name, _ in changes).most_common(1):
        if number > _MANY_STATES:
            return f"{name} took {number} states, and each is a layer: give it fewer."
    return ""


def _proof_advice(proof: Proof | None) -> str:
    if proof and proof.deciding:
        fields = some(proof.deciding, _FIELDS_NAMED)
        return (
            f"What a move does depends on more than entities() tells, so each value of {fields} "
            "is searched. Raise -budget; if one counts without end, let it wrap around."
        )
    if proof and proof.states and not proof.cycle:
        return "The level changes by itself and in no fixed cycle, so a proof may never end."
    if proof and (causes := [f"the entities of type {kind}" for kind in proof.busiest()]):
        period = proof.cycle.period if proof.cycle else 1
        causes += [f"a cycle of {count(period, 'frame')}"] * (period > 1)
        return f"The states are multiplied by {' and '.join(causes)}. Raise -budget."
    return "Raise -budget."
