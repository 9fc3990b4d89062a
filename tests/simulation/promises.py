"""The promises that are judged once the faults have ended. Each check yields what it finds broken."""

import itertools
import math
import re
from collections import Counter

from tests import summaries
from tests.simulation import archived, breakage, grounds
from tests.simulation.merge_queue import Group
from tests.simulation.setups import LABEL, OVERALL, UMBRELLA, context_of
from tests.simulation.truth import BOT

REPLIES_PER_PULL = 3
LOST = "Stalled, lost"  # such a build may leave nothing to link
MILDEST_FIRST = [None, "success", "pending", "error", "failure"]
HARMLESS_WRITES = re.compile(
    r"POST .*/(statuses/\w+|issues/\d+/comments|issues/comments/\d+/reactions)|PATCH .*/issues/comments/\d+"
    r"|POST .*/issues/\d+/labels|DELETE .*/issues/\d+/labels/pr-[a-z-]+"
    r"|POST /jenkins/(queue/cancelItem|.*/(PR-\d+/build|buildWithParameters|\d+/(stop|term|kill)))"
    r"|POST /jenkins/.*/gh-readonly-queue[^/]+/build"
)


def statuses_equal_the_truth(truth):
    for pull, job in itertools.product(truth.open_pulls, truth.setup.jobs):
        if mismatch := _mismatch(truth, pull, job):
            yield f"#{pull.number} {job} shows {mismatch}"


def wrong_greens(truth):
    """Yields each open pull request or group with each of its contexts that is green without grounds."""
    jobs = {context_of(job): job for job in truth.setup.jobs}
    for pull in (*truth.open_pulls, *truth.open_groups):
        (view,) = grounds.views(truth, pull)
        for context, status in truth.statuses(pull).items():
            if status.state != "success":
                continue
            if context == OVERALL:
                is_wrong = truth.setup.overall and (
                    grounds.lacks(truth, pull, view) or _must_be_frozen(truth, pull)
                )
            elif context in truth.setup.checks:
                is_wrong = not grounds.check_may_pass(truth, pull, context, view)
            elif isinstance(pull, Group):
                is_wrong = jobs[context] in grounds.lacks(truth, pull, view)
            else:
                is_wrong = _mismatch(truth, pull, jobs[context])
            if is_wrong:
                yield pull, context


def numbers_equal_the_truth(truth):
    check, job = truth.setup.numbers, truth.setup.jobs[0]
    for pull in (*truth.open_pulls, *truth.open_groups) if check else ():
        (view,), status = grounds.views(truth, pull), truth.statuses(pull).get(check)
        shown = status and status.state
        is_innocent = view.base == archived.BUILT_BASE and not archived.is_bad(view.head)
        is_alone = not _has_twin(truth, pull) and not _is_unmet(truth, pull)
        if shown == "success" and not grounds.numbers_may_pass(truth, pull, view):
            yield f"#{pull.number} shows success"
        elif shown != "success" and is_innocent and is_alone and _states(truth, pull, job) == {"success"}:
            yield f"#{pull.number} shows {shown}, though its numbers are the base's"


def labels_equal_the_statuses(truth):
    for pull in truth.open_pulls if truth.setup.state_labels else ():
        if _has_twin(truth, pull) or _is_unmet(truth, pull):
            continue
        shown = [name for name in truth.world.github.labels(pull) if name != LABEL]
        right = sorted(_state_labels(truth, pull))
        if len(shown) != 1 or shown[0] not in right:
            yield f"#{pull.number} has {shown}, not {' or '.join(right)}"


def the_summary_equals_the_statuses(truth):
    """A twin's statuses show the worse of two results, and shadow mode leaves a summary as it was."""
    for pull in truth.open_pulls:
        if _has_twin(truth, pull) or _is_unmet(truth, pull):
            continue
        statuses = {
            context: status
            for context, status in truth.statuses(pull).items()
            if context != OVERALL and not _is_left_by_a_twin(truth, pull, status)
        }
        for comment in truth.world.comments(pull, "summary"):
            body = comment.body.replace("-renamed`", "`")  # such a job keeps its context
            for text in summaries.contradictions(body, pull.head, statuses):
                yield f"#{pull.number}: {text}"


