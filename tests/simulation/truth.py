"""What really happened, as the stand-ins saw it. Nothing here asks the bot or uses its rules."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field

from tests.simulation.grounds import is_skippable, is_surely_approved
from tests.simulation.merge_queue import Group
from tests.simulation.setups import UMBRELLA

BOT = "ci-bot"
MOST_TRIES = 3  # after which the bot may tell that Jenkins needs a scan
INDEXES_WITHIN = 10  # a job that is missing for no longer excuses nothing
STATES = {"SUCCESS": "success", "FAILURE": "failure", "UNSTABLE": "failure"}


@dataclass(eq=False)
class Attempt:
    """A queue item, and the build that it became."""

    item: object
    pull: object
    job: str
    stopped_by_bot: bool = False
    dispensable: bool = False  # at some time it had a rival, or its commit or base was not wanted
    sick: bool = False  # it hung, or was failing while it ran
    hung: bool = False
    by_bot: bool = False
    caller: object = None  # the umbrella's build that started it
    astray: bool = False  # Jenkins gave it a commit that never was the head
    lost_its_disk: bool = False
    met_the_breakage: bool = False
    flaked: str = ""  # how it failed in the flaky test alone, if it did
    shown_at: float = math.inf  # when the bot first linked it, so that it cannot claim to have missed it

    def __str__(self):
        name = f"build {self.build.number}" if self.build else f"item {self.item.id}"
        return f"#{self.pull.number} {self.job} {name} on {(self.commit or 'no commit')[:7]}"

    @property
    def build(self):
        return self.item.build

    @property
    def shown(self):
        return self.shown_at < math.inf

    @property
    def live(self):
        return self.build.building if self.build else self.item.left_at is None

    @property
    def ended_at(self):
        return math.inf if self.live else self.build.ended_at if self.build else self.item.left_at

    @property
    def vanished(self):
        return self.build is not None and self.build.job.builds.get(self.build.number) is not self.build

    @property
    def is_innocent(self):
        """Whether something other than its pull request made it fail."""
        return bool(self.flaked or self.met_the_breakage or self.lost_its_disk or self.vanished)

    @property
    def traceless(self):
        """Whether it is over, and Jenkins shows no build of any commit for it."""
        return not self.live and (self.vanished or not self.build or not self.commit)

    @property
    def failed_while_stopping(self):
        """Whether it failed after the bot's stop had reached it. Nothing tells which of the two ended it."""
        return self.state == "failure" and self.stopped_by_bot and bool(self.build.interruptions)

    @property
    def commit(self):
        """None where Jenkins never showed one. A queued item will build whatever the head is then."""
        if "SHA" in self.item.parameters:
            return self.item.parameters["SHA"]
        if self.live:
            return self.build.head if self.build else self.pull.head
        return self.build and self.build.revision

    @property
    def state(self):
        if self.live:
            return "pending"
        built = self.build and self.commit and not self.vanished
        return STATES.get(self.build.result, "error") if built else "error"


@dataclass
class Said:
    comment: object  # or a review
    pull: object
    login: str
    at: float
    verb: str  # run, cancel, approve, override, allow, accept (numbers), ask (only gets a reply) or chat
    jobs: tuple[str, ...] = ()
    only_failed: bool = False
    names_job: bool = False
    spent: bool = False  # it was dealt with before an earlier calm
    shown_at: float = math.inf  # of an override, in a status

    @property
    def by_committer(self):
        return self.login.startswith("committer")

    @property
    def taken_at(self):
        return min([self.shown_at, *(each.created_at for each in getattr(self.comment, "reactions", ()))])


@dataclass
class View:
    """A pull request's head and base, from some time on."""

    at: float = field(compare=False)
    head: object
    base: str
    tip: object


@dataclass
class Past:
    """Of one pull request."""

    moved_at: float = 0
    closed_until: float = 0
    rebased_at: float = 0
    rebase_read_at: float = 0  # until then the bot cannot tell which base a new build has
    occasions: list[float] = field(default_factory=list)  # its pushes, reopenings, new bases and labels
    labelled_at: float = math.inf  # since when it has the optional job's label
    was_labelled: bool = False
    missing_since: dict[str, float] = field(default_factory=dict)  # of the jobs that Jenkins lacks now
    unbuildable: set[str] = field(default_factory=set)  # jobs that Jenkins at some time had not indexed
    skippable: set[str] = field(default_factory=set)  # jobs that its changes at some time did not concern
    due_at: float = 0  # the last occasion
    was_ready: bool = False  # before it was a draft
    views: list[View] = field(default_factory=list)
    shown: list[tuple[float, View]] = field(default_factory=list)  # by a status that the bot set
    statuses: list[object] = field(default_factory=list)  # that the bot set in its turns


