"""An AWS that answers at once. It holds instances, volumes and launch configurations; every other list is empty."""

import asyncio
import json
import re
import threading
import time
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

LONG_AGO = "2020-01-01T00:00:00Z"
# Action: id prefix, list element, id filter.
LISTS = {
    "DescribeInstances": ("i-", "reservationSet", "instance-id"),
    "DescribeVolumes": ("vol-", "volumeSet", "volume-id"),
}
# The operations that are known by their path.
ROUTES = {
    "GET /": "ListBuckets",
    "GET /clusters": "ListClusters",
    "GET /2015-02-01/file-systems": "DescribeFileSystems",
    "GET /2015-02-01/access-points": "DescribeAccessPoints",
    "GET /2013-04-01/hostedzone": "ListHostedZones",
    "GET /2013-04-01/hostedzone/[^/]+/rrset/?": "ListResourceRecordSets",
    "GET /2013-04-01/hostedzone/[^/]+/rrsetprotection": "ListResourceRecordSetProtections",
    "POST /2013-04-01/hostedzone/[^/]+/rrset/?": "ChangeResourceRecordSets",
}
EMPTY = {
    "ListBuckets": "<ListAllMyBucketsResult><Buckets/></ListAllMyBucketsResult>",
    "ListResourceRecordSetProtections": "<ListResourceRecordSetProtectionsResponse/>",
    "ListClusters": '{"clusters": []}',
    "DescribeFileSystems": '{"FileSystems": []}',
    "DescribeAccessPoints": '{"AccessPoints": []}',
}


def decode(line, headers, body):
    """A request's action and parameters, in any protocol."""
    if target := headers.get("x-amz-target"):
        return target, json.loads(body or "{}")
    if "Action" in (form := dict(parse_qsl(body))):
        return form["Action"], form
    method, url = line.split()[0], urlsplit(line.split()[1])
    route = f"{method} {url.path}"
    action = next((name for pattern, name in ROUTES.items() if re.fullmatch(pattern, route)), route)
    return action, dict(parse_qsl(url.query)) | {"body": body}


def error(status, code, message="no"):
    return (
        status,
        f"<Response><Errors><Error><Code>{code}</Code><Message>{message}</Message></Error></Errors></Response>",
    )


