import pandas as pd
import pytest
from scipy import stats

from benchmap.ablations.effects import Conclusions, effects
from benchmap.compare import compare
from benchmap.config.load import load, validated
from benchmap.config.overrides import ablated, differences
from benchmap.errors import UserError
from benchmap.runner.settings import prepare

BASE = {
    "datasets": {"bundled": ["iris", "wine"], "max_rows": 100},
    "learners": [
        "knn",
        {"estimator": "sklearn.svm.SVC", "search": {"C": [1, 2]}},
        {"name": "bagging", "members": "knn"},
    ],
    "online": {},
}


def changed(study, changes, name="x"):
    study.configure(**BASE, ablations={name: changes})
    main = load(study.config)
    assert validated(main.model_dump()) == main
    return main, ablated(main, name)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"datasets": {"bundled": ["iris"]}}, 'datasets.bundled: ["iris", "wine"] → ["iris"]'),
        ({"datasets": {"max_rows": None}}, "datasets.max_rows: 100 → null"),
        ({"learners": ["lda", "knn"]}, "without SVC, bagging; with lda"),
        ({"learners": {"SVC": False, "c45": {}}}, "without SVC; with c45"),
        ({"learners": {"SVC": {"search": {}}}}, "SVC.search.C: [1, 2] → unset"),
        ({"learners": {"knn": {"params": {"p": 1}}}}, "knn.params.p: unset → 1; bagging.members: changed"),
        ({"online": False}, "online: changed"),
        ({"seed": 0}, ""),
    ],
)
def test_only_the_named_keys_change(study, changes, said):
    assert differences(*changed(study, changes)) == said


def test_an_ablation_may_be_called_search(study):
    _, other = changed(study, {"learners": {"knn": {"name": "007"}}}, name="search")
    assert other.learners[0].name == "007" and other.online


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"evaluate": {"fols": 2}}, "evaluate: unknown key `fols`. Did you mean `folds`"),
        (
            {"learners": {"SVM": {"params": {}}}},
            "learners: there is no learner `SVM` to change. Did you mean `SVC`",
        ),
        ({"learners": {"knn": 3}}, "learners.knn: give the keys to change"),
        (
            {"scores": "t.csv", "generate": {"datasets": 1}, "select": {"pool": "all"}},
            "select.pool: `all` would leave out the learners of `scores`",
        ),
        ({"cache": "other"}, "an ablation cannot change `cache`"),
        ({"select": {"champion": "lda"}}, "select.champion: `lda` is not a learner"),
    ],
)
def test_a_fault_names_its_ablation(study, changes, cause):
    with pytest.raises(UserError, match=f"ablations.x: {cause}"):
        changed(study, changes)


def test_a_stage_is_shared_only_if_all_before_it_are(study):
    ablations = {
        "a": {"compare": {"rope": 0}},
        "b": {"generate": {"bins": 3}},
        "../ç": {"datasets": {"max_rows": 50}},
    }
    study.configure(**BASE, bounds={}, ablations=ablations)
    run = prepare(study.config)
    assert run.shared_stages() == [
        *(("/ablations/a", stage) for stage in ("datasets", "complexity", "generate", "bounds")),
        *(("/ablations/b", stage) for stage in ("datasets", "complexity", "bounds")),
    ]
    assert {other.outdir.parent for other in run.ablations.values()} == {study.results / "ablations"}


def test_an_ablation_fits_only_what_it_changes(study):
    ablations = {
        "alpha": {"compare": {"alpha": 0.1}, "select": {"size": 1}},
        "metric": {"evaluate": {"metric": "mcc"}},
        "one": {"learners": {"lda": {"params": {"tol": 0.1}}}},
    }
    given = {
        "datasets": {"bundled": "iris"},
        "learners": ["knn", "lda"],
        "evaluate": {"folds": 2, "repeats": 1},
    }
    study.evaluate(**given, ablations=ablations)
    main = load(study.config)
    for name, expected in {"alpha": set(), "metric": set(), "one": {"lda"}}.items():
        timings = study.evaluate(**ablated(main, name).model_dump()).timings
        assert set(timings.query("not cached")["learner"]) == expected


def conclusions(table):
    compared = compare(table)
    audit = pd.DataFrame({"method": ["sdsm"], "pool": "real", "champion": "a"})
    return Conclusions.of(audit, compared.means, compared.headline)


def test_effects_worked_by_hand():
    table = pd.DataFrame({"a": 0.9, "b": 0.8, "c": 0.7}, index=list("stuvwxyz"))
    studies = {"swapped": table.assign(a=0.75), "fewer": table.drop(columns="b"), "short": table[:3]}
    found = effects(
        conclusions(table),
        {name: conclusions(each) for name, each in studies.items()},
        dict.fromkeys(studies, ""),
        {name: f"ablations/{name}" for name in studies},
    )
    summary = found.summary.set_index("ablation")
    assert summary[["leader", "champion_place", "verdicts", "verdicts_changed"]].T.to_dict("list") == {
        "main": ["a", 1, 3, 0],
        "swapped": ["b", 2, 3, 1],
        "fewer": ["a", 1, 1, 0],
        "short": ["a", 1, 3, 3],
    }
    assert summary.loc["swapped", "kendall_tau"] == stats.kendalltau([1, 2, 3], [2, 1, 3]).statistic
    moves = found.ranks.set_index(["ablation", "learner"])["rank_change"]
    assert moves["swapped"].to_dict() == {"a": 1, "b": -1, "c": 0} and not moves["fewer"].any()
    assert list(found.verdicts.iloc[0, :5]) == ["swapped", "a", "b", "a is better", "b is better"]


def test_one_is_not_one_point_zero_and_members_and_default_searches_are_kept(study):
    learners = [
        {"name": "mine", "estimator": "cart", "params": {"max_features": 1.0}},
        {"name": "bagging", "members": ["mine"]},
        {"name": "svm_rbf", "search": "default"},
    ]
    changes = {"mine": {"params": {"max_features": 1}}}, {"mine": False}, {"svm_rbf": {"search": {"C": [1]}}}
    ablations = {f"a{number}": {"learners": change} for number, change in enumerate(changes)}
    study.configure(**BASE | {"learners": learners}, ablations=ablations)
    main = load(study.config)
    assert [differences(main, ablated(main, name)) for name in ablations] == [
        "mine.params.max_features: 1.0 → 1; bagging.members: changed",
        "without mine",
        "svm_rbf.search.C: [0.03125, 3.17, 323.0, 32768.0] → [1]",
    ]
