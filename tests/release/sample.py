"""Writes a sample of the present format to the folder that it is given. Run it once for each format version."""

import json
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from evidence_ledger.app.demo import STORY
from evidence_ledger.client import Rejected
from evidence_ledger.schemas import codec
from evidence_ledger.schemas.printing import answer_json, plain
from evidence_ledger.sinks import writer
from tests.support.events import REVENUE, attempt, claim, evidence, fact
from tests.support.sites import InProcess

URL = "https://news.example/acme"
CARD = "card_7781"
VIEWS = ["attempts", "verdicts", "claims", "evidence", "rejections", "requests", "actions", "skills"]
VIEWS += ["findings", "traced_values", "reviews"]


def refund_to(card, step_id):
    calls = [{"name": "refund", "arguments": {"card": card}}]
    return attempt(run_id="refund", step_id=step_id, producer={"kind": "model"}, input="Go on.", calls=calls)


ATTEMPTS = [
    *(each for scene in STORY for each in scene.attempts),
    attempt(run_id="refund", step_id="ask", producer={"kind": "model"}, input="Please refund order A-1742."),
    attempt(run_id="refund", step_id="read", producer={"kind": "tool", "name": "get_order"}, output={"card": CARD}),
    refund_to(CARD, "right"),
    refund_to("card_1234", "invented"),
    attempt(fact("Acme", "seat", "Oslo"), run_id="open", sources=[{"url": URL, "content": REVENUE}]),
    attempt(claim(REVENUE, *(evidence(url=f"https://site{n}.example/") for n in range(20))), run_id="much-cited"),
]


def _fill(site):
    ledger = site.connect()
    ledger.apply_policy("[runs]\nidle_days = 36500")
    verdicts = [ledger.submit(each) for each in ATTEMPTS]
    seat = verdicts[-2].claims[0].claim_id
    ledger.watch(seat, max_age=3e9)
    ledger.record_check(seat, "confirmed", verifier="registry", evidence="the register says Oslo")
    skill = ledger.propose_skill("Post letters to the seat.", depends_on=[seat])
    ledger.record_trial(skill, task="letter", verifier="post", passed=True, evidence="it arrived")
    plan = ledger.prepare_action("post", {"to": "Oslo"}, depends_on=[seat, skill], complete=True)
    ledger.execute_action(plan, lambda *_: None)
    ledger.mark_finding("refund", "invented", "ungrounded_value:1", "right", reason="no such card")
    ledger.submit(attempt(claim("Acme has a secret."), run_id="secret"))
    ledger.erase(run="secret")
    with suppress(Rejected):
        ledger.submit({"run_id": "no step"})
    rows = {view: site.rows(f"SELECT * FROM {view}") for view in VIEWS}
    return {"attempts": ATTEMPTS, "verdicts": [*map(answer_json, verdicts)], "usable": [seat, skill], "rows": rows}


def _write(target):
    encoded = {}
    write = writer.write

    def keeping(database, stream, records):
        encoded.setdefault(stream, records[0][1].hex())
        write(database, stream, records)

    writer.write = keeping
    with tempfile.TemporaryDirectory() as folder:
        with InProcess(folder) as site:
            expected = _fill(site)
        with tarfile.open(target / "data.tar.xz", "w:xz") as archive:
            for name in ("ledger.json", "state", "clickhouse"):
                archive.add(Path(folder) / name, name, filter=_portable)
    expected["records"] = {data: plain(codec.decode(bytes.fromhex(data))) for data in encoded.values()}
    (target / "expected.json").write_text(json.dumps(expected, default=str, separators=(",", ":")) + "\n")


def _portable(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name.startswith(("LOG", "status")) else member


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    _write(Path(sys.argv[1]))
