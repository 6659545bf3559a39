"""An environment in the shape of a class game."""

import contextlib
import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ....statediff.namespaces import Variables
from ...game import Setup
from ...input.inputs import Inputs
from .episodes import Episodes, Outputs, episodes_of
from .frameworks import layers, standard_names
from .making import PICTURE
from .state import EnvironmentState

if TYPE_CHECKING:
    import pygame

#: What the Normalize wrappers learn, and keep from one episode to the next on purpose.
_RUNNING_STATISTICS = ("obs_rms", "return_rms", "discounted_reward", "returns")
_SILENT_MODES = (PICTURE, "ansi", "depth_array")  # in "human" mode, `step` draws by itself


class Environment:
    """The one environment of a process. It is made for the first play, and reset for each."""

    def __init__(self, make: Callable[[], Any], stack: contextlib.ExitStack) -> None:
        self._make, self._stack = make, stack
        self._episodes: Episodes | None = None
        self._statistics: list[tuple[Any, str, Any]] = []
        self.is_used = False

    @property
    def episodes(self) -> Episodes:
        assert self._episodes
        return self._episodes

    def start(self, seed: int) -> None:
        self.is_used = self._episodes is not None
        if self.is_used:
            for wrapper, name, value in self._statistics:
                setattr(wrapper, name, copy.deepcopy(value))
        else:
            self._open(self._make())
        self.episodes.outputs = Outputs()
        self.episodes.reset(seed)

    def _open(self, env: Any) -> None:
        self._stack.callback(_close, env)
        self._state = EnvironmentState(env, self._stack)
        self._statistics = [
            (layer, name, copy.deepcopy(vars(layer)[name]))
            for layer in layers(env)
            if any(kind.startswith("Normalize") for kind in standard_names(layer))
            for name in vars(layer).keys() & _RUNNING_STATISTICS
        ]
        self._episodes = episodes_of(env)

    def state(self) -> Variables:
        return self._state.whole(self._episodes.outputs) if self._episodes else Variables()

    def outputs(self) -> Variables:
        return self._state.deciding(self._episodes.outputs) if self._episodes else Variables()

    def render(self) -> Any:
        env = self.episodes.env
        mode = getattr(layers(env)[-1], "render_mode", None)
        return env.render() if mode in _SILENT_MODES else None


class EnvironmentGame:
    """A host makes a subclass that has these attributes. An episode's reset is a frame too."""

    environment: Environment
    seed: Callable[[], int]
    #: Whether anyone will look at the picture.
    is_seen: bool

    def __init__(self, setup: Setup) -> None:
        self.environment.start(self.seed())

    def update(self, inputs: Inputs, dt: float) -> None:
        episodes = self.environment.episodes
        if episodes.is_over:
            episodes.reset(None)
        else:
            episodes.step(inputs.controls.action())

    def state(self) -> Variables:
        return self.environment.state()

    def draw(self, surface: "pygame.Surface") -> None:
        pixels = self.environment.render()
        if self.is_seen and getattr(pixels, "shape", ())[2:] == (3,):
            _show(pixels, surface)


def _show(pixels: Any, surface: "pygame.Surface") -> None:
    import pygame

    picture = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
    place = picture.get_rect().fit(surface.get_rect())
    surface.fill("black")
    surface.blit(pygame.transform.scale(picture, place.size), place)


def _close(env: Any) -> None:
    with contextlib.suppress(Exception):  # the run is over, and its result stands
        env.close()
