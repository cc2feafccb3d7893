"""The Vercel AI SDK: the data stream of version 4, and the UI message stream of version 5."""

from collections.abc import Mapping
from typing import Any

from workbench.providers.events import Event
from workbench.providers.protocols.base import Protocol, fields, items

PART_PREFIX = "part "
"""The prefix of the event name for a version 4 line, such as 0:"text". The line's code follows the prefix."""

_SOURCE_PARTS = ("data-source", "data-sources", "data-documents", "data-context")


class Vercel(Protocol):
    name = "vercel"
    ending = "the finish part"

    _has_started = False
    """Whether the SDK itself opened the stream. A hand-written version 4 stream has no start and no finish."""

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        return {"id": "{session}", "messages": "{conversation}", "trigger": "submit-message"}

    @staticmethod
    def message(turn: Mapping[str, str], message_id: str) -> dict[str, Any]:
        return {"id": message_id, **turn, "parts": [{"type": "text", "text": turn["content"]}]}

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        kind = fields(value).get("type")
        is_block = kind in ("text-start", "text-delta", "reasoning-start") and "id" in value
        return event.name.startswith(PART_PREFIX) or is_block or (kind == "error" and "errorText" in value)

    def read(self, event: Event, value: Any) -> None:
        if event.name.startswith(PART_PREFIX):
            self._read_version_4(event.name.removeprefix(PART_PREFIX), value)
        else:
            self._read_version_5(fields(value))

    def _finish(self, part: Mapping[str, Any], usage: Any, input_name: str, output_name: str) -> None:
        self.answer.set_usage(usage, input_name, output_name)
        self.answer.stop_reason = str(part.get("finishReason") or self.answer.stop_reason)
        self.answer.ended = True

    def _read_version_4(self, code: str, value: Any) -> None:
        answer = self.answer
        self._has_started |= code == "f"
        answer.ended |= not self._has_started
        if code == "f":
            answer.ended = False
        elif code == "0":
            answer.add_text(value)
        elif code == "g":
            answer.add_reasoning(value)
        elif code in ("9", "b"):
            answer.called_a_tool = True
        elif code == "3":
            answer.error = value or "no details"
        elif code == "h":
            answer.document_lists.append([value])
        elif code in ("2", "8"):
            for item in items(value):
                answer.add_sources_in(item)
                if item.get("type") == "sources":  # LlamaIndex's form
                    answer.add_sources_in(item.get("data"), ["nodes"])
        elif code in ("e", "d"):
            self._finish(fields(value), fields(value).get("usage"), "promptTokens", "completionTokens")

    def _read_version_5(self, part: Mapping[str, Any]) -> None:
        answer = self.answer
        kind = part.get("type")
        metadata = fields(part.get("messageMetadata"))
        answer.add_sources_in(metadata)
        if kind == "text-start" and answer.text:
            answer.add_text("\n\n")
        elif kind == "text-delta":
            answer.add_text(part.get("delta"))
        elif kind in ("tool-input-start", "tool-input-available"):
            answer.called_a_tool = True
        elif kind == "reasoning-delta":
            answer.add_reasoning(part.get("delta"))
        elif kind in ("source-url", "source-document"):
            answer.document_lists.append([part])
        elif kind in _SOURCE_PARTS and isinstance(part.get("data"), list):
            answer.document_lists.append(part["data"])
        elif kind in _SOURCE_PARTS:
            answer.add_sources_in(part.get("data"), ["sources", "documents", "nodes"])
        elif kind in ("error", "abort"):
            answer.error = part.get("errorText") or "the stream was aborted"
        elif kind == "finish":
            self._finish(part, metadata.get("usage") or metadata.get("totalUsage"), "inputTokens", "outputTokens")
