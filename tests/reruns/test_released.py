"""What a released benchmap wrote opens whole, and its study reruns in place. See released/README.md."""

import os
import subprocess
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from replay import Replay
from studies import BIN

from benchmap import api, load, outputs, tables
from benchmap.datasets import store
from benchmap.datasets.dataset import content_hash
from benchmap.datasets.sources import cache as openml_cache
from benchmap.errors import UserError
from benchmap.reruns import integrity, manifest
from benchmap.reruns.environment import own_hash

PLACEHOLDER = b"/FOLDER-OF-THE-STUDY"
RELEASES = sorted(Path(__file__).with_name("released").glob("*.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def folder(request, tmp_path):
    """As after a copy: with new time stamps, and no .snakemake."""
    with tarfile.open(request.param) as archive:
        for member in archive:
            path = tmp_path / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read().replace(PLACEHOLDER, bytes(tmp_path)))
    return tmp_path


def test_its_results_and_downloads_open_whole(folder):
    run = manifest.find(folder / "results")
    assert run.folder == folder and len(run.manifest.outputs) > 80
    assert [*integrity.edited_outputs(run), *integrity.changed_code(run)] == []
    for name in run.manifest.outputs:
        if name.endswith((".csv", ".parquet")):
            assert len(tables.read(run.results / name).columns)
    index = tables.read_pools(run.results / "datasets/index.csv", run.results / "generate/index.csv")
    assert (len(index), index["layout"].count()) == (4, 2)
    for row in index.itertuples():
        assert content_hash(store.read(run.results / row.file)) == row.sha256
        assert pd.isna(row.layout) or content_hash(store.read(run.results / row.layout)) == row.layout_sha256
    downloads = openml_cache.downloads(run.config.datasets, run.cache)
    assert set(downloads) == {run.cache / file.path for file in run.manifest.data.downloads}
    assert len(downloads) == 7 and all(openml_cache.read(path.parent) for path in downloads)


def test_load_gives_its_tables_and_datasets_and_changes_nothing(folder):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}

    before, results = state(), load(folder / "results")
    for name in manifest.find(folder / "results").manifest.outputs:
        if name.endswith(".csv") and not name.startswith("report/"):
            pd.testing.assert_frame_equal(results.table(name), tables.read(folder / "results" / name))
    assert len(results.scores) == 24 and set(results.ranks["learner"]) == {"knn", "naive_bayes", "mine"}
    assert "p_adjusted" in results.pairwise and "p_selective" in results.audit
    rows = pd.read_csv(folder / "ward.csv")
    assert results.dataset("ward").to_numpy().tolist() == rows[["u", "v", "label"]].to_numpy().tolist()
    assert list(results.dataset("generated-00-00"))[-1] == "target"
    with pytest.raises(UserError, match=r"benchmap 0\.1 stored none"):
        results.predictions("ward", "knn")
    with pytest.raises(UserError, match=r"no world `generated-00-00`\. Only `generate\.strategy: worlds`"):
        results.world("generated-00-00")
    assert "naive_bayes" in repr(results) and state() == before


@pytest.mark.filterwarnings("error")
def test_load_tells_of_edits_and_of_partial_runs_though_the_release_recorded_no_inputs(folder):
    scores, settings = folder / "results/evaluate/scores.csv", folder / "results/settings/reruns.json"
    scores.write_text(scores.read_text().replace("knn", "KNN"))
    with pytest.raises(UserError, match="not as the loaded run wrote it"):
        load(folder / "results").table("evaluate/scores")
    with pytest.warns(UserWarning, match="rewritten by a partial run"):
        load(folder / "results").table("select/audit")
    settings.write_text(settings.read_text().replace('"folds": 2', '"folds": 3'))
    with pytest.warns(UserWarning, match="did not reach its end"):
        load(folder / "results").table("select/audit")
    # A run of this release gives the old files checksums, but no inputs.
    outputs.record(folder / "results/select/audit.csv")
    with pytest.raises(UserError, match="not made by the study's last run"):
        load(folder / "results").table("select/audit")


def test_diff_opens_its_results(folder):
    said = " ".join(api.diff(folder / "results", folder / "results").split())
    assert "Nothing changed" in said and "3 are reproduced" in said and "the same datasets" in said


def offline(folder, *arguments):
    """Run the command. Any request would come to our proxy, and not to whatever has the old server's port."""
    proxy = Replay(None)
    variables = dict.fromkeys(("http_proxy", "HTTP_PROXY"), proxy.address) | {"no_proxy": "", "NO_PROXY": ""}
    try:
        command = [BIN / "benchmap", *arguments, "--cores", "2"]
        done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    finally:
        proxy.stop()
    assert proxy.requests == [], done.stderr
    return done


@pytest.mark.slow
def test_verify_names_the_release_and_takes_no_new_column_or_file_for_a_change(folder):
    ran = manifest.find(folder / "results").manifest.packages["benchmap"]
    said = offline(folder, "verify", "results").stdout
    assert "The rerun differs" in said and f"ran with benchmap {ran}" in said and "was edited" not in said
    differing, _, new = said.partition("Not compared, as only the rerun has them")
    assert not [name for name in ("notes.csv", "datasets/index.csv", "evaluate/") if name in differing], said
    assert "evaluate/trials.csv" in new


@pytest.mark.slow
def test_its_study_reruns_in_place_with_no_network(folder):
    results = folder / "results"
    before = {name: tables.read(results / name) for name in ("datasets/index.csv", "evaluate/scores.csv")}
    cached = {path: path.read_bytes() for path in folder.glob(".cache/*/**/*") if path.is_file()}
    assert sum(path.suffix == ".cell" for path in cached) == 24
    # The release's default strategy has to be named, as the changelog says.
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("generate: {", "generate: {strategy: aim, "))
    done = offline(folder, "run")
    assert done.returncode == 0, done.stderr
    assert "Warning:" not in done.stdout + done.stderr and not (results / "logs/damaged").exists()
    assert {path: path.read_bytes() for path in cached} == cached
    for name, old in before.items():
        pd.testing.assert_frame_equal(tables.read(results / name)[old.columns], old)
    assert len(load(results).audit) and len(load(results).predictions("ward", "mine")) == 40
    run = manifest.find(results)
    assert run.manifest.code.benchmap == own_hash() and list(integrity.edited_outputs(run)) == []
