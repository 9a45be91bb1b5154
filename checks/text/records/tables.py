"""Tables in plain text: Markdown, CSV and its kin, and the aligned columns that commands print."""

import csv
import re
from bisect import bisect_right

from markdown_it import MarkdownIt

# Blocks only: inline parsing is slow, and a cell needs little of it.
_MARKDOWN = MarkdownIt("zero").enable("table").disable(["inline", "text_join"])
_INLINE_MARKUP = re.compile(r"\*\*|`|</?[a-z]{1,6} ?/?>|\[(?=[^\[\]]*+\]\()|\]\([^()\s]*+\)")
_MARKDOWN_RULE = re.compile(r"[ |:]*+-[ |:-]*+")
_RULE = re.compile(r"[ \t|:+]*+[-=─━═┌├└╭╰┏┡][-=+|: \t\u2500-\u257f]{2,}+")
_BARS = str.maketrans("│┃║", "|||")
_COLUMN = re.compile(r"\S++(?: \S++)*+")
_WORD = re.compile(r"\S++")
_LONGEST_HEADING = 60
_MOST_HEADING_WORDS = 6
_MOST_PARSED_ROWS = 2000

Rows = list[list[str]]


def is_rule(line: str) -> bool:
    """Whether the line only draws a border."""
    return _RULE.fullmatch(line) is not None


def read_table(lines: list[str], start: int) -> tuple[Rows, int]:
    """The table whose header is this line, header first, and where it ends. No rows, if it is none."""
    header = lines[start].translate(_BARS)
    if "|" in header:
        return _read_barred(lines, start)
    for delimiter in "\t,;":
        if delimiter in header:
            rows, end = _read_delimited(lines, start, delimiter)
            if rows:
                return rows, end
    return _read_aligned(lines, start)


def _is_header(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(cells[1:]):
        return False
    for cell in cells:
        if len(cell) > _LONGEST_HEADING or cell.count(" ") >= _MOST_HEADING_WORDS or cell.endswith(":"):
            return False
    return not cells[-1].endswith((".", "!", "?"))


def _read_barred(lines: list[str], start: int) -> tuple[Rows, int]:
    end = start
    while end < len(lines) and ("|" in lines[end].translate(_BARS) or is_rule(lines[end])):
        end += 1
    block = [line.translate(_BARS).strip() for line in lines[start:end]]
    rows: Rows = []
    # The parser is slow, and needed only where a row does not simply split at its bars.
    is_irregular = any("\\|" in line or line.count("|") != block[0].count("|") for line in block)
    if 2 < len(block) <= _MOST_PARSED_ROWS and is_irregular and _MARKDOWN_RULE.fullmatch(block[1]):
        rows = _read_markdown("\n".join(block))
    if len(rows) != len(block) - 1:
        rows = [_split_at_bars(line) for line in block if not is_rule(line)]
        is_ruled = len(rows) < len(block)
        if len(rows) < 2 or any(len(row) != len(rows[0]) for row in rows) or not (is_ruled or _is_header(rows[0])):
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
            fits = len(row) == len(rows[0]) if rows else _is_header(row) and reader.line_num == 1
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
    header = lines[start]
    columns = list(_COLUMN.finditer(header))
    if not _is_header([column[0] for column in columns]):
        return [], start
    end = start + 1
    while end < len(lines) and ("  " in lines[end].strip() or is_rule(lines[end]) or _fills(lines[end], columns)):
        end += 1
    body = [line for line in lines[start + 1 : end] if not is_rule(line)]
    if not body:
        return [], end
    words = header.split()
    if all(len(line.split()) == len(words) for line in body) and not _all_fit(body, columns):
        return [words, *[line.split() for line in body]], end
    if any(line.endswith(".") and line.count(" ") > 3 * len(columns) + 8 for line in body) and len(body) < 2:
        return [], end
    starts = [column.start() for column in columns]
    return [[column[0] for column in columns], *[_cells(line, columns, starts) for line in body]], end


def _fills(line: str, columns: list[re.Match[str]]) -> bool:
    return len(line.split()) == len(columns) and not line.endswith((".", ":"))


def _all_fit(body: list[str], columns: list[re.Match[str]]) -> bool:
    return all(len(_COLUMN.findall(line)) == len(columns) for line in body)


def _cells(line: str, columns: list[re.Match[str]], starts: list[int]) -> list[str]:
    """A line with empty or crowded cells is divided by where its words stand."""
    found = _COLUMN.findall(line)
    if len(found) == len(columns):
        return found
    cells: dict[int, list[str]] = {}
    for word in _WORD.finditer(line):
        place = max(bisect_right(starts, word.end() - 1) - 1, 0)
        if place and word.start() < columns[place - 1].end():
            place -= 1
        cells.setdefault(place, []).append(word[0])
    return [" ".join(cells.get(place, ())) for place in range(max(cells, default=0) + 1)]