class InstantAws:
    """`spoil(action, answer)` may stand in for any call. It returns a status and a body, "cut" or "hang"."""

    def __init__(self):
        self.account = "123456789012"
        self.things = {}
        self.unrelated = 0
        self.latency = 0.0
        self.calls = []
        self.heads = []
        self.first_request = None
        self.spoil = lambda action, answer: answer()
        self._made = 0
        self._matches = {}
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024))
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def stop(self):
        self._loop.call_soon_threadsafe(self._server.close)

    def add(self, prefix, cluster, created=LONG_AGO, instance=None, **tags):
        self._made += 1
        identifier = f"{prefix}-{self._made:017x}"
        owner = {f"kubernetes.io/cluster/{cluster}": "owned"} if cluster else {}
        self.things[identifier] = {"tags": owner | tags, "created": created, "instance": instance}
        return identifier

    def writes(self):
        return [action for action in self.calls if action.startswith(("Delete", "Terminate"))]

    async def _serve(self, reader, writer):
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                self.first_request = self.first_request or time.perf_counter()
                headers = dict(line.split(": ", 1) for line in head.splitlines()[1:] if line)
                body = (await reader.readexactly(int(headers.get("content-length", 0)))).decode()
                action, form = decode(head.splitlines()[0], headers, body)
                self.calls.append(action)
                if self.latency:
                    await asyncio.sleep(self.latency)
                self.heads[:] = [headers]
                answer = self.spoil(action, lambda action=action, form=form: self._answer(action, form))
                if answer == "hang":
                    await reader.read()
                if answer in ("cut", "hang"):
                    break
                payload = answer[1].encode()
                writer.write(b"HTTP/1.1 %d X\r\ncontent-length: %d\r\n\r\n%s" % (answer[0], len(payload), payload))
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        writer.close()

    def _answer(self, action, form):
        if "." in action:
            return 200, "{}"
        if action in EMPTY:
            return 200, EMPTY[action]
        inner = ""
        if action == "GetCallerIdentity":
            inner = f"<Account>{self.account}</Account>"
        elif action == "DescribeLaunchConfigurations":
            inner = self._unrelated_page(form)
        elif action in LISTS:
            return 200, f"<{action}Response>{self._page(action, form)}</{action}Response>"
        elif action == "TerminateInstances":
            for name, value in form.items():
                if name.startswith("InstanceId."):
                    self.things.pop(value, None)
        elif action == "DeleteVolume":
            if form["VolumeId"] not in self.things:
                return error(400, "InvalidVolume.NotFound")
            if self.things[form["VolumeId"]]["instance"] in self.things:
                return error(400, "VolumeInUse")
            del self.things[form["VolumeId"]]
        return 200, f"<{action}Response><{action}Result>{inner}</{action}Result></{action}Response>"

    def _select(self, action, form):
        prefix, _, id_filter = LISTS[action]
        filters = {}
        for name, value in form.items():
            if name.startswith("Filter.") and ".Value." in name:
                filters.setdefault(form[name.split(".Value.")[0] + ".Name"], []).append(value)
        found = [key for key in filters.pop(id_filter, self.things) if key.startswith(prefix) and key in self.things]
        filters.pop("instance-state-name", None)
        for name, values in filters.items():
            if name == "tag-key":
                found = [key for key in found if any(value in self.things[key]["tags"] for value in values)]
            else:
                found = [key for key in found if self.things[key]["tags"].get(name.removeprefix("tag:")) in values]
        return found

    def _page(self, action, form):
        # A token names the first page's matches, so that paging costs the fake no more than the list is long.
        query, _, start = form.get("NextToken", f"{len(self.calls)}:0").partition(":")
        found = self._matches[query] if "NextToken" in form else self._select(action, form)
        end, token = int(start) + int(form.get("MaxResults", 1000)), ""
        if end < len(found):
            self._matches[query], token = found, f"<nextToken>{query}:{end}</nextToken>"
        records = "".join(self._record(key) for key in found[int(start) : end] if key in self.things)
        return f"<{LISTS[action][1]}>{records}</{LISTS[action][1]}>{token}"

    def _record(self, key):
        thing = self.things[key]
        tags = "".join(
            f"<item><key>{escape(k)}</key><value>{escape(v)}</value></item>" for k, v in thing["tags"].items()
        )
        if key.startswith("i-"):
            made = f"<launchTime>{thing['created']}</launchTime>" if thing["created"] else ""
            state = "<instanceState><name>running</name></instanceState>"
            record = f"<instanceId>{key}</instanceId>{state}{made}<tagSet>{tags}</tagSet>"
            return f"<item><instancesSet><item>{record}</item></instancesSet></item>"
        made = f"<createTime>{thing['created']}</createTime>" if thing["created"] else ""
        held = f"<item><instanceId>{thing['instance']}</instanceId></item>" if thing["instance"] in self.things else ""
        record = f"<volumeId>{key}</volumeId><status>available</status>{made}<tagSet>{tags}</tagSet>"
        return f"<item>{record}<attachmentSet>{held}</attachmentSet></item>"

    def _unrelated_page(self, form):
        start = int(form.get("NextToken", 0))
        end = min(start + int(form.get("MaxRecords", 50)), self.unrelated)
        record = "<member><LaunchConfigurationName>other-{}</LaunchConfigurationName><UserData>{}</UserData></member>"
        records = "".join(record.format(number, "x" * 2000) for number in range(start, end))
        token = f"<NextToken>{end}</NextToken>" if end < self.unrelated else ""
        return f"<LaunchConfigurations>{records}</LaunchConfigurations>{token}"
