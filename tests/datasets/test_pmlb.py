import numpy as np
import pandas as pd
import pytest
from replay import Reply

from benchmap import unfinished
from benchmap.datasets import store
from benchmap.errors import UserError
from benchmap.runner.settings import prepare

PATH = "/pmlb/splice/splice.tsv.gz"


@pytest.fixture
def pmlb(replay, reference, study):
    """Collects datasets from a loopback server that has eight of PMLB's files."""
    for path in (reference / "data/medium").glob("*.tsv.gz"):
        replay.replies[f"/pmlb/{path.name.removesuffix('.tsv.gz')}/{path.name}"] = path.read_bytes()

    def collect(*names, **options):
        return study.collect(
            datasets={"pmlb": {"names": list(names), "url": f"{replay.address}/pmlb", **options}}
        )

    return collect


@pytest.mark.slow
def test_every_file_gives_the_values_that_pandas_reads_and_needs_the_server_once(
    pmlb, replay, reference, study
):
    paths = {path.name.removesuffix(".tsv.gz"): path for path in (reference / "data/medium").glob("*.tsv.gz")}
    index = pmlb(*paths).index
    assert sorted(index["dataset"]) == sorted(paths) and len(paths) == 8
    for row in index.itertuples():
        written = pd.read_csv(paths[row.dataset], sep="\t")
        found = store.read(study.results / row.file)
        np.testing.assert_array_equal(found[written.columns].astype(float), written)
        assert row.source == f"PMLB dataset {row.dataset}"
    replay.stop()
    assert pmlb(*paths).index.equals(index)


def test_a_bare_list_names_the_datasets(study):
    study.configure(datasets={"pmlb": ["spambase", "splice"]})
    assert prepare(study.config).settings["datasets"].datasets.pmlb.names == ["spambase", "splice"]
    study.configure(datasets={"pmlb": ["../spambase"]})
    with pytest.raises(UserError, match=r"datasets\.pmlb"):
        prepare(study.config)


@pytest.mark.parametrize(
    ("reply", "words", "requests"),
    [
        (lambda body: Reply(status=503), "HTTP 503", 3),
        (lambda body: body[:-9], "cut short", 3),
        (lambda body: b"", "cut short", 3),
        (
            lambda body: b"version https://git-lfs.github.com/spec/v1\n",
            "Git LFS pointer.*`datasets.pmlb.url`",
            1,
        ),
        (lambda body: b"<!DOCTYPE html><html>Log in</html>", "web page.*`datasets.pmlb.url`", 1),
        (lambda body: Reply(status=404), "no such dataset.*Check the name", 1),
    ],
)
def test_a_fault_is_named_and_leaves_nothing_in_the_cache(pmlb, replay, study, reply, words, requests):
    good = replay.replies[PATH]
    replay.replies[PATH] = reply(good)
    with pytest.raises(UserError, match=f"PMLB dataset splice: .*{words}.*`datasets.pmlb.skip_unavailable"):
        pmlb("splice")
    assert replay.requests == [PATH] * requests and not list(study.folder.rglob("*.gz"))


def test_a_skipped_dataset_is_named_and_comes_with_the_next_run(pmlb, replay, study):
    replay.replies[PATH] = [Reply(status=503)] * 3 + [replay.replies[PATH]]
    found = pmlb("splice", "page_blocks", skip_unavailable=True)
    assert (list(found.index["dataset"]), list(found.missing["source"])) == (
        ["page_blocks"],
        ["PMLB dataset splice"],
    )
    assert unfinished.reason(study.results, "datasets")
    assert pmlb("splice", "page_blocks", skip_unavailable=True).missing.empty
    assert len(replay.requests) == 5
