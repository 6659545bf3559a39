import os
import py_compile
import shutil
import sys

import pytest

from simreplay.playback import record, verify

USES_RULES = """
    {imports}
    class Game:
        def __init__(self, setup):
            self.x = 0
        def update(self, inputs, dt):
            self.x += SPEED
"""


def test_a_stale_pyc_gives_no_false_match(sim):
    sim.write("game.py", USES_RULES.format(imports="from rules import SPEED"))
    sim.write("rules.py", "SPEED = 1")
    py_compile.compile("rules.py")
    before = os.stat("rules.py")
    record("game.py:Game", "run", frames=3)
    sim.write("rules.py", "SPEED = 2")
    os.utime("rules.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    result = verify("game.py:Game", "run")
    assert (result.result, result.changes[0]) == ("diverged", "the game's files: rules.py")


@pytest.mark.parametrize(
    "module", ["engine.rules", "playback", "platform", "random", "json", "select"]
)
@pytest.mark.sampled(3)
def test_a_games_modules_may_have_our_names_or_the_standard_librarys(sim, module):
    if module in sys.builtin_module_names:
        pytest.skip("built in here, so no file can take its place")
    sim.write("my game/é/game.py", USES_RULES.format(imports=f"from {module} import SPEED"))
    sim.write(f"my game/é/{module.replace('.', '/')}.py", "SPEED = 1")
    sim.record("-game=my game/é/game.py:Game")
    assert sim.json("-game=my game/é/game.py:Game", "-playback=run")["result"] == "match"


def test_a_game_in_a_package_is_the_same_by_file_or_by_module(sim):
    sim.write("pack/__init__.py", "")
    sim.write("pack/rules.py", "SPEED = 1")
    sim.write("pack/game.py", USES_RULES.format(imports="from .rules import SPEED"))
    record("pack/game.py:Game", "run", frames=3)
    assert verify("pack.game:Game", "run").result == "match"
    assert not [name for name in sys.modules if name.startswith("pack.")]


def test_a_moved_or_renamed_game_is_the_same_game(sim):
    sim.write(
        "a/game.py", USES_RULES.format(imports="SPEED = 1") + "            self.art = __file__[:-7]"
    )
    record("a/game.py:Game", "run", frames=3)
    shutil.move("a", "elsewhere")
    shutil.move("elsewhere/game.py", "elsewhere/pong.py")
    assert verify("elsewhere/pong.py:Game", "run").result == "match"


def test_a_module_imported_in_mid_run_is_fingerprinted(sim):
    game = sim.game("if self.frame == 5: import late; self.x = late.X")
    sim.write("late.py", "X = 1")
    record(game, "run", frames=9)
    sim.write("late.py", "X = 2")
    assert verify(game, "run").changes[0] == "the game's files: late.py"


def test_a_headless_run_does_not_import_pygame_for_a_game_that_does_not(sim):
    sim.game("import sys; assert not {'pygame', 'pymunk'} & set(sys.modules)")
    assert sim.record()["result"] == "ok"
    assert sim.json("-playback=run")["result"] == "match"


@pytest.mark.parametrize("at_top", [True, False])
def test_a_headless_game_can_load_fonts_and_convert_images(sim, at_top):
    sim.write(
        "game.py",
        f"""
        {"import pygame" * at_top}
        class Game:
            def __init__(self, setup):
                import pygame
                self.label = pygame.font.Font(None, 9).render("a", True, "red").convert_alpha()
            def update(self, inputs, dt): ...
    """,
    )
    listed = sim.record("-game=game.py:Game")["uncompared"]
    assert listed == [{"field": "label", "what": "Surface pixels", "count": 1}]


def test_a_moved_project_with_a_src_layout_is_the_same_by_file_or_by_module(sim):
    art = "            self.art = [*map(str, __import__('pathlib').Path(__file__).parents)][:3]"
    sim.write("a/src/pack/game.py", USES_RULES.format(imports="SPEED = 1") + art)
    record("a/src/pack/game.py:Game", "run", frames=3)
    shutil.move("a", "b")
    assert verify("b.src.pack.game:Game", "run").result == "match"


def test_a_headless_game_can_set_a_scaled_mode(sim):
    sim.game("import pygame; pygame.display.set_mode((9, 9), pygame.SCALED)")
    assert sim.record(frames=2)["result"] == "ok"


def test_a_headless_script_gets_no_warning_of_the_dummy_driver(sim):
    sim.write(
        "main.py",
        """
        import pygame, warnings
        warnings.simplefilter("error")
        pygame.display.set_mode((9, 9), pygame.SCALED)
        while True:
            pygame.display.flip()""",
    )
    out, _ = sim.run("-game=main.py", "-render=no", "-frames=2", "-coverage")
    assert "defines no functions" in out


@pytest.mark.parametrize("more", [[], ["-slim"]])
def test_what_the_tool_imports_in_mid_run_never_gets_the_games_files(sim, more):
    sim.game(
        "import numbers, pymunk; assert numbers.MINE; self.x += fault; self.body = pymunk.Body()",
        "import pymunk",
    )
    sim.environment["PYTHONPATH"] = "site"
    sim.write("site/sitecustomize.py", "import sys; '-m' in sys.orig_argv and __import__('pymunk')")
    # Python's own C code imports those two, from wherever they are found.
    for name in {name for name in sys.stdlib_module_names if name[0] != "_"} - {"copyreg", "re"}:
        sim.write(f"{name}.py", "raise RuntimeError(f'the tool got this {__name__}')")
    sim.write("numbers.py", "MINE = True")
    sim.record(*more, frames=9)
    found = sim.json("-playback=run", code=1, FAULT="5")["divergence"]
    assert [each["field"] for each in found["differences"]] == ["x"]
