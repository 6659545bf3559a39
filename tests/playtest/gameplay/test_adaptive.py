import pytest

from simreplay.engine import UsageError
from simreplay.playtest.gameplay.net_views import dot

FIRST, WALK = "Pa.A.bB.X", "right " * 8


@pytest.fixture
def vault(maze, record):
    record(FIRST, WALK)


def test_moved_switches_are_looked_up_in_the_level_that_is_played(vault, adapt, driver):
    assert adapt("X.B..A..P/###b####./########a").status == "PASS"
    assert [message.entity for message in driver.messages] == ["a", "b", "X"]


def test_an_order_that_has_become_impossible_fails_unless_any_order_will_do(vault, adapt):
    report = adapt("Pb.B.aA.X")
    assert (report.status, report.standing.stuck) == ("FAILED_UNREACHABLE", 1)
    assert "only before its turn" in report.reason
    assert adapt("Pb.B.aA.X", "ordered = false").status == "PASS"


def test_a_switch_whose_turn_has_not_come_is_walked_around(vault, adapt):
    assert adapt("Pb.aABX/....###").status == "PASS"


@pytest.mark.parametrize(
    ("level", "keys", "status", "stuck", "cause"),
    [
        ("Pa.A.B.bX", "", "FAILED_UNREACHABLE", 1, "unreachable"),
        ("Pa.A....X", "", "FAILED_UNREACHABLE", 1, "entity gone"),
        ("Pa.A.bB" + "." * 40 + "X", "max_seconds = 1", "FAILED_TIMEOUT", 2, "out of time"),
    ],
)
def test_a_failure_names_its_objective_and_cause(
    vault, adapt, prepared, level, keys, status, stuck, cause
):
    report = adapt(level, keys)
    assert (report.status, report.standing.stuck, report.standing.cause) == (status, stuck, cause)
    [marked] = [
        line for line in dot(prepared().net, report.standing).splitlines() if "STUCK" in line
    ]
    assert marked.startswith(f"  t{stuck} ")


def test_plans_that_never_work_fail_on_what_the_real_game_lacks(vault, maze, adapt):
    maze("""
        def start(self): self.real = id(self)
        def is_shut(self, tile): return tile == "B" and self.real == id(self)
    """)
    report = adapt(FIRST)
    assert (report.status, report.standing.stuck, report.progress) == ("FAILED_STUCK", 2, 0.67)


def test_a_tight_time_limit_is_met_if_it_can_be(maze, record, adapt):
    record("PX", "right")
    ring = "........./.#######./.#.....#./.#.###.#./...P.#X../##.#.####/##...####"
    assert adapt(ring, "max_seconds = 0.7").seconds <= 0.7


def test_what_another_caused_is_waited_for_where_the_player_stood(maze, record, adapt):
    maze("""
        def start(self): self.stood = 0
        def tick(self, inputs):
            self.stood = self.stood + 1 if self.tiles[self.at] == "a" else 0
            if self.stood == 500:
                self.emit("ARRIVED", "lift", "motor")
    """)
    record("P.a..X", "right right 500 right right right")
    report = adapt("X...P......a")
    assert report.status == "PASS" and report.planning.trials < 100


@pytest.mark.parametrize("ringer", ["monk", None])
def test_independent_actors_are_not_forced_into_one_order(maze, record, adapt, prepared, ringer):
    maze(
        'def tick(self, inputs): self.frame == len(self.tiles) and self.emit("RANG", "bell", RINGER)',
        f"RINGER = {ringer!r}",
    )
    record("Pa..X", "right 9 right right right")
    assert [each.needs for each in prepared().net.transitions] == [(), (), (0,)]
    report = adapt("P" + "." * 20 + "aX", "max_seconds = 1")  # it rings before the switch is near
    assert report.status == "PASS"


def test_an_action_is_repeated_at_its_entity_wherever_that_now_is(maze, record, adapt):
    maze("""
        moves = Maze.moves | {"light": [("e", 1), ("", 1)]}
        def tick(self, inputs):
            if inputs.pressed("e"):
                self.emit("LIT", "torch", "me")
                self.opened |= {"B"} if self.tiles[self.at] == "a" else set()
    """)
    record("P.a.BX", "right right e right right right")
    report = adapt("a....P.BX")
    assert (report.status, report.moves["light"]) == ("PASS", 1)


