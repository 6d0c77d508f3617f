import pytest
from playwright.sync_api import expect

from benchmarks.chromium import chromium

expect.set_options(timeout=60_000)


# Not for the whole session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """A page on which any script error, broken rule of the policy or outside request fails the test."""
    problems = []

    def watch(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            problems.append(request.url)

    with browser.new_context(viewport={"width": 1200, "height": 760}, reduced_motion="reduce") as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("request", watch)
        page.on("pageerror", problems.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and problems.append(said.text))
        yield page
    assert problems == []


@pytest.fixture
def visit(tab, server):
    def go(path):
        tab.goto(
            f"http://127.0.0.1:{server.keys.port}{path}{'&' if '?' in path else '?'}token={server.keys.token}"
        )
        return tab

    return go
