#!/usr/bin/env python3
"""A --notify-command that posts a sweep's notice to the Slack incoming webhook in SLACK_WEBHOOK_URL."""

import html
import json
import os
import sys
import time
import urllib.error
import urllib.request
from collections import Counter
from typing import Any

# Slack refuses a longer section.
LONGEST_TEXT = 3000


def paragraphs(notice: dict[str, Any]) -> list[str]:
    kinds = Counter(resource["kind"] for resource in notice["resources"])
    data = [resource["name"] or resource["id"] for resource in notice["resources"] if resource["data"]]
    place = " ".join(filter(None, [notice["provider"], notice["account"], notice["region"]]))
    lines = [
        f"khost will delete from the cluster {notice['cluster']} in {place} after {notice['deleteAfter']}.",
        f"Owner: {notice['owner'] or 'unknown'}",
        "What goes: " + ", ".join(f"{number} {kind}" for kind, number in sorted(kinds.items())),
    ]
    if data:
        lines.append("Data that will be lost: " + ", ".join(data))
    if not notice["keepCommand"]:
        return [*lines, "Nothing of it takes a tag. To keep it, ask for it to be left out of the sweep."]
    return [*lines, f"To keep it through {notice['keepUntil']}, run this in that account:", notice["keepCommand"]]


def message(notice: dict[str, Any]) -> dict[str, Any]:
    """Anyone can write a tag, so all is plain text: a name such as <!channel> calls nobody and links nowhere."""
    escaped = [html.escape(text, quote=False)[:LONGEST_TEXT] for text in paragraphs(notice)]
    texts = [{"type": "plain_text", "text": text, "emoji": False} for text in escaped]
    return {"text": "khost will delete a cluster", "blocks": [{"type": "section", "text": text} for text in texts]}


def main() -> None:
    url = os.environ.get("SLACK_WEBHOOK_URL") or sys.exit("slack.py: set SLACK_WEBHOOK_URL")
    body = json.dumps(message(json.load(sys.stdin.buffer))).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    for tries_left in (2, 1, 0):
        try:
            urllib.request.urlopen(request, timeout=5).close()
            return
        except OSError as error:
            # A webhook takes about one message a second.
            if not (isinstance(error, urllib.error.HTTPError) and error.code == 429 and tries_left):
                sys.exit(f"slack.py: {error}")
            time.sleep(min(float(error.headers.get("Retry-After", 1)), 5))


if __name__ == "__main__":
    main()
