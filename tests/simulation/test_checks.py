"""Each check notices a bot that is broken on purpose, in a story that a sound one passes."""

from dataclasses import replace
from random import Random

import pytest

from bot.core import decide
from bot.core.commands import allow, run
from bot.core.commands.spec import Call
from bot.core.plan import arbiter, rules
from bot.core.render import job_status as verdicts
from bot.core.render import overall
from bot.core.render import status_writes as statuses
from bot.core.track import job_state as runs
from bot.core.track import pull
from bot.model.attempts import StopIntent
from bot.model.checks import BaseMove
from bot.model.comments import ShownTable
from bot.model.pulls import Status
from bot.service import intake
from bot.service.checks import paths
from bot.service.loop import publish, reconcile, shadow
from tests.simulation.setups import WATCHED, Setup, pinned
from tests.simulation.simulate import Simulation

SETUP = replace(
    Setup.draw(Random(0)),
    start="comment",
    jobs=("lint",),
    umbrella=False,
    own_statuses=False,
    plain=(),
    callbacks="notification",
    fetch_takes=0,
    cleanup_takes=0,
    stop_takes=0,
    concurrent=True,
    crowded=True,
    needs=False,
    approval=False,
    overall=False,
    with_paths=(),
    drafts=False,
    lagging=False,
    merge_queue=False,
    leaves_branches=False,
    optional=False,
    state_labels=False,
    stale=False,
    numbers="",
    freeze=False,
    quarantine=False,
)
GATED = replace(SETUP, start="bot", jobs=("lint", "unit"), approval=True, overall=True, with_paths=("unit",))
SOURCE = {f"{WATCHED}a.txt": "a"}


def pass_then_fail(story):
    story.builds_end = "never"
    story.open()
    for result in ("SUCCESS", "FAILURE"):
        story.command("run", "lint", "committer")
        story.world.wait(2)
        for attempt in story.running():
            story.finish(attempt, result)
        story.world.wait(2)
    story.command("run", "lint", "stranger")


def start_twice_by_hand(story):
    for _ in range(2):
        story.start_by_hand()
        story.world.wait(6)


def play(story, *steps):
    """Each step is a verb and its arguments. Builds pass by themselves."""
    story.builds_end = "well"
    for verb, *arguments in steps:
        verb(*arguments)
        story.world.wait(3)


def approve_then_push(story):
    play(story, (story.open, SOURCE, False), (story.decision, "approve", ""), (story.push, pinned(6)))


def start_unapproved(story):
    play(story, (story.open, SOURCE, False))
    story.builds_end = "never"
    story.jenkins.start_build("ci/unit/PR-1")


def override_then_push(story):
    play(story, (story.open, SOURCE, False), (story.decision, "override", "unit"), (story.push, pinned(6)))


def override_then_build(story):
    play(story, (story.open, SOURCE, False), (story.world.wait, 15), (story.decision, "override", "lint"))
    story.builds_end = "never"
    story.jenkins.start_build("ci/lint/PR-1")


def change_the_docs(story):
    play(story, (story.open, {"docs/a.txt": "a"}, False), (story.world.wait, 15))


def pass_then_push(story):
    change_the_docs(story)
    play(story, (story.world.wait, 60), (story.maintenance.pause, ("lint",)), (story.push, pinned(6)))


def allow_late(story):
    play(story, (story.open, pinned(4), False))
    story.decision("allow", "")
    story.world.delay(20)
    play(story, (story.world.wait, 2), (story.push, pinned(2)), (story.world.wait, 20))


def lower_both_pins(story):
    play(
        story,
        (story.open, pinned(4), False),
        (story.github.push_branch, story.world.repo, "master", pinned(3)),
    )


def open_while_paused(story):
    play(story, (story.maintenance.pause, ("lint",)), (story.open, SOURCE, False))


def open_in_shadow_mode(story):
    play(story, (story.maintenance.shadow,), (story.open, SOURCE, False))


def turn_the_overall_status_off(story):
    play(story, (story.open, SOURCE, False), (lambda: story.maintenance.configure(overall=False),))


def stop_everything(turn, job, state):
    return ((attempt, StopIntent("silent", turn.now)) for attempt in turn.memory.job(job.name).live)


def last_pass(state):
    return max(reversed(state.attempts), key=lambda attempt: attempt.passed, default=None)


