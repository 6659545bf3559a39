import shutil
from pathlib import Path

import pytest


@pytest.fixture
def planted(sim):
    """The folder, with the planted games and some rooms in it."""
    shutil.copytree(Path(__file__).parent / "games", sim.path, dirs_exist_ok=True)
    for name in ("hall", "attic", "vault", "cellar", "keep"):
        sim.write(f"rooms/{name}.txt", name)
    return sim
