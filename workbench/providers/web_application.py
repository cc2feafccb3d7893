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
from workbench.providers.base import Fault, Listener, Remedy, retrieved_documents
from workbench.providers.faults import HttpError
from workbench.providers.plain import PlainProvider
from workbench.records import Request, Response
from workbench.text import encodable, one_line

_PLACEHOLDER = re.compile(r"\{(question|documents|messages|history)\}")
_EACH = re.compile(r"([\w.]+)\[\*?\]\.[\w.]+")
_LONGEST_REPLY = 32 << 20


def _filled(template: Any, request: Request) -> Any:
    """The values go into the parsed body, never into its JSON text, so no question can break out of its string."""
    if isinstance(template, Mapping):
        return {name: _filled(value, request) for name, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, request) for value in template]
    lists = {"{documents}": request.documents, "{messages}": request.messages, "{history}": request.history}
    if isinstance(template, str) and template in lists:
        return list(lists[template])
    texts = {
        "question": request.question,
        "documents": "\n".join(request.documents),
        "history": "\n".join(f"{turn['role']}: {turn['content']}" for turn in request.history),
        "messages": "\n\n".join(message["content"] for message in request.messages),
    }
    return _PLACEHOLDER.sub(lambda found: texts[found[1]], template) if isinstance(template, str) else template


class WebApplicationProvider(PlainProvider):
    reusable = False  # it may have changed since the last run
    usual_timeout = 120.0

    def __init__(self, model: str, config: Config) -> None:
        if model not in config.applications:
            known = f" It has {', '.join(config.applications)}." if config.applications else ""
            raise WorkbenchError(f"app:{model}: {config_path()} has no [applications.{model}].{known}")
        self._stated = stated = config.applications[model]
        super().__init__(model, config, Endpoint(stated.url, stated.key_env, stated.headers, stated.query))
        self._used = set(_PLACEHOLDER.findall(repr(stated.body)))
        self.takes_documents = bool(self._used & {"documents", "messages"})

    def check(self) -> None:
        import jmespath

        super().check()
        stated, place = self._stated, f"{config_path()}, [applications.{self.model}]"
        if not self._used & {"question", "messages"}:
            raise WorkbenchError(f'{place}: "body" never uses {{question}}, so the application would not see it.')
        if stated.method.upper() not in ("POST", "GET", "PUT"):
            raise WorkbenchError(f'{place}: "method" must be POST, GET or PUT.')
        try:
            json.dumps(stated.body)
            for expression in filter(None, (stated.answer, stated.documents)):
                jmespath.compile(expression)
        except (ValueError, TypeError) as error:
            raise WorkbenchError(f"{place}: {one_line(str(error), 200)}") from error

    async def complete(self, request: Request, listener: Listener) -> Response:
        method, body, content = self._stated.method.upper(), _filled(self._stated.body, request), bytearray()
        if request.history and not self._used & {"history", "messages"}:
            listener.notice("its body has no {history}, so follow-up questions go without their earlier turns.")
        if method == "GET":
            body = {name: value if isinstance(value, str) else json.dumps(value) for name, value in body.items()}
        started = time.perf_counter()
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
            raise self.fault(error) from error
        return self._read(
            without_keys(content.decode("utf-8-sig", "replace")),
            headers.get("content-type", ""),
            time.perf_counter() - started,
            listener,
        )

    def _read(self, text: str, kind: str, latency: float, listener: Listener) -> Response:
        import jmespath

        stated = self._stated
        try:
            reply = json.loads(text)
        except (ValueError, RecursionError):
            if stated.answer != "@" or not kind.startswith("text/plain"):
                raise Fault(Remedy.RETRY, f"the reply is no JSON: {one_line(text, 120)}") from None
            reply = text
        try:
            answer = jmespath.search(stated.answer, reply)
            found = jmespath.search(stated.documents, reply) if stated.documents else None
            if (
                found == []
                and (listed := _EACH.fullmatch(stated.documents or ""))
                and jmespath.search(listed[1], reply)
            ):
                found = None  # the list is there, and its items lack the field
        except ValueError as error:
            raise Fault(Remedy.FAIL_REQUEST, f"the reply does not fit: {error}") from error
        if not isinstance(answer, str | int | float):
            raise Fault(
                Remedy.FAIL_REQUEST, f'answer = "{stated.answer}" finds no text in the reply: {one_line(text, 200)}'
            )
        if stated.documents and found is None:
            listener.notice(
                f'documents = "{stated.documents}" finds nothing in some replies, so retrieval_rate leaves them out.'
            )
        return Response(
            raw=encodable(str(answer)),
            stop_reason="stop",
            latency=latency,
            retrieved=retrieved_documents(found, listener),
        )
