"""The first release's client and codec, unchanged, against this release's servers."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from evidence_ledger.checks.stages.stage import RULES_VERSION
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.digests import content_hash
from evidence_ledger.schemas.json_form import read_attempt
from tests.release.first_release import run_with_client
from tests.support.events import attempt, claim

PROGRAM = Path(__file__).with_name("released_program.py")
CALLS = [{"name": "refund", "arguments": {"card": "card_7781"}}]
HAPPENS = ["store_fact", "reorder", "needs_check", "identity_conflict"]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    code = tmp_path_factory.mktemp("first-release")
    return lambda *arguments, **options: json.loads(run_with_client("first", code, PROGRAM, *arguments, **options))


def test_the_released_client_works_over_http(released, served, tenant):
    assert released(served.url, tenant, EVIDENCE_TOKEN=served.token(tenant)) == HAPPENS


def test_the_released_client_works_over_kafka_and_its_codec_reads_every_public_topic(released, deploy, tenant):
    deployment = deploy(partitions=1)  # so that the entry topic holds no private records
    deployment.start_worker()
    assert released(deployment.url, tenant) == HAPPENS
    with deployment.connect(tenant) as ledger:
        ledger.submit(attempt(claim(), calls=CALLS))
    deployment.settle(sink=False)
    public = (topics.ATTEMPTS, topics.VERDICTS, topics.OUTCOMES, topics.REJECTIONS, topics.CHANGES)
    values = "".join(f"{record.value.hex()}\n" for topic in public for record in deployment.records(topic))
    assert released(stdin=values) == ["Attempt", "ClaimChange", "Outcome", "Rejection", "Request", "Verdict"]


def test_a_verdict_names_its_rules_on_every_transport_and_in_sql(site, ledger, tenant):
    event = attempt(claim())
    assert ledger.submit(event).rules == ledger.submit(event).rules == str(RULES_VERSION)
    rows = site.rows("SELECT rules FROM verdicts WHERE tenant = {tenant:String}", tenant=tenant)
    assert rows == [{"rules": str(RULES_VERSION)}]


def test_added_fields_reach_the_ledger_in_a_header_or_in_a_whole_record(deployment, tenant):
    event = attempt(calls=CALLS)
    whole = read_attempt(event, tenant)
    deployment.produce(codec.encode(replace(whole, step_id="whole")))
    with deployment.connect(tenant) as ledger:
        assert ledger.submit(event).content_hash == content_hash(whole)
    rows = deployment.rows("SELECT calls.name AS names FROM attempt_log WHERE tenant = {tenant:String}", tenant=tenant)
    assert rows == [{"names": ["refund"]}] * 2
