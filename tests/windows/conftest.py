"""These tests run on Linux, and call the Windows build that `make windows` leaves."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

WINE = Path(__file__).parents[2] / ".wine"


@pytest.fixture
def windows(sim):
    """Like `sim`, and in the same folder, but under Wine."""
    if sys.platform != "linux":
        pytest.skip("it is run from Linux")
    if not (WINE / "sim").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `make windows`")

    class Windows(type(sim)):
        def start(self, *arguments, popen=None, program="sim", **environment):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            return subprocess.Popen(
                [WINE / program, *arguments],
                cwd=self.path,
                env=self.environment | environment,
                text=True,
                **pipes | (popen or {}),
            )

        def python(self, *arguments, **options):
            return self.run(*arguments, program="python", **options)

    return Windows(sim.path)
