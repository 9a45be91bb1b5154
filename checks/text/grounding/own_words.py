"""The model's own words: what it made up is known when it comes back, and what it was free to make up is let be."""

from evidence_ledger.checks.text.grounding.grounds import Ground, GroundStore, key_list
from evidence_ledger.checks.text.grounding.intake import GROUND_CHARS
from evidence_ledger.checks.text.grounding.origins import ALLOWED, WORKED_OUT, Origins
from evidence_ledger.checks.text.grounding.stated import Stated
from evidence_ledger.checks.text.grounding.values.scan import keys_given
from evidence_ledger.schemas.events import Attempt

_MOST_KEYS = 2_000


def keep_own_words(
    attempt: Attempt, stated: list[Stated], made_up: list[str], store: GroundStore, origins: Origins
) -> None:
    """`made_up` is the step's code and the names of what it creates."""
    keys: list[str] = []
    texts: dict[str, None] = {}
    for each in stated:
        if each.working:
            is_trusted = each.act or all(ground.trust == "own" for ground in origins.recent)
            keys.append((WORKED_OUT if is_trusted else ALLOWED) + each.value.keys[0])
        elif each.outcome == "left_alone" and _was_free(each):
            keys += [ALLOWED + key for key in each.value.gives]
        elif each.value.specific and not (each.ground and each.is_trusted):
            keys += each.value.gives
            texts[each.text] = None
    if made_up:
        keys += [ALLOWED + key for key in keys_given("\n".join(made_up)[:GROUND_CHARS])]
    if keys:
        keys = list(dict.fromkeys(keys))[:_MOST_KEYS]
        text = "\n".join(texts)[:GROUND_CHARS]
        store.add(Ground("model", attempt.step_id, attempt.attempt, text, key_list(keys)), keys)


def _was_free(stated: Stated) -> bool:
    """An id in a query needs no origin there, but does not get one by it."""
    if stated.is_argument and not stated.required:
        return stated.value.kind == "figure" and stated.written == stated.text
    return stated.required
