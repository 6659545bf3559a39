from simreplay.engine.messages import Message
from simreplay.playtest.bots.entities import Entity


def test_a_known_state_is_admitted_again_only_if_it_is_better(sketch):
    level = sketch(Entity("coin", "Pickup", (20, 0)))
    graph, root = level.graph, level.root
    hurt = level.add(root, 10, messages=[Message("HURT", "me", None)])
    assert graph.admit(unhurt := level.node(root, 10)) and unhurt.is_variant
    assert not graph.admit(level.node(root, 11))
    assert graph.is_outdone(hurt) and not graph.is_outdone(unhurt)
    assert graph.admit(level.node(root, 10, entities=[])) and graph.is_outdone(unhurt)


def test_an_earlier_arrival_counts_only_when_speed_is_wanted(sketch):
    level = sketch()
    level.add(level.root, 10, frames=20)
    assert not level.graph.admit(level.node(level.root, 10, frames=5))
    level.graph.wants_speed = True
    assert level.graph.admit(level.node(level.root, 10, frames=5))


def test_a_death_is_noted_with_its_cause_and_adds_no_node_or_edge(sketch):
    level = sketch()
    deaths = [Message("DIED", "rat", "me"), Message("DIED", "me", "lava")]
    level.add(level.root, 10, messages=deaths, end="died")
    assert level.graph.deaths == [((0, 0), (10, 0), "lava")]
    assert level.graph.nodes == [level.root] and not level.graph.edges


def test_touching_a_switch_starts_a_layer_that_later_nodes_inherit(sketch):
    level = sketch(Entity("lever", "Switch", (10, 0)))
    touched = level.add(level.root, 10, messages=[Message("TOUCHED", "lever", "me")])
    back = level.add(touched, 0)
    assert (back.used, back.frame, back.path()) == ({"lever"}, 16, [touched, back])
    assert back.layer == touched.layer != level.root.layer and level.graph.count_layers() == 2
