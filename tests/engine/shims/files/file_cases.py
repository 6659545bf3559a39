"""A script that uses files in many ways, each in a folder of its own, and prints what it finds.

Each folder starts as `TREE` in test_overlay.py.
"""

import bz2
import contextlib
import dbm.dumb
import glob
import gzip
import importlib
import io
import json
import logging
import lzma
import mmap
import multiprocessing.connection
import os
import pickle
import re
import runpy
import shelve
import shutil
import sqlite3
import stat
import sys
import tarfile
import tempfile
import threading
import wave
import zipfile
from pathlib import Path

import numpy
import pygame
import pygame.freetype
from PIL import Image

HERE = Path(__file__).resolve().parent
FONT = Path(pygame.__file__).with_name("freesansbold.ttf")
CASES = {}
_HERE = re.compile(r"[/\\]+".join(map(re.escape, re.split(r"[/\\]", str(HERE)))))


def case(function):
    CASES[function.__name__] = function


def posix_case(function):
    if os.name == "posix":
        case(function)


def windows_case(function):
    if os.name == "nt":
        case(function)


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except Exception as error:
        return repr(error), str(error)


def tree():
    """All that is below the working folder. A link gives its target, and a small file its bytes."""
    found = {}
    for folder, folders, files in os.walk("."):
        for path in (Path(folder, name) for name in folders + files):
            is_text = path.suffix == ".txt" and path.is_file()
            kind = path.read_bytes() if is_text else path.is_dir()
            found[str(path)] = os.readlink(path) if path.is_symlink() else kind
    return sorted(found.items())


@case
def functions_that_took_open_early():
    numpy.savetxt("old.txt", [1, 2], "%d")
    numpy.save("array.npy", numpy.arange(3))
    numpy.arange(3, dtype="u1").tofile("raw.txt")
    yield numpy.loadtxt("old.txt"), numpy.load("array.npy"), numpy.fromfile("raw.txt", "u1")
    for module in bz2, gzip, lzma:
        with module.open(module.__name__, "wb") as file:
            file.write(b"packed")
        with module.open(module.__name__) as file:
            yield file.read()
    with io.FileIO("data/a.txt", "a") as file:
        file.write(b"more")


@case
def modes_of_open():
    for index, mode in enumerate(("r", "w", "a", "x", "r+", "w+", "a+", "rw", "")):
        shutil.copy("old.txt", f"{index}.txt")
        for name in f"{index}.txt", f"new{index}.txt", "data", "none/x", "old.txt/x", "new/":
            yield outcome(lambda: Path(name).open(mode).close())  # noqa: B023
            yield outcome(lambda: open(name, mode).close())  # noqa: B023
    with open("old.txt", "r+") as file:
        file.write("O")


@case
def the_name_of_an_open_file():
    for name in "new.txt", b"bytes.txt", Path("data/a.txt"), os.path.abspath("old.txt"):
        for mode in "w", "rb":
            with open(name, mode) as file:
                yield file.name, file
    with io.FileIO(file=Path("old.txt"), mode="w") as file:
        yield file.name


@posix_case
def descriptors_and_openers():
    folder = os.open("data", os.O_RDONLY)

    def opener(path, flags):
        return os.open(path, flags, dir_fd=folder)

    with open("a.txt", "w", opener=opener) as file:
        file.write("by an opener")
        yield file.name
    with os.fdopen(os.open("old.txt", os.O_WRONLY | os.O_APPEND), "a") as file:
        file.write("er")
    os.mkdir("made", dir_fd=folder)
    os.rename("a.txt", "made/b.txt", src_dir_fd=folder, dst_dir_fd=folder)
    yield sorted(os.listdir(folder)), os.stat("made/b.txt", dir_fd=folder).st_size
    yield sorted((top, sorted(files)) for top, _, files, _ in os.fwalk("data"))
    os.unlink("deep/c.txt", dir_fd=folder)
    os.close(folder)


@case
def what_os_says_that_it_supports():
    for name in "dir_fd", "fd", "follow_symlinks", "effective_ids":
        functions = getattr(os, f"supports_{name}")
        yield sorted(each.__name__ for each in functions if each in functions)
    yield shutil.rmtree.avoids_symlink_attacks
    for function in open, os.stat, os.listdir, os.scandir, os.remove, pygame.image.save:
        yield function, type(function), pickle.loads(pickle.dumps(function)) is function


