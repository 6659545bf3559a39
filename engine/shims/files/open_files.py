"""Windows refuses to remove or move a file that is open, and so must the overlay."""

import contextlib
import io
import os
import weakref
from typing import Any

from ...tool_work import shims
from .disk import Access
from .file_calls import path_text
from .overlay import Overlay


class OpenFiles:
    """If the game has the real file open, its copy is held open during a remove or a move."""

    def __init__(self) -> None:
        self._files = weakref.WeakSet[io.FileIO]()

    def around(self, real: Any, access: object, is_file: bool, overlay: Overlay) -> Any:
        def opening(file: io.FileIO, /, *arguments: Any, **options: Any) -> None:
            real(file, *arguments, **options)
            self._files.add(file)

        def removing(*arguments: Any, **options: Any) -> Any:
            paths = filter(None, map(path_text, (*arguments, *options.values())))
            with contextlib.ExitStack() as stack:
                for copy in map(os.fsdecode, paths):
                    with shims(on=False), contextlib.suppress(OSError):
                        if self._is_open(overlay.as_seen(copy)):
                            stack.enter_context(open(copy, "rb"))
                return real(*arguments, **options)

        return opening if is_file else removing if access in (Access.REMOVE, Access.MOVE) else real

    def _is_open(self, path: str) -> bool:
        found = os.stat(path)
        opened = (os.fstat(file.fileno()) for file in [*self._files] if not file.closed)
        return any(os.path.samestat(found, each) for each in opened)
