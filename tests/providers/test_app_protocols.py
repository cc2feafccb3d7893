"""An application's reply is read by its protocol, however it is cut into chunks, and a guess is never scored."""

import json
import random

import pytest

from tests.support.application import Raw
from tests.support.driving import opened
from workbench.config import WebApplication
from workbench.providers.app_probe import _Unheard
from workbench.providers.app_replies import ReplyReader
from workbench.providers.base import Fault
from workbench.providers.protocols.base import WrongShape

SSE = "text/event-stream"
SOURCE = {"id": "a", "text": "It is word 0."}


def events(*values):
    named = (value if isinstance(value, tuple) else ("", value) for value in values)
    return [(f"event: {name}\n" if name else "") + f"data: {json.dumps(value)}\n\n" for name, value in named]


def chat(delta, **more):
    return {"choices": [{"delta": delta, **more}]}


def lines(*values):
    return [json.dumps(value) + "\n" for value in values]


# Each has the reasoning "Hm", the answer "word 0", one source, and 7 and 2 tokens. Its last part ends it.
STREAMS = {
    "openai": (
        events(
            chat({"reasoning_content": "Hm"}) | {"sources": [SOURCE]},
            chat({"content": "word"}),
            chat({"content": " 0"}),
        ),
        events(chat({}, finish_reason="stop") | {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}),
        events({"error": {"message": "boom"}}),
    ),
    "openai responses": (
        events(
            {"type": "response.created"},
            {"type": "response.reasoning_text.delta", "delta": "Hm"},
            {"type": "response.output_text.delta", "delta": "word 0"},
        ),
        events(
            {
                "type": "response.completed",
                "response": {
                    "output": [{"type": "file_search_call", "results": [{"file_id": "a", "text": SOURCE["text"]}]}],
                    "usage": {"input_tokens": 7, "output_tokens": 2},
                },
            }
        ),
        events({"type": "response.failed", "response": {"error": {"message": "boom"}}}),
    ),
    "ollama": (
        lines({"message": {"role": "assistant", "content": "word 0", "thinking": "Hm"}, "done": False}),
        lines({"done": True, "prompt_eval_count": 7, "eval_count": 2, "sources": [SOURCE]}),
        lines({"error": "boom"}),
    ),
    "dify": (
        ["event: ping\n\n", *events({"event": "message", "message_id": "m", "answer": "<think>Hm</think>word 0"})],
        events(
            {
                "event": "message_end",
                "metadata": {
                    "retriever_resources": [{"document_id": "d", "segment_id": "a", "content": SOURCE["text"]}],
                    "usage": {"prompt_tokens": 7, "completion_tokens": 2, "total_price": "0.5", "currency": "USD"},
                },
            }
        ),
        events({"event": "error", "message": "boom"}),
    ),
    "langserve": (
        events(
            ("metadata", {"run_id": "r"}),
            ("data", {"context": [{"page_content": SOURCE["text"], "metadata": {"chunk_id": "a"}}]}),
            ("data", {"answer": {"content": "", "additional_kwargs": {"reasoning_content": "Hm"}}}),
            ("data", {"answer": {"content": "word 0", "usage_metadata": {"input_tokens": 7, "output_tokens": 2}}}),
        ),
        ["event: end\r\n\r\n"],
        events(("error", {"message": "boom"})),
    ),
    "vercel 4": (
        ['f:{"messageId":"m"}\n', f"8:{json.dumps([{'sources': [SOURCE]}])}\n", 'g:"Hm"\n', '0:"word"\n', '0:" 0"\n'],
        ['d:{"finishReason":"stop","usage":{"promptTokens":7,"completionTokens":2}}\n'],
        ['3:"boom"\n'],
    ),
    "vercel": (
        events(
            {"type": "start"},
            {"type": "data-sources", "data": [SOURCE]},
            {"type": "reasoning-delta", "id": "r", "delta": "Hm"},
            {"type": "text-delta", "id": "t", "delta": "word 0"},
        ),
        events({"type": "finish", "messageMetadata": {"usage": {"inputTokens": 7, "outputTokens": 2}}}),
        events({"type": "error", "errorText": "boom"}),
    ),
    "ag-ui": (
        events(
            {"type": "RUN_STARTED"},
            {"type": "TOOL_CALL_ARGS", "delta": "{}"},
            {"type": "STATE_SNAPSHOT", "snapshot": {"documents": [SOURCE]}},
            {"type": "REASONING_MESSAGE_CONTENT", "delta": "Hm"},
            {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "word 0"},
        ),
        events({"type": "RUN_FINISHED", "usage": [{"inputTokens": 7, "outputTokens": 2}]}),
        events({"type": "RUN_ERROR", "message": "boom"}),
    ),
}


