import pytest

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.words import name_key
from evidence_ledger.checks.text.language.sentences import split_sentences
from evidence_ledger.checks.text.language.text import Text


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("The Queue's seat_limit: 14!", ["the", "queue", "s", "seat", "limit", "14"]),
        ("“Ｆｕｌｌ” wi\u200bdth ４２", ["full", "width", "42"]),
        ("Cafe\u0301 Straße", ["café", "strasse"]),
        ("公司有900名", ["公", "司", "有", "900", "名"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("عدد ٤٢", ["عدد", "42"]),
        ("lone \ud800 surrogate", ["lone", "surrogate"]),
    ],
)
def test_words_are_found_in_any_script(raw, words):
    assert Text(raw).words == words


@pytest.mark.parametrize(
    ("a", "b"), [("Seat limit", "seat_limit"), ("ACME, Inc.", "acme inc"), ("Ｑ３ revenue", "q3-revenue")]
)
def test_names_ignore_case_spacing_and_punctuation(a, b):
    assert name_key(a) == name_key(b)


def test_names_that_differ_only_in_signs_or_marks_stay_apart():
    names = ["C", "C++", "C#", "Python 3.11", "Python 31.1", "कल", "काल", "🙂", "🙁"]
    assert len(set(map(name_key, names))) == len(names)


def test_sentences_do_not_end_at_abbreviations_initials_or_decimals():
    sentences = ["Dr. Lee met J. Smith in the U.S. on Monday.", 'He said "it is 4.2 km."', "好。", "Done"]
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_wrapped_line_is_one_sentence_but_lines_of_output_are_not():
    assert len(split_sentences("The queue keeps all of its messages, read or\nunread, for 14 days.")) == 1
    assert len(split_sentences("ok\ndisk: 42 GB free\n")) == 2


def test_a_word_cache_stays_bounded():
    cache = WordCache(len)
    assert [cache[str(number)] for number in range(120_000)][-1] == 6
    assert cache["x" * 1000] == 1000
    assert len(cache) <= 30_000
    assert "x" * 1000 not in cache
