"""The edit-run loop: what an edit reruns, dry runs, the job server and `--watch`."""

import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from studies import BIN, ROOT, blobs

from benchmap.runner import code
from benchmap.runner.watch import WAITING

MODEL = """
    from sklearn.tree import DecisionTreeClassifier
    from parts import depth

    class Mine(DecisionTreeClassifier):
        def fit(self, X, y):
            self.max_depth = depth.DEPTH
            return super().fit(X, y)
"""
CONFIG = {
    "datasets": {"bundled": ["iris"], "files": ["d.csv"]},
    "learners": ["lda", {"name": "mine", "estimator": "my_model.Mine"}],
    "evaluate": {"folds": 2, "repeats": 1},
}


def write_study(study):
    study.write("my_model.py", MODEL)
    study.write("parts/depth.py", "DEPTH = 1")
    study.write("d.csv", blobs())
    study.configure(**CONFIG)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture
def source(study):
    """A copy of benchmap that the study runs on, and that a test may edit."""
    copy = study.folder / "clone"
    for name in ("src", "scripts", "workflow", "profiles"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("Snakefile", "config.schema.json", "pyproject.toml"):
        shutil.copy2(ROOT / name, copy / name)
    study.environment["PYTHONPATH"] = str(copy / "src")
    return copy / "src/benchmap"


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.mark.slow
def test_an_edit_to_benchmap_reruns_only_the_stages_that_use_the_file(study, source):
    write_study(study)
    study.command("run", study.config)

    def rerun(file, text):
        before = stamps(study.results / "logs")
        append(source / file, text)
        study.command("run", study.config)
        return {path.stem for path, stamp in stamps(study.results / "logs").items() if stamp != before[path]}

    [style] = source.glob("report/**/page.css")
    assert rerun(style, "/* edited */\n") == {"report_write", "reruns_manifest"}
    assert "/* edited */" in (study.results / "report/index.html").read_text()
    ran = rerun("evaluate/fit.py", "# A comment.\n")
    assert "evaluate_shard-1-of-1" in ran and not ran & {"datasets_collect", "complexity_measure"}
    assert study.table("evaluate/timings.csv")["cached"].all()


@pytest.mark.parametrize("script", ["datasets_collect", "evaluate_shard", "report_write"])
def test_a_stage_s_hash_covers_all_that_python_imports_for_it(script):
    imports = (ROOT / f"scripts/{script}.py").read_text().partition("\n\n")[0]
    listing = (
        "import sys; print(*(getattr(m, '__file__', '') for m in list(sys.modules.values())), sep='\\n')"
    )
    printed = subprocess.check_output([sys.executable, "-c", f"{imports}\n{listing}"], text=True)
    files, libraries = code.used_by(script.partition("_")[0])
    imported = {line for line in printed.splitlines() if line.startswith(str(ROOT / "src"))}
    interface = {str(ROOT / "src/benchmap" / name) for name in ("__init__.py", "api.py")}
    assert len(imported) > 20 and imported - set(map(str, files)) == interface
    assert any("report" in file.parts for file in files) == (script == "report_write")
    assert {"numpy", "pandas"} <= set(libraries) and ("matplotlib" in libraries) == (script == "report_write")


@pytest.mark.slow
def test_a_dry_run_shows_the_jobs_and_changes_nothing(study):
    write_study(study)
    assert "evaluate_shard" in study.command("run", study.config, "evaluate", "-n")
    assert not study.results.exists()
    study.run("evaluate")

    scores = study.results / "evaluate/scores.csv"
    right = scores.read_bytes()
    before = stamps(study.results)
    study.configure(**CONFIG | {"learners": ["lda"]})
    shown = study.command("run", study.config, "evaluate", "-n", "--retry-failed")
    assert "evaluate_shard" in shown and "datasets_collect" not in shown
    assert "digraph" in study.command("run", study.config, "evaluate", "--dag")
    assert stamps(study.results) == before

    study.configure(**CONFIG)
    assert study.run("evaluate")[0].startswith("Nothing to be done")
    scores.write_bytes(right + b"edited")
    before = stamps(study.results)
    assert "evaluate_gather" in study.command("run", study.config, "evaluate", "-n")
    assert stamps(study.results) == before


@pytest.mark.slow
def test_jobs_fork_from_one_server_until_a_file_that_it_imported_changes(study, source):
    study.configure(datasets={"bundled": "iris"}, learners=["lda", "majority"])
    facts = "sys.argv[0].split('.')[-2], os.getppid(), 'scipy' in sys.modules"
    note = f"import sys; print({facts}, file=open('jobs', 'a'))"
    edit = f"open({str(source / 'runner/job.py')!r}, 'a').write('\\nprint(\"edited\")\\n')"
    study.before_job("*", f"{note}\nif 'evaluate_plan' in sys.argv[0]: {edit}")
    study.command("run", study.config, "evaluate", "-j", "1")
    jobs = {name: rest for name, *rest in map(str.split, (study.folder / "jobs").read_text().splitlines())}
    assert jobs["evaluate_learners"] == jobs["datasets_collect"] == jobs["evaluate_plan"]
    assert jobs["datasets_collect"][1] == "True"
    assert jobs["evaluate_gather"][0] != jobs["evaluate_plan"][0] and jobs["evaluate_gather"][1] == "False"


@pytest.mark.slow
def test_watch_runs_after_each_save_and_survives_faults(study):
    write_study(study)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    watcher = study.popen([BIN / "benchmap", "run", study.config, "compare", "--watch"])
    signal.signal(signal.SIGINT, inherited)

    def printed():
        lines = []
        for line in watcher.stdout:
            if line.startswith(WAITING):
                return " ".join("".join(lines).split())
            lines.append(line)
        pytest.fail("".join(lines))

    def mine():
        return study.table("compare/ranks.csv").query("learner == 'mine' and pool == 'real'").iloc[0]

    with watcher:
        try:
            first = printed()
            assert "Ranking on 2 real datasets" in first and f"mine 2.00 {mine().mean_score:.4f}" in first
            shallow = mine().mean_score

            study.write("parts/depth.py", "DEPTH = ")
            assert "depth.py, line 1: invalid syntax" in printed()
            study.write("parts/depth.py", "DEPTH = 3")
            again = printed()
            assert "mine: parts/depth.py changed, 4 cells" in again
            assert f"{mine().mean_score:.4f}" in again and mine().mean_score > shallow

            study.configure(**CONFIG | {"learners": ["kn"]})
            assert "Did you mean `knn`?" in printed()
            study.configure(**CONFIG)
            assert "Ranking" in printed()
            study.write("d.csv", blobs(rows=40))
            assert "40 rows" in printed()

            children = psutil.Process(watcher.pid).children(recursive=True)
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(timeout=120) == 0
            assert children and not psutil.wait_procs(children, timeout=10)[1]
        finally:
            watcher.kill()
