"""A scripted loopback server that speaks Groq's, OpenAI's, Anthropic's and Ollama's protocols."""

import asyncio
import json
import re
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

KEY = "sk-test-0123456789"
_PROTOCOLS = {
    "/openai/v1/chat/completions": "groq",
    "/v1/chat/completions": "openai",
    "/v1/messages": "anthropic",
    "/api/chat": "ollama",
}


@dataclass
class Call:
    number: int
    protocol: str
    body: dict
    key: str
    at: float
    headers: dict
    query: dict

    @property
    def limit(self):
        return (
            self.body.get("max_tokens") or self.body.get("max_completion_tokens") or self.body["options"]["num_predict"]
        )

    @property
    def model(self):
        return self.body["model"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def system(self):
        first = self.body["messages"][0]
        return self.body.get("system") or (first["content"] if first["role"] == "system" else "")


@dataclass
class Reply:
    text: str = "No idea what to say."
    reasoning: str = ""
    truncated: bool = False
    status: int = 200
    error: dict | str = "scripted failure"
    headers: dict = field(default_factory=dict)
    fault: str = ""
    """drop, html, cut, stall or event. Streams are half sent before it strikes."""
    delay: float = 0.0
    gap: float = 0.0
    """Seconds between the pieces of a stream."""
    gate: threading.Event | None = None
    """The stream stops half-way until this is set."""
    stop: str = ""
    usage: dict = field(default_factory=dict)
    raw: str | None = None
    """The whole body, in place of one made from the other fields."""
    then: str | None = None
    """After `raw`, this is sent for ever, `gap` apart."""


def _pieces(text):
    return re.findall(r"\s*\S{1,2000}|\s+", text)


def _chat(reply, protocol):
    def chunk(delta, finish=None, **more):
        return {
            "object": "chat.completion.chunk",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        } | more

    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110} | reply.usage
    body = [chunk({"reasoning": piece}) for piece in _pieces(reply.reasoning)]
    body += [chunk({"content": piece}) for piece in _pieces(reply.text)]
    finish = reply.stop or ("length" if reply.truncated else "stop")
    if protocol == "groq":
        end, error = [chunk({}, finish, x_groq={"usage": usage})], chunk({}, x_groq={"error": "over capacity"})
    else:
        end, error = [chunk({}, finish), {"choices": [], "usage": usage}], {"error": {"message": "over capacity"}}
    return [chunk({"role": "assistant"}), *body], [*end, "[DONE]"], error


def _messages(reply):
    def delta(kind, piece):
        return {"type": "content_block_delta", "index": 0, "delta": {"type": f"{kind}_delta", kind: piece}}

    usage = {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 1}
    body = [{"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}]
    body += [delta("thinking", piece) for piece in _pieces(reply.reasoning)]
    body += [delta("text", piece) for piece in _pieces(reply.text)]
    stop = {"stop_reason": reply.stop or ("max_tokens" if reply.truncated else "end_turn")}
    end = [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}}, {"type": "message_stop"}]
    return body, end, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


def _ollama(reply):
    body = [{"message": {"thinking": piece}, "done": False} for piece in _pieces(reply.reasoning)]
    body += [{"message": {"content": piece}, "done": False} for piece in _pieces(reply.text)]
    end = {
        "done": True,
        "done_reason": "length" if reply.truncated else "stop",
        "prompt_eval_count": 100,
        "eval_count": 10,
    }
    return body, [end], {"error": "the runner stopped"}


def _line(data):
    return f"{json.dumps(data)}\n".encode()


def _whole(reply, call):
    if call.protocol == "anthropic":
        usage = {"input_tokens": 100, "output_tokens": 10}
        return {
            "type": "message",
            "content": [{"type": "text", "text": reply.text}],
            "stop_reason": "end_turn",
            "usage": usage,
        }
    choice = {"index": 0, "message": {"role": "assistant", "content": reply.text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": call.model,
        "choices": [choice],
        "usage": usage,
    }


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n".encode()
    name = f"event: {data['type']}\n" if "type" in data else ""
    # U+2028 goes out raw, as real servers send it; only a lone surrogate is escaped.
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode("utf-8", "backslashreplace")


class ScriptedServer:
    """`script` turns each call into a Reply, or just its text."""

    def __init__(self, script=lambda call: Reply()):
        self.script, self.calls, self.files = script, [], {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.url = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    @property
    def environment(self):
        keys = dict.fromkeys(("GROQ_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"), KEY)
        addresses = dict.fromkeys(("GROQ_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"), self.url)
        return keys | addresses | {"OPENAI_BASE_URL": f"{self.url}/v1"}

    async def _start(self):
        app = web.Application(client_max_size=1 << 26)
        app.add_routes([*(web.post(path, self._answer) for path in _PROTOCOLS), web.get("/{path:.*}", self._get)])
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _get(self, request):
        names = ("scripted", "scripted-2", "whisper-large-v3", "nomic-embed-text", "playai-tts")
        if request.path.endswith("/models"):
            return web.json_response({"data": [{"id": name} for name in names], "has_more": False})
        if request.path == "/api/tags":
            return web.json_response({"models": [{"name": name} for name in names]})
        return web.Response(body=self.files[request.path]) if request.path in self.files else web.Response(status=404)

    async def _answer(self, request):
        body, key = await request.json(), request.headers.get("Authorization", "").removeprefix("Bearer ")
        call = Call(
            len(self.calls), _PROTOCOLS[request.path], body, key, time.monotonic(), request.headers, dict(request.query)
        )
        self.calls.append(call)
        reply = self.script(call)
        reply = Reply(reply) if isinstance(reply, str) else reply
        if reply.delay:
            await asyncio.sleep(reply.delay)
        if reply.raw is not None:
            return await self._raw(request, reply)
        if reply.status != 200:
            error = reply.error if isinstance(reply.error, dict) else {"message": reply.error}
            return web.json_response({"error": error}, status=reply.status, headers=reply.headers)
        if reply.fault == "html":
            return web.Response(text="<html><body>Sign in to this network</body></html>", content_type="text/html")
        if not body.get("stream"):
            return web.json_response(_whole(reply, call))
        return await self._stream(request, call, reply)

    async def _raw(self, request, reply):
        kind = "application/json" if reply.raw.startswith(("{", "[")) else "text/event-stream"
        response = web.StreamResponse(status=reply.status, headers={"Content-Type": kind} | reply.headers)
        await response.prepare(request)
        await response.write(reply.raw.encode())
        while reply.then is not None:
            await response.write(reply.then.encode())
            await asyncio.sleep(reply.gap)
        return response

    async def _stream(self, request, call, reply):
        protocols = {"anthropic": _messages, "ollama": _ollama}
        body, end, error = protocols.get(call.protocol, lambda one: _chat(one, call.protocol))(reply)
        frame = _line if call.protocol == "ollama" else _event
        headers = {"Content-Type": "text/event-stream"} | reply.headers
        if not (reply.fault or reply.gap or reply.gate):
            return web.Response(body=b"".join(map(frame, body + end)), headers=headers)
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        for index, data in enumerate(body + end):
            if index == len(body) // 2 + 1:
                while reply.fault == "stall" or (reply.gate and not reply.gate.is_set()):
                    await asyncio.sleep(0.01)
                if reply.fault == "drop":
                    request.transport.abort()
                elif reply.fault == "event":
                    await response.write(frame(error))
                if reply.fault:
                    return response
            await response.write(frame(data))
            await asyncio.sleep(reply.gap)
        return response
