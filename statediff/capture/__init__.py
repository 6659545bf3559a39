"""Takes snapshots of a world, frame after frame."""

import os
import sysconfig
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, cast

from ..ignore import Patterns
from ..namespaces import Owns, Variables
from ..relocation import KnownPaths
from ..snapshots import Snapshot
from .compiled import walker as extension
from .parts import Attribute, Memory
from .readings import Readings

if TYPE_CHECKING:
    from ._walker import Walker
    from .plain import PlainWalker

#: "public" is the compiled walker as it runs on a Python whose layout it does not know.
WalkerKind = Literal["compiled", "public", "plain"]
_MARKS = 1 << 16


@cache
def _is_not_installed(file: str) -> bool:
    folders = sysconfig.get_path("stdlib"), os.path.dirname(os.path.dirname(__file__)), "<"
    return not (file.startswith(folders) or "site-packages" in file or "dist-packages" in file)


class Capture:
    """`extras` gives further objects to compare on each frame, by their labels.

    `places` are folders, each with what is to stand for it in the world's paths. `paths` may grow
    from frame to frame.
    """

    _walker: "Walker | PlainWalker"

    def __init__(
        self,
        *,
        ignore: Iterable[str] = (),
        extras: Callable[[], Mapping[str, object]] = dict,
        places: Mapping[str, str] | None = None,
        paths: KnownPaths | None = None,
        owns: Owns = _is_not_installed,
        walker: WalkerKind = "compiled",
    ) -> None:
        self.patterns, self._places, self._owns = Patterns(ignore), places or {}, owns
        self._extras, self._top, self._paths = extras, Variables(), paths or KnownPaths()
        self._walker_kind = walker if extension else "plain"
        #: Set when something new that cannot be compared is met, until the caller clears it.
        self.found_opaque = False
        #: Whether a weak reference ever led to an object that the state does not hold.
        self.dropped_weak = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        paths = self._paths
        self._texts_known, self._places_known = len(paths.texts), paths.count_places()
        #: The compiled walker marks here, by its hash, each text whose backslashes it has kept.
        self._marks = bytearray(_MARKS if paths.texts else 0)
        self._readings = readings = Readings(self._places, paths, self._owns)
        if self._walker_kind != "plain":
            self._walker = extension.Walker(
                readings,
                self.patterns.root,
                _ties,
                readings.relocate.folders,
                (paths.texts, self._marks),
                readings.relied_on,
                readings.limits,
                (Attribute, Memory),
                self._walker_kind == "compiled",
            )
        else:
            from . import plain

            self._walker = plain.PlainWalker(readings, self.patterns.root)
        walker = weakref.proxy(self._walker)  # the collector cannot see into the compiled one
        readings.number_of = lambda thing: walker.number_of(thing)

    def _follow_paths(self) -> None:
        """The walker keeps cells, so it must go if a text that it has met is now a known path."""
        marks, texts = self._marks, self._paths.texts
        new = [*islice(reversed(texts), len(texts) - self._texts_known)]
        self._texts_known += len(new)
        is_stale = not marks or any(marks[hash(text) % _MARKS] for text in new)
        if is_stale or self._paths.count_places() != self._places_known:
            self._start_afresh()

    def __call__(self, state: object) -> Snapshot:
        paths = self._paths
        if len(paths.texts) != self._texts_known or paths.count_places() != self._places_known:
            self._follow_paths()
        walker, readings, top = self._walker, self._readings, self._top
        top[""], readings.walk = state, object()
        top.update(self._extras())
        try:
            taken = walker.walk(top)
        except BaseException:
            self._start_afresh()
            raise
        finally:
            top.clear()
        if taken is None:
            self._start_afresh()
            return self(state)
        if walker.found_opaque or readings.found_opaque:
            walker.found_opaque = readings.found_opaque = False
            self.found_opaque = True
            self.dropped_weak |= readings.dropped_weak
        return Snapshot(*taken)

    @property
    def found_not_finite(self) -> bool:
        """Whether a body has had a NaN or an infinity in its motion."""
        return self._walker.found_not_finite


def capture_for(format: int, *, paths: KnownPaths | None = None, **options: Any) -> Capture:
    """Returns a capture that writes snapshots of this format."""
    if format > 1:
        return Capture(paths=paths, **options)
    from ..format1.walk import Format1Capture

    return cast(Capture, Format1Capture(**options))


def _ties(readings: Readings, walker: Any) -> object:
    from .ties import Ties

    return Ties(readings, walker.unread)
