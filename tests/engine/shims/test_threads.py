"""A script's threads take turns, at points that a replay repeats."""

import pytest

from simreplay.playback import record, verify

IMPORTS = "import _thread, asyncio, concurrent.futures, multiprocessing, queue, threading, time\n"
START = "def start(work, *given): threading.Thread(target=work, args=given, daemon=True).start()\n"
#: Set-up, a line of each frame, and what is printed.
WAYS = {
    "racing counters": (
        """
total, order = [0], []
def count(name):
    for _ in range(60_000):
        total[0] += 1
        if order[-1:] != [name]: order.append(name)
start(count, "a"); start(count, "b")""",
        "frame == 25 and print('=', total[0], len(order) > 3)",
        ["120000 True"],
    ),
    "one that never waits": (
        "spins = [0]\ndef spin():\n    while True: spins[0] += 1\nstart(spin)",
        "frame == 25 and print('=', spins[0] > 25)",
        ["True"],
    ),
    "calls with no loop": (
        "def tile(n): 'A docstring.'; return n\ntiles = []\nstart(lambda: tiles.extend(map(tile, range(200_000))))",
        "frame == 1 and print('=', len(tiles) < 200_000, tile.__doc__); del tiles[9:]",
        ["True A docstring."],
    ),
    "heavy rounds": (
        "spins = []\ndef spin():\n    while True: spins.append(sum(range(30_000)))\nstart(spin)",
        "frame == 25 and print('=', len(spins) > 25)",
        ["True"],
    ),
    "a main thread that spins": (
        """
done = []
def late(): time.sleep(0.5); done.append(pygame.time.get_ticks())
start(late)
while not done: pass
print("=", done[0] // 100)""",
        "pass",
        ["5"],
    ),
    "a lock that is taken again and again": (
        """
lock, work = threading.Lock(), [0]
def hog():
    while True:
        with lock:
            for _ in range(777): work[0] += 1
start(hog)""",
        "with lock: assert work[0] % 777 == 0",
        [],
    ),
    "queues": (
        """
asks, answers = queue.Queue(), queue.SimpleQueue()
def serve():
    while True: answers.put(2 * asks.get())
start(serve)""",
        "asks.put(frame); assert answers.get(timeout=1) == 2 * frame",
        [],
    ),
    "time-outs": (
        """
began = time.monotonic()
assert not threading.Event().wait(100)
try: queue.SimpleQueue().get(timeout=50)
except queue.Empty: print("=", round(time.monotonic() - began))""",
        "pass",
        ["150"],
    ),
    "a timer": (
        "threading.Timer(0.3, lambda: print('=', frame)).start()",
        "pass",
        ["15"],
    ),
    "a condition, a semaphore and a barrier": (
        """
turn, seats, gate, log = threading.Condition(), threading.Semaphore(1), threading.Barrier(3), []
def play(name):
    gate.wait()
    with seats, turn:
        turn.wait_for(lambda: log)
        log.append(name)
start(play, "a"); start(play, "b"); gate.wait()
with turn: log.append("go"); turn.notify_all()""",
        "frame == 5 and print('=', sorted(log))",
        ["['a', 'b', 'go']"],
    ),
    "a pool": (
        """
def nap(n): time.sleep(n / 100); return n
pool = concurrent.futures.ThreadPoolExecutor(3)
print("=", [x.result() for x in concurrent.futures.as_completed(pool.submit(nap, n) for n in (9, 1, 5))])""",
        "pool.submit(nap, 1)",
        ["[1, 5, 9]"],
    ),
    "to_thread": (
        """
async def both():
    slow = asyncio.create_task(asyncio.to_thread(time.sleep, 3))
    print("=", await asyncio.wait_for(asyncio.to_thread(sum, [1, 2]), 1), slow.done())
asyncio.run(both())""",
        "pass",
        ["3 False"],
    ),
    "a ThreadPool": (
        "from multiprocessing.pool import ThreadPool\npool, done = ThreadPool(2), []",
        "pool.apply_async(lambda: time.sleep(0.1), callback=done.append); frame == 29 and print('=', len(done))",
        ["10"],
    ),
    "a long join": (
        "(thread := threading.Thread(target=lambda: [time.sleep(1) for _ in range(700)])).start(); thread.join()",
        "pass",
        [],
    ),
    "a raw thread": (
        "seen = []\n_thread.start_new_thread(seen.append, (1,))",
        "frame == 3 and print('=', seen)",
        ["[1]"],
    ),
    "join": (
        """
thread = threading.Thread(target=time.sleep, args=[10]); thread.start()
thread.join(1); print("=", thread.is_alive(), thread.name)
thread.join(); print("=", thread.is_alive())""",
        "pass",
        ["True Thread-1 (sleep)", "False"],
    ),
    "pygame's clock in a thread": (
        """
beats = []
def beat():
    clock = pygame.time.Clock()
    while True: beats.append(clock.tick(200))
start(beat)""",
        "frame == 26 and print('=', round(len(beats) / 10))",
        ["10"],
    ),
    "a pair of sockets": (
        """
import socket
here, there = socket.socketpair()
start(lambda: there.send(there.recv(9).upper()))
try: here.recv(9, socket.MSG_DONTWAIT)
except BlockingIOError: here.send(b"hi")
print("=", here.recv(9))""",
        "pass",
        ["b'HI'"],
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.sampled(3)
def test_threads_behave_as_in_python_and_repeat(repeats, way):
    set_up, loop, printed = WAYS[way]
    assert repeats(IMPORTS + START + set_up, loop) == printed


def test_a_seed_gives_one_run_of_racing_threads_in_this_process_too(script):
    game = script(IMPORTS + START + WAYS["racing counters"][0])
    first, second = (record(game, name, frames=20, seed=3) for name in ("run", "again"))
    assert first.hash == second.hash == verify(game, "run").hash


def test_a_change_to_a_threads_own_variable_is_found(sim, script):
    source = """
def guard():
    stamina = 0
    while True:
        time.sleep(0.1)
        stamina += "FAULT" in os.environ
start(guard)"""
    script(IMPORTS + START + source)
    sim.record()
    found = sim.json("-playback=run", code=1, FAULT="1")["divergence"]["differences"]
    assert found[0]["field"] == "<thread>[1].guard().stamina"


CROSSED = """
first, second = threading.Lock(), threading.Lock()
def take(one, other):
    with one:
        time.sleep(0.1)
        with other: pass  # waits
def idle():
    while True: time.sleep(1)
"""


@pytest.mark.parametrize("company", ["pass", "start(idle)"])
def test_a_deadlock_is_a_hang_with_each_threads_stack(sim, script, company):
    loop = f"if frame == 3: {company}; start(take, first, second); take(second, first)"
    script(IMPORTS + START + CROSSED, loop)
    for found in sim.record(code=3), sim.json("-playback=run", code=3):
        crash = found["crash"]
        assert (found["result"], crash["frame"], crash["function"]) == ("hung", 3, "take")
        assert crash["message"].startswith("Deadlock") and "(take)' waits at" in crash["traceback"]
        assert crash["traceback"].count("# waits") == 2


def test_a_wait_that_nothing_can_end_is_a_deadlock(sim, script):
    script(IMPORTS, "frame == 3 and queue.Queue().get()")
    assert "Deadlock" in sim.record(code=3)["crash"]["message"]


def test_a_deadlock_that_the_game_outlives_is_a_warning(repeats):
    set_up = "start(take, first, second); start(take, second, first)"
    [warning] = repeats(IMPORTS + START + CROSSED + set_up)
    assert warning.startswith("Deadlock") and warning.count("# waits") == 2


def test_a_thread_that_blocks_unseen_is_released_with_a_warning(sim, script):
    script(IMPORTS + START + "pipe = os.pipe()\nstart(lambda: os.read(pipe[0], 1))")
    found = sim.record()
    assert found["frames"] == 50 and "no longer take turns" in found["warnings"][0]


@pytest.mark.posix("pthreads")
def test_a_thread_that_c_started_is_warned_of(sim, script):
    source = """
import ctypes
ran, thread = [], ctypes.c_ulong()
callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: ran.append(1))
ctypes.CDLL(None).pthread_create(ctypes.byref(thread), None, callback, None)
ctypes.CDLL(None).pthread_join(thread, None)
del thread"""
    script(source)
    assert "A thread that C started" in sim.record()["warnings"][0]


POOLS = {
    "Pool": "multiprocessing.Pool(2).apply_async(slow, [4]).get(timeout=5)",
    "executor": "concurrent.futures.ProcessPoolExecutor(2).submit(slow, 4).result(timeout=5)",
    "Manager": "multiprocessing.Manager().list([slow(4)])[0]",
    "Queue": "(box := multiprocessing.Queue(), multiprocessing.Process(target=post, args=[box]).start(), box.get(timeout=5))[2]",
}


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.sampled(3)
@pytest.mark.posix("`fork`, which a script with no `__main__` guard needs")
def test_multiprocessing_works_in_a_replay_and_its_time_out_waits_for_real_work(repeats, pool):
    work = "def slow(n): return sum(range(20_000_000)) * 0 + n\ndef post(box): box.put(slow(4))\n"
    work += "multiprocessing.set_start_method('fork')\n"
    found = repeats(f"{IMPORTS}{work}print('=', {POOLS[pool]})")
    assert found[1:] == ["4"] and "another process" in found[0]


LOADER = """
tiles = []
def load():
    for number in range(60): tiles.append(sum(range(400_000)))
start(load)
"""


def test_a_persons_loading_screen_moves_and_replays(sim, script, screen):
    script(IMPORTS + START + LOADER, "print('= loading') if len(tiles) < 60 else sys.exit()")
    assert sim.run("-record=run")[0].count("= loading") > 5
    assert sim.json("-playback=run")["result"] == "match"


@pytest.mark.parametrize(("wait", "code"), [("pass", 1), ("thread.join()", 0)])
@pytest.mark.slow
def test_check_finds_a_script_that_depends_on_the_order_of_its_threads(sim, script, wait, code):
    loop = f"(thread := threading.Thread(target=seen.append, args=[frame])).start(); {wait}"
    script(IMPORTS + "seen = []", loop)
    found = sim.json("check", "-frames=20", code=code)
    assert found.get("cause", {}).get("kind") == ("threads" if code else None)


WINDOW = "import pygame\npygame.init()\npygame.display.set_mode((9, 9))\n" + IMPORTS


@pytest.mark.slow
def test_a_script_that_has_ended_waits_for_its_threads_but_not_for_an_idle_pool(sim):
    lines = """
pool = concurrent.futures.ThreadPoolExecutor()
pool.submit(int).result()
def save(): time.sleep(3); print("saved")
for _ in range(3): pygame.display.flip()
threading.Thread(target=save).start()
raise SystemExit"""
    sim.write("main.py", WINDOW + lines)
    for flags in ["-record=run", "-monkey", "-frames=9"], ["-playback=run"]:
        assert "saved" in sim.run("-game=main.py", "-render=no", *flags)[0]


@pytest.mark.slow
def test_a_thread_may_have_the_games_loop(sim):
    lines = """
def play():
    clock, presses = pygame.time.Clock(), 0
    while True:
        presses += pygame.key.get_pressed()[pygame.K_a] * len(pygame.event.get()) * STEP
        pygame.display.flip()
        clock.tick(60)
threading.Thread(target=play).start()"""
    sim.write("main.py", WINDOW + lines.replace("STEP", "1"))
    assert sim.record("-game=main.py", frames=700)["frames"] == 700
    assert sim.json("-game=main.py", "-playback=run")["result"] == "match"
    sim.write("main.py", WINDOW + lines.replace("STEP", "2"))
    found = sim.json("-game=main.py", "-playback=run", code=1)["divergence"]
    assert found["differences"][0]["field"].endswith("presses")


@pytest.mark.posix("`fork`, which a script with no `__main__` guard needs")
def test_a_pool_and_a_manager_that_are_left_open_replay_and_end(repeats):
    set_up = """
context = multiprocessing.get_context("fork")
pool, manager = context.Pool(2), context.Manager()
shared = manager.dict(a=pool.apply(abs, [-2]))
print("=", shared["a"])"""
    assert repeats(IMPORTS + set_up)[-1] == "2"


SPAWNING = """
import multiprocessing, pygame
def slow(n): return sum(range(5_000_000)) * 0 + n
if __name__ == "__main__":
    pygame.display.set_mode((9, 9))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        found = pool.apply_async(slow, [4]).get(timeout=60)
    while True: pygame.display.flip()
"""


def test_a_pool_of_spawned_workers_replays(sim):
    sim.write("main.py", SPAWNING)
    assert sim.record("-game=main.py", frames=3)["result"] == "ok"
    assert sim.json("-game=main.py", "-playback=run")["result"] == "match"
