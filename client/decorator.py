"""`recorded` makes each call of a function a step of the current run."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, Unpack, cast, overload

from evidence_ledger.client.errors import DeliveryFailed, NoAnswer, Rejected
from evidence_ledger.client.options import check_retries
from evidence_ledger.client.scopes import current_scope
from evidence_ledger.client.steps import Step, StepOptions
from evidence_ledger.client.verifiers import name_of
from evidence_ledger.schemas.errors import LedgerError

F = TypeVar("F", bound=Callable[..., Any])
_StepFor = Callable[[tuple[Any, ...], dict[str, Any]], Step]
# After these the work may have been good, and doing it again mends nothing.
_NOT_RETRIED = (NoAnswer, DeliveryFailed, Rejected)


@overload
def recorded(name: F, /) -> F: ...
@overload
def recorded(name: str | None = None, /, *, retries: int = 0, **options: Unpack[StepOptions]) -> Callable[[F], F]: ...
def recorded(name: Any = None, /, *, retries: int = 0, **options: Unpack[StepOptions]) -> Any:
    """The arguments are the step's input and the result is its output, which is returned only if it passes the gate.

    After an exception or a failed verdict the function is called again at once, up to `retries`
    times.
    """
    if callable(name):
        return recorded(retries=retries, **options)(name)
    check_retries(retries)

    def decorate(function: F) -> F:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator would hand out its output before the gate has seen it")
        wrap = _awaiting if inspect.iscoroutinefunction(function) else _blocking
        wrapper = wrap(function, _steps_of(function, name or name_of(function), options), retries)
        return cast("F", functools.wraps(function)(wrapper))

    return decorate


def _steps_of(function: Callable[..., Any], name: str, options: StepOptions) -> _StepFor:
    signature = inspect.signature(function)

    def step_for(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step:
        scope = current_scope()
        if scope is None:
            raise LedgerError(f"{name} is a recorded step, so call it inside `with ledger.run(...):`")
        given = signature.bind(*args, **kwargs).arguments
        return scope.run.step(name, {key: given[key] for key in given if key not in ("self", "cls")}, **options)

    return step_for


@contextmanager
def _forgiving(retries_left: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not retries_left or isinstance(error, _NOT_RETRIED):
            raise


def _blocking(function: Callable[..., Any], step_for: _StepFor, retries: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        for left in range(retries, -1, -1):
            with _forgiving(left), step_for(args, kwargs) as step:
                step.output = function(*args, **kwargs)
                return step.output
        raise AssertionError("the last failure is raised")

    return call


def _awaiting(function: Callable[..., Any], step_for: _StepFor, retries: int) -> Callable[..., Any]:
    async def call(*args: Any, **kwargs: Any) -> Any:
        for left in range(retries, -1, -1):
            with _forgiving(left):
                async with step_for(args, kwargs) as step:
                    step.output = await function(*args, **kwargs)
                return step.output
        raise AssertionError("the last failure is raised")

    return call