@case
def wrong_arguments():
    for function in open, os.stat, os.remove, os.listdir, os.scandir, os.mkdir, os.chdir, io.FileIO:
        for arguments in (1.5,), ("",), ("a\0",), ("none/x",), ("old.txt/x",), ("x" * 300,):
            yield outcome(function, *arguments)
        yield outcome(function, "old.txt", colour=1)
    yield outcome(open), outcome(os.rename, "old.txt"), outcome(open, "old.txt", 1)


@case
def removing_and_renaming():
    yield outcome(os.rmdir, "data"), outcome(os.remove, "data"), outcome(os.rmdir, "old.txt")
    yield outcome(os.mkdir, "data"), outcome(os.mkdir, "old.txt"), outcome(os.remove, "none")
    yield outcome(os.rename, "old.txt", "data"), outcome(os.rename, "data", "old.txt")
    yield outcome(os.rename, "none", "new"), outcome(os.rename, "old.txt", "none/new")
    yield outcome(os.rename, "empty", "data"), outcome(os.rename, "data", "data/deep/in")
    if os.name == "nt":  # which puts no folder in another's place
        os.rmdir("empty")
    os.rename("data", "empty")
    yield tree()
    os.makedirs("data/deep")
    os.replace("old.txt", "empty/a.txt")
    shutil.rmtree("empty/deep")
    os.removedirs("data/deep")


@case
def copies():
    Path("new.txt").write_text("new")
    os.utime("new.txt", (7, 7))
    os.chmod("new.txt", 0o640)
    yield shutil.copy2("new.txt", "data"), shutil.copy2("new.txt", "old.txt")
    yield os.path.getmtime("old.txt"), stat.filemode(os.stat("data/new.txt").st_mode)
    yield shutil.copytree("data", "twin"), shutil.move("twin", "empty")
    yield shutil.copytree("empty/twin", "data", dirs_exist_ok=True)
    yield outcome(shutil.copy, "new.txt", "new.txt"), os.path.samefile("old.txt", "./old.txt")
    os.truncate("data/deep/c.txt", 0)


@posix_case
def links():
    os.symlink("old.txt", "soft.txt")
    os.symlink(os.path.abspath("data"), "folder")
    os.symlink("loop", "loop")
    os.link("data/a.txt", "hard.txt")
    for name in "soft.txt", "hard.txt", "folder/deep/c.txt", "folder/../up.txt":
        with open(name, "a") as file:
            file.write("!")
    yield outcome(open, "loop", "w"), os.path.realpath("folder/deep")
    os.remove("loop")
    yield sorted((each.name, each.is_symlink(), each.is_dir()) for each in os.scandir())
    os.remove("soft.txt")


@case
def listings():
    Path("data/new.txt").touch()
    Path("data/made").mkdir()
    Path("data/a.txt").unlink()
    yield sorted(Path().glob("**/*.txt")), sorted(Path("data").rglob("*"))
    yield sorted(Path("data").iterdir()), sorted(glob.glob("*/*")), sorted(os.listdir(b"data"))
    with os.scandir("data") as entries:
        yield type(entries).__name__
        for entry in sorted(entries, key=os.fspath):
            yield entry, entry.path, entry.is_dir(), entry.is_file() and entry.stat().st_size
            yield isinstance(entry, os.DirEntry)


@case
def the_working_folder():
    os.makedirs("made/below")
    with contextlib.chdir("made/below"):
        Path("here.txt").write_text("here")
        Path("../../old.txt").write_text("from below")
        yield os.getcwd(), os.getcwdb(), Path("here.txt").resolve(), os.listdir("..")
        yield Path("../../data/a.txt").read_text()
    with contextlib.chdir("data"):
        Path("a.txt").write_text("changed")
    os.rmdir("empty")
    yield outcome(os.chdir, "empty")


@case
def temporary_files():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "a").write_text("a"), os.listdir(folder)
    with tempfile.NamedTemporaryFile(dir=".") as file:
        yield os.path.exists(file.name), os.path.dirname(file.name)
    with tempfile.TemporaryFile(dir="data") as file, tempfile.TemporaryFile() as other:
        yield file.write(b"a"), other.write(b"b")
    yield os.path.exists(folder)


