"""Ways to sweep with a ledger, and to read and age one."""

import json
from datetime import datetime, timedelta

AREA = "--plugin", "aws", "--region", "eu-west-1"
LEDGER = "--older-than", "6h", "--match", "*", "--ledger", "ledger.jsonl", "-o", "json"
GRACE = "--grace", "3d", "--notify-command", "/bin/cat >> notices.jsonl"


def sweep(khost, *flags, area=AREA, status=0):
    """Each cluster's row, by name."""
    usual = LEDGER[2:] if "--older-than" in flags else LEDGER
    return {row["name"]: row for row in khost("sweep", *area, *usual, *flags, status=status).json()["clusters"]}


def warn(khost, *flags, **options):
    return sweep(khost, *GRACE, "--delete-data", "--yes", *flags, **options)


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def lines(khost, event=None):
    return [line for line in read(khost.home / "ledger.jsonl") if event in (None, line["event"])]


def notices(khost):
    return read(khost.home / "notices.jsonl")


def let_pass(khost, ledger="ledger.jsonl", **span):
    def earlier(line):
        return line | {"time": (datetime.fromisoformat(line["time"]) - timedelta(**span)).isoformat()}

    path = khost.home / ledger
    path.write_text("".join(json.dumps(earlier(line)) + "\n" for line in read(path)))
