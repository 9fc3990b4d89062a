"""The promises that are judged at the moment of each write, by listening in on the stand-ins."""

import math
from collections import Counter

from bot.store.encoding import MEMORY
from tests.simulation import archived, breakage, grounds
from tests.simulation.bounds import GreenWatch, StartCount, excess_restarts
from tests.simulation.merge_queue import Group
from tests.simulation.setups import OVERALL, UMBRELLA
from tests.simulation.truth import BOT


class PromiseBroken(BaseException):
    """Ends the story, since a bot that starts builds without end would make it a very long one."""


class Referee:
    def __init__(self, truth):
        self.truth, self.world = truth, truth.world
        self.findings = []
        self.mishaps, self.triggers = Counter(), Counter()  # by pull request and job
        self._writes = 0
        jenkins, github = self.world.jenkins, self.world.github
        self._enqueue, jenkins.enqueue = jenkins.enqueue, self.enqueue
        self._abort, jenkins.abort = jenkins.abort, self.abort
        self._cancel, jenkins.cancel = jenkins.cancel, self.cancel
        self._set_status, github.set_status = github.set_status, self.set_status
        self.world.around_task = self.around_task
        self.world.at_rest = self.at_rest
        self.on_status = lambda status: None
        self._greens, self._starts = GreenWatch(truth), StartCount(truth)

    def broken(self, promise, text):
        self.findings.append(f"{promise}: {text}")
        self.world.tell(f"!! {promise}: {text}")

    @property
    def turn_began_at(self):
        """The bot cannot be blamed for what happened since."""
        return self.world.tasks[-1].began_at

    def watching(self, render):
        """Wraps the stage that must change nothing."""

        def watched(turn, *details):
            before = MEMORY.dump(turn.memory)
            rendering = render(turn, *details)
            if MEMORY.dump(turn.memory) != before:
                self.broken("rendering changes nothing", f"the memory of #{turn.pull.number} differs")
            return rendering

        return watched

    def around_task(self, task):
        if task is None and self.findings:
            raise PromiseBroken
        self.truth.take_note()
        if task and self.truth.setup.shadow and self.world.writes() > self._writes:
            self.broken("no harm", "the bot wrote in shadow mode")
        if task is None and self.truth.setup.shadow:
            self._writes = self.world.writes()
        if task and task.read_pull:
            past = self.truth.pasts[self.world.repo.pulls[task.number]]
            if past.rebase_read_at == math.inf and past.rebased_at < task.began_at:
                past.rebase_read_at = self.world.clock.now

    def at_rest(self, until):
        self.truth.take_note()
        for text in self._greens.overdue(until) if not self.findings else ():
            self.broken("no false green", text)

    def enqueue(self, job, cause, *details, **options):
        item, folded = self._enqueue(job, cause, *details, **options)
        attempt = self.truth.add(item)
        if cause.user == BOT:
            self.world.tell(f"bot triggers {attempt or job.full_name}")
            self._judge_trigger(attempt, job)
            if attempt and not folded:
                attempt.by_bot = (
                    attempt.pull.head
                    == grounds.views(self.truth, attempt.pull, self.turn_began_at)[0].head.sha
                )
        elif attempt:
            if not folded:
                attempt.caller = cause.upstream
            self.world.tell(f"queued {attempt}: {cause.text}")
        self.truth.take_note()
        return item, folded

    def abort(self, build, by="operator", how="stop"):
        if by == BOT and build.building:
            self._judge_stop(build.item, how)
        self._abort(build, by, how)

    def cancel(self, item):
        request = self.world.jenkins.requests[-1]
        if request.took_effect is request.status is None and request.query.get("id") == str(item.id):
            self._judge_stop(item, "dequeue")
        self._cancel(item)

    def set_status(self, *details, **options):
        status = self._set_status(*details, **options)
        job, attempt = status.context.rpartition("/")[2], self.truth.linked(status.target_url)
        who = "bot" if status.creator.login == BOT else "pipeline"
        shown = f"{job} on {status.sha[:7]} to {status.state}"
        self.world.tell(f"{who} sets {shown}: {status.description} ({attempt or 'no build'})")
        self.on_status(status)
        if who != "bot":
            return status
        pull = self.world.repo.pulls.get(self.world.tasks[-1].number) or self.truth.group_on(status.sha)
        now = self.world.clock.now
        if isinstance(pull, Group) and attempt and status.state in ("failure", "error"):
            self._judge_ejection(attempt)
        past = self.truth.pasts[pull]
        past.statuses.append(status)
        if status.sha == pull.head and max(past.moved_at, past.rebased_at) < self.turn_began_at:
            past.shown.append((now, past.views[-1]))
        if attempt:
            attempt.shown_at = min(attempt.shown_at, now)
        for said in self.truth.said:
            if status.description.startswith(f"Overridden by {said.login}:"):
                said.shown_at = min(said.shown_at, now)
        if status.description.startswith(breakage.CLAIM):
            self._judge_freeze(status, pull)
        if status.state == "success" and "/jenkins/" in (status.target_url or ""):
            self._judge_green(status, job, attempt)
        elif status.state == "success" and not self._has_grounds(status, job, pull):
            self.broken("no false green", f"{job} on {status.sha[:7]} has no grounds: {status.description}")
        return status

    def _has_grounds(self, status, job, pull):
        truth, since = self.truth, self.turn_began_at
        views = [view for view in grounds.views(truth, pull, since) if view.head.sha == status.sha]
        if status.context == OVERALL:
            return any(not grounds.lacks(truth, pull, view, since) for view in views)
        if job in truth.setup.checks:
            return any(grounds.check_may_pass(truth, pull, job, view, since) for view in views)
        claim = status.description.partition(":")[0]
        return any(claim in grounds.excuses(truth, pull, job, view, since) for view in views)

    def _judge_green(self, status, job, attempt):
        if attempt is None or (attempt.job, attempt.commit, attempt.state) != (job, status.sha, "success"):
            self.broken("no false green", f"{job} on {status.sha[:7]} rests on {attempt}, which is no pass")
        elif "success" not in self.truth.results(attempt.pull, job, status.sha, self.turn_began_at):
            self.broken("no false green", f"{attempt} is not the newest attempt against this base")

    def _judge_freeze(self, status, pull):
        """The bot may not have seen a repair yet, so whether a freeze ends is judged when the faults do."""
        if isinstance(pull, Group):
            self.broken("no harm", f"the bot freezes the merge group #{pull.number}")
        elif self.truth.breakage is None or (status.context, status.state) != (OVERALL, "pending"):
            self.broken("no false blame", f"nothing calls for this freeze of #{pull.number}")

    def _judge_ejection(self, attempt):
        builds = [each for each in self.truth.of(attempt.pull, attempt.job) if each.commit == attempt.commit]
        if attempt.lost_its_disk and not attempt.vanished and len(builds) <= self.truth.setup.retries:
            self.broken("no harm", f"the bot ejects for {attempt}, which it should run again")

    def _judge_trigger(self, attempt, job):
        if attempt is None or attempt.job == UMBRELLA:
            return self.broken("no harm", f"the bot started {job.full_name}")
        truth, pull, key = self.truth, attempt.pull, (attempt.pull, attempt.job)
        past = truth.pasts[pull]
        # Only a webhook, which may be late, tells of the end of a group whose branch stays.
        ended = pull.pull if isinstance(pull, Group) and truth.setup.leaves_branches else pull
        if ended.state == "closed" and ended.closed_at < self.turn_began_at:
            self.broken("no harm", f"the bot started {attempt}, which is closed")
        for other in truth.of(*key) if past.moved_at < self.turn_began_at else ():
            if other.live and truth.is_wanted(other) and other.item.since < self.turn_began_at:
                self.broken("nothing twice", f"the bot started {attempt} beside {other}")
        if not grounds.may_be_approved(truth, *key, self.turn_began_at):
            self.broken("no harm", f"the bot started {attempt}, which is not approved")
        if truth.paused.get(attempt.job, math.inf) < self.turn_began_at:
            self.broken("no harm", f"the bot started {attempt}, which is paused")
        if excess := self._starts.excess(*key):
            self.broken("nothing without end", excess)
        self.triggers[key] += 1
        if self.triggers[key] > self._reasons_to_start(*key):
            self.broken("nothing twice", f"nothing called for {attempt}")
        return None

    def _reasons_to_start(self, pull, job):
        setup, past = self.truth.setup, self.truth.pasts[pull]
        never_ready = pull.draft and not past.was_ready and not setup.drafts
        occasions = 1 + len(past.occasions) + (job in setup.moved)
        commands = len(self.truth.commands(pull, job, "run"))
        # A command is carried over each push or new base that overtakes its build.
        by_itself = setup.start != "comment" or isinstance(pull, Group)
        by_itself = past.was_labelled if setup.is_optional(job) else by_itself
        pushes = occasions if by_itself and not never_ready else occasions - 1 if commands else 0
        misled = sum(map(self.truth.was_misled, self.truth.of(pull, job)))
        has_numbers = setup.numbers and job == setup.jobs[0]
        suspects = {(view.head.sha, view.base) for view in past.views if archived.is_bad(view.head)}
        return commands + pushes + misled + self.mishaps[pull, job] + (len(suspects) if has_numbers else 0)

    def _judge_stop(self, item, how):
        self.truth.take_note()
        attempt = self.truth.attempts.get(item)
        self.world.tell(f"bot sends {how} to {attempt or item.job.full_name}")
        if attempt is None:
            return self.broken("no harm", f"the bot stopped a build of {item.job.full_name}")
        job = self.truth.setup.jobs[0] if attempt.job == UMBRELLA else attempt.job
        cancelled = any(not said.spent for said in self.truth.commands(attempt.pull, job, "cancel"))
        # A push in mid-turn is folded into the queued duplicate that the bot has just resolved to remove.
        attempt.dispensable |= self.truth.pasts[attempt.pull].moved_at >= self.turn_began_at
        if not (attempt.dispensable or attempt.sick or cancelled):
            self.broken("no harm", f"the bot stopped {attempt}, which was healthy and wanted")
        attempt.stopped_by_bot = True
        if excess := excess_restarts(self.truth, attempt):
            self.broken("nothing without end", excess)
        if attempt.build and (awaited := self.truth.attempts.get(attempt.build.downstream)):
            awaited.stopped_by_bot = True
            awaited.dispensable |= attempt.dispensable
        return None
