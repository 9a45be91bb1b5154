"""A true claim and its false twin get different answers: on records, near copies, figures and other languages."""

import tomllib
from pathlib import Path

import pytest

from evidence_ledger.checks.text.language.context import assess_quote
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import DEFAULT_THRESHOLD, assess_support, bearing_sentences
from evidence_ledger.checks.text.language.text import Text

KINDS = tomllib.loads((Path(__file__).parent / "relatives.toml").read_text(encoding="utf-8"))
CASES = [pytest.param(case, id=f"{kind}-{number}") for kind in KINDS for number, case in enumerate(KINDS[kind])]
TABLE = "| Room | Beds | Floor |\n|---|---|---|\n| Birch | 2 | 5 |\n| Alder | 4 | 1 |"
ROOMS = '[{"name": "Birch", "status": "free"}, {"name": "Alder", "status": "taken"}]'


def read(claim):
    return read_statement(claim, None, None, None)


def in_context(claim, quote, whole):
    return assess_quote(read(claim), Text(quote), Text(whole), DEFAULT_THRESHOLD, is_critical=False).stance


@pytest.mark.parametrize("case", CASES)
def test_only_the_true_claims_are_supported(case):
    passage = Text(case["passage"])
    claims = case["true"] + case["false"]
    assert [claim for claim in claims if assess_support(read(claim), passage).stance == "supports"] == case["true"]


@pytest.mark.parametrize("case", CASES)
def test_no_true_claim_is_refuted(case):
    for claim in case["true"] + case.get("missed", []):
        assert assess_support(read(claim), Text(case["passage"])).stance != "refutes"


@pytest.mark.parametrize("case", CASES)
def test_a_cited_page_gives_the_same_answers_as_a_quote(case):
    page = case["passage"]
    supported = []
    for claim in case["true"] + case["false"]:
        quote = " … ".join(bearing_sentences(read(claim), Text(page)))
        if in_context(claim, quote, page) == "supports":
            supported.append(claim)
    assert supported == case["true"]


def test_a_row_that_is_quoted_alone_is_read_under_its_header():
    assert in_context("Room Birch has 2 beds.", "| Birch | 2 | 5 |", TABLE) == "supports"
    assert in_context("Room Birch has 5 beds.", "| Birch | 2 | 5 |", TABLE) != "supports"


def test_a_field_that_is_quoted_alone_stays_in_its_row():
    assert in_context("Birch is free.", '"status": "free"', ROOMS) == "supports"
    assert in_context("Alder is free.", '"status": "free"', ROOMS) != "supports"


def test_a_quote_that_leaves_out_a_denial_or_a_condition_does_not_support():
    assert (
        in_context("The gate is locked.", "the gate is locked.", "It is not true that the gate is locked.") == "refutes"
    )
    assert in_context("Entry is free.", "Entry is free", "Entry is free if you book.") == "unconfirmed"


def test_each_sentence_of_a_claim_needs_support():
    passage = Text("The hall does not open on Mondays. Tours cost $8. The hall seats 300.")
    assert assess_support(read("The hall seats 300. It does not open on Mondays."), passage).stance == "supports"
    assert assess_support(read("The hall seats 300. Tours cost $9."), passage).stance == "refutes"


def test_a_script_supports_nothing():
    page = Text("<p>Welcome.</p><script>\n\nThe hall seats 300.\n</script>")
    assert assess_support(read("The hall seats 300."), page).reason == "unrelated"
