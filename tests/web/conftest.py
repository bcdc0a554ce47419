import pytest
from browsing import Tab

import facette as fc


@pytest.fixture(scope="session")
def browser_context(chromium):
    with chromium.new_context(viewport={"width": 660, "height": 300}, has_touch=True) as context:
        yield context


@pytest.fixture(scope="session")
def _shared_tab(browser_context):
    """A new tab is a new process, which costs more than most tests."""
    return Tab(browser_context.new_page())


@pytest.fixture
def tab(_shared_tab):
    """Whatever a test does in it, the console must stay clean and no request may leave."""
    _shared_tab.faults.clear()
    yield _shared_tab
    assert _shared_tab.faults == []


@pytest.fixture
def opened(tab, tmp_path):
    """A function like `fc.render`, which gives the tab that shows the page."""

    def open(subject, *arguments, first="", **options):
        fc.export(subject, tmp_path / "page.html", *arguments, kind="webgl", **options)
        return tab.open(tmp_path / "page.html", first)

    return open
