"""Builds the C extension. If that fails the install goes on, and runs use the plain walker."""

import os
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FOLDER = "statediff/capture/c"


class BuildExt(build_ext):
    def build_extensions(self):
        is_msvc = self.compiler.compiler_type == "msvc"
        flags = ["/std:c11"] if is_msvc else ["-O3", "-fno-strict-aliasing", "-fvisibility=hidden"]
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()


setup(
    cmdclass={"build_ext": BuildExt},
    ext_modules=[
        Extension(
            "simreplay.statediff.capture._walker",
            sorted(glob(f"{FOLDER}/*.c")),
            depends=sorted(glob(f"{FOLDER}/*.h")),
            optional=not os.environ.get("SIMREPLAY_REQUIRE_C"),
        )
    ],
)
