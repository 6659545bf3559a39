"""How a night of the sample game scales with cores, and how many frames a core checks in an hour.

python benchmarks/nightly.py
"""

import json
import subprocess
import sys
import tempfile

import psutil

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
CORES = psutil.Process().cpu_affinity()
NIGHT = "nightly", "-game=simreplay.sample_game.game:Platformer", "-seed=1", "-json"
LEVELS = [f"-level={name}" for name in ("meadow", "caverns", "torture", "tower")]


def main() -> None:
    """Each night is held to as many cores as it has jobs, so that one cannot borrow the other."""
    print("| cores | seconds | speed | frames checked a core-hour | with every replay |")
    print("|---" * 5 + "|")
    alone = 0.0
    for cores in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            command = [*SIM, *NIGHT, "-seeds=2", "-frames=2000", "-restarts=0", f"-jobs={cores}"]
            command += [*LEVELS, "-bots=0"]
            psutil.Process().cpu_affinity(CORES[:cores])
            found = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
        assert found["result"] == "passed", found
        seconds = found["seconds"]
        alone, hours = alone or seconds, cores * seconds / 3600
        rates = (f"{round(found[key] / hours, -3):,.0f}" for key in ("frames", "frames_played"))
        print(f"| {cores} | {seconds:.0f} | {alone / seconds:.2f}x | {' | '.join(rates)} |")


if __name__ == "__main__":
    main()
