"""The chat-completions protocol: Groq through its own SDK, and every other server through OpenAI's."""

import os
from collections.abc import Mapping
from typing import Any

from workbench.config import Config, Endpoint
from workbench.providers.base import token_count
from workbench.providers.faults import event_fault
from workbench.providers.remote import Reply
from workbench.providers.sdk import SdkProvider
from workbench.records import Usage


def _text_of(content: Any) -> str:
    """Flatten content: a text, or a list of typed parts, which may hold lists again."""
    if isinstance(content, list):
        return "".join(map(_text_of, content))
    if isinstance(content, dict):
        return _text_of(content.get("text") or content.get("thinking") or "")
    return str(content)


def _is_reasoning(part: Any) -> bool:
    return isinstance(part, dict) and str(part.get("type")).startswith(("think", "reason"))


def content_pieces(delta: Mapping[str, Any]) -> list[tuple[bool, str]]:
    """Return the pieces of text in a message or a delta, each with whether it is reasoning."""
    pieces = []
    if reasoning := delta.get("reasoning") or delta.get("reasoning_content"):
        pieces.append((True, _text_of(reasoning)))
    content = delta.get("content") or delta.get("refusal")
    if isinstance(content, str):
        pieces.append((False, content))
    elif content:
        parts = content if isinstance(content, list) else [content]
        pieces += [(_is_reasoning(part), _text_of(part)) for part in parts]
    return pieces


def _triggered_filters(choice: dict[str, Any]) -> list[str]:
    results = choice.get("content_filter_results") or {}
    return [name for name, result in results.items() if isinstance(result, dict) and result.get("filtered")]


def _first_count(preferred: Any, other: Any) -> int:
    """Return a token count that servers put in either of two fields."""
    return token_count(preferred) or token_count(other) or 0


def _dollars(value: Any) -> float | None:
    """Return the value if it is a plausible cost, and otherwise None."""
    if type(value) in (int, float) and 0 <= value < 1e6:
        return float(value)
    return None


class _ChatProvider(SdkProvider):
    fallback_names = {"max_completion_tokens": "max_tokens", "max_tokens": "max_completion_tokens"}
    output_limit_name = "max_completion_tokens"

    def translate_parameters(self, parameters: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        renamed = {"max_tokens": self.output_limit_name}
        return {renamed.get(name, name): value for name, value in parameters.items()}

    def read_event(self, event: Any, reply: Reply) -> None:
        groq_fields = event.get("x_groq") or {}
        usage = event.get("usage") or groq_fields.get("usage")
        if usage:
            reply.usage = usage
        if tier := event.get("service_tier"):
            reply.tier["service_tier"] = tier
        error = event.get("error") or groq_fields.get("error")
        if error:
            raise event_fault(error, self.key_env)
        if choices := event.get("choices"):
            self._read_choice(choices[0], reply)
        elif usage and reply.text:  # the closing chunk
            reply.ended = True

    def _read_choice(self, choice: dict[str, Any], reply: Reply) -> None:
        for is_reasoning, piece in content_pieces(choice.get("delta") or choice.get("message") or {}):
            (reply.add_reasoning if is_reasoning else reply.add_text)(piece)
        if error := choice.get("error"):
            raise event_fault(error, self.key_env)
        if finish_reason := choice.get("finish_reason"):
            reply.stop_reason = str(finish_reason)
            reply.stop_detail = ", ".join(_triggered_filters(choice))
        if "message" in choice and "delta" not in choice:  # a whole reply, not a stream
            reply.ended = True

    def parse_usage(self, usage: dict[str, Any]) -> Usage:
        input_details = usage.get("prompt_tokens_details") or {}
        output_details = usage.get("completion_tokens_details") or {}
        input_tokens = token_count(usage.get("prompt_tokens"))
        output_tokens = token_count(usage.get("completion_tokens"))
        reasoning_tokens = token_count(output_details.get("reasoning_tokens"))
        if input_tokens is not None and output_tokens is not None:
            # Gemini and xAI bill thinking, but count it in the total alone.
            total = token_count(usage.get("total_tokens")) or 0
            unlisted = total - input_tokens - output_tokens
            if unlisted > 0:
                output_tokens += unlisted
                reasoning_tokens = reasoning_tokens or unlisted
        cache_read = _first_count(input_details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"))
        cache_write = _first_count(input_details.get("cache_write_tokens"), usage.get("cache_creation_input_tokens"))
        return Usage(input_tokens, output_tokens, reasoning_tokens, cache_read, cache_write)

    def parse_cost(self, usage: dict[str, Any]) -> float | None:
        stated = usage.get("cost", usage.get("estimated_cost"))
        if isinstance(stated, dict):
            stated = stated.get("total_cost")
        cost = _dollars(stated)
        if cost is not None and usage.get("is_byok"):
            # With the user's own key, the cost is only OpenRouter's fee, and the upstream provider bills the rest.
            details = usage.get("cost_details") or {}
            cost += _dollars(details.get("upstream_inference_cost")) or 0
        return cost


class Groq(_ChatProvider):
    sdk_name = "groq"
    client_name = "AsyncGroq"
    http_name = "httpx"
    path = "openai/v1/chat/completions"
    price_list = "groq"
    default_address = "https://api.groq.com"
    address_env = "GROQ_BASE_URL"
    key_env = "GROQ_API_KEY"


class _OpenAIProtocol(_ChatProvider):
    sdk_name = "openai"
    client_name = "AsyncOpenAI"
    path = "chat/completions"
    request_options = {"security": {"bearer_auth": True}}  # never the admin key

    def translate_parameters(self, parameters: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        translated = super().translate_parameters(parameters, stream)
        if stream:
            translated["stream_options"] = {"include_usage": True}
        return translated


class OpenAI(_OpenAIProtocol):
    price_list = "openai"
    default_address = "https://api.openai.com/v1"
    address_env = "OPENAI_BASE_URL"
    key_env = "OPENAI_API_KEY"


class Compatible(_OpenAIProtocol):
    """Any OpenAI-compatible server, from `[endpoints]` in the config file."""

    output_limit_name = "max_tokens"

    def __init__(self, model: str, config: Config, endpoint: Endpoint) -> None:
        super().__init__(model, config, endpoint)
        self.states_cost = "//openrouter.ai/" in self.endpoint

    def withheld_headers(self) -> list[str]:
        names = ["OpenAI-Organization", "OpenAI-Project"]
        for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"):
            name = line.partition(":")[0].strip()
            if name and name.lower() != "authorization":
                names.append(name)
        return names

    def headers_and_query(self) -> tuple[dict[str, str], dict[str, str]]:
        headers, query = super().headers_and_query()
        if all(name.lower() != "authorization" for name in headers):
            # Set it explicitly, or one from OPENAI_CUSTOM_HEADERS would win.
            headers["Authorization"] = f"Bearer {self.key()}"
        return headers, query
