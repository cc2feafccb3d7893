"""`app:NAME`: the user's own application behind HTTP, as the config file or the project file describes it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from itertools import count
from typing import Any
from urllib.parse import urljoin

from workbench.config import PROJECT_FILE, Config, Endpoint, config_path, origin_of
from workbench.errors import WorkbenchError
from workbench.keys import HIDDEN, expand_variables, variables_in
from workbench.providers.allowances import allowances
from workbench.providers.app_bodies import filled_body, placeholders_in
from workbench.providers.app_framing import Framing
from workbench.providers.app_replies import ReplyReader
from workbench.providers.base import Fault, Listener, Remedy
from workbench.providers.faults import HttpError
from workbench.providers.plain import PlainProvider
from workbench.providers.protocols import CUSTOM, PROTOCOLS
from workbench.providers.protocols.base import Protocol, WrongShape
from workbench.providers.protocols.langserve import LangServe, input_for
from workbench.providers.remote import USAGE_WAIT, Incoming
from workbench.records import Request, Response
from workbench.secrecy import names_a_credential, with_secrets_replaced
from workbench.steps import OnStep
from workbench.text import one_line

_LONGEST_REPLY = 32 << 20  # bytes
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_QUESTION = ("question", "conversation", "messages")
_EXPRESSION_KEYS = ("answer", "documents", "input_tokens", "output_tokens", "cost")


def _check_expression(expression: str, place: str) -> None:
    import jmespath

    try:
        jmespath.compile(expression)
    except ValueError as error:
        raise WorkbenchError(f"{place} is not valid JMESPath: {one_line(expression)}") from error


async def _read_all(chunks: AsyncIterator[bytes], reader: ReplyReader) -> None:
    """Read until the body ends, or until the reply is complete and the server only leaves the connection open."""
    size = 0
    cutoff = asyncio.timeout(None)
    try:
        async with cutoff:
            async for chunk in chunks:
                size += len(chunk)
                if size > _LONGEST_REPLY:
                    raise Fault(Remedy.FAIL_REQUEST, f"the reply is over {_LONGEST_REPLY >> 20} MB")
                reader.feed(chunk)
                if reader.splitter.stream.done:
                    return
                is_final = (
                    reader.protocol and reader.protocol.answer.ended and reader.splitter.framing is Framing.EVENTS
                )
                cutoff.reschedule(asyncio.get_running_loop().time() + USAGE_WAIT if is_final else None)
    except TimeoutError:
        if not cutoff.expired():
            raise


class WebApplicationProvider(PlainProvider):
    reusable = False  # it may have changed since the last run
    default_timeout = 120.0

    def __init__(self, model: str, config: Config) -> None:
        if model not in config.applications:
            known = f" They have {', '.join(config.applications)}." if config.applications else ""
            raise WorkbenchError(f"app:{model}: no [applications.{model}] in {PROJECT_FILE} or {config_path()}.{known}")
        settings = config.applications[model]
        endpoint = Endpoint(
            settings.url, settings.key_env, settings.headers, settings.query, settings.untrusted, settings.from_project
        )
        super().__init__(model, config, endpoint)
        self._protocol = PROTOCOLS.get(settings.protocol, Protocol)
        self._has_default_body = settings.protocol in PROTOCOLS and placeholders_in(settings.body).isdisjoint(_QUESTION)
        if self._has_default_body:
            settings = replace(
                settings, body={**self._protocol.body(self.base_url.rstrip("/"), model), **settings.body}
            )
        self._settings = settings
        self._placeholders = placeholders_in(settings.body)
        self._has_answered = False
        self._sends_ending = False
        """Whether any stream has had a closing event. After that, a stream without one counts as cut off."""
        self.takes_documents = self._uses("documents", "messages")
        self.takes_planted = self._uses("planted")
        self.hides_documents_in_prompt = self._uses("messages") and not self._uses("documents")
        self.states_cost = bool(settings.cost) or settings.protocol in ("dify", "openai")

    def _uses(self, *placeholders: str) -> bool:
        """Return whether the body has any of these placeholders."""
        return not self._placeholders.isdisjoint(placeholders)

    def receives(self, parameter: str) -> bool:
        return self._uses(parameter)

    def variables_sent(self) -> list[str]:
        return [*super().variables_sent(), *variables_in([self._settings.body, self._settings.parameters])]

    def _expanded(self, key: str) -> Any:
        """Return one of the application's settings with its variables filled in."""
        return expand_variables(getattr(self._settings, key), (key,), f'"{key}" in [applications.{self.model}]')

    def system(self) -> object:
        def without_credential(value: Any, key: str = "") -> Any:
            if names_a_credential(key):
                return None
            if isinstance(value, Mapping):
                return {name: without_credential(inner, name) for name, inner in value.items()}
            return value

        sent = {key: self._expanded(key) for key in ("headers", "query", "body", "parameters")}
        read = [getattr(self._settings, key) for key in ("protocol", "events", "answer", "documents")]
        return [self.endpoint, self._settings.method.upper(), without_credential(sent), read]

    async def open(self, progress: OnStep) -> None:
        await super().open(progress)
        self._body = self._expanded("body")
        self._defaults = self._expanded("parameters")

    def check(self) -> None:
        super().check()
        settings = self._settings
        place = f"[applications.{self.model}]"
        self._expanded("body")
        self._expanded("parameters")
        if settings.protocol not in ("", CUSTOM, *PROTOCOLS):
            raise WorkbenchError(f'{place}: "protocol" must be one of {", ".join(PROTOCOLS)} or {CUSTOM}.')
        if not self._uses(*_QUESTION):
            raise WorkbenchError(f'{place}: "body" never uses {{question}}, so the application would not see it.')
        if settings.method.upper() not in ("POST", "GET", "PUT"):
            raise WorkbenchError(f'{place}: "method" must be POST, GET or PUT.')
        try:
            json.dumps([settings.body, settings.parameters])
        except (ValueError, TypeError) as error:
            raise WorkbenchError(f"{place}: {one_line(str(error), 200)}") from error
        for key in _EXPRESSION_KEYS:
            if expression := getattr(settings, key):
                _check_expression(expression, f'{place}: "{key}"')

    def _parameters(self, request: Request, defaults: Mapping[str, Any], listener: Listener) -> dict[str, Any]:
        """Return the parameters that the body takes. The run's values override the application's defaults."""
        for name in request.parameters:
            if not self._uses(name) and not (name == "max_tokens" and request.has_default_max_tokens):
                listener.notice(f"its body has no {{{name}}}, so that parameter is left out.")
        given = {**request.parameters, **defaults}
        given |= {
            name: value
            for name, value in request.parameters.items()
            if name != "max_tokens" or not request.has_default_max_tokens
        }
        return {name: value for name, value in given.items() if self._uses(name)}

    @asynccontextmanager
    async def _following_redirects(self, body: Any) -> AsyncIterator[Incoming]:
        """Send the request, and follow redirects only within the same origin, since the headers may hold keys."""
        method = self._settings.method.upper()
        if method == "GET":
            body = {name: value if isinstance(value, str) else json.dumps(value) for name, value in body.items()}
        url = self.base_url
        async with AsyncExitStack() as stack:
            for redirects in count():
                try:
                    incoming = await stack.enter_async_context(self.exchange(method, url, body, self.timeout))
                    break
                except HttpError as error:
                    url = urljoin(url, error.headers.get("location", ""))
                    is_followed = error.status in _REDIRECTS and origin_of(url) == origin_of(self.base_url)
                    if not is_followed or redirects == _MOST_REDIRECTS:
                        raise
                    if error.status == 303 or ("?" in url and method == "GET"):  # the new URL has the whole request
                        method = "GET"
                        body = None
            yield incoming

    async def receive(self, request: Request, listener: Listener) -> ReplyReader:
        """Send the request, and read the whole reply. Raises Fault."""
        if request.history and not self._uses("history", "conversation", "messages"):
            listener.notice("its body has no {history}, so follow-up questions are sent without earlier turns.")
        body = filled_body(self._body, request, self._parameters(request, self._defaults, listener), self._protocol)
        started = time.perf_counter()
        try:
            async with self._following_redirects(body) as (headers, chunks):
                listener.admitted(allowances(headers))
                reader = ReplyReader(self._settings, headers.get("content-type", ""), listener, started)
                await _read_all(chunks, reader)
        except Fault:
            raise
        except Exception as error:
            status = error.status if isinstance(error, HttpError) else None
            if status in (404, 405):
                raise Fault(Remedy.STOP_MODEL, f'check "url" and "method" (HTTP {status})') from error
            if status == 422 and isinstance(body, dict) and await self._has_learnt_input(body):
                return await self.receive(request, listener)
            raise self.fault_for(error) from error
        return reader

    async def _has_learnt_input(self, refused: Mapping[str, Any]) -> bool:
        """Fetch a LangServe chain's input schema after it refused a plain question, and use that input from now on.

        Return whether that worked.
        """
        if not (self._protocol is LangServe and self._has_default_body and isinstance(refused["input"], str)):
            return False
        try:
            async with self.exchange("GET", urljoin(self.base_url, "input_schema"), None, self.timeout) as (_, chunks):
                chain_input = input_for(json.loads(b"".join([chunk async for chunk in chunks])))
        except Exception:
            return False
        if chain_input:
            self._body = self._body | {"input": chain_input}
        return bool(chain_input)

    async def complete(self, request: Request, listener: Listener) -> Response:
        reader = await self.receive(request, listener)
        try:
            response = reader.response(self._sends_ending)
        except WrongShape as error:  # if the settings have worked before, only this reply is at fault
            fault = Fault(Remedy.FAIL_REQUEST if self._has_answered else Remedy.STOP_MODEL, str(error))
            fault.usage, fault.cost = reader.billing()
            raise fault from None
        except Fault as fault:
            fault.usage, fault.cost = reader.billing()
            raise
        self._has_answered = True
        self._sends_ending |= reader.is_stream and reader.has_ended and not reader.protocol
        public_defaults = with_secrets_replaced(self._settings.parameters, ("parameters",), lambda *_: HIDDEN)
        return replace(response, parameters=self._parameters(request, public_defaults, listener))
