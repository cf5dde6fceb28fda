"""What a released benchmap wrote opens whole, and its study reruns in place. See released/README.md."""

import os
import subprocess
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from replay import Replay
from studies import BIN

from benchmap import tables
from benchmap.datasets import store
from benchmap.datasets.dataset import content_hash
from benchmap.datasets.sources.openml import cache as openml_cache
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
    downloads = openml_cache.downloads(run.config.datasets.openml, run.cache)
    assert set(downloads) == {run.cache / file.path for file in run.manifest.data.downloads}
    assert len(downloads) == 7 and all(openml_cache.read(path.parent) for path in downloads)


def test_its_study_reruns_in_place_with_no_network(folder):
    results = folder / "results"
    before = {name: tables.read(results / name) for name in ("datasets/index.csv", "evaluate/scores.csv")}
    cached = {path: path.read_bytes() for path in folder.glob(".cache/*/**/*") if path.is_file()}
    assert sum(path.suffix == ".cell" for path in cached) == 24
    # Any request would come to this proxy, and not to whatever has the old server's port.
    proxy = Replay(None)
    variables = dict.fromkeys(("http_proxy", "HTTP_PROXY"), proxy.address) | {
        "no_proxy": "",
        "NO_PROXY": "",
    }
    try:
        command = [BIN / "benchmap", "run", "--cores", "2"]
        done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    finally:
        proxy.stop()
    assert done.returncode == 0 and proxy.requests == [], done.stderr
    assert "Warning:" not in done.stdout + done.stderr and not (results / "logs/damaged").exists()
    assert {path: path.read_bytes() for path in cached} == cached
    for name, old in before.items():
        pd.testing.assert_frame_equal(tables.read(results / name)[old.columns], old)
    run = manifest.find(results)
    assert run.manifest.code.benchmap == own_hash() and list(integrity.edited_outputs(run)) == []
