import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SSE = "text/event-stream"


@pytest.fixture
def application(configure, dead_address):
    """Replies with the given bytes, one at a time. /old redirects within the origin, and /away out of it."""
    bodies, reply = [], {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            moved = {"/old": "/ask", "/away": dead_address}.get(self.path)
            self.send_response(307 if moved else 200)
            self.send_header(*(("Location", moved) if moved else ("Content-Type", reply["type"])))
            self.end_headers()
            if not moved:
                bodies.append(body)
                for index in range(len(reply["content"])):
                    self.wfile.write(reply["content"][index : index + 1])

        def log_message(self, *_):
            pass

    def describe(content_type, content, more="", path="/ask"):
        reply.update(type=content_type, content=content)
        url = f"http://127.0.0.1:{http.server_port}{path}"
        configure(f'[applications.a]\nurl = "{url}"\nbody = {{ q = "{{question}}", id = "{{session}}" }}\n{more}')
        return bodies

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield describe
        http.shutdown()


@pytest.mark.parametrize(
    ("content_type", "content", "answer", "expected"),
    [
        (
            SSE,
            b': hi\r\ndata: {"d":\r\ndata: "Caf\xc3\xa9"}\r\n\r\ndata: {"d": "!"}\r\n\r\ndata: [DONE]\r\n\r\n',
            "d",
            "Café!",
        ),
        (SSE, b"data: It is\n\ndata:  1.50\ndata: now\n\n", "@", "It is 1.50\nnow"),
        ("text/plain", b'data: {"d": "a"}\n\ndata: {"d": "b"}', "d", "ab"),
        ("application/x-ndjson", b'{"d": "a"}\n{"done": true}\n{"d": "b"}', "d", "ab"),
        ("application/json", b'{"d": "a"}\n{"d": "b"}\n', "d", "ab"),
        ("application/json", b'{"d": 1.50}', "d", "1.50"),
        ("application/json", b"1.50", "@", "1.50"),
        ("text/markdown; charset=ISO-8859-1", b"Caf\xe9 1.50", "@", "Café 1.50"),
    ],
)
def test_every_kind_of_reply_is_read_as_it_is(content_type, content, answer, expected, application, cli, cases, sql):
    application(content_type, content, f'answer = "{answer}"')
    cli("run -m app:a --data", cases(1))
    assert sql("SELECT response FROM results") == [(expected,)]


def test_usage_cost_a_redirect_and_a_session_for_each_sample(application, cli, cases, sql):
    more = 'answer = "d"\ninput_tokens = "u.i"\noutput_tokens = "u.o"\ncost = "u.c"'
    bodies = application(SSE, b'data: {"d": "a"}\n\ndata: {"u": {"i": 7, "o": 2, "c": 0.5}}\n\n', more, "/old")
    cli("run -m app:a --data", cases(2))
    assert sql("SELECT DISTINCT input_tokens, output_tokens, cost_usd FROM results") == [(7, 2, 0.5)]
    assert len({body["id"] for body in bodies}) == 2


def test_a_redirect_to_another_origin_is_not_followed(application, cli, cases):
    application("text/plain", b"a", path="/away")
    assert "moved to" in cli("run -m app:a --data", cases(1), status=1).out


def test_a_reply_of_the_wrong_shape_stops_at_once_and_is_shown(application, cli, cases):
    bodies = application("text/html", b"<h1>Please sign in</h1>", 'answer = "d"')
    assert "Please sign in" in cli("run -m app:a --concurrency 1 --data", cases(20), status=1).out and len(bodies) == 1


def test_an_application_that_retrieves_is_asked_once_and_described_in_its_own_terms(application, server, cli):
    bodies = application("text/plain", b"14 May 2031")
    page = cli("run -m app:a --task noise --noise 0,0.4,0.8 --limit 2 --full").out + cli("board").out + cli("runs").out
    assert len(bodies) == 2 and "does its own retrieval" in page
    assert not [word for word in ("noise", "closed-book", "passages", "prompt") if word in page.lower()]
    cli("run -m app:a -m groq:x --task noise --limit 2")
    assert (len(bodies), len(server.calls)) == (4, 10)


def test_a_run_that_an_earlier_release_stored_as_closed_book_still_pairs(application, cli, sql):
    application("text/plain", b"14 May 2031")
    for _ in range(2):
        cli("run -m app:a --task noise --limit 3")
    sql("""UPDATE cells SET noise = 0, factors = '{"passages": 0}' WHERE run_id = 1""")
    assert cli("compare 1 2 --fail-if-worse --format json").json["comparisons"][0]["n"] == 3


@pytest.mark.parametrize("key", ["answer", "documents", "cost"])
def test_a_bad_expression_is_named_by_its_key(key, application, cli):
    bodies = application("application/json", b"{}", f'{key} = "reply."')
    assert f'"{key}" is not valid JMESPath: reply.' in cli("run -m app:a --task cases", status=2).err
    assert bodies == []
