import gzip
import io
import json
import tracemalloc
from random import Random

import pytest

from evidence_ledger.app.files import read_events
from evidence_ledger.app.files.texts import split_texts
from evidence_ledger.schemas.errors import LedgerError
from evidence_ledger.schemas.json_form import read_attempt
from evidence_ledger.schemas.limits import MAX_EVENT_BYTES, MAX_KEPT_BYTES
from tests.support.events import attempt, claim
from tests.support.shapes import damaged

EVENTS = [
    attempt(claim('Café "}{" \\ ] \u2028 😀'), run_id="r", step_id=name, output=[{"n": -1.5e3, "ok": True}])
    for name in "abc"
]
LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]
PRETTY = [json.dumps(event, indent=2) for event in EVENTS]
LAYOUTS = {
    "lines": "\n".join(LINES) + "\n",
    "no last newline": "\n".join(LINES),
    "CRLF and blank lines": "\r\n" + "\r\n \r\n".join(LINES) + "\r\n\r\n",
    "CR": "\r".join(LINES),
    "BOMs of joined files": "".join(f"\ufeff{line}\n" for line in LINES),
    "back to back": "".join(LINES),
    "commas": ",\n".join(LINES) + ",\n",
    "text sequence": "".join(f"\x1e{line}\n" for line in LINES),
    "array": json.dumps(EVENTS),
    "pretty array": "\ufeff" + json.dumps(EVENTS, indent="\t").replace("\n", "\r\n"),
    "arrays on lines": "".join(f"[{line}]\n" for line in LINES),
    "pretty objects": "\n".join(PRETTY),
}


def outline(items):
    return [getattr(event, "step_id", None) or event.code for _, event in items]


class Trickle(io.BytesIO):
    """A pipe that hands over a few bytes at a time."""

    def __init__(self, data, size):
        super().__init__(data)
        self.size = size

    def read1(self, _):
        return self.read(self.size)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_events_gzipped_or_trickling(read, layout):
    data = LAYOUTS[layout].encode()
    for content in (data, gzip.compress(data[:99]) + gzip.compress(data[99:])):
        assert [event for _, event in read(content)] == [*map(read_attempt, EVENTS)]
    for size in (1, 2, 7, 100):
        assert [read_attempt(text.value) for text in split_texts(Trickle(data, size), 10_000)] == [
            *map(read_attempt, EVENTS)
        ]


@pytest.mark.parametrize("content", ["", " \r\n", "\ufeff", "[]", "[\n]\n"])
def test_an_empty_file_has_no_events(read, content):
    assert read(content) == []


@pytest.mark.parametrize(
    "bad",
    [
        "not json, at all",
        "[INFO] started",
        "[1, 2, 3]",
        "[]",
        "null",
        '"a","b"',
        "2026-03-01 a log line",
        "}",
        "{",
        "{'run_id': 'r'}",
        '{"run_id": "r", "step_id": "x"} and more',
        '{"run_id": "r", "step_id": "x"}, "claims": []}',
        '{"run_id": "r", "step_id": "x", "output": NaN}',
        '{"run_id": "r", "claims": [',
        '{"run_id": "r", "input":',
        "[" * 5000,
    ],
    ids=lambda bad: bad[:50],
)
def test_a_bad_line_is_one_rejection_that_keeps_it(read, bad):
    items = read("\n".join([LINES[0], bad, *LINES[1:]]))
    assert [origin for origin, _ in items] == [f"f, line {number}" for number in (1, 2, 3, 4)]
    assert (items.pop(1)[1].original, outline(items)) == (bad.encode(), ["a", "b", "c"])


def test_a_line_that_is_cut_anywhere_costs_only_itself(read):
    line = LINES[1].encode()
    for length in range(1, len(line)):
        items = read(b"\n".join([LINES[0].encode(), line[:length], LINES[2].encode()]))
        assert outline(items) == ["a", "invalid_json", "c"], line[:length]


