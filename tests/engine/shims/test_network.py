"""What arrives is recorded, what is sent is compared, and a replay reaches nothing."""

import contextlib
import multiprocessing
import os
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import time
import zipfile

import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.model.settings import Settings
from simreplay.playback.process.launch import launch
from simreplay.playback.process.supervisor import ChildProcess

PASSWORD = "hunter2-hunter2"


class Server:
    """On loopback. It answers each line or datagram with a new number, and counts its contacts."""

    def __init__(self, stack, context=None):
        self.contacts, server = 0, self

        def answer():
            server.contacts += 1
            time.sleep(0.002)
            return os.urandom(3).hex().encode() + b"\n"

        class Lines(socketserver.StreamRequestHandler):
            def handle(self):
                server.contacts += 1
                with contextlib.suppress(OSError):
                    for line in self.rfile:
                        if line.startswith(b"GET"):
                            while self.rfile.readline().strip():
                                pass
                            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + answer())
                            return
                        time.sleep(0.5 * line.startswith(b"slow"))
                        self.wfile.write(answer())

        class Datagrams(socketserver.DatagramRequestHandler):
            def handle(self):
                self.wfile.write(answer())

        stream = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Lines)
        datagrams = socketserver.ThreadingUDPServer(("127.0.0.1", 0), Datagrams)
        if context:
            stream.socket = context.wrap_socket(stream.socket, server_side=True)
        for each in stream, datagrams:
            each.daemon_threads = True
            threading.Thread(target=each.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(each.server_close)
            stack.callback(each.shutdown)
        self.address = f"127.0.0.1:{stream.server_address[1]}"
        self.set_up = (
            "import asyncio, http.client, select, selectors, socket, ssl, threading, time, urllib.request\n"
            f"TCP, UDP, heard = {stream.server_address}, {datagrams.server_address}, []\n"
        )

    def rest(self):
        time.sleep(0.1)
        self.contacts = 0


@pytest.fixture
def server():
    with contextlib.ExitStack() as stack:
        yield Server(stack)


@pytest.fixture
def tls_server(sim, need):
    need("openssl")
    key, certificate = sim.path / "key.pem", sim.path / "game" / "server.pem"
    certificate.parent.mkdir(exist_ok=True)
    words = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    )
    more = "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run([*words.split(), *more], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with contextlib.ExitStack() as stack:
        made = Server(stack, context)
        made.set_up += "context = ssl.create_default_context(cafile='server.pem')\n"
        yield made


LINK = "link = socket.create_connection(TCP)\n"
ASK = "link.sendall(b'go\\n')\n"
TRY = "try: heard.append(link.recv(99))\nexcept (BlockingIOError, TimeoutError, ssl.SSLWantReadError): pass"
LISTEN = (
    "threading.Thread(target=lambda: [*map(heard.append, link.makefile())], daemon=True).start()"
)
STREAMS = """
async def connect(): return await asyncio.open_connection(*TCP, {})
async def ask(): writer.write(b'go\\n'); heard.append(await asyncio.wait_for(reader.readline(), 5))
loop = asyncio.new_event_loop()
reader, writer = loop.run_until_complete(connect())
"""
#: Set-up, and the lines of each frame.
CLIENTS = {
    "blocking": (LINK, ASK + "heard.append(link.recv(99))"),
    "not blocking": (LINK + "link.setblocking(False)", ASK + TRY),
    "time-out": (LINK + "link.settimeout(0.001)", ASK + TRY),
    "into": (LINK, ASK + "link.recv_into(room := bytearray(7)); heard.append(room)"),
    "scattered": (
        LINK,
        ASK + "size = link.recvmsg_into(room := [bytearray(1), bytearray(6)])[0]\n"
        "assert size > 1 and all(map(any, room)); heard.append(room)",
    ),
    "thread": (LINK + LISTEN, ASK),
    "udp": (
        "link = socket.socket(type=socket.SOCK_DGRAM)",
        "link.sendto(b'go', UDP); heard.append(link.recvfrom(99))",
    ),
    "select": (LINK, ASK + "heard += [x.recv(99) for x in select.select([link], [], [], 0)[0]]"),
    "poll": (
        LINK + "poll = select.poll(); poll.register(link, select.POLLIN)",
        ASK + "heard += [(fd, link.recv(99)) for fd, _ in poll.poll(5000)]",
    ),
    "selectors": (
        LINK + "chooser = selectors.DefaultSelector(); chooser.register(link, 1)",
        ASK + "heard += [(key, link.recv(99)) for key, _ in chooser.select(0.002)]",
    ),
    "asyncio": (STREAMS.format(""), "loop.run_until_complete(ask())"),
    "http": ("", "heard.append(urllib.request.urlopen(f'http://localhost:{TCP[1]}/').read())"),
}
SECURE = "link = context.wrap_socket(socket.create_connection(TCP), server_hostname=TCP[0])\n"
TLS_CLIENTS = {
    "blocking": (SECURE, ASK + "heard.append((link.recv(99), link.version(), link.getpeercert()))"),
    "not blocking": (SECURE + "link.setblocking(False)", ASK + TRY),
    "thread": (SECURE + LISTEN, ASK),
    "https": (
        "",
        "heard.append(urllib.request.urlopen(f'https://127.0.0.1:{TCP[1]}/', context=context).read())",
    ),
    "asyncio": (STREAMS.format("ssl=context"), "loop.run_until_complete(ask())"),
}
HEARD = "\nframe == 29 and print('=', len(heard) > 3)"