def read(body, content_type=SSE, seed=None, **settings):
    reader = ReplyReader(WebApplication("", **settings), content_type, _Unheard(), 0)
    data = body.encode()
    luck = random.Random(seed)
    while data:
        size = len(data) if seed is None else luck.randint(1, 1 + seed * 9)
        reader.feed(data[:size])
        data = data[size:]
    return reader.response()


@pytest.mark.parametrize("name", STREAMS)
def test_a_url_and_a_protocol_are_enough(name, shop, configure, cli, cases, sql):
    start, end, _ = STREAMS[name]
    shop.script = lambda request: Raw([part.encode() for part in start + end], "text/plain")
    path = "/v1/responses" if "responses" in name else "/v1/chat-messages"
    configure(f'[applications.a]\nurl = "{shop.url}{path}"\nprotocol = "{name.split()[0]}"')
    assert cli("run -m app:a --format json --data", cases(1)).figure("retrieval_rate")["value"] == 1
    assert sql("SELECT response, reasoning, input_tokens, output_tokens FROM results") == [("word 0", "Hm", 7, 2)]
    assert '"Say 0"' in json.dumps(shop.requests[0].body)


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
@pytest.mark.parametrize("name", STREAMS)
def test_a_protocol_is_recognised_with_its_errors_and_its_end(name, seed):
    start, end, error = STREAMS[name]
    response = read("".join(start + end), seed=seed, answer="delta")
    assert response.raw.endswith("word 0") and [document.id for document in response.retrieved] == ["a"]
    with pytest.raises(Fault, match="boom"):
        read("".join(start + error + end), seed=seed)
    if name != "ollama":  # one line of JSON is a whole reply
        with pytest.raises(Fault, match="cut off"):
            read("".join(start), seed=seed)


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_the_shared_replies_are_read_rightly(seed, shared):
    for case in map(json.loads, (shared / "providers/streams.jsonl").read_text().strip().split("\n")):
        try:
            response = read(case["body"], case["content_type"], seed, **case["config"])
        except (Fault, WrongShape):
            assert case.get("fails") or case.get("or_refused"), case["name"]
            continue
        documents = response.retrieved or ()
        found = {"answer": response.raw, "truncated": response.truncated, "cost": response.cost, "fails": False}
        found |= {"documents": [one.id for one in documents], "document_texts": [one.text for one in documents]}
        assert {key: case[key] for key in found if key in case}.items() <= found.items(), case["name"]


TWO_KINDS = "".join(events(("query", {"t": "ferries"}), ("token", {"t": "word"}), ("token", {"t": " 0"})))


@pytest.mark.parametrize(
    ("body", "settings", "answer"),
    [
        ("data:The\n\ndata: film\n\ndata: [1]\n\ndata:.\n\n", {}, "The film [1]."),
        ("data: 9\n\ndata: 9\n\ndata: null\n\n", {}, "99null"),
        (TWO_KINDS, {"answer": "t", "events": ("token",)}, "word 0"),
        ("".join(events({"t": "word"}, {"t": " 0"}, {"t": "word 0"})), {"answer": "t"}, "word 0"),
        ("".join(events({"type": "thinking", "t": "Hm"}, {"type": "text", "t": "Yes"})), {"answer": "t"}, "Yes"),
    ],
)
def test_another_backends_tokens_are_kept_exactly(body, settings, answer):
    assert read(body, **settings).raw == answer


