"""The search for erased text is linear: these would take hours if it began anew at each character."""

import pytest

from evidence_ledger.sinks.erasure.erased_text import ErasedTextMatcher


@pytest.mark.parametrize("character", ["f", "\\"])
def test_a_code_is_found_behind_a_very_long_run_of_one_character(character):
    matcher = ErasedTextMatcher()
    matcher.add(["Write to kim@mail.example today."])
    filler = character * 1_000_000
    assert matcher.found_in(f"{filler} kim\\u0040mail.example")
    assert not matcher.found_in(f"{filler} lee@mail.example")
