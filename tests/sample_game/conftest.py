"""Drives the sample game directly, with stand-ins for the tool's set-up and inputs."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from simreplay.sample_game.game import Platformer


class Table:
    """A game, the keys in front of it and the messages that it has sent."""

    def __init__(
        self, level: str, seed: int = 1, dt: float = 1 / 60, game: Any = Platformer
    ) -> None:
        self.level, self.rng, self.dt = level, random.Random(seed), dt
        self.messages: list[tuple[str, str, str]] = []
        self.keys: list[str] = []
        self.keys_before: list[str] = []
        # A function, which a copy of the game shares, as it does the tool's.
        self.emit = lambda kind, entity, associated: self.messages.append(
            (kind, entity, associated)
        )
        self.game = game(self)

    def held(self, *names: str) -> bool:
        return any(name in self.keys for name in names)

    def pressed(self, *names: str) -> bool:
        return any(name in self.keys and name not in self.keys_before for name in names)

    def step(self, keys: str = "") -> None:
        self.keys_before, self.keys = self.keys, keys.split()
        self.game.update(self, self.dt)

    def hold(self, keys: str, seconds: float) -> None:
        for _ in range(round(seconds / self.dt)):
            self.step(keys)

    def mash(self, frames: int, seed: int = 0) -> Iterator[int]:
        """Presses and releases keys at random, and yields each frame's number after it."""
        dice, down = random.Random(seed), dict.fromkeys(Platformer.controls, False)
        for frame in range(1, frames + 1):
            for key in down:
                down[key] ^= dice.random() < (0.02 if key in ("left", "right") else 0.06)
            self.step(" ".join(key for key in down if down[key]))
            yield frame

    def sent(self, kind: str) -> list[tuple[str, str]]:
        return [(entity, other) for sent, entity, other in self.messages if sent == kind]

    def snapshot(self) -> dict[str, object]:
        """Every plain value and every body's motion, by field name."""
        fields: dict[str, object] = {"rng": self.rng.getstate()}

        def walk(name: str, value: Any) -> None:
            if isinstance(value, list):
                for index, item in enumerate(value):
                    walk(f"{name}[{index}]", item)
            elif hasattr(value, "angular_velocity"):
                fields[name] = (*value.position, *value.velocity, value.angle)
            elif isinstance(value, int | float | str | tuple | dict | None):
                fields[name] = repr(value)
            elif type(value).__module__.startswith("simreplay."):
                for key, item in vars(value).items():
                    walk(f"{name}.{key}".lstrip("."), item)

        walk("", self.game)
        return fields


@pytest.fixture
def play() -> type[Table]:
    return Table


@pytest.fixture
def play_map(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., Table]:
    """Starts a map, given as the text or the bytes of `mine.txt` in the current folder."""
    monkeypatch.chdir(tmp_path)

    def start(content: str | bytes, **options: Any) -> Table:
        Path("mine.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return Table("map:mine", **options)

    return start
