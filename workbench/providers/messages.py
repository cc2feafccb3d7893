"""Anthropic's messages protocol, through its SDK."""

from collections.abc import Mapping
from typing import Any

from workbench.config import Config, variable
from workbench.providers.base import Listener
from workbench.providers.faults import event_fault
from workbench.providers.streaming import Reply, StreamingProvider, count
from workbench.records import Request, Response, Usage


class Anthropic(StreamingProvider):
    sdk_name, client_name, price_list = "anthropic", "AsyncAnthropic", "anthropic"
    truncations = ("max_tokens", "model_context_window_exceeded")

    def __init__(self, model: str, config: Config) -> None:
        address = variable("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        super().__init__(model, address, "ANTHROPIC_API_KEY", config.timeout)

    def parameters(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in asked.items() if name != "temperature"}

    async def complete(self, request: Request, listener: Listener) -> Response:
        if "temperature" in request.parameters:
            listener.notice('the API refuses "temperature", so it is left out.')
        return await super().complete(request, listener)

    def send(self, request: Request, parameters: dict[str, Any], timeout: float) -> Any:
        first = request.messages[0]
        system = {"system": first["content"]} if first["role"] == "system" else {}
        turns = [message for message in request.messages if message["role"] != "system"]
        return self.client.messages.with_streaming_response.create(
            model=self.model, messages=turns, stream=True, timeout=timeout, **system, **parameters
        )

    def read(self, batch: list[Any], reply: Reply) -> None:
        for event in batch:
            kind = event.get("type")
            if kind in ("content_block_delta", "content_block_start"):
                block = event.get("delta") or event.get("content_block") or {}
                if piece := block.get("text"):
                    reply.text.append(piece)
                    reply.listener.text(piece)
                elif piece := block.get("thinking"):
                    reply.reasoning.append(piece)
                    reply.listener.reasoning(piece)
            elif kind in ("message_start", "message_delta"):
                stated = event.get("message", event).get("usage") or {}
                reply.usage.update({name: value for name, value in stated.items() if value is not None})
                reply.stop_reason = event.get("delta", {}).get("stop_reason") or reply.stop_reason
            elif error := event.get("error"):
                raise event_fault(error, self.key_env)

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
