"""A small RAG application that streams: it retrieves by shared words, and answers with its best passage.

python app.py [PORT]
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PASSAGES = {
    f"{path.name}#{number}": text.strip()
    for path in sorted(Path(__file__).with_name("documents").glob("*.md"))
    for number, text in enumerate(path.read_text("utf-8").split("\n\n"), 1)
}


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


def retrieve(query, k):
    sources = [{"id": name, "text": text, "score": len(words(query) & words(text))} for name, text in PASSAGES.items()]
    return sorted(sources, key=lambda source: source["score"], reverse=True)[:k]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        query = " ".join([*(turn["content"] for turn in body["history"]), body["query"]])
        sources = retrieve(query, body["k"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in [{"sources": sources}, *({"delta": word} for word in re.findall(r"\S+ ?", sources[0]["text"]))]:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
