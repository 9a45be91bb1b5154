"""The records of a result, indexed by the words and values that a reply would name them by."""

import re

import msgspec

from evidence_ledger.checks.identity.lexicon import WordCache
from evidence_ledger.checks.identity.morphology import FUNCTION_WORDS
from evidence_ledger.checks.text.caches import text_cache
from evidence_ledger.checks.text.grounding.lexicon import name_words, word_set
from evidence_ledger.checks.text.grounding.values.scan import find_values, only_value
from evidence_ledger.checks.text.records import Document, Field, Record, read_document

WORD = re.compile(r"[^\W_]+")
_STATE_FIELDS = word_set("records", "state_fields")
_ID_FIELDS = frozenset(["id", "number", "no", "key", "code", "ref", "reference", "sku"])
_NAME_FIELDS = frozenset(["name", "title", "item", "product", "label", "plan", "model", "service", "city"])
_MOST_RECORDS = 300
_LONGEST_NAME = 4
_LONGEST_LABEL = 80


class Row(msgspec.Struct, eq=False, gc=False):
    """A record that has an id or a name, with the fields of its nameless parts."""

    record: Record
    handles: list[str]
    """The keys of its own id, and its name in lower-case words."""
    label: str
    noun: str
    """What it is, such as "order", if its id's field or its list says."""
    fields: list[Field]
    owner: "Row | None"
    by_key: dict[str, Field] = {}
    indexed: int = 0
    """How many of the fields `by_key` covers."""

    @property
    def state(self) -> Field | None:
        for field in self.record.fields:
            if _USES[field.name] == "state":
                return field
        return None

    def field_with(self, key: str) -> Field | None:
        """The first. Those after it are not read, and are often long notes."""
        for number in range(self.indexed, len(self.fields)):
            if key in self.by_key:
                break
            field = self.fields[number]
            for mention in find_values(field.value[:200]):
                for given in mention.value.gives:
                    self.by_key.setdefault(given, field)
            self.indexed = number + 1
        return self.by_key.get(key)


@text_cache(256)
def read_records(text: str) -> Document:
    """The next few steps of a run look at the same results."""
    document = read_document(text)
    return Document(document.records[:_MOST_RECORDS], document.prose)


@text_cache(256)
def read_rows(text: str) -> dict[str, list[Row]]:
    """By each of their handles."""
    records = read_records(text).records
    rows: dict[Record | None, Row] = {}
    by_handle: dict[str, list[Row]] = {}
    for record in records:
        owner = rows.get(record.parent)
        row = _as_row(record, owner)
        if row:
            rows[record] = row
            for handle in row.handles:
                by_handle.setdefault(handle, []).append(row)
        elif owner:
            rows[record] = owner
            owner.fields += [Field(f"{record.name}.{field.name}", field.value) for field in record.fields]
    return by_handle


def _use_of(name: str) -> str:
    words = name_words(name)
    if words and words[-1] in _STATE_FIELDS:
        return "state"
    if not words or words[0] in ("first", "last"):
        return ""
    if words[-1] in _ID_FIELDS:
        return "id"
    return "name" if words[-1] in _NAME_FIELDS else ""


_USES = WordCache(_use_of)


def _as_row(record: Record, owner: Row | None) -> Row | None:
    """Its first id is its own. Later ones, such as an order's user_id, are those of other records."""
    id_field = None
    name_field = None
    for field in record.fields:
        use = _USES[field.name]
        if use in ("id", "name") and len(field.value) < _LONGEST_LABEL:
            if use == "id":
                id_field = id_field or field
            else:
                name_field = name_field or field
    first = only_value(record.fields[0].value) if id_field is None and record.fields else None
    if first and first.kind == "id":
        id_field = record.fields[0]
    handles = []
    value = only_value(id_field.value) if id_field else None
    if value:
        handles.append(value.keys[0])
    if name_field:
        name = WORD.findall(name_field.value.lower())
        if 0 < len(name) <= _LONGEST_NAME and name[0] not in FUNCTION_WORDS and not name[0].isdigit():
            handles.append(" ".join(name))
    named_by = id_field or name_field
    if not handles or named_by is None:
        return None
    kind = [word for word in name_words(named_by.name) if word not in _ID_FIELDS and word != "name"]
    noun = (kind or name_words(record.name) or [""])[-1].removesuffix("s")
    return Row(record, handles, (name_field or named_by).value, noun, list(record.fields), owner)
