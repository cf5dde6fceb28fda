import json
import os
import re
import shutil
import socket
import zipfile

import pytest
from recording import check, record
from replay import Replay
from studies import ROOT, blobs

from benchmap.config.load import load
from benchmap.errors import UserError
from benchmap.files import checksum
from benchmap.reruns.environment import STOCK, own_files
from benchmap.reruns.export import export
from benchmap.runner.settings import loaded_by


def sent(source, tmp_path, ending="zip", **options):
    """Unpacked, with nothing left of the author's folders."""
    archive = tmp_path / f"sent.{ending}"
    assert export(source, archive, loaded_by, **options).warnings == []
    shutil.rmtree(tmp_path / "author")
    shutil.unpack_archive(archive, tmp_path / "reviewer")
    return tmp_path / "reviewer/sent"


def texts(folder):
    return "".join(path.read_text(errors="replace") for path in folder.rglob("*") if path.is_file())


def test_ablations_namesakes_and_code_from_outside_travel(author, tmp_path, monkeypatch):
    for seed, site in enumerate(["north", "south", "later/north"]):
        author.write(f"../{site}/data.csv", blobs(20, seed=seed))
    table = author.write("../table.csv", "dataset,x\ndata,0.5\n").resolve()
    author.write("../shelf/mine_shelf/deep/score.py", "SCORE = 0.25")
    author.write("mine_part.py", "from mine_shelf.deep.score import SCORE")
    params = {"a": "1e-3", "b": 1e-3, "c": "None", "d": None, "e": "no", "007": ["é", "1_0"]}
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path / "author/shelf")
        author.finish(
            outdir=".",
            datasets={"files": [f"{tmp_path}/author/*th/data.csv"]},
            learners=[{"estimator": "mine.Mine", "params": params}],
            ablations={"later": {"datasets": {"files": ["../later/north/data.csv"]}, "scores": str(table)}},
        )
        scores = (author.folder / "evaluate/scores.csv").read_bytes()
        unpacked = sent(author.config, tmp_path, "tar.gz", with_data=True)
    assert str(tmp_path) not in texts(unpacked) and not list(unpacked.rglob("first.csv"))
    assert load(unpacked / "config.yaml").learners[0].params == params
    assert (unpacked / "external/table.csv").is_file()
    assert check(unpacked).passed
    record(unpacked / "config.yaml")
    assert (unpacked / "results/evaluate/scores.csv").read_bytes() == scores

    # The reader's own run must not become the standard.
    blobs(20, seed=9).to_csv(unpacked / "external/later/north/data.csv", index=False)
    record(unpacked / "config.yaml")
    assert "dataset `data` changed" in check(unpacked).text()


def test_by_default_no_row_is_sent_and_the_readme_says_where_it_goes(author, tmp_path):
    def spoil(scores):
        return scores.assign(status=["ok", "error"])

    author.finish(spoil=spoil)
    unpacked = sent(author.results, tmp_path)
    assert str(blobs(20).loc[0, "u"]) not in texts(unpacked) and not list(unpacked.rglob("*.parquet"))
    assert "dataset `first` is missing" in check(unpacked).text()
    [place] = re.findall(r"- `(.*)`: dataset first", (unpacked / "README.md").read_text())
    (unpacked / place).parent.mkdir()
    blobs(20).to_csv(unpacked / place, index=False)
    assert check(unpacked, spoil=spoil).passed
    assert "failures.csv: it is not here, and the rerun's has another hash" in check(unpacked).text()


def test_a_learner_s_file_that_is_not_put_back_fails_only_a_rerun_that_needs_it(author, tmp_path):
    memo = author.write("memo.json", "{}")
    author.write("results/evaluate/reads/job.json", json.dumps({"sha256": {"memo.json": checksum(memo)}}))
    author.finish(datasets={"bundled": "iris"})
    memo.rename(memo.with_name("away"))
    with pytest.raises(UserError, match=r"reads is missing: .*memo\.json"):
        export(author.results, tmp_path / "sent.zip", loaded_by)
    memo.with_name("away").rename(memo)
    unpacked = sent(author.results, tmp_path)
    assert not (unpacked / "memo.json").exists() and check(unpacked).passed
    verdict = check(unpacked, spoil=lambda scores: scores.assign(score=0.1))
    assert not verdict.passed and f"reads is missing: {unpacked / 'memo.json'}" in verdict.text()


def test_the_archive_installs_what_ran_and_its_config_cannot_be_edited(author, tmp_path):
    author.write("mine_part.py", "SCORE = 0.5\ndef later(): import problexity")
    unpacked = sent(author.finish().results, tmp_path)
    lock = dict(line.split("==") for line in (unpacked / "requirements.lock").read_text().splitlines())
    needed = {"problexity", "networkx", "snakemake", "llvmlite"}
    assert needed <= lock.keys() and not {"benchmap", "mypy"} & lock.keys()
    with zipfile.ZipFile(next(unpacked.glob("benchmap-*.whl"))) as wheel:
        assert {"benchmap/cli.py", "benchmap/_workflow/workflow/rules/reruns.smk"} <= set(wheel.namelist())
    config = unpacked / "config.yaml"
    config.write_text(config.read_text().replace("seed: 0", "seed: 1"))
    verdict = check(unpacked)
    assert not verdict.passed and "seed: 0 → 1" in verdict.text()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("data/first.csv", "dataset `first` changed"),
        ("mine_part.py", "learner `Mine` changed"),
        ("results/evaluate/scores.csv", "scores.csv was edited"),
        ("study.yaml", "not the config that last ran"),
    ],
)
def test_a_study_that_changed_is_refused(author, tmp_path, file, message):
    path = author.finish().folder / file
    path.write_text(path.read_text().replace("majority", "knn") + "\n")
    with pytest.raises(UserError, match=message):
        export(author.config, tmp_path / "sent.zip", loaded_by)
    assert [path.name for path in tmp_path.iterdir()] == ["author"]


