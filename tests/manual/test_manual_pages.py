"""No command escapes the tests, and no link, flag or setting is stale."""

import importlib
import re
import shlex
from pathlib import Path

import pytest
from manual_pages import PAGES, SHELLS
from manual_reader import FOLLOWED, NOT_RUN
from moto_cloud import REGION, aws, moto_server  # noqa: F401

# ruff: noqa: F811
GENERATED = "docs/commands.md"
SPANS = {span for name, page in PAGES.items() if name != GENERATED for span in page.spans}
SUBCOMMANDS = {span for span in PAGES[GENERATED].spans if re.fullmatch("khost( [a-z]+)*", span)}
# Commands inside a sentence, each with a part of what it prints.
IN_SENTENCES = {
    "khost apply --schema": '"dns-record"',
    "khost plugin export aws": "aws.wasm",
    "khost plugin inspect azure": "disk",
    "khost plugin policy aws": "ec2:DeleteVpc",
    "khost plugin policy aws-converge": "iam:PassRole",
    "khost plugin policy aws --for delete": "ec2:DeleteVpc",
    "khost plugin policy azure": "AssignableScopes",
    "khost plugin policy gce": "serviceusage.services.use",
    "khost plugin policy openstack --for delete": "DELETE",
}
OTHER_TOOLS_FLAGS = {
    "cargo": "--features --git --no-default-features --path --release",
    "kOps": "--count --external --interval --wait",
    "controllers": "--k8s-tag-cluster-id --txt-prefix --txt-suffix",
}


@pytest.mark.parametrize("name", PAGES)
def test_every_block_says_what_it_is(name):
    """A command could hide in one that does not."""
    for block in PAGES[name].blocks:
        assert block.info in SHELLS | {"text", "toml", "yaml", "json", "rust"}, block.content
        assert block.info in SHELLS or not re.search(r"^\s*(\$ )?khost ", block.content, re.MULTILINE), block.content


def test_every_command_is_run_or_has_a_reason():
    for module in Path(__file__).parent.glob("test_manual_*.py"):
        importlib.import_module(module.stem)
    sections = {
        (name, heading): {command.text for command in commands}
        for name, page in PAGES.items()
        for heading, commands in page.commands.items()
    }
    assert {section for section, commands in sections.items() if commands - NOT_RUN.keys()} == FOLLOWED

    in_sentences = {span for span in SPANS if re.match(r"(khost|just|cargo|rustup) |scripts/", span)} - SUBCOMMANDS
    assert in_sentences - NOT_RUN.keys() == IN_SENTENCES.keys()
    assert NOT_RUN.keys() <= in_sentences.union(*sections.values())


@pytest.mark.parametrize("command", IN_SENTENCES)
def test_a_command_in_a_sentence_works(khost, command):
    done = khost(*shlex.split(command)[1:])
    assert IN_SENTENCES[command] in done.stdout + done.stderr


def test_every_flag_in_a_sentence_exists(khost):
    def flags(text):
        return set(re.findall(r"--[a-z][a-z0-9-]*", text))

    reference = khost("generate", "markdown").stdout
    known = flags(reference) | {f"--{alias}" for alias in re.findall(r"alias: `(\w+)`", reference)}
    written = flags(" ".join(span for span in SPANS if span.startswith("--")))
    assert written - known == flags(" ".join(OTHER_TOOLS_FLAGS.values()))


@pytest.mark.parametrize("cloud", ["aws", "gce", "openstack", "hetzner", "spotinst"])
def test_a_clouds_page_names_every_kind(khost, cloud):
    kinds = {kind["name"] for kind in khost("plugin", "inspect", cloud, "-o", "json").json()["kinds"]}
    assert kinds and kinds <= set(PAGES[f"docs/{cloud}.md"].spans)


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    by_path = {page.path: page for page in PAGES.values()}
    page = PAGES[name]
    for link in (link for link in page.links if not link.startswith("https://")):
        file, _, anchor = link.partition("#")
        target = (page.path.parent / file).resolve() if file else page.path
        assert target.exists(), link
        assert not anchor or anchor in by_path[target].anchors, link


def test_the_readme_leads_to_every_page():
    assert PAGES.keys() - set(PAGES["README.md"].links) == {"README.md"}


def test_every_example_of_settings_loads(khost, aws):
    examples = PAGES["docs/configuration.md"].written_in("toml")
    assert examples
    for example in examples:
        (khost.home / "example.toml").write_text(example)
        plan = khost("--config", "example.toml", "run", "--plugin", "aws", "--cluster", "shop", "--region", REGION)
        assert "example.toml" in plan.stdout
