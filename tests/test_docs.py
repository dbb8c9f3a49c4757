"""The manual's examples run, and its links lead somewhere.

A page's `python` blocks are one program, and each `$ fsmgen` line of a `console` block must
succeed. A block that opens with a file's name as a comment is saved as that file instead.
"""

import re
import shlex
import shutil
import sys
import types

import pytest

from tests.support import ROOT, run_cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
FILE_NAME = re.compile(r"(?:#|//) ([\w-]+\.\w+)\n")


def run_page(page, folder, monkeypatch):
    for name in ("examples", "boards"):
        shutil.copytree(ROOT / name, folder / name)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setitem(sys.modules, "page", program := types.ModuleType("page"))
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if named := FILE_NAME.match(body):
            (folder / named[1]).write_text(body, "utf-8")
        elif language == "python":
            placed = "\n" * text.count("\n", 0, block.start(2)) + body
            exec(compile(placed, str(page), "exec"), vars(program))
        elif language == "console":
            for line in re.findall(r"(?m)^\$ fsmgen (.*)$", body.replace("\\\n", "")):
                result = run_cli(*shlex.split(line, comments=True))
                assert result.exit_code == 0, f"fsmgen {line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "block", ["```console\n$ fsmgen emit missing.py\n```\n", "```python\nassert 1 == 2\n```\n"]
)
def test_a_wrong_example_is_noticed(block, tmp_path, monkeypatch):
    (page := tmp_path / "page.md").write_text(block)
    with pytest.raises(AssertionError):
        run_page(page, tmp_path, monkeypatch)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
