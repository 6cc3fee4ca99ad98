"""Listing an organisation at 150 ms a call. Each account has two clusters, of five machines and five volumes each."""

import asyncio
import functools
import json
import re

from instant_aws import InstantAws, decode
from locations import BINARY

LATENCY = 0.15
LIST = ("clusters", "--plugin", "aws", "--region", "eu-west-1", "--role", "janitor", "-o", "json")
# The most that AWS gives at once.
PAGE = 20
KEYS = (
    "<AssumeRoleResponse><AccessKeyId>{}</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>"
    "<SessionToken>session-token</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></AssumeRoleResponse>"
)


class InstantOrganisation(InstantAws):
    """An account's access key is its id. All hold the same, so that each answer is made only once."""

    def __init__(self, size):
        super().__init__()
        self.accounts = [str(100_000_000_000 + number) for number in range(size)]
        self._common = functools.cache(self._common)
        for name in ("a.example.com", "b.example.com") * 5:
            self.add("vol", name, instance=self.add("i", name))

    async def _serve(self, reader, writer):
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                length, target = re.search(r"content-length: (\d+)", head), re.search(r"x-amz-target: (\S+)", head)
                body = (await reader.readexactly(int(length[1]))).decode() if length else ""
                self.calls.append(None)
                await asyncio.sleep(LATENCY)
                if "GetCallerIdentity" in body:
                    payload = f"<Identity><Account>{re.search('Credential=([^/]+)', head)[1]}</Account></Identity>"
                else:
                    payload = self._common(head.partition("\r")[0], target and target[1], body)
                writer.write(f"HTTP/1.1 200 OK\r\ncontent-length: {len(payload)}\r\n\r\n{payload}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def _common(self, line, target, body):
        action, form = decode(line, {"x-amz-target": target}, body)
        if action == "AssumeRole":
            return KEYS.format(form["RoleArn"].split(":")[4])
        if not action.endswith(".ListAccounts"):
            return self._answer(action, form)[1]
        end = int(form.get("NextToken", 0)) + PAGE
        accounts = [{"Id": account, "State": "ACTIVE"} for account in self.accounts[end - PAGE : end]]
        return json.dumps({"Accounts": accounts, "NextToken": str(end) if end < len(self.accounts) else None})


def many_accounts(khost, measure):
    for size in (40, 400):
        cloud = InstantOrganisation(size)
        khost.env["AWS_ENDPOINT_URL"] = cloud.url
        seconds, cpu, megabytes = measure(khost, BINARY, *LIST, "--org")
        print(f"list {size} accounts: {seconds:.1f} s, {cpu:.1f} CPU s, {megabytes:.0f} MB, {len(cloud.calls)} calls")
        if size == 40:
            assert len(khost(*LIST, "--org").json()["clusters"]) == 2 * size
            apart = sum(measure(khost, BINARY, *LIST, "--account", account)[0] for account in cloud.accounts)
            print(f"the same one by one: {apart:.1f} s, which is {apart / seconds:.1f} times as long")
        cloud.stop()
