"""Opens a recording file and reads its records, each checked. A cut ends them; damage raises."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64_intdigest

from ...engine.errors import UsageError, nearest
from ...engine.wording import shown_path
from ...statediff.layout import FORMAT
from ..model.paths import SUFFIX
from .format import (
    CHECK_BITS,
    HEAD,
    MAGIC,
    MAX_RECORD,
    MAX_TEXT_RECORD,
    MAX_UNPACKED,
    PREAMBLE,
    STATE,
    STATE_HEAD,
    ZIP_MAGIC,
    Kind,
)

_HEAD, _CHECKED = HEAD.size, HEAD.size - 4
# Bytes that are read ahead. To read on through a large state costs more than to seek past it.
_BLOCK, _GLANCE, _SKIPPED_FROM = 1 << 17, 256, 1 << 15
_SKIMMED_FROM = 1024  # a sketch is shorter
_STEP = 1 << 20


class DamageError(Exception):
    """The message says what is wrong, to follow "is damaged: "."""


def is_pack(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(ZIP_MAGIC)) == ZIP_MAGIC


class RecordFile:
    """The file stays open, so a run that replaces the file does not change what is being read."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, shown_path(path)
        self._file = self._open()
        try:
            if self._file.read(len(ZIP_MAGIC)) == ZIP_MAGIC:
                with self._file as pack:
                    self._file = _unpacked(pack, self.name)
            self.size = self._file.seek(0, os.SEEK_END)
            self._file.seek(0)
            self.version = self._check_preamble(self._file.read(PREAMBLE.size))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def records(
        self, offset: int = PREAMBLE.size, only_hashes: bool = False
    ) -> Iterator[tuple[int, bytes, int, int]]:
        """The kind, payload, start and end of each whole record. Several of these may be in use.

        With `only_hashes`, for a file that has been checked, a state's payload is just its head.
        """
        block, start, ahead = b"", offset, _BLOCK  # a part of the file, and where that is
        digest, unpack, size = xxh3_64_intdigest, HEAD.unpack_from, self.size
        while (body := offset + _HEAD) <= size:
            if body - start > len(block):
                block, start = self._read(offset, _HEAD, ahead), offset
            at = offset - start
            kind, length, payload_check, head_check = unpack(block, at)
            if (
                not only_hashes
                and digest(block[at : at + _CHECKED], offset) & CHECK_BITS != head_check
            ):
                raise DamageError(f"the record at byte {offset:,} fails its checksum")
            if length > MAX_TEXT_RECORD and (
                kind not in (STATE, Kind.OUTSIDE) or length > MAX_RECORD
            ):
                raise DamageError(f"the record at byte {offset:,} is too large")
            if (end := body + length) > size:
                return
            is_skimmed = only_hashes and kind == STATE and length > _SKIMMED_FROM
            if is_skimmed:
                ahead, length = _GLANCE if length > _SKIPPED_FROM else _BLOCK, STATE_HEAD.size
            if body + length - start > len(block):
                block, start = self._read(body, length, ahead), body
            payload = block[body - start : body - start + length]
            if not is_skimmed and digest(payload, offset) & CHECK_BITS != payload_check:
                raise DamageError(f"the record at byte {offset:,} fails its checksum")
            yield kind, payload, offset, end
            offset = end

    def _read(self, offset: int, least: int, ahead: int) -> bytes:
        self._file.seek(offset)
        block = self._file.read(least + ahead)
        if len(block) < least:
            raise DamageError("it shrank while it was being read")
        return block

    def _open(self) -> BinaryIO:
        try:
            if self.path.exists() and not self.path.is_file():
                raise UsageError(
                    f"{self.name} is not a file. Name a recording, such as run{SUFFIX}."
                )
            return self.path.open("rb", buffering=_GLANCE)
        except FileNotFoundError:
            others = (file.stem for file in self.path.parent.glob(f"*{SUFFIX}"))
            like = nearest(self.path.stem, others) or " Check the name, or make one with -record."
            raise UsageError(f"There is no recording {self.name}.{like}") from None
        except OSError as error:
            raise UsageError(
                f"Cannot read {self.name}: {error.strerror}. Check the path."
            ) from None

    def _check_preamble(self, start: bytes) -> int:
        if not start:
            raise UsageError(f"{self.name} is empty. Record it, or copy it, again.")
        if not MAGIC.startswith(start[: len(MAGIC)]):
            raise UsageError(
                f"{self.name} is not a simreplay recording, or its start is damaged.\n"
                f"Name a {SUFFIX} file that sim -record wrote, or a .zip from sim pack."
            )
        version: int = PREAMBLE.unpack(start)[1] if len(start) == PREAMBLE.size else FORMAT
        if version > FORMAT:
            raise UsageError(
                f"{self.name} has format version {version}, which is newer than this simreplay "
                f"reads ({FORMAT}).\nUpgrade simreplay to open it."
            )
        if version < 1:
            raise UsageError(f"{self.name} is damaged: it has no format version. Copy it again.")
        return version


# With any other method, zipfile puts no limit on what one read may unpack to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError)


def _unpacked(file: BinaryIO, name: str) -> io.BytesIO:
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
    """A pack may have been zipped again, in a folder and with what macOS adds."""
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