@pytest.fixture(autouse=True)
def no_proxy(sim):
    sim.environment["no_proxy"] = "*"


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.sampled(3)
def test_a_client_replays_without_a_word_to_its_server(repeats, server, client):
    if client in ("poll", "scattered") and sys.platform == "win32":
        pytest.skip("Windows has no `poll` or `recvmsg_into`")
    set_up, loop = CLIENTS[client]
    assert repeats(server.set_up + set_up, loop + HEARD, between=server.rest) == ["True"]
    assert server.contacts == 0


@pytest.mark.parametrize("client", TLS_CLIENTS)
@pytest.mark.sampled(3)
def test_tls_replays_as_plain_text(sim, repeats, tls_server, client):
    set_up, loop = TLS_CLIENTS[client]
    assert repeats(tls_server.set_up + set_up, loop + HEARD, between=tls_server.rest) == ["True"]
    assert tls_server.contacts == 0
    assert (b"GET /" if client == "https" else b"go\n") in sim.recording.read_bytes()


@pytest.mark.parametrize("client", ["blocking", "not blocking", "select", "udp", "asyncio", "http"])
@pytest.mark.sampled(3)
def test_a_class_games_client_replays(sim, server, client):
    set_up, loop = CLIENTS[client]
    sim.write("client.py", server.set_up + set_up + f"\ndef step(): exec({loop!r}, globals())")
    sim.game("client.step(); self.heard = [*client.heard]")
    sim.write("game.py", "import client\n" + (sim.path / "game.py").read_text())
    sim.record(frames=200)
    server.rest()
    assert sim.json("-playback=run")["result"] == "match" and server.contacts == 0
    assert sim.json("info", "run")["outside"][-1]["received"] > 0


def test_an_error_replays(repeats):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        set_up = f"""import socket
try: socket.create_connection({unheard.getsockname()})
except ConnectionRefusedError as error: kept = error; print("=", error)"""
        assert "refused" in repeats(set_up)[0]


def test_game_time_does_not_outrun_an_answer(repeats, server):
    set_up = LINK + "link.setblocking(False); link.send(b'slow\\n'); began = time.time()"
    loop = TRY + "\nassert heard or time.time() - began < 2"
    assert repeats(server.set_up + set_up, loop, frames=120) == []


SHOP = f"link.sendall(b'login {PASSWORD}\\n' if frame == 1 else eval(os.environ.get('FAULT', 'BUY')) if frame == 9 else BUY)"


@pytest.fixture
def shop(sim, script, server):
    script(f"{server.set_up}{LINK}{LISTEN}\nBUY = b'buy 1 sword\\n'", SHOP)
    sim.record(frames=20)
    server.rest()
    yield server
    assert server.contacts == 0


@pytest.mark.parametrize(
    ("fault", "field", "recorded", "replayed"),
    [
        ("b'buy 2 swords'", "[4]", r"b'buy 1 sword\n'", "b'buy 2 swords'"),
        ("link.sendall(BUY) or BUY", "", "<absent>", r"b'buy 1 sword\n'"),
    ],
)
def test_other_bytes_are_a_desync_that_shows_them(sim, shop, fault, field, recorded, replayed):
    found = sim.json("-playback=run", code=1, FAULT=fault)["divergence"]
    [first] = found["differences"]
    assert (found["frame"], first["field"]) == (9, f"<sent>[{shop.address!r}]{field}")
    assert (first["recorded"], first["replayed"]) == (recorded, replayed)
    assert sim.json("-playback=run", "-ignore=<sent>", FAULT=fault)["result"] == "match"


