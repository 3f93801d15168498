"""A scripted OpenAI-compatible server on loopback."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key-0123456789abcdef"


def reply(body, status=200, headers=(), delay=0.0):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()

    def send(handler):
        time.sleep(delay)
        handler.send_response(status)
        for name, value in {"Content-Length": len(data), **dict(headers)}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)

    return send


def says(text, **options):
    return reply({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}, **options)


def names(name, content="It is a thing.", **options):
    return says(json.dumps({"known": True, "name": name, "content": content}), **options)


def trickle(handler):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(400):
        handler.wfile.write(b" ")
        time.sleep(0.05)


class AiServer(ThreadingHTTPServer):
    """Gives the replies of `script` in turn, and the last one from then on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests, self.headers = [names("Thing")], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {"OPENROUTER_BASE_URL": self.url, "OPENROUTER_API_KEY": KEY}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        script = self.server.script
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.headers.append(self.headers)
        with contextlib.suppress(ConnectionError):
            (script.pop(0) if len(script) > 1 else script[0])(self)

    def log_message(self, *_):
        pass
