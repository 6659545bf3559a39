"""The monkey for scripts, which declare no controls: it presses what the source mentions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pygame

from ...input import events, keys
from ...input.inputs import Controls
from ...monkey import Steering, monkey
from ...shims.devices.display import DEFAULT_DESKTOP
from ...shims.devices.keyboard import key_names, typed
from .click_readers import ClickReaders

_KEY = re.compile(r"\b(?:K_|keyboard\.|keys\.)(\w+)")  # the last two are Pygame Zero's
_MOUSE = re.compile(r"mouse\.get_|MOUSE(BUTTON|MOTION|WHEEL)|on_mouse_")
_TEXT = re.compile(r"\.unicode\b|TEXTINPUT")
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_ANY_KEY = ("space", "return", "left", "right", "up", "down")
_CLICKS = ("mouse1", "mouse3")
_EPOCH = 1_700_000_000.0
_JOYSTICK = {"name": "Monkey", "axes": 6, "buttons": 16, "hats": 1}


def mentioned(sources: Iterable[bytes]) -> list[str]:
    text = _COMMENT.sub("", "\n".join(source.decode(errors="replace") for source in sources))
    names = {constant.upper(): name for constant, name in key_names().items()}
    found = {names.get(word.upper().removeprefix("K_"), "") for word in _KEY.findall(text)}
    found = {*filter(keys.is_button, found)} - {"escape"} or {*_ANY_KEY}
    if _TEXT.search(text):
        found |= {*"aet1"}
    if _MOUSE.search(text):
        found |= {*_CLICKS}
    return sorted(found)


def start(steering: Steering) -> Controls:
    """Returns frame 1's input. It presses nothing, since the script's imports are not known yet."""
    width, height = DEFAULT_DESKTOP
    setup = [events.input_event(events.STARTED, epoch=_EPOCH, w=width, h=height)]
    for number in sorted({int(name[3]) for name in steering.keys or () if name.startswith("joy")}):
        setup.append(events.input_event(events.PLUGGED, joy=number, **_JOYSTICK))
    return Controls(events=tuple(setup))


def play(
    sources: Iterable[bytes], steering: Steering, seed: int, readers: ClickReaders
) -> Iterator[Controls]:
    controls = mentioned(sources) if steering.keys is None else steering.keys
    frames = _play(controls, steering, seed)
    if steering.keys is None and _CLICKS[0] not in controls:
        held: frozenset[str] = frozenset()
        for done, now in enumerate(frames):
            if readers.is_found(done + 1, now.held != held):
                # Each control has its own generator, so the keys go on as they would have.
                frames = islice(_play([*controls, *_CLICKS], steering, seed), done, None)
                break
            held = now.held
            yield now
    yield from frames


def _play(controls: Sequence[str], steering: Steering, seed: int) -> Iterator[Controls]:
    surface = pygame.display.get_surface()
    size = surface.get_size() if surface else (640, 480)
    moves_mouse = steering.area is not None or any(name.startswith("mouse") for name in controls)
    held: frozenset[str] = frozenset()
    for now in monkey(controls, size, seed, steering):
        pressed = [key for key in sorted(now.held - held) if not key.startswith(("mouse", "joy"))]
        texts = filter(str.isprintable, (typed(name, now.held) for name in pressed))
        typing = tuple(events.input_event("TEXTINPUT", text=text) for text in texts if text)
        held = now.held
        yield Controls(now.held, now.axes, now.mouse if moves_mouse else (0, 0), typing)
