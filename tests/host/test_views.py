"""Each output format, with a name that tries to be markup."""

import contextlib
import hashlib
import html.parser
import json
import os
import pty
import re
import shutil
import subprocess
import termios
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
import yaml
from locations import BINARY, ROOT
from words import NAME, RUN

HOSTILE = '<script>alert(1)</script>|"];x\\N &lt; [a](b) @team'


@pytest.fixture
def chain(cloud):
    instance = cloud.add("i", NAME, Name=HOSTILE)
    return instance, cloud.add("vol", NAME, instance=instance)


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


def test_the_table_is_headed_by_account_and_region(khost, cloud, chain):
    lines = khost(*RUN).stdout.splitlines()
    assert lines[0] == f"Cluster {NAME}, account {cloud.account}, region eu-west-1"
    assert [line.split()[0] for line in lines if "=owned" in line] == ["volume", "instance"]


def test_yaml_says_what_json_says(khost, chain):
    assert yaml.safe_load(khost(*RUN, "-o", "YAML").stdout) == khost(*RUN, "-o", "json").json()


def test_graphviz_draws_the_edge_and_the_name_as_text(khost, chain):
    if not shutil.which("dot") and os.environ.get("CI") != "true":
        pytest.skip("Graphviz is not installed")
    source = khost(*RUN, "-o", "dot").stdout
    drawing = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg"], input=source, text=True))
    assert HOSTILE in drawing.itertext()
    assert [element.get("class") for element in drawing.iter()].count("edge") == 1


def test_markdown_keeps_its_cells(khost, chain):
    [row] = [line for line in khost(*RUN, "-o", "markdown").stdout.splitlines() if line.startswith("| instance")]
    assert r'\<script\>alert(1)\</script\>\|"\];x\\N \&lt; \[a\](b) \@team' in row
    assert "Deleted 2 resources" in khost(*RUN, "--yes", "-o", "markdown").stdout


def test_the_page_is_self_contained_and_gains_a_timeline(khost, chain):
    path = khost.home / "page.html"
    khost(*RUN, "--report", path)
    page = Page(path)
    assert HOSTILE in page.text and "Timeline" not in page.text
    assert not any(tag in ("script", "link", "img") for tag, _ in page.elements)
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in page.elements)

    result = khost(*RUN, "--yes", "--report", path, "-o", "json").json()
    assert result["criticalPath"] == [f"instance/{chain[0]}", f"volume/{chain[1]}"]
    classes = [attributes.get("class") for _, attributes in Page(path).elements]
    assert "edge critical" in classes and "lane deleted critical" in classes and "lane axis" in classes
    said = " ".join(Page(path).text)
    assert "Data: 1 volume" in said and re.search(r"Written \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC", said)


