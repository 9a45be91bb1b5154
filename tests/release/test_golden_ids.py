"""An id that the first release gave out goes on naming the same claim, skill or document (V1)."""

from hashlib import sha256

from evidence_ledger.checks.identity.claims import parse_claim
from evidence_ledger.checks.identity.ids import slot_id
from tests.release.first_release import FIXTURES, golden_ids
from tests.release.fleet import Fleet
from tests.release.later_release import LaterRelease
from tests.support.docs import ROOT

FROZEN = {
    "address_forms.toml": "7ea14106dc26ac61ce153bf00b2e567a",
    "claim_words.toml": "e594bd0d176cc33d83c6c35f6442df0a",
    "public_suffixes.txt": "dafc7d6bfdd61c28afbfc5e692b6d0c6",
    "quantities.toml": "cff761047a0bc9ce9ab2275dd71012b3",
    "code.tar.xz": "ef5d0a4dac2ef49c66943ecb9b9f8c2a",
    "embedded.tar.xz": "898c6ed4c6eab1225710b96fb1b5d302",
    "ids.json.xz": "a9f6b500eff191be95f98f45274aea40",
    "up.tar.xz": "00226b882e098584272bd76db29f7180",
}


def test_claims_keep_their_ids():
    fleet = Fleet()
    golden = golden_ids()["claims"]
    for start in range(0, len(golden), 100):
        some = golden[start : start + 100]
        verdict = fleet.attempt(f"run-{start}", "step", *(each["claim"] for each in some))
        for each, judged in zip(some, verdict.claims, strict=True):
            assert judged.claim_id == each["id"], each["claim"]


def test_claims_keep_their_slots():
    for each in golden_ids()["claims"]:
        parsed = parse_claim(*map(each["claim"].get, ("text", "subject", "predicate", "value")))
        assert slot_id(parsed.subject, parsed.slot) == each["slot"], each["claim"]


def test_documents_keep_their_ids_when_read_and_when_cited():
    fleet = Fleet()
    for number, (address, document) in enumerate(golden_ids()["documents"].items()):
        citing = {"text": "It is so.", "evidence": [{"url": address}]}
        verdict = fleet.attempt(f"run-{number}", "step", citing, sources=[{"url": address}])
        assert verdict.sources[0].document == verdict.claims[0].evidence[0].document == document, address[:200]


def test_skills_keep_their_ids():
    fleet = Fleet()
    golden = golden_ids()["skills"]
    assert {text: fleet.request("propose_skill", text=text).id for text in golden} == golden


def test_frozen_files_are_never_edited():
    files = [*(ROOT / "checks" / "identity" / "data").iterdir(), *FIXTURES.iterdir()]
    assert {file.name: sha256(file.read_bytes()).hexdigest()[:32] for file in files} == FROZEN


def test_no_id_moves_when_the_text_rules_learn_verbs_and_tracking_parameters(tmp_path):
    later = LaterRelease(tmp_path)
    later.edit("text/language/data/words.toml", 'verbs = """', 'verbs = """ferry audit lease stock house ')
    later.edit("text/sources/data/addresses.toml", "tracking_parameters = [", 'tracking_parameters = ["share", "page",')
    later.python(
        "from tests.release import test_golden_ids as golden\n"
        "golden.test_claims_keep_their_ids()\n"
        "golden.test_documents_keep_their_ids_when_read_and_when_cited()"
    )
