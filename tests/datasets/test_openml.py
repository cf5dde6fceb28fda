import hashlib
import io
import socket
import threading

import numpy as np
import pandas as pd
import pytest
from replay import Replay
from scipy.io import arff as scipy_arff

from benchmap.config.schema import OpenML
from benchmap.datasets import openml_client
from benchmap.datasets.openml_source import OpenMLSource
from benchmap.errors import UserError


@pytest.fixture
def replay(reference, tmp_path, monkeypatch):
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host == "127.0.0.1"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(openml_client, "_ATTEMPTS", 1)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Replay(reference / "data/openml")
    yield server
    server.stop()


@pytest.fixture
def source(replay, tmp_path):
    return OpenMLSource(OpenML(server=replay.server, timeout=2), tmp_path / "cache")


def made_up_splits(rows, repeats, folds):
    header = "@relation s\n@attribute type {TRAIN,TEST}\n"
    header += "".join(f"@attribute {name} numeric\n" for name in ("rowid", "repeat", "fold")) + "@data\n"
    return header + "".join(
        f"{'TEST' if (row // (repeat + 1)) % folds == fold else 'TRAIN'},{row},{repeat},{fold}\n"
        for repeat in range(repeats)
        for fold in range(folds)
        for row in range(rows)
    )


def test_a_suite_runs_end_to_end_and_again_with_the_server_gone(replay, study):
    for number in (2, 17, 61):
        replay.add_dataset(number)
    replay.add_task(97)
    replay.add_task(1882, made_up_splits(898, repeats=10, folds=10))
    replay.add_suite(99, tasks=[1882, 97])
    datasets = {"openml": {"server": replay.server, "suites": [99], "tasks": [97], "datasets": [61]}}
    study.configure(datasets=datasets, learners=["majority", "cart"])
    study.run("select")

    scores = study.table("evaluate/scores.csv")
    assert scores.groupby("dataset").size().to_dict() == {"anneal": 200, "credit-g": 20, "iris": 20}
    assert study.table("select/audit.csv")["method"].tolist() == ["sdsm", "edm", "representative"]
    recorded = pd.DataFrame(scipy_arff.loadarff(io.StringIO(replay.splits(97)))[0])
    tested = recorded[recorded["type"] == b"TEST"].groupby("fold")["rowid"].agg(sorted)
    folds = study.table("evaluate/folds.parquet").query("dataset == 'credit-g'")
    assert [list(rows) for rows in folds["test"]] == list(tested)

    first = {name: content for name, content in study.csv_bytes().items() if name.startswith("datasets/")}
    replay.stop()
    study.results.rename(study.folder / "earlier")
    study.run("datasets")
    assert first and study.csv_bytes() == first

    study.configure(datasets=datasets, cache="empty")
    [message] = study.run("datasets", succeeds=False)
    assert "OpenML suite 99: it is not in the cache" in message and "Check the network" in message


@pytest.mark.parametrize(
    ("number", "shape", "note"),
    [(292, (85, 15), "deactivated"), (62, (101, 17), "`animal`"), (42585, (344, 7), None)],
)
def test_sparse_deactivated_and_ignored(replay, source, number, shape, note):
    replay.add_json_dataset(number)
    dataset = source.dataset(number)
    assert dataset.frame.shape == shape
    assert note in dataset.notes[0] if note else not dataset.notes


def test_row_ids_and_ignored_columns_go_even_when_joined_by_commas(replay, source):
    replay.add_dataset(40945)
    extra = b"<oml:row_id_attribute>name</oml:row_id_attribute>"
    extra += b"<oml:ignore_attribute>boat,body</oml:ignore_attribute>"
    replay.replies["/api/data/40945"] = replay.replies["/api/data/40945"].replace(
        b"<oml:status>", extra + b"<oml:status>"
    )
    dataset = source.dataset(40945)
    assert (dataset.target, dataset.frame.shape[1]) == ("survived", 11)
    assert not {"name", "boat", "body"} & set(dataset.frame)


@pytest.mark.parametrize(("number", "message"), [(42074, "no default target"), (40589, "not one column")])
def test_a_dataset_without_one_target_is_refused(replay, source, number, message):
    replay.add_json_dataset(number)
    with pytest.raises(UserError, match=message):
        source.dataset(number)


def test_text_that_is_not_ascii_passes_the_checksum(replay, source):
    replay.add_dataset(61)
    old, new = replay.replies["/url/61"], replay.replies["/url/61"].replace(b"Iris-", "Ïris-".encode())
    checksums = [hashlib.md5(content).hexdigest().encode() for content in (old, new)]
    replay.replies |= {"/url/61": new, "/api/data/61": replay.replies["/api/data/61"].replace(*checksums)}
    assert source.dataset(61).frame["target"][0] == "Ïris-setosa"


def test_a_damaged_copy_is_fetched_again_and_a_good_one_never(replay, source):
    replay.add_dataset(61)
    source.dataset(61)
    requests = len(replay.requests)
    source.dataset(61)
    assert len(replay.requests) == requests
    [copy] = source.cache.rglob("dataset.arff")
    copy.write_text("".join(copy.read_text().splitlines(keepends=True)[:-60]))
    assert len(source.dataset(61).frame) == 150


def test_a_failed_task_leaves_its_cached_dataset_alone(replay, source):
    replay.add_dataset(17)
    replay.add_task(97)
    source.dataset(17)
    replay.stop()
    with pytest.raises(UserError, match="does not answer"):
        source.task(97)
    assert len(source.dataset(17).frame) == 1000


@pytest.mark.parametrize(
    ("path", "reply", "message"),
    [
        ("/api/data/61", 111, "code 111"),
        ("/api/data/61", 112, "private"),
        ("/api/data/61", (503, b"busy"), "not usable"),
        ("/api/data/61", b"<html><body>Log in</body></html>", "login"),
        ("/url/61", b"@relation cut", "checksum"),
        ("/url/61", threading.Event(), "does not answer"),
    ],
)
def test_server_faults_are_one_line_and_are_not_cached(replay, source, path, reply, message):
    replay.add_dataset(61)
    replay.replies[path] = (412, replay.error(reply)) if isinstance(reply, int) else reply
    with pytest.raises(UserError, match=message):
        source.dataset(61)
    replay.add_dataset(61)
    assert len(source.dataset(61).frame) == 150


@pytest.mark.parametrize("lines_lost", [1, 1000])
def test_splits_that_were_cut_short_are_refused_and_fetched_again(replay, source, lines_lost):
    replay.add_dataset(17)
    replay.add_task(97, "\n".join(replay.splits(97).strip().split("\n")[:-lines_lost]))
    with pytest.raises(UserError, match="splits cannot be used"):
        source.task(97)
    replay.add_task(97)
    assert np.bincount(source.task(97).layout["0"]).tolist() == [100] * 10
