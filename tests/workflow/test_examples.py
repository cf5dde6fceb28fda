import shutil
import subprocess

import pytest
import yaml
from studies import BIN, ROOT

from benchmap import tables
from benchmap.runner.settings import prepare

TABLE = "Data set,=1+1,007\nIris,95.0 ± 1.2,93\nwine,97,-\nglass,70,65\nMean,87.3,79\n"


@pytest.fixture
def benchmap(tmp_path):
    shutil.copytree(
        ROOT / "examples", tmp_path / "my studies", ignore=shutil.ignore_patterns("results", ".*")
    )

    def run(*arguments, succeeds=True):
        done = subprocess.run([BIN / "benchmap", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return run


@pytest.mark.parametrize("config", sorted(ROOT.glob("examples/*/*.yaml")), ids=lambda path: path.parent.name)
def test_every_config_is_valid(config, monkeypatch):
    monkeypatch.setattr("benchmap.learners.source._libraries_of", lambda *_: [])  # CatBoost may be absent.
    assert prepare(config).outdir == config.with_name("results")


@pytest.mark.slow
def test_init_writes_the_default_config_once(benchmap, tmp_path):
    benchmap("init")
    assert (tmp_path / "config.yaml").read_text() == (ROOT / "config.yaml").read_text()
    assert "here already" in benchmap("init", succeeds=False)
    assert benchmap("run", "absent.yaml", succeeds=False).startswith(
        "Error: Cannot read the config absent.yaml"
    )


def test_the_own_classifier_beats_guessing(study):
    example = ROOT / "examples/own_classifier"
    shutil.copy(example / "shrunk_centroid.py", study.folder)
    learners = yaml.safe_load((example / "config.yaml").read_text())["learners"]
    quick = {"datasets": {"bundled": ["wine"]}, "evaluate": {"folds": 2, "repeats": 1}}
    means = study.evaluate(cores=1, learners=learners, **quick).scores.groupby("learner")["score"].mean()
    assert means["shrunk_centroid"] > 0.9 > means["majority"]


@pytest.mark.slow
def test_a_table_is_taken_by_its_path_and_an_edit_of_it_is_seen(benchmap, tmp_path):
    table, folder = tmp_path / "t.csv", tmp_path / "my studies/results_table"
    table.write_text(TABLE)
    printed = benchmap("run", folder / "config.yaml", "--config", f"scores={table}")
    assert "3 real and 0 generated datasets, 2 learners" in printed and "divided by 100" in printed
    ranks = tables.read(folder / "results/compare/ranks.csv")
    assert ranks.query("pool == 'real'")["learner"].tolist() == ["=1+1", "007"]
    table.write_text(TABLE.replace("93", "9x3"))
    printed = benchmap(
        "run", folder / "config.yaml", "compare", "--config", f"scores={table}", succeeds=False
    )
    assert "t.csv: line 2, 007: `9x3` is not a score" in printed


@pytest.mark.slow
def test_an_ablation_can_share_the_stages_that_wait_for_its_datasets(benchmap, tmp_path):
    (tmp_path / "config.yaml").write_text(
        "datasets: {bundled: [iris, wine]}\nlearners: [knn, cart]\nbounds: {}\nordering: {champion: knn}\n"
        "ablations: {smaller: {select: {size: 1}}}"
    )
    printed = benchmap("run", "--dry-run")
    assert "results/ablations/smaller/logs/ablations_share-bounds.log" in printed
    assert "results/ablations/smaller/logs/ablations_share-ordering.log" in printed


@pytest.mark.slow
def test_ablations_fit_only_what_they_change(benchmap, tmp_path):
    folder = tmp_path / "my studies/ablations"
    printed = benchmap("run", folder / "config.yaml")
    assert printed.count("Ranking by") == 1
    assert (
        "one-neighbour (knn.params.n_neighbors: unset → 1)"
        in (folder / "results/report/index.html").read_text()
    )
    for name, expected in {"one-neighbour": {"knn"}, "lenient": set()}.items():
        own = folder / "results/ablations" / name
        assert set(tables.read(own / "evaluate/timings.csv").query("not cached")["learner"]) == expected
        assert (own / "report/index.html").exists() and not (own / "logs/datasets_collect.log").exists()
    summary = tables.read(folder / "results/ablations/summary.csv")
    assert list(summary["ablation"]) == ["main", "one-neighbour", "lenient"]
    assert "Nothing to be done" in benchmap("run", folder / "config.yaml")

    config = folder / "config.yaml"
    config.write_text(config.read_text().partition("\nablations:")[0])
    printed = benchmap("run", config)
    assert "an earlier config left results in my studies/ablations/results/ablations." in printed
    assert "one-neighbour" not in printed + (folder / "results/report/index.html").read_text()
    assert (folder / "results/ablations/summary.csv").exists()
    packed = benchmap("export", config)
    assert "ranks.csv" in packed and "ablation" not in packed
