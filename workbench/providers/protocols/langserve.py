"""LangServe's /stream and /invoke."""

from collections.abc import Mapping
from typing import Any

from workbench.providers.chat import content_pieces
from workbench.providers.events import Event
from workbench.providers.protocols.base import SOURCE_FIELDS, Protocol, fields

_ANSWER_FIELDS = ("answer", "output", "result", "response", "generation", "text")


def input_for(schema: Any) -> dict[str, Any] | None:
    """Return the input of a chain that takes an object, if its schema leaves no doubt where the question goes."""
    properties = fields(fields(schema).get("properties"))
    required = fields(schema).get("required") or list(properties)
    kinds = {name: fields(properties.get(name)).get("type") for name in required}
    lists = {name: "{history}" for name, kind in kinds.items() if kind == "array"}
    others = [name for name in kinds if name not in lists]
    if len(others) == 1:
        return lists | {others[0]: "{question}"}
    return {"messages": "{conversation}"} if list(kinds) == ["messages"] else None


class LangServe(Protocol):
    name = "langserve"
    ending = "the end event"

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        return {"input": "{question}"}

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        value = fields(value)
        is_invoke = "output" in value and "run_id" in fields(value.get("metadata"))
        return is_invoke or (event.name == "metadata" and "run_id" in value)

    def read(self, event: Event, value: Any) -> None:
        if event.name == "error":
            self.answer.error = value if isinstance(value, dict) else event.text or "no details"
        elif event.name == "data":
            self._read_output(value)
        elif not self.is_stream:
            self._read_output(fields(value).get("output"))
        self.answer.ended |= event.name == "end" or not self.is_stream

    def _read_output(self, output: Any) -> None:
        """Read a text, a chat message, or an object that has one of those under exactly one of the usual names."""
        if not isinstance(output, dict):
            self.answer.add_text(output)
        elif "content" in output:
            self._read_message(output)
        else:
            self.answer.add_sources_in(output, SOURCE_FIELDS)
            names = [name for name in _ANSWER_FIELDS if name in output]
            if len(names) == 1:
                self._read_output(output[names[0]])

    def _read_message(self, message: Mapping[str, Any]) -> None:
        answer = self.answer
        for is_reasoning, piece in content_pieces({**fields(message.get("additional_kwargs")), **message}):
            (answer.reasoning if is_reasoning else answer.text).append(piece)
        answer.set_usage(message.get("usage_metadata"), "input_tokens", "output_tokens")
        about = fields(message.get("response_metadata"))
        answer.stop_reason = str(about.get("finish_reason") or about.get("stop_reason") or answer.stop_reason)
