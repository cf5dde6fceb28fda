"""The shell, LaTeX, Python and Snakemake blocks of the reference pages."""

import ast
import re

import pytest

import benchmap
from docs import manual, stand_ins

LANGUAGES = {"yaml", "sh", "latex", "python", "snakemake", "text"}
BLOCKS = manual.blocks(manual.REFERENCE_PAGES)
SHELL = [block for block in BLOCKS if block.language == "sh"]
PYTHON = [block for block in BLOCKS if block.language == "python"]
METRICS = [block for block in PYTHON if re.match(r"def \w+\(y_true", block.text)]
SCRIPTS = [block for block in PYTHON if block not in METRICS and not block.opens_results]
"""test_configs.py runs the blocks that open results, beside a study that has generated datasets."""


def test_every_block_is_in_a_language_that_is_run():
    assert [str(block) for block in BLOCKS if block.language not in LANGUAGES] == []


@pytest.mark.parametrize("pattern", manual.NOT_RUN)
def test_each_command_that_is_excused_is_in_the_manual(pattern):
    commands = [command for block in manual.blocks(manual.PAGES, "sh") for command in block.commands]
    assert any(re.fullmatch(pattern, command) for command in commands)


def page_of_scripts(page):
    starts_snakemake = any("benchmap.run(" in block.text for block in SCRIPTS if block.page == page)
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] * starts_snakemake)


@pytest.mark.parametrize("page", [*map(page_of_scripts, sorted({block.page for block in SCRIPTS}))])
def test_a_pages_python_runs_and_prints_what_the_page_shows(page, project, capsys):
    names, on_page = stand_ins.variables(), manual.blocks([page])
    for block, following in zip(on_page, [*on_page[1:], None], strict=True):
        if block in SCRIPTS:
            manual.execute(block.text, block, names)
            printed = capsys.readouterr().out
            if following and following.language == "text" and "print(" in block.text:
                assert printed.split() == following.text.split()
            if "benchmap.run(" in block.text:
                assert {*benchmap.load("results").scores["status"]} == {"ok"}


@pytest.mark.parametrize("block", METRICS, ids=str)
def test_a_metric_scores_a_study(block, project):
    project.write("my_metrics.py", block.text)
    metric = f"my_metrics.{ast.parse(block.text).body[0].name}"
    found = project.evaluate(
        datasets={"files": [{"path": "ward.csv", "drop": ["bed"]}]},
        learners=["knn", "majority"],
        evaluate={"folds": 2, "repeats": 1, "metric": metric},
    )
    means = found.scores.groupby("learner")["score"].mean()
    assert means["knn"] > means["majority"]


@pytest.mark.slow
@pytest.mark.parametrize("block", manual.blocks(manual.REFERENCE_PAGES, "snakemake"), ids=str)
def test_a_snakefile_starts_its_study(block, project):
    """tests/workflow/test_conventions.py takes a module through the later stages."""
    project.write("Snakefile", block.text.replace("path/to/benchmap", str(manual.ROOT)))
    manual.Terminal(project.folder).run("snakemake study_datasets --cores 1", block)
    assert len(project.table("datasets/index.csv")) > 0


@pytest.mark.slow
def test_commands_and_latex_work_on_a_finished_study(project, needs_latex, subtests):
    """This is one test so that all blocks share one study, however the tests are spread over processes."""
    project.configure(
        seed=1,  # It does not seal `glass`, which a block debugs.
        datasets={"bundled": ["glass", "iris", "wine"]},
        complexity={"measures": ["N1", "N2"]},
        learners=[stand_ins.MINE, "knn"],
        evaluate={"folds": 2, "repeats": 1},
        select={"champion": "mine", "size": 2, "holdout": 1},
    )
    (project.folder / "examples").symlink_to(manual.ROOT / "examples")

    printed = ""
    # The first block that runs the study also makes the results that the others need.
    for block in sorted(SHELL, key=lambda block: "benchmap run" not in block.text):
        with subtests.test(str(block)):
            printed += manual.Terminal(project.folder).type(block)
    assert "Verified" in printed and "shared scores are the same" in printed

    for block in manual.blocks(manual.REFERENCE_PAGES, "latex"):
        with subtests.test(str(block)):
            project.write("ours.tex", block.text)
            terminal = manual.Terminal(project.folder)
            terminal.run("pdflatex ours; bibtex ours; pdflatex ours; pdflatex ours", block)
            assert "References" in terminal.text_of("ours")