def test_a_send_that_is_left_out_is_a_desync(sim, script, server):
    script(
        server.set_up + LINK, "frame == 9 and 'FAULT' in os.environ or link.send(b'go') and None"
    )
    sim.record()
    found = sim.json("-playback=run", code=1, FAULT="1")["divergence"]
    assert (found["frame"], found["differences"][0]["replayed"]) == (9, "<absent>")


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("explain run", 1),
        ("check run", 1),
        ("shrink run -record=small -budget=3s", 0),
        ("update run", 1),
        ("video run -out=a.gif", 0),
    ],
)
@pytest.mark.sampled(5)
def test_no_command_that_replays_reaches_the_server(sim, shop, words, code):
    process = sim.start(*words.split(), FAULT="b'sell'")
    out, err = process.communicate(timeout=120)
    assert process.returncode in (code, 2) and "Traceback" not in err, out + err


@pytest.mark.slow
def test_only_the_first_run_of_a_check_reaches_the_server(sim, script, server):
    script(server.set_up + LINK + LISTEN, ASK)
    sim.json("check", "-frames=10")
    assert server.contacts in (10, 11)


def test_a_run_that_leaves_its_recording_finds_the_connection_closed_unless_live(
    sim, script, server
):
    script(server.set_up + LINK, ASK + "heard.append(link.recv(99))")
    sim.record(frames=5)
    server.rest()
    found = sim.json("-playback=run", "-monkey", "-frames=20", code=3)
    assert found["crash"]["type"] == "ConnectionResetError" and server.contacts == 0
    assert f"found the connection closed ({server.address})" in found["warnings"][0]
    assert (
        sim.json("-playback=run", "-compare=no", "-live")["result"] == "ok" and server.contacts == 6
    )


OVERLAPPED = (
    "import _overlapped as o; link = _socket.socket(type={}); o.BindLocal(link.fileno(), 2); "
)
PAST_THE_SHIMS = ["_socket.socket().connect(TCP)"] + [
    OVERLAPPED.format(1) + "o.Overlapped(0).ConnectEx(link.fileno(), TCP)",
    OVERLAPPED.format(2) + "o.Overlapped(0).WSASendTo(link.fileno(), b'go', 0, UDP)",
    OVERLAPPED.format(2) + "o.WSAConnect(link.fileno(), UDP)",
] * (sys.platform == "win32")


@pytest.mark.parametrize("call", PAST_THE_SHIMS)
def test_a_call_that_gets_past_the_shims_is_stopped(sim, script, server, call):
    script(server.set_up + "import _socket", f"if 'FAULT' in os.environ: {call}")
    sim.record()
    found = sim.json("-playback=run", code=3, FAULT="1")
    assert "stopped from reaching the network" in found["warnings"][0] and server.contacts == 0


def test_a_game_that_quits_is_not_run_again_against_its_server(sim, script, server):
    script(
        server.set_up + LINK,
        "pygame.key.get_pressed()[pygame.K_q] and sys.exit(); pygame.event.get()",
    )
    assert "not run again" in sim.record(frames=500)["warnings"][0]
    assert server.contacts == 1


def test_a_pack_keeps_a_fingerprint_of_what_was_sent_and_warns_of_the_rest(sim, shop):
    [listed] = (each for each in sim.json("info", "run")["outside"] if each["sent"])
    assert (listed["address"], listed["sent"], listed["is_private"]) == (shop.address, 250, True)
    packed = sim.json("pack", "run", "-out=bug.zip")
    assert "private" in packed["warnings"][0] and shop.address in packed["report"]
    with zipfile.ZipFile(sim.path / "bug.zip") as pack:
        assert not any(PASSWORD.encode() in pack.read(name) for name in pack.namelist())
    assert sim.json("-playback=bug.zip")["result"] == "match"
    found = sim.json("-playback=bug.zip", code=1, FAULT="b'sell'")["divergence"]
    assert found["frame"] == 9 and "fingerprint" in found["differences"][0]["recorded"]


SERVERS = {
    "threads": """
import _thread
def serve(client):
    while line := client.recv(99): heard.append(line); client.sendall(line.upper())
while True: _thread.start_new_thread(serve, (door.accept()[0],))
""",
    "asyncio": """
import asyncio
async def serve(reader, writer):
    while line := await reader.read(99): heard.append(line); writer.write(line.upper())
async def main(): await (await asyncio.start_server(serve, sock=door)).serve_forever()
asyncio.run(main())
""",
}


