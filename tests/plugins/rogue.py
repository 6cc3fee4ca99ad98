"""Drives the misbehaving component of tests/rogue."""

import json

SLOT = b"@" * 8192
CHANGES = "ChangeBatch.Changes.*"
DISKS = "/compute/v1/projects/{project}/zones/{zone}/disks"


def operation(service, name, **permit):
    return {"service": service, "name": name, "permissions": ["some.permission"] if "/" in name else [], **permit}


MANIFESTS = {
    "widgets": {
        "settings": [],
        "reads": [operation("widgets", "GET /widgets"), operation("widgets", "GET /widgets/{id}")],
        "permits": [operation("widgets", "DELETE /widgets/{id}", bound={"id": "id"}, free=["reason"])],
    },
    "aws": {
        "settings": ["region"],
        "reads": [operation("ec2", "DescribeInstances"), operation("elb", "DescribeLoadBalancers")],
        "permits": [
            operation("ec2", "TerminateInstances", bound={"InstanceId.*": "id"}, free=["DryRun"]),
            operation("events", "DeleteRule", bound={"Name": "id"}),
            operation(
                "route53",
                "POST /2013-04-01/hostedzone/{Id}/rrset",
                bound={"Id": "zone", f"{CHANGES}.ResourceRecordSet.Name": "id"},
                free=["ChangeBatch"],
            ),
        ],
    },
    "google": {
        "settings": ["region", "project"],
        "reads": [
            operation("compute", f"GET {DISKS}"),
            operation("compute", "GET /compute/v1/projects/{project}/regions/{region}/addresses"),
        ],
        "permits": [
            operation("compute", f"DELETE {DISKS}/{{name}}", bound={"zone": "zone", "name": "id"}),
            operation(
                "dns",
                "POST /dns/v1/projects/{project}/managedZones/{managed}/changes",
                bound={"managed": "zone", "deletions.*.name": "id"},
                free=["additions"],
            ),
        ],
    },
}
PLACES = {"widgets": [], "aws": ["--region", "eu-west-1"], "google": ["--region", "us-east1", "--project", "ours"]}
ITEMS = [{"id": "w-1", "select": {"zone": "us-east1-b"}}]


def call(service, line, body="", headers=None):
    method, path = line.split(" ", 1)
    return {"service": service, "method": method, "path": path, "headers": headers or {}, "body": body}


def send(*args, **named):
    return {"send": call(*args, **named)}


class Rogue:
    def __init__(self, khost, wasm, way="exchange"):
        assert wasm.count(SLOT) == 1
        self.khost, self.wasm, self.way = khost, wasm, way
        # What `run` changes in the provider's usual manifest.
        self.changes = {}

    def write(self, provider="widgets", file="rogue.wasm", **changes):
        usual = MANIFESTS.get(provider, MANIFESTS["widgets"])
        manifest = {"name": "rogue", "provider": provider, "kind": "widget", "script": None, **usual, **changes}
        (self.khost.home / file).write_bytes(self.wasm.replace(SLOT, json.dumps(manifest).encode().ljust(len(SLOT))))
        return file

    def grant(self, provider="widgets", **changes):
        file = self.write(provider, **changes)
        self.khost("plugin", "grant", file, "--yes")
        return file

    def script(self, **script):
        """The flag that tells the plugin what to do."""
        return "--set", f"script={json.dumps({'way': self.way, **script})}"

    def run(self, *args, provider="widgets", status=0, **script):
        """Grants the plugin and runs it with `script`."""
        file = self.grant(provider, **self.changes)
        scope = ["--cluster", "demo", *PLACES[provider], *self.script(**script)]
        return self.khost("run", "--plugin", file, *scope, "--audit", "audit.jsonl", *args, status=status)

    def while_listing(self, *steps, provider="widgets"):
        """What the plugin learned from `steps`."""
        plan = self.run("-o", "json", provider=provider, items=ITEMS, discover=steps).json()
        return " ".join(plan["resources"][0]["why"])

    def while_deleting(self, *steps, provider="widgets"):
        """Like `while_listing`, with `w-1` as the batch."""
        report = self.run("--yes", "-o", "json", provider=provider, status=1, items=ITEMS, delete=steps).json()
        return report["resources"][0]["reason"]

    def audit(self):
        return [json.loads(line) for line in (self.khost.home / "audit.jsonl").read_text().splitlines()]
