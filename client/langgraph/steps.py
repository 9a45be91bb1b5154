"""A step that knows LangChain's documents and messages."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Unpack

from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.types import Command

from evidence_ledger.client.notes import snapshot
from evidence_ledger.client.runs import Run
from evidence_ledger.client.steps import Step, StepOptions
from evidence_ledger.schemas.events import Status
from evidence_ledger.schemas.times import parse_time

_DEEPEST_DOCUMENT = 4


class GraphStep(Step):
    """A step that stands for a node or a tool call of a graph."""

    def __init__(self, run: Run, name: str, input: object, task: Hashable, **options: Unpack[StepOptions]) -> None:
        super().__init__(run, name, input, **options)
        self._task = task
        self._documents: set[tuple[str, str]] = set()

    def read_documents(self, value: object) -> None:
        """Record each document in a result as a source, once."""
        for document in _documents_in(value, _DEEPEST_DOCUMENT):
            about = document.metadata
            origin = str(about.get("url") or about.get("source") or document.id or "")
            if (origin, document.page_content) not in self._documents:
                self._documents.add((origin, document.page_content))
                on_the_web = origin.lower().startswith(("http://", "https://"))
                url, locator = (origin, None) if on_the_web else (None, origin or None)
                label, publisher = (
                    None if about.get(key) is None else str(about[key]) for key in ("label", "publisher")
                )
                self.read(
                    document.page_content,
                    url=url,
                    locator=locator,
                    label=label,
                    publisher=publisher,
                    published_at=_published(about),
                )

    def _recorded_output(self) -> object:
        output = self.output.args[0] if isinstance(self.output, ParentCommand) else self.output
        by_model = self.producer is not None and self.producer.kind == "model"
        return (by_model and _prose(output)) or snapshot(output)

    def _status(self, error: BaseException) -> Status:
        """An interrupt is a pause, not a fault."""
        if isinstance(error, GraphBubbleUp):
            return "cancelled"
        return super()._status(error)


def _documents_in(value: object, depth: int) -> Iterator[Document]:
    if isinstance(value, Document):
        yield value
    elif isinstance(value, Command):
        yield from _documents_in(value.update, depth)
    elif depth and isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _documents_in(each, depth - 1)


def _published(metadata: Mapping[str, object]) -> datetime | None:
    """Metadata is free-form, so a date that cannot be read leaves the source undated and does not fail the step."""
    with suppress(ValueError):
        return parse_time(metadata.get("published_at"))
    return None


def _prose(update: object) -> str | None:
    """An update that is nothing but a model's answer is recorded as its text, whose citations can be checked (T11)."""
    if not isinstance(update, Mapping) or len(update) != 1:
        return None
    [value] = update.values()
    answer = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(answer, AIMessage):
        if answer.tool_calls:
            return None
        return str(answer.text)
    if isinstance(value, str):
        return str(value)
    return None
