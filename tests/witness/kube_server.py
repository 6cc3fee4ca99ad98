"""A real kube-apiserver and etcd on loopback, as tests/converge/install-tools leaves them."""

import base64
import contextlib
import datetime
import http.client
import ipaddress
import json
import os
import socket
import ssl
import subprocess
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from locations import ROOT

TOOLS = ROOT / "target/tools/bin"
ADMIN, READER, NOBODY = "admin-token", "reader-token-0451", "nobody-token"
# Its certificate is good for these, so that `tls-server-name` can give it each as an endpoint.
NAMES = ["api.dev.example.com", "*.gr7.eu-west-1.eks.amazonaws.com"]
CORE, NETWORKING = "/api/v1", "/apis/networking.k8s.io/v1"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


def certify(folder, name, issuer=None, names=()):
    """Writes NAME.crt and NAME.key. With no issuer it is an authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.timedelta(days=1)
    signer, signing_key = issuer or (subject, key)
    draft = x509.CertificateBuilder(
        signer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    draft = draft.add_extension(x509.BasicConstraints(issuer is None, None), True)
    if names:
        draft = draft.add_extension(x509.SubjectAlternativeName(names), False)
    pem = serialization.Encoding.PEM
    (folder / f"{name}.crt").write_bytes(draft.sign(signing_key, hashes.SHA256()).public_bytes(pem))
    form = serialization.PrivateFormat.TraditionalOpenSSL
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    return subject, key


class Kube:
    def __init__(self, folder, port):
        self.folder, self.port, self.made = folder, port, []
        self.tls = ssl.create_default_context(cafile=folder / "ca.crt")
        self.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self.connection = http.client.HTTPSConnection("127.0.0.1", port, context=self.tls, timeout=60)

    def call(self, method, path, body=None):
        sort = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {ADMIN}", "Content-Type": sort}
        self.connection.request(method, path, body and json.dumps(body), headers)
        response = self.connection.getresponse()
        answer = response.read()
        assert response.status < 300, answer

    def wait(self, processes):
        for _ in range(600):
            assert all(one.poll() is None for one in processes), (self.folder / "log").read_text()[-3000:]
            try:
                self.call("GET", "/readyz")
                return self.call("GET", f"{CORE}/namespaces/default")
            except (OSError, AssertionError, http.client.HTTPException):
                self.connection.close()
                time.sleep(0.5)
        pytest.fail("kube-apiserver did not get ready")

    def let_list(self, user):
        """Exactly the permissions that docs/kubeconfig.md asks for."""
        rbac, resources = "/apis/rbac.authorization.k8s.io/v1", ["nodes", "persistentvolumes", "services", "ingresses"]
        rule = {"apiGroups": ["", "networking.k8s.io"], "resources": resources, "verbs": ["list"]}
        self.call("POST", f"{rbac}/clusterroles", {"metadata": {"name": user}, "rules": [rule]})
        binding = {"roleRef": {"kind": "ClusterRole", "name": user}, "subjects": [{"kind": "User", "name": user}]}
        self.call("POST", f"{rbac}/clusterrolebindings", {"metadata": {"name": user}} | binding)

    def add(self, collection, name, spec, status=None, **metadata):
        self.call("POST", collection, {"metadata": {"name": name} | metadata, "spec": spec})
        if status:
            self.call("PATCH", f"{collection}/{name}/status", {"status": status})
        self.made.append(f"{collection}/{name}")

    def clear(self):
        while self.made:
            path = self.made.pop()
            if "/persistentvolumes/" in path:
                self.call("PATCH", path, {"metadata": {"finalizers": None}})
            self.call("DELETE", path)

    def node(self, provider_id):
        self.add(f"{CORE}/nodes", f"node-{len(self.made)}", {"providerID": provider_id} if provider_id else {})

    def volume(self, name, handle, policy="Delete", provisioned=True, driver="ebs.csi.aws.com"):
        spec = {
            "capacity": {"storage": "20Gi"},
            "accessModes": ["ReadWriteOnce"],
            "persistentVolumeReclaimPolicy": policy,
            "claimRef": {"namespace": "web", "name": name},
            "csi": {"driver": driver, "volumeHandle": handle},
        }
        annotations = {"pv.kubernetes.io/provisioned-by": driver} if provisioned else {}
        self.add(f"{CORE}/persistentvolumes", f"pvc-{name}", spec, annotations=annotations)

    def service(self, name, **address):
        spec = {"type": "LoadBalancer", "ports": [{"port": 443}]}
        self.add(f"{CORE}/namespaces/web/services", name, spec, {"loadBalancer": {"ingress": [address]}})

    def ingress(self, name, **address):
        spec = {"defaultBackend": {"service": {"name": name, "port": {"number": 443}}}}
        self.add(f"{NETWORKING}/namespaces/web/ingresses", name, spec, {"loadBalancer": {"ingress": [address]}})

    def encoded(self, file):
        return base64.b64encode((self.folder / file).read_bytes()).decode()

    def config(self, user=None, **server):
        """A kubeconfig with the one context `dev`."""
        server = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority-data": self.encoded("ca.crt"),
        } | server
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "dev",
            "contexts": [{"name": "dev", "context": {"cluster": "dev", "user": "dev"}}],
            "clusters": [{"name": "dev", "cluster": server}],
            "users": [{"name": "dev", "user": {"token": READER} if user is None else user}],
        }

    def requests(self):
        """Every request of the user `reader` so far, from the server's audit log."""
        return [json.loads(line) for line in (self.folder / "audit").read_text().splitlines()]


@contextlib.contextmanager
def running(folder):
    if not all((TOOLS / program).exists() for program in ("etcd", "kube-apiserver")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("kube-apiserver and etcd are missing; run tests/converge/install-tools")
    authority = certify(folder, "ca")
    certify(folder, "other-ca")
    certify(folder, "reader", authority)
    certify(folder, "server", authority, [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), *map(x509.DNSName, NAMES)])
    (folder / "tokens").write_text(f"{ADMIN},admin,1,system:masters\n{READER},reader,2\n{NOBODY},nobody,3\n")
    rules = [{"level": "Metadata", "users": ["reader"], "omitStages": ["ResponseComplete"]}]
    (folder / "policy").write_text(json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}))
    port, *others = free_ports(3)
    store, peer = (f"http://127.0.0.1:{one}" for one in others)
    etcd = f"""etcd --data-dir data --unsafe-no-fsync --listen-client-urls {store} --advertise-client-urls {store}
        --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"""
    api = f"""kube-apiserver --etcd-servers {store} --bind-address 127.0.0.1 --secure-port {port}
        --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24
        --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt --token-auth-file tokens
        --service-account-issuer https://127.0.0.1 --service-account-key-file server.key
        --service-account-signing-key-file server.key --authorization-mode RBAC
        --audit-policy-file policy --audit-log-path audit"""
    with contextlib.ExitStack() as stack:
        log, processes = stack.enter_context((folder / "log").open("w")), []
        for program, *words in (etcd.split(), api.split()):
            process = subprocess.Popen([TOOLS / program, *words], cwd=folder, env={}, stdout=log, stderr=log)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        kube = Kube(folder, port)
        kube.wait(processes)
        kube.let_list("reader")
        kube.call("POST", f"{CORE}/namespaces", {"metadata": {"name": "web"}})
        yield kube
