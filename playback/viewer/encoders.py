"""Writes pictures to a GIF or an MP4 as they come, so that a long video takes no more memory."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from PIL import GifImagePlugin, Image, ImageChops

from ...engine import UsageError

#: Takes a picture's RGB bytes.
Write = Callable[[bytes], None]

_CLEAR = 255  # the transparent palette index, which lets the previous picture show


class _Gif:
    """Only what has changed since the last picture is stored."""

    def __init__(self, file: IO[bytes], size: tuple[int, int], fps: int) -> None:
        self._file, self._size, self._fps = file, size, fps
        self._last: Image.Image | None = None
        self._count = 0

    def write(self, pixels: bytes) -> None:
        picture, last = Image.frombytes("RGB", self._size, pixels), self._last
        change = ImageChops.difference(picture, last) if last else None
        box = (change.getbbox() or (0, 0, 1, 1)) if change else (0, 0, *self._size)
        part = picture.crop(box).quantize(_CLEAR, Image.Quantize.FASTOCTREE)
        palette = (part.getpalette() or [])[: 3 * _CLEAR]
        part.putpalette(palette + [0] * (768 - len(palette)))
        if change:
            is_changed = change.crop(box).point(lambda n: 255 * bool(n)).convert("L")
            part.paste(_CLEAR, mask=is_changed.point(lambda n: 0 if n else 255))
        else:
            self._file.writelines(GifImagePlugin.getheader(part.copy(), info={"loop": 0})[0])
        # A GIF counts in hundredths of a second, so each delay makes up for earlier rounding.
        start, end = (round(100 * n / self._fps) for n in (self._count, self._count + 1))
        options = {"duration": 10 * (end - start), "disposal": 1, "transparency": _CLEAR}
        self._file.writelines(
            GifImagePlugin.getdata(part, box[:2], include_color_table=True, **options)
        )
        self._last, self._count = picture, self._count + 1


@contextlib.contextmanager
def _gif(path: Path, size: tuple[int, int], fps: int) -> Iterator[Write]:
    with path.open("wb") as file:
        yield _Gif(file, size, fps).write
        file.write(b";")


@contextlib.contextmanager
def _mp4(path: Path, size: tuple[int, int], fps: int) -> Iterator[Write]:
    import imageio_ffmpeg

    writer = imageio_ffmpeg.write_frames(
        str(path), size, fps=fps, quality=7, macro_block_size=2, ffmpeg_log_level="fatal"
    )
    with contextlib.closing(writer):
        writer.send(None)
        yield writer.send


class VideoFormat(NamedTuple):
    open: Callable[[Path, tuple[int, int], int], contextlib.AbstractContextManager[Write]]
    default_fps: int
    max_fps: int


# Browsers slow down a GIF that asks for more than 50 pictures a second.
_FORMATS = {".gif": VideoFormat(_gif, 25, 50), ".mp4": VideoFormat(_mp4, 60, 240)}


def format_of(path: Path) -> VideoFormat:
    suffix = path.suffix.lower()
    if suffix not in _FORMATS:
        raise UsageError(f"sim video writes .gif or .mp4, and -out is {path.name}. Rename it.")
    if suffix == ".mp4":
        try:
            import imageio_ffmpeg

            imageio_ffmpeg.get_ffmpeg_exe()
        except (ImportError, RuntimeError):
            raise UsageError(
                "An MP4 needs the package imageio-ffmpeg, which has ffmpeg in it.\n"
                "Run pip install imageio-ffmpeg, or write a .gif."
            ) from None
    return _FORMATS[suffix]