def test_openml_downloads_travel_and_are_checked(author, reference, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    replay = Replay(reference / "data/openml")
    try:
        replay.add_dataset(61)
        wanted = {"server": replay.server, "datasets": [17, 61], "skip_unavailable": True}
        author.finish(datasets={"openml": wanted})
        replay.add_dataset(17)
        assert check(author.results).passed
    finally:
        replay.stop()
    export(author.results, tmp_path / "bare.zip", loaded_by, with_data=False)
    with zipfile.ZipFile(tmp_path / "bare.zip") as bare:
        assert not [name for name in bare.namelist() if "openml" in name]
    unpacked = sent(author.results, tmp_path)
    assert check(unpacked).passed and (unpacked / "published/report/index.html").is_file()
    downloads = json.loads((unpacked / "published/manifest.json").read_text())["data"]["downloads"]
    data = unpacked / "cache" / downloads[-1]["path"]
    data.write_text(data.read_text().replace("5.1,3.5", "5.2,3.5", 1))
    assert "dataset `iris` changed" in check(unpacked).text()


def test_with_data_adds_the_rows_but_no_dropped_column_and_verifies_as_it_is(author, tmp_path):
    author.write("data/first.csv", blobs(20).assign(who="quokka"))
    author.finish(datasets={"files": [{"path": "data/first.csv", "drop": ["who"]}]})
    unpacked = sent(author.results, tmp_path, with_data=True)
    assert "quokka" not in texts(unpacked) and str(blobs(20).loc[0, "u"]) in texts(unpacked / "data")
    assert (unpacked / "published/report/index.html").is_file() and check(unpacked).passed


def test_a_train_file_travels_with_its_test_file(author, tmp_path):
    author.write("data/train.csv", blobs(20))
    author.write("../later/test.csv", blobs(12, seed=1))
    author.finish(datasets={"files": [{"path": "data/train.csv", "test": "../later/test.csv"}]})
    assert check(sent(author.results, tmp_path, with_data=True)).passed


def test_a_result_cannot_be_excused_from_the_comparison(author, tmp_path):
    unpacked = sent(author.finish().results, tmp_path, with_data=True)
    path = unpacked / "published/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"restated": ["evaluate/scores.csv"]}))
    assert not check(unpacked, spoil=lambda scores: scores.assign(score=0.1)).passed


@pytest.mark.parametrize("place", ["../elsewhere", ".", "vendor"])
def test_an_installed_package_is_pinned_and_not_copied(author, tmp_path, monkeypatch, place):
    author.write(f"{place}/mine_lib/__init__.py", "SCORE = 0.5")
    author.write(
        f"{place}/mine_lib-1.2.dist-info/METADATA", "Name: mine_lib\nVersion: 1.2\nRequires-Dist: mypy"
    )
    author.write(f"{place}/mine_lib-1.2.dist-info/RECORD", "mine_lib/__init__.py,sha256=x,11\n")
    author.write("mine_part.py", "from mine_lib import SCORE")
    if place != ".":
        monkeypatch.syspath_prepend((author.folder / place).resolve())
    unpacked = sent(author.finish().results, tmp_path)
    lock = (unpacked / "requirements.lock").read_text()
    assert "mine-lib==1.2\n" in lock and "mypy==" in lock
    assert sorted(path.name for path in unpacked.rglob("*.py")) == ["mine.py", "mine_part.py"]


def test_a_file_that_the_study_reads_is_never_the_archive(author, tmp_path):
    data = author.folder / "rows.zip"
    blobs(20).to_csv(data, index=False)
    (tmp_path / "link").symlink_to(author.folder)
    before = data.read_bytes()
    with pytest.raises(UserError, match="which the export would replace"):
        export(author.finish(datasets={"files": "rows.zip"}).results, tmp_path / "link/rows.zip", loaded_by)
    assert data.read_bytes() == before


def test_a_module_with_the_home_path_is_refused_and_one_with_a_name_is_shown(author, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "quokka"))
    monkeypatch.setattr(socket, "gethostname", lambda: "wombat.example")
    author.write("mine_part.py", f"SCORE = 0.5  # See {tmp_path}/quokka/notes.")
    with pytest.raises(UserError, match=r"mine_part\.py holds .*quokka"):
        export(author.finish().results, tmp_path / "sent.zip", loaded_by)
    assert not (tmp_path / "sent.zip").exists()
    author.write("mine_part.py", "SCORE = 0.5  # Tuned on Wombat.")
    [warning] = export(author.finish().results, tmp_path / "sent.zip", loaded_by).warnings
    assert "mine_part.py (`Wombat`)" in warning


@pytest.mark.skipif(not os.environ.get("BENCHMAP_REQUIRE_REFERENCE"), reason="a user may edit their clone")
def test_the_wheel_lacks_none_of_benchmap_and_its_stock_files_are_current():
    for copy in STOCK.rglob("*.yaml"):
        assert copy.read_text() == (ROOT / copy.relative_to(STOCK)).read_text(), "Run `make reference`."
    folders = [ROOT / name for name in ("src", "scripts", "workflow")]
    files = {file for folder in folders for file in folder.rglob("*.*") if "__pycache__" not in file.parts}
    assert files <= set(own_files().values())
