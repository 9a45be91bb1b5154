from hypothesis import example, given, settings
from hypothesis import strategies as st

from evidence_ledger.checks.text.language.prose import read_prose
from evidence_ledger.checks.text.language.quotes import is_placeholder, occurs_in
from evidence_ledger.checks.text.language.statements import read_statement
from evidence_ledger.checks.text.language.support import assess_support, bearing_sentences
from evidence_ledger.checks.text.language.text import Text

PIECES = """Acme the of is was did not no may one hundred million and between to in version March 3 0 2019 1.10 1,400
10-20 1e9 v2 3pm 2025-03-03 03/04/2025 $ - + % km . , : ? [1] [ ] ( ) <b> &amp; \\u00e9 https://a.example 年 ٤ C++ 's"""
pieces = st.sampled_from([*PIECES.split(), "\n"]) | st.text(max_size=2)
texts = st.builds(str.join, st.sampled_from([" ", " ", ""]), st.lists(pieces, max_size=12))
seeded = settings(derandomize=True, max_examples=400, deadline=None)


@seeded
@given(texts, st.none() | texts, texts)
def test_any_claim_and_passage_get_a_judgement(claim, value, passage):
    statement = read_statement(claim, "Acme", "size", value)
    found = assess_support(statement, Text(passage))
    assert 0 <= found.score <= 1
    assert (found.reason is None) == (found.stance == "supports")
    for sentence in bearing_sentences(statement, Text(passage)):
        assert sentence in passage or is_placeholder(sentence) or occurs_in(Text(sentence), Text(passage))


@seeded
@given(texts)
@example("$ Acme . not")
def test_a_sentence_never_refutes_itself(claim):
    assert assess_support(read_statement(claim, None, None, None), Text(claim)).stance != "refutes"


@seeded
@given(texts, texts)
def test_a_real_quote_is_found_in_a_page_that_holds_it(quote, rest):
    assert is_placeholder(quote) or occurs_in(Text(quote), Text(f"{rest}\n{quote}\n{rest}"))


@seeded
@given(texts)
def test_every_cited_sentence_has_words_and_a_source(output):
    assert all(cited.text and (cited.urls or cited.labels) for cited in read_prose(output, ["1"]).cited)
