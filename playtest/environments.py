"""`check_env`: runs `sim check -env` from one line of a test."""

import contextlib
import io
import marshal
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CodeType

from ..engine.errors import UsageError
from ..engine.loading.own_files import is_installed
from ..engine.wording import shown_path
from ..playback.model.command_lines import command_line
from ..playback.model.settings import as_patterns

_SIM = "import sys; from simreplay.cli import main; sys.exit(main())"
_LOADER = """import pathlib, pickle
make_env = pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes())
"""
_BAD_INPUT = 2  # an exit code
_ABOUT_THE_RECORDING = ("The run is kept in ", "next: ")


def check_env(
    make_env: Callable[[], object] | str,
    *,
    frames: int = 500,
    seed: int = 0,
    ignore: Iterable[str] = (),
    skip: Iterable[str] = (),
) -> None:
    """Checks an environment for desyncs, and raises AssertionError with the report if it has one.

    `make_env` is a class, a function that returns a new environment, or a name as for `-env`.
    It runs in other processes. Bad input raises UsageError.
    """
    __tracebackhide__ = True
    if not (isinstance(make_env, str) or callable(make_env)):
        raise UsageError(
            f"check_env makes several environments, so it cannot take a {type(make_env).__name__}. "
            "Pass its class, or a function that makes one."
        )
    flags = [f"-frames={frames}", f"-seed={seed}", *(f"-ignore={x}" for x in as_patterns(ignore))]
    flags += [f"-skip={kinds}"] if (kinds := ",".join(as_patterns(skip))) else []
    name = make_env if isinstance(make_env, str) else _name_of(make_env)
    with tempfile.TemporaryDirectory() as folder:
        env = name or _pickled(make_env, Path(folder))
        ran = _sim("check", f"-env={env}", *flags, f"-record={Path(folder, 'check.simrec')}")
    if ran.returncode == _BAD_INPUT:
        message = re.split(r"(?m)^Error: ", ran.stderr, maxsplit=1)[-1]
        raise UsageError(message.strip().replace(env, name or "make_env"))
    if ran.returncode:
        lines = (ran.stdout or ran.stderr).splitlines()
        report = [line for line in lines if not line.startswith(_ABOUT_THE_RECORDING)]
        report += [f"next: {command_line(['sim', 'check', f'-env={env}', *flags])}"] * bool(name)
        raise AssertionError("\n".join(report).replace(env, name or "make_env"))


def _sim(*words: str) -> subprocess.CompletedProcess[str]:
    """The test's own folders go on the path, so that the environment's imports work there too."""
    ours = (sys.prefix, sys.base_prefix)
    path = [os.path.abspath(folder) for folder in sys.path if not folder.startswith(ours)]
    return subprocess.run(
        [sys.executable, "-P", "-c", _SIM, *words],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path), "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _name_of(maker: object) -> str | None:
    """Returns its name for `-env`, or None. Importing a script would run its check again."""
    module = sys.modules.get(str(getattr(maker, "__module__", "")))
    name, file = str(getattr(maker, "__qualname__", "")), getattr(module, "__file__", None)
    if (
        not (module and file)
        or module.__name__ == "__main__"
        or vars(module).get(name) is not maker
    ):
        return None
    return f"{module.__name__ if is_installed(file) else shown_path(file)}:{name}"


def _dumps(maker: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: object) -> object:
            """cloudpickle drops the file's name from code, and a report could name no line."""
            if isinstance(thing, CodeType):
                return marshal.loads, (marshal.dumps(thing),)
            return super().reducer_override(thing)

    Pickler(stream := io.BytesIO()).dump(maker)
    return stream.getvalue()


def _pickled(maker: object, folder: Path) -> str:
    """For a lambda, a closure or a local class. Gymnasium brings cloudpickle with it."""
    home = sys.modules.get(str(getattr(getattr(maker, "func", maker), "__module__", "")))
    try:
        import cloudpickle

        with contextlib.ExitStack() as stack:
            # pytest may have imported the test's module under a name that nobody else can.
            if home and not is_installed(getattr(home, "__file__", None) or ""):
                cloudpickle.register_pickle_by_value(home)
                stack.callback(cloudpickle.unregister_pickle_by_value, home)
            data = _dumps(maker)
    except (ImportError, pickle.PicklingError, TypeError, AttributeError) as error:
        raise UsageError(
            f"make_env cannot be sent to another process: {error}.\n"
            "Define it at the top level of a module."
        ) from None
    (folder / "_make_env.pickle").write_bytes(data)
    (folder / "_make_env.py").write_text(_LOADER, encoding="utf-8")
    return f"{folder / '_make_env.py'}:make_env"
