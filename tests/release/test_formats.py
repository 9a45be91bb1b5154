"""What each released format stored still opens, whole. The samples are never made anew."""

import json
import tarfile
from pathlib import Path

import pytest

from evidence_ledger.app import embedded
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.printing import answer_json, plain
from tests.release.sample import CARD, refund_to
from tests.support import commands
from tests.support.events import REVENUE, attempt, claim, fact
from tests.support.sites import InProcess

SAMPLES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def sample(request):
    return request.param


@pytest.fixture
def expected(sample):
    return json.loads((sample / "expected.json").read_bytes())


@pytest.fixture
def folder(sample, tmp_path):
    with tarfile.open(sample / "data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def as_json(value):
    return json.loads(json.dumps(value, default=str))


def test_encoded_records_decode(expected):
    assert len(expected["records"]) == 6
    for data, fields in expected["records"].items():
        assert holds(as_json(plain(codec.decode(bytes.fromhex(data)))), fields)


def test_the_views_show_every_row_and_the_chains_hold(folder, expected):
    with InProcess(folder) as site:
        for view, rows in expected["rows"].items():
            found = site.rows(f"SELECT * FROM {view}")
            assert len(found) == len(rows) > 0
            assert all(any(holds(each, row) for each in found) for row in rows), view
    commands.evidence("integrity", "check", "--data-dir", folder)


def test_the_state_goes_on_from_where_it_was(folder, expected):
    with embedded(folder) as ledger:
        assert holds(as_json([answer_json(ledger.submit(each)) for each in expected["attempts"]]), expected["verdicts"])
        assert ledger.context(expected["usable"], require_watched=True).eligible == expected["usable"]
        quote = claim(REVENUE, {"url": "https://news.example/acme", "passage": REVENUE})
        cited, rival = ledger.submit(attempt(quote, fact("Acme", "seat", "Lima"), run_id="open", step_id="on")).claims
    assert (cited.evidence[0].quote_checked, cited.independent_sources) == (True, 21)
    assert rival.rivals == expected["usable"][:1]


@pytest.mark.parametrize("sample", SAMPLES[1:], ids=lambda path: path.name)
def test_a_run_keeps_its_grounds(folder):
    """Format 1 stored none."""
    with embedded(folder) as ledger:
        given = ledger.submit(refund_to(CARD, "again"))
        invented = ledger.submit(refund_to("card_9090", "astray"))
    assert given.grounding.values[0].origin.step_id == "read"
    assert invented.reasons == ["ungrounded_value"]
