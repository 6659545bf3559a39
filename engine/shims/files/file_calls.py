"""The functions that take a path, and what each does to it.

All are written in C. Python's library reaches the disk only through them, so it needs no entries.
Listings and databases have modules of their own.
"""

import os
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from ...crash import Owns
from ...tool_work import this_thread
from ..callers import module_name
from .disk import Access

#: Given a call's arguments, returns what it does to the path and whether it follows a link.
Intent = Callable[..., tuple[Access, bool]]

DELETES_ON_CLOSE = getattr(os, "O_TEMPORARY", 0)
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
# For `CreateFile`: the access rights that change nothing, a creation disposition, and a flag.
_READING_RIGHTS, _OPEN_EXISTING, _DELETE_ON_CLOSE = 0xA01200A9, 3, 0x04000000
_IMPORTERS = ("importlib._bootstrap_external", "_frozen_importlib_external", "zipimport", "runpy")
_TOOL = f"{__name__.partition('.')[0]}."
_LEGACY_SHIMS = f"{__package__}.legacy"


def path_text(argument: object) -> str | bytes | None:
    """Returns a path's text, or None for a descriptor, an open file or a sound's samples."""
    text = os.fspath(argument) if isinstance(argument, str | bytes | os.PathLike) else ""
    has_zero = b"\0" in text if isinstance(text, bytes) else "\0" in text
    return text if text and not has_zero else None


def is_import(caller: FrameType | None) -> bool:
    """Whether the import system is calling, other than for the game's use of `py_compile`."""
    is_importer = module_name(caller) in _IMPORTERS
    return is_importer and module_name(caller and caller.f_back) != "py_compile"


def is_tools_call(caller: FrameType | None, owns: Owns) -> bool:
    """Whether the tool is calling. Game code run during the tool's work (a finalizer) is not."""
    if not this_thread.are_shims_off:
        return False
    while caller:
        if (module := module_name(caller)).startswith(_TOOL) and module != _LEGACY_SHIMS:
            return True
        if owns(caller.f_code.co_filename):
            return False
        caller = caller.f_back
    return True


class PathArgument(NamedTuple):
    access: Access | Intent
    position: int = 0
    keywords: tuple[str, ...] = ("path",)
    #: Whether a final symlink is followed, unless the call says `follow_symlinks=False`.
    follows: bool = True
    #: The keyword for the descriptor of the folder that the path starts from.
    folder: str = "dir_fd"


class Calls(NamedTuple):
    module: str
    #: Function names, separated by spaces. Any that this platform or version lacks is skipped.
    names: str
    paths: tuple[PathArgument, ...]


def _by_mode(
    _: Any, file: Any = None, mode: Any = "r", *__: Any, **___: Any
) -> tuple[Access, bool]:
    letters = mode if isinstance(mode, str) else ""
    modes = {"x": Access.CREATE, "w": Access.OVERWRITE, "a": Access.WRITE, "+": Access.UPDATE}
    access = next((modes[letter] for letter in modes if letter in letters), Access.READ)
    return access, access is not Access.CREATE


def _by_flags(path: Any = None, flags: Any = 0, *_: Any, **__: Any) -> tuple[Access, bool]:
    bits = flags.__index__() if hasattr(flags, "__index__") else 0
    if bits & os.O_CREAT and bits & os.O_EXCL:
        return Access.CREATE, False
    by_bits = (
        (os.O_TRUNC, Access.OVERWRITE),
        (os.O_CREAT | os.O_WRONLY | DELETES_ON_CLOSE, Access.WRITE),
        (os.O_RDWR, Access.UPDATE),
    )
    access = next((access for mask, access in by_bits if bits & mask), Access.READ)
    return access, not bits & _NO_FOLLOW


def _by_rights(*arguments: Any) -> tuple[Access, bool]:
    _, rights, _, _, creation, flags = [*arguments, *[0] * 6][:6]
    is_write = rights & ~_READING_RIGHTS or creation != _OPEN_EXISTING or flags & _DELETE_ON_CLOSE
    return Access.WRITE if is_write else Access.READ, True


def _calls(module: str, names: str, access: Access | Intent, **how: Any) -> Calls:
    return Calls(module, names, (PathArgument(access, **how),))


def _source(access: Access, follows: bool) -> PathArgument:
    return PathArgument(access, 0, ("src",), follows, "src_dir_fd")


def _target(access: Access) -> PathArgument:
    return PathArgument(access, 1, ("dst",), False, "dst_dir_fd")


_FILE, _PATH = ("file", "filename"), ("path", "s")

CALLS = (
    # Every `open` ends up here, even one that was imported before the shims were installed.
    _calls("io", "FileIO.__init__", _by_mode, position=1, keywords=_FILE),
    _calls("os", "open", _by_flags),
    _calls("os", "stat access chdir statvfs pathconf getxattr listxattr", Access.LOOK),
    _calls("os", "lstat readlink", Access.LOOK, follows=False),
    _calls("os", "truncate", Access.WRITE),
    _calls("os", "mkdir mkfifo mknod", Access.CREATE, follows=False),
    _calls("os", "symlink", Access.CREATE, position=1, keywords=("dst",), follows=False),
    _calls("os", "remove unlink rmdir", Access.REMOVE, follows=False),
    _calls("os", "chmod chown chflags utime setxattr removexattr", Access.ALTER),
    _calls("os", "lchmod lchown lchflags", Access.ALTER, follows=False),
    Calls("os", "rename replace", (_source(Access.MOVE, False), _target(Access.REMOVE))),
    # The source is copied to the overlay too, or writing to the link would change the real file.
    Calls("os", "link", (_source(Access.WRITE, True), _target(Access.CREATE))),
    # On Windows these do not go through `os.stat` and `open`.
    _calls("nt", "_path_exists _path_isdir _path_isfile _isdir", Access.LOOK, keywords=_PATH),
    _calls("nt", "_getfinalpathname _getdiskusage", Access.LOOK),
    _calls("nt", "_path_lexists _path_islink _path_isjunction", Access.LOOK, follows=False),
    _calls("_winapi", "CreateFile", _by_rights),
    _calls("_winapi", "CreateJunction", Access.CREATE, position=1, follows=False),
    Calls(
        "_winapi",
        "CopyFile2",
        (
            PathArgument(Access.READ, 0, ("existing_file_name",)),
            PathArgument(Access.OVERWRITE, 1, ("new_file_name",)),
        ),
    ),
    _calls("pygame.image", "save save_extended", Access.OVERWRITE, position=1, keywords=_FILE),
    _calls("pygame.image", "load load_basic load_extended", Access.READ, keywords=_FILE),
    _calls("pygame.image", "load_sized_svg load_animation", Access.READ, keywords=_FILE),
    # Not READ, which would store a font from the home folder as a save.
    _calls("pygame.font", "Font.__init__", Access.LOOK, position=1, keywords=_FILE),
    _calls("pygame._freetype", "Font.__init__", Access.LOOK, position=1, keywords=_FILE),
    _calls("PIL._imagingft", "getfont", Access.LOOK, keywords=_FILE),
    _calls("pygame.mixer", "Sound.__init__", Access.LOOK, position=1, keywords=_FILE),
    _calls("pygame.mixer_music", "load queue get_metadata", Access.LOOK, keywords=_FILE),
)
