"""This run's maths functions, beside those of its recording."""

from collections.abc import Container

from ...engine.loading.own_code import OwnCode
from ...engine.maths import fingerprints, portable
from ..file.recording import Recording
from ..model.mappings import mismatches


def math_fingerprints(libraries: Container[str] = ("math",)) -> dict[str, str]:
    wanted = (name for name in fingerprints.ALL if fingerprints.path_of(name)[0] in libraries)
    return {name: portable.current_fingerprint(name) for name in wanted}


def unlike_maths(recording: Recording, code: OwnCode, libraries: set[str]) -> tuple[str, ...]:
    """The functions that the game may use, and whose results are not the recording's."""

    def may_be_used(function: str) -> bool:
        if function in fingerprints.REACHED:  # pymunk or `random` may call it for the game
            return portable.current() == "native"
        return code.names_any(fingerprints.path_of(function)[-1])

    here = math_fingerprints({"math", *libraries})
    return tuple(filter(may_be_used, mismatches(here, recording.math_fingerprints)))
