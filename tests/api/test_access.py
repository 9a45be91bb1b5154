"""Tokens, scopes and tenants."""

import json
import logging
import socket
from typing import get_args
from urllib.parse import urlsplit

import pytest

from evidence_ledger.app.web.access import kinds_by_scope
from evidence_ledger.app.web.tokens import session_of
from evidence_ledger.client import LedgerError, Refused, Rejected, connect
from evidence_ledger.schemas.commands import REVIEWS
from evidence_ledger.schemas.requests import RequestKind
from tests.support.commands import evidence, json_lines
from tests.support.events import attempt, fact, unique


def test_no_route_but_health_answers_without_a_token(api, tenant):
    routes = {(route.method, route.resource.canonical) for route in api.app.router.routes()} | {("GET", "/nowhere")}
    stored = api.tokens.create(tenant, ["admin"])[0].hash
    for token in (None, "evl_unknown", stored, session_of(api.token(tenant))):
        opened = {path for method, path in routes if api.call(method, path, token).status != 401}
        assert opened == {"/healthz"}


def test_every_public_kind_of_request_has_a_scope():
    assert set(get_args(RequestKind)).difference(*kinds_by_scope().values()) == {"scores"}


@pytest.mark.parametrize("scope", ["emit", "read", "act", "review", "admin"])
def test_a_scope_allows_its_own_calls_only(api, tenant, scope):
    needs = [("emit", path, attempt()) for path in ("/v1/attempts", "/v1/traces", "/v1/rejections")]
    needs += [(needed, "/v1/requests", {"kind": kind}) for needed, kinds in kinds_by_scope().items() for kind in kinds]
    needs += [("review", "/v1/requests", {"kind": "report", "result": result}) for result in REVIEWS]
    for needed, path, body in [*needs, (None, "/v1/requests", {"kind": "scores", "target": "x"})]:
        status = api.call("POST", path, api.token(tenant, scope), json=body).status
        assert (status == 403) == (needed is None or scope not in (needed, "admin")), (path, body)


def test_a_token_that_cannot_emit_leaves_no_rejection(api, tenant):
    response = api.call("POST", "/v1/requests", api.token(tenant, "read"), body='not JSON\n{"kind": "due"}')
    assert [answer["type"] for answer in response.json()["answers"]] == ["rejection", "outcome"]
    assert not api.rows("SELECT 1 FROM rejections WHERE tenant = {t:String}", t=tenant)


def test_nothing_reaches_another_tenant(api, post, tenant):
    other = unique()
    with api.connect(other) as theirs, api.connect(tenant) as ours:
        claim_id = theirs.submit(attempt(fact("Acme", "price", "$12"))).claims[0].claim_id
        with pytest.raises(Rejected, match=f"is for {tenant} only"):
            ours.submit(attempt(tenant=other))
        with pytest.raises(Refused, match="deployment's policy"):
            ours.apply_policy("", all_tenants=True)
        assert ours.context([claim_id]).withheld == {claim_id: "missing"}
    post("/v1/attempts", json={"tenant": other, "misspelt": 1})
    post("/v1/requests", json={"tenant": other, "misspelt": 1})
    post(
        "/v1/rejections",
        json={"tenant": other, "code": "invalid_json", "message": "", "original": "", "original_size": 0},
    )
    retraction = {"tenant": other, "kind": "retract", "target": claim_id, "reason": "mine"}
    assert api.call("POST", "/v1/requests", api.token(tenant), json=retraction).status == 403
    counts = "SELECT (SELECT count() FROM attempts WHERE tenant = {t:String}) AS attempts, " + ", ".join(
        f"(SELECT count() FROM {view} WHERE tenant = {{t:String}}) AS {view}" for view in ("rejections", "requests")
    )
    assert api.rows(counts, t=other) == [{"attempts": 1, "rejections": 0, "requests": 0}]


def test_the_ledger_records_the_token_that_it_saw(api, tenant):
    token, secret = api.tokens.create(tenant, ["act"])
    api.call("POST", "/v1/requests", secret, json={"kind": "propose_skill", "text": "Retry.", "token_id": "another"})
    assert api.rows("SELECT token_id FROM requests WHERE tenant = {t:String}", t=tenant) == [{"token_id": token.id}]


def test_the_client_takes_the_tenant_of_its_token_and_no_other(api, tenant):
    with connect(api.url, token=api.token(tenant)) as ledger:
        assert ledger.submit(attempt()).tenant == tenant
    with pytest.raises(LedgerError, match=f"for the tenant {tenant}, not for default"):
        connect(api.url, token=api.token(tenant), tenant="default")


def test_commands_make_and_revoke_tokens_under_a_running_server(api, tenant):
    variables = {"EVIDENCE_TOKENS_FILE": str(api.tokens.path)}
    made = evidence("token", "create", "--tenant", tenant, "--scopes", "read,EMIT", variables=variables)
    secret = made.stdout.strip()
    about = api.call("GET", "/v1/token", secret).json()
    assert (about["tenant"], about["scopes"]) == (tenant, ["emit", "read"])
    listed = json_lines(evidence("token", "list", "--tenant", tenant, "--json", variables=variables))
    assert listed == [{"type": "token", **about}]
    assert not {secret, session_of(secret)} & {each["hash"] for each in json.loads(api.tokens.path.read_text())}
    assert api.tokens.path.stat().st_mode & 0o077 == 0
    assert secret not in evidence("token", "revoke", secret, variables=variables, status=2).stderr
    evidence("token", "revoke", about["id"], variables=variables)
    assert api.call("GET", "/v1/token", secret).status == 401


def test_a_damaged_token_file_lets_nobody_in(api, tenant):
    secret, whole = api.token(tenant), api.tokens.path.read_bytes()
    api.tokens.path.write_bytes(whole[:-9])
    try:
        assert api.call("GET", "/v1/token", secret).status == 503
    finally:
        api.tokens.path.write_bytes(whole)
    assert api.call("GET", "/v1/token", secret).status == 200


def test_a_misplaced_secret_reaches_no_log(api, tenant, caplog):
    caplog.set_level(logging.INFO)
    secret, url = api.token(tenant), urlsplit(api.url)
    api.call("GET", f"/v1/{secret}?token={secret}", secret)
    with socket.create_connection((url.hostname, url.port)) as connection:
        connection.sendall(f"GET /v1/token HTTP/1.1\r\nHost: x\r\nAuthorization Bearer {secret}\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert "404" in caplog.text
    assert secret not in caplog.text
