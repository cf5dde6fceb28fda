"""Reads the manual's Markdown, and does what its code blocks say.

How a block is run depends on its page and its language.

- The tutorial and the how-to pages are followed from top to bottom, in an empty folder. Each `sh` block is
  typed into a shell. Any other block is a file, and the paragraph before it must end with "Save this as
  `NAME`:" or "Add this to `NAME`:".
- On other pages, `yaml` is merged onto a tiny study, and `sh`, `latex`, `python` and `snakemake` run beside
  one. A `latex` block is a whole document. stand_ins.py makes up the files and variables that blocks name.
- `text` is output, and is not run.

`python tests/docs/manual.py FOLDER` follows the tutorial with the benchmap that this Python has. .ci/wheel
does so without pytest, so this file imports nothing from the tests.
"""

import ast
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from markdown_it import MarkdownIt

import benchmap
from benchmap.runner.watch import WAITING

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
TUTORIAL = ROOT / "docs/tutorial.md"
HOW_TOS = sorted(ROOT.glob("docs/how-to/*.md"))
PAGES = [
    ROOT / "README.md",
    ROOT / "results/README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("examples/**/README.md")),
]
REFERENCE_PAGES = [page for page in PAGES if page not in (TUTORIAL, *HOW_TOS)]

# The only commands that are not run as they stand, and what is run in their place.
NOT_RUN = {
    # It installs, or runs these very tests. .ci/run does both for real.
    r"make\b(.*)": rf"make --dry-run --directory {shlex.quote(str(ROOT))} \1",
    # There is no clone in the folder, and the environment is on PATH already.
    r"source \.venv/bin/activate": "command -v benchmap",
    # It needs a cluster. benchmarks/slurm.py submits jobs to a real one.
    r"benchmap run .*--profile slurm.*": r"\g<0> --dry-run",
    # Its first step installs from the network, so it is handed this environment as installed.
    r"sh (\S+)/verify\.sh": (
        rf"mkdir \1/.venv; touch \1/.venv/installed; ln -s {shlex.quote(str(BIN))} \1/.venv/bin; \g<0>"
    ),
}
LATEX_TOOLS = ("pdflatex", "bibtex", "pdftotext")
_FILE = re.compile(r"(Save this as|Add this to) `([^`]+)`:$")
_SECONDS = 900


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    lead: str
    """The paragraph or heading before it."""

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def opens_results(self):
        return self.language == "python" and "benchmap.load(" in self.text

    @property
    def commands(self):
        lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in self.text.replace("\\\n", "").split("\n"))
        return [line for line in lines if line]


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def spans(page):
    """Yield the links, images, inline code and text of a page."""
    for token in tokens(page):
        yield from token.children or []


def blocks(pages, *languages):
    """Return the code blocks in these languages, or else all of them."""
    found = []
    for page in pages:
        lead = ""
        for token in tokens(page):
            if token.type in ("fence", "code_block"):
                found.append(Block(page, token.map[0] + 1, token.info.strip(), token.content, lead))
                lead = ""
            elif token.type == "inline":
                lead = " ".join(token.content.split())
    return [block for block in found if not languages or block.language in languages]


def execute(text, place, names):
    """Run Python as a notebook does. An expression that a reader would look at must show something."""
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.Expr):
            value = eval(compile(ast.Expression(statement.value), str(place), "eval"), names)
            is_empty = value.empty if isinstance(value, pd.DataFrame | pd.Series) else value is None
            assert not is_empty or ast.unparse(statement).startswith("print("), ast.unparse(statement)
        else:
            exec(compile(ast.Module([statement], []), str(place), "exec"), names)


class Terminal:
    """A shell that remembers its folder. A command that fails raises AssertionError."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def follow(self, page):
        """Do what a page says, and return what its commands printed."""
        printed = []
        for block in blocks([page]):
            if block.language == "sh":
                printed.append(self.type(block))
            elif block.language != "text":
                told = _FILE.search(block.lead)
                assert told, f"{block}: the paragraph before it does not say which file it goes into."
                path = self.folder / told[2]
                before = path.read_text(encoding="utf-8") if told[1] == "Add this to" else ""
                path.write_text(before + block.text, encoding="utf-8")
        return " ".join(printed)

    def type(self, block):
        return " ".join(self.run(_runnable(command), block) for command in block.commands)

    def run(self, command, place=""):
        """Return what the command prints, with each run of white space as one space."""
        with (
            tempfile.NamedTemporaryFile("r", encoding="utf-8") as where,
            subprocess.Popen(
                ["bash", "-eo", "pipefail", "-c", f"trap 'pwd >\"$0\"' EXIT; {command}", where.name],
                cwd=self.folder,
                env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
                # A job that a script starts in the background would ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as shell,
        ):
            printed = _until_it_ends(shell)
            assert shell.returncode == 0, f"{place}: `{command}` failed.\n{printed[-3000:]}"
            self.folder = Path(where.read().removesuffix("\n"))
        return " ".join(printed.split())

    def text_of(self, document):
        """Return the text of a compiled document, whose references must all be defined."""
        log = (self.folder / f"{document}.log").read_text(errors="replace")
        faults = re.findall(r".*(?:undefined references|(?:Reference|Citation) .* undefined|multiply).*", log)
        assert not faults, faults
        return self.run(f"pdftotext {document}.pdf -")


def _runnable(command):
    for pattern, instead in NOT_RUN.items():
        if match := re.fullmatch(pattern, command):
            return match.expand(instead)
    return command


def _until_it_ends(shell):
    """Return what the shell prints. Press Ctrl-C once `--watch` has finished its first run."""
    limit = threading.Timer(_SECONDS, os.killpg, [shell.pid, signal.SIGKILL])
    limit.start()
    lines = []
    try:
        for line in shell.stdout:
            lines.append(line)
            if line.startswith(WAITING):
                os.killpg(shell.pid, signal.SIGINT)
        shell.wait()
    finally:
        limit.cancel()
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGKILL)
    return "".join(lines)


def follow_the_tutorial(folder):
    """Follow the tutorial, and check what it promises."""
    terminal = Terminal(folder)
    printed = terminal.follow(TUTORIAL)
    results = benchmap.load(terminal.folder / "results")
    assert set(results.scores["status"]) == {"ok"} and results.scores["dataset"].nunique() == 12
    assert "Ours is not shown to beat" in printed, printed
    assert set(results.audit["variants"]) == {2} and (terminal.folder / "config.ledger.csv").exists()
    assert results.audit.set_index("method").loc["edm", "datasets"] == 5
    fitted = results.table("ablations/untuned/evaluate/timings").query("not cached")
    assert set(fitted["learner"]) <= {"mine"}

    paper = terminal.text_of("paper")
    rank = results.ranks.query("pool == 'real' and learner == 'mine'")["mean_rank"].item()
    for words in (f"mean rank of {rank:.2f}", "1 Experiments", "untuned", "haberman", "References"):
        assert words in paper, f"The PDF lacks `{words}`: {paper}"


if __name__ == "__main__":
    follow_the_tutorial(sys.argv[1])
