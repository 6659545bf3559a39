"""Standard input and the game's programs are recorded, and a replay starts nothing."""

import subprocess
import sys

import psutil
import pytest

#: Each start leaves a mark outside the overlay, says something new, and then runs its arguments.
PROGRAM = """
from os import urandom
from sys import argv, exit, stdin, stdout
from time import sleep
open("marks", "a").write("\\n")
print(urandom(4).hex(), flush=True)
exec(" ".join(argv[1:]))
"""
SET_UP = """
import asyncio, subprocess, threading, time
from subprocess import PIPE
def program(*does): return [sys.executable, "-S", "roll.py", *does]
ROLL, ECHO = " ".join(program()), "stdout.buffer.write(stdin.buffer.read())"
"""
WAYS = {
    "run": """subprocess.run(ROLL + ' "exit(3)"', shell=True, capture_output=True)""",
    "text": "subprocess.check_output(program(ECHO), input='é', text=True)",
    "popen": "os.popen(ROLL).read()",
    "system": """os.system(f'{ROLL} "exit(2)" >{os.devnull}')""",
    "pipes": (
        "(p := subprocess.Popen(program(ECHO), stdin=PIPE, stdout=PIPE, text=True), "
        "p.stdout.readline(), p.stdin.write('hi\\n'), p.stdin.close(), [*p.stdout], p.wait())[1:]"
    ),
    "kill": (
        "(p := subprocess.Popen(program('sleep(9)'), stdout=PIPE), "
        "p.stdout.readline(), p.poll(), p.send_signal(sig=15), p.terminate(), p.wait(), p.pid)[1:]"
    ),
    "group": (
        "(p := subprocess.Popen(ROLL + '; sleep 9', shell=True, stdout=PIPE, start_new_session=True), "
        "p.stdout.readline(), os.killpg(os.getpgid(p.pid), 9), p.wait())[1:]"
    ),
    "ThreadPool": "__import__('multiprocessing.pool').pool.ThreadPool(1).map(os.system, [f'{ROLL} >{os.devnull}'])",
    "large": "len(subprocess.check_output(program('stdout.buffer.write(bytes(9000000))')))",
    "asyncio": "asyncio.run(roll())",
    "thread": "asyncio.run(asyncio.to_thread(subprocess.check_output, ROLL, shell=True))",
}
ROLL = """
async def roll():
    started = await asyncio.create_subprocess_exec(*program(ECHO), stdin=PIPE, stdout=PIPE)
    said, _ = await started.communicate(b"hi")
    assert said.endswith(b"hi") and started.returncode == 0
    return said
"""
SLEEPER = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.fixture(autouse=True)
def program(sim):
    for folder in ("", "game/"):
        sim.write(f"{folder}roll.py", PROGRAM)


def marks(sim):
    return (sim.path / "game" / "marks").read_text().count("\n")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.sampled(2)
def test_a_programs_output_and_exit_code_replay_with_no_program(sim, repeats, way):
    if way == "group" and sys.platform == "win32":
        pytest.skip("Windows has no process groups to signal")
    [printed] = repeats(SET_UP + ROLL, f"if frame == 5: print('=', found := {WAYS[way]})")
    assert printed != "None" and marks(sim) == 1


def test_game_time_does_not_outrun_a_program_that_is_polled(repeats):
    set_up = (
        SET_UP + "started, began = subprocess.Popen(program('sleep(0.3)'), stdout=-3), time.time()"
    )
    loop = "assert started.poll() is not None or time.time() - began < 2.9"
    assert repeats(set_up, loop, frames=150) == []


def test_errors_and_time_outs_replay(repeats):
    set_up = """
for words, timeout in (["no-such-program"], 9), (program("sleep(9)"), 0.1):
    try: subprocess.run(words, timeout=timeout)
    except Exception as error: print("=", repr(error), error)"""
    missing, late = repeats(SET_UP + set_up)
    assert "FileNotFoundError" in missing and "timed out after 0.1" in late


