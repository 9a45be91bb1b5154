import pytest

from evidence_ledger.app import embedded
from evidence_ledger.checks.judging import Score
from evidence_ledger.checks.text.doubt import is_unsure
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import assess_support
from evidence_ledger.checks.text.language.text import Text
from tests.support.events import attempt, claim, observed


def goes_to_the_judge(passage):
    return is_unsure(assess_support(read_statement("Acme has 900 employees in Oslo.", None, None, None), Text(passage)))


@pytest.mark.parametrize(
    "passage",
    ["Acme has 900 employees in Oslo.", "In Oslo, Acme now has 900 employees.", "Acme has 1,400 employees in Oslo."],
)
def test_the_claims_own_words_need_no_model(passage):
    assert not goes_to_the_judge(passage)


@pytest.mark.parametrize(
    "passage",
    [
        "Acme has 900 desks in Oslo.",
        "Acme is based in Oslo. It has 900 employees.",
        "The firm's payroll in the Norwegian capital runs to nine hundred.",
    ],
)
def test_other_or_scattered_words_go_to_the_model(passage):
    assert goes_to_the_judge(passage)


def test_a_model_is_not_asked_to_overrule_the_field_of_a_record():
    statement = read_statement("Parcel P4 is delivered.", None, None, None)
    assert not is_unsure(assess_support(statement, Text('{"parcel_id": "P4", "status": "lost"}')))


class Credulous:
    identity = "credulous"

    def judge(self, pairs):
        return [Score("supports") for _ in pairs]


@pytest.mark.parametrize("consequence", ["low", "high"])
@pytest.mark.parametrize(
    ("text", "quote", "content", "decision"),
    [
        ("The status of order A17 is delivered.", None, '{"order": "A17", "status": "pending"}', "store_claim"),
        (
            "The default port is 8080.",
            "the default port is 8080",
            "It is not true that the default port is 8080.",
            "store_claim",
        ),
        ("The disk is full.", None, "No space left on device.", "store_fact"),
    ],
    ids=["another value", "a denial around the quote", "other words"],
)
def test_no_judge_undoes_what_the_rules_see_better(text, quote, content, decision, consequence):
    piece = observed(quote or content, content=content)
    with embedded(judge=Credulous()) as ledger:
        ledger.apply_policy("[semantic]\nenabled = true")
        assert ledger.submit(attempt(claim(text, piece, consequence=consequence))).claims[0].decision == decision
