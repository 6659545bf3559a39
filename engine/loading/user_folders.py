"""The folders in which each system keeps a user's saves and settings."""

import os
from pathlib import Path

from ...statediff.relocation import without_system_style
from .own_files import home_folder, is_general

#: Each one's usual place in the home folder, and the variable that may move it. Inner ones first.
_USER_FOLDERS = {
    "AppData/Roaming": "APPDATA",
    "AppData/LocalLow": None,
    "AppData/Local": "LOCALAPPDATA",
    "Saved Games": None,
    "Documents/My Games": None,
    "Documents/Saved Games": None,
    "Documents": None,
    ".local/share": "XDG_DATA_HOME",
    ".local/state": "XDG_STATE_HOME",
    ".config": "XDG_CONFIG_HOME",
    "Library/Application Support": None,
    "Library/Preferences": None,
}


def user_folders() -> dict[str, str]:
    """Maps each of this user's to its name in a recording, such as `~/AppData/Roaming/`."""
    found, home = {}, home_folder()
    for place, variable in _USER_FOLDERS.items():
        for folder in (home and os.path.join(home, place), variable and os.environ.get(variable)):
            if folder and os.path.isabs(folder):
                found[os.path.normpath(folder)] = f"~/{place}/"
    found |= {os.path.realpath(x): name for x, name in found.items() if os.path.isdir(x)}
    is_inside = {x: bool(home) and x.startswith(f"{home}{os.sep}") for x in found}
    return {x: name for x, name in found.items() if is_inside[x] or not is_general(Path(x))}


def name_on_any_system(name: str) -> str:
    """Takes a file's name in a recording, and drops its case and which user's folder it is in."""
    if not name.startswith("~/"):
        return name.lower()
    start = next((x for x in _USER_FOLDERS if f"{name}/".startswith(f"~/{x}/")), None)
    return "~" + without_system_style(name.removeprefix(f"~/{start}" if start else "~")).lower()
