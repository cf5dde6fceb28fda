import subprocess

import pytest
from sklearn.utils.estimator_checks import check_estimator
from studies import BIN, ROOT

from benchmap import learners
from benchmap.learners import catalogue
from benchmap.learners.registry import BUILT_IN

QUICK = {"n_estimators": 8, "copies": 2, "max_iter": 1, "folds": 2}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", learners.__all__)
def test_our_classes_pass_scikit_learns_checks(name):
    """benchmarks/zoo.py checks every short name at its own defaults."""
    model = getattr(learners, name)()
    model.set_params(**{key: value for key, value in QUICK.items() if hasattr(model, key)})
    results = check_estimator(model, on_fail=None)
    assert len(results) > 45
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@pytest.mark.parametrize("name", learners.__all__)
def test_no_number_may_be_nan_or_true(name):
    defaults = getattr(learners, name)().get_params()
    # scikit-learn's own models are handed these two, and check them.
    for key in {key for key, value in defaults.items() if type(value) in (int, float)} - {
        "C",
        "random_state",
    }:
        for value in (float("nan"), True):
            with pytest.raises(ValueError, match=f"'{key}' parameter of {name}"):
                getattr(learners, name)(**{key: value}).fit([[0], [1]], [0, 1])


def test_the_page_and_the_command_list_the_registry():
    assert (ROOT / "docs/learners.md").read_text() == catalogue.markdown(), "run `make reference`"
    listed = subprocess.check_output([BIN / "benchmap", "learners"], text=True)
    assert [line.split()[0] for line in listed.splitlines() if line.startswith(" ")] == list(BUILT_IN)
    assert len(BUILT_IN) >= 40
    assert "benchmap.learners.C45" in catalogue.details("c45")
    assert [name for name, entry in BUILT_IN.items() if not entry.space] == ["majority"]
