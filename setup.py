"""Builds the C extensions. If that fails the install goes on, and runs use the plain walker."""

import os
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

WALKER, ENCODER, MATHS = "statediff/capture/c", "playback/file/c", "engine/maths/c"
# With contraction, a * b + c would be rounded once on some processors and twice on others.
GCC_FLAGS = ["-O3", "-fno-strict-aliasing", "-fvisibility=hidden", "-ffp-contract=off"]


class BuildExt(build_ext):
    def build_extensions(self):
        is_msvc = self.compiler.compiler_type == "msvc"
        flags = ["/std:c11"] if is_msvc else GCC_FLAGS
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()


def extension(name, folder, *more):
    return Extension(
        f"simreplay.{name}",
        [*sorted(glob(f"{folder}/*.c")), *more],
        depends=sorted(glob(f"{folder}/*.h") + glob(f"{WALKER}/containers.h")),
        optional=not os.environ.get("SIMREPLAY_REQUIRE_C"),
    )


setup(
    cmdclass={"build_ext": BuildExt},
    ext_modules=[
        extension("statediff.capture._walker", WALKER),
        extension("playback.file._encoder", ENCODER, f"{WALKER}/containers.c"),
        extension("engine.maths._portable", MATHS),
    ],
)
