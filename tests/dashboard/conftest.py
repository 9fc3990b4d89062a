import threading
from contextlib import ExitStack

import pytest
from werkzeug.serving import make_server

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


@pytest.fixture
def visit(browser):  # noqa: F811
    opened = []

    def start(app, **options):
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        page = browser.new_page(base_url=f"http://127.0.0.1:{server.port}", **options)
        page.clock.install()
        opened.append((server, page))
        return page

    yield start
    for server, page in opened:
        page.close()
        server.shutdown()
