import pytest

from simreplay.engine import UsageError

LEVEL = "a.P.A.X"
OPENS = "def is_shut(self, tile): return tile == 'A' and not ({})\n"
TOUCHES = "def tick(self, inputs):\n    if self.at == (0, 0): {}\n"
PLACES = {
    "a module's name": ("OPEN", "globals().update(OPEN=True)", "pass", "OPEN = False"),
    "a module's list": ("OPEN", "OPEN.append(1)", "pass", "OPEN = []"),
    "a deleted name": ("'SHUT' not in globals()", "globals().pop('SHUT', 0)", "pass", "SHUT = 1"),
    "a class": ("Game.n", "Game.n += 1", "pass", "Game.n = 0"),
    "a closure": ("self.n", "self.f()", "self.n, self.f = 0, lambda: setattr(self, 'n', 1)", ""),
    "a default": ("self.n", "self.f()", "self.n = []; self.f = lambda n=self.n: n.append(1)", ""),
    "a weak reference": (
        "self.n",
        "self.w().n = 1",
        "self.n, self.w = 0, weakref.ref(self)",
        "import weakref",
    ),
    "a surface": (
        "self.s.get_at((0, 0)).r",
        "self.s.fill('red')",
        "self.s, self.f = pygame.Surface((2, 2)), pygame.font.Font(None, 9)",
        "import pygame",
    ),
    "pygame's queue": (
        "pygame.event.peek(pygame.USEREVENT)",
        "pygame.event.post(pygame.event.Event(pygame.USEREVENT))",
        "pass",
        "import pygame",
    ),
    "a body's subclass": (
        "self.b._n",
        "[*self.space.bodies][0]._n = 1",
        "self.b = Ball(self); self.space = pymunk.Space(); self.space.add(self.b, self.b.disc)",
        "import pymunk\nclass Ball(pymunk.Body):\n def __init__(self, game):\n  super().__init__(1, 1)\n"
        "  self._n, self.game, self.disc = 0, game, pymunk.Circle(self, 1)",
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_trial_has_its_own_state_wherever_the_game_keeps_it(maze, play, driver, place):
    """If a trial opened the real door, the bot would not need to go left."""
    is_open, opening, start, after = PLACES[place]
    maze(f"def start(self): {start}\n" + OPENS.format(is_open) + TOUCHES.format(opening), after)
    assert play(LEVEL).status == "PASS"
    assert [message.type for message in driver.messages] == ["TOUCHED", "EXIT"]


def test_trials_leave_no_message_print_or_change_to_the_rngs(sim, maze, play, driver, capsys):
    maze(
        """
        def tick(self, inputs):
            self.luck = random.random(), numpy.random.random()
            print("tick")
            emit("TICK")
        """,
        "import numpy\nfrom simreplay.engine import emit",
    )
    play(LEVEL)
    assert len(driver.sent("TICK")) == capsys.readouterr().out.count("tick") == driver.frame
    driver.keep(sim.path / "bot.simrec")
    driver.close()
    assert sim.json("-playback=bot.simrec")["result"] == "match"


def test_what_cannot_be_copied_is_named_and_may_be_ignored(maze, play):
    members = "def start(self): self.jobs = {'walk': [threading.Lock()]}\n"
    maze(members, "import threading")
    with pytest.raises(UsageError, match=r"(?s)jobs\['walk'\]\[0\] is a lock.*`ignore`"):
        play(LEVEL)
    maze(members + "ignore = ['jobs']", "import threading")
    assert play(LEVEL).status == "PASS"


def test_a_closure_with_an_unset_variable_does_not_hide_an_uncopyable_field(maze, play):
    members = """
        ignore = ["lock"]
        def start(self):
            self.lock, self.later = threading.Lock(), lambda: boss
            if self.frame:
                boss = 1
    """
    maze(members, "import threading")
    assert play(LEVEL).status == "PASS"


def test_a_trial_that_reaches_the_real_game_is_refused(maze, play):
    maze("def __deepcopy__(self, memo): return copy.copy(self)", "import copy")
    with pytest.raises(UsageError, match="changed the real one, at opened"):
        play(LEVEL)
