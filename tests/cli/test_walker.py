"""What `sim` says of the walker that it uses."""

import pytest

#: A sitecustomize under which the extension cannot be imported.
UNBUILT = "import sys; sys.modules['simreplay.statediff.capture._walker'] = None"


@pytest.fixture
def unbuilt(sim):
    sim.game()
    sim.write("site/sitecustomize.py", UNBUILT)
    sim.environment.pop("SIMREPLAY_PLAIN", None)
    return {"PYTHONPATH": str(sim.path / "site")}


def test_the_version_names_the_walker_and_why_it_is_plain(sim, unbuilt):
    assert sim.run("--version")[0].endswith("\nwalker: compiled\n")
    assert "plain Python, because its C extension cannot" in sim.run("--version", **unbuilt)[0]
    assert "because SIMREPLAY_PLAIN is set" in sim.run("--version", SIMREPLAY_PLAIN="1")[0]


def test_a_run_without_the_extension_says_so_and_its_recording_does_not(sim, unbuilt):
    (warning,) = sim.record(**unbuilt)["warnings"]
    assert "slower" in warning and "cannot be loaded" in warning and "C compiler" in warning
    assert sim.json("-playback=run", **unbuilt)["warnings"] == [warning]
    assert "warnings" not in sim.json("-playback=run") | sim.json("info", "run")


def test_a_run_that_asks_for_plain_python_gets_no_warning(sim, unbuilt):
    assert "warnings" not in sim.record(SIMREPLAY_PLAIN="1", **unbuilt)


@pytest.mark.slow
def test_a_check_says_once_that_it_is_slow(sim, unbuilt):
    assert "".join(sim.run("check", "-frames=5", **unbuilt)).count("C compiler") == 1