def test_the_page_s_filter_works_in_a_browser(khost, cloud, chain):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not installed")
    khost(*RUN, "--report", "page.html")
    # The frame is of the same origin, so that its page can be typed into while its own policy still holds.
    (khost.home / "test.html").write_text("""<iframe src="page.html" onload="
        const page = this.contentDocument, filter = page.querySelector('input[type=search]');
        const shown = typed => {
            filter.value = typed;
            filter.dispatchEvent(new Event('input'));
            return [...page.querySelectorAll('tbody tr')].filter(row => row.offsetHeight).length;
        };
        document.title = ['', 'VOL-0 owned', 'zebra', ''].map(shown)"></iframe>""")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    words = [browser, "--headless", "--no-first-run", *(f"--disable-{part}" for part in quiet)]
    words += ["--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files"]
    words += [f"--user-data-dir={khost.home / 'browser'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    page = subprocess.check_output([*words, "--dump-dom", (khost.home / "test.html").as_uri()], text=True, timeout=600)
    assert "<title>2,1,0,2</title>" in page


@pytest.mark.parametrize("output", ["table", "markdown", "dot", "html"])
def test_every_format_says_what_would_be_lost(khost, cloud, output):
    made = (datetime.now(UTC) - timedelta(days=3, hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    claim = {"kubernetes.io/created-for/pvc/namespace": "shop", "kubernetes.io/created-for/pvc/name": "postgres-0"}
    cloud.add("vol", NAME, created=made, **claim)
    cloud.add("vol", NAME)
    cloud.add("i", NAME)

    def sized(action, answer):
        status, body = answer()
        return status, body.replace("</volumeId>", "</volumeId><size>20</size>")

    cloud.spoil = sized
    shown = khost(*RUN, "--report", "page.html", "-o", output.replace("html", "json")).stdout
    if output == "html":
        shown = "".join(Page(khost.home / "page.html").text)
    shown = shown.replace("\\:", ":")
    assert "3d" in shown and "20 GiB, claim shop/postgres-0" in shown
    assert shown.index("Data: 2 volumes (40 GiB).") < shown.index("Besides: 1 instance.")


@pytest.mark.parametrize("output", ["table", "markdown", "dot", "html"])
def test_no_format_cuts_off_what_a_deletion_names(khost, cloud, output):
    for _ in range(1010):
        cloud.add("vol", NAME)
    plan = khost(*RUN, "-o", "json").json()
    plan["resources"][-1] |= {"alsoNames": ["x" * 3000 + "END", "vol-precious"], "countsAs": 3}
    del plan["digest"]
    plan["digest"] = hashlib.sha256(json.dumps(plan, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    (khost.home / "plan.json").write_text(json.dumps(plan))
    shown = khost("run", "--plan", "plan.json", "--report", "page.html", "-o", output.replace("html", "json")).stdout
    if output == "html":
        shown = "".join(Page(khost.home / "page.html").text)
    assert "x" * 3000 + "END" in shown and "vol-precious" in shown


def test_a_terminal_gets_whole_ids_within_its_width_and_long_runs_folded(khost, cloud):
    instances = [cloud.add("i", NAME, Name=f"nodes-eu-west-1a.{NAME}") for _ in range(40)]
    claims = [cloud.add("vol", NAME, **{"kubernetes.io/created-for/pvc/name": f"data-{n}"}) for n in range(14)]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 60))
    with subprocess.Popen([BINARY, *RUN], env=khost.env, cwd=khost.home, stdout=terminal) as child:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while part := os.read(screen, 65536):
                shown += part
    lines = shown.decode().splitlines()
    assert child.returncode == 0 and max(map(len, lines)) <= 60
    words = " ".join(lines).split()
    assert set(claims) <= set(words) and len(set(instances) & set(words)) == 5
    assert "and 35 more" in " ".join(words) and lines[-1].endswith("delete.")


def test_a_result_tells_deleted_from_already_gone_and_says_what_was_checked(khost, cloud, chain):
    khost(*RUN, "--out", "plan.json")
    del cloud.things[chain[0]]
    shown = khost("run", "--plan", "plan.json", "--yes").stdout
    assert re.search(r"Deleted 1 resource in .* \(1 already gone\)\. Verified", shown)
    assert "Checked: each deleted resource by its id, and a listing of every kind known to aws." in shown
    result = khost("run", "--plan", "plan.json", "--yes", "-o", "json").json()
    assert (result["deleted"], result["alreadyGone"]) == (0, 2)


def test_progress_is_plain_in_a_pipe_and_live_on_a_terminal(khost, cloud, chain):
    said = khost(*RUN, "--yes").stderr
    assert f"deleted volume/{chain[1]}" in said and "\x1b" not in said

    cloud.add("i", NAME)
    screen, terminal = pty.openpty()
    env = khost.env | {"TERM": "xterm"}
    subprocess.run([BINARY, *RUN, "--yes"], env=env, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 65536).decode()
    assert "0/1" in shown and "\x1b[" in shown


def test_the_command_reference_is_current(khost):
    current = khost("generate", "markdown").stdout
    assert (ROOT / "docs/commands.md").read_text() == current, "run: khost generate markdown > docs/commands.md"


@pytest.mark.parametrize("what", ["bash", "zsh", "fish", "man"])
def test_completions_and_the_man_page_know_the_flags(khost, what):
    flags = set(re.findall(r"--([a-z][a-z-]+)", khost("run", "--help").stdout + khost("sweep", "--help").stdout))
    generated = khost("generate", what).stdout.replace("\\-", "-")
    assert len(flags) > 20 and [flag for flag in flags if flag not in generated] == []
