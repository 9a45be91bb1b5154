"""Ledgers in which claims meet in every way, and are then watched, reported on and corrected."""

from contextlib import suppress

from evidence_ledger.client import Refused, Rejected
from tests.support.events import PRIMARY_URL, attempt, claim, evidence, fact

SUBJECTS = ("Acme", "Globex", "Initech", "Umbrella", "Hooli", "Stark", "Wayne", "Wonka")
PREDICATES = ("staff", "staff", "fleet", "output", "stock")
TEAMS = ("night", "day", "relief")


def fill(ledger, rng, steps):
    """Returns the ids of the claims that were made."""
    if rng.random() < 0.4:
        ledger.apply_policy("[gate]\nfacts_outrank_level_c = true")
    skill = ledger.propose_skill("Count twice.")
    claim_ids = []
    for number in range(steps):
        with suppress(Refused, Rejected):
            if claim_ids and rng.random() < 0.3:
                _amend(ledger, rng, rng.choice(claim_ids), skill, f"r{rng.randrange(number)}")
            else:
                made = _attempt(rng, [*claim_ids, skill], f"r{number}")
                claim_ids.append(ledger.submit(made).claims[0].claim_id)
    return sorted(set(claim_ids))


def _attempt(rng, known, run_id):
    level = rng.choice("ABBCC")
    url = PRIMARY_URL if level == "B" else f"https://site{rng.randrange(4)}.example/"
    start, end = rng.choice([(None, None)] * 4 + [(2020, None), (2021, None), (2099, None), (2020, 2022), (None, 2021)])
    fields = {"valid_from": start and f"{start}-01-01", "valid_to": end and f"{end}-01-01"}
    if rng.random() < 0.08:
        fields["depends_on"] = [rng.choice(known)]
    count = rng.choice(["120", "250", "375"])
    if rng.random() < 0.25:
        text = f"The {rng.choice(TEAMS)} team {rng.choice(['has', 'now has'])} {count} members."
        made = claim(text, evidence(text, url), **fields)
    else:
        made = fact(rng.choice(SUBJECTS), rng.choice(PREDICATES), count, level=level, url=url, **fields)
    changes = [{}] * 12 + [{"stance": "refutes"}, {"kind": "recall"}, {"passage": "It rains.", "content": "It rains."}]
    made["evidence"][0] |= rng.choice(changes)
    troubles = [{}] * 8 + [{"status": "failed"}, {"inputs_from": [{"step_id": "never sent"}]}]
    return attempt(made, run_id=run_id, finished_at=f"{rng.randrange(2019, 2025)}-06-01", **rng.choice(troubles))


def _amend(ledger, rng, target, skill, run_id):
    seen = {"verifier": "probe", "evidence": "looked"}
    amendments = [
        lambda: ledger.watch(target, max_age=rng.choice([0.000_001, 3600])),
        lambda: (ledger.watch(target, max_age=3600), ledger.record_check(target, "confirmed", **seen)),
        lambda: ledger.record_check(target, rng.choice(["confirmed", "changed", "unavailable"]), **seen),
        lambda: ledger.record_outcome(target, rng.choice(["failed", "worked"]), evidence="used"),
        lambda: ledger.retract(target, reason="misread"),
        lambda: (ledger.retract(target, reason="misread"), ledger.reinstate(target, reason="right after all")),
        lambda: ledger.resolve(target, reason="checked"),
        lambda: ledger.record_trial(skill, task="t", passed=True, **seen),
    ]
    if rng.random() < 0.05:
        ledger.erase(**rng.choice([{"claim": target}, {"run": run_id}]))
    else:
        rng.choice(amendments)()
