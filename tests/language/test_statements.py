import pytest

from evidence_ledger.checks.text.language.conflicts import conflict
from evidence_ledger.checks.text.language.statements import read_statement


def read(text):
    return read_statement(text, None, None, None)


def meet(a, b):
    return (read(a).subject, read(a).slot) == (read(b).subject, read(b).slot)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Acme has 900 employees.", "ACME  has 1,400 employees"),
        ("Acme has one employee.", "Acme has twelve employees."),
        ("Acme has 2000 employees.", "Acme has 2019 employees."),
        ("Acme has 900 employees.", "Acme has no employees."),
        ("Acme had 900 employees in 2019.", "Acme had 950 employees in 2019."),
        ("Bo owns the blue van.", "Bo doesn’t own the blue van."),
        ("Bo owns the blue van.", "Bo no longer owns the blue van."),
        ("Bo bought a van.", "Bo did not buy a van."),
        ("Bo had a van.", "Bo didn't have a van."),
        ("Bo refurbished vans.", "Bo never refurbished vans."),
        ("Acme sponsors open source.", "Acme does not sponsor open source."),
        ("The Pro plan can be shared.", "The pro plan cannot be shared."),
        ("Acme will ship it.", "Acme won't ship it."),
        ("Acme was founded in 1998.", "Acme was founded in 2001."),
        ("Bo was born in Oslo in 1970.", "Bo was born in Oslo in 1971."),
        ("The launch is on March 3, 2025.", "The launch is on 2025-03-04."),
        ("The latest version is 1.10.", "The latest version is 1.1."),
        ("The latest version of Python is 3.12.", "The latest version of Python is 3.13."),
        ("The server runs version 2.1.", "The server runs version 2.10."),
        ("Order 123 has 5 items.", "Order 123 has 6 items."),
        ("Acme's Q3 revenue was $4.2 billion.", "Acme's Q3 revenue was $3.9B."),
        ("Revenue grew 5% in 2024.", "Revenue grew 7% in 2024."),
        ("Acme shipped 500 units.", "Acme shipped 600 units."),
        ("The seat limit is 10.", "The seat limit is 12."),
        ("3 servers are down.", "1 server is down."),
        ("公司有900名员工。", "公司有1400名员工。"),
        ("У компании 900 сотрудников.", "У компании 1400 сотрудников."),
        ("Acme hat 900 Mitarbeiter.", "Acme hat 1400 Mitarbeiter."),
    ],
)
def test_sentences_that_differ_in_a_quantity_or_negation_are_rivals(a, b):
    assert meet(a, b)
    assert conflict(read(a).value, read(b).value)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Acme had 900 employees in 2019.", "Acme had 1,400 employees in 2024."),
        ("In 2019, Acme had 900 employees.", "In 2024, Acme had 1,400 employees."),
        ("Acme's 2019 revenue was $4B.", "Acme's 2020 revenue was $5B."),
        ("Acme won the award in 2019.", "Acme won the award in 2024."),
        ("Acme opened 3 stores in 2019.", "Acme opened 5 stores in 2024."),
        ("It was 5 °C at 3pm.", "It was 7 °C at 4pm."),
        ("Acme had 900 employees.", "Acme has 1,400 employees."),
        ("Q3 revenue was $4B.", "Q4 revenue was $5B."),
        ("Order 123 has shipped.", "Order 124 has not shipped."),
        ("Bo closed ticket #12.", "Bo closed ticket #13."),
        ("Python 3.11 supports it.", "Python 3.12 supports it."),
        ("Acme supports Python 3.1.", "Acme supports Python 3.10."),
        ("GPT-4 costs $5.", "GPT-5 costs $7."),
        ("The host 10.0.0.1 is up.", "The host 10.0.0.2 is not up."),
        ("10.0.0.1 is up.", "10.0.0.2 is up."),
        ("The 16 GB model costs $20.", "The 32 GB model costs $35."),
        ("Acme charges $50 for 5 seats.", "Acme charges $90 for 10 seats."),
        ("C is fast.", "C++ is not fast."),
        ("C# is fast.", "C++ is not fast."),
        ("Bo owns the blue van.", "Bo does not own the red van."),
        ("公司2019年有900名员工。", "公司2024年有1400名员工。"),
    ],
)
def test_sentences_about_other_periods_or_things_do_not_meet(a, b):
    assert not meet(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Acme earned $4.2B.", "Acme earned $4.23 billion."),
        ("Acme has over 900 employees.", "Acme has 950 employees."),
        ("Acme has no more than 900 employees.", "Acme has 850 employees."),
        ("Acme does not have 900 employees.", "Acme has 950 employees."),
        ("Acme has no employees.", "Acme has 0 employees."),
    ],
)
def test_sentences_that_can_both_be_true_meet_without_conflict(a, b):
    assert meet(a, b)
    assert not conflict(read(a).value, read(b).value)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Borealis opened a battery plant in Tampere.", "borealis"),
        ("the pro plan costs $20", "proplan"),
        ("The revenue of Acme is $4B.", "acme"),
        ("In 2019, Acme had 900 employees.", "acme"),
    ],
)
def test_the_subject_is_found_in_the_sentence(text, subject):
    assert read(text).subject == subject


def test_a_given_subject_and_predicate_decide_where_a_claim_meets():
    statement = read_statement("Anything.", "ACME", "Seat limit", "10")
    assert (statement.subject, statement.slot, statement.value.key) == ("acme", "seatlimit", "10")


def test_what_claim_ids_are_made_of_does_not_drift():
    statement = read("Acme did not have $4.2B in March 2019.")
    assert (statement.slot, statement.value.key) == ("~acmhav<in2019-03", "not 4200000000usd")


@pytest.mark.parametrize(
    ("text", "perishable"),
    [
        ("The Pro plan costs $20 a month.", "price"),
        ("A ticket is €12.", "price"),
        ("The latest version is 1.10.", "version"),
        ("Acme requires Python 3.11.", "version"),
        ("The /v2/orders endpoint is deprecated.", "api"),
        ("The revenue of Acme is $4.2 billion.", None),
        ("Acme's revenue last month was $4.2 billion.", None),
        ("The queue keeps messages for 14 days.", None),
        ("The mistake cost him the match.", None),
        ("The host 10.0.0.1 is up.", None),
    ],
)
def test_versions_prices_and_apis_are_perishable(text, perishable):
    assert read(text).perishable == perishable


def test_the_month_of_may_is_no_hedge():
    assert read("Acme may close the office.").hedged
    assert not read("Acme closed the office in May.").hedged
    assert not read("Acme closed the office on 3 May 2025.").hedged
