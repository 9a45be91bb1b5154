import re
import shutil
from contextlib import nullcontext
from importlib import import_module
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from evidence_ledger.app.demo import STORY
from tests.operations import helpers
from tests.support.served import ServedFolder

PATIENCE_MS = 90_000


@pytest.fixture(scope="session")
def console(tmp_path_factory):
    """The tenant `demo` holds the story of `evidence demo`."""
    with ServedFolder(tmp_path_factory.mktemp("console")) as served:
        with served.connect("demo") as ledger:
            for scene in STORY:
                for attempt in scene.attempts:
                    ledger.emit(attempt)
        yield served


@pytest.fixture
def ledger(console, tenant):
    with console.connect(tenant) as connected:
        yield connected


@pytest.fixture
def html(console, tenant):
    """The main part of a page, read without a browser."""

    def html(path, status=200, **query):
        response = console.call("GET", f"{path}?{urlencode(query)}" if query else path, console.token(tenant, "read"))
        assert response.status == status
        return re.search(r"(?s)<main.*</main>", response.data.decode())[0]

    return html


@pytest.fixture
def command(console, tenant, monkeypatch):
    """Runs a command in this process on the console's own ledger, whose folder only one opener may hold."""
    for module in ("replay", "dossier", "rejections", "claims", "memory", "review", "impact"):
        monkeypatch.setattr(
            import_module(f"evidence_ledger.app.cli.{module}"), "Target", lambda _: nullcontext(console.target)
        )
    return lambda *arguments: helpers.command(*arguments, "--tenant", tenant)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, this thread can start no event loop of its own."""
    if not (program := shutil.which("chromium")):
        pytest.skip("NO CHROMIUM, so the console is untested in a browser: put `chromium` on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or if the page breaks its own content security policy."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield opened
    assert not faults


@pytest.fixture
def visit(page):
    """Opens a link as `evidence up` prints it."""

    def visit(served, tenant, path=""):
        page.goto(f"{served.url}/{path}#token={served.token(tenant, 'read')}")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    return visit
