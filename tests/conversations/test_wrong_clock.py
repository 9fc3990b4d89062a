"""The bot's own clock is far ahead for a while. GitHub's and Jenkins' go on as before."""

from contextlib import closing

import pytest

from bot.service import worker
from bot.service.dispatcher import LANES
from bot.service.runtime.clock_check import correct_clock
from bot.store import times, work
from bot.store.database import Database
from tests.databases import QuickDatabase
from tests.world import HOUR, MINUTE

YEAR = 365 * 24 * HOUR


class OwnClock:
    """The clock of the bot's machine. A restart checks it, as a server's does."""

    def __init__(self, world, monkeypatch):
        self.world = world
        self.lead = 0
        install = worker.install

        def check_and_install(bot):
            correct_clock(bot)
            install(bot)

        monkeypatch.setattr("tests.world.QuickDatabase", lambda url, _: QuickDatabase(url, self, world.clock))
        monkeypatch.setattr(worker, "install", check_and_install)
        monkeypatch.setattr(world, "settle", self.settle)

    def __call__(self):
        return self.world.clock.now + self.lead

    def settle(self):
        """Does what the bot thinks is due, and shares its time as the heartbeat does."""
        world = self.world
        while True:
            world.deliver_all()
            with world.database.write() as connection:
                times.share(connection, world.database.clock)
                claims = (work.claim(connection, *lane[:2], 1, world.bot.now()) for lane in LANES)
                leases = next(filter(None, claims), None)
            if not leases:
                return
            world.clock.now += 0.001
            worker.perform(world.bot, leases[0])

    def wait(self, seconds):
        for _ in range(seconds // 10):
            self.world.clock.now += 10
            self.settle()


@pytest.fixture
def clock(world, monkeypatch):
    return OwnClock(world, monkeypatch)


def with_history(world, clock):
    world.start({"unit": {}}, repository={"stale_after": "14d"})
    closed, pull = world.open_pull(), world.open_pull()
    for each in (closed, pull):
        world.say(each, "run ci [unit]")
        clock.wait(10)
        world.jenkins.finish(world.build(each, "unit"))
    clock.wait(MINUTE)
    world.github.close(closed)
    clock.wait(MINUTE)
    return pull


def history(world):
    return {
        (table, row[:2]) for table in ("events", "requests", "builds", "pulls") for row in world.rows(table)
    }


def is_swept_up(world, clock, pull):
    """Whether a command starts a build, although its webhook is lost."""
    world.push(pull)
    clock.wait(10)
    world.webhooks = False
    world.say(pull, "run ci [unit]")
    clock.wait(MINUTE)
    return world.running(pull) == ["unit"]


@pytest.mark.parametrize("lead", [2 * HOUR, YEAR])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_minute_far_ahead_leaves_no_trace(world, clock, lead, restarts):
    pull = with_history(world, clock)
    before = history(world)
    clock.lead = lead
    if restarts:
        world.restart()
    clock.wait(MINUTE)
    clock.lead = 0
    clock.wait(MINUTE)
    assert world.bot.now() == pytest.approx(world.clock.now, abs=2)
    assert before <= history(world) and is_swept_up(world, clock, pull)


def test_a_step_that_github_confirms_is_followed(world, clock):
    """The clock was behind, and has been set right."""
    clock.lead = -2 * HOUR
    world.start()
    clock.lead = 0
    clock.wait(MINUTE)
    assert world.bot.now() == pytest.approx(world.clock.now, abs=2)


def start_ahead_while_github_is_down(world, clock, lead):
    clock.lead = lead
    world.github.down = True
    world.restart()
    clock.wait(MINUTE)
    world.github.down = False
    clock.wait(MINUTE)
    assert world.bot.now() > world.clock.now + lead - MINUTE


@pytest.mark.parametrize("lead", [2 * HOUR, YEAR])
def test_a_time_that_stays_ahead_prunes_nothing_and_misses_no_comment(world, clock, lead):
    pull = with_history(world, clock)
    before = history(world)
    start_ahead_while_github_is_down(world, clock, lead)
    world.webhooks = False
    world.say(pull, "run ci [unit]")
    clock.wait(MINUTE)
    assert before <= history(world) and world.running(pull) == ["unit"]


@pytest.mark.parametrize("lead", [2 * HOUR, YEAR])
@pytest.mark.both_databases
def test_times_that_were_stored_far_ahead_do_not_outlast_a_restart(world, clock, lead):
    pull = with_history(world, clock)
    start_ahead_while_github_is_down(world, clock, lead)
    other = world.open_pull()
    world.say(other, "run ci [unit]")
    clock.wait(10)
    clock.lead = 0
    world.restart()
    assert world.bot.now() == pytest.approx(world.clock.now, abs=2)
    assert max(event.at for event in world.rows("events")) < world.clock.now + 2
    assert max(row.expires_at for row in world.rows("spending")) < world.clock.now + HOUR + 2
    world.jenkins.finish(world.build(other, "unit"))
    clock.wait(MINUTE)
    assert world.states(other) == {"unit": "success"} and is_swept_up(world, clock, pull)


def test_an_operators_command_goes_by_the_servers_time(world, clock):
    world.start()
    clock.lead = YEAR
    clock.wait(10)
    with closing(Database(world.database_url, clock)) as database, database.read() as connection:
        times.follow_servers(connection, database.clock)
        assert database.now() == pytest.approx(world.clock.now, abs=2)


def test_what_is_old_by_both_clocks_is_pruned(world, clock):
    with_history(world, clock)
    world.clock.now += YEAR
    clock.wait(MINUTE)
    assert len(world.rows("pulls")) == 1 and not world.rows("requests")
