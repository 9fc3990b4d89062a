"""One seed, from its set-up to its verdict."""

import logging
from contextlib import closing
from random import Random
from unittest.mock import patch

from bot.core import decide
from tests.simulation import promises
from tests.simulation.chaos import ChaoticWorld, Restless
from tests.simulation.referee import PromiseBroken, Referee
from tests.simulation.setups import INTERVAL, START_WITHIN, UMBRELLA, Setup
from tests.simulation.story import Story
from tests.simulation.truth import Truth
from tests.world import UnexpectedErrors

ACTS, STEPS = 3, 12
GLANCE = 10
REST = START_WITHIN + 2 * INTERVAL  # longer than anything that the bot may be waiting for


def setup_of(seed):
    return Setup.draw(Random(f"set-up {seed}"))


class Simulation:
    def __init__(self, seed, folder, setup=None, patience=20 * 60):
        self.seed = seed
        self.setup = setup or setup_of(seed)
        self.patience = patience  # how long the bot may take to put things right
        accidents = Random(f"accidents {seed}")
        self.world = ChaoticWorld(folder, f"sqlite:///{folder}/bot.db", accidents, self.setup.crowded)
        self.truth = Truth(self.world, self.setup)
        self.referee = Referee(self.truth)
        self.story = Story(Random(f"story {seed}"), self.truth, self.referee)
        self.findings, self.report = self.referee.findings, ""

    def run(self, acts=(lambda story: story.play(STEPS),) * ACTS):
        """Returns the findings, and leaves the whole story in `report`. It ends at the first finding."""
        errors = UnexpectedErrors()
        logging.getLogger().addHandler(errors)
        with closing(self.world), patch.object(decide, "render", self.referee.watching(decide.render)):
            try:
                self.setup.install(self.world, self.story.on_start)
                for act in acts:
                    if not self.findings:
                        act(self.story)
                    if not self.findings:
                        self._end_the_faults()
                if not self.findings:
                    self._end_the_builds()
            except PromiseBroken:
                pass
            except Restless as error:
                self.findings.append(f"comes to rest: {error}")
            finally:
                logging.getLogger().removeHandler(errors)
            self.findings += [f"no unexpected error: {text}" for text in errors.seen[:1]]
            self.report = self._report()
        return self.findings

    def _end_the_faults(self):
        """The builds go on, so that duplicates and outdated ones have to be stopped by the bot."""
        self.world.tell("THE FAULTS END")
        self.world.calm()
        self.story.builds_end = "never"
        self.story.astray_until.clear()
        self.story.maintenance.end()
        for job in (*self.setup.jobs, *[UMBRELLA] * self.setup.umbrella):
            if not self.setup.is_plain(job):
                self.world.jenkins.index(self.truth.setup.pipeline(job))
        for _ in range(self.patience // GLANCE):
            self.story.maintenance.end_base_builds()
            self.world.wait(GLANCE)
            found = promises.findings(self.truth)
            if self.findings or not (found or self._is_recovering()):
                break
        self.findings += found
        for said in self.truth.said:
            said.spent = bool(getattr(said.comment, "reactions", False))

    def _end_the_builds(self):
        self.world.tell("THE BUILDS END")
        self.story.builds_end = "well"
        world, quiet_since, writes = self.world, self.world.clock.now, 0
        for _ in range(self.patience // INTERVAL):
            for attempt in self.story.running():
                self.story.finish(attempt, "SUCCESS")
            self.story.maintenance.end_base_builds()
            self.story.queue.merge()
            world.wait(INTERVAL)
            earlier, writes = writes, world.writes()
            if writes != earlier or self.truth.live or self.truth.open_groups or self._is_recovering():
                quiet_since = world.clock.now
            elif world.clock.now - quiet_since >= REST and not self._is_polling(world.clock.now - REST):
                break
        else:
            self.findings.append("comes to rest: the bot still writes or polls, or builds still run")
        self.findings += promises.findings(self.truth)

    def _is_recovering(self):
        world = self.world
        return world.in_transit or world.clock.now < max(
            world.jenkins.starting_until, self.story.limited_until
        )

    def _is_polling(self, since):
        """Every second sweep looks at one pull request."""
        looks = sum(task.kind == "pull" and task.began_at > since for task in self.world.done)
        return looks > (0 if self.setup.crowded else REST // (2 * INTERVAL) + 1)

    def _report(self):
        thoughts = [
            (row.at, f"    [bot's timeline] #{row.number} {row.job} {row.kind}: {row.text}")
            for row in self.world.rows("events")
        ]
        lines = sorted(self.world.lines + thoughts, key=lambda line: line[0])
        story = [f"{at - self.world.began_at:9.3f} {text}" for at, text in lines]
        return "\n".join(
            [f"Seed {self.seed}: {self.setup}", *story, f"Seed {self.seed} broke:", *self.findings]
        )
