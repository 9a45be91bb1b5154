"""Tables in plain text: Markdown, CSV and its kin, and the aligned columns that commands print."""

import csv
import re

from markdown_it import MarkdownIt

# Blocks only: inline parsing is slow, and a cell needs little of it.
_MARKDOWN = MarkdownIt("zero").enable("table").disable(["inline", "text_join"])
_INLINE_MARKUP = re.compile(r"\*\*|`|</?[a-z]{1,6} ?/?>|\[(?=[^\[\]]*+\]\()|\]\([^()\s]*+\)")
_MARKDOWN_RULE = re.compile(r"[ |:]*+-[ |:-]*+")
_RULE = re.compile(r"[ \t|:+]*+[-=─━═┌├└╭╰┏┡][-=+|: \t\u2500-\u257f]{2,}+")
_COLUMN = re.compile(r"\S++(?: \S++)*+")
_WORD = re.compile(r"\S++")
_INK = re.compile(rb"x++")
_SENTENCE_ENDS = (".", "!", "?")
_LONGEST_HEADING = 60
_MOST_HEADING_WORDS = 6
_MOST_PARSED_ROWS = 2000

Rows = list[list[str]]


def is_rule(line: str) -> bool:
    """Whether the line only draws a border."""
    return _RULE.fullmatch(line) is not None


def read_table(lines: list[str], start: int) -> tuple[Rows, int]:
    """The table whose header is this line, header first, and where it ends.

    No rows, if it is none.
    """
    header = _with_plain_bars(lines[start])
    if "|" in header:
        return _read_barred(lines, start)
    if header.endswith(_SENTENCE_ENDS):
        return [], start
    for delimiter in "\t,;":
        if delimiter in header:
            rows, end = _read_delimited(lines, start, delimiter)
            if rows:
                return rows, end
    return _read_aligned(lines, start)


def _with_plain_bars(line: str) -> str:
    return line.replace("│", "|").replace("┃", "|").replace("║", "|")


def _is_header(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(cells[1:]):
        return False
    for cell in cells:
        if len(cell) > _LONGEST_HEADING or cell.count(" ") >= _MOST_HEADING_WORDS or cell.endswith(":"):
            return False
    return not cells[-1].endswith(_SENTENCE_ENDS)


def _read_barred(lines: list[str], start: int) -> tuple[Rows, int]:
    end = start
    while end < len(lines) and ("|" in _with_plain_bars(lines[end]) or is_rule(lines[end])):
        end += 1
    block = [_with_plain_bars(line).strip() for line in lines[start:end]]
    rows: Rows = []
    # The parser is slow, and needed only where a row does not simply split at its bars.
    is_irregular = any("\\|" in line or line.count("|") != block[0].count("|") for line in block)
    if 2 < len(block) <= _MOST_PARSED_ROWS and is_irregular and _MARKDOWN_RULE.fullmatch(block[1]):
        rows = _read_markdown("\n".join(block))
    if len(rows) != len(block) - 1:
        rows = [_split_at_bars(line) for line in block if not is_rule(line)]
        is_ruled = len(rows) < len(block)
        if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows):
            return [], end
        if not (is_ruled or _is_header(rows[0])):
            return [], end
        if not is_ruled and any(cell[:1].isdigit() or cell[:1] == "$" for cell in rows[0]):
            rows.insert(0, [""] * len(rows[0]))  # rows that were quoted without their header
    return rows, end


def _split_at_bars(line: str) -> list[str]:
    return [_plain(cell) for cell in line.removeprefix("|").removesuffix("|").split("|")]


def _read_markdown(block: str) -> Rows:
    rows: Rows = []
    for token in _MARKDOWN.parse(block):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            break
        elif token.type == "inline" and rows:
            rows[-1].append(_plain(token.content))
    return rows


def _plain(cell: str) -> str:
    return _INLINE_MARKUP.sub("", cell).strip()


def _read_delimited(lines: list[str], start: int, delimiter: str) -> tuple[Rows, int]:
    rows: Rows = []
    end = start
    following = (lines[place] + "\n" for place in range(start, len(lines)))
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if rows:
                fits = len(row) == len(rows[0])
            else:
                fits = _is_header(row) and reader.line_num == 1
            if not fits:
                break
            rows.append(row)
            end = start + reader.line_num
    except csv.Error:
        pass  # the table ends before the broken line
    if len(rows) < 2:
        return [], start
    # Prose has a space after each comma, so such a table has to show more.
    is_spaced = delimiter != "\t" and f"{delimiter} " in lines[start]
    if is_spaced and not (len(rows) > 2 and all(cell.count(" ") < 2 for cell in rows[0])):
        return [], end
    return rows, end


def _read_aligned(lines: list[str], start: int) -> tuple[Rows, int]:
    headings = _COLUMN.findall(lines[start])
    if not _is_header(headings):
        return [], start
    end = start + 1
    while end < len(lines) and _continues_columns(lines[end], len(headings)):
        end += 1
    block = [line for line in lines[start:end] if not is_rule(line)]
    if len(block) < 2:
        return [], end
    spans = _column_spans(block)
    if len(spans) >= len(headings) and len(spans) * len(block) <= 2 * sum(map(len, block)):
        return [[line[first:last].strip() for first, last in spans] for line in block], end
    # A long value has pushed its neighbours aside.
    for split in (_COLUMN.findall, str.split):
        rows = [split(line) for line in block]
        if all(len(row) == len(rows[0]) for row in rows):
            return rows, end
    return [], end


def _continues_columns(line: str, columns: int) -> bool:
    if "  " in line.strip() or is_rule(line):
        return True
    return len(line.split()) >= columns and not line.endswith((".", ":")) and line.count(" ") <= 2 * columns


def _column_spans(block: list[str]) -> list[tuple[int, int]]:
    """Columns are parted by the places that are blank in every line.

    Each has a heading of its own.
    """
    ink = bytearray(max(map(len, block)))
    body_ink = bytearray(len(ink))
    for number, line in enumerate(block):
        for word in _WORD.finditer(line):
            stroke = b"x" * len(word[0])
            ink[word.start() : word.end()] = stroke
            if number:
                body_ink[word.start() : word.end()] = stroke
    spans: list[tuple[int, int]] = []
    for run in _INK.finditer(ink):
        first, last = run.span()
        has_heading = bool(block[0][first:last].strip())
        ends_a_heading = not any(body_ink[first:last]) and bool(block[0][first - 2 : first - 1].strip())
        if spans and (not has_heading or ends_a_heading):
            first = spans.pop()[0]
        spans.append((first, last))
    return spans
