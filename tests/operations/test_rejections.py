import asyncio
import json
from base64 import b64decode

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from evidence_ledger.app.operations.resending import read_again
from evidence_ledger.schemas import Attempt, Rejection, StepRef, codec
from evidence_ledger.schemas.requests import Request
from evidence_ledger.streams.registry import Registry
from tests.operations.helpers import command
from tests.support.commands import json_lines
from tests.support.events import attempt

BROKEN = '{"run_id": "r\x1b[2J", oops'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rejections")
    events = [attempt(run_id="r1"), attempt(run_id="r1", output="other"), {"tenant": "acme", "run_id": "r2"}]
    (folder / "events.jsonl").write_text("\n".join([*map(json.dumps, events), BROKEN]))
    command("verify", folder / "events.jsonl", "--data-dir", folder / "data", status=1)
    return folder


def rejections(folder, *arguments, status=0):
    return command("rejections", *arguments, "--data-dir", folder / "data", status=status)


def id_of(folder, code):
    return json_lines(rejections(folder, "--code", code, "--json"))[0]["rejection_id"][:12]


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ((), ["invalid_json", "missing_field", "identity_conflict"]),
        (("list", "--limit", 1), ["invalid_json"]),
        (("--tenant", "acme"), ["missing_field"]),
        (("--run", "r1", "--since", "2020-01-01"), ["identity_conflict"]),
        (("--since", "2200-01-01"), []),
        (("--code", "' OR 1 --"), []),
    ],
)
def test_list_selects_and_puts_the_newest_first(folder, options, codes):
    assert [each["code"] for each in json_lines(rejections(folder, *options, "--json"))] == codes


def test_a_list_that_is_cut_short_says_so(folder):
    shown = rejections(folder, "--limit", 1).stdout
    assert "events.jsonl, line 4" in shown
    assert "3 rejections: 1 identity_conflict, 1 invalid_json, 1 missing_field. These are the newest 1" in shown


def test_show_gives_the_very_bytes_to_a_pipe_and_harmless_text_to_a_person(folder):
    broken = id_of(folder, "invalid_json")
    assert rejections(folder, "show", broken, "--original").stdout_bytes == BROKEN.encode()
    assert b64decode(json_lines(rejections(folder, "show", broken, "--json"))[0]["original_base64"]) == BROKEN.encode()
    assert "r\\x1b[2J" in rejections(folder, "show", broken).stdout


def test_show_reads_avro_as_json(folder):
    (shown,) = json_lines(rejections(folder, "show", id_of(folder, "identity_conflict"), "--json"))
    assert json.loads(shown["original"]).items() >= {"run_id": "r1", "output": "other"}.items()


def test_an_id_that_is_unknown_ambiguous_or_another_tenants_is_refused(folder):
    assert "no rejection has the id zz" in rejections(folder, "show", "zz", status=2).stderr
    assert "3 rejections begin with" in rejections(folder, "resend", "", status=2).stderr
    assert (
        "no rejection" in rejections(folder, "show", id_of(folder, "invalid_json"), "--tenant", "acme", status=2).stderr
    )
    assert "either ids" in rejections(folder, "resend", status=2).stderr


def test_resending_what_was_not_mended_says_why_and_adds_nothing(folder):
    answers = json_lines(rejections(folder, "resend", "--since", "2020-01-01", "--json", status=1))
    assert [each["code"] for each in answers] == ["identity_conflict", "missing_field", "invalid_json"]
    assert len(json_lines(rejections(folder, "--json"))) == 3


@pytest.mark.parametrize(
    ("original", "missing", "cause"),
    [
        (b'{"tenant": "other", "run_id": "r", "step_id": "s"}', 0, "names another"),
        (codec.encode(Request(tenant="t", request_id="q", kind="erase_run", target="r")), 0, "only attempts"),
        (b'{"run_id": "r", "step_id": "s"}', 9, "31 of its 40 bytes are kept"),
    ],
)
def test_resend_leaves_out_what_is_foreign_a_request_or_cut_short(original, missing, cause):
    kept = Rejection(tenant="t", rejection_id="1", code="any", original=original, original_size=len(original) + missing)
    assert cause in read_again(kept, Registry(None)).message


def test_once_their_schema_is_known_records_are_resent_in_order_and_get_verdicts(deployment, tenant):
    steps = [
        Attempt(
            tenant=tenant, run_id="r", step_id=f"s{number}", inputs_from=[StepRef(step_id=f"s{number - 1}")][:number]
        )
        for number in range(4)
    ]
    deployment.produce(*(b"\0\0\0\x30\x39" + codec.encode(each)[codec.HEADER_BYTES :] for each in steps))
    rows = deployment.rows("SELECT min(recorded_at) AS since FROM rejections WHERE message LIKE '%schema id 12345%'")
    resend = ("rejections", "resend", "--code", "unknown_schema", "--since", rows[0]["since"], "--json")
    assert "no schema registry is configured" in command(*resend, variables=deployment.variables, status=1).stdout

    async def schema(_):
        return web.json_response({"schema": codec.schema_texts("attempt")[-1]})

    async def with_registry():
        registry = web.Application()
        registry.router.add_get("/schemas/ids/12345", schema)
        async with Server(registry) as server:
            variables = deployment.variables | {"EVIDENCE_SCHEMA_REGISTRY": str(server.make_url(""))}
            return [json_lines(await asyncio.to_thread(command, *resend, variables=variables)) for _ in range(2)]

    first, second = asyncio.run(with_registry())
    assert [(each["step_id"], each["verdict"]) for each in first] == [(f"s{n}", "unchecked") for n in range(4)]
    assert second == first
    assert deployment.rows("SELECT count() AS n FROM verdicts WHERE tenant = {t:String}", t=tenant) == [{"n": 4}]
