import resource
import signal
import subprocess

from locations import BINARY

NAME = "dev.example.com"
AREA = ("--plugin", "aws", "--region", "eu-west-1")
PLAIN_RUN = ("run", *AREA, "--cluster", NAME)
# Most tests use volumes to stand for any resource.
RUN = (*PLAIN_RUN, "--delete-data")
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def by_id(result):
    return {resource["id"]: resource for resource in result.json()["resources"]}


def statuses(result):
    return {key: resource["status"] for key, resource in by_id(result).items()}


def limited(khost, limit, size, *words):
    """Runs under a resource limit. With SIGXFSZ ignored, a limit on file size looks like a full disk."""

    def prepare():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (size, size))

    options = {"env": khost.env, "cwd": khost.home, "capture_output": True, "text": True, "timeout": 600}
    return subprocess.run([BINARY, *words], preexec_fn=prepare, check=False, **options)
