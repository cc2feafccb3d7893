"""Dify's chat, agent, completion and workflow applications, streaming or blocking."""

from collections.abc import Mapping
from typing import Any

from workbench.providers.events import Event
from workbench.providers.protocols.base import Protocol, as_amount, fields

_EVENTS = ("message", "agent_message", "agent_thought", "message_end", "workflow_started", "text_chunk", "error")
_IDS = {"message_id", "task_id", "workflow_run_id"}


class Dify(Protocol):
    name = "dify"
    ending = "message_end"

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        inputs = {} if url.endswith("/chat-messages") else {"query": "{question}"}
        return {"query": "{question}", "inputs": inputs, "response_mode": "streaming", "user": "rgb-workbench"}

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        value = fields(value)
        is_blocking = value.keys() >= {"message_id", "mode", "answer"} or value.keys() >= {"workflow_run_id", "task_id"}
        return is_blocking or (value.get("event") in _EVENTS and not _IDS.isdisjoint(value))

    def read(self, event: Event, value: Any) -> None:
        answer = self.answer
        value = fields(value)
        kind = value.get("event")
        is_blocking = not self.is_stream
        if kind == "error" or (is_blocking and "code" in value and "answer" not in value):
            answer.error = value
        elif kind == "workflow_finished" or (is_blocking and "data" in value):
            self._finish_workflow(fields(value.get("data")))
        elif kind == "message_replace":
            answer.replace_text(value.get("answer"))
        elif kind == "text_chunk":
            answer.add_text(fields(value.get("data")).get("text"))
        elif kind in ("message", "agent_message") or is_blocking:
            answer.add_text(value.get("answer"))
        if kind == "message_end" or is_blocking:
            self._finish_message(fields(value.get("metadata")))

    def _finish_message(self, metadata: Mapping[str, Any]) -> None:
        usage = fields(metadata.get("usage"))
        self.answer.add_sources_in(metadata, ["retriever_resources"])
        self.answer.set_usage(usage, "prompt_tokens", "completion_tokens")
        if usage.get("currency", "USD") == "USD":
            self.answer.cost = as_amount(usage.get("total_price"))
        self.answer.ended = True

    def _finish_workflow(self, data: Mapping[str, Any]) -> None:
        if data.get("status") in ("failed", "stopped"):
            self.answer.error = data.get("error") or f"the workflow {data['status']}"
        texts = [output for output in fields(data.get("outputs")).values() if isinstance(output, str)]
        if len(texts) == 1 and not self.answer.text:
            self.answer.add_text(texts[0])
        self.answer.ended = True