@pytest.mark.parametrize("kind", SERVERS)
def test_a_server_with_no_picture_records_its_clients(sim, kind):
    start = "import socket\ndoor, heard = socket.create_server(('127.0.0.1', 0)), []\nprint(door.getsockname()[1], flush=True)"
    sim.write("server.py", start + SERVERS[kind])
    # In a pipe that nobody reads, a long error would block `sim`, and this test with it.
    flags = "-game=server.py", "-record=run", "-render=no", "-frames=90"
    process = sim.start(*flags, popen={"stderr": subprocess.STDOUT})
    port = process.stdout.readline()
    assert port.strip().isdecimal(), port + process.stdout.read()
    address = "127.0.0.1", int(port)
    with socket.create_connection(address) as one, socket.create_connection(address) as other:
        for client, word in (one, b"a"), (other, b"b"), (one, b"c"):
            client.sendall(word)
            assert client.recv(9) == word.upper()
    assert process.wait(60) == 0, process.communicate()
    assert sim.json("-game=server.py", "-playback=run")["result"] == "match"
    assert sorted(each["received"] for each in sim.json("info", "run")["outside"])[-2:] == [1, 2]


@pytest.mark.slow
def test_explain_names_the_line_that_sent_other_bytes(sim, shop):
    cause = sim.json("explain", "run", code=1, FAULT="b'sell'")["cause"]
    assert "login" in (sim.path / cause["file"]).read_text().splitlines()[cause["line"] - 1]


@pytest.mark.parametrize(
    "reach",
    [
        "socket.create_connection(TCP)",
        "os.system('echo > mark')",
        "socket.create_server(('127.0.0.1', 0))",
    ],
)
def test_a_recording_of_the_first_release_reaches_nothing_either(sim, script, server, reach):
    game = GameSpec.parse(script(server.set_up, f"frame == 3 and {reach}"))
    old = Settings(
        game=game, frames=5, monkey=True, render="no", record=sim.recording, rules=1, format=1
    )
    launch(old, None, ChildProcess())
    server.rest()
    (sim.path / "game" / "mark").unlink(missing_ok=True)
    assert "-live" in sim.json("-playback=run", code=3)["warnings"][-1]
    assert server.contacts == 0 and not (sim.path / "game" / "mark").exists()
    assert sim.json("-playback=run", "-live")["result"] == "match"


WORKER = """
def call():
    with contextlib.suppress(OSError): socket.create_connection(TCP).close()
if __name__ == "__main__":
    (worker := multiprocessing.get_context("{}").Process(target=call)).start(); worker.join()
    import pygame
    pygame.display.set_mode((9, 9))
    while True: pygame.display.flip()
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.sampled(2)
def test_a_worker_process_reaches_nothing_in_a_replay(sim, server, method):
    sim.write(
        "main.py", f"import contextlib, multiprocessing\n{server.set_up}{WORKER.format(method)}"
    )
    sim.record("-game=main.py", frames=3)
    sim.wait_until(lambda: server.contacts)
    server.rest()
    assert sim.json("-game=main.py", "-playback=run")["result"] == "match"
    assert server.contacts == 0


def test_what_is_sent_at_exit_is_compared(sim, script, server):
    bye = "import atexit\natexit.register(link.sendall, os.environ.get('FAULT', 'bye').encode())"
    script(server.set_up + LINK + bye, "frame == 5 and sys.exit()")
    sim.record()
    assert sim.json("-playback=run")["result"] == "match"
    [first] = sim.json("-playback=run", code=1, FAULT="by")["divergence"]["differences"]
    assert first["field"].startswith("<sent>")


def test_a_class_games_library_gets_its_secrets_again(sim, server):
    masker = "import os, secrets\ndef mask(): return os.urandom(4) + secrets.token_bytes(4)"
    sim.write("site-packages/masker.py", masker)
    sim.game("link.sendall(masker.mask().hex().encode())")
    sim.write(
        "game.py", f"import masker\n{server.set_up}{LINK}{(sim.path / 'game.py').read_text()}"
    )
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")
    sim.record()
    assert sim.json("-playback=run")["result"] == "match"


def test_a_file_that_a_library_reads_at_home_by_itself_is_not_stored(sim, script):
    reader = "import os\ndef read(path='.netrc'): open(os.path.expanduser('~/' + path)).close()"
    sim.write("site-packages/reader.py", reader + "\ndef get(): read()")
    for name in ".netrc", "slot.txt":
        sim.write(f"home/{name}", PASSWORD)
    script("import reader; reader.get(); reader.read('slot.txt')")
    sim.record(HOME=str(sim.path / "home"), PYTHONPATH=str(sim.path / "site-packages"))
    assert [*sim.json("info", "run")["saves"]] == ["~/slot.txt"]