@pytest.mark.parametrize(
    ("body", "settings", "error", "words"),
    [
        (TWO_KINDS, {"answer": "t"}, WrongShape, "events = "),
        ("data: one\ntwo\n\n", {}, WrongShape, "would be lost"),
        ("data: The ferry\n\ndata: lea", {}, Fault, "cut off"),
        ('{"t": "a"}\n{"t": "b', {"answer": "t"}, Fault, "cut off"),
        ('{"t": "Sorry.", "status": "failed"}', {"answer": "t"}, Fault, "reported an error"),
        ('{"t": "a", "d": [{"rank": 1}]}', {"answer": "t", "documents": "d"}, WrongShape, "neither a text nor an id"),
    ],
)
def test_an_ambiguous_or_broken_reply_is_never_scored(body, settings, error, words):
    with pytest.raises(error, match=words):
        read(body, **settings)


@pytest.mark.parametrize(
    "document",
    [{"payload": {"text": "T"}}, {"pageContent": "T"}, {"metadata": {"text": "T"}}, {"_source": {"content": "T"}}],
)
def test_a_wrapped_text_is_read_from_a_reply_and_from_a_file(document, cli, jsonl):
    document = {"doc_id": "manual", "chunk_id": "c7", **document}
    (found,) = read(json.dumps({"t": "a", "d": [document]}), answer="t", documents="d").retrieved
    assert (found.text, found.id, found.aliases) == ("T", "c7", ("manual",))
    cli("import", jsonl("a.jsonl", [{"question": "Q?", "answer": "a", "response": "a", "contexts": [document]}]))
    (line,) = cli("export").lines
    assert (line["retrieved"], line["retrieved_ids"]) == (["T"], [["c7", None]])


@pytest.mark.parametrize(
    "columns",
    [
        {"retrieved_context_ids": ["x", "c7"]},
        {"retrieved_contexts": ["One text.", "Another text."], "retrieved_context_ids": ["x", "c7"]},
        {"retrieved_contexts": ["One text.", "Another text."], "retrieved_sources": ["x", "c7"]},
        {"retrieved_sources": [{"id": "x", "text": "One text."}, {"id": "c7", "text": "Another text."}]},
    ],
)
def test_retrieved_ids_are_imported(columns, cli, jsonl):
    cli(
        "import",
        jsonl("a.jsonl", [{"question": "Q?", "answer": "a", "response": "a", "relevant_ids": ["c7"], **columns}]),
    )
    assert cli("report --format json").figure("mrr")["value"] == 0.5


def test_a_reply_that_failed_still_counts_what_it_cost(shop, configure, cli, cases):
    configure(f'[applications.a]\nurl = "{shop.url}"\nbody = {{ q = "{{question}}" }}\nanswer = "t"\ncost = "c"')
    shop.script = lambda request: {"c": 0.5} | ({"t": "a"} if request.body["q"] == "Say 0" else {})
    assert cli("run -m app:a --concurrency 1 --format json --data", cases(2), status=1).json["spent"] == 1


def test_a_langserve_chain_is_asked_for_the_object_that_it_takes(shop, configure, cli, cases):
    configure(f'[applications.a]\nurl = "{shop.url}/chain/invoke"\nprotocol = "langserve"')
    shop.pages["/chain/input_schema"] = {"properties": {"query": {"type": "string"}, "turns": {"type": "array"}}}
    shop.script = lambda request: Raw([b"{}"], status=422) if request.body["input"] == "Say 0" else {"output": "word 0"}
    cli("run -m app:a --data", cases(1))
    assert shop.requests[-1].body == {"input": {"query": "Say 0", "turns": []}}


