import ast
import subprocess
import sys

import pytest
from studies import ROOT

SOURCE = ROOT / "src/benchmap"
STAGES = ["datasets", "complexity", "generate", "evaluate", "compare", "reference", "ledger", "select"]
STAGES += ["online", "bounds", "ordering", "ablations", "sweeps", "report", "reruns"]
BASE = ["errors", "files", "seeds", "tables", "rounding", "jit", "decoding", "memory", "progress"]
BASE += ["outputs", "shards", "unfinished", "expressions"]
# A part may import those before it.
ORDER = [
    BASE,
    ["notes", "metrics"],
    ["predictions", "own_metrics", "scoring"],
    ["config"],
    ["workers"],
    ["learners"],
    *([stage] for stage in STAGES),
]
ORDER += [["results"], ["diff"], ["runner"], ["api"], ["cli", "__init__"]]
# These parts may import only themselves, the base and what is listed.
ONLY = {
    "config": [
        "notes",
        "metrics",
        "learners.ranges",
        "learners.registry",
        "learners.recipes",
        "learners.catalogue",
    ],
    "workers": [],
    "learners": ["metrics", "predictions", "scoring"],
    "datasets.readers": ["notes", "config", "datasets.columns", "datasets.dataset", "datasets.limits"],
    "compare.table": ["notes", "metrics", "config", "datasets"],
    "report.document": [],
    "report.render": ["report.document"],
    "cli": ["api"],
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which this test cannot place"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def within(name, parts):
    return any(f"{name}.".startswith(f"{part}.") for part in parts)


def may_import(own, other):
    for part, allowed in ONLY.items():
        if within(own, [part]):
            return within(other, [part, *BASE, *allowed])
    levels = [[within(name, parts) for parts in ORDER].index(True) for name in (other, own)]
    return levels[0] <= levels[1]


def test_each_part_imports_only_what_the_layout_allows():
    faults = set()
    for path in SOURCE.rglob("*.py"):
        own = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
        for name in imports(path):
            is_refused = name.startswith("benchmap.") and not may_import(own, name.removeprefix("benchmap."))
            if is_refused or (within(name, ["snakemake"]) and not within(own, ["runner"])):
                faults.add(f"{own} imports {name}")
    assert not faults, "\n".join(sorted(faults))


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_has_one_name_everywhere(stage):
    places = [f"src/benchmap/{stage}", f"workflow/rules/{stage}.smk", f"tests/{stage}", f"docs/{stage}.md"]
    assert [place for place in places if not (ROOT / place).exists()] == []


def test_the_command_the_snakefile_and_the_manifest_import_nothing_heavy():
    modules = "benchmap.cli, benchmap.metrics, benchmap.runner.start, benchmap.reruns.record"
    code = f"import sys, {modules}; print(*{{'numpy', 'pandas', 'sklearn', 'openml'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