class Truth:
    def __init__(self, world, setup):
        self.world, self.setup = world, setup
        self.attempts, self.said, self.pasts = {}, [], defaultdict(Past)
        self.groups = {}  # by branch
        self.ejections = {}  # the last of each pull request, unless it was queued again
        self.quarantined_until = 0  # the flaky test
        self.breakage = None  # master's latest
        self.paused = {}  # since when, by job
        self.installed = defaultdict(float)  # by job: when it got a new pipeline, or left shadow mode
        self.shadow_until = self.renamed_at = 0

    def configure(self, setup):
        old, self.setup, now = self.setup, setup, self.world.clock.now
        if setup.shadow != old.shadow:
            self.shadow_until = math.inf if setup.shadow else now
        if setup.renamed != old.renamed:
            self.renamed_at = now
        for job in setup.jobs:
            if setup.pipeline(job) != old.pipeline(job) or old.shadow > setup.shadow:
                self.installed[job] = now
        self.attempts = {item: each for item, each in self.attempts.items() if self._is_configured(item)}

    def _is_configured(self, item):
        job = item.job.lineage[1]
        return job in (*self.setup.jobs, UMBRELLA) and item.job.lineage[:2] == self.setup.pipeline(job).split(
            "/"
        )

    def is_older_than(self, pull, job):
        """Whether the job came after the head, which is then owed nothing that nobody asks for."""
        return self.pasts[pull].due_at < self.installed[job]

    def replies(self, said):
        replies = self.world.comments(said.pull, "reply")
        return [
            each.body for each in replies if each.created_at >= said.at and f"@{said.login} " in each.body
        ]

    @property
    def pulls(self):
        return list(self.world.repo.pulls.values())

    @property
    def open_pulls(self):
        return [pull for pull in self.pulls if pull.state == "open"]

    @property
    def open_groups(self):
        return [group for group in self.groups.values() if group.state == "open"]

    def group_on(self, commit):
        return next((group for group in self.groups.values() if commit in group.heads), None)

    def statuses(self, pull):
        """Those on the head of a pull request or a group, by context."""
        return {status.context: status for status in self.world.repo.latest_statuses(pull.head)}

    @property
    def live(self):
        return [attempt for attempt in self.attempts.values() if attempt.live]

    def add(self, item):
        """Returns None for what is not a pull request's or a group's build of a job or the umbrella."""
        self._follow_the_queue()
        job = item.job.lineage[1]
        pull = item.job.pull or self.world.repo.pulls.get(int(item.parameters.get("PULL", 0)))
        pull = pull or self.groups.get(item.job.branch) or self.group_on(item.parameters.get("SHA"))
        if pull and self._is_configured(item):
            return self.attempts.setdefault(item, Attempt(item, pull, job))
        return None

    def of(self, pull, job):
        """Oldest first."""
        found = [each for each in self.attempts.values() if each.pull is pull and each.job == job]
        return sorted(found, key=lambda each: (each.item.left_at or math.inf, each.item.since))

    def linked(self, url):
        match = re.search(r"/jenkins/((?:job/[^/]+/)+\d+/)", url or "")
        builds = (each for each in self.attempts.values() if each.build)
        return next((each for each in builds if match and each.build.path == match[1]), None)

    def commands(self, pull, job, verb):
        return [said for said in self.said if said.pull is pull and said.verb == verb and job in said.jobs]

    def has_old_base(self, attempt):
        if "TARGET" in attempt.item.parameters:
            return attempt.item.parameters["TARGET"] != attempt.pull.base
        if attempt.build and attempt.build.base and (attempt.live or attempt.build.revision):
            return attempt.build.base != attempt.pull.base
        return (attempt.item.left_at or math.inf) < self.pasts[attempt.pull].rebased_at

    def missed_the_base(self, attempt):
        """Whether Jenkins built a former base, because it was down when that changed."""
        build, views = attempt.build, self.pasts[attempt.pull].views
        then = [view.base for view in views if build and view.at <= build.started_at]
        return bool(then and build.base) and build.base != then[-1]

    def was_misled(self, attempt):
        return attempt.astray or self.missed_the_base(attempt)

    def is_wanted(self, attempt):
        pull = attempt.pull
        return pull.state == "open" and attempt.commit == pull.head and not self.has_old_base(attempt)

    def take_note(self):
        """Of what is true now and may not be later."""
        self._follow_the_queue()
        for pull in (*self.pulls, *self.open_groups):
            git, views = self.world.repo.git, self.pasts[pull].views
            view = View(self.world.clock.now, git.commits[pull.head], pull.base, git.resolve(pull.base))
            if [view] != views[-1:]:
                views.append(view)
        live = self.live
        for attempt in live:
            rivals = [each for each in live if (each.pull, each.job) == (attempt.pull, attempt.job)]
            attempt.dispensable |= (
                not self.is_wanted(attempt)
                or sum(map(self.is_wanted, rivals)) > 1
                or attempt.item.since <= self.pasts[attempt.pull].rebase_read_at
                or self._may_lack_approval(attempt)
                or self._was_asked_for_another_head(attempt)
            )
            attempt.sick |= bool(attempt.build and attempt.build.result not in (None, "SUCCESS"))
        for pull in self.open_pulls:
            for job in self.setup.jobs:
                if is_skippable(self.setup, self.pasts[pull].views[-1], job):
                    self.pasts[pull].skippable.add(job)
                found = self.world.jenkins.find(self.setup.path(pull, job))
                misled = sum(map(self.was_misled, self.of(pull, job))) >= MOST_TRIES
                if self._is_missing_for_long(pull, job, found is None or found.orphaned) or misled:
                    self.pasts[pull].unbuildable.add(job)

    def _is_missing_for_long(self, pull, job, is_missing):
        now, missing_since = self.world.clock.now, self.pasts[pull].missing_since
        since = missing_since.setdefault(job, now) if is_missing else missing_since.pop(job, now)
        return now - since > INDEXES_WITHIN

    def _follow_the_queue(self):
        now, queued = self.world.github.timeline.now(), set()
        for base, queue in self.world.repo.queues.items():
            for index, entry in enumerate(queue):
                group = self.groups.setdefault(entry.branch, Group(entry.branch, entry.pull, base))
                queued.add(group)
                if group.head != entry.head or group.state == "closed":
                    self.pasts[group].occasions += [now] * bool(group.head)
                    self.pasts[group].moved_at = now
                    group.head, group.state = entry.head, "open"
                    group.members = tuple(each.pull for each in queue[: index + 1])
                    group.heads.add(entry.head)
        for group in set(self.open_groups) - queued:
            group.state, group.closed_at = "closed", now

    def _was_asked_for_another_head(self, attempt):
        """Where the author may not run CI, a push does not inherit a committer's command that is queued."""
        pushed = attempt.item.since < self.pasts[attempt.pull].moved_at <= (attempt.item.left_at or math.inf)
        asked = self.commands(attempt.pull, attempt.job, "run")
        return bool(attempt.by_bot and pushed and asked and not self.setup.authors_may_run)

    def _may_lack_approval(self, attempt):
        pull, job = attempt.pull, attempt.job
        if not self.setup.is_gated(pull, job):
            return False
        withdrawn = any(said.by_committer and not said.spent for said in self.commands(pull, job, "cancel"))
        if attempt.by_bot and self.pasts[pull].moved_at < attempt.item.since and not withdrawn:
            return False
        return not is_surely_approved(self, pull, job)

    def results(self, pull, job, commit, before=math.inf):
        """The states that the job's newest attempt on the commit can be said to have; None for no attempt."""
        attempts = list(self.newest(pull, job, commit, before))
        states = {attempt and attempt.state for attempt in attempts}
        return states | {"error" for attempt in attempts if attempt and attempt.failed_while_stopping}

    def newest(self, pull, job, commit, before=math.inf):
        """Yields each attempt that can be said to be the job's newest on the commit, and None for none.

        There are several only where the design leaves a choice, or Jenkins has kept no trace.
        """
        past = self.pasts[pull]
        for attempt in reversed(self.of(pull, job)):
            if attempt.item.since >= before or attempt.commit not in (commit, None):
                continue
            if past.rebased_at < before and self.has_old_base(attempt):
                continue
            yield attempt
            traceless = attempt.traceless
            if not (
                (traceless and not (attempt.shown and attempt.commit))
                or (attempt.dispensable and (attempt.stopped_by_bot or attempt.live or traceless))
                or (traceless and max(past.moved_at, past.closed_until) >= attempt.ended_at)
                or attempt.item.since <= past.rebase_read_at
                or (attempt.live and past.moved_at >= before)
            ):
                return
        yield None
