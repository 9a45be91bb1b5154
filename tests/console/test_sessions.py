"""Signing in and out, tabs, and addresses that lead nowhere."""

from playwright.sync_api import expect

from evidence_ledger.app.console import sessions
from evidence_ledger.app.console.sessions import Sessions
from evidence_ledger.app.web.tokens import Tokens


def cookie_of(console, tenant, headers=None):
    response = console.call("POST", "/session", console.token(tenant), headers)
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def test_signing_out_or_in_again_ends_that_session_and_no_other(console, tenant):
    left, replaced, kept = (cookie_of(console, tenant) for _ in range(3))
    assert console.call("DELETE", "/session", None, left).status == 204
    newer = cookie_of(console, tenant, replaced)
    statuses = [console.call("GET", "/pipeline", None, cookie).status for cookie in (left, replaced, kept, newer)]
    assert statuses == [401, 401, 200, 200]


def test_servers_that_share_the_tokens_share_sessions_and_their_ends(tmp_path):
    one, other = (Sessions(Tokens(tmp_path / "tokens.json")) for _ in range(2))
    cookie = one.begin(*Tokens(tmp_path / "tokens.json").create("t", ["read"]))
    other.end(other.find(cookie))
    assert one.find(cookie) is None


def test_a_session_ends_also_where_nothing_can_be_written(tmp_path):
    tokens = Tokens(tmp_path / "tokens.json")
    (tmp_path / "tokens.json.signed-out").write_text("in the way")
    server = Sessions(tokens)
    cookie = server.begin(*tokens.create("t", ["read"]))
    server.end(server.find(cookie))
    assert server.find(cookie) is None


def test_a_cookie_needs_the_secret_and_does_not_last_for_ever(tmp_path, monkeypatch):
    tokens = Tokens(tmp_path / "tokens.json")
    token, secret = tokens.create("t", ["read"])
    server = Sessions(tokens)
    cookie = server.begin(token, secret)
    assert server.find(cookie).token == token
    for wrong in (server.begin(token, token.hash), cookie[:-8], f"{token.id}.é", ""):
        assert server.find(wrong) is None
    monkeypatch.setattr(sessions, "LIFE_SECONDS", -1)
    assert server.find(cookie) is None


def test_every_tab_follows_a_change_of_tenant(console, page, visit, tenant):
    visit(console, "demo")
    second = page.context.new_page()
    second.goto(f"{console.url}/#token={console.token(tenant, 'read')}")
    expect(page.locator("footer")).to_contain_text(f"Tenant {tenant}")
    expect(page.locator("main")).to_contain_text("No verdicts")
    second.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_refresh_never_puts_one_tenant_s_counts_under_another_s_name(console, page, visit, tenant):
    page.clock.install()
    visit(console, tenant)
    page.request.post(f"{console.url}/session", headers={"Authorization": f"Bearer {console.token('demo')}"})
    page.clock.run_for(16_000)
    expect(page.locator(".totals")).to_be_visible()
    assert "Tenant demo" in page.locator("footer").inner_text()


def test_a_mistyped_address_gets_a_page_whose_links_work(console, page, visit):
    visit(console, "demo")
    assert page.goto(f"{console.url}/runs/restock-cells/").status == 404
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("link", name="restock-cells")).to_be_visible()
    assert console.call("GET", "/v1/nothing", console.token("demo")).json()["error"] == "not_found"
