"""How Windows spells and compares paths. On another system these leave a path as it is."""

import os
import re

IS_WINDOWS = os.sep == "\\"
#: The `st_reparse_tag` of a junction, which `lstat` calls a folder.
JUNCTION = 0xA0000003

_LONGEST = 240  # Windows may refuse a folder whose path is over 247 characters
_VERBATIM = "\\\\?\\"
_PREFIX = re.compile(r"\\\\[?.]\\(?:(?=[a-z]:\\)|(?P<share>UNC\\))", re.I)
_DEVICE = re.compile(r"\\\\[?.]\\(?:(?:pipe|mailslot)\\.*|[^\\]+)", re.I | re.S)
_CONSOLE = ("conin$", "conout$")
_NOT_A_NAME = re.compile(r'[\0-\x1f\\:<>"|?*]|[. ]$|^(con|prn|aux|nul|(com|lpt)\d) *(\.|$)', re.I)


def folded(path: str) -> str:
    """Gives two names of one file the same text."""
    return path.lower() if IS_WINDOWS else path


def in_case_of(path: str, name: str) -> str:
    """Spells a path's last name like this one, if they are the same. A new file takes that case."""
    if IS_WINDOWS and folded(name) == folded(os.path.basename(path)):
        return os.path.join(os.path.dirname(path), name)
    return path


def without_prefix(path: str) -> str:
    r"""`\\?\C:\a` and `\\.\C:\a` are `C:\a`."""
    found = _PREFIX.match(path) if IS_WINDOWS else None
    return "\\\\" * bool(found["share"]) + path[found.end() :] if found else path


def with_prefix(path: str) -> str:
    return _VERBATIM + (f"UNC{path[1:]}" if path.startswith("\\\\") else path)


def usable(path: str) -> str:
    """Lifts the limit on the length of an absolute path, if this one needs that."""
    return with_prefix(path) if IS_WINDOWS and len(path) > _LONGEST else path


def is_windows_device(path: str) -> bool:
    """`NUL` and its kin are in every folder. Which names count depends on the release."""
    return path.lower() in _CONSOLE or bool(_DEVICE.fullmatch(os.path.abspath(path)))


def is_name(name: str) -> bool:
    """Whether this can only mean a file within the folder that it is joined to."""
    is_odd = _NOT_A_NAME.search(name) or name.lower() in _CONSOLE if IS_WINDOWS else "\0" in name
    return name not in ("", os.curdir, os.pardir) and not is_odd
