"""Someone who types the commands of a page into one shell, in order."""

import contextlib
import functools
import os
import select
import shutil
import signal
import subprocess
from dataclasses import dataclass

import pytest
from locations import BINARY
from manual_pages import PAGES

BASH = shutil.which("bash")
# The manual's only commands that no test runs, and why.
NOT_RUN = {
    "scripts/demo": "builds khost in another profile; tests/aws/test_demo.py runs the demo itself",
    "scripts/test": "is what runs these tests",
    "scripts/setup": "has built the program under test",
    "cargo test -p khost-aws": "scripts/test runs these tests",
    "cargo test -p khost-engine": "scripts/test runs these tests",
    "scripts/lint": "checks the source, for minutes",
    "scripts/try aws": "builds khost in another profile",
    "scripts/dist": "builds khost in another profile",
    "just dist": "builds khost in another profile",
    "just bench": "measures for many minutes",
    "cargo install --locked --path host": "builds khost again, from nothing",
    "rustup target add wasm32-wasip2": "downloads, and changes the developer's toolchain",
}
# Each page and heading whose commands a test follows.
FOLLOWED = set()


@dataclass
class Step:
    stdout: str
    stderr: str
    shown: str = ""
    gone: frozenset = frozenset()
    made: frozenset = frozenset()


class Reader:
    def __init__(self, khost, scratch):
        self.khost, self.scratch = khost, scratch
        self.waiting = []
        # What to type in place of the page's examples, such as an id.
        self.real = {}
        # Lists the account without khost.
        self.inventory = frozenset
        self._shell, self._typed = None, 0

    def open(self, command=f"exec {BASH} --norc", cwd=None):
        """Starts the shell, with `khost.env` as it is by now, and returns its output."""
        self.close()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        place = {"env": self.khost.env, "cwd": cwd or self.khost.home, "start_new_session": True}
        self._shell = subprocess.Popen([BASH, "-c", command], **pipes, **place)
        self._shell.stdin.write(f"set -o pipefail; PATH='{BINARY.resolve().parent}':$PATH; echo ready\n".encode())
        return "".join(iter(self._line, "ready\n"))

    def close(self):
        """Also ends what a command left in the background."""
        if self._shell:
            with self._shell as shell:
                shell.stdin.close()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    shell.wait(10)
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
            self._shell = None

    def _line(self):
        assert select.select([self._shell.stdout], [], [], 900)[0], "the shell does not answer"
        line = self._shell.stdout.readline().decode()
        assert line, "the shell has ended"
        return line

    def type(self, text, status=0, answer=""):
        """Runs any command, and checks its exit status."""
        if not self._shell:
            self.open()
        self._typed += 1
        given, out, err = (self.scratch / f"{self._typed}.{name}" for name in ("in", "out", "err"))
        given.write_text(f"{answer}\n")
        self._shell.stdin.write(f"{{ {text}\n}} <'{given}' >'{out}' 2>'{err}'; echo $?\n".encode())
        ended, step = int(self._line()), Step(out.read_text(), err.read_text())
        assert ended == status, f"{text}\n{step.stdout}{step.stderr}"
        return step

    def run(self, status=0, answer=""):
        """Runs the page's next command. Without --yes or --confirm, it must change nothing in the account."""
        command, before = self.waiting.pop(0), self.inventory()
        text = command.text
        for example, real in self.real.items():
            text = text.replace(example, real)
        step, after = self.type(text, status, answer), self.inventory()
        step.shown, step.gone, step.made = command.shown, before - after, after - before
        assert before == after or {"--yes", "--confirm"} & set(text.split()), text
        return step


@pytest.fixture
def reader(khost, tmp_path_factory):
    someone = Reader(khost, tmp_path_factory.mktemp("shell"))
    yield someone
    someone.close()


def follows(page, *headings):
    """Gives the test's `reader` the commands under these headings. The test fails unless it runs them all."""
    FOLLOWED.update((page, heading) for heading in headings)

    def decorate(test):
        @functools.wraps(test)
        def following(reader, **fixtures):
            commands = [command for heading in headings for command in PAGES[page].commands[heading]]
            reader.waiting += [command for command in commands if command.text not in NOT_RUN]
            test(reader=reader, **fixtures)
            assert reader.waiting == []

        return following

    return decorate
