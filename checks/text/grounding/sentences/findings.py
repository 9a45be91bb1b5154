"""The finding for a statement that the grounds do not bear out: what is wrong, and what the run did hold."""

from evidence_ledger.checks.text.grounding.advice import LONGEST_QUOTE, advice, quoted, speaker
from evidence_ledger.checks.text.grounding.grounds import Ground
from evidence_ledger.checks.text.grounding.sentences.comparison import Comparison
from evidence_ledger.schemas.answers import Finding

_MOST_WORDS = 6
_MEND = "Say only what the run holds, look it up, or leave it out."


def finding_for(comparison: Comparison) -> Finding:
    statement = comparison.statement
    ground, held = _what_the_run_holds(comparison)
    lacking = [value.written for value in comparison.wrong_values] + comparison.missing_words
    words = quoted(", ".join(lacking[:_MOST_WORDS]))
    return Finding(
        reason="ungrounded_sentence",
        text=statement.text[:LONGEST_QUOTE],
        where=statement.where,
        start=statement.start,
        end=statement.end,
        advice=advice(
            f"The run does not bear out '{quoted(statement.text)}' in {quoted(statement.where)}.",
            words and f"Not found for it: {words}.",
            _pointer_to(ground, held),
            _MEND,
        ),
        origin=ground.origin if ground else None,
    )


def _pointer_to(ground: Ground | None, held: str) -> str:
    """Advice is fed back to the model, so it must not carry outside text there."""
    if ground is None or ground.trust == "directions":
        return ""
    if ground.trust == "outside":
        return f"The closest text is in {speaker(ground)}."
    return f"From {speaker(ground)}: '{quoted(held)}'."


def _what_the_run_holds(comparison: Comparison) -> tuple[Ground | None, str]:
    if comparison.departures:
        switch = comparison.departures[0].switch
        return switch.ground, f"{switch.field.name} is {switch.field.value}"
    if comparison.other_timetable:
        return comparison.other_timetable.ground, comparison.other_timetable.written
    if comparison.closest:
        return comparison.closest.ground, comparison.closest.text
    return None, ""
