"""Estimator objects in a config, without Snakemake. Equal entries give equal cell keys."""

import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from studies import blobs

from benchmap.config.load import validated
from benchmap.config.objects import plain_config
from benchmap.config.overrides import ablated
from benchmap.errors import UserError
from benchmap.learners import C45, build
from benchmap.learners.importing import put_on_path
from benchmap.learners.source import recipe_source

NOTEBOOK = """
import dataclasses, enum, functools
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

SHIFT, WORDS, TABLE = 0.5, {"one", "two", "three", "four"}, np.arange(3)
RNG = np.random.default_rng(0)

class Side(enum.Enum):
    LOW = 0

@dataclasses.dataclass
class Limits:
    most: int = 9

@functools.cache
def offset():
    return SHIFT + Side.LOW.value + len(WORDS) * TABLE[0] * Limits().most

class Base(ClassifierMixin, BaseEstimator):
    column = 0

    @functools.cached_property
    def cut(self):
        return offset() * self.scale

class Mine(Base):
    def __init__(self, scale=1.0, part=None, random_state=None):
        self.scale = scale
        self.part = part
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_, self.drawn_ = np.unique(y), RNG.random()
        self.fits_ = getattr(self, "fits_", 0) + 1
        return self

    def predict(self, X):
        return np.array([x[self.column] > self.cut and "a" in {"a", "b", "c"} for x in X], dtype=int)

model = Mine(scale=2.0, part=(1, 2))
"""
X, Y = blobs().iloc[:, :3].to_numpy(), np.arange(60) % 2


def notebook(text=NOTEBOOK, file="<cell-1>"):
    main = ModuleType("__main__")
    main.__file__ = file
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", main)
        exec(compile(textwrap.dedent(text), file, "exec"), vars(main))
    return vars(main)


def entry(estimator, **keys):
    return plain_config({"learners": [{"estimator": estimator, **keys}]})[0]["learners"][0]


@pytest.fixture
def configured(study):
    """Return a function that checks a config and puts its objects where this process imports them."""

    def configure(**given):
        plain, modules = plain_config({"datasets": {"bundled": "iris"}, **given})
        for name, text in modules.items():
            study.write(name, text)
        put_on_path(study.folder)
        return validated(plain)

    return configure


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("scale=2.0", "scale=3.0"),
        ("part=(1, 2)", "part=(1, 3)"),
        ("scale=1.0", "scale=1.5"),
        ("> self.cut", ">= self.cut"),
        ("column = 0", "column = 1"),
        ("offset() * self.scale", "offset() / self.scale"),
        ("return SHIFT +", "return SHIFT -"),
        ("= 0.5,", "= 0.25,"),
        ('"four"', '"five"'),
        ("arange(3)", "arange(1, 4)"),
        ("default_rng(0)", "default_rng(1)"),
        ("LOW = 0", "LOW = 1"),
        ("int = 9", "int = 8"),
    ],
)
def test_the_key_follows_arguments_code_helpers_and_globals(old, new):
    assert NOTEBOOK.count(old) == 1
    assert entry(notebook(NOTEBOOK.replace(old, new))["model"]) != entry(notebook()["model"])


def test_the_key_ignores_the_cell_its_place_other_variables_and_a_fit():
    first = entry(notebook()["model"])
    again = notebook(f"\n\nunused = 1  # A new line.\n{NOTEBOOK}", "<cell-7>")
    assert entry(again["model"]) == first
    state = again["RNG"].bit_generator.state
    again["model"].fit(X, Y).__reduce_ex__(4)
    again["RNG"].bit_generator.state = state
    assert entry(again["model"]) == first


def test_the_key_survives_a_restart(tmp_path):
    ending = (
        "from benchmap.config.objects import plain_config\nprint(*plain_config({'learners': [model]})[1])"
    )
    (tmp_path / "script.py").write_text(NOTEBOOK + ending)
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    said = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment, text=True)
    assert said.strip() == entry(notebook()["model"])["estimator"].replace(".Mine", ".py")


@pytest.mark.parametrize(
    "use",
    ["from shelf import part\ndef k(): return part.K", "def k():\n from shelf import part; return part.K"],
)
def test_the_key_follows_the_modules_that_the_class_uses(study, configured, use):
    study.write("shelf/__init__.py", "")
    part = study.write("shelf/part.py", "K = 1")
    put_on_path(study.folder)
    made = notebook(f"{use}\nclass Mine:\n def fit(self, X, y): k()")["Mine"]
    recipe = configured(learners=[made]).learners[0].recipe()
    before = recipe_source(recipe, study.folder).hash
    part.write_text("K = 2")
    assert recipe_source(recipe, study.folder).hash != before


def test_each_fit_gets_a_seeded_copy_with_no_earlier_fit_and_its_own_globals(configured):
    names = notebook()
    inner = LogisticRegression(C=0.1, warm_start=True).fit(X, Y)
    model = names["Mine"](part=[("step", inner)]).fit(X, Y)
    recipe = configured(learners=[model]).learners[0].recipe()
    first = build.estimator(recipe, 5).fit(X, Y)
    assert first.part[0][1].C == 0.1 and not hasattr(first.part[0][1], "coef_")
    first.part[0][1].fit(X, Y)
    second = build.estimator(recipe, 5).fit(X, Y)
    assert (second.fits_, second.random_state, second.drawn_) == (1, 5, first.drawn_)
    assert not hasattr(second.part[0][1], "coef_") and hasattr(inner, "coef_")


