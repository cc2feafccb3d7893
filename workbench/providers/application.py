"""`python:module:function`: the user's own application as the model."""

import asyncio
import contextlib
import inspect
import math
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.config import Config
from workbench.errors import WorkbenchError
from workbench.keys import notice_all_secrets, secret
from workbench.providers.base import Fault, Listener, Provider, Remedy, count, retrieved_documents
from workbench.providers.reloading import import_fresh
from workbench.providers.threads import in_daemon_thread, loop_in_daemon_thread
from workbench.records import Request, Response, Usage
from workbench.steps import OnStep
from workbench.text import encodable

_OFFERED = ("question", "documents", "messages", "history")
_Ended = tuple[Any, float] | Fault
CALLERS_LOOP = ContextVar("callers_loop", default=False)
"""Whether the run is in the user's own event loop, to which their function's clients may be bound."""


def _amount(value: Any, name: str) -> float:
    if isinstance(value, bool | str) or not hasattr(value, "__float__") or not 0 <= float(value) < math.inf:
        raise Fault(Remedy.FAIL_REQUEST, f'the function\'s "{name}" must be a number, not {value!r}')
    return float(value)


def _as_response(returned: Any, latency: float, listener: Listener) -> Response:
    fields = returned if isinstance(returned, Mapping) else {"answer": returned}
    answer, tokens, stages = fields.get("answer"), fields.get("token_usage") or {}, fields.get("stages") or {}
    if not isinstance(answer, str | int | float) or answer != answer:
        got = (
            f"a dict with {list(fields)}"
            if "answer" not in fields
            else "NaN"
            if isinstance(answer, float)
            else type(answer).__name__
        )
        raise Fault(Remedy.FAIL_REQUEST, f'the function must return a string or a dict with "answer", not {got}')
    nested = isinstance(stages, Mapping) and all(isinstance(stage, Mapping) for stage in stages.values())
    if not nested or not isinstance(tokens, Mapping):
        raise Fault(Remedy.FAIL_REQUEST, '"token_usage" must be a dict, and "stages" a dict of dicts')
    stages = {
        encodable(str(name)): {
            key: _amount(stage[key], key) for key in ("seconds", "cost") if stage.get(key) is not None
        }
        for name, stage in stages.items()
    }
    costs = [stage["cost"] for stage in stages.values() if "cost" in stage]
    return Response(
        raw=str(answer),
        stop_reason="stop",
        usage=Usage(count(tokens.get("input_tokens")), count(tokens.get("output_tokens"))),
        latency=latency,
        cost=_amount(fields["cost"], "cost") if fields.get("cost") is not None else sum(costs) if costs else None,
        stages=stages,
        retrieved=retrieved_documents(fields.get("documents"), listener),
    )


def _failure(error: BaseException) -> Fault:
    notice_all_secrets()
    try:
        words = str(error)
    except Exception:
        words = ""
    fault = Fault(Remedy.FAIL_REQUEST, f"{type(error).__name__}: {words}".removesuffix(": "))
    fault.code = type(error)
    return fault


