"""The chat-completions protocol: Groq through its own SDK, and every other server through OpenAI's."""

from collections.abc import Mapping
from typing import Any

from workbench.config import Config, Endpoint, variable
from workbench.providers.faults import event_fault
from workbench.providers.streaming import Reply, StreamingProvider, count
from workbench.records import Request, Usage


class _ChatProvider(StreamingProvider):
    truncations = ("length",)
    alternatives = {"max_completion_tokens": "max_tokens", "max_tokens": "max_completion_tokens"}
    output_cap = "max_completion_tokens"

    def parameters(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        return {self.output_cap if name == "max_tokens" else name: value for name, value in asked.items()}

    def send(self, request: Request, parameters: dict[str, Any], timeout: float) -> Any:
        # As an extra, the messages skip the SDK's walk through their types, which takes 0.4 ms in Groq's.
        extra = {"messages": request.messages}
        return self.client.chat.completions.with_streaming_response.create(
            model=self.model, messages=[], extra_body=extra, stream=True, timeout=timeout, **parameters
        )

    def read(self, batch: list[Any], reply: Reply) -> None:
        for event in batch:
            groq = event.get("x_groq")
            if error := event.get("error") or (groq and groq.get("error")):
                raise event_fault(error, self.key_env)
            if usage := event.get("usage") or (groq and groq.get("usage")):
                reply.usage = usage
            for choice in event.get("choices") or ():
                delta = choice.get("delta") or {}
                if piece := delta.get("content") or delta.get("refusal"):
                    reply.text.append(piece)
                    reply.listener.text(piece)
                if piece := delta.get("reasoning") or delta.get("reasoning_content"):
                    reply.reasoning.append(piece)
                    reply.listener.reasoning(piece)
                if stop := choice.get("finish_reason"):
                    if stop == "error":
                        raise event_fault(choice.get("error") or "the model stopped with an error", self.key_env)
                    reply.stop_reason = str(stop)

    def usage(self, stated: dict[str, Any]) -> Usage:
        return Usage(
            input=count(stated.get("prompt_tokens")),
            output=count(stated.get("completion_tokens")),
            reasoning=count((stated.get("completion_tokens_details") or {}).get("reasoning_tokens")),
            cache_read=count((stated.get("prompt_tokens_details") or {}).get("cached_tokens")) or 0,
        )


class Groq(_ChatProvider):
    sdk_name, client_name, price_list = "groq", "AsyncGroq", "groq"

    def __init__(self, model: str, config: Config) -> None:
        super().__init__(model, variable("GROQ_BASE_URL") or "https://api.groq.com", "GROQ_API_KEY", config.timeout)


class Compatible(_ChatProvider):
    sdk_name, client_name = "openai", "AsyncOpenAI"
    output_cap = "max_tokens"

    def __init__(self, model: str, endpoint: Endpoint, timeout: float | None) -> None:
        super().__init__(model, endpoint.base_url, endpoint.key_env, timeout)

    def parameters(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        return super().parameters(asked) | {"stream_options": {"include_usage": True}}


class OpenAI(Compatible):
    price_list, output_cap = "openai", "max_completion_tokens"

    def __init__(self, model: str, config: Config) -> None:
        address = variable("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        super().__init__(model, Endpoint(address, "OPENAI_API_KEY"), config.timeout)


class Ollama(Compatible):
    concurrency = 2

    def __init__(self, model: str, config: Config) -> None:
        host = (variable("OLLAMA_HOST") or "127.0.0.1").rstrip("/").removesuffix("/v1")
        if "://" not in host:
            host = f"http://{host}" if ":" in host.rpartition("]")[2] else f"http://{host}:11434"
        super().__init__(model, Endpoint(f"{host}/v1"), config.timeout or 300)
        self.free = not model.endswith("cloud")
