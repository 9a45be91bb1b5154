"""What a step said or read where a finding points, as the commands and the console show it."""

from typing import NamedTuple

from evidence_ledger.schemas.answers import Finding
from evidence_ledger.schemas.events import Attempt


class Excerpt(NamedTuple):
    """Some words, among those around them."""

    words: str
    before: str = ""
    after: str = ""
    call: str | None = None
    """The tool, if the words are an argument of a call."""
    argument: str = ""


def excerpt_of(finding: Finding, attempt: Attempt, margin: int) -> Excerpt:
    """With `margin` characters on each side."""
    for number, call in enumerate(attempt.calls):
        argument = finding.where.removeprefix(f"calls[{number}].arguments")
        if argument != finding.where:
            found = excerpt_in(call.arguments or "", finding.text, margin)
            return found._replace(call=call.name, argument=argument.lstrip("."))
    return excerpt_in(attempt.output or "", finding.text, margin, finding.start)


def excerpt_in(text: str, words: str, margin: int, start: int = 0) -> Excerpt:
    """At `start` if the words are there, else where they first are."""
    if not text.startswith(words, start):
        start = text.find(words)
    if start < 0:
        return Excerpt(words)
    end = start + len(words)
    before = text[max(0, start - margin) : start]
    after = text[end : end + margin]
    if start > margin:
        before = f"…{before}"
    if end + margin < len(text):
        after = f"{after}…"
    return Excerpt(words, before, after)
