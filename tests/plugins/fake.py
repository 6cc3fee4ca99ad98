"""A loopback server that notes all it is sent. It holds the widgets API, and says yes to anything else."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

GOOGLE_TOKEN = "fake-google-access-token"
IDENTITY = (
    "<GetCallerIdentityResponse><GetCallerIdentityResult><Account>123456789012</Account>"
    "<Arn>arn:aws:iam::123456789012:user/test</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>"
)


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: str


class Fake(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.connections = 0
        # All requests but those by which the host signs in.
        self.seen = []
        # Answers by path, as (status, headers, body) or a function of the request that gives them.
        self.canned = {}
        self.page_size = 100
        self.widgets = {
            name: {"id": name, "name": f"name of {name}", "cluster": cluster}
            for name, cluster in [("w-1", "demo"), ("w-2", "demo"), ("w-9", "other")]
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def stop(self):
        self.shutdown()
        self.server_close()

    def lines(self):
        return [f"{seen.method} {seen.path}" for seen in self.seen]

    def answer(self, seen):
        if seen.path == "/sign-in":
            return 200, {}, {"access_token": GOOGLE_TOKEN, "token_type": "Bearer", "expires_in": 3600}
        if "Action=GetCallerIdentity" in seen.body:
            return 200, {}, IDENTITY
        self.seen.append(seen)
        url = urlsplit(seen.path)
        if url.path in self.canned:
            canned = self.canned[url.path]
            return canned(seen) if callable(canned) else canned
        if url.path == "/widgets":
            start = int(parse_qs(url.query).get("page", ["0"])[0])
            widgets, end = list(self.widgets.values()), start + self.page_size
            return 200, {}, {"widgets": widgets[start:end], "next": str(end) if end < len(widgets) else None}
        if url.path.startswith("/widgets/"):
            take = self.widgets.pop if seen.method == "DELETE" else self.widgets.get
            widget = take(unquote(url.path.removeprefix("/widgets/")), None)
            return (200, {}, widget) if widget else (404, {}, {})
        if seen.body.startswith("Action=") or url.path.startswith("/2013-04-01/"):
            return 200, {}, "<Response/>"
        return 200, {}, {}


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, headers, answer = self.server.answer(Seen(self.command, self.path, headers, body))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *args):
        pass
