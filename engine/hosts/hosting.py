"""Chooses the host for a game, and sets SDL's variables for the length of its run."""

import contextlib
from collections.abc import Iterator

from ..display import headless
from ..host import Host, Options
from ..loading.spec import GameSpec
from ..tool_work import ToolWork

_hosted: list[Options] = []


def is_hosting() -> bool:
    return bool(_hosted)


def is_set_by_flags() -> bool:
    """Whether the user's flags set up this run, and not a shipped game's call or a recording."""
    return any(not (options.shipped or options.is_replay) for options in _hosted)


@contextlib.contextmanager
def hosted(spec: GameSpec, options: Options) -> Iterator[Host]:
    with contextlib.ExitStack() as stack:
        _hosted.append(options)
        stack.callback(_hosted.pop)
        # Set before the import, which may start pygame. By default SDL would turn Ctrl-C
        # into a QUIT event, but only in a run that has a window.
        if not options.shipped:
            stack.enter_context(headless.environment(SDL_NO_SIGNAL_HANDLERS="1"))
        stack.enter_context(headless.environment(PYGAME_HIDE_SUPPORT_PROMPT="1"))
        if options.render != "yes":
            stack.enter_context(headless.no_devices())
        stack.enter_context(headless.pygame_left_as_found())
        if spec.is_script:
            with ToolWork():
                from .script.host import ScriptHost

                host = ScriptHost(spec, options, stack)
            yield host
        elif spec.environment:
            from .environment.host import EnvironmentHost

            yield EnvironmentHost(spec, options, stack)
        elif spec.loop:
            from .own_loop import OwnLoopHost

            yield OwnLoopHost(spec, options, stack)
        else:
            from .class_game import ClassHost

            yield ClassHost(spec, options, stack)
