"""An erasure also reaches what the rules keep in memory to save work."""

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.text.grounding import rows
from evidence_ledger.checks.text.language import statements
from tests.support.events import attempt, claim
from tests.support.turns import HISTORY, saying


def cached():
    functions = [each for module in (rows, statements) for each in vars(module).values() if hasattr(each, "cache_info")]
    words = [word for cache in WordCache.instances for word in cache if "40917" in word]
    return sum(function.cache_info().currsize for function in functions), len(words)


def test_an_erasure_empties_the_caches(scratch):
    scratch.check_turn("chat", HISTORY, saying("Parcel PX-40917 is delivered."))
    scratch.submit(attempt(claim("Parcel PX-40917 weighs 2 kg."), run_id="chat"))
    assert all(cached())
    scratch.erase(run="chat")
    assert cached() == (0, 0)
