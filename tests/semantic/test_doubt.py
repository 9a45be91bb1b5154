import pytest

from evidence_ledger.checks.text.doubt import is_unsure
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import assess_support
from evidence_ledger.checks.text.language.text import Text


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
