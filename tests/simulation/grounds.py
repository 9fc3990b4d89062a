"""What a green or a start may rest on besides a build: the changed files, and people's decisions.

`since` is the beginning of the bot's turn, which cannot know what came later. Left out, it means now.
"""

import math

from bot.sandbox.github.git import merge_base
from tests.simulation import archived, flaky
from tests.simulation.merge_queue import Group
from tests.simulation.setups import PINS, STALE_AFTER, WATCHED

UNSEEN = "cannot tell that it was there"
IN_ONE_MOMENT = 2  # GitHub counts whole seconds


def pin(commit):
    return int(commit.files[PINS].partition(b".")[2])


def is_downgrade(view):
    fork = merge_base(view.tip, view.head)
    return pin(view.head) != pin(fork) and pin(view.head) < pin(view.tip)


def is_skippable(setup, view, job):
    old, new = merge_base(view.tip, view.head).files, view.head.files
    changed = [path for path in {*old, *new} if old.get(path) != new.get(path)]
    return job in setup.with_paths and changed and not any(path.startswith(WATCHED) for path in changed)


def views(truth, pull, since=math.inf):
    """The pull request as a turn may take it. A move of the base branch is found in the sweep's own time."""
    seen = truth.pasts[pull].views
    if since == math.inf:
        return seen[-1:]
    first = max((index for index, view in enumerate(seen) if view.at < since), default=0)
    while first and (seen[first - 1].head, seen[first - 1].base) == (seen[first].head, seen[first].base):
        first -= 1
    return seen[first:]


def decisions(truth, pull, view, verbs, of_the_base=False):
    """Committers' comments that were written after this head came, unless the bot has shown another since."""
    past = truth.pasts[pull]

    def is_alike(other):
        return other.head is view.head and (other.base == view.base or not of_the_base)

    for said in truth.said:
        if said.pull is pull and said.verb in verbs and said.by_committer:
            came = [each.at for each in past.views if is_alike(each) and each.at < said.at]
            if came and all(is_alike(shown) for at, shown in past.shown if at > came[-1]):
                yield said


def must_cover(truth, said):
    """Whether the bot had shown this head well before the comment, and has had no cause for doubt since."""
    past = truth.pasts[said.pull]
    changed_at = max(past.due_at, truth.shadow_until)
    return any(changed_at < at < said.at - IN_ONE_MOMENT for at, _ in past.shown)


def may_be_approved(truth, pull, job, since=math.inf):
    return not truth.setup.is_gated(pull, job) or any(
        any(decisions(truth, pull, view, ("approve", "run"))) for view in views(truth, pull, since)
    )


def is_surely_approved(truth, pull, job):
    if not truth.setup.is_gated(pull, job):
        return True
    past, cancels = truth.pasts[pull], truth.commands(pull, job, "cancel")
    return not any(said.by_committer and not said.spent for said in cancels) and any(
        said.taken_at < math.inf
        and said.at > max([past.moved_at, *(each.at for each in cancels if each.by_committer)])
        and (said.verb == "approve" or must_cover(truth, said))
        and UNSEEN not in "".join(truth.replies(said))
        for said in decisions(truth, pull, past.views[-1], ("approve", "run"))
    )


def overrides(truth, pull, job, view, since=math.inf):
    """Those that no new build has ended."""

    def ends(attempt, said):
        known = attempt.shown_at < since and attempt.commit == view.head.sha
        if known and attempt.item.since > said.at + IN_ONE_MOMENT:
            return True
        return since == math.inf and attempt.item.since > said.taken_at and not attempt.traceless

    return [
        said
        for said in decisions(truth, pull, view, ("override",), of_the_base=True)
        if job in said.jobs and not any(ends(attempt, said) for attempt in truth.of(pull, job))
    ]


def dependency_states(truth, pull, view):
    if not is_downgrade(view):
        return {"success"}
    if isinstance(pull, Group):
        return {"failure", "success"} if _has_decision(truth, pull, "allow") else {"failure"}
    allowed = (
        said for said in truth.said if said.pull is pull and said.verb == "allow" and said.by_committer
    )
    earlier = truth.pasts[pull].views
    # An acceptance names a version, and outlasts the pushes that keep it.
    accepted = any(
        pin(other.head) == pin(view.head) and other.at < said.at and _stood_until(truth, pull, other, said)
        for said in allowed
        for other in earlier
    )
    return {"failure", "success"} if accepted else {"failure"}


def _has_decision(truth, pull, verb):
    """Whether a committer has ever said so, on this pull request or on one that the group holds."""
    pulls = pull.members if isinstance(pull, Group) else (pull,)
    return any(said.pull in pulls and said.verb == verb and said.by_committer for said in truth.said)