def test_hybrid_takes_the_recorded_input_for_what_the_bot_cannot_do(maze, record, adapt):
    maze("""
        def tick(self, inputs):
            if inputs.pressed("j") and self.tiles.get((self.at[0] + 1, self.at[1])) == "#":
                self.at = self.at[0] + 2, self.at[1]
    """)
    record("P.a.#..X", "right right right j 20 right right")
    edited = "..a.#..../P####.../#####X##"
    assert adapt(edited).status == "FAILED_UNREACHABLE"
    report = adapt(edited, is_hybrid=True)
    legs = [(leg.by, leg.achieved) for leg in report.standing.legs]
    assert legs == [("bot", ("TOUCHED a by me",)), ("recording", ()), ("bot", ("EXIT X by me",))]


def test_hybrid_carries_a_key_that_no_move_has_to_where_it_is_now_needed(maze, record, adapt):
    maze(
        'def tick(self, inputs): self.opened |= {"A"} if inputs.pressed("q") and self.tiles.get((self.at[0] + 1, 0)) == "A" else set()'
    )
    record("P.AX", "right q right right")
    assert adapt("P" + "." * 30 + "AX", is_hybrid=True).status == "PASS"


def test_a_recording_that_was_cut_gives_no_objectives_of_its_own(sim, vault, prepared):
    path = sim.path / "run.simrec"
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(UsageError, match="has no end"):
        prepared()


def test_damage_and_what_a_death_undid_are_no_objectives(maze, record, prepared):
    maze("""
        def tick(self, inputs):
            if inputs.pressed("k"):
                self.emit("DIED", "me", "boredom")
                self.at, self.opened = (0, 0), set()
    """)
    record("PaX", "right k right right")
    assert [str(each.goal) for each in prepared().net.transitions] == [
        "TOUCHED a by me",
        "EXIT X by me",
    ]
    assert len(prepared('mode = "raw"').net.transitions) == 4


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("objective = []", "no key 'objective'. Did you mean 'objectives'"),
        ('mode = "adaptiv"', "Did you mean 'adaptive'"),
        ('max_seconds = "long"', "max_seconds must be a number above 0"),
        ("attempts = true", "attempts must be a whole number"),
        ("objectives = []", "no objectives"),
        ('objectives = [{ entity = "a" }]', "objective 1 has no type"),
        ('objectives = [{ type = "EXIT", entiti = "a" }]', "Did you mean 'entity'"),
        ("level = vault", "not valid TOML.*line 2"),
        (
            'objectives = [{ type = "TOUCHED", entity = "lever9" }]',
            "objective 1: .*no entity 'lever9'",
        ),
        (
            'objectives = [{ type = "EXIT" }, { type = "TOUCHD" }]',
            "objective 2: .*Did you mean 'TOUCHED'",
        ),
    ],
)
def test_a_mistake_in_the_file_is_named(vault, adapt, keys, words):
    with pytest.raises(UsageError, match=f"case.toml.*{words}"):
        adapt(FIRST, keys)


def test_a_recording_that_is_missing_or_has_no_messages_is_refused(maze, record, prepared):
    with pytest.raises(UsageError, match=r"run\.simrec"):
        prepared()
    record("P..X", "right")
    with pytest.raises(UsageError, match="has no messages"):
        prepared()


def test_an_entity_that_now_appears_later_is_not_gone(vault, maze, adapt):
    maze("""
        def entities(self): return [x for x in super().entities() if x["name"] != "X" or "B" in self.opened]
    """)
    assert adapt(FIRST).status == "PASS"


def test_a_death_that_no_trial_foresaw_fails_the_test(vault, maze, adapt, trials_for_budget):
    maze("""
        def start(self): self.real = id(self)
        def tick(self, inputs): self.frame == 3 and self.real == id(self) and self.emit("DIED", "me")
    """)
    assert adapt(FIRST).standing.cause == "died"