def the_queue_moves(truth):
    """Each job of a group is green or on its way there, and each ejection is explained."""
    setup = truth.setup
    for group in truth.open_groups:
        shown = {context: status.state for context, status in truth.statuses(group).items()}
        passed = {job for job in setup.jobs if shown.get(context_of(job)) == "success"}
        live = {each.job for each in truth.live if each.pull is group}
        for job in set(setup.required_jobs) - passed - live:
            if UMBRELLA not in live and passed.issuperset(setup.needs_of(job)):
                yield f"#{group.number} {job} shows {shown.get(context_of(job))}, and nothing runs"
        if not live and set(map(shown.get, setup.required_contexts)) != {"success"}:
            yield f"#{group.number} is left with {shown}"
    for pull, ejection in truth.ejections.items():
        statuses = truth.world.repo.statuses.get(ejection.head, ())
        was_followed = any(each.creator.login == BOT and each.created_at < ejection.at for each in statuses)
        is_excused = truth.pasts[pull].closed_until > ejection.at or truth.shadow_until > ejection.at
        is_explained = any(ejection.head[:7] in each.body for each in truth.world.comments(pull, "queue"))
        if was_followed and not is_excused and not is_explained:
            yield f"#{pull.number} is not told why {ejection.head[:7]} was ejected"


def dependencies_equal_the_truth(truth):
    for pull in truth.open_pulls:
        sharing = [_dependency_states(truth, other) for other in truth.open_pulls if other.head == pull.head]
        right = {max(states, key=MILDEST_FIRST.index) for states in itertools.product(*sharing)}
        status = truth.world.status(pull, "dependencies")
        if (shown := status and status.state) not in right:
            yield f"#{pull.number} shows {shown}, not {' or '.join(sorted(map(str, right)))}"


def the_overall_status_equals_the_truth(truth):
    for pull in truth.open_pulls:
        statuses = truth.world.github.statuses(pull)
        overall = statuses.pop(OVERALL, None)
        shown, others = overall and overall.state, [status.state for status in statuses.values()]
        sharing = [each for each in truth.open_pulls if each.head == pull.head]
        lacks = [name for each in sharing for name in grounds.lacks(truth, each, *grounds.views(truth, each))]
        if not truth.setup.overall:
            # On a commit that returns, the bot cannot know a context that it no longer has.
            arrived_at = max(truth.pasts[pull].moved_at, pull.created_at)
            if overall not in truth.pasts[pull].statuses:  # another's, left there while this one was closed
                arrived_at = max(arrived_at, truth.pasts[pull].closed_until)
            is_anothers = shown == "pending" and _shared_its_head(truth, pull) and not _has_twin(truth, pull)
            if shown not in (None, "error") and overall.created_at > arrived_at and not is_anothers:
                yield f"#{pull.number} still shows {shown}"
        elif shown == "success" and lacks:
            yield f"#{pull.number} is green without {lacks}"
        elif shown == "success" and _must_be_frozen(truth, pull):
            yield f"#{pull.number} is green on a broken base"
        elif shown == "pending" and overall.description.startswith(breakage.CLAIM):
            held = [each for each in sharing if breakage.may_be_frozen(truth, each)]
            if all(breakage.is_surely_the_repair(truth, each) for each in held):
                yield f"#{pull.number} is frozen, though {'it is the repair' if held else 'its base is not'}"
        elif shown != "success" and not any(_is_unmet(truth, each) for each in sharing):
            awaited = [
                context_of(job)
                for job in truth.setup.jobs
                if not truth.setup.is_optional(job)
                or any(grounds.may_be_asked_for(truth, each, job) for each in sharing)
            ]
            is_whole = statuses.keys() >= {*awaited, *truth.setup.checks}
            is_due = is_whole and set(others) == {"success"} and not lacks
            yield from [f"#{pull.number} shows {shown} beside {others}"] * (is_due or shown is None)


