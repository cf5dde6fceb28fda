import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from studies import load

from benchmap.config import syntax
from benchmap.datasets import leaks, store, twins
from benchmap.datasets.sources import bundled, catalogue
from benchmap.errors import UserError
from benchmap.report.render.latex.inline import tex
from benchmap.report.sections import protocol
from benchmap.report.sections.context import Context

ROWS = np.arange(300)
CODE = pd.Series(ROWS // 100)
"""The class of each row, in a file that is sorted by it."""
SHUFFLED = np.random.default_rng(1).permutation(ROWS)
RANDOM = np.random.default_rng(2).random(300)
SUBJECT = np.random.default_rng(3).permutation(60)[ROWS // 5]


def noise(code=CODE, **columns):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(len(code), 3)), columns=list("uvw"))
    return frame.assign(**columns, label=[f"c{label}" for label in code])


def found_in(study, frame, **options):
    dataset = load(study.write("d.csv", frame), **options)
    return leaks.find(dataset, twins.copied_rows(dataset.frame))


def refusal(study, *files, **datasets):
    with pytest.raises(UserError) as raised:
        study.collect(datasets={"files": list(files), **datasets})
    return str(raised.value)


COPIES = {
    "renamed": CODE.map({0: "low", 1: "high", 2: "middle"}),
    "numbers": 7.5 - CODE,
    "with_gaps": CODE.where(RANDOM > 0.6),
    "unknown": CODE.map(str).where(RANDOM > 0.3, "unknown"),
    "gap_for_a_class": CODE.where(CODE > 0),
    "finer": [f"{'xyz'[code]}{'ab'[row % 2]}" for row, code in CODE.items()],
    "few_errors": CODE.where(ROWS % 30 > 0, (CODE + 1) % 3),
    "old_label": CODE.where(ROWS % 10 > 0, (CODE + 1) % 3),
    "is_c1": CODE == 1,
}
IDENTIFIERS = {
    "id": ROWS,
    "x": ROWS + 1000,
    "falling": 900 - 3 * ROWS,
    "with_gaps": np.cumsum(np.random.default_rng(4).integers(1, 12, 300)),
    "block_for_each_class": 1000 * CODE + ROWS % 100,
    "customerID": np.sort(np.random.default_rng(5).choice(10**8, 300, replace=False)),
    "scaled_id": ROWS / 300,
    "partly_empty": pd.Series(ROWS).where(RANDOM > 0.2),
    "half_in_order": np.where(ROWS % 100 < 50, ROWS, 1000 + SHUFFLED),
    "serial": [f"P{row}" for row in ROWS],
    "prefixed": [f"{'xyz'[code]}-{number}" for code, number in zip(CODE, SHUFFLED, strict=True)],
    "patient": ROWS // 5,
    "who": SUBJECT,
    "name": [f"s{subject}" for subject in SUBJECT],
}
HARMLESS = {
    "continuous": 10 * CODE + RANDOM,
    "whole": 10 * CODE + ROWS % 4,
    "two_values_a_class": 2 * CODE + ROWS % 2,
    "income": (10**6 * (CODE + RANDOM / 2)).round(),
    "sale_price": np.sort((10**6 * (CODE + RANDOM)).round()),
    "price_index": (10**6 * (CODE + RANDOM)).round(),
    "lines_of_code": (10**6 * (CODE + RANDOM)).round(),
    "visits_per_patient": 10 * CODE + ROWS % 8,
    "noisy": CODE.where(ROWS % 10 > 0, (CODE + 1) % 3),
    "seldom_filled": CODE.where(ROWS % 30 == 0),
    "feathers": CODE == 0,
    "id": SHUFFLED,
    "serial": [f"P{row}" for row in SHUFFLED],
    "patient_id": SHUFFLED // 5,
    "empty": np.nan,
}


@pytest.mark.parametrize(
    "order", [ROWS, np.random.default_rng(6).permutation(ROWS)], ids=["sorted", "shuffled"]
)
@pytest.mark.parametrize(
    ("columns", "kind"), [(COPIES, "target_copy"), (IDENTIFIERS, "identifier"), (HARMLESS, None)]
)
def test_leaks_are_told_from_measurements(study, columns, kind, order):
    assert found_in(study, noise(**columns).iloc[order]) == (dict.fromkeys(columns, kind) if kind else {})


@pytest.mark.parametrize("marked", [(0, 1, 2), (1, 2)])
def test_one_hot_copies_are_found_with_errors_and_gaps(study, marked):
    marks = {
        f"m{code}": ((code == CODE) ^ (code == ROWS % 99)).astype(float).where(RANDOM > 0.1)
        for code in marked
    }
    assert list(found_in(study, noise(**marks))) == list(marks)


