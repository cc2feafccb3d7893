"""OpenAI's chat completions and responses, which many RAG servers imitate."""

from collections.abc import Mapping
from typing import Any

from workbench.providers.chat import content_pieces
from workbench.providers.events import Event
from workbench.providers.protocols.base import Protocol, as_amount, fields, items

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_REASONING_EVENTS = ("response.reasoning_text.delta", "response.reasoning_summary_text.delta")
_STOP_REASONS = {"max_output_tokens": "length"}


def _is_chat(value: Any) -> bool:
    choices = items(fields(value).get("choices"))
    has_message = any(isinstance(choice.get("delta") or choice.get("message"), dict) for choice in choices)
    return has_message or str(fields(value).get("object")).startswith("chat.completion")


class OpenAI(Protocol):
    name = "openai"
    ending = "a finish reason"

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        if url.endswith("/responses"):
            return {"model": application, "input": "{conversation}", "stream": True}
        usage = {"include_usage": True}
        return {"model": application, "messages": "{conversation}", "stream": True, "stream_options": usage}

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        kind = fields(value).get("type")
        is_response = kind in ("response.created", "response.output_text.delta", *_LAST_EVENTS)
        return is_response or _is_chat(value) or (fields(value).get("object") == "response" and "output" in value)

    def read(self, event: Event, value: Any) -> None:
        value = fields(value)
        kind = value.get("type")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.answer.add_text(value.get("delta"))
        elif kind in _REASONING_EVENTS:
            self.answer.add_reasoning(value.get("delta"))
        elif kind in _LAST_EVENTS:
            self._read_response({"status": kind.removeprefix("response."), **fields(value.get("response"))})
        elif kind == "error":
            self.answer.error = value
        elif value.get("object") == "response":
            self._read_response(value)
        else:
            self._read_chat(value)

    def _read_chat(self, chunk: Mapping[str, Any]) -> None:
        answer = self.answer
        groq = fields(chunk.get("x_groq"))
        choice = next(iter(items(chunk.get("choices"))), {})
        message = fields(choice.get("delta") or choice.get("message"))
        answer.error = answer.error or chunk.get("error") or groq.get("error") or choice.get("error")
        for is_reasoning, piece in content_pieces(message):
            (answer.add_reasoning if is_reasoning else answer.add_text)(piece)
        answer.called_a_tool |= bool(message.get("tool_calls"))
        for holder in (chunk, choice, message):
            answer.add_sources_in(holder)
        answer.add_sources_in(message.get("context"), ["citations"])  # Azure's
        answer.add_sources_in(chunk, ["search_results"])
        usage = fields(chunk.get("usage") or groq.get("usage"))
        answer.set_usage(usage, "prompt_tokens", "completion_tokens")
        if "cost" in usage:
            answer.cost = as_amount(fields(usage["cost"]).get("total_cost", usage["cost"]))
        answer.stop_reason = str(choice.get("finish_reason") or answer.stop_reason)
        answer.ended = bool(answer.stop_reason) or not self.is_stream

    def _read_response(self, response: Mapping[str, Any]) -> None:
        answer = self.answer
        has_streamed_text = bool(answer.text)
        for item in items(response.get("output")):
            if item.get("type") == "file_search_call":
                answer.add_sources_in(item, ["results"])
            elif item.get("type") == "message" and not has_streamed_text:
                for part in items(item.get("content")):
                    answer.add_text(part.get("text", part.get("refusal")))
            elif item.get("type") == "reasoning" and not answer.reasoning:
                for part in items(item.get("summary")):
                    answer.add_reasoning(part.get("text"))
        answer.set_usage(response.get("usage"), "input_tokens", "output_tokens")
        status = response.get("status", "completed")
        reason = fields(response.get("incomplete_details")).get("reason")
        if response.get("error") or (status != "completed" and not reason):
            answer.error = response.get("error") or f"the response is {status}"
        answer.stop_reason = _STOP_REASONS.get(str(reason), str(reason or ""))
        answer.ended = True
