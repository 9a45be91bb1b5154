"""Every row that an erasure changes, as the erasure leaves it. It writes nothing, so it also serves as a preview."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy

import msgspec

from evidence_ledger.checks.identity.ids import SUBJECT_DIGITS, document_of, prefix_of_subject
from evidence_ledger.schemas import codec, topics
from evidence_ledger.schemas.answers import ClaimChange, Rejection
from evidence_ledger.schemas.commands import MarkFinding, kind_of
from evidence_ledger.schemas.digests import without_text
from evidence_ledger.schemas.events import Attempt
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.requests import Request
from evidence_ledger.sinks import records
from evidence_ledger.sinks.erasure.erased_text import unescaped
from evidence_ledger.sinks.erasure.redaction import Redactor, blanked, scrubbed
from evidence_ledger.sinks.records import Step
from evidence_ledger.sinks.tables import Row
from evidence_ledger.sinks.tenancy import TenantDatabase

Change = tuple[str, Row]
"""A stream, and the next version of one of its rows."""
_Wording = tuple[str | None, str | None, str | None, str | None]

_ERASED_DOCUMENTS = "SELECT id FROM outcome_log WHERE kind = 'erase_source'"
_BY_THIS_ERASURE = "request_id = {request:String} AND run_id = ''"
_ERASED_CLAIMS = f"SELECT claim_id FROM change_log WHERE status = 'erased' AND {_BY_THIS_ERASURE}"
_CORRECTIONS = "SELECT DISTINCT request_id FROM change_log WHERE claim_id IN {names:Array(String)}"
_RUNS_THAT_TOUCH = "SELECT DISTINCT run_id FROM verdict_log WHERE has(touches, {target:String})"
_RUNS_THAT_READ = """
SELECT DISTINCT run_id FROM outcome_log WHERE hasAny(relied_on, {names:Array(String)}) AND run_id != ''
"""
# A verdict names each source once. Its locator beside a URL, and what it was derived from, only the attempt knows.
_OTHER_NAMES = """
SELECT name, groupUniqArray(run_id) AS runs FROM attempt_log
ARRAY JOIN arrayConcat(
    arrayFlatten(claims.evidence.derived_from),
    arrayFilter((locator, url) -> isNotNull(locator) AND isNotNull(url), sources.locator, sources.url),
    arrayFilter((locator, url) -> isNotNull(locator) AND isNotNull(url),
                arrayFlatten(claims.evidence.locator), arrayFlatten(claims.evidence.url))
) AS name
GROUP BY name
"""
_REJECTED_BYTES_AT_A_TIME = 32 * 2**20
_REJECTION_RANGES = """
SELECT min(rejection_id) AS first, max(rejection_id) AS last FROM (
    SELECT rejection_id, sum(original_size) OVER (ORDER BY rejection_id) AS bytes_so_far FROM rejection_log
) GROUP BY intDiv(bytes_so_far, {bytes:UInt64})
"""
_IN_RANGE = "rejection_id BETWEEN {first:String} AND {last:String}"
_REQUEST_TEXT = ("evidence", "reason", "subject", "text", "arguments")
_REQUESTS_WITH_TEXT = f"kind NOT IN ('policy', 'scores') AND isNotNull(coalesce({', '.join(_REQUEST_TEXT)}))"
_URL = re.compile(r"https?://[^\s\"<>\\]+", re.IGNORECASE)
_TRACE_ID = re.compile(r"[0-9a-f]{32}")


class Sweep:
    """Finds the rows of one tenant that an erasure changes."""

    def __init__(self, database: TenantDatabase, what: str, target: str, request_id: str = "") -> None:
        """`what` is source, claim or run; the `target` of a source is its document's id."""
        self._database = database
        self._what = what
        self._target = target
        self._request_id = request_id
        self._given = {"target": target, "request": request_id}
        self._redactor = Redactor(what, target)
        self._erased_claims = {target} if what == "claim" else set()
        self._wordings: set[tuple[str, str, str, int]] = set()
        """Claim, run, step and attempt of each wording that goes."""
        self._runs: set[str] = set()
        self._clean_rejections: set[tuple[int, int]] = set()
        """Partition and sequence of those that were searched, for all that is known now."""
        self.claims: set[str] = set()
        """Those that lose a wording."""
        self.look_again()

    def look_again(self) -> None:
        """Add to what is known of the text and of where it went. Nothing is dropped: rows may be blank by now."""
        known = deepcopy((self._redactor.matcher, self._runs))
        self._redactor.erased_documents |= self._column(_ERASED_DOCUMENTS)
        self._erased_claims |= self._column(_ERASED_CLAIMS)
        self._runs |= self._own_runs()
        for step in self._steps():
            self._collect(step)
        self.claims = self._erased_claims | {claim_id for claim_id, *_ in self._wordings}
        for names in records.in_batches(self.claims):
            self._runs |= self._column(_RUNS_THAT_READ, names=names)
        for step in self._steps():
            self._redactor.spare(step)
        if known != (self._redactor.matcher, self._runs):
            self._clean_rejections.clear()

    def _column(self, sql: str, **more: object) -> set[str]:
        return {value for row in self._database.rows(sql, self._given | more) for value in row.values()}

    def _own_runs(self) -> set[str]:
        runs = {self._target} if self._what == "run" else self._column(_RUNS_THAT_TOUCH)
        if self._what == "source":
            for row in map(msgspec.json.decode, self._database.json_lines(_OTHER_NAMES, self._given)):
                if document_of(row["name"]) == self._target:
                    runs.update(row["runs"])
        return runs

    def _steps(self) -> Iterator[Step]:
        for names in records.in_batches(self._runs):
            where = "run_id IN {names:Array(String)}"
            yield from records.steps(self._database, where, self._given | {"names": names})

    def _collect(self, step: Step) -> None:
        self._redactor.collect(step)
        for claim in step.verdict.claims if step.verdict else ():
            if self._redactor.loses_wording(step, claim):
                self._wordings.add((claim.claim_id, *step.identity[1:]))

    def changes(self) -> Iterator[Change]:
        """The rows that hold the text at first hand come last: a sweep that is cut short needs them to start again."""
        yield from self._rejections()
        yield from self._requests()
        yield from self._memory()
        first_hand: list[Change] = []
        for step in self._steps():
            attempt, verdict = self._redactor.redact(step)
            changed = [*_next(topics.VERDICTS.name, step.judged, record=verdict)]
            changed += _next(topics.ADMITTED.name, step.admitted, event=attempt)
            if self._what != "run" and self._redactor.is_first_hand(step):
                first_hand += changed
            else:
                yield from changed
        yield from first_hand

    def _rejections(self) -> Iterator[Change]:
        stream = topics.REJECTIONS.name
        with_unreadable = self._database.including("")  # bytes that cannot be read name no tenant
        for id_range in with_unreadable.rows(_REJECTION_RANGES, {"bytes": _REJECTED_BYTES_AT_A_TIME}):
            for row in records.read(with_unreadable, stream, _IN_RANGE, id_range):
                place = (row.record.partition, row.record.sequence)
                if place in self._clean_rejections or not row.record.original:
                    continue
                if self._concerns(row.record):
                    yield from _next(stream, row, record=without_text(row.record))
                else:
                    self._clean_rejections.add(place)

    def _concerns(self, rejection: Rejection) -> bool:
        text = rejection.original.decode(errors="replace")
        attempt = None
        with suppress(InvalidEvent):
            event = codec.decode(rejection.original)
            text = msgspec.json.encode(event).decode()
            if isinstance(event, Attempt):
                attempt = event
        text = unescaped(f"{rejection.message}\n{text}")
        if self._what == "run" and (rejection.run_id == self._target or _names_run(text, self._target)):
            return True
        if self._what == "run" and rejection.run_id and rejection.run_id not in self._runs:
            return False  # another run's own words, even where they are the same, such as a system prompt
        names_source = self._what == "source" and self._target in map(document_of, _URL.findall(text))
        return names_source or self._redactor.is_repeated_in(text, attempt)

    def _requests(self) -> Iterator[Change]:
        subjects = {claim_id[:SUBJECT_DIGITS] for claim_id in self._erased_claims}
        corrections = self._column(_CORRECTIONS, names=sorted(self._erased_claims))
        for row in records.read(self._database, topics.REQUESTS.name, _REQUESTS_WITH_TEXT, self._given):
            request = row.event
            if request.request_id in corrections or self._marks_erased_finding(request):
                request = blanked(request, "reason")  # a reviewer's own words for it, which no search would find
            yield from _next(topics.REQUESTS.name, row, event=self._request(request, subjects))

    def _marks_erased_finding(self, request: Request) -> bool:
        """What findings quote goes from every run that an erasure touches."""
        return kind_of(request).command is MarkFinding and request.run_id in self._runs

    def _request(self, request: Request, subjects: set[str]) -> Request:
        if self._what == "run" and request.run_id == self._target:
            return blanked(request, *_REQUEST_TEXT)
        if request.target in self._erased_claims:
            request = blanked(request, "evidence", "reason")
        if request.subject and prefix_of_subject(request.subject) in subjects:
            request = blanked(request, "subject")
        is_derived = not self.claims.isdisjoint([request.target, *request.claims])
        return scrubbed(request, self._redactor.matcher, *_REQUEST_TEXT, loosely=is_derived)

    def _memory(self) -> Iterator[Change]:
        stream = topics.CHANGES.name
        worded = "isNotNull(text)"
        claims = set(self.claims)
        revised: dict[str, set[_Wording]] = {}
        for row in records.read(self._database, stream, _BY_THIS_ERASURE, self._given):
            revised.setdefault(row.record.claim_id, set()).add(_wording(row.record))
            if row.record.text is not None:
                claims.add(row.record.claim_id)
        if self._what == "run":  # even if its attempts have expired
            claims |= self._column(f"SELECT claim_id FROM change_log WHERE {worded} AND run_id = {{target:String}}")
        for names in records.in_batches(claims):
            where = f"{worded} AND claim_id IN {{names:Array(String)}}"
            for row in records.read(self._database, stream, where, {"names": names}):
                if self._loses_wording(row.record, revised):
                    yield from _next(stream, row, record=without_text(row.record))

    def _loses_wording(self, change: ClaimChange, revised: dict[str, set[_Wording]]) -> bool:
        """`revised` has, by claim, the wordings that memory announced as it applied this erasure."""
        if change.claim_id in self._erased_claims:
            return True
        if not change.run_id:  # an erasure gave it this wording, and each that revises it says anew which is left
            return change.claim_id in revised and _wording(change) not in revised[change.claim_id]
        is_of_run = self._what == "run" and change.run_id == self._target
        return is_of_run or (change.claim_id, change.run_id, change.step_id, change.attempt) in self._wordings


def _wording(change: ClaimChange) -> _Wording:
    return change.text, change.subject, change.predicate, change.value


def _names_run(text: str, run_id: str) -> bool:
    """In JSON that may be broken. A span's run is its trace, whose id may lack leading zeros or be in base64."""
    quoted = re.escape(unescaped(json.dumps(run_id, ensure_ascii=False)))
    if re.search(rf'"run_id"\s*:\s*{quoted}', text):
        return True
    if not _TRACE_ID.fullmatch(run_id):
        return False
    in_hex = f"(?:0x)?0*{run_id.lstrip('0')}"
    in_base64 = re.escape(b64encode(bytes.fromhex(run_id)).decode())
    return bool(re.search(rf'"trace_?id"\s*:\s*"(?:{in_hex}|{in_base64})"', text, re.IGNORECASE))


def _next(stream: str, row: Row | None, **parts: object) -> Iterator[Change]:
    """Nothing, if the row would stay as it is."""
    if row and (after := row._replace(**parts)) != row:  # type: ignore[arg-type]
        yield stream, after._replace(erased=row.erased + 1)
