"""Make the archive of a tiny study, as the benchmap of this Python writes it. All its data is made up.

RELEASE/.venv/bin/python tests/reruns/released/make.py tests/reruns/released/VERSION.tar.xz
"""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))
from replay import Replay

PLACEHOLDER = b"/FOLDER-OF-THE-STUDY"
ROWS = 40
CONFIG = """\
datasets:
  files: [{{path: ward.csv, group: bed}}]
  openml: {{server: "{server}", datasets: [1], suites: [3]}}
generate: {{datasets: 1, rows: 40}}
learners: [knn, naive_bayes, {{name: mine, estimator: mine.stump}}]
evaluate: {{folds: 2, repeats: 1}}
"""
MODEL = """\
from sklearn.tree import DecisionTreeClassifier


def stump(random_state=None):
    return DecisionTreeClassifier(max_depth=1, random_state=random_state)
"""


def rows(seed):
    labels = np.arange(ROWS) % 2
    points = np.random.default_rng(seed).normal(size=(ROWS, 2)) + labels[:, None]
    return [f"{u:.3f},{v:.3f},{'ab'[label]}" for (u, v), label in zip(points, labels, strict=True)]


def arff(attributes, lines):
    head = [f"@attribute {name} {kind}" for name, kind in attributes.items()]
    return "\n".join(["@relation made_up", *head, "@data", *lines, ""]).encode()


def xml(root, inner):
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{inner}</oml:{root}>'.encode()


def tags(**values):
    return "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in values.items())


def serve(replay):
    """Datasets 1 and 2, task 2 on the latter, and suite 3 of that task."""
    for number, name in {1: "pebbles", 2: "shells"}.items():
        content = arff({"u": "numeric", "v": "numeric", "kind": "{a,b}"}, rows(number))
        about = tags(id=number, name=name, version=1, description="Made up.", format="ARFF", status="active")
        about += tags(url=f"{replay.address}/file/{number}", default_target_attribute="kind")
        about += tags(md5_checksum=hashlib.md5(content).hexdigest(), file_id=number)
        replay.replies[f"/api/data/{number}"] = xml("data_set_description", about)
        replay.replies[f"/file/{number}"] = content
    parts = [
        f"{'TEST' if row // 2 % 2 == fold else 'TRAIN'},{row},0,{fold}"
        for fold in (0, 1)
        for row in range(ROWS)
    ]
    columns = {"type": "{TRAIN,TEST}", "rowid": "numeric", "repeat": "numeric", "fold": "numeric"}
    replay.replies["/splits"] = arff(columns, parts)
    procedure = tags(id=1, type="crossvalidation", data_splits_url=f"{replay.address}/splits")
    procedure += '<oml:parameter name="number_repeats">1</oml:parameter>'
    procedure += '<oml:parameter name="number_folds">2</oml:parameter>'
    inputs = {
        "source_data": tags(data_set=tags(data_set_id=2, target_feature="kind")),
        "estimation_procedure": tags(estimation_procedure=procedure),
    }
    task = tags(task_id=2, task_type_id=1, task_type="Supervised Classification")
    task += "".join(f'<oml:input name="{name}">{inner}</oml:input>' for name, inner in inputs.items())
    replay.replies["/api/task/2"] = xml("task", task)
    suite = tags(id=3, main_entity_type="task", name="beach", description="Made up.", status="active")
    suite += tags(creation_date="2020-01-01T00:00:00", creator=1)
    suite += tags(data=tags(data_id=2), tasks=tags(task_id=2))
    replay.replies["/api/study/3"] = xml("study", suite)


def run(folder):
    replay = Replay(None)
    replay.error = lambda code: b""
    try:
        serve(replay)
        beds = [f"{number // 4},{row}" for number, row in enumerate(rows(0))]
        (folder / "ward.csv").write_text("\n".join(["bed,u,v,label", *beds, ""]))
        (folder / "mine.py").write_text(MODEL)
        (folder / "config.yaml").write_text(CONFIG.format(server=replay.server))
        environment = os.environ | {"XDG_CONFIG_HOME": str(folder / ".config"), "no_proxy": "127.0.0.1"}
        command = [Path(sys.executable).with_name("benchmap"), "run", "--cores", "2"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
    finally:
        replay.stop()


def pack(folder, archive):
    with tarfile.open(archive, "w:xz") as tarred:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name = path.relative_to(folder)
            if not {".snakemake", ".config", "__pycache__"} & set(name.parts):
                content = path.read_bytes().replace(bytes(folder), PLACEHOLDER)
                entry = tarfile.TarInfo(str(name))
                entry.size = len(content)
                tarred.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch).resolve())
        pack(Path(scratch).resolve(), sys.argv[1])
