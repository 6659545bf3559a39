"""What each kind of host can do. Code outside the engine checks these, not the kind of host."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True, kw_only=True)
class Abilities:
    #: The last frame that belongs to starting up.
    set_up_frames: int
    #: The run warns if the state has fewer fields than this.
    least_fields: int
    #: The libraries that every run imports, which a fork server should preload.
    libraries: tuple[str, ...]
    #: Whether the game takes a level. If not, it takes arguments.
    has_levels: bool
    #: Whether a frame can be played without being drawn.
    can_skip_drawing: bool
    #: Whether the game can be built again in the same process.
    can_restart: bool
    #: Whether a caller can play it one frame at a time, and copy it. Its host is a `ClassHost`.
    can_step: bool
    #: Whether the game's own waits set the length of a frame, and its clocks follow game time.
    has_game_time: bool
    #: Whether the run's seed sets the generators that the system would seed.
    seeds_generators: bool
    #: Whether a recording stores the game's save files, and folders are listed in a fixed order.
    stores_files: bool
    #: Whether the variables of the game's modules and classes are part of its state.
    compares_modules: bool
    #: Whether the game declares the controls that the monkey may press. If not, some may quit it.
    declares_controls: bool
    #: Whether it takes actions and no dt, and its own seed must set all of its randomness.
    is_environment: bool = False
    #: Whether it is the step of a program's own loop, which seeded and shimmed nothing.
    is_own_loop: bool = False


CLASS_GAME = Abilities(
    set_up_frames=0,
    least_fields=0,
    libraries=(),
    has_levels=True,
    can_skip_drawing=True,
    can_restart=True,
    can_step=True,
    has_game_time=False,
    seeds_generators=False,
    stores_files=False,
    compares_modules=False,
    declares_controls=True,
)
ENVIRONMENT = replace(CLASS_GAME, has_levels=False, can_step=False, is_environment=True)
OWN_LOOP_GAME = replace(CLASS_GAME, has_levels=False, can_step=False, is_own_loop=True)
SCRIPT = Abilities(
    set_up_frames=1,  # its imports and its loading fall in frame 1
    least_fields=3,
    libraries=("pygame",),
    has_levels=False,
    can_skip_drawing=False,
    can_restart=False,
    can_step=False,
    has_game_time=True,
    seeds_generators=True,
    stores_files=True,
    compares_modules=True,
    declares_controls=False,
)
