import ast
import subprocess
import sys

import pytest
from studies import ROOT

STAGES = ["datasets", "complexity", "generate", "evaluate", "compare", "select"]
STAGES += ["online", "bounds", "ordering", "ablations", "report", "reruns"]
TOP = ["results", "runner", "cli"]
SOURCE = ROOT / "src/benchmap"


def layer(name):
    order = STAGES + TOP
    return order.index(name) + 1 if name in order else 0


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which this test cannot place"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_a_stage_imports_only_from_its_left_and_never_snakemake():
    for path in SOURCE.rglob("*.py"):
        own = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for parts in imports(path):
            assert parts[0] != "snakemake", path
            if parts[0] == "benchmap":
                assert layer(parts[1]) <= layer(own), f"{path} imports {'.'.join(parts)}"


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_has_one_name_everywhere(stage):
    places = [f"src/benchmap/{stage}", f"workflow/rules/{stage}.smk", f"tests/{stage}", f"docs/{stage}.md"]
    assert [place for place in places if not (ROOT / place).exists()] == []


@pytest.mark.parametrize("module", ["benchmap.runner.start", "benchmap.reruns.record"])
def test_the_snakefile_and_the_manifest_import_nothing_heavy(module):
    code = f"import sys, {module}; print(*{{'numpy', 'pandas', 'sklearn', 'openml'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