def nothing_lost(truth):
    for said in _heard(truth):
        refused = grounds.UNSEEN in "".join(truth.replies(said))
        if refused and grounds.must_cover(truth, said):
            yield f"{said.login}'s comment {said.comment.id} is refused, though it came after the head"
        for job in said.jobs if said.verb == "run" and not said.only_failed else ():
            if not (_had_its_build(truth, said, job) or _was_overtaken(truth, said, job)):
                yield f"#{said.pull.number} {job} never ran for {said.login}'s comment {said.comment.id}"
    for pull, job in itertools.product(truth.open_pulls, truth.setup.jobs):
        if not _states(truth, pull, job):
            yield f"#{pull.number} {job} is due, and never ran"
    for attempt in truth.live:
        for said in truth.commands(attempt.pull, attempt.job, "cancel"):
            ended = _later_words(truth, said, attempt.job) or _began_afresh(truth, said, attempt)
            ended = ended or _was_renamed(truth, said)
            if attempt.item.since < said.at and said in _heard(truth) and not ended:
                yield f"{attempt} outlives {said.login}'s comment {said.comment.id}"
    for attempt in truth.live:
        if attempt.hung and not _is_left_alone(truth, attempt):
            yield f"{attempt} still hangs"


def nothing_twice(truth):
    live = Counter((attempt.pull.number, attempt.job) for attempt in truth.live if attempt.job != UMBRELLA)
    yield from (
        f"#{number} {job} has {count} live builds" for (number, job), count in live.items() if count > 1
    )
    yield from (f"{each} is outdated, and still live" for each in truth.live if not truth.is_wanted(each))
    for pull in truth.pulls:
        markers = Counter(each.body.partition("\n")[0] for each in truth.world.github.comments(pull, BOT))
        yield from (f"#{pull.number} has {marker} twice" for marker, count in markers.items() if count > 1)


def every_command_has_an_outcome(truth):
    for said in _heard(truth):
        replies = len(truth.replies(said))
        name = f"{said.login}'s comment {said.comment.id} on #{said.pull.number}"
        if said.verb in ("ask", "chat") and replies != (said.verb == "ask"):
            yield f"{name} has {replies} replies"
        # A review cannot be reacted to: its outcome is the status.
        elif said.verb not in ("ask", "chat") and not (replies or getattr(said.comment, "reactions", True)):
            yield f"{name} has neither a reaction nor a reply"


def no_harm(truth):
    for attempt in truth.live:
        if not grounds.may_be_approved(truth, attempt.pull, attempt.job):
            yield f"{attempt} is not approved, and still live"
    for request in (*truth.world.github.requests, *truth.world.jenkins.requests):
        if request.method != "GET" and not HARMLESS_WRITES.fullmatch(f"{request.method} {request.path}"):
            yield f"the bot sent {request.method} {request.path}"


CHECKS = (
    statuses_equal_the_truth,
    dependencies_equal_the_truth,
    numbers_equal_the_truth,
    the_overall_status_equals_the_truth,
    labels_equal_the_statuses,
    the_summary_equals_the_statuses,
    the_queue_moves,
    nothing_lost,
    nothing_twice,
    every_command_has_an_outcome,
    no_harm,
)


def findings(truth):
    return [f"{check.__name__.replace('_', ' ')}: {text}" for check in CHECKS for text in check(truth)]


def _mismatch(truth, pull, job):
    """Says what is wrong with the job's status, if anything."""
    sharing = [_states(truth, other, job) for other in truth.open_pulls if other.head == pull.head]
    right = {max(states, key=MILDEST_FIRST.index) for states in itertools.product(*sharing)}
    status = truth.statuses(pull).get(context_of(job))
    shown, attempt = status and status.state, status and truth.linked(status.target_url)
    if attempt and _may_stand(truth, pull, status, attempt, right):
        return ""
    if status and not attempt and None in right and _tells_of_anothers_queue_item(truth, pull, job, status):
        return ""
    if _is_from_before(truth, pull, job, status):
        return ""
    if shown not in right:
        return f"{shown}, not {' or '.join(sorted(map(str, right))) or 'a build that is owed'}"
    if attempt and (shown == "pending") != attempt.live:
        return f"{shown} for {attempt}, which is {attempt.state}"
    return ""


def _is_left_by_a_twin(truth, pull, status):
    """Whether it tells of another pull request's build of this commit."""
    attempt = truth.linked(status.target_url)
    return attempt is not None and attempt.pull is not pull


def _must_be_frozen(truth, pull):
    return truth.setup.freeze and breakage.is_surely_frozen(truth, pull)


def _has_twin(truth, pull):
    return any(other is not pull and other.head == pull.head for other in truth.open_pulls)


