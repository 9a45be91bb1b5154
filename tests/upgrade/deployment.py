"""A deployment that the first release filled, stopped in mid-flight, and upgraded by the runbook's steps."""

import json
from collections import Counter
from random import Random

from tests.release.corpus import ADDRESSES, FIRMS, PASSAGES, SAYINGS
from tests.release.test_formats import holds
from tests.release.test_released_client import HAPPENS, PROGRAM
from tests.support.waiting import eventually
from tests.upgrade.releases import Version

BATCH = 2_000
RUNS = 500
VIEWS = ("attempts", "verdicts", "claims", "evidence", "claim_changes", "rejections", "requests", "actions")


def prove(released, folder):
    old = Version(folder / "evidence-data", released)
    new = Version(folder / "evidence-data")
    answered, under_way, waiting = _write_batches(folder)
    checkpoint = folder / "checkpoint.json"

    with old.up(workers=2) as addresses:
        first_verdicts = old.run("send", answered, "--wait")
        _run_released_program(old, addresses["kafka"], "before")
        _wait_for_verdicts(old, BATCH)
        old.run("integrity", "checkpoint", "--output", checkpoint)
        old.run("send", under_way)
    for log in old.data_dir.glob("logs/worker-*.log"):
        assert "drained and stopped" in log.read_text()

    with old.up(workers=0):
        old.run("send", waiting)
        stored = {view: old.rows(view) for view in VIEWS}
        backlog = _backlog(old)
    assert backlog["classify"] >= BATCH

    with new.up(workers=0):
        new.run("migrate")
    with new.up(workers=2) as addresses:
        _wait_for_verdicts(new, 3 * BATCH)
        new.run("doctor")
        for view, rows in stored.items():
            _assert_kept(rows, new.rows(view))
        resent = new.run("send", answered, "--wait")
        assert holds(resent, [_without_advice(verdict) for verdict in first_verdicts])
        _run_released_program(old, addresses["kafka"], "after")
        [token] = new.run("token", "create", "--tenant", "over-http", "--scopes", "admin")
        _run_released_program(old, addresses["http"], "over-http", EVIDENCE_TOKEN=token["token"])
        eventually(lambda: not _backlog(new), seconds=120)
        new.run("integrity", "check", "--checkpoint", checkpoint)
        *_, replayed = new.run("replay", "--check")
        by_rules = Counter(row["rules"] for row in new.rows("verdicts"))

    print(f"Records that waited at the upgrade: {dict(backlog)}")
    print(f"Rows that are unchanged: {sum(map(len, stored.values()))}; verdicts by rules: {dict(by_rules)}")
    print(f"The signed checkpoint verifies, and replay gives {replayed}")


def _write_batches(folder):
    """Three files whose runs, claims and sources go on from one to the next."""
    random = Random(1)
    paths = []
    for batch in range(3):
        numbers = range(batch * BATCH, (batch + 1) * BATCH)
        path = folder / f"batch-{batch}.jsonl"
        path.write_text("".join(json.dumps(_attempt(number, random)) + "\n" for number in numbers))
        paths.append(path)
    return paths


def _attempt(number, random):
    step, run = divmod(number, RUNS)
    said = random.choice(SAYINGS).format(firm=random.choice(FIRMS), n=random.randint(2, 28))
    url = random.choice(ADDRESSES).format(n=random.randint(1, 40))
    passage = random.choice(PASSAGES).format(said=said)
    event = {"run_id": f"run-{run}", "step_id": f"step-{step}", "sources": [{"url": url, "content": passage}]}
    event["claims"] = [{"text": said, "evidence": [{"url": url, "passage": passage}]}]
    if step and random.random() < 0.5:
        event["inputs_from"] = [{"step_id": f"step-{step - 1}"}]
    return event


def _run_released_program(old, address, tenant, **variables):
    assert json.loads(old.python(PROGRAM, address, tenant, **variables)) == HAPPENS


def _wait_for_verdicts(version, count):
    query = "SELECT toInt32(count()) AS rows FROM verdicts JOIN attempts USING (tenant, run_id, step_id, attempt)"
    eventually(lambda: version.run("sql", query, "--tenant", "default") == [{"rows": count}], seconds=600)


def _without_advice(verdict):
    """Advice is wording, which a release may improve."""
    return {name: value for name, value in verdict.items() if name != "advice"}


def _backlog(version):
    behind = Counter()
    for partition in version.run("lag", statuses=(0, 1)):
        behind[partition["stage"]] += partition["records_behind"]
    return +behind


def _assert_kept(then, now):
    """Every row is still there, with the same values in the columns that it had."""
    missing = Counter(_spelled(row, row) for row in then)
    if then:
        missing.subtract(_spelled(row, then[0]) for row in now)
    assert not +missing, next(iter(+missing))


def _spelled(row, columns):
    return json.dumps([row[column] for column in columns])
