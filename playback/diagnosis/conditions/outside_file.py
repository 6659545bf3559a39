"""Notes the files that the game uses, and replays from the files that an earlier run left."""

import sys
from dataclasses import replace

from ....engine.shims.files.disk import Disk, FileUse
from ..call_sites import FILE_MODULES, CallSiteRecorder
from .kind import CauseKind


def _note_files(disk: Disk, call_sites: CallSiteRecorder, _: int | None) -> Disk:
    def on_file(file: FileUse) -> None:
        call_sites.note(sys._getframe(), FILE_MODULES, file)

    return replace(disk, on_file=on_file)


KIND = CauseKind(
    name="outside-file",
    meaning="the state depends on a file that is not the same for every run",
    advice="Keep files that change out of the simulation, "
    "or put back the one that was recorded with.",
    conditions={
        "files left behind": lambda given, earlier: [replace(given, files=f) for f in earlier.files]
    },
    precedence=60,
    skip_reason=lambda game: (
        "a script reads its saves as the recording found them" if game.stores_files else None
    ),
    needs_use=True,
    hook_disk=_note_files,
    held_as="files",
)
