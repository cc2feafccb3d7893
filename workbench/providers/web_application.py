"""`app:NAME`: the user's own application behind HTTP, as the config file or the project file describes it."""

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
from workbench.providers.app_answers import AppAnswer, WrongShape
from workbench.providers.app_bodies import PLACEHOLDER, filled_body
from workbench.providers.app_replies import ReplyReader
from workbench.providers.base import Fault, Listener, Remedy
from workbench.providers.faults import HttpError
from workbench.providers.plain import PlainProvider
from workbench.providers.remote import Incoming
from workbench.records import Request, Response
from workbench.secrecy import names_a_credential, with_secrets_replaced
from workbench.steps import OnStep
from workbench.text import one_line

_LONGEST_REPLY = 32 << 20  # bytes
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_EXPRESSION_KEYS = ("answer", "documents", "input_tokens", "output_tokens", "cost")


def _check_expression(expression: str, place: str) -> None:
    import jmespath

    try:
        jmespath.compile(expression)
    except ValueError as error:
        raise WorkbenchError(f"{place} is not valid JMESPath: {one_line(expression)}") from error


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
        self._settings = settings
        self._placeholders = set(PLACEHOLDER.findall(repr(settings.body)))
        self._has_answered = False
        self.takes_documents = self._uses("documents", "messages")
        self.states_cost = bool(settings.cost)

    def _uses(self, *placeholders: str) -> bool:
        """Whether the body has any of these placeholders."""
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
        return [self.endpoint, self._settings.method.upper(), without_credential(sent)]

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
        if not self._uses("question", "messages"):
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
        """Only within the same origin, since the headers may hold keys."""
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
                    if error.status == 303 or ("?" in url and method == "GET"):  # the new address says all
                        method = "GET"
                        body = None
            yield incoming

    async def receive(self, request: Request, listener: Listener) -> tuple[AppAnswer, ReplyReader]:
        """Send the request, and read the whole reply. Raises Fault."""
        if request.history and not self._uses("history", "messages"):
            listener.notice("its body has no {history}, so follow-up questions go without their earlier turns.")
        body = filled_body(self._body, request, self._parameters(request, self._defaults, listener))
        started = time.perf_counter()
        size = 0
        try:
            async with self._following_redirects(body) as (headers, chunks):
                listener.admitted(allowances(headers))
                reader = ReplyReader(headers.get("content-type", ""))
                answer = AppAnswer(self._settings, reader, listener, started)
                async for chunk in chunks:
                    size += len(chunk)
                    if size > _LONGEST_REPLY:
                        raise Fault(Remedy.FAIL_REQUEST, f"the reply is over {_LONGEST_REPLY >> 20} MB")
                    answer.feed(chunk)
                    if reader.done:
                        break
        except Fault:
            raise
        except Exception as error:
            if isinstance(error, HttpError) and error.status in (404, 405):
                raise Fault(Remedy.STOP_MODEL, f'check "url" and "method" (HTTP {error.status})') from error
            raise self.fault_for(error) from error
        return answer, reader

    async def complete(self, request: Request, listener: Listener) -> Response:
        answer, _ = await self.receive(request, listener)
        try:
            response = answer.response()
        except WrongShape as error:  # once the settings have worked, it is this one reply that is odd
            raise Fault(Remedy.FAIL_REQUEST if self._has_answered else Remedy.STOP_MODEL, str(error)) from None
        self._has_answered = True
        public_defaults = with_secrets_replaced(self._settings.parameters, ("parameters",), lambda *_: HIDDEN)
        return replace(response, parameters=self._parameters(request, public_defaults, listener))
