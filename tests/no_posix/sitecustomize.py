"""With this folder on PYTHONPATH, simreplay's own code meets a Python like that of Windows.

Each rule asks who is calling. So `subprocess`, the libraries, the tests and their games keep POSIX.
"""

import builtins
import contextlib
import errno
import faulthandler
import fcntl
import os
import re
import signal
import socket
import sys
import time
import types

MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty"}
SIGNALS = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM", "SIG_DFL", "SIG_IGN"}
#: For each module, a pattern for the names that Windows lacks.
MISSING = {
    os: r"fork\w*|register_at_fork|killpg|wait(3|4|id)|W[A-Z]+|sched_\w+|fdatasync|sync|posix_\w+"
    r"|[gs]et(e?[ug]id|pgid|pgrp|sid|priority|loadavg)|[fl]?chown|fchmod|nice|uname|sysconf|mkfifo"
    r"|f?statvfs|p?(read|write)v|pread|pwrite|pipe2|openpty|lockf|[gs]et_blocking|\w+xattr"
    r"|O_(NONBLOCK|CLOEXEC|DIRECTORY|NOFOLLOW|D?SYNC)",
    signal: r"SIG\w+|[gs]etitimer|ITIMER_\w+|alarm|pause|pthread_\w+|sig(wait\w*|interrupt)",
    faulthandler: r"(un)?register",
    socket: r"AF_UNIX|(send|recv)_fds",
    time: r"clock_\w+|CLOCK_\w+|tzset|pthread_getcpuclockid",
}
GO_BETWEENS = ("pathlib", "contextlib")
#: These pass on calls that are the game's.
STAND_INS = "simreplay.engine.shims"


def name_of(frame):
    spec = frame and frame.f_globals.get("__spec__")  # `__name__` will not do for python -m
    return getattr(spec, "name", "")


def is_ours(frame):
    return name_of(frame).startswith("simreplay.")


class Differing:
    """A module's attribute that is another thing to us, or with `None` is not there."""

    def __init__(self, name, for_us=None):
        self.name, self.for_us = name, for_us

    def __get__(self, module, _):
        if not is_ours(sys._getframe(2)):
            return vars(module)[self.name]
        if self.for_us is None:
            raise AttributeError(self.name)
        return self.for_us

    def __set__(self, module, value):
        vars(module)[self.name] = value


def change(module, pattern, **values):
    names = [name for name in vars(module) if re.fullmatch(pattern, name) and name not in SIGNALS]
    members = {name: Differing(name, values.get(name)) for name in (*names, *values)}
    # Or Python 3.14 would learn to look straight into the module's dict. It has no file, so that
    # sim explain does not take it for code of the game's.
    members["__getattribute__"] = eval("lambda *both: types.ModuleType.__getattribute__(*both)")
    module.__class__ = type("module", (types.ModuleType,), members)


def locking(descriptor, mode, size):
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError(errno.EACCES, "Permission denied") from None


MSVCRT = types.SimpleNamespace(LK_NBLCK=2, locking=locking)


def importing(name, globals=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    if not level and (name in MODULES or name == "msvcrt") and is_ours(sys._getframe(1)):
        if name in MODULES:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return MSVCRT
    return real(name, globals, locals, fromlist, level)


def is_open(path, listdir=os.listdir, readlink=os.readlink):
    """In this process. It needs Linux, and elsewhere finds nothing."""
    with contextlib.suppress(OSError):
        for descriptor in listdir("/proc/self/fd"):
            with contextlib.suppress(OSError):
                if readlink(f"/proc/self/fd/{descriptor}") == os.path.abspath(path):
                    return True
    return False


def check_files(event, arguments):
    """No name with a colon is made, no folder is opened, and no open file is moved or removed."""
    if event not in ("open", "os.mkdir", "os.rename", "os.remove"):
        return
    frame = sys._getframe().f_back
    while name_of(frame).startswith(GO_BETWEENS):
        frame = frame.f_back
    if not is_ours(frame) or name_of(frame).startswith(STAND_INS):
        return
    for path in arguments[: 2 if event == "os.rename" else 1]:
        if isinstance(path, int):
            continue
        if re.search(r'[<>:"|?*]', os.path.basename(path := os.fsdecode(path))):
            raise OSError(errno.EINVAL, "Invalid argument", path)
        if event == "open" and os.path.isdir(path):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        if event in ("os.rename", "os.remove") and is_open(path):
            error = PermissionError(errno.EACCES, "The file is being used by another process", path)
            error.winerror = 32
            raise error


for each, missing in MISSING.items():
    change(each, missing, **({"name": "nt"} if each is os else {}))
change(sys, "", platform="win32")
builtins.__import__ = importing
sys.addaudithook(check_files)
