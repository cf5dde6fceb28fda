"""`load` on a small made-up folder, whose records are written as the workflow's jobs write them."""

import json
import shutil

import pytest
from studies import blobs

from benchmap import load, outputs, results, tables
from benchmap.config.datasets import DataFile
from benchmap.datasets import store
from benchmap.datasets.collect import load_file
from benchmap.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["1", "NA", "None", "<b>&$x$"]
RANKS = "pool,learner,mean_rank,mean_score,datasets,failed\n" + "".join(
    f"real,{n},1,0.5,1,0\n" for n in NAMES
)


class Folder:
    def __init__(self, study):
        self.study, self.path = study, study.results

    def settings(self, stage, **values):
        self.study.write(f"results/settings/{stage}.json", json.dumps(values))

    def job(self, name, text, *inputs):
        own = self.path / name.rpartition("/")[0]
        settings = own.parent / f"settings/{own.name}.json"
        if not settings.exists():
            self.study.write(settings, "{}")
        read = [settings, *(self.path / each for each in inputs)]
        outputs.record(self.study.write(f"results/{name}", text), inputs=read)

    def evaluate(self, score):
        """The shard is a temporary file, as in the workflow."""
        self.job("evaluate/shard.parquet", str(score))
        rows = "".join(f"007,{name},{score}\n" for name in NAMES)
        self.job("evaluate/scores.csv", f"dataset,learner,score\n{rows}", "evaluate/shard.parquet")
        (self.path / "evaluate/shard.parquet").unlink()

    def compare(self):
        self.job("compare/ranks.csv", RANKS, "evaluate/scores.csv")


@pytest.fixture
def folder(study):
    made = Folder(study)
    made.settings("format", format=1)
    made.evaluate(0.5)
    made.compare()
    made.job("select/audit.csv", "champion,p_naive\nNA,0.1\n", "compare/ranks.csv")
    return made


def refusal(results, table):
    with pytest.raises(UserError) as error:
        results.table(table)
    return str(error.value)


def test_names_stay_text_in_tables_and_in_html(folder):
    found = load(folder.path)
    assert list(found.scores["learner"]) == NAMES and set(found.scores["dataset"]) == {"007"}
    assert list(found.audit["champion"]) == ["NA"]
    assert "<td>&lt;b&gt;&amp;$x$</td>" in found._repr_html_() and "<b>" not in found._repr_html_()
    assert repr(found).startswith(f"Results in {folder.path}: evaluate, compare, select\n")


def test_a_caller_s_change_to_a_table_does_not_reach_the_next_access(folder):
    found = load(folder.path)
    scores = found.scores
    scores.loc[0, "score"] = 9
    assert set(found.scores["score"]) == {0.5}


def test_a_failed_run_leaves_nothing_current_and_a_partial_one_only_what_it_made(folder):
    folder.settings("evaluate", folds=3)
    found = load(folder.path)
    for table in ("evaluate/scores", "compare/ranks", "select/audit"):
        assert "out of date: settings/evaluate.json has changed" in refusal(found, table)
    assert "compare (out of date)" in repr(found) and "<table" not in found._repr_html_()
    folder.evaluate(0.75)
    found = load(folder.path)
    assert set(found.scores["score"]) == {0.75}
    assert "evaluate/scores.csv has changed since. Run the target `select`" in refusal(found, "select/audit")


def test_a_copy_with_new_time_stamps_and_no_settings_is_current(folder, tmp_path):
    shutil.copytree(folder.path, tmp_path / "copy", copy_function=shutil.copyfile)
    shutil.rmtree(tmp_path / "copy/settings")
    assert len(load(tmp_path / "copy").audit) == 1


def test_results_keep_their_run_or_refuse_when_a_later_one_rewrites_the_folder(folder, monkeypatch):
    kept = load(folder.path)
    monkeypatch.setattr(results, "_MOST_BYTES_KEPT", 0)
    large = load(folder.path)
    assert set(large.scores["score"]) == {0.5}
    folder.evaluate(0.75)
    assert set(kept.scores["score"]) == {0.5} and len(kept.audit) == 1
    assert "load the folder again" in refusal(large, "evaluate/scores")


def test_an_edited_table_is_refused_and_those_made_before_the_edit_are_not(folder):
    folder.study.write("results/evaluate/scores.csv", "dataset,learner,score\n007,1,0.99\n")
    found = load(folder.path)
    assert "If it was edited, run the study" in refusal(found, "evaluate/scores")
    assert len(found.ranks) == len(NAMES)


def test_stages_and_ablations_that_left_the_config_are_refused(folder):
    names = ["online/regret", *(f"ablations/{name}/online/regret" for name in ("on", "off", "gone"))]
    for name in names:
        folder.job(f"{name}.csv", "policy\nhedge\n")
    ablations = {"on": {"online": {"orders": 1}}, "off": {"seed": 1}}
    folder.settings("reruns", config={"online": False, "ablations": ablations})
    folder.settings("ablations", folders={name: f"/elsewhere/ablations/{name}" for name in ablations})
    found = load(folder.path)
    assert len(found.table(names.pop(1))) == 1
    assert all("left by an earlier config" in refusal(found, name) for name in names)


def test_what_is_missing_is_named_with_what_there_is_or_what_makes_it(folder, tmp_path):
    found = load(folder.path)
    assert "Did you mean `select/audit`?" in refusal(found, "select/audti")
    assert "Run the target `bounds` or `all`, with the key `bounds`" in refusal(found, "bounds/bounds")
    assert "no table `../settings/format`" in refusal(found, "../settings/format")
    with pytest.raises(UserError, match="holds no results"):
        load(tmp_path / "nothing")
    folder.settings("format", format=2)
    with pytest.raises(UserError, match="newer benchmap"):
        load(folder.path)


def test_a_dataset_is_checked_against_its_hash(folder):
    data = folder.study.write("1.csv", blobs())
    row = store.save(load_file(DataFile(path="1.csv"), data.parent), folder.path, "datasets")
    folder.job("datasets/index.csv", store.index([row], folder.path, "datasets").to_csv(index=False))
    found = load(folder.path)
    assert found.dataset("1").to_numpy().tolist() == blobs().to_numpy().tolist()
    with pytest.raises(UserError, match=r"no dataset `iris`\. Choose from: 1"):
        found.dataset("iris")
    tables.write(found.dataset("1").assign(u=0.0), folder.path / row["file"])
    with pytest.raises(UserError, match="missing or changed"):
        found.dataset("1")
