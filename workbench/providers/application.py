"""`python:module:function`: the user's own application as the model."""

import asyncio
import contextlib
import inspect
import math
import sys
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from inspect import Parameter
from pathlib import Path
from typing import Any, NamedTuple

from workbench.config import Config
from workbench.errors import WorkbenchError
from workbench.keys import register_all_secrets, secret
from workbench.providers.base import Fault, Listener, Provider, Remedy, token_count
from workbench.providers.documents import UnreadableDocument, retrieved_documents
from workbench.providers.threads import in_daemon_thread, loop_in_daemon_thread
from workbench.records import Document, Request, Response, Usage
from workbench.steps import OnStep
from workbench.text import encodable
from workbench.user_code import load_function

_INPUTS = ("question", "documents", "messages", "history", "planted")
"""The inputs that a function can receive, by having a parameter of that name."""

CALLERS_LOOP = ContextVar("callers_loop", default=False)
"""Whether the run is in the user's own event loop, to which their function's clients may be bound."""


class _Returned(NamedTuple):
    value: Any
    seconds: float


@dataclass(frozen=True, slots=True)
class _Function:
    """The user's function, and how to call it."""

    call: Callable[..., Any]
    inputs: list[tuple[Parameter, str]]
    """Each parameter that is filled from the request, with the name of the input that it receives."""
    optional_names: set[str]
    has_kwargs: bool

    def takes(self, *inputs: str) -> bool:
        """Return whether the function receives any of these inputs."""
        return any(name in inputs for _, name in self.inputs)

    def accepts_option(self, name: str) -> bool:
        return self.has_kwargs or name in self.optional_names

    def arguments(self, request: Request) -> tuple[list[Any], dict[str, Any]]:
        """Return the positional and keyword arguments for the request.

        They are copies, so the function may change them.
        """
        values = {
            "question": request.question,
            "documents": list(request.documents),
            "planted": list(request.planted),
            "history": [dict(turn) for turn in request.history],
            "messages": [dict(message) for message in request.messages],
        }
        positional = []
        keywords = {}
        for parameter, name in self.inputs:
            if parameter.kind is Parameter.POSITIONAL_ONLY:
                positional.append(values[name])
            else:
                keywords[parameter.name] = values[name]
        return positional, keywords


def _match_inputs(parameters: list[Parameter], place: str) -> list[tuple[Parameter, str]]:
    """Match parameters to inputs by name.

    If no parameter receives the question in any form, the first unmatched parameter does.
    """
    inputs = [(parameter, parameter.name) for parameter in parameters if parameter.name in _INPUTS]
    others = [parameter for parameter in parameters if parameter.name not in _INPUTS]
    required = [parameter for parameter in others if parameter.default is Parameter.empty]

    lacks_question = all(name in ("history", "planted") for _, name in inputs)
    only_first_is_required = required in ([], others[:1])
    if lacks_question and others and only_first_is_required:
        return [(others[0], "question"), *inputs]
    if required:
        raise WorkbenchError(f'{place}: cannot fill the parameter "{required[0].name}". Use {", ".join(_INPUTS)}.')
    return inputs


def _load_function(model: str) -> _Function:
    """Import `module:function` from the working folder, and read its signature."""
    place = f"python:{model}"
    if not all(model.rpartition(":")):
        raise WorkbenchError(f"{place}: write it as python:module:function.")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            target = load_function(model)
        parameters = inspect.signature(target).parameters.values()
    except (Exception, SystemExit) as error:
        raise WorkbenchError(f"{place}: cannot be loaded from {Path.cwd()} ({_fault_for(error)}).") from error

    variadic = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    named = [parameter for parameter in parameters if parameter.kind not in variadic]
    optional = [parameter for parameter in named if parameter.default is not Parameter.empty]
    return _Function(
        call=target,
        inputs=_match_inputs(named, place),
        optional_names={parameter.name for parameter in optional if parameter.kind is not Parameter.POSITIONAL_ONLY},
        has_kwargs=any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters),
    )


def _options_to_pass(
    function: _Function, request: Request, filled: Collection[str], listener: Listener
) -> dict[str, Any]:
    """Return the parameters that the user set and the function accepts, other than those that are `filled` already."""
    options = {}
    for name, value in request.parameters.items():
        if name == "max_tokens" and request.has_default_max_tokens:
            continue
        if name not in filled and function.accepts_option(name):
            options[name] = value
        else:
            listener.notice(f'the function has no optional argument "{name}", so it is left out.')
    return options


def _fault_for(error: BaseException) -> Fault:
    """Return the fault for an exception from the user's code."""
    register_all_secrets()
    try:
        message = str(error)
    except Exception:
        message = ""
    fault = Fault(Remedy.FAIL_REQUEST, f"{type(error).__name__}: {message}".removesuffix(": "))
    fault.code = type(error)
    return fault


def _read_amount(value: Any, name: str) -> float:
    is_number = hasattr(value, "__float__") and not isinstance(value, bool | str)
    if not is_number or not 0 <= float(value) < math.inf:
        raise Fault(Remedy.FAIL_REQUEST, f'the function\'s "{name}" must be a number, not {value!r}')
    return float(value)


def _read_answer(fields: Mapping[str, Any]) -> str:
    answer = fields.get("answer")
    is_nan = isinstance(answer, float) and math.isnan(answer)
    if isinstance(answer, str | int | float) and not is_nan:
        return str(answer)
    if "answer" not in fields:
        instead = f"a dict with {list(fields)}"
    elif is_nan:
        instead = "NaN"
    else:
        instead = type(answer).__name__
    raise Fault(Remedy.FAIL_REQUEST, f'the function must return a string or a dict with "answer", not {instead}')


