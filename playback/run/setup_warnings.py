"""The warnings that come from a run's settings and installation, and not from its frames."""

import os
import sys

from ...engine.loading.own_code import OwnCode
from ...statediff.capture import compiled
from ..model.command_lines import command_line
from ..model.settings import Settings
from .environment import versions

NO_HASH_SEED = (
    "The hash seed cannot be set in this process, so this recording may not replay if the game "
    "depends on the order of a set. Record with sim, or start Python with PYTHONHASHSEED set."
)


def starting_warnings(settings: Settings) -> list[str]:
    found = install_warnings() + _speed_warnings(settings.format)
    if settings.unrecorded_math:
        found.append(
            f"The recording was made with -math={settings.math}, and its playback follows it. "
            f"To change it, record again or run sim update -force -math={settings.unrecorded_math}."
        )
    found += (
        f"{name} has changed, and the game does not write it, so a test reads it as it is now. "
        "A plain playback reads the recording's copy."
        for name in settings.unstored
    )
    return found


def install_warnings() -> list[str]:
    if not {"pygame", "pygame-ce"} <= versions().keys():
        return []
    pip = command_line([sys.executable, "-m", "pip"])
    return [
        "pygame and pygame-ce are both installed, and one has overwritten the other. To repair "
        f"that, run: {pip} uninstall -y pygame pygame-ce && "
        f"{pip} install pygame-ce=={versions()['pygame-ce']}"
    ]


def _speed_warnings(format: int) -> list[str]:
    """Format 1 never uses the compiled walker, and SIMREPLAY_PLAIN asks to do without it."""
    if compiled.why_not is None or format == 1 or os.environ.get("SIMREPLAY_PLAIN"):
        return []
    return [
        f"simreplay is comparing state in plain Python, which is many times slower: "
        f"{compiled.why_not}. Install a C compiler and Python's headers, and then install "
        "simreplay again with pip's --force-reinstall --no-cache-dir."
    ]


def into_warnings(settings: Settings, ended: OwnCode | None) -> list[str]:
    """`ended` is the game's code, once the run is over."""
    found = [
        f"The recording was made without -into={name}, so its variables are not compared here. "
        "To compare them, record again or run sim update."
        for name in settings.unrecorded_into
    ]
    if ended and not settings.playback:
        used = {file.partition("/")[0].removesuffix(".py") for file in ended.files}
        unused = (name for name in settings.into if name not in used)
        found += (f"-into={name} had no effect: the game did not import it." for name in unused)
    return found
