"""Made-up files, servers and variables, for what the reference pages' blocks name but do not define."""

import gzip
import hashlib
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
from studies import blobs

MY_MODEL = """
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression


class MyClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, C=1.0, depth=2, rate=1.0, class_weight=None, base=None):
        self.C, self.depth, self.rate, self.class_weight = C, depth, rate, class_weight
        self.base = LogisticRegression() if base is None else base

    def fit(self, X, y):
        model = LogisticRegression(C=self.C * self.rate * self.base.C, class_weight=self.class_weight)
        self.model_ = model.fit(X[:, : self.depth], y)
        self.classes_ = model.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X[:, : self.depth])

    def predict_proba(self, X):
        return self.model_.predict_proba(X[:, : self.depth])
"""
MINE = {"name": "mine", "estimator": "my_model.MyClassifier"}
MANY = ["ann_thyroid", "new_thyroid", *"abcdefghij"]
"""The files of `many/`. They are enough to seal eight."""


def write_files(study):
    study.write("my_model.py", MY_MODEL)
    ward = blobs(40).replace({"c0": "well", "c1": "ill"})
    study.write("ward.csv", ward.assign(bed=ward["label"].rank(method="first").astype(int)))
    study.write("data/churn.csv", blobs(40, seed=1).rename(columns={"label": "churned"}).assign(id=range(40)))
    for seed, name in enumerate(MANY, start=2):
        study.write(f"many/{name}.csv", blobs(40, classes=2 + seed % 2, seed=seed))
    table = scores().reset_index().melt("dataset", var_name="framework", value_name="result")
    folds = [table.assign(fold=fold, result=table["result"] - fold / 100, metric="acc") for fold in (0, 1)]
    study.write("results.csv", pd.concat(folds).rename(columns={"dataset": "task"}))


def scores():
    datasets = pd.Index(["iris", "wine", *MANY], name="dataset")
    values = np.random.default_rng(0).uniform(0.6, 0.95, (len(datasets), 3)).round(3)
    return pd.DataFrame(values, datasets, ["mine", "knn", "cart"])


def variables():
    """Return what a notebook would hold before a Python block."""
    rows, table = blobs(360, classes=3), scores()
    X, y = rows[["u", "v", "w"]].to_numpy(), rows["label"].to_numpy()
    measures = pd.DataFrame(np.random.default_rng(1).uniform(size=(len(table), 2)), table.index, ["N1", "N2"])
    names = {"__name__": "__main__", "np": np, "X": X, "y": y, "my_X": X, "my_y": y}
    exec(MY_MODEL.replace("MyClassifier", "Mine"), names)
    return names | {"table": table, "measures": measures}


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def served(datasets, study):
    """Yield the `datasets` of a config, with its downloads coming from a loopback server."""
    handler = partial(_Quiet, directory=study.folder / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address, datasets = f"http://127.0.0.1:{server.server_port}", dict(datasets)
        if openml := datasets.get("openml"):
            _write_openml(openml, study, address)
            datasets["openml"] = openml | {"server": address}
        if pmlb := datasets.get("pmlb"):
            pmlb = pmlb if isinstance(pmlb, dict) else {"names": pmlb}
            for seed, name in enumerate(pmlb["names"]):
                rows = blobs(40, seed=seed + 50).drop(columns="label").assign(target=[0, 1] * 20)
                content = gzip.compress(rows.to_csv(sep="\t", index=False).encode())
                study.write(f"served/{name}/{name}.tsv.gz", "").write_bytes(content)
            datasets["pmlb"] = pmlb | {"url": address}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield datasets
        finally:
            server.shutdown()


def _write_openml(wanted, study, address):
    """Each suite gets one task that stays, and one for each name that the config excludes."""

    def reply(path, **fields):
        study.write(f"served/{path}", _xml(reply=fields))

    members = dict(enumerate(["kept", *wanted.get("exclude", [])], start=9000))
    for suite in wanted.get("suites", []):
        reply(f"study/{suite}", id=99, tasks="".join(_xml(task_id=number) for number in members))
    splits = "@relation s\n@attribute type {TRAIN,TEST}\n"
    splits += "".join(f"@attribute {name} numeric\n" for name in ("rowid", "repeat", "fold")) + "@data\n"
    splits += "".join(f"{'TEST' if row < 10 else 'TRAIN'},{row},0,0\n" for row in range(40))
    study.write("served/splits.arff", splits)
    for number in {*members, *wanted.get("tasks", []), *wanted.get("datasets", [])}:
        arff = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in "uvw")
        arff += "@attribute label {c0,c1}\n@data\n" + blobs(40, seed=number).to_csv(header=False, index=False)
        study.write(f"served/{number}.arff", arff)
        reply(
            f"data/{number}",
            name=members.get(number, f"set{number}"),
            default_target_attribute="label",
            url=f"{address}/{number}.arff",
            md5_checksum=hashlib.md5(arff.encode()).hexdigest(),
        )
        given = {
            "data_set": {"data_set_id": number, "target_feature": "label"},
            "estimation_procedure": {"type": "holdout", "data_splits_url": f"{address}/splits.arff"},
        }
        reply(f"task/{number}", task_type_id=1, input=given)


def _xml(**fields):
    inner = {name: _xml(**value) if isinstance(value, dict) else value for name, value in fields.items()}
    return "".join(f"<{name}>{value}</{name}>" for name, value in inner.items())
