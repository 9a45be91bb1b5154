"""The document is true of the server, and nothing that it suggests makes the server fail."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from evidence_ledger.app.api.openapi import document
from evidence_ledger.app.console.site import PAGES
from tests.support.events import attempt, fact

OPERATIONS = [(method.upper(), path) for path, methods in document()["paths"].items() for method in methods]
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("EVIDENCE_TEST_EXAMPLES", "15"))


@pytest.fixture(scope="module")
def schema(api):
    loaded = schemathesis.openapi.from_dict(api.call("GET", "/openapi.json", api.token("fuzz")).json())
    loaded.validate()
    return loaded


def test_the_document_has_every_route_of_the_api(api):
    of_the_console = {*PAGES, "/session", "/counts", "/decision"}
    routes = [route for route in api.app.router.routes() if route.resource.canonical not in of_the_console]
    assert {(route.method, route.resource.canonical) for route in routes if route.method != "HEAD"} == set(OPERATIONS)


def test_answers_have_exactly_the_documented_fields(post):
    [verdict, rejection] = post("/v1/attempts?wait=30", json=[attempt(fact("Acme", "price", "$12")), {}])
    [outcome] = post("/v1/requests", json={"kind": "due"})
    shown = {"Verdict": verdict, "ClaimVerdict": verdict["claims"][0], "Rejection": rejection, "Outcome": outcome}
    for name, fields in shown.items():
        assert fields.keys() == document()["components"]["schemas"][name]["properties"].keys()


@pytest.mark.slow
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=lambda mode: mode.value)
@pytest.mark.parametrize("path", [path for method, path in OPERATIONS if method == "POST"])
def test_a_fuzz_from_the_schema_finds_no_server_error(api, schema, path, mode):
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(schema[path]["POST"].as_strategy(generation_mode=mode), st.booleans())
    def fuzz(case, own_tenant):
        for event in case.body if isinstance(case.body, list) else [case.body]:
            if own_tenant and isinstance(event, dict):  # or few events would get past the door
                event.pop("tenant", None)
        response = case.call(base_url=api.url, headers={"Authorization": f"Bearer {api.token('fuzz')}"})
        case.validate_response(response, checks=CHECKS)

    fuzz()
    assert not api.rows("SELECT message FROM rejections WHERE tenant = 'fuzz' AND code = 'internal_error'")
