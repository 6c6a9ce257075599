"""One server and one browser for all the browser tests, and a new visitor for each."""

import os

import pytest

from tests.browser.driver import CHROMIUM, Visitor, chromium, serve


@pytest.fixture(scope="session")
def installed_chromium():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")


@pytest.fixture(scope="module")
def browser(installed_chromium):
    # Playwright keeps an event loop running in this thread, which other tests must not inherit.
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def address(installed_chromium):
    with serve() as (url, _):
        yield url


@pytest.fixture
def visitor(browser, address):
    tab = Visitor(browser, address)
    yield tab
    tab.close()
    assert tab.outside == []