@pytest.mark.parametrize("layout", ["array", "pretty array", "pretty objects"])
@pytest.mark.parametrize("damage", ['"b" "x"', '"b', '"b"}', '{"b"', "b"])
def test_a_broken_item_costs_only_itself(read, layout, damage):
    assert outline(read(LAYOUTS[layout].replace('"b"', damage))) == ["a", "invalid_json", "c"]


def test_a_rejection_names_the_place_of_the_mistake(read):
    origin, event = read('[\n  {"run_id": "r",\n   "step_id": "s"\n   "attempt": 2}\n]')[0]
    assert origin == "f, line 2, item 1"
    assert event.message == "not valid JSON: expecting ',' delimiter at line 4, column 4"


def test_an_array_that_is_cut_off_says_so(read):
    items = read(f"[{LINES[0]},")
    assert outline(items) == ["a", "invalid_json"]
    assert "cut off" in items[1][1].message


def test_a_line_that_is_not_utf8_is_named(read):
    items = read(LINES[0].encode() + '\n{"run_id": "café", "step_id": "s"}'.encode("latin-1"))
    assert (outline(items), "UTF-8" in items[1][1].message) == (["a", "invalid_json"], True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_a_file_in_another_encoding_is_refused_whole(read, encoding):
    with pytest.raises(LedgerError, match="f: is not UTF-8"):
        read(LINES[0].encode(encoding))


@pytest.mark.parametrize("beginning", [b"BZh91AY&SY", b"\x28\xb5\x2f\xfd\x24\x58\xc1\x02", b"PAR1\x15\x04\x15\x10"])
def test_bzip2_zstandard_and_parquet_are_refused_whole(read, beginning):
    with pytest.raises(LedgerError, match="f: is not UTF-8 text; save it as JSON"):
        read(beginning + b"\n\xff\n\xfe")


def test_what_cannot_be_opened_is_named(tmp_path):
    for path, words in ((tmp_path, "is a folder"), (tmp_path / "gone", "gone: cannot be read: No such file")):
        with pytest.raises(LedgerError, match=words):
            list(read_events(str(path), "default"))


def test_gzip_that_is_cut_off_gives_what_it_has_and_then_says_so(tmp_path):
    (tmp_path / "f").write_bytes(gzip.compress(LAYOUTS["lines"].encode())[:-6])
    events = read_events(str(tmp_path / "f"), "default")
    assert outline(next(events) for _ in EVENTS) == ["a", "b", "c"]
    with pytest.raises(LedgerError, match="cut off"):
        next(events)


@pytest.mark.parametrize("size", [MAX_EVENT_BYTES, 3 * MAX_KEPT_BYTES])
def test_an_event_past_the_limit_costs_only_itself(read, size):
    large = '{"run_id": "r", "step_id": "b", "output": "%s"}' % ("x" * size)
    items = read("\n".join([LINES[0], large, LINES[2]]))
    assert outline(items) == ["a", "limit_exceeded", "c"]
    assert (items[1][1].original_size, len(items[1][1].original)) == (len(large), min(len(large), MAX_KEPT_BYTES))


@pytest.mark.parametrize("layout", ["{}", "[{}]"], ids=["lines", "array on one line"])
def test_a_large_file_streams(tmp_path, layout):
    line = json.dumps(attempt(output="x" * 20_000))
    (tmp_path / "f").write_text(layout.format(("\n" if layout == "{}" else ",").join([line] * 2000)))
    tracemalloc.start()
    try:
        count = sum(event.step_id == "research" for _, event in read_events(str(tmp_path / "f"), "default"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 2000
    assert peak < (tmp_path / "f").stat().st_size / 5


@pytest.mark.parametrize("layout", ["lines", "array", "pretty array", "pretty objects"])
def test_seeded_damage_loses_no_text(layout):
    random = Random(1)
    for _ in range(300):
        data = damaged(LAYOUTS[layout].encode(), random)
        kept = b"".join(text.original for text in split_texts(Trickle(data, random.choice([3, 50, 9999])), 100_000))
        layout_bytes = b" \t\r\n\x0b\x0c,[]\x1a\x1e\xef\xbb\xbf"
        assert kept.translate(None, layout_bytes) == data.translate(None, layout_bytes)
