"""Debian's `docker-registry` on loopback, and a stand-in for registries that are harder to please."""

import base64
import json
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest

from .fake import Fake, Handler, Seen

USER, PASSWORD = "author", "fake-registry-password"
PASSWORD_BCRYPT = "$2b$04$IV38fowXxQuFiTBUXQxS8uTYjJ4.pzwhBD92FZ7cUBMEdgYmcC8a."
MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class Registry:
    def __init__(self, folder, private=False):
        if not shutil.which("docker-registry"):
            pytest.skip("needs Debian's package docker-registry")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            place = probe.getsockname()
        self.host = "{}:{}".format(*place)
        self.storage = folder / "storage"
        config = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(self.storage)}}}
        config["http"] = {"addr": self.host}
        if private:
            (folder / "htpasswd").write_text(f"{USER}:{PASSWORD_BCRYPT}\n")
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}}
        (folder / "registry.yml").write_text(json.dumps(config))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(["docker-registry", "serve", folder / "registry.yml"], **quiet)
        while self.process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(place) == 0:
                    return
            time.sleep(0.02)
        pytest.fail("docker-registry did not start")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def address(self, name):
        return f"oci://{self.host}/{name}"

    def call(self, path, method="GET", body=None):
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        headers = {"accept": MANIFEST, "content-type": MANIFEST, "authorization": f"Basic {login}"}
        request = urllib.request.Request(f"http://{self.host}/v2/{path}", body, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.read()


class Upload(Handler):
    def do_PUT(self):
        self.rfile.read(size := int(self.headers.get("content-length", 0)))
        status, headers, _ = self.server.answer(Seen(self.command, self.path, {}, "x" * size))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    do_PATCH = do_PUT


class Fussy(Fake):
    """Takes any upload, unless `refuse(request)` gives an answer. Of a body it keeps only the length."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = Upload
        self.refuse = lambda seen: None

    def answer(self, seen):
        self.seen.append(seen)
        status = {"POST": 202, "PATCH": 202, "PUT": 201}.get(seen.method, 200)
        return self.refuse(seen) or (status, {"Location": "/v2/widgets/blobs/uploads/1"}, {"token": "fake"})
