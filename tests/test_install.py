import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_holds_every_file_under_one_import_name_and_runs_outside_the_checkout(sim):
    source = shutil.copytree(
        ROOT, "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "*.simrec")
    )
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"./{source}"]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("installed")
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    folders = [folder for folder in Path(source).iterdir() if (folder / "__init__.py").exists()]
    files = [
        file
        for folder in folders
        for file in folder.rglob("*")
        if file.suffix in (".css", ".py", ".txt", ".typed")
    ]
    assert names == {f"simreplay/{file.relative_to(source).as_posix()}" for file in files}

    sim.game("import simreplay.engine; assert 'installed' in simreplay.engine.__file__")
    for game in ("game.py:Game", "simreplay.sample_game.game:Platformer"):
        assert sim.record(f"-game={game}", PYTHONPATH=str(sim.path / "installed"))["result"] == "ok"


def test_pygame_installed_over_pygame_ce_is_noticed_and_the_repair_is_given(sim):
    sim.game()
    assert "warnings" not in sim.record(frames=1)
    for name in "pygame", "pygame_ce":
        metadata = f"Metadata-Version: 2.1\nName: {name.replace('_', '-')}\nVersion: 2.5.1\n"
        sim.write(f"site/{name}-2.5.1.dist-info/METADATA", metadata)
    (warning,) = sim.record(frames=1, PYTHONPATH=str(sim.path / "site"))["warnings"]
    assert "uninstall -y pygame pygame-ce" in warning and "install pygame-ce==2.5.1" in warning
