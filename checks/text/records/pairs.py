"""Lines that each name a field: YAML, `key: value` and `key=value`."""

import re

import yaml

from evidence_ledger.checks.text.records.model import MAX_DEPTH, Field, Record, TreeBuilder

_KEY = r"[^\W\d][\w./()-]{0,60}+(?: [\w./()-]{1,30}+){0,3}+"
_PAIR = re.compile(rf"[ \t]*+(?:[-*] )?(?:\*\*)?({_KEY})(?:\*\*)?(?: *+:(?:\*\*)?(?:[ \t]++|$)| ?= ?)(.*)")
_SETTING = re.compile(r"""(?<!\S)([^\W\d][\w.-]*+)=("[^"]*+"|'[^']*+'|\S*+)""")
_INLINE_BREAK = re.compile(rf"(?:[,;]| \|) (?={_KEY}: )")
_SECTION = re.compile(r"\[[\w. -]{1,60}\]")
_CONTINUATION = re.compile(r"[ \t]++\S|- |#|\[[\w. -]{1,60}\]$")
_NESTING = re.compile(r"^(?: ++\S|- )|: [\[{|>]", re.MULTILINE)
_MOST_WORDS_ALONE = 4


def pairs_end(lines: list[str], start: int) -> int:
    """Where the run of pairs that starts at this line ends; `start` if there is none."""
    if not _starts_pairs(lines[start]):
        return start
    end = start + 1
    while end < len(lines) and (_PAIR.match(lines[end]) or _CONTINUATION.match(lines[end])):
        if lines[end].startswith("#") and not lines[end - 1].startswith(" "):
            break  # a heading, and no comment
        end += 1
    return end


def _starts_pairs(line: str) -> bool:
    if "=" not in line:
        return ":" in line and _PAIR.match(line) is not None
    return _PAIR.match(line) is not None or len(_SETTING.findall(line)) > 1


def read_pairs(lines: list[str], caption: str) -> list[Record]:
    """No records, if the lines are prose that happens to hold a colon."""
    block = "\n".join(lines)
    records = _read_yaml(block) if _NESTING.search(block) else []
    records = records or _read_flat(lines, caption)
    fields = [field for record in records for field in record.fields]
    if not fields or (len(fields) == 1 and _is_sentence(fields[0].value)):
        return []
    for record in records:
        if record.parent is None:
            record.name = record.name or caption
    return records


def _is_sentence(value: str) -> bool:
    return value.count(" ") >= _MOST_WORDS_ALONE or value.endswith((".", "?", "!"))


def _read_flat(lines: list[str], caption: str) -> list[Record]:
    """Not as YAML, to which "order: #17" holds a comment.

    A key that comes again starts the next record.
    """
    records = [Record(name=caption)]
    seen: set[str] = set()
    for line in lines:
        if _SECTION.fullmatch(line):
            records.append(Record(name=line[1:-1]))
            seen = set()
            continue
        fields = _fields_of(line)
        if not fields:
            return []
        if fields[0].name in seen:
            records[-1].is_row = True
            records.append(Record(name=records[-1].name, is_row=True))
            seen = set()
        records[-1].fields += fields
        seen.update(field.name for field in fields)
    return records


def _fields_of(line: str) -> list[Field]:
    found = _SETTING.findall(line)
    if len(found) > 1:
        found.insert(0, ("", " ".join(_SETTING.sub("", line).split())))
        found = [pair for pair in found if pair[1]]
    else:
        pairs = map(_PAIR.match, _INLINE_BREAK.split(line))
        found = [pair.groups() for pair in pairs if pair]
    return [Field(name, value.strip().strip("\"'")) for name, value in found]


def _read_yaml(block: str) -> list[Record]:
    """From the parser's events: no object is built, and no alias is expanded."""
    builder = TreeBuilder()
    try:
        for event in yaml.parse(block, Loader=yaml.CBaseLoader):
            if isinstance(event, yaml.MappingStartEvent):
                builder.open_mapping()
            elif isinstance(event, yaml.SequenceStartEvent):
                builder.open_list()
            elif isinstance(event, yaml.CollectionEndEvent):
                builder.close()
            elif isinstance(event, yaml.AliasEvent):
                builder.key = None
            elif isinstance(event, yaml.ScalarEvent):
                if builder.in_mapping and builder.key is None:
                    builder.key = event.value
                else:
                    builder.add_value(event.value)
            if builder.depth > MAX_DEPTH:
                return []
    except (yaml.YAMLError, UnicodeError):
        return []
    return builder.records
