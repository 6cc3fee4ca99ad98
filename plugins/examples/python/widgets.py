"""A khost plugin in Python: finds and deletes a cluster's widgets. docs/plugins.md says how to build it."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import deleter, lister, manifest
from wit_world.imports import cloud, types

PROVIDER = "widgets"
KIND = "widget"


class Manifest(exports.Manifest):
    def describe(self) -> manifest.Description:
        delete = manifest.Operation(PROVIDER, "DELETE /widgets/{id}", permissions=[], repeats=[])
        subject = types.Field("id", "id")
        permit = manifest.Permit(delete, manifest.Purpose.REMOVE, subjects=[subject], parents=[], fixed=[], free=[])
        return manifest.Description(
            name="widgets-py",
            version="0.1.0",
            provider=PROVIDER,
            settings=[],
            reads=[manifest.Operation(PROVIDER, "GET /widgets", permissions=[], repeats=[])],
            kinds=[manifest.Kind(KIND, [permit], max_batch=1)],
            sources=[manifest.Source("widgets", needs=[], yields=[KIND])],
        )


class Lister(exports.Lister):
    def discover(self, scope: types.Scope, query: lister.Query) -> lister.Survey:
        found: dict[str, list[types.Item]] = {wanted.name: [] for wanted in query.clusters}
        for widget in widgets():
            cluster = widget.get("cluster")
            if cluster and (query.others or cluster in found):
                found.setdefault(cluster, []).append(to_item(widget))
        findings = [lister.Finding(cluster, installers=[], items=items, gaps=[]) for cluster, items in found.items()]
        return lister.Survey(findings, gaps=[], memo="null")

    def regions(self, scope: types.Scope) -> list[str]:
        return []

    def alias(self, scope: types.Scope) -> str | None:
        return None

    def keep_commands(self, scope: types.Scope, items: list[types.Item]) -> list[list[str]]:
        return []

    def dump(self, scope: types.Scope, items: list[types.Item]) -> str:
        resources = [{"type": KIND, "id": item.key.id, "raw": json.loads(item.state)} for item in items]
        return json.dumps({"resources": resources})


class Deleter(exports.Deleter):
    def delete(self, scope: types.Scope, items: list[types.Item]) -> list[deleter.Progress]:
        statuses = [send("DELETE", path_of(item), expected=(404, 409)).status for item in items]
        # A 202 is not the end, and a 404 may come from a proxy. So `poll` has the last word.
        return [
            deleter.Progress_Blocked("it is in use") if status == 409 else deleter.Progress_Pending("")
            for status in statuses
        ]

    def poll(self, scope: types.Scope, watches: list[deleter.Watch]) -> list[deleter.Progress]:
        listed = {widget["id"]: widget for widget in widgets()}
        return [progress(watch, listed.get(watch.item.key.id)) for watch in watches]


def progress(watch: deleter.Watch, widget: dict[str, Any] | None) -> deleter.Progress:
    if widget is None:
        return deleter.Progress_Gone()
    return deleter.Progress_Present(tags(widget)) if watch.ticket is None else deleter.Progress_Pending(watch.ticket)


def send(method: str, path: str, expected: tuple[int, ...] = ()) -> cloud.Response:
    """Fails the whole call unless the status is 2xx or `expected`."""
    try:
        response = cloud.send(cloud.Request(PROVIDER, method, path, headers=[], body=b""))
    except Err as error:
        refused = isinstance(error.value, cloud.SendError_Refused)
        raise Err((types.Error_Denied if refused else types.Error_Transient)(error.value.value)) from None
    if response.status // 100 == 2 or response.status in expected:
        return response
    message = f"{method} {path} answered with status {response.status}"
    raise Err(types.Error_Denied(message) if response.status in (401, 403) else types.Error_Other(message))


def widgets() -> Iterator[dict[str, Any]]:
    path, asked = "/widgets", set()
    while path not in asked:
        asked.add(path)
        page = json.loads(send("GET", path).body)
        yield from page["widgets"]
        if page.get("next") is None:
            return
        path = f"/widgets?page={quote(page['next'], safe='')}"
    raise Err(types.Error_Other("the pages of widgets go in a circle"))


def tags(widget: dict[str, Any]) -> list[types.Field]:
    """With the cluster among them, khost notices a change of owner."""
    named = (widget.get("tags") or {}) | {"cluster": widget.get("cluster") or ""}
    return [types.Field(name, value) for name, value in named.items()]


def path_of(item: types.Item) -> str:
    return f"/widgets/{quote(item.key.id, safe='')}"


def to_item(widget: dict[str, Any]) -> types.Item:
    return types.Item(
        key=types.Key(KIND, widget["id"]),
        label=widget["name"],
        claim=types.Claim.OWNED,
        evidence=[types.Evidence_Tag(types.Field("cluster", widget["cluster"]))],
        selector=[types.Field("id", widget["id"])],
        incarnation=None,
        created=widget.get("created"),
        tags=tags(widget),
        traits=types.Traits(0),
        protection=None,
        data=None,
        blocks=[],
        blocked_by=[],
        recreates=[],
        takes_along=[],
        batch=None,
        state=json.dumps(widget),
    )
