import random
import threading
import types
import weakref

import pygame
import pymunk
import pytest

from simreplay.engine import UsageError
from simreplay.playtest.bots.clone.copies import Copier
from simreplay.playtest.bots.clone.module_state import ModuleState
from simreplay.playtest.bots.clone.uncopyable import share_ignored


class Game:
    def __init__(self, **fields):
        vars(self).update(fields)

    def bump(self):
        self.n += 1


class Ball(pymunk.Body):
    def __init__(self, name):
        super().__init__(2, 3)
        self._name = name


@pytest.fixture
def copier():
    return Copier(lambda file: file == __file__)


def copy_of(copier, game):
    return copier.thaw(copier.freeze(game))[0]


def test_each_thaw_is_independent_and_keeps_aliases(copier):
    items = [1]
    frozen = copier.freeze(Game(a=items, b=items))
    first, second = copier.thaw(frozen)[0], copier.thaw(frozen)[0]
    first.a.append(2)
    assert (first.b, second.a, items) == ([1, 2], [1], [1])


def test_closures_methods_and_weak_references_lead_to_the_copy(copier):
    game = Game(n=0)
    game.ways = [lambda: game.bump(), game.bump, lambda g=game: g.bump()]
    game.weak, game.proxy = weakref.ref(game), weakref.proxy(game)
    copy = copy_of(copier, game)
    for call in (*copy.ways, copy.weak().bump, copy.proxy.bump):
        call()
    assert (copy.n, game.n) == (5, 0)


def test_code_and_read_only_views_are_shared(copier):
    shared = [Game, random, copy_of, types.MappingProxyType({"a": 1})]
    assert [*map(id, copy_of(copier, shared))] == [*map(id, shared)]


def test_a_surface_is_shared_until_a_trial_changes_it(copier):
    game = Game(image=pygame.Surface((2, 2)))
    copy = copy_of(copier, game)
    assert copy.image is game.image and not copier.images.restore()
    copy.image.fill("red")
    assert copier.images.restore() and game.image.get_at((0, 0)).r == 0
    game.image.fill("blue")
    copy = copy_of(copier, game)
    assert copy.image is not game.image and copy.image.get_at((1, 1)).b == 255


def test_a_space_keeps_its_subclasses_private_attributes_and_motion(copier):
    space, ball = pymunk.Space(), Ball("red")
    ball.velocity = 10, 0
    space.add(ball, pymunk.Circle(ball, 1))
    copy = copy_of(copier, Game(space=space, ball=ball))
    copy.space.step(1)
    assert (type(copy.ball), copy.ball._name, copy.ball.mass) == (Ball, "red", 2)
    assert (copy.ball.position.x, ball.position.x) == (10, 0)
    assert copier.spaces == [space]


def test_an_uncopyable_field_is_named_or_shared_if_ignored(copier):
    game = Game(parts={"lock": threading.Lock()})
    with pytest.raises(UsageError, match=r"parts\['lock'\] is a lock"):
        share_ignored(game, copier, (), TypeError())
    share_ignored(game, copier, ("parts",), TypeError())
    assert copy_of(copier, game).parts["lock"] is game.parts["lock"]


def test_globals_class_attributes_and_the_rng_are_restored_after_trials(copier):
    module = types.ModuleType("level")
    exec("SCORE, SEEN, OLD = 0, [], 1\nclass Enemy: count = 0", vars(module))
    state, seen, rng = ModuleState([module], copier), module.SEEN, random.getstate()
    with state.isolated():
        state.restore(copier.load(copier.dump(state.save())), state.generators())
        module.SEEN.append(random.random())
        module.SCORE = module.NEW = module.Enemy.count = 5
        del module.OLD
    assert (module.SCORE, module.OLD, module.Enemy.count, seen) == (0, 1, 0, [])
    assert module.SEEN is seen and not hasattr(module, "NEW") and random.getstate() == rng