def _shared_its_head(truth, pull):
    """Whether another pull request may have left a pending status on its head."""
    others = (past for other, past in truth.pasts.items() if other is not pull)
    return any(view.head.sha == pull.head for past in others for view in past.views)


def _state_labels(truth, pull):
    """Yields the labels that fit the statuses shown, with and without an optional job that may count."""
    setup, statuses = truth.setup, truth.statuses(pull)
    required = [context for context in setup.required_contexts if context != OVERALL]
    optional = [context_of(job) for job in setup.jobs if setup.is_optional(job)]
    opinions = {each.user.login: each.state for each in pull.reviews if each.state != "commented"}
    for contexts, excused in itertools.product((required, required + optional), _excused(truth, statuses)):
        states = {statuses[each].state if each in statuses.keys() - excused else None for each in contexts}
        if pull.draft or states & {"failure", "error"}:
            yield "pr-work-in-progress"
        elif states != {"success"}:
            may_wait = not all(grounds.is_surely_approved(truth, pull, job) for job in setup.jobs)
            says_so = any("Needs approval" in (status.description or "") for status in statuses.values())
            if may_wait:
                yield "pr-awaiting-approval"
            if not (may_wait and says_so and not _shared_its_head(truth, pull)):
                yield "pr-awaiting-testing"
        elif "changes_requested" in opinions.values():
            yield "pr-awaiting-response"
        else:
            yield "pr-awaiting-merge" if opinions else "pr-awaiting-review"


def _excused(truth, statuses):
    """Returns the red contexts that must not make it work in progress, and those that need not."""
    must = set()
    may = set()
    for context, status in statuses.items():
        description = status.description or ""
        attempt = truth.linked(status.target_url)
        if status.state not in ("failure", "error"):
            continue
        if "also fails on" in description:
            must.add(context)
        if description.startswith(LOST) or (attempt and attempt.is_innocent):
            may.add(context)
    if truth.setup.numbers and context_of(truth.setup.jobs[0]) in must | may:
        may.add(truth.setup.numbers)  # it lacks the files of a build that broke off
    return must, may


def _states(truth, pull, job):
    """What this pull request alone could rightly show. Empty if the job is owed a build."""
    setup, states = truth.setup, truth.results(pull, job, pull.head)
    (view,) = grounds.views(truth, pull)
    excuses = grounds.excuses(truth, pull, job, view)
    if grounds.is_surely_stale(truth, pull, job):
        states = {"pending"}
    elif grounds.may_be_stale(truth, pull, job) and ("success" in states or excuses):
        states.add("pending")
    if "Skipped" in excuses and not truth.commands(pull, job, "run") + truth.commands(pull, job, "cancel"):
        states = states - {None} | ({None} if _is_unmet(truth, pull) else set())
        return states | {"success"}
    if None in states:
        states.remove(None)
        if setup.is_optional(job):
            starts_by_itself = truth.pasts[pull].labelled_at < math.inf
        else:
            starts_by_itself = setup.start != "comment" or isinstance(pull, Group)
        unowed = not starts_by_itself or truth.is_older_than(pull, job) or (pull.draft and not setup.drafts)
        held = any(truth.results(pull, need, pull.head) != {"success"} for need in setup.needs_of(job))
        held |= any(each.pull is pull and each.job == UMBRELLA for each in truth.live)
        held |= not grounds.is_surely_approved(truth, pull, job)
        states |= {None, "pending"} if unowed else {"pending"} if held else set()
        states |= {"error"} if truth.commands(pull, job, "cancel") else set()
    states |= {"success"} if excuses else set()
    return states | ({"error"} if job in truth.pasts[pull].unbuildable else set())


def _dependency_states(truth, pull):
    states = grounds.dependency_states(truth, pull, *grounds.views(truth, pull))
    return states | ({None} if _is_unmet(truth, pull) else set())


def _is_unmet(truth, pull):
    """Whether its head came before the bot went live, which then posts nothing new on it."""
    return truth.pasts[pull].due_at < truth.shadow_until and not isinstance(pull, Group)


def _heard(truth):
    """Shadow mode answers nothing, and drops what it finds waiting."""
    return [said for said in truth.said if said.at > truth.shadow_until + 1]


