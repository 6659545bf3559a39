"""The monkey for scripts, which declare no controls: it presses what the source mentions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pygame

from ...input import events, keys
from ...input.events import input_event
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
_JOYSTICK = re.compile(rb"JOY(AXIS|BUTTON|HAT)|\.get_(axis|hat)\(")
_JOYSTICK_CONTROLS = (
    *(f"joy0.axis{number}" for number in range(6)),
    *(f"joy0.button{number}" for number in range(12)),
    *(f"joy0.hat0.{side}" for side in ("left", "right", "up", "down")),
)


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


def joystick_controls(sources: Iterable[bytes]) -> tuple[str, ...]:
    return _JOYSTICK_CONTROLS if any(map(_JOYSTICK.search, sources)) else ()


def start(steering: Steering) -> Controls:
    """Returns frame 1's input. It presses nothing, since the script's imports are not known yet."""
    width, height = DEFAULT_DESKTOP
    setup = [input_event(events.STARTED, epoch=_EPOCH, w=width, h=height)]
    for number in sorted({int(name[3]) for name in steering.keys or () if name.startswith("joy")}):
        setup.append(events.plugging_in(number))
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


def screen_size() -> tuple[int, int]:
    surface = pygame.display.get_surface()
    return surface.get_size() if surface else (640, 480)


def _play(controls: Sequence[str], steering: Steering, seed: int) -> Iterator[Controls]:
    moves_mouse = steering.area is not None or any(name.startswith("mouse") for name in controls)
    frames = monkey(controls, screen_size(), seed, steering)
    yield from with_text(frames if moves_mouse else (x._replace(mouse=(0, 0)) for x in frames))


def with_text(frames: Iterable[Controls]) -> Iterator[Controls]:
    """Adds the text that each press types."""
    held: frozenset[str] = frozenset()
    for now in frames:
        if now.held is held:
            yield now
            continue
        pressed = [key for key in sorted(now.held - held) if not key.startswith(("mouse", "joy"))]
        texts = filter(str.isprintable, (typed(name, now.held) for name in pressed))
        held = now.held
        yield now._replace(events=tuple(input_event("TEXTINPUT", text=x) for x in texts if x))
