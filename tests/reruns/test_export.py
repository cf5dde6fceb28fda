import json
import re
import shutil
import zipfile

import pytest
from recording import check, record
from replay import Replay
from studies import blobs

from benchmap.config.load import load
from benchmap.errors import UserError
from benchmap.reruns.export import export
from benchmap.study import loaded_by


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
    table = author.write("../table.csv", "dataset,x\nd,0.5\n").resolve()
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
        unpacked = sent(author.config, tmp_path, "tar.gz")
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


def test_without_data_no_row_is_sent_and_the_readme_says_where_it_goes(author, tmp_path):
    def spoil(scores):
        return scores.assign(status=["ok", "error"])

    author.finish(spoil=spoil)
    unpacked = sent(author.results, tmp_path, with_data=False)
    assert str(blobs(20).loc[0, "u"]) not in texts(unpacked) and not list(unpacked.rglob("*.parquet"))
    assert "dataset `first` is missing" in check(unpacked).text()
    [place] = re.findall(r"- `(.*)`: dataset first", (unpacked / "README.md").read_text())
    (unpacked / place).parent.mkdir()
    blobs(20).to_csv(unpacked / place, index=False)
    assert check(unpacked, spoil=spoil).passed
    assert "failures.csv: it is not here, and the rerun's has another hash" in check(unpacked).text()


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
    assert check(unpacked).passed
    downloads = json.loads((unpacked / "published/manifest.json").read_text())["data"]["downloads"]
    data = unpacked / "cache" / downloads[-1]["path"]
    data.write_text(data.read_text().replace("5.1,3.5", "5.2,3.5", 1))
    assert "dataset `iris` changed" in check(unpacked).text()