def test_the_user_is_told_that_messages_hold_the_documents(shop, configure, cli):
    for placeholder, is_told in (("messages", True), ("conversation", False)):
        configure(f'[applications.a]\nurl = "{shop.url}"\nbody = {{ m = "{{{placeholder}}}" }}')
        assert ("does not test its own retrieval" in cli("run -m app:a --dry-run").err) == is_told


async def test_the_dialog_recognises_a_protocol(shop, cases, home):
    start, end, _ = STREAMS["dify"]
    shop.script = lambda request: Raw([part.encode() for part in start + end], SSE)
    async with opened(data=str(cases(1))) as tui:
        await tui.act("add your own")
        await tui.fill("name", "shop")
        await tui.fill("address", shop.url)
        await tui.press("enter")
        await tui.until("dify protocol")
    assert 'protocol = "dify"' in (home / "config/config.toml").read_text()


CALL = {"tool_calls": [{"id": "1"}]}


@pytest.mark.parametrize(
    "parts",
    [
        events(chat({"content": "Let me look."}), chat(CALL, finish_reason="tool_calls")),
        ['f:{"messageId":"m"}\n', '0:"Let me look."\n', 'e:{"finishReason":"tool-calls"}\n'],
        lines({"message": {"role": "assistant", "content": "word"}, "done": False}),
        lines({"message": {"role": "assistant", "content": "Let me look."} | CALL, "done": True}),
        events({"type": "RUN_STARTED"}),
        ["data: word\n\n", "data: [ERROR] the index is down\n\n"],
    ],
)
def test_a_reply_without_a_final_answer_is_a_failed_request(parts):
    with pytest.raises(Fault):
        read("".join(parts), "text/plain")


@pytest.mark.parametrize(
    "parts",
    [
        ['0:"Let me look."\n', '9:{"toolCallId":"1"}\n', '0:"word 0"\n', 'd:{"finishReason":"stop"}\n'],
        events(chat({"content": "Let me look."}), chat(CALL), chat({"content": "word 0"}, finish_reason="stop")),
        events(
            {"type": "TEXT_MESSAGE_CONTENT", "messageId": "a", "delta": "Let me look."},
            {"type": "TOOL_CALL_START"},
            {"type": "TEXT_MESSAGE_CONTENT", "messageId": "b", "delta": "word 0"},
            {"type": "RUN_FINISHED"},
        ),
    ],
)
def test_text_that_announces_a_tool_call_is_not_part_of_the_answer(parts):
    response = read("".join(parts), "text/plain")
    assert (response.raw, response.reasoning) == ("word 0", "Let me look.")


def test_a_flag_can_mark_an_event_as_reasoning():
    body = events({"text": "Hm", "is_thinking": True}, {"text": "word 0", "is_thinking": False})
    assert read("".join(body), answer="text").raw == "word 0"


@pytest.mark.parametrize(
    "source",
    [
        SOURCE,
        {"content": {"text": SOURCE["text"]}},
        {"content": [{"text": SOURCE["text"]}]},
        {"document": [SOURCE["text"]]},
    ],
)
def test_sources_come_in_a_state_patch_and_in_nested_shapes(source):
    body = events(
        {"type": "TEXT_MESSAGE_CONTENT", "delta": "word 0"},
        {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/sources/-", "value": source}]},
        {"type": "RUN_FINISHED"},
    )
    assert [document.text for document in read("".join(body)).retrieved] == [SOURCE["text"]]


def test_a_streamed_answer_is_not_repeated_by_the_final_response():
    message = {"type": "message", "content": [{"type": "output_text", "text": "word 0"}]}
    end = events({"type": "response.completed", "response": {"output": [message]}})
    assert read("".join(STREAMS["openai responses"][0] + end)).raw == "word 0"


@pytest.mark.parametrize("status", ["cancelled", "in_progress", "failed"])
def test_a_response_that_is_not_completed_is_not_scored(status):
    message = {"type": "message", "content": [{"type": "output_text", "text": "word"}]}
    with pytest.raises(Fault, match=status):
        read(json.dumps({"object": "response", "status": status, "output": [message]}), "application/json")