def start_again(turn, state):
    return rules.Start(state.job, "push") if state.failed else None


def ignore(*arguments, **options):
    return []


SABOTAGES = {
    "no false green: lint on": (verdicts, "RESULT_STATES", {"FAILURE": "success"}),
    "is not the newest attempt": (runs.JobState, "current", property(last_pass)),
    "statuses equal the truth": (statuses, "_write", ignore),
    "nothing lost": (intake, "take_comment", ignore),
    "nothing twice: nothing called for": (arbiter, "START_RULES", [*rules.START_RULES, start_again]),
    "nothing twice: #1 lint has 2 live builds": (arbiter, "STOP_RULES", []),
    "every command has an outcome": (publish.PostReply, "send", ignore),
    "no harm: the bot stopped": (arbiter, "STOP_RULES", [stop_everything]),
    "comes to rest": (reconcile, "next_look", lambda turn, *owed: turn.now + 20),
    "no unexpected error": (run, "derive", None),
}


def keep_consents(turn, old, new, move=pull._move_head):
    kept = turn.memory.consents
    move(turn, old, new)
    turn.memory.consents = kept


def render_and_remember(turn, *details, render=decide.render):
    turn.memory.delay_told = not turn.memory.delay_told
    return render(turn, *details)


def always(value):
    return lambda *arguments, **options: value


GATE_SABOTAGES = {
    "the bot started #1 unit": (approve_then_push, pull, "_move_head", keep_consents),
    "is not approved, and still live": (start_unapproved, arbiter, "STOP_RULES", []),
    "is refused, though it came after": (override_then_build, Call, "saw_the_head", False),
    "has no grounds: Overridden": (override_then_push, pull, "_move_head", keep_consents),
    "lint shows success, not pending": (override_then_build, decide, "follow_consents", ignore),
    "has no grounds: Skipped": (start_unapproved, paths, "_reason_to_skip", always("why not")),
    "unit shows pending, not success": (change_the_docs, paths, "_reason_to_skip", always("")),
    "dependencies equal the truth": (lower_both_pins, BaseMove, "invalidates", always(False)),
    "no false green: all on": (start_unapproved, overall, "overall_status", always(Status("success"))),
    "shows pending beside": (change_the_docs, overall, "overall_status", always(Status("pending"))),
    "still shows pending": (turn_the_overall_status_off, statuses, "_retired_writes", ignore),
    "which is paused": (open_while_paused, decide, "pass_starts", ignore),
    "wrote in shadow mode": (open_in_shadow_mode, shadow, "_record_writes", publish.publish),
    "the summary equals the statuses": (pass_then_push, ShownTable, "is_true_of", always(True)),
    "rendering changes nothing": (change_the_docs, decide, "render", render_and_remember),
}
GATE_STORIES = dict.fromkeys(story for story, *_ in GATE_SABOTAGES.values())


def findings(folder):
    return Simulation(0, folder, SETUP, patience=240).run([pass_then_fail, start_twice_by_hand])


@pytest.mark.parametrize("story", GATE_STORIES)
def test_a_sound_gate_passes(story, tmp_path):
    assert Simulation(0, tmp_path, GATED, patience=300).run([story]) == []


@pytest.mark.parametrize("finding", GATE_SABOTAGES)
def test_a_broken_gate_does_not(finding, tmp_path, monkeypatch):
    story, *sabotage = GATE_SABOTAGES[finding]
    monkeypatch.setattr(*sabotage)
    assert finding in "\n".join(Simulation(0, tmp_path, GATED, patience=60).run([story]))


def test_a_late_acceptance_is_a_false_green_without_both_its_guards(tmp_path_factory, monkeypatch):
    def play_it():
        return Simulation(0, tmp_path_factory.mktemp("run"), GATED, patience=300).run([allow_late])

    assert play_it() == []
    monkeypatch.setattr(Call, "saw_the_head", True)
    monkeypatch.setattr(allow, "_was_shown", always(True))
    assert "no false green: dependencies" in "\n".join(play_it())


def test_a_sound_bot_passes(tmp_path):
    assert findings(tmp_path) == []


@pytest.mark.parametrize("finding", SABOTAGES)
def test_a_broken_bot_does_not(finding, tmp_path, monkeypatch):
    monkeypatch.setattr(*SABOTAGES[finding])
    assert finding in "\n".join(findings(tmp_path))