def numbers_may_pass(truth, pull, view, since=math.inf):
    job = truth.setup.jobs[0]
    if excuses(truth, pull, job, view, since) or _has_decision(truth, pull, "accept"):
        return True
    has_ended = truth.results(pull, job, view.head.sha, since) & {"success", "failure"}
    return bool(has_ended) and not (archived.is_bad(view.head) and view.base == archived.BUILT_BASE)


def is_surely_asked_for(truth, pull, job, view, since=math.inf):
    """Whether an optional job counts: it has its label, or the bot was the first to build this commit."""
    if isinstance(pull, Group) or truth.is_older_than(pull, job):
        return False
    built = [each for each in truth.of(pull, job) if each.commit == view.head.sha and each.item.since < since]
    return truth.pasts[pull].labelled_at < since or any(each.by_bot and each.shown for each in built[:1])


def may_be_asked_for(truth, pull, job):
    return truth.pasts[pull].was_labelled or bool(truth.commands(pull, job, "run"))


def may_be_stale(truth, pull, job):
    """Whether a pass or an override is old enough, and the base has ever moved."""
    if not truth.setup.stale or isinstance(pull, Group):
        return False
    times = [each.ended_at for each in truth.of(pull, job) if each.commit == pull.head and not each.live]
    times += [said.at for said in truth.commands(pull, job, "override")]
    is_old = truth.world.clock.now > min(times, default=math.inf) + STALE_AFTER - IN_ONE_MOMENT
    return is_old and len({view.tip.sha for view in truth.pasts[pull].views}) > 1


def is_surely_stale(truth, pull, job):
    """Whether every build of the head is old and merged another tip, and nobody overrode the job."""
    if not may_be_stale(truth, pull, job) or truth.commands(pull, job, "override"):
        return False
    tip, old_before = truth.pasts[pull].views[-1].tip.sha, truth.world.clock.now - STALE_AFTER - IN_ONE_MOMENT
    return truth.results(pull, job, pull.head) == {"success"} and all(
        _green_since(truth, each) < old_before and each.build.target not in (None, tip)
        for each in truth.of(pull, job)
        if each.commit == pull.head and each.state == "success"
    )


def _green_since(truth, attempt):
    """Returns when a pass was first shown, which trouble can put off, or else when it ended."""
    greens = (each for each in truth.world.repo.statuses.get(attempt.commit, ()) if each.state == "success")
    times = (each.created_at for each in greens if truth.linked(each.target_url) is attempt)
    return min(times, default=attempt.ended_at)


def _stood_until(truth, pull, view, said):
    """Whether it was the head when the comment was written, or was so before and again afterwards."""
    past = truth.pasts[pull].views
    then = [each for each in past if each.at < said.at][-1]
    return then.head is view.head or any(each.head is view.head for each in past if each.at > said.at)


def passes_by_quarantine(truth, pull, job, view, since=math.inf):
    """Whether its newest build is complete but for a test that is quarantined, and that it leaves alone."""
    if job != flaky.JOB or truth.quarantined_until <= min(since, truth.world.clock.now):
        return False
    if view.base != flaky.BUILT_BASE or job in truth.setup.moved:
        return False
    alike = [each for each in truth.pasts[pull].views if each.head is view.head]
    if all(_changes(each, flaky.FILE) for each in alike):
        return False
    newest = filter(None, truth.newest(pull, job, view.head.sha, since))
    return any(each.flaked == flaky.COMPLETE and each.state == "failure" for each in newest)


def _changes(view, path):
    return merge_base(view.tip, view.head).files.get(path) != view.head.files.get(path)


def excuses(truth, pull, job, view, since=math.inf):
    """How the job may be green without a build that passed."""
    unbuilt = None in truth.results(pull, job, view.head.sha, since)
    found = {"Skipped"} if unbuilt and is_skippable(truth.setup, view, job) else set()
    found |= {flaky.CLAIM} if passes_by_quarantine(truth, pull, job, view, since) else set()
    return found | {f"Overridden by {said.login}" for said in overrides(truth, pull, job, view, since)}


def lacks(truth, pull, view, since=math.inf):
    """What keeps the overall status from being green."""
    setup = truth.setup
    jobs = [
        job
        for job in setup.jobs
        if not setup.is_optional(job) or is_surely_asked_for(truth, pull, job, view, since)
    ]
    missing = [
        job
        for job in jobs
        if "success" not in truth.results(pull, job, view.head.sha, since)
        and not excuses(truth, pull, job, view, since)
    ]
    if since == math.inf:
        missing += [job for job in jobs if is_surely_stale(truth, pull, job)]
    return missing + [check for check in setup.checks if not check_may_pass(truth, pull, check, view, since)]


def check_may_pass(truth, pull, check, view, since=math.inf):
    if check == "dependencies":
        return "success" in dependency_states(truth, pull, view)
    return numbers_may_pass(truth, pull, view, since)
