"""The quick ways to a library's version and the git commit agree with the usual ones."""

import subprocess
from importlib import metadata

import pytest

from simreplay.playback.run import installed
from simreplay.playback.run.environment import git_commit


def test_every_installed_version_is_the_one_that_python_reports():
    for name in {each.name for each in metadata.distributions()}:
        assert installed.version(name) == metadata.version(name), name
    assert installed.version("not-installed") is None


@pytest.mark.parametrize("file", ["Old_One.egg-info/PKG-INFO", "old.one-1.2-py3.11.egg-info"])
def test_an_older_kind_of_install_has_its_version_too(sim, monkeypatch, file):
    sim.write(file, "Metadata-Version: 1.0\nName: old-one\nVersion: 1.2\n")
    monkeypatch.syspath_prepend(sim.path)
    assert installed.version("old_one") == metadata.version("old_one") == "1.2"


def test_the_commit_is_gits_on_a_branch_a_packed_one_and_none(sim, need):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    need("git")
    git("init")
    assert git_commit(sim.path) is None
    git("commit", "--allow-empty", "-m", "first")
    for step in (["status"], ["pack-refs", "--all"], ["checkout", "--detach"]):
        git(*step)
        assert git_commit(sim.path) == git("rev-parse", "HEAD")
