"""Takes away the sound device, from a game that is written to do without one.

A game that stops without one has not desynced. It gets the device back at the call that would have
stopped it, so that the replay can go on to test the other conditions.
"""

import re
import sys
import traceback
from functools import partial
from types import FrameType
from typing import Any

from .....engine.in_place import original
from .....engine.patches import when_imported
from .....engine.run import Step
from .....statediff import Difference
from .....statediff.graph import Text
from ...call_sites import CallSiteRecorder
from .row import MachineShim, is_none_or_absent, machine_kind
from .source import catches, may_end_game

#: The functions that raise if the mixer could not start.
_MIXER = "get_num_channels set_num_channels set_reserved find_channel fadeout stop pause unpause"
_MUSIC = (
    "load unload queue play stop pause unpause fadeout rewind "
    "get_busy get_pos set_pos get_volume set_volume"
)
_NO_DEVICE, _NOT_STARTED = "No such audio device", "mixer not initialized"
_BY_NAME, _ANY_ERROR = ("error",), ("error", "RuntimeError", "Exception", "BaseException", "")
_SOUND = re.compile(r"<(Sound|Channel)\b")


class _NoSound(MachineShim):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        super().__init__(call_sites, setting)
        self._has_device = self._must_end = False
        call_sites.stack.enter_context(when_imported("pygame.mixer", self._install_in_mixer))
        call_sites.stack.enter_context(when_imported("pygame.mixer_music", self._install_in_music))

    def excuses(self, difference: Difference) -> bool:
        # It went without sound, and then got the device back: no player's game comes this far.
        self._must_end = self.is_varied and self.was_asked and self._has_device
        return self._must_end or super().excuses(difference)

    def before(self, step: Step) -> None:
        if self._must_end:
            raise KeyboardInterrupt  # which ends a replay without failing it

    def is_answer(self, value: object) -> bool:
        return is_none_or_absent(value)

    def is_output(self, difference: Difference) -> bool:
        sides = difference.recorded, difference.replayed
        return any(type(side) is Text and _SOUND.match(side) for side in sides)

    def _install_in_mixer(self) -> None:
        mixer = sys.modules["pygame.mixer"]
        get_init = partial(self._get_init, original(mixer.get_init))
        self.call_sites.set_checked(mixer, None, get_init=get_init)
        self._make_fail(mixer, "init", _NO_DEVICE)
        self._make_fail(mixer, _MIXER)
        self._make_fail(mixer.Sound, "__init__")
        is_class = isinstance(mixer.Channel, type)  # it is a function in older versions of pygame
        self._make_fail(*((mixer.Channel, "__init__") if is_class else (mixer, "Channel")))

    def _install_in_music(self) -> None:
        self._make_fail(sys.modules["pygame.mixer_music"], _MUSIC)

    def _make_fail(self, target: Any, names: str, message: str = _NOT_STARTED) -> None:
        for name in names.split():
            if real := original(vars(target).get(name)):
                shim = partial(self._call, real, message)
                self.call_sites.set_checked(target, None, **{name: shim})

    def _get_init(self, real: Any) -> Any:
        if frames := self._callers():
            self._has_device = may_end_game(frames[0].f_code.co_filename, frames[0].f_lineno)
        return None if frames and self._should_fail() else real()

    def _call(self, real: Any, message: str, /, *arguments: Any, **options: Any) -> Any:
        if frames := self._callers():
            self._has_device = not _is_handled(frames)
            if self._should_fail():
                raise sys.modules["pygame"].error(message)
        return real(*arguments, **options)

    def _callers(self) -> list[FrameType]:
        """The game's own frames, innermost first, if the call is its and may find no device."""
        frame = sys._getframe()
        if self._has_device or not self.call_sites.note(frame):
            return []
        frames = (each for each, _ in traceback.walk_stack(frame))
        return [each for each in frames if self.call_sites.owns(each.f_code.co_filename)]

    def _should_fail(self) -> bool:
        self.was_asked |= not self._has_device
        return self.is_varied and not self._has_device


def _is_handled(frames: list[FrameType]) -> bool:
    """A handler for any error counts only around the call. Farther out it may end the game."""
    return any(
        catches(frame.f_code.co_filename, frame.f_lineno, _BY_NAME if depth else _ANY_ERROR)
        for depth, frame in enumerate(frames)
    )


KIND = machine_kind(
    "no sound device",
    ["no sound device"],
    advice="Take the same steps with or without sound, and skip only the call that plays it. "
    "Give sound a random generator of its own, and time nothing by it.",
    install=_NoSound,
    source="whether there is a sound device",
)
