"""Through the real commands. The study runs twice: for its author, and within `verify`."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
import zlib

import pandas as pd
import pytest
from studies import BIN, ROOT, Study, blobs

from benchmap import load

pytestmark = pytest.mark.slow

MARK = "quokka"
MODEL = """
    import importlib, json
    from sklearn.tree import DecisionTreeClassifier
    from depth import DEPTH

    def Mine(weights, random_state=None):
        with open("settings.json") as settings, open(weights) as second:
            leaf = json.load(settings)["leaf"] + json.load(second)["leaf"]
        width = importlib.import_module("wid" + "th").WIDTH
        return DecisionTreeClassifier(
            max_depth=DEPTH, min_samples_leaf=leaf, max_features=width, random_state=random_state
        )

    class Quoting:
        def fit(self, X, y):
            raise ValueError(f"cannot use {X.iloc[0].tolist()}")
        def predict(self, X):
            pass
"""


def benchmap(*arguments, within, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [BIN / "benchmap", *arguments]
    return subprocess.run(command, cwd=within, env=environment, capture_output=True, text=True)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(text, content, name=""):
    """The files that hold a text in their name or content, however deeply they are packed."""
    readable = [name.encode(), content]
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            inner = [(archive.read(member), f"{name}/{member}") for member in archive.namelist()]
        return [found for member in inner for found in holding(text, *member)]
    if content.startswith(b"PAR1"):
        readable.append(pd.read_parquet(io.BytesIO(content)).to_csv().encode())
    if content.startswith(b"%PDF"):
        for stream in re.findall(rb"(?s)\bstream\r?\n(x.*?)endstream", content):
            # The spacing of letters stands between them, and each takes two bytes.
            readable.append(re.sub(rb"\)[-.\d\s]*\(", b"", zlib.decompressobj().decompress(stream)))
    return [name] * any(text.encode() in each.replace(b"\0", b"").lower() for each in readable)


def write_workbook(path, table):
    with pd.ExcelWriter(path) as writer:
        table.to_excel(writer, sheet_name="first", index=False)
        pd.DataFrame({"a": [f"{MARK}-sheet"] * 3, "b": 1}).to_excel(writer, sheet_name=f"{MARK}-title")
        writer.book.properties.creator = f"{MARK}-author"


def marked_study(home):
    author = Study(home / "study")
    author.write("mine.py", MODEL)
    author.write("depth.py", "DEPTH = 2")
    author.write("width.py", "WIDTH = 1")
    author.write("settings.json", json.dumps({"leaf": 1, "for": f"{MARK}-read"}))
    weights = author.write("weights.json", '{"leaf": 1}')
    rows = blobs().assign(kind=[f"{MARK}-cell", f"{MARK}-Cell", "other"] * 20, who=f"{MARK}-dropped")
    rows["label"] = rows["label"].replace({"c0": f"{MARK}-class"})
    data = author.write("../my data/café au lait.csv", rows).resolve()
    write_workbook(author.folder / "other.xlsx", blobs(seed=1))
    table = {"dataset": ["café au lait", "other"], "theirs": [57.1, 70.3], f"{MARK}-learner": [60, 61]}
    write_workbook(author.folder / "table.xlsx", pd.DataFrame(table | {"remark": f"{MARK}-remark"}))
    author.write("results/stale.csv", f"{MARK}-stale,over")
    author.configure(
        cache="~/cache",
        datasets={"files": [{"path": str(data), "drop": ["who"]}, "o*.xlsx"]},
        learners=[
            "majority",
            {"estimator": "mine.Mine", "params": {"weights": str(weights)}},
            {"estimator": "mine.Quoting", "preprocess": "none"},
        ],
        scores={"path": "table.xlsx", "drop": [f"{MARK}-learner"]},
    )
    author.config.write_text(f"# {MARK}-comment\n{author.config.read_text()}")
    return author


def marked_clone(clone):
    for name in ("src", "scripts", "workflow", "profiles"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Snakefile", "config.yaml", "config.schema.json", "pyproject.toml"):
        shutil.copyfile(ROOT / name, clone / name)
    edited = [
        "config.yaml",
        "profiles/slurm/config.yaml",
        "profiles/default/config.yaml",
        "profiles/own.yaml",
    ]
    for name in [*edited, "scripts/plot.py", "workflow/rules/own.smk", "src/benchmap/notes.txt"]:
        with (clone / name).open("a") as stream:
            stream.write(f"# slurm_account={MARK}-clone\n")
    return clone


def test_a_plain_export_holds_no_mark_and_verifies_elsewhere_until_a_value_changes(tmp_path):
    home, reviewer = tmp_path / f"{MARK}-home", Study(tmp_path / "reviewer")
    author = marked_study(home)
    changes = ["--config", "evaluate={folds: 2, repeats: 1}"]
    done = benchmap("run", "study.yaml", "--cores", "2", *changes, within=author.folder, HOME=home)
    assert done.returncode == 0, done.stderr
    assert MARK in (author.results / "evaluate/failures.csv").read_text()
    tables = author.csv_bytes()
    del tables["stale.csv"]
    outputs = json.loads((author.results / "manifest.json").read_text())["outputs"]
    assert {name for name in outputs if name.endswith(".csv")} == {*tables, "evaluate/timings.csv"}

    in_clone = {"within": home, "HOME": home, "PYTHONPATH": marked_clone(home / "clone") / "src"}
    done = benchmap("export", "study/results", "-o", "../sent.zip", **in_clone)
    assert (done.returncode, done.stderr) == (0, "")
    archive = (tmp_path / "sent.zip").read_bytes()
    assert holding(MARK, archive) == holding(str(tmp_path).lower(), archive) == []
    assert any(name.endswith(".pdf") for name in holding("majority", archive))
    shutil.unpack_archive(tmp_path / "sent.zip", reviewer.folder)
    unpacked = reviewer.folder / "sent"
    assert {str(name) for name in contents(unpacked)} <= {line.strip() for line in done.stdout.splitlines()}
    # The predictions are packed numbers, in which no mark would show.
    predicted = (author.results / "evaluate/predictions.parquet").read_bytes()
    assert predicted not in contents(unpacked).values() and not list(unpacked.rglob("predictions*"))
    assert load(unpacked).scores.equals(load(author.results).scores)
    assert "Your modules, as they are:\n  depth.py\n  mine.py\n  width.py\n" in done.stdout

    done = benchmap("export", "study/results", "--with-data", "-o", "../full.zip", **in_clone)
    archive = (tmp_path / "full.zip").read_bytes()
    assert all(holding(f"{MARK}-{mark}", archive) for mark in ("cell", "class", "read"))
    assert (
        zipfile.ZipFile(io.BytesIO(archive)).read("full/published/evaluate/predictions.parquet") == predicted
    )
    assert not any(holding(f"{MARK}-{m}", archive) for m in ("dropped", "sheet", "author", "home", "clone"))

    wanted = re.findall(r"- `(.*)`: ", (unpacked / "README.md").read_text())
    assert sorted(wanted) == ["external/café au lait.csv", "other.xlsx", "settings.json", "weights.json"]
    (unpacked / "external").mkdir()
    for place in wanted:
        shutil.copyfile(author.folder / place.replace("external", "../my data"), unpacked / place)
    shutil.rmtree(home)
    before = contents(unpacked)
    done = benchmap("verify", "sent", "--cores", "2", "--keep", "results", within=reviewer.folder)
    assert done.returncode == 0 and "Verified" in done.stdout, done.stdout + done.stderr
    differing = {name for name, content in reviewer.csv_bytes().items() if content != tables[name]}
    assert differing == {"compare/notes.csv", "evaluate/learners.csv", "report/paper/tables/learners.csv"}
    assert not reviewer.table("evaluate/timings.csv")["cached"].any()
    assert contents(unpacked) == before

    shutil.unpack_archive(next(unpacked.glob("*.whl")), tmp_path / "site", "zip")
    code = "from benchmap.reruns.environment import *; print(workflow_folder().name, own_hash())"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "site", text=True)
    recorded = json.loads((unpacked / "published/manifest.json").read_text())["code"]["benchmap"]
    assert said.split() == ["_workflow", recorded]

    data = unpacked / "external/café au lait.csv"
    data.write_text(data.read_text().replace("other", "another", 1))
    (unpacked / "settings.json").write_text('{"leaf": 2}')
    done = benchmap("verify", "sent", within=reviewer.folder)
    assert done.returncode == 1
    assert "dataset `café au lait` changed" in done.stdout and "`other`" not in done.stdout
    assert "settings.json is not the file that ran" in done.stdout
