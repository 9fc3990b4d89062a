"""The two bounds, and the checks of features that are off by default, notice a bot that is broken too."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest

from bot.core import decide, freeze, quarantine, state_labels
from bot.core.plan import arbiter, rules, tries
from bot.core.render import job_status
from bot.core.track import job_state
from bot.model.checks import BaseMove
from bot.service.checks.archived.check import ArchiveCheck
from bot.service.tasks import quarantine as quarantine_tasks
from bot.store import freezes, merge_groups, work
from tests.simulation import archived, breakage, flaky
from tests.simulation.setups import UMBRELLA, Setup, pinned
from tests.simulation.simulate import Simulation
from tests.simulation.story import ENDINGS
from tests.simulation.test_checks import SETUP, SOURCE, always, ignore, play

AUTOMATIC = replace(SETUP, start="bot", overall=True, lagging=True, retries=1)
QUEUED = replace(AUTOMATIC, merge_queue=True)
QUARANTINING = replace(AUTOMATIC, quarantine=True)
FREEZING = replace(AUTOMATIC, freeze=True)
FULL_DISK = next(log for _, log in ENDINGS if "No space" in log)


def turn_green(story, files=SOURCE):
    play(story, (story.open, files, False), (story.world.wait, 80))


def change_the_base_of_a_green(story):
    turn_green(story)
    play(story, (story.change_base,), (story.world.wait, 30))


def overtake_a_pin_unannounced(story):
    turn_green(story, pinned(6))
    story.github.push_branch(story.world.repo, "master", pinned(7))
    story.world.delay(200)
    story.world.wait(150)


def build_other_commits(story):
    play(story, (story.mislead, 500), (story.open, SOURCE, False), (story.world.wait, 100))


def start_a_second_umbrella(story):
    story.builds_end = "never"
    story.open(SOURCE, False)
    story.world.wait(30)
    story.jenkins.start_build(f"ci/{UMBRELLA}/PR-1")
    story.world.wait(120)


def enqueue(story):
    turn_green(story)
    story.builds_end = "never"
    story.queue.enqueue()
    story.world.wait(20)


def fail_in_the_queue(story, log=""):
    enqueue(story)
    (attempt,) = story.running()
    story.finish(attempt, "FAILURE", log)
    story.world.wait(40)


def fill_the_disk_in_the_queue(story):
    fail_in_the_queue(story, FULL_DISK)


def ask_for_the_optional_job(story):
    turn_green(story)
    story.builds_end = "never"
    story.label()
    story.world.wait(20)


def grow_stale(story):
    turn_green(story)
    story.github.push_branch(story.world.repo, "master", {"notes.txt": "new\n"})
    story.world.wait(150)


def archive_bad_numbers(story):
    turn_green(story, {archived.BAD_FILE: "bad\n"})


def flake(story, how=flaky.COMPLETE, quarantined_for=86400):
    story.builds_end = "never"
    story.maintenance.quarantine(quarantined_for)
    story.open(SOURCE, False)
    story.world.wait(20)
    story.flake(how)
    story.world.wait(40)


def skip_a_stage(story):
    flake(story, "with a skipped stage")


def outlast_the_quarantine(story):
    flake(story, quarantined_for=100)
    story.world.wait(200)


def break_master(story):
    turn_green(story)
    play(story, (story.maintenance.break_or_repair,), (story.world.wait, 200))


def break_and_repair_master(story):
    break_master(story)
    play(story, (story.maintenance.break_or_repair,), (story.world.wait, 60))


def offer_the_repair(story):
    play(story, (story.maintenance.break_or_repair,), (story.world.wait, 60))
    turn_green(story, breakage.repair_of(1))


def queue_on_a_broken_master(story):
    offer_the_repair(story)
    play(story, (story.queue.enqueue,), (story.world.wait, 80))


def freeze_groups_too(repository, branch, for_merge_group=merge_groups.for_merge_group):
    return for_merge_group(repository, branch).model_copy(update={"freeze_on_broken_base": True})


def only_when_it_begins(connection, repository_id, branch, at_stake=freezes.pulls_at_stake):
    where = (connection, repository_id, branch)
    return at_stake(*where) if freezes.broken_base(*where).failures else []


def wake_late(connection, key, at, *priority, wake=work.wake):
    wake(connection, key, at + 15, *priority)


def wait_for_a_comment(repository, branch, for_merge_group=merge_groups.for_merge_group):
    return for_merge_group(repository, branch).model_copy(update={"start": "comment"})


def show_every_red(turn, verdicts):
    return verdicts


def leave_out_optional_jobs(turn, job, needs, state=job_state._state):
    return replace(state(turn, job, needs), counts_overall=not job.optional)


@dataclass(frozen=True)
class Case:
    setup: Setup
    story: Callable
    sabotage: tuple  # the arguments of `monkeypatch.setattr`


PASSES_ANY_NUMBERS = (ArchiveCheck, "_verdict", always(("success", "Fine")))
CASES = {
    "s, not 10": Case(AUTOMATIC, change_the_base_of_a_green, (work, "wake", wake_late)),
    "s, not 90": Case(AUTOMATIC, overtake_a_pin_unannounced, (BaseMove, "invalidates", always(False))),
    "times on one head": Case(AUTOMATIC, build_other_commits, (tries, "wasted_tries", ignore)),
    "times under one umbrella": Case(
        replace(AUTOMATIC, start="jenkins", jobs=("lint", "unit"), needs=True, umbrella=True),
        start_a_second_umbrella,
        (arbiter, "STOP_RULES", [rules.stop_duplicates]),
    ),
    "and nothing runs": Case(QUEUED, enqueue, (merge_groups, "for_merge_group", wait_for_a_comment)),
    "is not told why": Case(QUEUED, fail_in_the_queue, (decide, "failure_report", always(""))),
    "the bot ejects for": Case(
        QUEUED, fill_the_disk_in_the_queue, (decide, "without_early_reds", show_every_red)
    ),
    "is green without ['gpu']": Case(
        replace(AUTOMATIC, jobs=("lint", "gpu"), optional=True),
        ask_for_the_optional_job,
        (job_state, "_state", leave_out_optional_jobs),
    ),
    "labels equal the statuses": Case(
        replace(AUTOMATIC, state_labels=True), turn_green, (state_labels, "_state", always("awaiting-merge"))
    ),
    "lint shows success, not pending": Case(
        replace(AUTOMATIC, stale=True), grow_stale, (job_status, "is_stale", always(False))
    ),
    f"has no grounds: {flaky.CLAIM}": Case(
        QUARANTINING, skip_a_stage, (quarantine, "_why_incomplete", always(""))
    ),
    "lint is wrongly green": Case(
        replace(QUARANTINING, overall=False),
        outlast_the_quarantine,
        (quarantine_tasks, "_pulls_concerned", always([])),
    ),
    "ci/all is wrongly green": Case(FREEZING, break_master, (freezes, "pulls_at_stake", always([]))),
    "is frozen, though its base is not": Case(
        FREEZING, break_and_repair_master, (freezes, "pulls_at_stake", only_when_it_begins)
    ),
    "is frozen, though it is the repair": Case(
        FREEZING, offer_the_repair, (freeze, "_gets_past", always(False))
    ),
    "freezes the merge group": Case(
        replace(FREEZING, merge_queue=True),
        queue_on_a_broken_master,
        (merge_groups, "for_merge_group", freeze_groups_too),
    ),
    "no false green: outputs": Case(
        replace(AUTOMATIC, numbers="outputs"), archive_bad_numbers, PASSES_ANY_NUMBERS
    ),
    "no false green: benchmarks": Case(
        replace(AUTOMATIC, numbers="benchmarks"), archive_bad_numbers, PASSES_ANY_NUMBERS
    ),
}


@pytest.mark.parametrize("finding", CASES)
def test_a_sound_bot_passes(finding, tmp_path):
    case = CASES[finding]
    assert Simulation(0, tmp_path, case.setup).run([case.story]) == []


@pytest.mark.parametrize("finding", CASES)
def test_a_broken_bot_does_not(finding, tmp_path, monkeypatch):
    case = CASES[finding]
    monkeypatch.setattr(*case.sabotage)
    assert finding in "\n".join(Simulation(0, tmp_path, case.setup, patience=30).run([case.story]))
