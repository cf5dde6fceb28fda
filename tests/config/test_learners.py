import pytest

from benchmap.config.load import checked, load
from benchmap.config.schema import Config
from benchmap.errors import UserError
from benchmap.learners.registry import ALL


def by_name(*entries):
    return {learner.name: learner for learner in checked(Config, learners=list(entries)).learners}


def test_all_takes_additions_and_replacements():
    found = by_name("all", "my.Model", {"name": "knn", "params": {"n_neighbors": 1}})
    assert found.keys() == {*ALL, "Model"} and found["knn"].params == {"n_neighbors": 1}


def test_members_are_the_configs_learners_before_the_built_ins():
    found = by_name(
        {"name": "knn", "params": {"n_neighbors": 1}},
        {"name": "cart", "estimator": "bagging", "members": "cart"},
        {
            "name": "stacking",
            "members": ["knn", "cart", "lda", "my.Model", {"name": "mlp", "params": {"tol": 1}}],
        },
    )
    knn, bagged, lda, mine, mlp = (member.recipe for member in found["stacking"].recipe().members)
    assert knn.params == {"n_neighbors": 1} and mlp.params == {"max_iter": 500, "tol": 1}
    assert bagged.family == "benchmap.learners.Bagging + sklearn.tree.DecisionTreeClassifier"
    assert lda.estimator.endswith("Lda") and mine.estimator == "my.Model"


@pytest.mark.parametrize(
    ("entry", "outside", "inside"),
    [
        ({"members": ["knn", "lda"]}, True, [False, False]),
        ({"members": ["knn", "c45"]}, False, [True, False]),
        ({"members": ["knn", "benchmap.learners.Ripper"]}, False, [True, False]),
        ({"members": ["knn", "c45"], "preprocess": "standard"}, True, [False, False]),
        ({"members": ["knn"], "preprocess": "none"}, False, [True]),
    ],
)
def test_each_member_is_preprocessed_once_or_not_at_all(entry, outside, inside):
    learner = by_name({"name": "vote_sum"} | entry)["vote_sum"]
    assert learner.preprocesses == outside
    assert [member.preprocess for member in learner.recipe().members] == inside


def test_the_default_search_spans_the_ranges_that_params_leave():
    found = by_name({"name": "svm_rbf", "search": "default", "params": {"gamma": 1}})
    assert found["svm_rbf"].grid == {"C": [2**-5, 3.17, 323, 2**15]}


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"name": "a", "estimator": "bagging", "members": ["a"]}], "`a` is among its own `members`"),
        ([{"name": "bagging", "members": ["kn"]}], r"learners\[1\].members\[1\]: .* Did you mean `knn`"),
        ([{"name": "knn", "members": ["lda"]}], "`knn` is no combiner"),
        ([{"name": "bagging", "params": {"members": ["lda"]}}], "goes beside `params`"),
        ([{"name": "bagging", "members": ["lda"]}, {"name": "lda", "sample": 2}], "`lda` has `sample`"),
        ([{"estimator": "my.Model", "search": "default"}], "no range left"),
    ],
)
def test_faults_are_named(entries, cause):
    with pytest.raises(UserError, match=cause):
        by_name(*entries)


@pytest.mark.parametrize(("word", "runs"), [("", True), ("yes", True), ("none", False), ("off", False)])
def test_a_word_turns_an_optional_stage_on_or_off(study, word, runs):
    path = study.write("c.yaml", f"datasets: {{bundled: iris}}\nlearners: [knn, lda]\nonline: {word}\n")
    assert (load(path).online is not None) == runs
