"""Each shortcut of the scan gives what the long way gives."""

import re
from random import Random

import pytest

from evidence_ledger.checks.text.grounding.values.scan import find_values, keys_given
from evidence_ledger.checks.text.grounding.values.spacing import spaced_tokens, spaced_words
from evidence_ledger.checks.text.grounding.values.tokens import read_token

GREEK = "".join(map(chr, range(0x3B1, 0x3E1)))


def test_a_number_gives_the_keys_of_its_full_reading():
    random = Random(1)
    for _ in range(3_000):
        numeral = "".join(random.choices("000159.,", k=random.randint(1, 7))).strip(".,")
        word = random.choice(["", "", "$", "€", "£"]) + numeral + random.choice(["", "", "%"])
        in_full = [key for mention in read_token(word) for key in mention.value.gives]
        assert list(keys_given(word)) == list(dict.fromkeys(in_full)), word


@pytest.mark.parametrize("alphabet", ["", GREEK], ids=["few characters outside ASCII", "many"])
def test_separators_become_spaces_and_offsets_hold(alphabet):
    text = f"“Köln”—(4°C)\u00a0a_b İ² {alphabet}"
    assert spaced_tokens(text) == f"  Köln   4 C  a_b İ² {alphabet} "
    assert spaced_words(text) == " {} ".format(" ".join(re.findall(r"[^\W_]+", text.lower())))


def test_a_word_that_marks_several_phrases_is_read_at_each_place():
    mentions = find_values("May May 4, the 21st. of May and May 9")
    assert [mention.value.keys[0] for mention in mentions] == ["--05-04", "--05-21", "--05-09"]
