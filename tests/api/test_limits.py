"""Each tenant's limits: on open requests, on bytes under way and on its rate."""

import json
import socket
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest

from evidence_ledger.app.api import intake, window
from evidence_ledger.app.api.intake import INTAKE
from evidence_ledger.app.api.limits import Limits, TenantLimits
from evidence_ledger.app.web.tokens import Tokens
from evidence_ledger.schemas.errors import LedgerError
from tests.release.first_release import run_with_client
from tests.support.events import attempt, unique
from tests.support.waiting import eventually

EMITTER = """
import sys
from evidence_ledger.client import connect

with connect(sys.argv[1], timeout=90) as ledger:
    for n in range(59):
        ledger.emit({"run_id": "r", "step_id": n, "inputs_from": [{"step_id": n - 1}] if n else []})
    print(ledger.submit({"run_id": "r", "step_id": 59, "inputs_from": [{"step_id": 58}]}).verdict)
"""


@pytest.fixture
def limit(api, tenant, monkeypatch):
    return lambda **given: monkeypatch.setattr(api.app[INTAKE], "limits", TenantLimits(json.dumps({tenant: given})))


def send(api, tenant, **fields):
    return api.call("POST", "/v1/attempts", api.token(tenant), json=attempt(**fields))


@contextmanager
def slow_uploads(api, tenant, count, sent=b"{"):
    address = urlsplit(api.url)
    head = f"POST /v1/attempts HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {api.token(tenant)}\r\n"
    with ExitStack() as sockets:
        for _ in range(count):
            upload = sockets.enter_context(socket.create_connection((address.hostname, address.port)))
            upload.sendall(f"{head}Expect: 100-continue\r\nContent-Length: 1000000\r\n\r\n".encode() + sent)
            assert b"100 Continue" in upload.recv(100)  # so the server has come to this request
        yield


def test_slow_uploads_use_up_only_their_own_tenants_requests(api, tenant, limit):
    limit(open_requests=3)
    with slow_uploads(api, tenant, 8):
        refused = send(api, tenant)
        assert (refused.headers["Retry-After"], "3 requests open" in refused.json()["message"]) == ("1", True)
        assert send(api, unique()).status == 200
    eventually(lambda: send(api, tenant).status == 200)


@pytest.mark.parametrize(("room", "most"), [("most_requests", 16), ("most_bytes", 16_000)])
def test_several_flooding_tenants_leave_room_for_another(api, monkeypatch, room, most):
    monkeypatch.setattr(api.app[INTAKE], room, most)
    with ExitStack() as floods:
        for noisy in (unique(), unique(), unique()):
            floods.enter_context(slow_uploads(api, noisy, 16, b" " * 1000))
            eventually(lambda noisy=noisy: send(api, noisy, output="x" * 1000).status == 429)
        assert send(api, unique()).status == 200


def test_a_tenant_over_its_rate_is_told_how_long_to_wait_and_others_go_on(api, tenant, limit):
    limit(mib_per_second=0.2)
    unreadable = b"\0" * 15 * 2**20  # 75 s of its rate, of which 50 s may be outstanding
    assert api.call("POST", "/v1/attempts", api.token(tenant), body=unreadable).status == 400
    refused = send(api, tenant)
    assert (refused.status, "0.2 MiB a second" in refused.json()["message"]) == (429, True)
    assert 5 < int(refused.headers["Retry-After"]) <= 25
    assert not api.rows("SELECT 1 FROM attempts WHERE tenant = {t:String}", t=tenant)
    assert send(api, unique()).status == 200


def test_a_batch_reaches_the_ledger_in_slices_and_in_order(api, post, limit, monkeypatch):
    limit(events_per_second=100)
    monkeypatch.setattr(window, "_MOST_SLOWDOWN", 10**6)  # so that only an answer lets the next slice go
    monkeypatch.setattr(api.app[INTAKE], "hold_seconds", 10**6)
    transport = api.app[INTAKE]._transport
    ask = transport.ask
    sizes = []
    monkeypatch.setattr(transport, "ask", lambda events: sizes.append(len(events)) or ask(events))
    steps = [attempt(run_id="r", step_id=n, inputs_from=[{"step_id": n - 1}] * bool(n)) for n in range(80)]
    answers = post("/v1/attempts?wait=30", json=steps)
    assert [(each["step_id"], each["verdict"]) for each in answers] == [(str(n), "unchecked") for n in range(80)]
    assert max(sizes) <= 3


@pytest.mark.parametrize("release", ["first", "this"])
def test_a_client_waits_out_its_rate_and_loses_nothing(api, tenant, limit, monkeypatch, caplog, tmp_path, release):
    caplog.set_level("INFO")
    limit(events_per_second=40)
    monkeypatch.setattr(intake, "_SHORT_BACKLOG_SECONDS", 0)
    monkeypatch.setattr(api.app[INTAKE], "hold_seconds", 0)
    printed = run_with_client(release, tmp_path, "-c", EMITTER, api.url, EVIDENCE_TOKEN=api.token(tenant))
    assert printed == "unchecked\n"
    assert "429 for /v1/attempts" in caplog.text
    assert api.rows("SELECT count() AS n FROM verdicts WHERE tenant = {t:String}", t=tenant) == [{"n": 60}]


def test_a_tenants_own_limits_go_before_those_of_all_and_the_defaults():
    limits = TenantLimits('{"*": {"events_per_second": 50}, "acme": {"open_requests": 7}}')
    assert limits.of("acme", is_shared=True) == Limits(events_per_second=50, open_requests=7)
    assert limits.of("other", is_shared=False) == Limits(events_per_second=50)


def test_the_default_rate_holds_only_once_two_tenants_can_send(tmp_path):
    tokens = Tokens(tmp_path / "tokens.json")
    seconds = []
    for tenant, scope in [("acme", "emit"), ("acme", "admin"), ("other", "read"), ("other", "emit")]:
        tokens.find(tokens.create(tenant, [scope])[1])
        seconds.append(TenantLimits().of("acme", is_shared=tokens.sending_tenants > 1).seconds_for(600, 1))
    assert seconds == [0, 0, 0, 1.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("300", "Expected `object`"),
        ("{", "truncated"),
        ('{"a": {"rate": 1}}', "rate"),
        ('{"*": {"open_requests": 0}}', ">= 1"),
    ],
)
def test_a_mistake_in_the_limits_is_named(text, cause):
    with pytest.raises(LedgerError, match=f"EVIDENCE_TENANT_LIMITS .*{cause}"):
        TenantLimits(text)
