"""Records and tables are read by row and field, whatever their format."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ledger.checks.text.records import read_document

ROWS = [{"host": "db-1", "state": "up", "load": "0.50"}, {"host": "db-2", "state": "shut down", "load": "12"}]
JSON = '[{"host": "db-1", "state": "up", "load": 0.50}, {"host": "db-2", "state": "shut down", "load": 12}]'
MARKDOWN = "| host | state | load |\n|---|:-:|--:|\n| **db-1** | up | 0.50 |\n| `db-2` | shut down | 12 |"
FORMATS = {
    "json": JSON,
    "json lines": JSON[1:-1].replace("}, ", "}\n"),
    "json that is cut off": JSON[:-2],
    "python": JSON.replace('"', "'"),
    "dataclasses": "[Host(host='db-1', state='up', load=0.50), Host(host='db-2', state='shut down', load=12)]",
    "javascript": "[{host: 'db-1', state: 'up', load: 0.50}, {host: 'db-2', state: 'shut down', load: 12}]",
    "yaml": "- host: db-1\n  state: up\n  load: 0.50\n- host: db-2\n  state: shut down\n  load: 12",
    "pairs": "host: db-1\nstate: up\nload: 0.50\nhost: db-2\nstate: shut down\nload: 12",
    "pairs in a line": "host: db-1, state: up, load: 0.50\nhost: db-2, state: shut down, load: 12",
    "logfmt": 'host=db-1 state=up load=0.50\nhost=db-2 state="shut down" load=12',
    "csv": 'host,state,load\r\ndb-1,up,0.50\r\ndb-2,"shut down",12',
    "semicolons": "host;state;load\ndb-1;up;0.50\ndb-2;shut down;12",
    "tabs": "host\tstate\tload\ndb-1\tup\t0.50\ndb-2\tshut down\t12",
    "aligned": "host   state       load\ndb-1   \x1b[32mup\x1b[0m          0.50\ndb-2   shut down     12",
    "psql": " host | state     | load\n------+-----------+-----\n db-1 | up        | 0.50\n db-2 | shut down | 12",
    "boxed": "┌────┐\n│ host │ state │ load │\n├────┤\n│ db-1 │ up │ 0.50 │\n│ db-2 │ shut down │ 12 │\n└────┘",
    "markdown": MARKDOWN,
    "ragged markdown": "host | state | load\n-|-|-\n| db-1 | up | 0.50 | extra |\ndb-2 | shut down | 12",
    "html": "<table><tr><th>host<th>state<th>load<tr><td><b>db-1</b><td>up<td>0.50"
    "<tr><td>db-2<td>shut&nbsp;down<td>12</table>",
}


def rows_of(text):
    return [{field.name: field.value for field in record.fields} for record in read_document(text).records]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_rows(name):
    assert rows_of(FORMATS[name]) == ROWS


@pytest.mark.parametrize("name", FORMATS)
def test_records_are_found_in_a_fence_and_the_prose_is_kept(name):
    text = f"We looked twice.\n\n```\n{FORMATS[name]}\n```\n\nNothing else, it seems, was running."
    assert rows_of(text) == ROWS
    prose = read_document(text).prose
    assert "We looked twice." in prose
    assert "was running." in prose
    assert "db-1" not in prose


@pytest.mark.parametrize("inner", [JSON, MARKDOWN])
def test_records_are_found_inside_a_json_string(inner):
    assert rows_of(json.dumps({"text": inner}))[1:] == ROWS


def test_a_nested_object_knows_where_it_stands():
    order, item, size = read_document('{"id": 7, "tags": ["a", "b"], "items": [{"size": {"cm": null}}]}').records
    assert [(field.name, field.value) for field in order.fields] == [("id", "7"), ("tags", "a"), ("tags", "b")]
    assert (item.name, item.is_row, size.name, size.is_row) == ("items", True, "size", False)
    assert list(size.lineage()) == [size, item, order]


def test_a_row_is_named_by_the_line_above_its_table():
    assert {record.name for record in read_document(f"## Oslo\n\n{MARKDOWN}").records} == {"Oslo"}


def test_cells_that_span_stand_in_each_place():
    page = (
        "<table><tr><th rowspan=2>Site<th colspan=2>Staff<tr><th>2023<th>2024"
        "<tr><td>Oslo<td colspan=2>40<tr><td>Rome<td>7<td>9</table>"
    )
    assert rows_of(page) == [
        {"Site": "Oslo", "Staff 2023": "40", "Staff 2024": "40"},
        {"Site": "Rome", "Staff 2023": "7", "Staff 2024": "9"},
    ]


def test_an_empty_aligned_cell_does_not_shift_its_neighbours():
    assert rows_of("NAME   PORTS    AGE\napi             3d") == [{"NAME": "api", "AGE": "3d"}]


@pytest.mark.parametrize(
    "prose",
    [
        "Note: the office is closed on the first Monday of May.",
        "First, we asked.\nThen, we waited.\nAt last, they answered.",
        "The ferry left at 10:30 and the set {a, b} was empty.",
        "It rained.  We stayed in.\nIt cleared.  We left.",
        '<p>Hello</p><script>var a = {"price": 5};</script>',
    ],
)
def test_prose_holds_no_records(prose):
    document = read_document(prose)
    assert (document.records, document.prose) == ([], prose)


def test_yaml_aliases_are_not_expanded():
    levels = [f"k{n + 1}: &k{n + 1}\n  - *k{n}\n  - *k{n}" for n in range(40)]
    assert rows_of("\n".join(["k0: &k0\n  - x", *levels])) == [{"k0": "x"}]


PIECES = [
    *"{}[]()\"':,|=\n\t-\\ ",
    "  ",
    "a",
    "1",
    "a: ",
    "<table>",
    "<td>",
    "</table>",
    "---",
    "\\ud83d",
    "A(b=",
    "\0",
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_read_into_fields_that_can_be_stored(text):
    for record in read_document(text).records:
        for field in record.fields:
            assert (field.name + field.value).encode().decode() == field.name + field.value
