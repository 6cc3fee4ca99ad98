"""Every page of the manual, with its commands, blocks and links."""

import re
from dataclasses import dataclass

from locations import ROOT
from markdown_it import MarkdownIt

SHELLS = {"sh", "console"}


@dataclass
class Command:
    text: str
    shown: str = ""


def commands_of(block):
    """In a `console` block, each command is followed by what it prints."""
    content = block.content.replace("\\\n", "")
    if block.info == "console":
        before, *steps = re.split(r"^\$ ", content, flags=re.MULTILINE)
        assert not before, f"output with no command: {before}"
        return [Command(*step.split("\n", 1)) for step in steps]
    lines = (re.sub(r"(^|\s+)# .*", "", line) for line in content.splitlines())
    return [Command(line) for line in lines if line.strip()]


class Page:
    def __init__(self, path):
        self.path = path
        self.blocks, self.spans, self.links, self.anchors = [], [], [], set()
        self.commands = {}  # by heading
        heading, starts_heading = None, False
        for token in MarkdownIt().enable("table").parse(path.read_text()):
            parts = token.children or []
            if starts_heading:
                heading = "".join(part.content for part in parts)
                self.anchors.add(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
            starts_heading = token.type == "heading_open"
            if token.type in ("fence", "code_block", "html_block"):
                self.blocks.append(token)
            if token.type == "fence" and token.info in SHELLS:
                self.commands.setdefault(heading, []).extend(commands_of(token))
            self.spans += [part.content for part in parts if part.type == "code_inline"]
            self.links += [part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs]

    def written_in(self, language):
        return [block.content for block in self.blocks if block.info == language]


PATHS = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *(ROOT / "examples").rglob("*.md")]
PAGES = {path.relative_to(ROOT).as_posix(): Page(path) for path in sorted(PATHS)}