def test_leaks_of_a_rare_class_a_small_file_and_an_oversampled_one(study):
    rare = pd.Series(ROWS < 20).astype(int)
    frame = noise(rare, slips=rare.where(ROWS % 60 < 59, 1), cause=pd.Series(RANDOM).where(rare == 1), n=ROWS)
    assert list(found_in(study, frame)) == ["slips", "cause", "n"]
    assert list(found_in(study, noise(ROWS[:12] // 6, id=ROWS[:12], same=ROWS[:12] // 6))) == ["id", "same"]
    assert list(found_in(study, noise(rare, n=ROWS).iloc[np.r_[ROWS, ROWS % 20]])) == ["n"]


def test_luck_among_many_columns_of_few_rows_is_no_leak(study):
    marks = pd.DataFrame(np.random.default_rng(0).integers(2, size=(8, 300))).add_prefix("g")
    assert found_in(study, marks.assign(g0=ROWS[:8] % 2, label=ROWS[:8] % 2)) == {}


def test_what_only_tells_the_group_is_no_leak_once_groups_share_a_fold(study):
    frame = noise(SUBJECT % 2, row=ROWS, age=20 + SUBJECT, who=SUBJECT)
    assert list(found_in(study, frame)) == ["row", "age", "who"]
    assert found_in(study, frame, group="who") == {}


def test_no_small_bundled_dataset_is_taken_for_a_leak():
    for name in catalogue.SMALL:
        dataset = bundled.load(name)
        assert leaks.find(dataset, np.arange(len(dataset.frame))) == {}, name


@pytest.mark.parametrize("leak", [{"id": ROWS}, {"outcome": CODE}])
def test_noise_with_a_leak_stops_and_then_scores_as_noise_or_as_the_user_chose(study, leak):
    study.write("d.csv", noise(**leak))
    (name,) = leak
    assert f"`drop: [{name}]` or `keep: [{name}]`" in refusal(study, "d.csv", max_rows=30)
    for key, low, high in [("drop", 0.2, 0.45), ("keep", 0.95, 1)]:
        index = study.collect(datasets={"files": [{"path": "d.csv", key: name}]}).index
        trees, splits = (
            ExtraTreesClassifier(20, random_state=0),
            StratifiedKFold(3, shuffle=True, random_state=0),
        )
        score = cross_val_score(trees, *store.load(study.results / index["file"][0]), cv=splits).mean()
        assert low <= score <= high


def test_one_message_has_lines_to_paste_for_every_file_and_any_name(study):
    names = [
        "no",
        "Null",
        "007",
        "a, b]",
        'say "x": #1',
        "back\\slash",
        "it’s “é” 😀",
        "two\nlines",
        "target",
    ]
    noise(**dict.fromkeys(names, CODE), id=ROWS).to_parquet(study.folder / "odd.parquet")
    study.write("plain.csv", noise(id=ROWS))
    study.write("clean.csv", noise(id=SHUFFLED))
    odd = {"path": "odd.parquet", "target": "label", "drop": ["u"], "keep": ["id"]}
    message = refusal(study, odd, "*.csv")
    assert "clean.csv" not in message and "plain.csv: `id` is an identifier" in message
    drop, keep, *plain = re.findall(r"`((?:drop|keep): \[.*?\])`", message)
    assert plain == ["drop: [id]", "keep: [id]"]
    for line, expected in [(drop, {"drop": ["u", *names]}), (keep, {"keep": ["id", *names]})]:
        assert yaml.safe_load(line) == syntax.parse(line) == expected
        assert len(study.collect(datasets={"files": [odd | expected]}).index) == 1


def test_a_harmless_identifier_gets_a_note(study):
    study.write("d.csv", noise(id=SHUFFLED))
    assert study.collect(datasets={"files": "d.csv"}).notes["note"].str.contains("identifiers.*`id`").any()


def test_the_methods_say_what_was_grouped_kept_and_doubted(study, monkeypatch):
    twice = noise(part=ROWS % 3).iloc[np.r_[ROWS, ROWS]]
    study.write("crossed.csv", twice.assign(part=np.arange(600) // 200))
    study.write("whole.csv", twice)
    study.write("sites.csv", noise(site_no=ROWS % 10, bed=ROWS))
    files = [{"path": f"{name}.csv", "fold": "part"} for name in ("crossed", "whole")]
    files.append({"path": "sites.csv", "group": "site_no", "keep": "bed"})
    public = replace(load(study.write("public.csv", noise(twin=CODE))), source="OpenML dataset 1")
    monkeypatch.setattr(
        bundled, "load", lambda name, load=bundled.load: public if name == "iris" else load(name)
    )
    datasets = {"files": files, "bundled": ["vowel", "tae", "yeast", "flare", "iris"]}
    collected = study.collect(datasets=datasets, learners=["knn"], evaluate={"folds": 10})
    index = collected.index.assign(pool="real")
    cells = index.assign(origin="run", status="ok", score=0.5, metric="accuracy")
    found = SimpleNamespace(index=index, notes=collected.notes, scores=cells)
    said = tex([*protocol.folds(Context(found, study.settings["report"]))]).replace(r"\benchmapBreak{}", "")
    for sentence in [
        "one fold on 4 datasets",
        "In vowel, the rows of each speaker stay in one fold.",
        r"In sites, the rows of each value of the column site\_no stay in one fold.",
        "In tae and yeast, rows with equal features repeat far beyond chance, so we grouped them",
        "In crossed and whole, rows with equal features repeat far beyond chance; we left the given splits",
        "The splits of crossed put such repeated rows in both",
        "In sites, we chose to keep the column bed",
        "In sites, the column bed is an identifier that predicts the class",
        "In public, the column twin copies the target, which may inflate scores; we kept it as published.",
        "In yeast, a feature is the score of a discriminant analysis",
    ]:
        assert sentence in said
    assert "flare" not in said
