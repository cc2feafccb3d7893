"""The chat-completions protocol: Groq through its own SDK, and every other server through OpenAI's."""

import os
from collections.abc import Mapping
from typing import Any

from workbench.config import Config, Endpoint
from workbench.providers.base import count
from workbench.providers.faults import event_fault
from workbench.providers.remote import Reply
from workbench.providers.sdk import SdkProvider
from workbench.records import Usage


def _text_of(part: Any) -> str:
    """Content is a text, or a list of typed parts, which may hold lists again."""
    if isinstance(part, list):
        return "".join(map(_text_of, part))
    return _text_of(part.get("text") or part.get("thinking") or "") if isinstance(part, dict) else str(part)


def _read_delta(delta: dict[str, Any], reply: Reply) -> None:
    if piece := delta.get("reasoning") or delta.get("reasoning_content"):
        reply.think(_text_of(piece))
    content = delta.get("content") or delta.get("refusal")
    if isinstance(content, str):
        reply.say(content)
    elif content:
        for part in content if isinstance(content, list) else [content]:
            thought = isinstance(part, dict) and str(part.get("type")).startswith(("think", "reason"))
            (reply.think if thought else reply.say)(_text_of(part))


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e6 else None


class _ChatProvider(SdkProvider):
    alternatives = {"max_completion_tokens": "max_tokens", "max_tokens": "max_completion_tokens"}
    output_cap = "max_completion_tokens"

    def parameters(self, asked: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        return {self.output_cap if name == "max_tokens" else name: value for name, value in asked.items()}

    def read(self, event: Any, reply: Reply) -> None:
        groq, choices = event.get("x_groq"), event.get("choices")
        if usage := event.get("usage") or (groq and groq.get("usage")):
            reply.usage = usage
        if tier := event.get("service_tier"):
            reply.tier["service_tier"] = tier
        if error := event.get("error") or (groq and groq.get("error")):
            raise event_fault(error, self.key_env)
        for choice in choices[:1] if choices else ():
            _read_delta(choice.get("delta") or choice.get("message") or {}, reply)
            if choice.get("error"):
                raise event_fault(choice["error"], self.key_env)
            if stop := choice.get("finish_reason"):
                reply.stop_reason = str(stop)
                filters = choice.get("content_filter_results") or {}
                reply.stop_detail = ", ".join(
                    k for k, v in filters.items() if isinstance(v, dict) and v.get("filtered")
                )
            reply.ended = reply.ended or ("message" in choice and "delta" not in choice)
        if usage and not choices and reply.text:  # the closing chunk
            reply.ended = True

    def usage(self, stated: dict[str, Any]) -> Usage:
        sent, output = count(stated.get("prompt_tokens")), count(stated.get("completion_tokens"))
        reasoning = count((stated.get("completion_tokens_details") or {}).get("reasoning_tokens"))
        # Gemini and xAI bill thinking, but count it in the total alone.
        if (
            sent is not None
            and output is not None
            and (hidden := (count(stated.get("total_tokens")) or 0) - sent - output) > 0
        ):
            output, reasoning = output + hidden, reasoning or hidden
        cache = stated.get("prompt_tokens_details") or {}
        read = count(cache.get("cached_tokens")) or count(stated.get("prompt_cache_hit_tokens"))
        written = count(cache.get("cache_write_tokens")) or count(stated.get("cache_creation_input_tokens"))
        return Usage(sent, output, reasoning, read or 0, written or 0)

    def stated_cost(self, stated: dict[str, Any]) -> float | None:
        cost = stated.get("cost", stated.get("estimated_cost"))
        amount = _amount(cost.get("total_cost") if isinstance(cost, dict) else cost)
        if amount is not None and stated.get("is_byok"):  # OpenRouter's fee, beside the bill on the user's own key
            return amount + (_amount((stated.get("cost_details") or {}).get("upstream_inference_cost")) or 0)
        return amount


class Groq(_ChatProvider):
    sdk_name, client_name, price_list = "groq", "AsyncGroq", "groq"
    own_address, address_env, key_env = "https://api.groq.com", "GROQ_BASE_URL", "GROQ_API_KEY"
    http_name, path = "httpx", "openai/v1/chat/completions"


class _OpenAIProtocol(_ChatProvider):
    sdk_name, client_name = "openai", "AsyncOpenAI"
    path, request_options = "chat/completions", {"security": {"bearer_auth": True}}  # never the admin key

    def parameters(self, asked: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        return super().parameters(asked, stream) | ({"stream_options": {"include_usage": True}} if stream else {})


class OpenAI(_OpenAIProtocol):
    price_list = "openai"
    own_address, address_env, key_env = "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"


class Compatible(_OpenAIProtocol):
    output_cap = "max_tokens"

    def __init__(self, model: str, config: Config, endpoint: Endpoint) -> None:
        super().__init__(model, config, endpoint)
        self.states_cost = "//openrouter.ai/" in self.endpoint

    def withheld_headers(self) -> list[str]:
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        custom = [
            name for line in lines if (name := line.partition(":")[0].strip()).lower() not in ("", "authorization")
        ]
        return ["OpenAI-Organization", "OpenAI-Project", *custom]

    def headers_and_query(self) -> tuple[dict[str, str], dict[str, str]]:
        headers, query = super().headers_and_query()
        if all(name.lower() != "authorization" for name in headers):  # or one from OPENAI_CUSTOM_HEADERS would win
            headers["Authorization"] = f"Bearer {self.key()}"
        return headers, query
