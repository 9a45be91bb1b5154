"""What a conversation is made of, whichever provider's form it came in."""

from typing import Any

import msgspec

from evidence_ledger.client.messages.values import Object


class Call(msgspec.Struct, gc=False):
    """A model's request to run a tool."""

    id: str | None = None
    name: str | None = None
    arguments: Any = None


class Said(msgspec.Struct, kw_only=True, gc=False):
    """What the host or the user told the model."""

    role: str
    """`system`, `user`, or `other` for a message of no known form."""
    text: str | None = None
    attachments: list[Any] = []
    """Images, and any other part that is not text."""
    details: Object = {}


class Reply(msgspec.Struct, kw_only=True, gc=False):
    """What the model said, and the calls that it leaves to the host."""

    text: str | None = None
    """With a footnote mark wherever the provider reports a citation."""
    calls: list[Call] = []
    sources: list[Object] = []
    model: str | None = None
    details: Object = {}


class Result(msgspec.Struct, kw_only=True, gc=False):
    """What a tool returned."""

    call: Call
    """As much of the call as the result itself tells, until `PendingCalls` completes it."""
    content: Any = None
    is_error: bool = False
    """Whether the provider's form marks it as failed. Its content may say so too."""
    hosted: bool = False
    """Whether the provider ran the tool, within the model's turn."""
    details: Object = {}


Entry = Said | Reply | Result


class PendingCalls:
    """The calls that no result has answered yet, each with the number of the reply that made it.

    Real logs reuse a call's id or have none, so the latest reply's calls come first, in their own
    order.
    """

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str | None], list[tuple[int, Call, int]]] = {}
        self._answered: set[int] = set()
        self._count = 0

    def add(self, calls: list[Call], reply: int) -> None:
        for call in reversed(calls):
            self._count += 1
            for key in _keys(call):
                self._waiting.setdefault(key, []).append((self._count, call, reply))

    def complete(self, result: Result) -> int | None:
        """Give the result its call's name and arguments.

        Returns the number of the reply that made the call.
        """
        if result.hosted:
            return None
        told = result.call
        keys = [("name", told.name)]
        if told.id:
            keys = [("id", told.id), ("name without id", told.name)]
        for key in keys:
            waiting = self._waiting.get(key, [])
            while waiting:
                number, call, reply = waiting.pop()
                if number not in self._answered:
                    self._answered.add(number)
                    result.call = Call(told.id or call.id, call.name or told.name, call.arguments)
                    return reply
        return None


def _keys(call: Call) -> list[tuple[str, str | None]]:
    """Every way in which a result may ask for this call. A result without a name fits any."""
    keys = [("name", call.name), ("name", None)]
    if call.id:
        return [*keys, ("id", call.id)]
    return [*keys, ("name without id", call.name), ("name without id", None)]
