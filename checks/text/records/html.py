"""HTML: the tables of a page, and the parts of it that a reader never sees."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from evidence_ledger.checks.text.records.model import Document, Record, table_records

_UNSEEN_START = re.compile(r"<!--|<(script|style|template)(?=[\s>])", re.IGNORECASE | re.ASCII)
_UNSEEN_END = {name: re.compile(rf"</{name}\s*+>", re.IGNORECASE) for name in ("script", "style", "template")}
_UNSEEN_END[""] = re.compile("-->")
_TABLE_EDGE = re.compile(r"<(/?)table(?:\s[^<>]*+)?>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")
# The parser's work grows with the square of the depth of other elements, so it is given only these.
_OTHER_TAG = re.compile(r"<(?!/?(?:table|caption|thead|tbody|tfoot|tr|td|th)[\s>])/?[a-zA-Z][^<>]*+>", re.IGNORECASE)
_STRAY_BRACKET = re.compile(r"<(?!/?(?:table|caption|thead|tbody|tfoot|tr|td|th)(?:\s[^<>]{0,2000}+)?>)", re.IGNORECASE)
_WIDEST_SPAN = 20
_MOST_COLUMNS = 200
_LONGEST_CAPTION = 120


def without_unseen(page: str) -> str:
    """The page without scripts, styles and comments.

    One that never closes is only being talked about.
    """
    kept = []
    position = searched = 0
    unclosed = set()
    while start := _UNSEEN_START.search(page, searched):
        name = (start[1] or "").lower()
        end = None
        if name not in unclosed:
            end = _UNSEEN_END[name].search(page, start.end())
        if end is None:
            unclosed.add(name)
            searched = start.end()
        else:
            kept.append(page[position : start.start()])
            position = searched = end.end()
    return " ".join([*kept, page[position:]])


def find_html_tables(page: str) -> Document:
    """The rows of every table, and the page around them."""
    records: list[Record] = []
    prose = []
    position = 0
    for start, end in _table_spans(page):
        before = page[position:start]
        markup = _STRAY_BRACKET.sub("&lt;", _OTHER_TAG.sub(" ", page[start:end]))
        tables = LexborHTMLParser(markup).css("table")
        # A table that holds others only lays out the page.
        found = _read_table(tables[0], _last_text(before)) if len(tables) == 1 else []
        records += found
        prose.append(before + "\n" if found else page[position:end])
        position = end
    return Document(records, "".join(prose) + page[position:])


def _table_spans(page: str) -> list[tuple[int, int]]:
    """The innermost tables. The last may be cut off."""
    spans = []
    start = None
    for edge in _TABLE_EDGE.finditer(page):
        if not edge[1]:
            start = edge.start()
        elif start is not None:
            spans.append((start, edge.end()))
            start = None
    if start is not None:
        spans.append((start, len(page)))
    return spans


def _last_text(markup: str) -> str:
    texts = [text for text in map(str.strip, _TAG.split(markup)) if text]
    return texts[-1] if texts and len(texts[-1]) <= _LONGEST_CAPTION else ""


def _read_table(table: LexborNode, heading: str) -> list[Record]:
    caption = table.css_first("caption")
    row_nodes = table.css("tr")
    rows = _grid(row_nodes)
    if not rows or max(map(len, rows)) < 2:
        return []
    header_rows = 0
    while header_rows < min(len(rows) - 1, 3) and row_nodes[header_rows].css_first("td") is None:
        header_rows += 1
    if not header_rows and (len(rows) == 1 or (row_nodes[0].css_first("th") and row_nodes[1].css_first("th"))):
        header = [""] * len(rows[0])  # each row names itself
    else:
        header_rows = max(header_rows, 1)
        header = [" ".join(dict.fromkeys(column)).strip() for column in zip(*rows[:header_rows], strict=False)]
    if caption:
        heading = _text(caption)
    return table_records(heading, header, rows[header_rows:])


def _grid(row_nodes: list[LexborNode]) -> list[list[str]]:
    """A cell that spans columns or rows stands in each of them."""
    rows: list[list[str]] = []
    carried: dict[int, tuple[str, int]] = {}  # by column: the text, and the row before which it ends
    for number, row_node in enumerate(row_nodes):
        row: list[str] = []
        for cell in [*row_node.css("td, th"), None]:
            while len(row) in carried and carried[len(row)][1] > number:
                row.append(carried[len(row)][0])
            if cell is None or len(row) >= _MOST_COLUMNS:
                break
            text = _text(cell)
            is_short = len(text) <= _LONGEST_CAPTION
            for copy in range(_span(cell, "colspan")):
                carried[len(row)] = (text if is_short else "", number + _span(cell, "rowspan"))
                row.append(text if is_short or not copy else "")
        rows.append(row)
    return rows


def _span(cell: LexborNode, attribute: str) -> int:
    written = cell.attributes.get(attribute) or ""
    if not (written.isascii() and written.isdigit() and len(written) < 5):
        return 1
    return min(max(int(written), 1), _WIDEST_SPAN)


def _text(node: LexborNode) -> str:
    return " ".join(node.text().split())
