from contextlib import ExitStack

import pytest

from bot.clock import ManualClock
from tests.browser import browser, playground, stage, visitor  # noqa: F401  (fixtures)
from tests.dashboard.sample import Site


@pytest.fixture
def make_site(database_url):
    with ExitStack() as stack:

        def make(**options):
            site = Site(database_url, ManualClock(), **options)
            stack.callback(site.close)
            return site

        yield make


@pytest.fixture
def site(make_site):
    return make_site()
