"""Builds the C extensions. If that fails the install goes on, and runs use the plain walker."""

import os
import subprocess
import sys
from glob import glob
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

WALKER, ENCODER, MATHS = "statediff/capture/c", "playback/file/c", "engine/maths/c"
# With contraction, a * b + c would be rounded once on some processors and twice on others.
GCC_FLAGS = ["-O3", "-fno-strict-aliasing", "-fvisibility=hidden", "-ffp-contract=off"]
ZIG_WINDOWS_HEADERS = "lib/libc/include/any-windows-any"


class BuildExt(build_ext):
    """On 64-bit Windows the compiler is Zig's, which pip brings along. Without that it is MSVC."""

    def build_extensions(self):
        is_msvc = self.compiler.compiler_type == "msvc"
        flags = ["/std:c11"] if is_msvc else GCC_FLAGS
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()

    def build_extension(self, extension):
        if self.plat_name != "win-amd64" or not find_spec("ziglang"):
            return super().build_extension(extension)
        built = Path(self.get_ext_fullpath(extension.name))
        newest = max(map(os.path.getmtime, [*extension.sources, *extension.depends, __file__]))
        if self.force or not built.exists() or built.stat().st_mtime < newest:
            Zig(Path(self.build_temp)).build(extension.sources, self.include_dirs, built)


class Zig:
    """Runs the Clang and the linker that are inside Zig.

    `zig cc` would first spend two minutes on building MinGW's start-up code, which the extensions
    do not need, and it does not run under Wine 8.
    """

    def __init__(self, scratch):
        self.home, self.scratch = Path(find_spec("ziglang").origin).parent, scratch

    def build(self, sources, includes, built):
        for folder in self.scratch, built.parent:
            folder.mkdir(parents=True, exist_ok=True)
        includes = [*includes, self.home / "lib/include", self.home / ZIG_WINDOWS_HEADERS]
        flags = [*GCC_FLAGS, "-DNDEBUG", *(f"-isystem{folder}" for folder in includes)]
        objects = [self.scratch / f"{number}.obj" for number in range(len(sources))]
        for source, compiled in zip(sources, objects, strict=True):
            self.clang(*flags, "-c", source, "-o", compiled)
        python = Path(sys.base_prefix, "libs", "python{}{}.lib".format(*sys.version_info))
        libraries = python, self.import_library("kernel32"), self.import_library("ucrtbase")
        self.run("lld-link", "-lldmingw", "-dll", "-noentry", f"-out:{built}", *objects, *libraries)

    def import_library(self, name):
        mingw, library = self.home / "lib/libc/mingw", self.scratch / f"{name}.lib"
        template, exports = mingw / f"lib-common/{name}.def.in", library.with_suffix(".def")
        self.clang("-E", "-P", "-w", "-xc", f"-I{mingw / 'def-include'}", template, "-o", exports)
        self.run("dlltool", "-m", "i386:x86-64", "-d", exports, "-l", library)
        return library

    def clang(self, *arguments):
        self.run("clang", "--target=x86_64-windows-gnu", "-march=x86-64", "-nostdinc", *arguments)

    def run(self, *arguments):
        try:
            subprocess.run([self.home / "zig.exe", *arguments], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise CompileError(str(error)) from error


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
