"""A step that knows LangChain's documents and messages."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar, Unpack

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.types import Command

from evidence_ledger.client.messages.attempts import has_failed, sources_of
from evidence_ledger.client.messages.entries import Call, Result
from evidence_ledger.client.notes import snapshot
from evidence_ledger.client.runs import Run
from evidence_ledger.client.steps import Step, StepOptions
from evidence_ledger.schemas.events import Attempt, Status
from evidence_ledger.schemas.json_form import parse_json
from evidence_ledger.schemas.limits import InvalidEvent
from evidence_ledger.schemas.times import parse_time

T = TypeVar("T")
_DEEPEST = 4


class GraphStep(Step):
    """A step that stands for a node or a tool call of a graph."""

    def __init__(
        self,
        run: Run,
        name: str,
        input: object,
        task: Hashable,
        **options: Unpack[StepOptions],
    ) -> None:
        super().__init__(run, name, input, **options)
        self._task = task
        self._documents: set[tuple[str, str]] = set()
        self._cited_prose: str | None = None
        self.encloses = False
        """Whether the replies of its models are steps of their own, so that it is not grounded too."""

    @property
    def sources(self) -> list[Any]:
        return self._notes["sources"]

    def stand_for(
        self,
        reply: Attempt,
        *,
        prompt: Sequence[BaseMessage],
        tools: object,
        drafts: list[str],
    ) -> None:
        """Become the model's step: with its calls and its provider's citations, and what the node told it."""
        if isinstance(only_value(self.output), AIMessage):
            self._notes["calls"] = [
                {"name": call.name, "arguments": parse_json(call.arguments or "{}")} for call in reply.calls
            ]
            cited = reply.sources[len(self.sources) :]
            self.sources.extend(snapshot(source) for source in cited)
            if cited and not reply.calls:
                self._cited_prose = reply.output
        told = _told_beside(self._input, prompt, drafts)
        if isinstance(self._input, dict) and (told or tools):
            self._input = self._input | {"model_prompt": snapshot({"told": told, "tools": tools})}

    def read_pages(self) -> None:
        """A tool that recorded no source has those that its result holds, as in any other adapter."""
        result = Result(call=Call(name=self._name, arguments=self._input), content=snapshot(self.output))
        with suppress(InvalidEvent):  # it cannot be ledgered either, and the step's own rejection says why
            if not self.sources and not has_failed(result):
                self.sources.extend(sources_of(result))

    def read_documents(self, value: object) -> None:
        """Record each document in a result as a source, once."""
        for document in found_in(value, Document):
            about = document.metadata
            origin = str(about.get("url") or about.get("source") or document.id or "")
            if (origin, document.page_content) not in self._documents:
                self._documents.add((origin, document.page_content))
                self._read_document(document, origin)

    def _read_document(self, document: Document, origin: str) -> None:
        url = None
        locator = origin or None
        if origin.lower().startswith(("http://", "https://")):
            url = origin
            locator = None
        self.read(
            document.page_content,
            url=url,
            locator=locator,
            label=_text(document.metadata.get("label")),
            publisher=_text(document.metadata.get("publisher")),
            published_at=_published(document.metadata),
        )

    def _recorded_output(self) -> object:
        output = self.output.args[0] if isinstance(self.output, ParentCommand) else self.output
        by_model = self.producer is not None and self.producer.kind == "model"
        if not by_model or self.encloses:
            return snapshot(output)
        return self._cited_prose or _prose(output) or snapshot(output)

    def _labels(self) -> dict[str, object]:
        return super()._labels() | {"encloses": self.encloses}

    def _status(self, error: BaseException) -> Status:
        """An interrupt is a pause, not a fault."""
        if isinstance(error, GraphBubbleUp):
            return "cancelled"
        return super()._status(error)


def found_in(value: object, kind: type[T], depth: int = _DEEPEST) -> Iterator[T]:
    """The documents or the messages in an update or a result."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, Command):
        yield from found_in(value.update, kind, depth)
    elif depth and isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from found_in(each, kind, depth - 1)


def _told_beside(state: object, prompt: Sequence[BaseMessage], drafts: list[str]) -> list[str]:
    """What the node wrote into the prompt itself, such as its system text.

    The model's own drafts ground nothing.
    """
    listed = state.get("messages") if isinstance(state, dict) else None
    known = {str(each.get("content")) for each in listed or () if isinstance(each, dict)}
    prompted = [each for each in prompt if each.type in ("system", "human")]
    told = [str(each.text) for each in prompted if str(each.content) not in known]
    for draft in drafts:
        told = [text.replace(draft, "") for text in told]
    return told


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _published(metadata: Mapping[str, object]) -> datetime | None:
    """Metadata is free-form, so a date that cannot be read leaves the source undated and does not fail the step."""
    with suppress(ValueError):
        return parse_time(metadata.get("published_at"))
    return None


def _prose(update: object) -> str | None:
    """An update that is nothing but a model's answer is recorded as its text, whose citations can be checked (T11)."""
    answer = only_value(update)
    if isinstance(answer, AIMessage):
        if answer.tool_calls:
            return None
        return str(answer.text)
    if isinstance(answer, str):
        return str(answer)
    return None


def only_value(update: object) -> object:
    """What an update of one field sets it to, or the one reply that it adds."""
    if not isinstance(update, Mapping) or len(update) != 1:
        return None
    [value] = update.values()
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], AIMessage):
        return value[0]
    return value
