import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXTENSIONS = {
    "simreplay/statediff/capture/_walker",
    "simreplay/playback/file/_encoder",
    "simreplay/engine/maths/_portable",
}


def copy_of_the_source():
    left_out = ".*", "build", "*.egg-info", "*.simrec", "*.so", "*.pyd"
    return Path(shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(*left_out)))


def installed(source, **environment):
    """Builds a wheel and unpacks it. Returns the names of its extensions, and of the rest."""
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-cache-dir"]
    subprocess.run([*build, f"./{source}"], check=True, env=os.environ | environment)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall("installed")
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    extensions = {name for name in names if name.endswith((".so", ".pyd"))}
    return {name.partition(".")[0] for name in extensions}, names - extensions


def run_installed(sim):
    """The sample's run, which must have the hash that it has in the checkout, and the version."""
    sample, path = "-game=simreplay.sample_game.game:Platformer", str(sim.path / "installed")
    sim.game("import simreplay.engine; assert 'installed' in simreplay.engine.__file__")
    assert sim.record(PYTHONPATH=path)["result"] == "ok"
    run = sim.record(sample, PYTHONPATH=path)
    assert run["hash"] == sim.record(sample)["hash"]
    return run, sim.run("--version", PYTHONPATH=path)[0]


@pytest.mark.slow
def test_the_wheel_holds_every_file_under_one_import_name_and_runs_outside_the_checkout(sim):
    source = copy_of_the_source()
    folders = [folder for folder in source.iterdir() if (folder / "__init__.py").exists()]
    files = [
        file
        for folder in folders
        for file in folder.rglob("*")
        if file.suffix in (".css", ".py", ".pyi", ".txt", ".typed")
    ]
    extensions, names = installed(source)
    assert extensions == EXTENSIONS
    names = {name for name in names if not name.endswith((".c", ".h"))}
    assert names == {f"simreplay/{file.relative_to(source).as_posix()}" for file in files}
    run, version = run_installed(sim)
    assert "warnings" not in run and version == sim.run("--version")[0]


@pytest.mark.slow
def test_an_install_from_the_sdist_has_the_extensions(sim):
    build = "from setuptools import build_meta; build_meta.build_sdist('..')"
    subprocess.run([sys.executable, "-c", build], cwd=copy_of_the_source(), check=True)
    extensions, _ = installed(next(Path().glob("*.tar.gz")))
    assert extensions == EXTENSIONS
    assert run_installed(sim)[1] == sim.run("--version")[0]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="CC does not choose the compiler there")
def test_with_no_compiler_the_install_gives_the_same_hashes_and_says_that_it_is_slow(sim):
    source = copy_of_the_source()
    with pytest.raises(subprocess.CalledProcessError):
        installed(source, CC="false", SIMREPLAY_REQUIRE_C="1")
    assert not installed(source, CC="false", SIMREPLAY_REQUIRE_C="")[0]
    run, version = run_installed(sim)
    assert ["C extension" in warning for warning in run["warnings"]] == [True]
    assert version != sim.run("--version")[0]


def test_pygame_installed_over_pygame_ce_is_noticed_and_the_repair_is_given(sim):
    sim.game()
    assert "warnings" not in sim.record(frames=1)
    for name in "pygame", "pygame_ce":
        metadata = f"Metadata-Version: 2.1\nName: {name.replace('_', '-')}\nVersion: 2.5.1\n"
        sim.write(f"site/{name}-2.5.1.dist-info/METADATA", metadata)
    (warning,) = sim.record(frames=1, PYTHONPATH=str(sim.path / "site"))["warnings"]
    assert "uninstall -y pygame pygame-ce" in warning and "install pygame-ce==2.5.1" in warning
