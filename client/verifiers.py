"""A host's own tests of a step's output, which become the attempt's `checks`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evidence_ledger.client.errors import described
from evidence_ledger.schemas.events import Check

Verifier = Callable[[Any], object]
"""Takes the output. Returns whether it passes, alone or in a pair with a detail."""
Verifiers = Sequence[Verifier] | Mapping[str, Verifier]


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def named(verifiers: Verifiers) -> list[tuple[str, Verifier]]:
    if isinstance(verifiers, Mapping):
        return list(verifiers.items())
    return [(name_of(each), each) for each in verifiers]


def verify(name: str, verifier: Verifier, output: object) -> Check:
    try:
        return _returned(name, verifier(output))
    except Exception as error:
        return _raised(name, error)


async def verify_async(name: str, verifier: Verifier, output: object) -> Check:
    try:
        found = verifier(output)
        return _returned(name, await found if inspect.isawaitable(found) else found)
    except Exception as error:
        return _raised(name, error)


def _returned(name: str, found: object) -> Check:
    if inspect.iscoroutine(found):  # it would count as true without having run
        found.close()
        raise TypeError("an async verifier needs an async step")
    passed, detail = found if isinstance(found, tuple) else (found, None)
    if detail is not None:
        detail = str(detail)
    return Check(verifier=name, result="pass" if passed else "fail", detail=detail)


def _raised(name: str, error: Exception) -> Check:
    if isinstance(error, AssertionError):
        return Check(verifier=name, result="fail", detail=described(error))
    return Check(verifier=name, result="error", detail=described(error))
