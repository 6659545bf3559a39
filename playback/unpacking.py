"""Takes the recording out of a pack. It is read into memory, and nothing is written anywhere."""

import io
import zipfile
import zlib
from typing import BinaryIO

from ..engine import UsageError
from .format import MAX_UNPACKED
from .paths import SUFFIX

_STEP = 1 << 20
# The others are given no cap on what one step may unpack to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError)


def unpacked(file: BinaryIO, name: str) -> io.BytesIO:
    try:
        with zipfile.ZipFile(file) as pack:
            member = _member(pack, name)
            with pack.open(member) as packed:
                found = io.BytesIO()
                # zipfile itself stops at the stated size, and fails its checksum if there is more.
                while data := packed.read(_STEP):
                    found.write(data)
    except (*_BROKEN, NotImplementedError, OverflowError) as error:
        raise UsageError(
            f"{name} is damaged, or was not copied whole: it cannot be unzipped ({error}).\n"
            "Get a fresh copy."
        ) from None
    found.seek(0)
    return found


def _member(pack: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    """It may have been unzipped and zipped again, in a folder and with what macOS adds."""
    found = [
        each
        for each in pack.infolist()
        if each.filename.lower().endswith(SUFFIX) and not each.filename.startswith("__MACOSX/")
    ]
    if len(found) != 1:
        raise UsageError(
            f"{name} is a zip file, but not a pack: it holds {len(found) or 'no'} {SUFFIX} files, "
            "and a pack holds one.\nUnzip it and name what is inside, or make a pack with sim pack."
        )
    if found[0].file_size > MAX_UNPACKED:
        raise UsageError(
            f"{name} unpacks to {found[0].file_size >> 20:,} MiB, and the limit is "
            f"{MAX_UNPACKED >> 20} MiB.\nIf you trust it, unzip it and name the {SUFFIX} file."
        )
    if found[0].flag_bits & 1 or found[0].compress_type not in _METHODS:
        raise UsageError(
            f"{name} has a password, or was zipped again by another method.\n"
            f"Unzip it, and name the {SUFFIX} file."
        )
    return found[0]
