"""`app:NAME`: the user's own application behind HTTP, as the config file describes it."""

import json
import re
import time
from collections.abc import Mapping
from typing import Any

from workbench.config import Config, Endpoint, config_path
from workbench.errors import WorkbenchError
from workbench.keys import without_keys
from workbench.providers.allowances import allowances
from workbench.providers.base import Fault, Listener, Remedy
from workbench.providers.documents import retrieved_documents
from workbench.providers.faults import HttpError
from workbench.providers.plain import PlainProvider
from workbench.records import Request, Response
from workbench.text import encodable, one_line

_PLACEHOLDER = re.compile(r"\{(question|documents|messages|history)\}")
_PROJECTION = re.compile(r"([\w.]+)\[\*?\]\.[\w.]+")
"""A JMESPath expression such as `sources[*].text`. The group is the list."""
_LONGEST_REPLY = 32 << 20  # bytes


def _fill_text(text: str, request: Request) -> Any:
    """A placeholder for a list gives that list if it stands alone, and the items joined if it is inside a text."""
    lists = {"{documents}": request.documents, "{messages}": request.messages, "{history}": request.history}
    if text in lists:
        return list(lists[text])
    texts = {
        "question": request.question,
        "documents": "\n".join(request.documents),
        "history": "\n".join(f"{turn['role']}: {turn['content']}" for turn in request.history),
        "messages": "\n\n".join(message["content"] for message in request.messages),
    }
    return _PLACEHOLDER.sub(lambda match: texts[match[1]], text)


def _fill_placeholders(body: Any, request: Request) -> Any:
    """Fill in the parsed body, never its JSON text, so that no question can break out of its string."""
    if isinstance(body, Mapping):
        return {name: _fill_placeholders(value, request) for name, value in body.items()}
    if isinstance(body, list):
        return [_fill_placeholders(value, request) for value in body]
    if isinstance(body, str):
        return _fill_text(body, request)
    return body


def _search_documents(expression: str, reply: Any) -> Any:
    """What the expression finds in the reply: None for nothing, and an empty list if nothing was retrieved."""
    import jmespath

    if not expression:
        return None
    documents = jmespath.search(expression, reply)
    if documents == []:
        projection = _PROJECTION.fullmatch(expression)
        if projection and jmespath.search(projection[1], reply):
            return None  # the list has items, and they lack the field
    return documents


class WebApplicationProvider(PlainProvider):
    reusable = False  # it may have changed since the last run
    default_timeout = 120.0

    def __init__(self, model: str, config: Config) -> None:
        if model not in config.applications:
            known = f" It has {', '.join(config.applications)}." if config.applications else ""
            raise WorkbenchError(f"app:{model}: {config_path()} has no [applications.{model}].{known}")
        settings = config.applications[model]
        super().__init__(model, config, Endpoint(settings.url, settings.key_env, settings.headers, settings.query))
        self._settings = settings
        self._placeholders = set(_PLACEHOLDER.findall(repr(settings.body)))
        self.takes_documents = self._uses("documents", "messages")

    def _uses(self, *placeholders: str) -> bool:
        """Whether the body has any of these placeholders."""
        return not self._placeholders.isdisjoint(placeholders)

    def check(self) -> None:
        import jmespath

        super().check()
        settings = self._settings
        place = f"{config_path()}, [applications.{self.model}]"
        if not self._uses("question", "messages"):
            raise WorkbenchError(f'{place}: "body" never uses {{question}}, so the application would not see it.')
        if settings.method.upper() not in ("POST", "GET", "PUT"):
            raise WorkbenchError(f'{place}: "method" must be POST, GET or PUT.')
        try:
            json.dumps(settings.body)
            for expression in (settings.answer, settings.documents):
                if expression:
                    jmespath.compile(expression)
        except (ValueError, TypeError) as error:
            raise WorkbenchError(f"{place}: {one_line(str(error), 200)}") from error

    async def complete(self, request: Request, listener: Listener) -> Response:
        if request.history and not self._uses("history", "messages"):
            listener.notice("its body has no {history}, so follow-up questions go without their earlier turns.")
        method = self._settings.method.upper()
        body = _fill_placeholders(self._settings.body, request)
        if method == "GET":
            body = {name: value if isinstance(value, str) else json.dumps(value) for name, value in body.items()}
        started = time.perf_counter()
        content, content_type = await self._fetch(method, body, listener)
        text = without_keys(content.decode("utf-8-sig", "replace"))
        return self._read_response(text, content_type, time.perf_counter() - started, listener)

    async def _fetch(self, method: str, body: Any, listener: Listener) -> tuple[bytearray, str]:
        """Send the request, and return the reply's content and content type."""
        content = bytearray()
        try:
            async with self.exchange(method, self.base_url, body, self.timeout) as (headers, chunks):
                listener.admitted(allowances(headers))
                async for chunk in chunks:
                    content += chunk
                    if len(content) > _LONGEST_REPLY:
                        raise Fault(Remedy.FAIL_REQUEST, f"the reply is over {_LONGEST_REPLY >> 20} MB")
        except Fault:
            raise
        except Exception as error:
            if isinstance(error, HttpError) and error.status in (404, 405):
                raise Fault(Remedy.STOP_MODEL, f'check "url" and "method" (HTTP {error.status})') from error
            raise self.fault_for(error) from error
        return content, headers.get("content-type", "")

    def _parse(self, text: str, content_type: str) -> Any:
        """Parse the reply as JSON. Plain text will do if the whole reply is the answer."""
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            if self._settings.answer == "@" and content_type.startswith("text/plain"):
                return text
            raise Fault(Remedy.RETRY, f"the reply is no JSON: {one_line(text, 120)}") from None

    def _read_response(self, text: str, content_type: str, latency: float, listener: Listener) -> Response:
        import jmespath

        settings = self._settings
        reply = self._parse(text, content_type)
        try:
            answer = jmespath.search(settings.answer, reply)
            documents = _search_documents(settings.documents, reply)
        except ValueError as error:
            raise Fault(Remedy.FAIL_REQUEST, f"the reply does not fit: {error}") from error
        if not isinstance(answer, str | int | float):
            message = f'answer = "{settings.answer}" finds no text in the reply: {one_line(text, 200)}'
            raise Fault(Remedy.FAIL_REQUEST, message)
        if settings.documents and documents is None:
            listener.notice(
                f'documents = "{settings.documents}" finds nothing in some replies, so retrieval_rate leaves them out.'
            )
        return Response(
            raw=encodable(str(answer)),
            stop_reason="stop",
            latency=latency,
            retrieved=retrieved_documents(documents, listener),
        )
