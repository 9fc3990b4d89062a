"""The promises that have a size: how long a wrong green may stand, and how many builds a head may get."""

from collections import Counter

from tests.simulation import promises
from tests.simulation.setups import INTERVAL

# Seconds that a wrong green may stand.
ANNOUNCED = 10  # after a change on GitHub whose webhook came at once
UNANNOUNCED = 3 * INTERVAL  # a sweep has to find it
AFTER_TROUBLE = 4 * INTERVAL  # from the last failed request, crash or moment in shadow mode

FRUITLESS_TRIES = 5
FRUITLESS_STOPS = 3  # of the builds that one umbrella starts again and again


class GreenWatch:
    """Times every green from the moment at which it loses its grounds."""

    def __init__(self, truth):
        self.truth, self.world = truth, truth.world
        self.wrong = {}  # by commit and context: since when, and for how long it may stand

    def overdue(self, until):
        """Yields the greens that will have stood too long by `until`, before which nothing happens."""
        world, now = self.world, self.world.clock.now
        if self.truth.setup.shadow:
            world.note_trouble(until - now)
        earlier, self.wrong = self.wrong, {}
        for pull, context in promises.wrong_greens(self.truth):
            key = (pull.head, context)
            since, allowed = self.wrong[key] = earlier.get(key) or (now, self._allowed(pull))
            if until > max(since + allowed, world.troubled_until + AFTER_TROUBLE):
                yield f"#{pull.number} {context} is wrongly green for {until - since:.0f} s, not {allowed}"

    def _allowed(self, pull):
        changed_just_now = self.truth.pasts[pull].views[-1].at > self.world.rested_at
        is_heard = self.world.misdelivered_at < self.world.rested_at and not self.world.in_transit
        attempts = (each for each in self.truth.live if each.pull is pull and not each.by_bot)
        has_unannounced_build = any(each.item.since > self.world.rested_at for each in attempts)
        return ANNOUNCED if changed_just_now and is_heard and not has_unannounced_build else UNANNOUNCED


class StartCount:
    """Counts the bot's starts for each head. Only people can raise the bound, however much goes wrong."""

    def __init__(self, truth):
        self.truth = truth
        self.starts = Counter()

    def excess(self, pull, job):
        """Counts one more start, and says what is wrong if that is too many."""
        truth, past = self.truth, self.truth.pasts[pull]
        self.starts[pull, job, pull.head] += 1
        came_at = next((view.at for view in past.views if view.head.sha == pull.head), 0)
        requests = len(truth.commands(pull, job, "run")) + sum(at > came_at for at in past.occasions)
        confirmations = bool(truth.setup.numbers)
        most = (1 + requests) * (FRUITLESS_TRIES + truth.setup.retries + confirmations)
        count = self.starts[pull, job, pull.head]
        return f"#{pull.number} {job} was started {count} times on one head" if count > most else ""


def excess_restarts(truth, attempt):
    """Says what is wrong if the bot has stopped too many healthy builds of one umbrella's."""
    pull, job = attempt.pull, attempt.job
    attempts = truth.of(pull, job)
    stopped = [each for each in attempts if each.stopped_by_bot and not each.sick]
    restarts = [each for each in stopped if each.caller and each.caller is attempt.caller]
    rivals = [each for each in attempts if not each.caller]
    reasons = [*rivals, *truth.commands(pull, job, "cancel"), *truth.pasts[pull].occasions]
    if len(restarts) <= FRUITLESS_STOPS + len(reasons):
        return ""
    return f"#{pull.number} {job} was stopped {len(restarts)} times under one umbrella"
