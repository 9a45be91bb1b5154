"""Which of a claim's wordings memory keeps: the one that it shows, and a few for when that is erased (E1)."""

from collections.abc import Iterable

from evidence_ledger.checks.stages.items import Wording

MOST_SPARES = 3
_LONGEST_SPARE = 2_000  # characters


def spelling(wording: Wording) -> tuple[str, ...]:
    return wording.text, wording.subject or "", wording.predicate or "", wording.value or ""


def spares_for(shown: Wording, others: Iterable[Wording]) -> list[Wording]:
    """Those that could outlive `shown`: first the ones from further documents, then those from further runs."""
    candidates = sorted(filter(_is_short, others), key=lambda each: (spelling(each), each.run_id, each.documents))
    documents = set(shown.documents)
    spares = []
    for wording in candidates:
        if not documents.issuperset(wording.documents):
            documents.update(wording.documents)
            spares.append(wording)
    runs = {wording.run_id for wording in (shown, *spares)}
    for wording in candidates:
        if wording.run_id not in runs:
            runs.add(wording.run_id)
            spares.append(wording)
    return spares[:MOST_SPARES]


def _is_short(wording: Wording) -> bool:
    return sum(map(len, spelling(wording))) <= _LONGEST_SPARE
