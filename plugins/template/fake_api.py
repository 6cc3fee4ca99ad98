"""A stand-in for the widgets API, to try the plugin on. Takes a port as its one argument."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

NOW = int(time.time())
YESTERDAY = NOW - 24 * 3600
WIDGETS = {
    "w-1": {"id": "w-1", "name": "ingress", "cluster": "demo", "created": YESTERDAY, "tags": {}},
    "w-2": {"id": "w-2", "name": "metrics", "cluster": "demo", "created": YESTERDAY, "tags": {"team": "ops"}},
    "w-3": {"id": "w-3", "name": "ingress", "cluster": "other", "created": NOW, "tags": {}},
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/widgets":
            self.answer({"widgets": list(WIDGETS.values()), "next": None})
        else:
            self.answer(WIDGETS.get(self.path.removeprefix("/widgets/")))

    def do_DELETE(self) -> None:
        self.answer(WIDGETS.pop(self.path.removeprefix("/widgets/"), None))

    def answer(self, found: object) -> None:
        self.send_response(404 if found is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(found or {"error": {"code": "not_found"}}).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8731), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
