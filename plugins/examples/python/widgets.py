"""A khost plugin in Python: finds and deletes a cluster's widgets. docs/plugins.md says how to build it."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import deleter, manifest
from wit_world.imports import cloud, types

PROVIDER = "widgets"
KIND = "widget"


class Manifest(exports.Manifest):
    def describe(self) -> manifest.Description:
        delete = manifest.Operation(PROVIDER, "DELETE /widgets/{id}", permissions=[])
        permit = manifest.Permit(delete, bound=[types.Field("id", "id")], fixed=[], free=[])
        return manifest.Description(
            name="widgets-py",
            version="0.1.0",
            provider=PROVIDER,
            settings=[],
            reads=[manifest.Operation(PROVIDER, name, []) for name in ("GET /widgets", "GET /widgets/{id}")],
            kinds=[manifest.Kind(KIND, [permit], max_batch=1)],
            sources=[manifest.Source("widgets", needs=[], yields=[KIND])],
            task_kinds=[],
        )


class Lister(exports.Lister):
    def discover(self, scope: types.Scope, source: str, known: list[types.Item]) -> list[types.Item]:
        return [to_item(widget) for widget in widgets() if widget.get("cluster") == scope.cluster]

    def clusters(self, scope: types.Scope) -> list[str]:
        return sorted({widget["cluster"] for widget in widgets() if widget.get("cluster")})

    def dump(self, scope: types.Scope, items: list[types.Item]) -> str:
        resources = [{"type": KIND, "id": item.key.id, "raw": json.loads(item.state)} for item in items]
        return json.dumps({"resources": resources})


class Deleter(exports.Deleter):
    def delete(self, scope: types.Scope, items: list[types.Item]) -> list[deleter.Progress]:
        statuses = [send("DELETE", path_of(item), expected=(404, 409)).status for item in items]
        return [
            deleter.Progress_Blocked("it is in use") if status == 409 else deleter.Progress_Gone()
            for status in statuses
        ]

    def poll(self, scope: types.Scope, watches: list[deleter.Watch]) -> list[deleter.Progress]:
        statuses = [send("GET", path_of(watch.item), expected=(404,)).status for watch in watches]
        return [
            deleter.Progress_Gone() if status == 404 else deleter.Progress_Blocked("it still exists")
            for status in statuses
        ]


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
    path = "/widgets"
    while True:
        page = json.loads(send("GET", path).body)
        yield from page["widgets"]
        if page.get("next") is None:
            return
        path = f"/widgets?page={quote(page['next'], safe='')}"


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
        created=None,
        tags=[],
        blocks=[],
        blocked_by=[],
        recreates=[],
        batch=None,
        state=json.dumps(widget),
    )