def test_another_command_is_a_desync_and_live_runs_it(sim, script):
    script(
        SET_UP, "frame == 5 and os.system(f'{ROLL} >{os.devnull} ' + os.environ.get('FAULT', ''))"
    )
    sim.record()
    found = sim.json("-playback=run", code=1, FAULT="# x")["divergence"]
    assert found["frame"] == 5 and "# x" in found["differences"][0]["replayed"]
    assert marks(sim) == 1
    assert sim.json("-playback=run", "-live")["result"] == "match" and marks(sim) == 2


def test_a_replay_does_not_signal_the_process_that_now_has_a_recorded_number(sim, script):
    loop = "frame == 5 and 'FAULT' in os.environ and os.kill(started.pid, 9)"
    script(
        SET_UP
        + "started = subprocess.Popen(program('sleep(60)'), stdout=-3, stderr=-3)\nprint('=', started.pid)",
        loop,
    )
    printed = sim.run("-frames=9", "-record=run", "-monkey", "-render=no")[0]
    pid = printed.split("= ")[1].split()[0]
    sim.run("-playback=run", FAULT="1")
    psutil.Process(int(pid)).kill()  # which raises if it has ended


def test_a_class_games_program_is_recorded(sim):
    sim.game(
        "import subprocess, sys; self.frame == 5 and self.trail.append(subprocess.check_output([sys.executable, 'roll.py']))"
    )
    sim.record()
    assert sim.json("-playback=run")["result"] == "match"
    assert (sim.path / "marks").read_text() == "\n"


@pytest.mark.posix("`sh`")
def test_a_replay_opens_no_browser(sim, repeats):
    sim.write("browser", "#!/bin/sh\necho >> marks")
    (sim.path / "browser").chmod(0o755)
    found = repeats(
        "import webbrowser; print('=', webbrowser.open('page.html'))",
        BROWSER=str(sim.path / "browser"),
    )
    assert found == ["True"] and marks(sim) == 1


@pytest.mark.parametrize(
    "read", ["input()", "sys.stdin.readline().strip()", "next(sys.stdin.buffer).decode().strip()"]
)
def test_typed_text_replays_with_none_typed(repeats, read):
    set_up = f"name = {read}\nprint('=', name)\ntry: {read}\nexcept (EOFError, StopIteration): pass"
    assert repeats(set_up, typed="Ada\n") == ["Ada"]


def test_a_thread_may_wait_for_typed_text_while_the_game_goes_on(repeats):
    set_up = "import threading\nthreading.Thread(target=lambda: [print('=', x) for x in iter(input, 'end')]).start()"
    assert repeats(set_up, typed="up\ndown\nend\n") == ["up", "down"]


def test_a_program_that_a_thread_waits_for_ends_on_the_same_frame_in_a_replay(repeats):
    set_up = (
        SET_UP
        + "started = subprocess.Popen(program('sleep(0.1)'))\nthreading.Thread(target=started.wait).start()"
    )
    assert repeats(set_up, "ended = started.returncode, started.poll()") == []


def test_a_replay_signals_no_process_whose_number_came_from_outside(sim, script):
    script("pid = int(input())", "frame == 5 and 'FAULT' in os.environ and os.kill(pid, 9)")
    with subprocess.Popen(SLEEPER) as bystander:
        sim.record(typed=f"{bystander.pid}\n")
        found = sim.json("-playback=run", code=3, FAULT="1")
        assert bystander.poll() is None and "was stopped" in found["warnings"][-1]
        bystander.kill()


def test_a_pack_names_a_program_without_the_secrets_of_its_command(sim, script):
    script("os.system('PASSWORD=swordfish true --token swordfish')")
    sim.record()
    report = sim.json("pack", "run")["report"]
    assert "programs true" in report and "swordfish" not in report


def test_a_spawned_program_is_recorded(sim, repeats):
    set_up = SET_UP + "print('=', os.spawnv(os.P_WAIT, sys.executable, program('exit(7)')))"
    assert repeats(set_up) == ["7"]
