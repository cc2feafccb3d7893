"""The Agent User Interaction protocol."""

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.providers.base import token_count
from workbench.providers.events import Event
from workbench.providers.protocols.base import Protocol, fields, items
from workbench.records import Usage

_TEXT_EVENTS = ("TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")
_REASONING_EVENTS = ("REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_CHUNK", "THINKING_TEXT_MESSAGE_CONTENT")


class AgUi(Protocol):
    name = "ag-ui"
    ending = "RUN_FINISHED"

    def __init__(self, is_stream: bool) -> None:
        super().__init__(is_stream)
        self._message_id: object = None
        self._other_roles: list[object] = []

    @staticmethod
    def body(url: str, application: str) -> dict[str, Any]:
        empty: dict[str, Any] = {"state": {}, "tools": [], "context": [], "forwardedProps": {}}
        return {"threadId": "{session}", "runId": "{session}", "messages": "{conversation}", **empty}

    @staticmethod
    def message(turn: Mapping[str, str], message_id: str) -> dict[str, Any]:
        return {"id": message_id, **turn}

    @staticmethod
    def recognises(event: Event, value: Any) -> bool:
        return fields(value).get("type") in ("RUN_STARTED", "RUN_ERROR", *_TEXT_EVENTS)

    def read(self, event: Event, value: Any) -> None:
        answer = self.answer
        value = fields(value)
        kind = value.get("type")
        if value.get("role") not in (None, "assistant"):
            self._other_roles.append(value.get("messageId"))
        if kind in _TEXT_EVENTS:
            self._read_text(value)
        elif kind in _REASONING_EVENTS:
            answer.add_reasoning(value.get("delta"))
        elif kind == "STATE_SNAPSHOT":
            answer.add_sources_in(value.get("snapshot"))
        elif kind == "STATE_DELTA":
            self._read_patch(items(value.get("delta")))
        elif kind in ("TOOL_CALL_START", "TOOL_CALL_CHUNK"):
            answer.called_a_tool = True
        elif kind == "CUSTOM":
            answer.add_sources_in({value.get("name"): value.get("value")})
            answer.add_sources_in(value.get("value"))
        elif kind == "RUN_ERROR":
            answer.error = value
        elif kind == "RUN_FINISHED":
            self._finish(value)

    def _read_patch(self, operations: Sequence[Mapping[str, Any]]) -> None:
        """Read the sources that a JSON Patch sets, as in "/sources", or appends, as in "/sources/-"."""
        for operation in operations:
            name, *position = str(operation.get("path")).lstrip("/").split("/")
            if "value" in operation and len(position) <= 1:
                self.answer.add_sources_in({name: [operation["value"]] if position else operation["value"]})

    def _read_text(self, event: Mapping[str, Any]) -> None:
        message_id = event.get("messageId", self._message_id)
        if event.get("subagentRunId") or message_id in self._other_roles:
            return
        if self.answer.text and message_id != self._message_id:
            self.answer.add_text("\n\n")
        self._message_id = message_id
        self.answer.add_text(event.get("delta"))

    def _finish(self, event: Mapping[str, Any]) -> None:
        outcome = event.get("outcome")
        kind = outcome.get("type") if isinstance(outcome, dict) else outcome
        if kind not in (None, "success"):
            self.answer.error = f"the run's outcome is {kind}"
        if calls := items(event.get("usage")):
            totals = (
                sum(token_count(call.get(name)) or 0 for call in calls) for name in ("inputTokens", "outputTokens")
            )
            self.answer.usage = Usage(next(totals), next(totals))
        self.answer.ended = True