def test_an_importable_object_with_plain_arguments_is_an_import_path():
    fitted = SVC(C=np.float64(2), degree=np.int64(4), kernel="poly").fit(X, Y)
    assert plain_config({"learners": [fitted, C45]}) == (
        {
            "learners": [
                {
                    "estimator": "sklearn.svm.SVC",
                    "name": "SVC",
                    "params": {"C": 2, "degree": 4, "kernel": "poly"},
                },
                {"estimator": "benchmap.learners.C45", "name": "C45", "params": {}},
            ]
        },
        {},
    )


def test_params_and_search_override_the_object_and_an_ablation_inherits_nothing_from_another(configured):
    main = configured(
        learners=[
            {"name": "mine", "estimator": SVC(C=2, gamma=3, tol=0.1), "params": {"tol": 0.2}},
            {"name": "bagging", "members": ["mine", SVC(C=7)]},
        ],
        ablations={
            "other": {"learners": {"mine": SVC(C=5)}},
            "tuned": {"learners": {"mine": {"search": {"C": np.logspace(0, 1, 2)}}}},
        },
    )
    assert [each.params for each in main.learners[1].members] == [{"C": 2, "gamma": 3, "tol": 0.2}, {"C": 7}]
    other, tuned = (ablated(main, name).learners for name in main.ablations)
    assert other[0].params == other[1].members[0].params == {"C": 5, "tol": 0.2}
    assert (tuned[0].params, tuned[0].search) == ({"gamma": 3, "tol": 0.2}, {"C": [1, 10]})


def test_objects_score_as_their_twins_by_path_and_are_checked_alike(study):
    study.write("twin.py", NOTEBOOK)
    study.write("d.csv", blobs().replace({"label": {"c0": 5, "c1": 7}}))
    tree, weights = "sklearn.tree.DecisionTreeClassifier", {5: 30, 7: 1}
    steps = [["standardscaler", "sklearn.preprocessing.StandardScaler"], ["svc", "sklearn.svm.SVC"]]
    twins = {
        "searched": (notebook()["model"], "twin.Mine", {}, {"search": {"scale": [-1, 0.1, 4]}}),
        "weighted": (SVC(class_weight=weights), "sklearn.svm.SVC", {"class_weight": weights}, {}),
        "random": (
            BaggingClassifier(DecisionTreeClassifier(), 2).fit(X, Y),
            "sklearn.ensemble.BaggingClassifier",
            {"estimator": tree, "n_estimators": 2},
            {},
        ),
        "piped": (
            make_pipeline(StandardScaler(), SVC()),
            "sklearn.pipeline.Pipeline",
            {"steps": steps},
            {"search": {"svc__C": [0.001, 1]}},
        ),
    }
    learners = [{"name": "majority"}]
    for name, (model, path, params, keys) in twins.items():
        learners.append({"name": f"{name} object", "estimator": model, **keys})
        learners.append({"name": f"{name} path", "estimator": path, "params": params, **keys})
    for kind, member in {"object": notebook()["Mine"], "path": "twin.Mine"}.items():
        learners.append(
            {
                "name": f"member {kind}",
                "estimator": "bagging",
                "members": [member],
                "params": {"n_estimators": 2},
            }
        )

    def evaluate(learners):
        given = {"datasets": {"files": [Path("d.csv")]}, "evaluate": {"folds": 2, "repeats": 1}}
        plain, modules = plain_config(given | {"learners": learners})
        for name, text in modules.items():
            study.write(name, text)
        return study.evaluate(cores=1, **plain).scores

    scores = evaluate(learners)
    assert (scores["status"] == "ok").all()
    by_learner = scores.groupby("learner")["score"].agg(list)
    for name in [*twins, "member"]:
        assert by_learner[f"{name} object"] == by_learner[f"{name} path"]
    with pytest.raises(UserError, match=r"`SVC`.*names the class `0`"):
        evaluate([SVC(class_weight={0: 2})])


class Doubling:
    def __init__(self, k=1):
        self.k = 2 * k

    def fit(self, X, y):
        self.model = 1


class Renaming(Doubling):
    def __init__(self, depth=1):
        self.k = depth


class Hiding(SVC):
    def __init__(self, **options):
        self._options = options


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (Hiding(C=2), "does not return its keyword arguments"),
        (SVC(kernel=threading.Lock()), "learner `SVC`: it cannot be copied and pickled.*lock"),
        (Doubling(3), "changes its argument `k`"),
        (Renaming(), "does not keep its argument `depth`"),
        (object(), "no classifier"),
        ({"estimator": "bagging", "params": {"x": SVC()}}, r"learners\[1\].params.x: .* this SVC"),
        ({"estimator": SVC(), "params": {"C": np.nan}}, "params.C: a config cannot hold"),
    ],
)
def test_what_cannot_be_sent_is_one_error(learner, message):
    with pytest.raises(UserError, match=message):
        plain_config({"learners": [learner]})


def test_an_attribute_that_is_no_argument_is_dropped_with_a_warning():
    fresh, fitted = Doubling(0), Doubling(0)
    fitted.fit(X, Y)
    with pytest.warns(UserWarning, match="without what was put into `model`"):
        assert entry(fitted) == entry(fresh)