@case
def archives_logs_and_maps():
    Path("data/new.txt").write_text("new")
    for kind in "zip", "tar":
        shutil.unpack_archive(shutil.make_archive("all", kind, "data"), kind)
    yield zipfile.is_zipfile("all.zip"), tarfile.is_tarfile("all.tar")
    with contextlib.closing(logging.FileHandler("log.txt")) as handler:
        handler.emit(logging.makeLogRecord({"msg": "logged"}))
    with open("old.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:1] = b"O"
    Image.new("RGB", (2, 3)).save("picture.png")
    yield pygame.image.load("picture.png").get_size()


@case
def databases():
    with contextlib.closing(sqlite3.connect("real.db", isolation_level=None)) as database:
        database.execute("pragma journal_mode = wal")
        database.execute("insert into t values (2)")
        database.execute("attach ? as other", ["other.db"])
        database.executescript("create table other.t (n); vacuum into 'copy.db'")
        database.executemany("vacuum into ?", [["twin.db"]])
        yield database.execute("select 'attach x as y'").fetchall()
    addresses = "file:other.db?mode=ro", f"file:{os.path.abspath('twin.db')}"
    for name in "copy.db", Path("real.db"), *addresses, ":memory:", "none/x.db":
        with contextlib.suppress(sqlite3.OperationalError):
            database = sqlite3.Connection(name, uri=True)
            with contextlib.closing(database):
                yield name, database.execute("select * from t").fetchall()
    with contextlib.closing(
        sqlite3.connect(Path("other.db").resolve().as_uri(), uri=True)
    ) as other:
        yield other.execute("select * from t").fetchall()
    for opened in shelve.open, dbm.dumb.open:
        for _ in range(2):
            with opened(opened.__module__) as shelf:
                shelf[str(len(shelf))] = "x"
                yield len(shelf)


@case
def sounds_music_fonts_and_pictures():
    for name in "new.wav", "näme 你.wav":
        with wave.open(name, "wb") as file:
            file.setparams((1, 2, 22050, 0, "NONE", ""))
            file.writeframes(bytes(4410))
        for path in name, Path(name):
            yield round(pygame.mixer.Sound(path).get_length(), 2)
            yield round(pygame.mixer.Sound(file=path).get_length(), 2)
            yield pygame.mixer.music.load(path), pygame.mixer.music.queue(path)
        pygame.mixer.music.unload()
    yield pygame.mixer.Sound(bytes(8)).get_raw(), pygame.mixer.Sound(b"new.wav\1").get_raw()
    shutil.copy(FONT, "new.ttf")
    yield pygame.font.Font("new.ttf", 12).size("a"), pygame.freetype.Font("new.ttf").name
    for name in "a.png", "a.bmp", "a.tga", "a.jpg", "none/a.png":
        yield outcome(pygame.image.save, pygame.Surface((2, 3)), name)
        yield outcome(pygame.image.load, name)
    os.remove("new.wav")
    yield outcome(pygame.mixer.Sound, "new.wav"), outcome(pygame.mixer.music.load, "new.wav")


@case
def imports():
    sys.path.insert(0, os.getcwd())
    yield outcome(importlib.import_module, "written")
    Path("written.py").write_text("value = 1")
    Path("package").mkdir()
    Path("package/__init__.py").write_text("from .part import value")
    Path("package/part.py").write_text("value = 2")
    with zipfile.ZipFile("code.zip", "w") as archive:
        archive.writestr("zipped.py", "value = 3")
    sys.path.insert(0, os.path.abspath("code.zip"))
    importlib.invalidate_caches()
    for name in "written", "package", "zipped":
        module = importlib.import_module(name)
        yield module.value, module.__file__
    Path("written.py").write_text("value = 'again'")
    yield importlib.reload(sys.modules["written"]).value, runpy.run_path("written.py")["value"]


@posix_case
def threads_and_forks():
    thread = threading.Thread(target=Path("old.txt").write_text, args=["by a thread"])
    thread.start()
    thread.join()
    if not (child := os.fork()):
        Path("data/a.txt").write_text("by a fork")
        os._exit(0)
    yield os.waitpid(child, 0)[1]


@case
def devices_and_pipes():
    with open(os.devnull, "w") as nowhere:
        yield nowhere.write("lost"), nowhere.name
    with os.fdopen(os.open(os.devnull, os.O_RDWR), "rb") as nowhere:
        yield nowhere.read(), os.path.exists(os.devnull), os.path.isfile(os.devnull)
    if os.name == "posix":
        os.mkfifo("pipe")
        yield Path("pipe").is_fifo()


@case
def real_paths():
    Path("made").mkdir()
    Path("made/new.txt").write_text("new")
    Path("old.txt").write_text("changed")
    Path("data/a.txt").unlink()
    for name in "made", "made/new.txt", "old.txt", "data/a.txt", "data/deep", "made/none":
        yield outcome(Path(name).resolve, strict=True), os.path.realpath(name)
        tests = ["exists", "lexists", "isfile", "isdir", "islink", "isjunction", "ismount"]
        yield [getattr(os.path, test)(name) for test in tests if hasattr(os.path, test)]
    yield shutil.disk_usage("made").total > 0
    with contextlib.chdir("made"):
        yield os.path.abspath("new.txt"), Path("new.txt").absolute(), os.path.relpath(HERE)


@windows_case
def a_path_that_is_too_long_only_in_the_overlay():
    folder = Path("f" * (230 - len(os.getcwd())))
    folder.mkdir()
    (folder / "new.txt").write_text("new")
    yield (folder / "new.txt").read_text(), os.listdir(folder)
    shutil.rmtree(folder)


@windows_case
def other_names_of_devices():
    for name in "NUL", "nul:", "data/nul", r"\\.\nul", r"\\?\NUL", r"\\.\pipe\simreplay-none":
        yield outcome(lambda: open(name, "wb").close())  # noqa: B023
    with multiprocessing.connection.Listener() as listener:
        multiprocessing.connection.Client(listener.address).close()


@windows_case
def other_names_of_files():
    drive, rest = os.path.splitdrive(whole := os.path.abspath("old.txt"))
    for name in rf"\\?\{whole}", rf"\\.\{whole}", rest, f"{drive}old.txt", whole.swapcase():
        with open(name, "a") as file:
            file.write("!")
        yield Path("old.txt").read_text()
    Path("old.txt. ").write_text("the same file")
    yield os.path.realpath(rf"\\?\{whole}") == rf"\\?\{whole}", outcome(open, "a?b", "w")


@windows_case
def names_that_differ_only_in_case():
    Path("Made").mkdir()
    Path("made/New.txt").write_text("new")
    Path("OLD.TXT").write_text("changed")
    yield Path("MADE/new.TXT").read_text(), Path("MADE/NEW.txt").resolve(), tree()
    yield outcome(open, "made/NEW.TXT", "x"), outcome(os.mkdir, "DATA")
    os.remove("DATA/A.txt")
    yield os.path.exists("data/a.txt"), [entry.path for entry in os.scandir("dATA")]
    Path("data/A.TXT").write_text("again")
    os.rename("old.txt", "Old.txt")
    os.rename("made/new.txt", "made/NEW.txt")


@windows_case
def files_that_are_open():
    Path("new.txt").write_text("new")
    for name in "old.txt", "new.txt":
        with open(name):
            yield outcome(os.remove, name), outcome(os.rename, name, "other.txt")
            yield outcome(os.replace, "data/a.txt", name)
        os.remove(name)
    os.close(os.open("data/a.txt", os.O_RDONLY | os.O_TEMPORARY))


@windows_case
def functions_of_winapi():
    import _winapi

    opened = _winapi.CreateFile("old.txt", _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    _winapi.WriteFile(opened, b"O")
    _winapi.CloseHandle(opened)
    yield Path("old.txt").read_text()


def main():
    pygame.init()
    pygame.display.set_mode((8, 8))
    sys.dont_write_bytecode = True
    for name, function in CASES.items():
        with contextlib.chdir(HERE / name):
            found = [*map(repr, function()), *map(repr, tree())]
        print("=", json.dumps([name, [_HERE.sub("", line) for line in found]]), flush=True)
    pygame.display.flip()


if __name__ == "__main__":
    main()
