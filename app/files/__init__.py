"""Events from files as people save them: JSON in any layout, Avro containers, either of them gzipped."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from evidence_ledger.app.files.containers import is_container, read_container
from evidence_ledger.app.files.opening import open_content, require_text
from evidence_ledger.app.files.texts import Text, split_texts
from evidence_ledger.client.transport import Sourced
from evidence_ledger.schemas.events import Attempt, Unreadable
from evidence_ledger.schemas.json_form import owner_of, read_attempt
from evidence_ledger.schemas.limits import MAX_KEPT_BYTES, InvalidEvent, check_size

TextReader = Callable[[Iterable[Text], str], Iterator[Sourced]]
"""Makes events of a file's JSON texts, given the file's name."""


def read_events(path: str, tenant: str) -> Iterator[Sourced]:
    """Each event of a file with its origin, in order. `-` is standard input; `tenant` applies where none is named.

    A broken event comes as an Unreadable. Raises LedgerError when the file cannot be read, or not any further.
    """
    return read_file(path, tenant, partial(_one_event_each, tenant), MAX_KEPT_BYTES)


def read_file(path: str, tenant: str, read_texts: TextReader, largest_text: int) -> Iterator[Sourced]:
    with open_content(path) as (content, name):
        if is_container(content):
            yield from read_container(content, name, tenant)
        else:
            require_text(content, name)
            yield from read_texts(split_texts(content, largest_text), name)


def _one_event_each(tenant: str, texts: Iterable[Text], name: str) -> Iterator[Sourced]:
    return ((text.origin(name), event_of(text, tenant)) for text in texts)


def event_of(text: Text, tenant: str) -> Attempt | Unreadable:
    try:
        check_size(text.size)
        if text.fault:
            raise text.fault
        return read_attempt(text.value, tenant)
    except InvalidEvent as error:
        return text.unreadable(error, owner_of(text.value, text.original, tenant))
