"""A scripted application on a loopback address."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    path: str
    headers: dict
    body: dict


@dataclass
class Raw:
    """A reply that is sent as these chunks of bytes."""

    chunks: list
    content_type: str = "application/json"
    status: int = 200
    headers: dict = field(default_factory=dict)


class ScriptedApplication:
    """`script` turns each request into a Raw reply, or into a value that is sent as JSON."""

    def __init__(self):
        self.script = lambda request: {"answer": "word 0"}
        self.requests = []
        self.pages = {}
        application = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if self.path in application.pages else 404)
                self.end_headers()
                self.wfile.write(json.dumps(application.pages.get(self.path)).encode())

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request = Received(self.path, dict(self.headers), body)
                application.requests.append(request)
                reply = application.script(request)
                if not isinstance(reply, Raw):
                    reply = Raw([json.dumps(reply).encode()])
                self.send_response(reply.status)
                for name, value in {"Content-Type": reply.content_type, **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in reply.chunks:
                    self.wfile.write(chunk)
                    self.wfile.flush()

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._http = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()