class Application(Provider):
    reusable = False
    states_cost = True
    concurrency = 1  # the function may not be safe to call twice at once

    def __init__(self, model: str, config: Config) -> None:
        super().__init__(model, config)
        self.endpoint = "python"
        self.deadline = config.deadline or config.timeout or self.deadline
        for endpoint in config.endpoints.values():
            if endpoint.key_env:
                secret(endpoint.key_env)
        self._timed, self._overran = bool(config.deadline or config.timeout), False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._function: Callable[..., Any] | None = None
        self._arguments: list[tuple[inspect.Parameter, str]] = []

    def check(self) -> None:
        module, _, name = self.model.rpartition(":")
        where = f"python:{self.model}"
        if not module or not name:
            raise WorkbenchError(f"{where}: write it as python:module:function.")
        if str(Path.cwd()) not in sys.path:
            sys.path.insert(0, str(Path.cwd()))
        try:
            with contextlib.redirect_stdout(sys.stderr):
                target: Any = import_fresh(module.removesuffix(".py").replace("/", "."))
            for attribute in name.split("."):
                target = getattr(target, attribute)
            parameters = inspect.signature(target).parameters.values()
        except (Exception, SystemExit) as error:
            raise WorkbenchError(f"{where}: cannot be loaded from {Path.cwd()} ({_failure(error)}).") from error
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        arguments = [(p, p.name) for p in named if p.name in _OFFERED]
        others = [p for p in named if p.name not in _OFFERED and p.default is p.empty]
        unnamed = [p for p in named if p.name not in _OFFERED]
        if all(name == "history" for _, name in arguments) and unnamed and others in ([], unnamed[:1]):
            arguments, others = [(unnamed[0], "question"), *arguments], []
        self._options = {p.name for p in named if p.kind is not p.POSITIONAL_ONLY and p.default is not p.empty}
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        if others:
            raise WorkbenchError(f'{where}: cannot fill the parameter "{others[0].name}". Use {", ".join(_OFFERED)}.')
        self._function, self._arguments = target, arguments
        self.takes_documents = any(name in ("documents", "messages") for _, name in arguments)
        self._takes_history = any(name in ("history", "messages") for _, name in arguments)

    async def open(self, progress: OnStep) -> None:
        if self._function is None:
            self.check()

    async def _begin(self, call: Awaitable[Any]) -> "asyncio.Future[_Ended]":
        """Under a time limit it gets a loop of its own, since a blocking call would stop the clock on this one."""
        if not self._timed or CALLERS_LOOP.get():
            return asyncio.create_task(_awaited(call))
        if self._loop and self._overran:  # its clients are bound to the loop, so only a blocked one is replaced
            answered = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), self._loop))
            self._overran, (awake, _) = False, await asyncio.wait([answered], timeout=min(1, self.deadline / 4))
            self._loop = self._loop if awake else None
        self._loop = self._loop or loop_in_daemon_thread()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_awaited(call), self._loop))

    async def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    async def complete(self, request: Request, listener: Listener) -> Response:
        function = self._function
        assert function is not None
        offered = {
            "question": request.question,
            "documents": list(request.documents),
            "history": [dict(turn) for turn in request.history],
            "messages": [dict(message) for message in request.messages],
        }
        if request.history and not self._takes_history:
            listener.notice(
                'the function has no parameter "history", so follow-up questions go without their earlier turns.'
            )
        positional = [offered[name] for p, name in self._arguments if p.kind is p.POSITIONAL_ONLY]
        keywords = {p.name: offered[name] for p, name in self._arguments if p.kind is not p.POSITIONAL_ONLY}

        asked = {name: v for name, v in request.parameters.items() if name != "max_tokens" or not request.limit_is_ours}
        passed = {
            name: v for name, v in asked.items() if name not in keywords and (name in self._options or self._takes_any)
        }
        for name in asked.keys() - passed.keys():
            listener.notice(f'the function has no optional argument "{name}", so it is left out.')

        def call() -> tuple[Any, float]:
            started = time.perf_counter()
            try:
                return function(*positional, **keywords, **passed), time.perf_counter() - started
            except BaseException as error:  # sys.exit() in the application fails one request, not the run
                raise _failure(error) from error

        returned, latency = await in_daemon_thread(call)
        task = await self._begin(returned) if inspect.isawaitable(returned) else None
        try:
            if task:
                # As a task of its own, so that a cancellation inside it is told from the run's.
                if isinstance(ended := await asyncio.shield(task), Fault):
                    raise ended
                returned, latency = ended[0], latency + ended[1]
            return replace(_as_response(returned, latency, listener), parameters=passed)
        except asyncio.CancelledError:
            self._overran = bool(task and task.cancel())
            raise
        except Fault:
            raise
        except Exception as error:  # from a returned object's own methods
            raise _failure(error) from error


async def _awaited(returned: Awaitable[Any]) -> _Ended:
    started = time.perf_counter()
    try:
        return await returned, time.perf_counter() - started
    except BaseException as error:
        return _failure(error)
