"""A loopback proxy in front of moto, which notes each call and can spoil some."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


def refusal(code, message):
    body = f"<ErrorResponse><Error><Code>{code}</Code><Message>{message}</Message></Error></ErrorResponse>"
    return lambda forward: (400, body.encode())


def lose_reply(forward):
    forward()


class Proxy(ThreadingHTTPServer):
    """`faults[action]` lists what to do with the next calls of that action.

    Each gets a function that forwards the call, and returns a status and a body, or None to hang up.
    """

    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.faults = {}
        # Of the last call of each action.
        self.parameters = {}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def writes(self):
        """The actions that were not reads, since this was last asked."""
        calls, self.calls = self.calls, []
        return [action for action in calls if not action.startswith(("Describe", "Get", "List"))]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.do_POST()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        of_route53 = "GetRecords" if self.command == "GET" else "ChangeRecords"
        parameters = dict(parse_qsl(body.decode()))
        action = of_route53 if self.path.startswith("/2013-04-01/") else parameters["Action"]
        self.server.parameters[action] = parameters
        self.server.calls.append(action)

        def forward():
            connection = http.client.HTTPConnection(self.server.upstream)
            connection.request(self.command, self.path, body, dict(self.headers))
            with connection.getresponse() as response:
                return response.status, response.read()

        faults = self.server.faults.get(action)
        if answer := faults.pop(0)(forward) if faults else forward():
            self.send_response(answer[0])
            self.send_header("content-length", str(len(answer[1])))
            self.send_header("connection", "close")
            self.end_headers()
            self.wfile.write(answer[1])

    def log_message(self, *args):
        pass
