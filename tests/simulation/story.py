"""What people and builds do at random."""

import itertools
import math
from functools import partial

from tests.simulation import archived, breakage, flaky
from tests.simulation.faults import Faults
from tests.simulation.grounds import is_downgrade
from tests.simulation.maintenance import Maintenance
from tests.simulation.merge_queue import Group, MergeQueue
from tests.simulation.setups import LABEL, UMBRELLA, WATCHED, pinned
from tests.simulation.truth import Said

MOST_OPEN_PULLS = 2
ENDINGS = [
    *[("SUCCESS", "")] * 6,
    ("FAILURE", "FAILED tests/test_sum.py::test_sum - assert 1 == 2\n"),
    ("FAILURE", "java.io.IOException: No space left on device\n"),
    ("UNSTABLE", ""),
    ("NOT_BUILT", ""),
]


class Story(Faults):
    def __init__(self, random, truth, referee):
        self.random, self.truth, self.referee = random, truth, referee
        self.world, self.queue = truth.world, MergeQueue(random, truth)
        self.maintenance = Maintenance(random, truth, self.queue)
        referee.on_status = self.queue.react_to
        self.github, self.jenkins, self.tell = self.world.github, self.world.jenkins, self.world.tell
        self.builds_end = "at random"  # or "never", or "well"
        self.limited_until = 0
        self.astray_until = {}  # by job
        self.jenkins._start = partial(self.start_build, self.jenkins._start)
        self._serial = itertools.count(1)
        self.people = {self.open: 2, self.push: 4, self.close_or_reopen: 2, self.change_base: 1}
        self.people |= {self.run: 8, self.cancel: 2, self.talk: 2, self.decide: 6, self.draft_or_ready: 1}
        self.people |= self.maintenance.anytime | self.queue.events
        self.people |= {self.label: 4} if self.setup.optional else {}
        self.people |= {self.review: 2} if self.setup.state_labels else {}
        self.builds = {self.start_by_hand: 3, self.end: 4, self.spoil: 4, self.pass_all: 6}
        self.builds |= {self.flake: 12} if self.setup.quarantine else {}
        self.faults = {self.restart_jenkins: 1, self.outage: 1, self.rate_limit: 1, self.errors: 4}
        self.faults |= {self.crash: 3, self.meddle: 5, self.mislead: 1}
        self.faults |= {self.hide_artifacts: 1.5} if self.setup.numbers else {}
        # Rare meetings of two events come sooner in stories that are mostly about a few kinds.
        events = self.people | self.builds | self.faults | self.maintenance.between_tasks
        self.bias = {event: random.choice([0.1, 1, 3]) for event in events}

    @property
    def setup(self):
        return self.truth.setup

    def happen(self, *tables):
        weights = {event: weight * self.bias[event] for table in tables for event, weight in table.items()}
        self.world.clock.now += 0.01
        self.jenkins.advance()
        self.truth.take_note()
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.queue.follow_bases()
        self.truth.take_note()
        self.world.clock.now += 0.01

    def play(self, steps):
        self.world.unreliable = self.random.choice([0, 0.2, 0.6])
        if self.setup.freeze:
            self.pass_before_master_moves()
        self.builds_end = "at random"
        if self.setup.quarantine and not self.truth.quarantined_until:
            self.maintenance.quarantine()
        if not self.truth.open_pulls:
            self.happen({self.open: 1})
        for _ in range(steps):
            if (pause := self.random.choice([None, None, None, 0, 0, 0, 1, 5, 10, 40])) is not None:
                self.world.wait(pause * self.random.uniform(0.5, 1.5))
            if self.referee.findings:
                return
            self.happen(self.people, self.builds, self.faults, self.maintenance.between_tasks)

    def pass_before_master_moves(self):
        """Only a pull request that has passed can be frozen, and chance seldom brings one that far."""
        self.builds_end = "well"
        self.open({f"{WATCHED}change.txt": f"{next(self._serial)}\n"}, draft=False)
        self.world.wait(10)
        self.command("run", "all", "committer")
        self.world.wait(80)
        self.happen({self.maintenance.break_or_repair: 1})
        self.world.wait(self._pick([0, 35, 35, 70]))

    # People

    def open(self, files=None, draft=None):
        if len(self.truth.open_pulls) < MOST_OPEN_PULLS:
            files, draft = files or self._change(), self.random.random() < 0.15 if draft is None else draft
            repo, other = self.world.repo, self._pick(self.truth.pulls)
            start = {"files": files}
            if other and (kin := self._pick(["", "twin", "twin", "child"])) == "twin":
                start = {"head": other.head, "base": "stable"}
            elif other and kin:
                start = {"head": self.github.commit(repo, files, parents=[other.head])}
            pull = self.github.open_pull(repo, draft=draft, **start)
            self.truth.pasts[pull].due_at = self.world.clock.now
            self.tell(f"#{pull.number} opens on {pull.head[:7]}{' as a draft' * draft}: {start}")
            self.truth.take_note()

    def _change(self):
        text = f"{next(self._serial)}\n"
        files = [
            {f"{WATCHED}change.txt": text},
            {"docs/change.txt": text},
            pinned(self._pick([2, 3, 4, 6, 7])),
            *[{archived.BAD_FILE: text}] * 3 * bool(self.setup.numbers),
            *[{flaky.FILE: text}] * self.setup.quarantine,
        ]
        if self.truth.breakage:
            files.append(breakage.repair_of(self.truth.breakage.number))
        return self._pick(files)

    def draft_or_ready(self):
        if (pull := self._pick(self.truth.open_pulls)) and pull.draft:
            self._occasion(pull).was_ready = True
            self.github.mark_ready(pull)
            self.tell(f"#{pull.number} is ready")
        elif pull:
            self.truth.pasts[pull].was_ready = True
            self.github.mark_draft(pull)
            self.tell(f"#{pull.number} is a draft")

    def push(self, files=None):
        if pull := self._pick(self.truth.open_pulls):
            self.queue.leave(pull)
            built = (each for each in self.truth.attempts.values() if not isinstance(each.pull, Group))
            known = [
                each.commit for each in built if each.commit not in (None, pull.head) and not each.astray
            ]
            self._occasion(pull).moved_at = self.world.clock.now
            sha = self._pick(known) if not files and self.random.random() < 0.2 else None
            self.github.push(pull, files := files or self._change(), sha=sha)
            self.tell(f"#{pull.number} is pushed to {pull.head[:7]}: {'an old commit' if sha else files}")
            self.truth.take_note()

    def close_or_reopen(self):
        closed = [pull for pull in self.truth.pulls if pull.state == "closed"]
        pull = self._pick(self.truth.pulls + closed * 3)
        if pull.merge_commit:
            return
        if pull.state == "open":
            self.queue.leave(pull)
            self.truth.pasts[pull].closed_until = math.inf
            self.github.close(pull)
        else:
            self._occasion(pull).closed_until = self.world.clock.now
            self.github.reopen(pull)
        self.tell(f"#{pull.number} is now {pull.state}")

    def change_base(self):
        """To a new one, after the bot's first look: if its webhook is lost, no other change can be seen."""
        looked_at = {task.number for task in self.world.done if task.read_pull}
        if pull := self._pick([pull for pull in self.truth.open_pulls if pull.number in looked_at]):
            self.queue.leave(pull)
            past = self._occasion(pull)
            past.rebased_at, past.rebase_read_at = self.world.clock.now, math.inf
            self.github.change_base(pull, f"v{next(self._serial)}")
            self.tell(f"#{pull.number} gets the base {pull.base}")

    def label(self):
        if (pull := self._pick(self.truth.open_pulls)) is None:
            return
        past = self.truth.pasts[pull]
        if LABEL in self.github.labels(pull):
            past.labelled_at = math.inf
            self.github.remove_label(pull, LABEL)
        else:
            past.labelled_at, past.was_labelled = self.world.clock.now, True
            past.occasions.append(self.world.clock.now)
            self.github.add_label(pull, LABEL)
        self.tell(f"#{pull.number} has the labels {self.github.labels(pull)}")

    def review(self):
        if pull := self._pick(self.truth.open_pulls):
            opinion = self._pick(["approved", "approved", "changes_requested"])
            self.github.review(pull, "committer", None, opinion)
            self.tell(f"#{pull.number} gets a review: {opinion}")

    def run(self):
        self.command("run", self.random.choice([*self.setup.jobs, "all", "all", "failed"]))

    def cancel(self):
        self.command("cancel", self.random.choice([*self.setup.jobs, "all"]))

    def decide(self):
        """Sometimes its webhook is overtaken by whatever comes next."""
        views = [self.truth.pasts[pull].views[-1] for pull in self.truth.open_pulls]
        allows = ["allow"] * (1 + 6 * any(map(is_downgrade, views)))
        allows += ["accept"] * 3 * any(archived.is_bad(view.head) for view in views)
        self.world.clock.now += self._pick([0, 1, 1])  # within the second of a push, it covers nothing
        verb = self._pick([*allows, "override", "override", *["approve"] * 4 * self.setup.approval])
        self.decision(verb, self._pick(self.setup.jobs), self._pick(["committer"] * 5 + ["stranger"]))
        if self.random.random() < 0.4:
            self.world.delay(20)
            self.happen({self.push: 3, self.change_base: 1, self.run: 1, self.start_by_hand: 1})

    def decision(self, verb, job, role="committer"):
        words = {
            "allow": "allow downgrade",
            "approve": "approve ci",
            "accept": archived.ALLOW.get(self.setup.numbers),
        }
        text = f"@mxnet-bot {words.get(verb, f'override [{self.setup.name(job)}] it is flaky')}"
        login = f"{role}-{next(self._serial)}"
        if role != "committer":
            return self._say(login, text, "ask")
        self.github.grant(self.world.repo, login)
        return self._say(login, text, verb, (job,) if verb == "override" else ())

    def talk(self):
        asks = [("ask", f"@mxnet-bot {text}") for text in ("status", "help", "run ci [nothing]")]
        verb, text = self.random.choice([*asks, ("chat", "> @mxnet-bot run ci [all]"), ("chat", "Thanks!")])
        self._say(f"stranger-{next(self._serial)}", text, verb)

    def command(self, verb, name, role=None):
        text = f"@mxnet-bot {verb} ci [{self.setup.name(name)}]"
        role = role or self._pick(["author", "committer"] * 3 + ["stranger"])
        # A new login each time tells which comment a reply answers.
        if role == "author" and self.setup.authors_may_run:
            login = role
        else:
            login = f"{role if role == 'committer' else 'stranger'}-{next(self._serial)}"
        if login.startswith("stranger"):
            return self._say(login, text, "ask")
        if role == "committer":
            self.github.grant(self.world.repo, login)
        every = self.setup.required_jobs if (verb, name) == ("run", "all") else self.setup.jobs
        jobs = (name,) if name in self.setup.jobs else every
        return self._say(login, text, verb, jobs, name == "failed", name in self.setup.jobs)

    def _say(self, login, text, *meaning):
        pull = self._pick(self.truth.pulls + self.truth.open_pulls * 3)
        in_review = pull.state == "open" and self.random.random() < 0.1
        comment = (self.github.review if in_review else self.github.comment)(pull, login, text)
        self.truth.said.append(Said(comment, pull, login, self.world.clock.now, *meaning))
        self.tell(f"#{pull.number} {'review' if in_review else 'comment'} {comment.id} by {login}: {text}")

    def _occasion(self, pull):
        self.truth.pasts[pull].occasions.append(self.world.clock.now)
        self.truth.pasts[pull].due_at = self.world.clock.now
        return self.truth.pasts[pull]

    def _pick(self, choices):
        return self.random.choice(choices) if choices else None

    # Builds

    def on_start(self, build):
        if (attempt := self.truth.attempts.get(build.item)) is None:
            return
        self.tell(f"running {attempt}")
        if self.builds_end == "well":
            self.jenkins.during(build, 10, lambda: self.finish(attempt, "SUCCESS"))
        elif self.builds_end == "at random" and self.random.random() < 0.7:
            ending, seconds = self._pick(ENDINGS), self._pick([1, 15, 60, 150])
            end = partial(self.finish, attempt, *ending)
            if self.setup.quarantine and attempt.job == flaky.JOB and self.random.random() < 0.6:
                end = partial(self.finish_flaky, attempt)
            self.jenkins.during(build, seconds, lambda: attempt.hung or end())

    def finish(self, attempt, result, log=""):
        if not attempt.build.winding_up:
            if result == "SUCCESS" and (log := breakage.error_of(self.truth, attempt)):
                result = "FAILURE"
                attempt.met_the_breakage = True
            self.tell(f"{attempt} ends {result}")
            attempt.lost_its_disk = "No space" in log
            self.referee.mishaps[attempt.pull, attempt.job] += attempt.lost_its_disk
            commit = self.world.repo.git.commits.get(attempt.commit)
            files = archived.artifacts(self.setup.numbers, bool(commit) and archived.is_bad(commit))
            self.jenkins.finish(attempt.build, result, log=log, artifacts=files)

    def finish_flaky(self, attempt, how=None):
        if not attempt.build.winding_up:
            attempt.flaked = how or self._pick([*flaky.ENDINGS, *[flaky.COMPLETE] * 4])
            result, steps = flaky.ENDINGS[attempt.flaked]
            self.tell(f"{attempt} fails in the flaky test, {attempt.flaked}")
            self.referee.mishaps[attempt.pull, attempt.job] += 1
            self.jenkins.run_steps(attempt.build, *steps)
            self.jenkins.finish(attempt.build, result, tests=flaky.report("FAILED"))

    def flake(self, how=None):
        for attempt in self.running() if self._jenkins_is_up() else ():
            if attempt.job == flaky.JOB and not attempt.hung:
                self.finish_flaky(attempt, how)

    def running(self):
        return [
            each for each in self.truth.live if each.job != UMBRELLA and each.build and each.build.in_progress
        ]

    def start_by_hand(self):
        pull, job = self._pick(self.truth.open_pulls), self._pick(self.setup.jobs)
        found = pull and self.jenkins.find(self.setup.path(pull, job))
        if found and not found.orphaned and self._jenkins_is_up():
            self.jenkins.trigger(found.full_name, self.setup.parameters(pull, job))

    def end(self):
        if (attempt := self._pick(self.running())) and self._jenkins_is_up():
            self.finish(attempt, *self._pick(ENDINGS))

    def pass_all(self):
        """Only a green can be a wrong one, and builds that end one by one seldom make all green."""
        for attempt in self.running() if self._jenkins_is_up() else ():
            if not attempt.hung:
                self.finish(attempt, "SUCCESS")

    def spoil(self):
        attempt = self._pick([each for each in self.truth.live if each.job != UMBRELLA])
        if attempt is None or not self._jenkins_is_up():
            return
        build = attempt.build
        working = attempt in self.running() and not build.winding_up
        mishap = self._pick(["vanishes", "is aborted", *["hangs", "hangs", "begins to fail"] * working])
        self.tell(f"{attempt} {mishap}")
        self.referee.mishaps[attempt.pull, attempt.job] += mishap in ("vanishes", "hangs")
        if mishap == "vanishes":
            self.jenkins.vanish(build or attempt.item)
        elif mishap == "is aborted":
            self.jenkins.abort(build) if build else self.jenkins.cancel(attempt.item)
        elif mishap == "hangs":
            attempt.hung = attempt.sick = True
            self.jenkins.hang(build, ignores=self._pick([(), ("stop",), ("stop", "term")]))
        else:
            self.jenkins.set_result(build, "UNSTABLE")

    def _jenkins_is_up(self):
        return self.world.clock.now >= self.jenkins.starting_until
