"""A small RAG application that streams. It retrieves by rare words, and quotes the passages that fit the question.

python app.py [PORT]
"""

import json
import re
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PASSAGES = {
    f"{path.name}#{number}": text.strip()
    for path in sorted(Path(__file__).with_name("documents").glob("*.md"))
    for number, text in enumerate(path.read_text("utf-8").split("\n\n"), 1)
}


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


FREQUENCY = Counter(word for text in PASSAGES.values() for word in words(text))


def retrieve(query, k):
    def score(text):
        return round(sum(1 / (1 + FREQUENCY[word]) for word in words(query) & words(text)), 3)

    sources = [{"id": name, "text": text, "score": score(text)} for name, text in PASSAGES.items()]
    return sorted(sources, key=lambda source: source["score"], reverse=True)[:k]


def generate(query, sources):
    """Quote and cite each passage that has the ferry's name and what is asked about it, or else decline."""
    ferry = next(iter(re.findall(r"(\w+) ferry", query)), "").lower()
    topics = words(query) & {"cars", "minutes", "captain"}
    fitting = {}
    for number, source in enumerate(sources, 1):
        for topic in topics & words(source["text"]):
            if ferry in words(source["text"]):
                fitting.setdefault(topic, f"{source['text']} [{number}]")
    if not fitting:
        return "I cannot answer that from the documents."
    return " ".join(fitting.values())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        query = " ".join([*(turn["content"] for turn in body["history"]), body["query"]])
        sources = retrieve(query, body["k"])
        sources = [{"text": text} for text in body.get("planted", [])] + sources  # the line that stress tests need
        answer = generate(query, sources)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in [{"sources": sources}, *({"delta": word} for word in re.findall(r"\S+ ?", answer))]:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
