"""`python -m benchmarks [NAME...]`. Each benchmark runs in a process of its own, and prints its figures."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import click

TIMED = ("latency", "intake", "scale", "status", "dependencies", "explain", "slowdowns", "drift")
COUNTED = (
    "sweeps",
    "jenkins_load",
    "freeze",
    "burst",
    "footprint",
    "dashboard",
    "month",
    "busy",
)  # no wall-clock target: side by side


def run(name: str) -> bool:
    """Returns whether it finished."""
    started = time.monotonic()
    command = [sys.executable, "-c", f"from benchmarks.{name} import main; main()"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(f"== {name} ({time.monotonic() - started:.0f} s)\n{done.stdout}", flush=True)
    return not done.returncode


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(TIMED + COUNTED))
def main(names: tuple[str, ...]) -> None:
    """Run these benchmarks, or all."""
    names = names or TIMED + COUNTED
    finished = {name: run(name) for name in names if name in TIMED}
    counted = [name for name in names if name in COUNTED]
    with ThreadPoolExecutor() as pool:
        finished |= zip(counted, pool.map(run, counted), strict=True)
    if failed := [name for name in names if not finished[name]]:
        raise click.ClickException(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
