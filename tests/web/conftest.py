import pytest
from browsing import Tab

import facette as fc


@pytest.fixture(scope="module")
def browser_context(chromium):
    context = chromium.new_context(viewport={"width": 900, "height": 700}, has_touch=True)
    yield context
    context.close()


@pytest.fixture
def tab(browser_context):
    """Whatever a test does in it, the console must stay clean and no request may leave."""
    tab = Tab(browser_context.new_page())
    yield tab
    tab.page.close()
    assert tab.faults == []


@pytest.fixture
def opened(tab, tmp_path):
    """A function like `fc.render`, which gives the tab that shows the page."""

    def open(subject, *arguments, **options):
        fc.export(subject, tmp_path / "page.html", *arguments, kind="webgl", **options)
        return tab.open(tmp_path / "page.html")

    return open
