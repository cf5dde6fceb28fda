import gc
import os
import re
import shutil
import subprocess
import sys

import pytest
from studies import ROOT, Study


def pytest_configure():
    """Tests and their processes already fill the cores, so threads would only wait for each other."""
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))
    path = [os.environ.get("PYTHONPATH"), str(ROOT / "tests/site")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, path))
    gc.set_threshold(200_000)


def pytest_collection_modifyitems(items):
    """Each of two workers begins with half of the slow tests, so that neither ends alone on one."""
    slow = [item for item in items if item.get_closest_marker("slow")]
    quick = [item for item in items if not item.get_closest_marker("slow")]
    items[:] = (
        slow[: len(slow) // 2] + quick[: len(quick) // 2] + slow[len(slow) // 2 :] + quick[len(quick) // 2 :]
    )


@pytest.fixture(scope="session")
def reference():
    """Published tables, real ARFF files and recorded replies. They are not ours to redistribute."""
    folder = ROOT.parent / "shared"
    if not (folder / "data/corpus").is_dir():
        if os.environ.get("BENCHMAP_REQUIRE_REFERENCE"):
            pytest.fail("the reference data is missing")
        pytest.skip("the reference data is not distributed with benchmap")
    return folder


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Study(tmp_path)
    # The next test's module of the same name is another one.
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def latex(tmp_path):
    """Compiles a document beside these files, and gives its text if the log has no complaint."""
    if missing := [tool for tool in ("pdflatex", "bibtex", "pdftotext") if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("BENCHMAP_REQUIRE_REFERENCE") else pytest.skip)(f"no {missing[0]}")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300)
        printed = done.stdout.decode(errors="replace")
        assert done.returncode == 0, printed[-2000:]
        return printed

    def build(files, references=True, allowing="contains only floats"):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
        if references:
            run(*command, "-draftmode", "main")
            assert "Warning" not in run("bibtex", "main")
            run(*command, "-draftmode", "main")
        run(*command, "main")
        log = (tmp_path / "main.log").read_text(errors="replace")
        complaints = re.findall(r"(?m)^.*(?:Overfull|Warning|Missing character).*$", log)
        allowed = allowing + "|Citation|Reference|references|Label" * (not references)
        assert [line for line in complaints if not re.search(allowed, line)] == []
        return run("pdftotext", "-raw", "main.pdf", "-")

    return build
