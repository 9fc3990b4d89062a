"""Records a database with work in flight, for the current schema: python -m tests.store.snapshot

Run it for each new migration. The snapshot of a released version is kept, and never replaced.
"""

import json
import tempfile
from pathlib import Path

from bot.store import schema
from bot.store.upgrade import known_versions
from tests.world import World

FOLDER = Path(__file__).with_name("snapshots")


def play(world):
    """Leaves a finished build, a running one, a held request and one that nobody has looked at."""
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.26.4\n"})
    pull = world.start().open_pull(files={"requirements.txt": "numpy==1.24.0\n"})
    world.decide(pull, "allow downgrade")
    world.say(pull, "run ci [lint, unit]")
    world.finish(pull, "lint", "FAILURE", log="FAILED test_a.py::test_b - assert False\n")
    world.jenkins.down = True
    world.say(pull, "run ci [gpu]")
    world.wait(90)
    world.github.comment(pull, "author", "@mxnet-bot run ci [lint]")
    world.deliver_all()
    return pull


def main():
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), f"sqlite:///{folder}/bot.db")
        play(world)
        tables = {name: [row._asdict() for row in world.rows(name)] for name in schema.metadata.tables}
        world.close()
    text = json.dumps(tables, indent=1).replace(world.github.origin, "http://github.invalid")
    with (FOLDER / f"{known_versions()[-1]}.json").open("x") as file:
        print(text.replace(world.jenkins.origin, "http://jenkins.invalid"), file=file)


if __name__ == "__main__":
    main()
