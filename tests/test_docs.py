"""The code in the README and the manual runs, and prints what the page says.

Each page runs from top to bottom in a folder that holds the example models, beside a server that
holds them too. `python` blocks share one namespace, and are doctests if they have `>>>`. In a
`console` block each `$` line runs in the shell, and `...` stands for any output. Other blocks, and
those right after `<!-- not run -->`, are left alone.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

from beliefd_server.examples import FOLDER
from tests.servers import Server, free_port

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = sorted((ROOT / "examples").glob("*.py"))
MATCHING = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FIRST_RUN_NOTE = re.compile(r"note: the first run compiles.*\n")
COMMAND_AND_OUTPUT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str
    line: int


def blocks_of(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [
        Block(token.info, token.content, token.map[0] + 1)
        for before, token in zip([None, *tokens], tokens, strict=False)
        if token.type == "fence"
        and token.info in ("python", "console")
        and not (before and "<!-- not run -->" in before.content)
    ]


@pytest.fixture
def addresses(tmp_path, monkeypatch):
    """A reader's situation: a folder with the examples, a fresh server, and `beliefd` at hand."""
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    http = f"127.0.0.1:{free_port()}"
    with Server("--examples", "--http-listen", http) as server:
        monkeypatch.setenv("BELIEFD_ADDRESS", server.address)
        yield {"50051": server.address, "50080": http}


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, addresses):
    namespace = {"__name__": "__main__"}
    for block in blocks_of(page):
        code = re.sub(
            r"(localhost|127\.0\.0\.1):(50051|50080)", lambda it: addresses[it[2]], block.code
        )
        if block.language == "console":
            run_commands(code, f"{page.name}, after line {block.line}")
        elif code.startswith(">>>") or "\n>>>" in code:
            run_session(code, namespace, page, block.line)
        else:
            exec(compile("\n" * block.line + code, page, "exec"), namespace)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_an_example_script_runs(script, tmp_path, shared_server):
    env = os.environ | {"BELIEFD_ADDRESS": shared_server.address}
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, env=env)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    tokens = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    targets = {token.attrs.get("href") or token.attrs.get("src") or "" for token in inline}
    assert not [target for target in targets if ":" not in target and is_broken(target, page)]


def is_broken(link, page):
    path, _, anchor = link.partition("#")
    file = page.parent / path if path else page
    return not file.exists() or (anchor and anchor not in anchors_of(file))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    headings = [text.content for tag, text in pairwise(tokens) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_commands(code, place):
    steps = COMMAND_AND_OUTPUT.findall(code)
    assert steps, f"{place}: a console block needs a $ line"
    for command, expected in steps:
        done = subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )
        report = f"{place}: `{command}` exited with {done.returncode} and printed\n{done.stdout}"
        assert (done.returncode != 0) == ("error: " in expected), report
        printed = FIRST_RUN_NOTE.sub("", done.stdout)
        assert doctest.OutputChecker().check_output(expected, printed, MATCHING), report


def run_session(code, namespace, page, line):
    session = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), line)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=MATCHING)
    outcome = runner.run(session, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)
    namespace.update(session.globs)
