"""Through the real commands. The study runs twice: for its author, and within `verify`."""

import json
import shutil
import subprocess
import zipfile

from studies import BIN, Study, blobs

MODEL = """
    from sklearn.tree import DecisionTreeClassifier
    from depth import DEPTH

    def Mine(random_state=None):
        return DecisionTreeClassifier(max_depth=DEPTH, max_features=1, random_state=random_state)
"""


def benchmap(*arguments, within):
    return subprocess.run([BIN / "benchmap", *arguments], cwd=within, capture_output=True, text=True)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_export_verifies_elsewhere_until_a_value_changes(tmp_path):
    author, reviewer = Study(tmp_path / "author/study"), Study(tmp_path / "reviewer")
    author.write("mine.py", MODEL)
    author.write("depth.py", "DEPTH = 2")
    data = author.write("../my data/café au lait.csv", blobs()).resolve()
    author.write("other.csv", blobs(seed=1))
    author.write("results/stale.csv", "left,over")
    author.configure(datasets={"files": [str(data), "*.csv"]}, learners=["majority", "mine.Mine"])
    changes = ["--config", "evaluate={folds: 2, repeats: 1}"]
    done = benchmap("run", "study.yaml", "--cores", "2", *changes, within=author.folder)
    assert done.returncode == 0, done.stderr
    (author.results / "stale.csv").unlink()
    tables = author.csv_bytes()
    outputs = json.loads((author.results / "manifest.json").read_text())["outputs"]
    assert {name for name in outputs if name.endswith(".csv")} == {*tables, "evaluate/timings.csv"}

    done = benchmap("export", "study/results", "-o", "../sent.zip", within=author.folder.parent)
    assert (done.returncode, done.stderr) == (0, "")
    shutil.rmtree(author.folder.parent)
    with zipfile.ZipFile(tmp_path / "sent.zip") as archive:
        archive.extractall(reviewer.folder)
    unpacked = reviewer.folder / "sent"
    before = contents(unpacked)
    assert [name for name, content in before.items() if str(tmp_path).encode() in content] == []

    done = benchmap("verify", "sent", "--cores", "2", "--keep", "results", within=reviewer.folder)
    assert done.returncode == 0 and "Verified" in done.stdout, done.stdout + done.stderr
    assert reviewer.csv_bytes() == tables
    assert not reviewer.table("evaluate/timings.csv")["cached"].any()
    assert contents(unpacked) == before

    changed = blobs()
    changed.loc[7, "u"] += 0.001
    changed.to_csv(unpacked / "external/café au lait.csv", index=False)
    done = benchmap("verify", "sent", within=reviewer.folder)
    assert done.returncode == 1
    assert "dataset `café au lait` changed" in done.stdout and "`other`" not in done.stdout
