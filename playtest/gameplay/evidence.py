"""Writes what there is to look at after a gameplay test."""

from pathlib import Path

from ...engine import UsageError
from ...playback.file.destination import export
from . import net_views
from .running import Tested

FOLDER = Path("recordings", "failed")
_NET_KINDS = (".png", ".dot", ".gv")


def check_net_name(name: str) -> Path:
    if Path(name).suffix.lower() not in _NET_KINDS:
        raise UsageError(f"-net names a .png or a .dot file, and not {name!r}.")
    return Path(name).expanduser()


def export_net(tested: Tested, path: Path) -> str:
    net, standing = tested.net, tested.standing
    is_picture = path.suffix.lower() == ".png"
    data = net_views.picture(net, standing) if is_picture else net_views.dot(net, standing).encode()
    return export(data, path)


def keep_failure(tested: Tested, folder: Path, stem: str) -> dict[str, str]:
    """Saves `picture`, `net` and `recording`, and returns their paths. No map: uses the net."""
    made = tested.attempt
    files = {"net": export_net(tested, folder / f"{stem}.net.png")}
    picture = made.findings.picture
    files["picture"] = export(picture, folder / f"{stem}.png") if picture else files["net"]
    if made.recording:
        files["recording"] = export(made.recording, folder / f"{stem}.failed.simrec")
    return files
