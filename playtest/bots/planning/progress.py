"""Measures how close a failed search came to its goal."""

import math
from collections import Counter

from ....engine.wording import count
from ..entities import ENEMY, HAZARD, OBJECTIVE, PLATFORM, SHOT, WALL
from ..report import Nearest
from .aims import Aim
from .graph import Graph, GraphNode

_NOT_TO_REACH = (ENEMY, HAZARD, OBJECTIVE, PLATFORM, SHOT, WALL)
_TOUCH = 0.75  # steps
_AROUND = 6  # steps


def distance(aim: Aim, node: GraphNode) -> float:
    targets = aim.targets(node.played.phase, node.played.scene)
    return min((math.dist(node.at, target) for target in targets), default=math.inf)


def nearest_node(aim: Aim, graph: Graph) -> GraphNode:
    """Returns the node nearest the target. With none, the latest of those that have done most."""

    def rank(node: GraphNode) -> tuple[float, ...]:
        far = distance(aim, node)
        if far == math.inf:
            return -aim.depth(node.played.phase), far, -len(node.used), -node.frame
        # A node from which the player can only fall, as in a pit, does not count as reached.
        is_lost = node.spot not in graph.edges and not node.untried
        return -aim.depth(node.played.phase), is_lost, far, -len(node.used), node.frame

    return min(graph.nodes, key=rank)


def nearest(aim: Aim, node: GraphNode) -> Nearest:
    far = distance(aim, node)
    return Nearest(node.at, round(far, 2) if far < math.inf else None)


def progress(aim: Aim, start: GraphNode, best: GraphNode) -> float:
    """Returns the aim's share, or that of the straight line covered. It is always below 1."""
    if (share := aim.share(best.played.phase)) is not None:
        return round(min(0.99, share), 2)
    whole, left = distance(aim, start), distance(aim, best)
    return round(min(0.99, max(0.0, 1 - left / whole)), 2) if 0 < whole < math.inf else 0.0


def never_reached(graph: Graph) -> tuple[str, ...]:
    """Returns the names of the entities that no trial came near or changed, pickups last."""
    grid, entities = graph.grid, graph.nodes[0].played.scene.entities
    met = {message.entity for message in graph.messages}
    met |= {name for node in graph.nodes for name, _ in node.reading.layer}
    points = {grid.cell(node.at): node.at for node in graph.nodes}.values()
    scenes = {id(node.played.scene.entities): node.played.scene.entities for node in graph.nodes}
    left = [
        entity
        for entity in entities.values()
        if entity.type not in _NOT_TO_REACH
        and entity.name not in met
        and all(scene.get(entity.name) == entity for scene in scenes.values())
        and all(math.dist(point, entity.position) > _TOUCH * grid.step for point in points)
    ]
    return tuple(entity.name for entity in sorted(left, key=grid.is_pickup))


def describe_deaths(aim: Aim, graph: Graph, node: GraphNode) -> str:
    """Describes the fatal moves that head for the target from around the node, if there are any."""
    x, y = node.at
    to_x, to_y = next(aim.targets(node.played.phase, node.played.scene), node.at)
    deaths = Counter(
        cause
        for start, end, cause in graph.deaths
        if math.dist(start, node.at) <= _AROUND * graph.grid.step
        and (end[0] - x) * (to_x - x) + (end[1] - y) * (to_y - y) >= 0
    )
    causes = ", ".join(cause for cause, _ in deaths.most_common(3) if cause)
    total = deaths.total()
    ends = f"{count(total, 'move')} from around there end{'s' * (total == 1)} in death"
    return f"{ends}{f' ({causes})' * bool(causes)}." if total else ""
