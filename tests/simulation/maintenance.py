"""What maintainers do at random: to the base branches, to the bot's configuration and to Jenkins."""

import math
from dataclasses import replace

from bot.service.admin import orders, pausing, quarantining, unfreezing
from tests.simulation import archived, breakage, flaky
from tests.simulation.setups import PINS, pinned


class Maintenance:
    def __init__(self, random, truth, queue):
        self.queue = queue
        self.random, self.truth, self.world = random, truth, truth.world
        self.github, self.jenkins, self.tell = self.world.github, self.world.jenkins, self.world.tell
        self.anytime = {self.move_base: 3, self.land: 1, self.pause: 0.7, self.quiet_down: 0.7}
        if truth.setup.stale:
            self.anytime[self.move_base] = 9
        if truth.setup.numbers:
            self.anytime[self.build_base] = 2
        if truth.setup.quarantine:
            self.anytime[self.quarantine] = 4
        if truth.setup.freeze:
            self.anytime |= {self.break_or_repair: 6, self.unfreeze: 1}
        self.between_tasks = {self.edit: 1.5, self.shadow: 0.7}  # these restart the bot

    def end(self):
        """Of all that holds work back."""
        self.jenkins.quiet_down(False)
        if self.truth.paused:
            self.pause()
        if self.truth.setup.shadow:
            self.shadow()

    def move_base(self):
        repo = self.world.repo
        branch = self.random.choice([pull.base for pull in self.truth.open_pulls] or ["master"])
        how = self.random.choice(["pin", "pin", "other file", "rewind", "rewind"])
        if how == "rewind" and PINS in next(iter(self._tip(branch).parents), self._root).files:
            self.github.rewind(repo, branch)
        elif how == "other file":
            self.github.push_branch(repo, branch, {"notes.txt": f"{self.world.clock.now}\n"})
        else:
            self.github.push_branch(repo, branch, pinned(self.random.randint(3, 8)))
        self._tell_of(branch, how)

    def land(self):
        """A merge, or a push of the head's parent, which moves the merge base."""
        if not self.truth.open_pulls:
            return
        pull = self.random.choice(self.truth.open_pulls)
        parent = self.world.repo.git.commits[pull.head].parents[0]
        if self.random.random() < 0.5 and PINS in parent.files:
            self.github.push_branch(self.world.repo, pull.base, sha=parent.sha)
            self._tell_of(pull.base, f"the parent of #{pull.number}")
        else:
            self.queue.leave(pull)
            self.truth.pasts[pull].closed_until = math.inf
            self.github.merge(pull, squash=self.random.random() < 0.5)
            self._tell_of(pull.base, f"the merge of #{pull.number}")

    def build_base(self):
        busy = self.jenkins.quieting_down or self.jenkins.builds(f"ci/lint/{archived.BUILT_BASE}", live=True)
        if not busy and self.world.clock.now >= self.jenkins.starting_until:
            archived.build_base(self.world, self.truth.setup.numbers, self.random.choice([1, 15, 60]))
            self.tell("the base is built")

    def end_base_builds(self):
        """Passes the builds that pushes to the bases started, since the numbers' check waits for them."""
        if self.truth.setup.numbers and self.world.clock.now >= self.jenkins.starting_until:
            for branch in ("master", "stable"):
                builds = self.jenkins.builds(f"ci/lint/{branch}", live=True)
                for build in (each for each in builds if each.in_progress):
                    archived.pass_base(self.jenkins, build, self.truth.setup.numbers, 0)

    def break_or_repair(self):
        """Pushes a compile error to master, or its repair, and has Jenkins build it."""
        world, truth, known = self.world, self.truth, self.truth.breakage
        if self.jenkins.quieting_down or world.clock.now < self.jenkins.starting_until:
            return
        is_repair = known is not None and not known.is_repaired
        number = known.number + 1 if known else 1
        self.github.push_branch(world.repo, breakage.BASE, {breakage.FILE: "" if is_repair else f"{number}"})
        breakage.build_base(world, truth.setup.pipeline(breakage.JOB))
        if is_repair:
            known.is_repaired = True
            known.ended_at = min(known.ended_at, world.clock.now)
        else:
            truth.breakage = breakage.Breakage(number, self._tip(breakage.BASE), world.clock.now)
        self._tell_of(breakage.BASE, "its repair" if is_repair else "a compile error")

    def unfreeze(self):
        world = self.world
        with world.undisturbed():
            projects = orders.projects(world.database, world.settings)
            ended = [unfreezing.unfreeze(world.database, "operator", project, None) for project in projects]
        if any(ended):
            known = self.truth.breakage
            if world.clock.now > max(known.built_at, world.troubled_until) + breakage.NOTICED_WITHIN:
                known.ended_at = min(known.ended_at, world.clock.now)
            known.is_in_doubt = True  # it may have been about the breakage before
        self.tell(f"an operator unfreezes: {ended}")

    def pause(self, jobs=None):
        world, truth = self.world, self.truth
        with world.undisturbed():
            if truth.paused:
                pausing.resume(world.database, world.settings, "operator", ())
                truth.paused = {}
            else:
                jobs = jobs or self.random.choice([(), *((job,) for job in truth.setup.jobs)])
                pausing.pause(world.database, "operator", [truth.setup.name(job) for job in jobs], "")
                truth.paused = dict.fromkeys(jobs or truth.setup.jobs, world.clock.now)
        self.tell(f"paused are now {list(truth.paused)}")

    def quarantine(self, seconds=None):
        """Begins the flaky test's quarantine, or ends it early."""
        world, truth = self.world, self.truth
        where = (world.database, world.settings.repositories["org/project"], world.repo.id, [flaky.TEST])
        with world.undisturbed():
            if world.clock.now < truth.quarantined_until:
                quarantining.end(*where, "operator")
                truth.quarantined_until = world.clock.now
            else:
                length = seconds or self.random.choice([100, 300, 86400, 86400])
                quarantining.begin(*where, actor="operator", reason="it races", length=length)
                truth.quarantined_until = world.clock.now + length
        self.tell(f"the test is quarantined for {truth.quarantined_until - world.clock.now:.0f} s")

    def quiet_down(self):
        if not self.jenkins.quieting_down and self.world.clock.now >= self.jenkins.starting_until:
            seconds = self.random.choice([40, 400])
            self.tell(f"Jenkins quiets down for {seconds} s")
            self.jenkins.quiet_down()
            self.jenkins.later(seconds, lambda: self.jenkins.quiet_down(False))

    def edit(self):
        setup, job = self.truth.setup, self.random.choice(self.truth.setup.jobs)
        edits = [
            {"with_paths": () if setup.with_paths else ("unit",)},
            {"overall": not setup.overall},
            {"renamed": tuple(sorted({*setup.renamed} ^ {job}))},
        ]
        has_history = setup.numbers and job == setup.jobs[0]
        if not (setup.own_statuses or setup.is_plain(job) or job in setup.moved or has_history):
            edits += [{"moved": (*setup.moved, job)}] * 2
        self.configure(**self.random.choice(edits))

    def shadow(self):
        self.configure(shadow=not self.truth.setup.shadow)

    def configure(self, **changes):
        self.tell(f"the bot restarts with {changes}")
        self.world.clock.now += 0.01
        self.truth.configure(replace(self.truth.setup, **changes))
        if self.truth.breakage and breakage.JOB in changes.get("moved", ()):
            self.truth.breakage.is_in_doubt = True
        self.truth.setup.write(self.world)
        self.world.restart()

    @property
    def _root(self):
        return next(iter(self.world.repo.git.commits.values()))

    def _tip(self, branch):
        return self.world.repo.git.resolve(branch)

    def _tell_of(self, branch, how):
        tip = self._tip(branch)
        if self.truth.breakage and branch == breakage.BASE:
            self.truth.breakage.is_in_doubt |= not breakage.holds_the_breakage(self.truth, tip.sha)
        self.tell(f"{branch} moves by {how} to {tip.sha[:7]}, with {tip.files[PINS].decode().strip()}")
