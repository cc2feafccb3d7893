"""Anthropic's messages protocol, through its SDK."""

from collections.abc import Mapping
from typing import Any

from workbench.providers.base import token_count
from workbench.providers.faults import event_fault
from workbench.providers.remote import Reply
from workbench.providers.sdk import SdkProvider
from workbench.records import Request, Usage


def _read_block(block: dict[str, Any], reply: Reply) -> None:
    if text := block.get("text"):
        reply.add_text(str(text))
    elif thinking := block.get("thinking"):
        reply.add_reasoning(str(thinking))


def _read_message(event: dict[str, Any], reply: Reply) -> None:
    """Read the usage, content and stop reason from a whole message, or from the start or end of a streamed one."""
    usage = event.get("message", event).get("usage") or {}
    reply.usage.update({name: value for name, value in usage.items() if value is not None})
    for block in event.get("content") or ():
        _read_block(block, reply)
    ending = event.get("delta", event)
    if stop_reason := ending.get("stop_reason"):
        details = ending.get("stop_details") or {}
        reply.stop_reason = str(stop_reason)
        reply.stop_detail = ", ".join(str(details[key]) for key in ("category", "explanation") if details.get(key))


class Anthropic(SdkProvider):
    sdk_name = "anthropic"
    client_name = "AsyncAnthropic"
    path = "v1/messages"
    price_list = "anthropic"
    default_address = "https://api.anthropic.com"
    address_env = "ANTHROPIC_BASE_URL"
    key_env = "ANTHROPIC_API_KEY"

    def translate_parameters(self, parameters: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        translated = dict(parameters)
        if effort := translated.pop("reasoning_effort", None):
            translated["output_config"] = {"effort": effort, **translated.get("output_config", {})}
        return translated

    def message_fields(self, request: Request) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        first = request.messages[0]
        if first["role"] == "system":
            fields["system"] = first["content"]
        fields["messages"] = [message for message in request.messages if message["role"] != "system"]
        return fields

    def read_event(self, event: Any, reply: Reply) -> None:
        kind = event.get("type")
        if kind in ("content_block_delta", "content_block_start"):
            _read_block(event.get("delta") or event.get("content_block") or {}, reply)
        elif kind in ("message_start", "message_delta", "message"):
            _read_message(event, reply)
        elif error := event.get("error"):
            raise event_fault(error, self.key_env)
        reply.ended = kind in ("message", "message_stop") and reply.stop_reason is not None

    def parse_usage(self, usage: dict[str, Any]) -> Usage:
        uncached = token_count(usage.get("input_tokens"))
        cache_read = token_count(usage.get("cache_read_input_tokens")) or 0
        cache_write = token_count(usage.get("cache_creation_input_tokens")) or 0
        output_details = usage.get("output_tokens_details") or {}
        return Usage(
            input=None if uncached is None else uncached + cache_read + cache_write,
            output=token_count(usage.get("output_tokens")),
            reasoning=token_count(output_details.get("thinking_tokens")),
            cache_read=cache_read,
            cache_write=cache_write,
        )
