"""Ollama's /api/chat and /api/generate."""

from typing import Any

from workbench.providers.events import Event
from workbench.providers.protocols.base import Protocol, fields


class Ollama(Protocol):
    name = "ollama"
    ending = '"done": true'

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        asked = {"prompt": "{question}"} if url.endswith("/generate") else {"messages": "{conversation}"}
        return {"model": application, **asked, "stream": True}

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        value = fields(value)
        is_chat = fields(value.get("message")).keys() >= {"role", "content"}
        return isinstance(value.get("done"), bool) and (is_chat or value.keys() >= {"model", "response"})

    def read(self, event: Event, value: Any) -> None:
        answer = self.answer
        value = fields(value)
        message = fields(value.get("message"))
        answer.error = answer.error or value.get("error")
        answer.add_reasoning(message.get("thinking", value.get("thinking")))
        answer.add_text(message.get("content", value.get("response")))
        answer.called_a_tool |= bool(message.get("tool_calls"))
        answer.add_sources_in(value, ["sources", "documents"])  # its "context" is a list of tokens
        if value.get("done"):
            answer.set_usage(value, "prompt_eval_count", "eval_count")
            answer.stop_reason = "tool_calls" if answer.called_a_tool else str(value.get("done_reason") or "")
            answer.ended = True