def _read_stage(stage: Mapping[str, Any]) -> dict[str, float]:
    return {key: _read_amount(stage[key], key) for key in ("seconds", "cost") if stage.get(key) is not None}


def _read_cost(fields: Mapping[str, Any], stages: Mapping[str, Mapping[str, float]]) -> float | None:
    """Return the stated cost, or else the sum over the stages that state one."""
    if fields.get("cost") is not None:
        return _read_amount(fields["cost"], "cost")
    stage_costs = [stage["cost"] for stage in stages.values() if "cost" in stage]
    return sum(stage_costs) if stage_costs else None


def _read_documents(returned: object) -> tuple[Document, ...] | None:
    try:
        return None if returned is None else retrieved_documents(returned)
    except UnreadableDocument as error:
        raise Fault(Remedy.STOP_MODEL, f'{error}. Return texts, or dicts with "text" and "id"') from None


def _as_response(returned: _Returned) -> Response:
    fields = returned.value if isinstance(returned.value, Mapping) else {"answer": returned.value}
    answer = _read_answer(fields)
    tokens = fields.get("token_usage") or {}
    stages = fields.get("stages") or {}
    stages_are_dicts = isinstance(stages, Mapping) and all(isinstance(stage, Mapping) for stage in stages.values())
    if not stages_are_dicts or not isinstance(tokens, Mapping):
        raise Fault(Remedy.FAIL_REQUEST, '"token_usage" must be a dict, and "stages" a dict of dicts')
    stages = {encodable(str(name)): _read_stage(stage) for name, stage in stages.items()}
    return Response(
        raw=answer,
        stop_reason="stop",
        usage=Usage(token_count(tokens.get("input_tokens")), token_count(tokens.get("output_tokens"))),
        latency=returned.seconds,
        cost=_read_cost(fields, stages),
        stages=stages,
        retrieved=_read_documents(fields.get("documents")),
    )


def _timed_call(function: _Function, positional: list[Any], keywords: dict[str, Any]) -> _Returned:
    started = time.perf_counter()
    try:
        value = function.call(*positional, **keywords)
    except BaseException as error:  # sys.exit() in the application fails one request, not the run
        raise _fault_for(error) from error
    return _Returned(value, time.perf_counter() - started)


async def _timed_await(awaitable: Awaitable[Any]) -> _Returned | Fault:
    started = time.perf_counter()
    try:
        value = await awaitable
    except BaseException as error:
        return _fault_for(error)
    return _Returned(value, time.perf_counter() - started)


class Application(Provider):
    """A provider that calls a Python function, plain or async, for each request."""

    reusable = False
    states_cost = True
    concurrency = 1  # the function may not be safe to call twice at once

    def __init__(self, model: str, config: Config) -> None:
        super().__init__(model, config)
        self.endpoint = "python"
        self.deadline = config.deadline or config.timeout or self.deadline
        for endpoint in config.endpoints.values():
            if endpoint.key_env:
                secret(endpoint.key_env)  # so that it is redacted from the function's errors
        self._has_time_limit = bool(config.deadline or config.timeout)
        self._last_call_overran = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._function: _Function | None = None

    def check(self) -> None:
        self._function = _load_function(self.model)
        self.takes_documents = self._function.takes("documents", "messages")
        self.takes_planted = self._function.takes("planted")

    def receives(self, parameter: str) -> bool:
        return self._function is None or self._function.accepts_option(parameter)

    async def open(self, progress: OnStep) -> None:
        if self._function is None:
            self.check()

    async def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    async def complete(self, request: Request, listener: Listener) -> Response:
        function = self._function
        assert function is not None
        if request.history and not function.takes("history", "messages"):
            listener.notice(
                'the function has no parameter "history", so follow-up questions are sent without earlier turns.'
            )
        positional, keywords = function.arguments(request)
        options = _options_to_pass(function, request, keywords, listener)

        returned = await in_daemon_thread(lambda: _timed_call(function, positional, keywords | options))
        if inspect.isawaitable(returned.value):
            awaited = await self._await_as_task(returned.value)
            returned = _Returned(awaited.value, returned.seconds + awaited.seconds)
        try:
            return replace(_as_response(returned), parameters=options)
        except Fault:
            raise
        except Exception as error:  # from a returned object's own methods
            raise _fault_for(error) from error

    async def _await_as_task(self, awaitable: Awaitable[Any]) -> _Returned:
        """Await in a separate task, so that a cancellation inside the function is not mistaken for the run's."""
        task = await self._start_task(awaitable)
        try:
            result = await asyncio.shield(task)
        except asyncio.CancelledError:
            self._last_call_overran = task.cancel()
            raise
        if isinstance(result, Fault):
            raise result
        return result

    async def _start_task(self, awaitable: Awaitable[Any]) -> "asyncio.Future[_Returned | Fault]":
        """Start a task for the awaitable.

        With a time limit it runs in a separate event loop, because a blocking call would keep this loop's timeout from
        firing.
        """
        if not self._has_time_limit or CALLERS_LOOP.get():
            return asyncio.create_task(_timed_await(awaitable))
        if self._loop and self._last_call_overran:
            # The function's clients are bound to the loop, so it is replaced only if it is still blocked.
            is_blocked = await self._is_blocked(self._loop)
            self._last_call_overran = False
            if is_blocked:
                self._loop = None
        if self._loop is None:
            self._loop = loop_in_daemon_thread()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_timed_await(awaitable), self._loop))

    async def _is_blocked(self, loop: asyncio.AbstractEventLoop) -> bool:
        ping = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop))
        done, _ = await asyncio.wait([ping], timeout=min(1, self.deadline / 4))
        return not done
