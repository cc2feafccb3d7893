"""Anthropic's messages protocol, through its SDK."""

from collections.abc import Mapping
from typing import Any

from workbench.providers.base import count
from workbench.providers.faults import event_fault
from workbench.providers.remote import Reply
from workbench.providers.sdk import SdkProvider
from workbench.records import Request, Usage


def _read_block(block: dict[str, Any], reply: Reply) -> None:
    if piece := block.get("text"):
        reply.say(str(piece))
    elif piece := block.get("thinking"):
        reply.think(str(piece))


class Anthropic(SdkProvider):
    sdk_name, client_name, price_list = "anthropic", "AsyncAnthropic", "anthropic"
    own_address, address_env, key_env = "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
    path = "v1/messages"

    def parameters(self, asked: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        named = dict(asked)
        if effort := named.pop("reasoning_effort", None):
            named["output_config"] = {"effort": effort, **named.get("output_config", {})}
        return named

    def body(self, request: Request) -> dict[str, Any]:
        first = request.messages[0]
        system = {"system": first["content"]} if first["role"] == "system" else {}
        return system | {"messages": [message for message in request.messages if message["role"] != "system"]}

    def read(self, event: Any, reply: Reply) -> None:
        kind = event.get("type")
        if kind in ("content_block_delta", "content_block_start"):
            _read_block(event.get("delta") or event.get("content_block") or {}, reply)
        elif kind in ("message_start", "message_delta", "message"):
            stated = event.get("message", event).get("usage") or {}
            reply.usage.update({name: value for name, value in stated.items() if value is not None})
            for block in event.get("content") or ():
                _read_block(block, reply)
            end = event.get("delta", event)
            if end.get("stop_reason"):
                details = end.get("stop_details") or {}
                reply.stop_reason = str(end["stop_reason"])
                reply.stop_detail = ", ".join(str(details[k]) for k in ("category", "explanation") if details.get(k))
        elif error := event.get("error"):
            raise event_fault(error, self.key_env)
        reply.ended = kind in ("message", "message_stop") and reply.stop_reason is not None

    def usage(self, stated: dict[str, Any]) -> Usage:
        fresh = count(stated.get("input_tokens"))
        read = count(stated.get("cache_read_input_tokens")) or 0
        written = count(stated.get("cache_creation_input_tokens")) or 0
        return Usage(
            input=None if fresh is None else fresh + read + written,
            output=count(stated.get("output_tokens")),
            reasoning=count((stated.get("output_tokens_details") or {}).get("thinking_tokens")),
            cache_read=read,
            cache_write=written,
        )
