import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.checks.identity.values import Value
from evidence_ledger.checks.text.language.conflicts import conflict
from evidence_ledger.checks.text.language.statements import read_statement


def value(written, predicate="size"):
    return read_statement("", "Acme", predicate, written).value


SAME = [
    ("$4.2B", "4,200 million USD"),
    ("US$4.2bn", "4.2 billion dollars"),
    ("1 km", "1000 m"),
    ("1km", "1000m"),
    ("4M", "4 million"),
    ("2 hours", "120 min"),
    ("100 °C", "212°F"),
    ("12%", "twelve per cent"),
    ("1.10", "1.1"),
    ("-$5", "$-5"),
    ("−5", "minus five"),
    ("1.234,5 €", "EUR 1,234.50"),
    ("1 400", "1400"),
    ("1,00,000", "1 lakh"),
    ("٤٢", "４２"),
    ("42亿", "4.2 billion"),
    ("1e6", "a million"),
    ("two thousand three hundred and forty-five", "2345"),
    ("10-20 km", "between 10 and 20 kilometres"),
    ("$4-5 million", "$4 million to $5 million"),
    ("900+", "at least 900"),
    ("March 3, 2025", "2025-03-03"),
    ("3rd of Mar. 2025", "2025年3月3日"),
    ("25.12.2025", "12/25/2025"),
    ("2025-03-03T10:00:00+01:00", "2025-03-03T09:00:00Z"),
    ("3 p.m.", "15:00"),
    ("10:00 CET", "9am UTC"),
    ("v2.0.0", "v2"),
    ("yes", "True"),
    ("Acme, Inc.", "ACME"),
    ("$20/month", "20 USD per month"),
]
AGREEING = [
    ("$4.2B", "$4.23B"),
    ("4.3", "4.25"),
    ("March 2025", "2025-03-03"),
    ("2025", "March 3, 2025"),
    ("03/04/2025", "3 April 2025"),
    ("03/04/2025", "March 4, 2025"),
    ("2025-03-03", "2025-03-03T09:00:00Z"),
    ("5 miles", "8 km"),
    ("over 900", "950"),
    ("about 900", "920"),
    ("10 to 20", "15"),
    ("14", "14 days"),
    ("900 employees", "900"),
    ("Oslo", "Oslo, Norway"),
    ("Lee, Ann", "Ann Lee"),
    ("not Oslo", "Bergen"),
]
CONFLICTING = [
    ("10", "12"),
    ("900", "920"),
    ("$4.2B", "$4.26B"),
    ("$4.2B", "$4.2M"),
    ("$20", "€20"),
    ("5", "-5"),
    ("5 kg", "5 km"),
    ("1 hour", "90 minutes"),
    ("0.1%", "0.4%"),
    ("over 900", "850"),
    ("over 900", "under 900"),
    ("10-20", "25"),
    ("$20 per month", "$20 per year"),
    ("March 2025", "2025-04-03"),
    ("3pm", "3am"),
    ("1.2.3", "1.2.4"),
    ("2.0.0-rc1", "2.0.0"),
    ("Python 3.10", "Python 3.1"),
    ("9007199254740993", "9007199254740992"),
    ("1" * 5000, "1" * 4999 + "2"),
    ("true", "no"),
    ("York", "New York"),
    ("C++", "C#"),
    ("A", "A-"),
    ("AA", "AA+"),
    ("007", "008"),
    ("not Oslo", "Oslo"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_one_value_has_one_key(a, b):
    assert value(a).key == value(b).key


@pytest.mark.parametrize(("a", "b"), AGREEING)
def test_a_value_agrees_with_its_rounding_or_a_bound_on_it(a, b):
    assert not conflict(value(a), value(b))


@pytest.mark.parametrize(("a", "b"), CONFLICTING, ids=lambda written: written[:20])
def test_different_values_conflict(a, b):
    assert conflict(value(a), value(b))


def test_a_version_is_not_a_decimal():
    assert conflict(value("1.10", "latest version"), value("1.1", "latest version"))
    assert value("v1.10", "version").key == value("1.10.0", "version").key == value("1.10", "version").key


def test_the_finer_writing_has_the_smaller_tolerance():
    assert value("4,200 million USD").tolerance < value("$4.2B").tolerance


written_values = st.sampled_from([side for pair in SAME + AGREEING + CONFLICTING for side in pair]) | st.text()


@settings(derandomize=True, max_examples=500, deadline=None)
@given(written_values, written_values)
def test_conflict_is_symmetric_and_survives_storage(a, b):
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(value(a)), type=Value)
    assert stored == value(a)
    assert conflict(stored, value(b)) == conflict(value(b), value(a))
    assert not conflict(stored, value(a))