def _is_left_alone(truth, attempt):
    """A build from before the bot, on a head from before the bot."""
    began_at = attempt.build.started_at if attempt.build else math.inf
    return truth.is_older_than(attempt.pull, attempt.job) and began_at < truth.installed[attempt.job]


def _is_from_before(truth, pull, job, status):
    """The bot need not report such builds. What it has written itself, it must keep true."""
    attempts = [each for each in truth.of(pull, job) if each.commit == pull.head]
    written = any(each.context.endswith(f"/{job}") and each.creator.login == BOT for each in [status] if each)
    old = truth.is_older_than(pull, job) and all(
        each.build and _is_left_alone(truth, each) for each in attempts
    )
    return old and not written


def _may_stand(truth, pull, status, attempt, right):
    """The statuses of others that the design says to leave."""
    if attempt.pull.state == "closed" or attempt.pull.head != pull.head:
        # With nothing of its own to say, the bot leaves what another pull request's build left on the commit.
        true = status.state == attempt.state or (status.state, attempt.state) == ("failure", "error")
        return attempt.pull is not pull and None in right and true
    if status.creator.login == BOT:
        return False
    later = [each for each in truth.of(attempt.pull, attempt.job) if each.item.since > attempt.item.since]
    forgotten = attempt.vanished and not attempt.shown and not any(e.commit == pull.head for e in later)
    return forgotten or (attempt.live and attempt.build.winding_up and "pending" in right)


def _tells_of_anothers_queue_item(truth, pull, job, status):
    """Whether a pull request that has gone left it for a build that never began, so that it links none."""
    gone = [each for each in truth.pulls if each is not pull and status in truth.pasts[each].statuses]
    gone = [each for each in gone if each.state == "closed" or each.head != pull.head]
    attempts = [attempt for each in gone for attempt in truth.of(each, job)]
    return status.state == "error" and any(not each.live and not each.build for each in attempts)


def _had_its_build(truth, said, job):
    return any(
        attempt.ended_at >= said.at and (attempt.dispensable or attempt.hung or not attempt.stopped_by_bot)
        for attempt in truth.of(said.pull, job)
    )


def _was_overtaken(truth, said, job):
    past, replies = truth.pasts[said.pull], "".join(truth.replies(said))
    if _may_be_past_the_cap(truth, said):
        replies = "The head moved; is not approved; I could not start"
    return (
        past.closed_until >= said.at
        or _later_words(truth, said, job)
        or ("The head moved" in replies and past.moved_at and not truth.setup.authors_may_run)
        or (
            truth.setup.is_gated(said.pull, job)
            and ("is not approved" in replies or grounds.UNSEEN in replies)
            and _may_be_refused(truth, said, job)
        )
        or _was_renamed(truth, said)
        or (said.at < truth.installed[job] and job in truth.setup.moved)
        or (not said.names_job and job in past.skippable)
        or ("I could not start" in replies and job in past.unbuildable)
    )


def _was_renamed(truth, said):
    """A name that is gone by the time the comment is read gets a reply."""
    is_answered = truth.replies(said) or _may_be_past_the_cap(truth, said)
    return said.names_job and said.at < truth.renamed_at and is_answered


def _may_be_past_the_cap(truth, said):
    """Whether its writer has had so many replies there that it may have got a reaction in place of one."""
    replies = truth.world.comments(said.pull, "reply")
    return sum(f"@{said.login} " in each.body for each in replies) >= REPLIES_PER_PULL


def _may_be_refused(truth, said, job):
    """A committer's own `run ci` approves, unless a push or a committer's cancel comes between."""
    cancelled = any(each.by_committer for each in truth.commands(said.pull, job, "cancel"))
    return cancelled or not (said.by_committer and grounds.must_cover(truth, said))


def _later_words(truth, said, job):
    """The commands that are judged in its place."""
    later = (each for each in truth.said if each.pull is said.pull and each.at > said.at)
    verbs = ("run", "cancel", *["override"] * (said.verb == "run"))
    return [each for each in later if job in each.jobs and each.verb in verbs and not each.only_failed]


def _began_afresh(truth, cancel, attempt):
    """A push or a new base ends a cancel, so a build that left the queue only after it may run."""
    past = truth.pasts[attempt.pull]
    return attempt.build and cancel.at < max(past.moved_at, past.rebased_at) < attempt.build.started_at
