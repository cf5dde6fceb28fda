"""What every online classifier promises: one result whatever the form of the stream, and clear errors."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from benchmap.learners.streaming.attributes import Cuts
from benchmap.learners.streaming.base import canonical
from benchmap.learners.streaming.concepts import Disjunction, KCnf, KDnf
from benchmap.learners.streaming.experts import SleepingExperts, WeightedMajority
from benchmap.learners.streaming.newton import OnlineNewton
from benchmap.learners.streaming.p_norm import PNorm
from benchmap.learners.streaming.winnow import Winnow

CONCEPTS = [Disjunction(), KDnf(), KCnf()]
LEARNERS = [Winnow(), WeightedMajority(), SleepingExperts(), PNorm(), OnlineNewton(), *CONCEPTS]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)
each_concept = pytest.mark.parametrize("learner", CONCEPTS, ids=repr)


def noisy_stream(classes, rows=60):
    random = np.random.default_rng(classes)
    X = random.normal(size=(rows, 9)) * (random.random((rows, 9)) < 0.6)
    return X, (X[:, :classes] + random.normal(0, 0.4, (rows, classes))).argmax(axis=1)


def as_sets(X):
    return [set(np.flatnonzero(row > 0).tolist()) for row in X]


@each_learner
@pytest.mark.parametrize("classes", [2, 4])
def test_single_rows_equal_one_pass_and_mistakes_are_those_of_predict(learner, classes):
    X, y = noisy_stream(classes, rows=25)
    whole = clone(learner).partial_fit(X, y, classes=range(classes))
    single = clone(learner).partial_fit(X[:1], y[:1], classes=range(classes))
    mistakes = single.mistakes_
    for row, label in zip(X[1:], y[1:], strict=True):
        mistakes += single.predict([row])[0] != label
        single = pickle.loads(pickle.dumps(single)).partial_fit([row], [label])
    assert_array_equal(single.decision_function(X), whole.decision_function(X))
    assert whole.mistakes_ == single.mistakes_ == mistakes > 0
    assert whole.size_ == single.size_ > 0


@each_learner
def test_sparse_equals_dense_even_with_duplicates_and_stored_zeros(learner):
    X, y = noisy_stream(3)
    columns = np.tile(np.arange(9)[::-1], 2)
    halves = (X[:, columns] / 2).ravel()
    untidy = sparse.csr_array((halves, np.tile(columns, len(X)), np.arange(len(X) + 1) * 18), shape=X.shape)
    expected = clone(learner).fit(X, y).decision_function(X)
    assert_array_equal(clone(learner).fit(untidy, y).decision_function(untidy), expected)
    assert untidy.nnz == 2 * X.size


@pytest.mark.parametrize("learner", [*LEARNERS[:4], OnlineNewton(diagonal=True), *CONCEPTS], ids=repr)
def test_wide_sparse_input_stays_sparse(learner):
    X = sparse.random_array((400, 20_000), density=1e-4, format="csr", rng=0)
    y = np.arange(400) % 2
    model = clone(learner).set_params(passes=1).fit(X[:4], y[:4])  # Compiling is not to be measured.
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.shape[0] * X.shape[1]  # A dense copy would take eight times this.


@each_learner
def test_fit_learns_real_values_that_are_sorted_by_class(learner):
    X, y = load_wine(return_X_y=True)
    X, names = scale(X), np.array(["c", "a", "b"])[y]
    model = clone(learner).fit(X[::2], names[::2])
    assert model.score(X[1::2], names[1::2]) > 0.85
    reseeded = clone(learner).set_params(random_state=1).fit(X[::2], names[::2])
    assert not np.array_equal(reseeded.decision_function(X), model.decision_function(X))


def test_fit_ends_on_the_mean_of_the_weights_after_the_first_pass():
    X, y = noisy_stream(2, rows=10)
    random, stream, history = np.random.RandomState(0), PNorm(), []
    for row in np.concatenate([random.permutation(10) for _ in range(3)]):
        history.append(stream.partial_fit(X[[row]], y[[row]], classes=[0, 1]).weights_.copy())
    assert_allclose(PNorm(passes=3).fit(X, y).weights_, np.mean(history[10:], axis=0))
    assert_array_equal(PNorm(passes=3, average=False).fit(X, y).weights_, history[-1])


@pytest.mark.parametrize("nested", [False, True])
def test_cuts_by_hand(nested):
    #    even    0/1  one rare value  -1/0
    X = np.array([[1, 1, 2, -1], [2, 0, 2, 0], [3, 1, 2, 0], [4, 0, 2, -1], [5, 0, 2, 0], [6, 0, -9, 0]])
    cuts = Cuts.at_quantiles(canonical(X), bins=3, nested=nested)
    assert cuts.columns.tolist() == [0, 2, 3]
    assert cuts.values.tolist() == [[2.5, 4.5], [-3.5, np.inf], [-1, np.inf]]
    first_column = [0, 1, 1, 0] if nested else [0, 1, 0]
    attributes = cuts.attributes(canonical([[3, 1, -9, -1], [0, 0, 0, 0]])).toarray()
    assert attributes[0].tolist() == [*first_column, 1, 0, 1, 0, 1]
    assert not attributes[1].any()
    assert cuts.most_true(4) == attributes[0].sum()


@each_concept
def test_sets_and_dicts_equal_a_matrix(learner):
    X, y = noisy_stream(3)
    expected = clone(learner).partial_fit(X, y, classes=range(3)).decision_function(X)
    numbers = [dict(enumerate(row)) for row in X]
    words = [{j: "yes" if value > 0 else None for j, value in enumerate(row)} for row in X]
    for examples in as_sets(X), numbers, words:
        model = clone(learner).partial_fit(examples, y, classes=range(3))
        assert_array_equal(model.decision_function(examples), expected)


@each_concept
def test_a_sparse_matrix_may_widen(learner):
    X, y = noisy_stream(2)
    wider = sparse.csr_array(np.hstack([X, np.eye(len(X))]))
    grown = clone(learner).fit(X, y).partial_fit(wider, y)
    padded = clone(learner).fit(np.hstack([X, np.zeros((len(X), len(X)))]), y).partial_fit(wider, y)
    assert_array_equal(grown.decision_function(wider), padded.decision_function(wider))


@each_concept
def test_memory_follows_the_mistakes_and_not_the_vocabulary(learner):
    model, y, sizes = clone(learner), np.arange(1000) % 2, []
    for batch in range(3):
        examples = [{"yes" if label else "no", (batch, i), (batch, -i)} for i, label in enumerate(y)]
        model.partial_fit(examples, y, classes=[0, 1]).predict(examples)
        sizes.append(len(pickle.dumps(model)))
    assert len(model.vocabulary_) <= 3 * model.mistakes_ < 60
    assert sizes[0] == sizes[-1] < 5000


@each_concept
def test_the_order_within_sets_and_so_the_hash_seed_changes_no_bit(learner):
    random = np.random.default_rng(0)
    words, y = random.integers(20, size=(150, 7)), random.integers(3, size=150)
    results = []
    for hashes in np.arange(20), random.permutation(20):
        examples = [set(row) for row in hashes[words].tolist()]
        results.append(clone(learner).fit(examples, y).decision_function(examples))
    assert_array_equal(*results)


@pytest.mark.parametrize(
    ("learner", "name", "value"),
    [
        (Winnow, "promotion", 1),
        (Winnow, "passes", 0),
        (Winnow, "bins", 2.5),
        (WeightedMajority, "beta", 1),
        (SleepingExperts, "beta", 0),
        (SleepingExperts, "only_mistakes", "no"),
        (PNorm, "p", 1.5),
        (PNorm, "p", np.inf),
        (OnlineNewton, "ridge", np.nan),
        (OnlineNewton, "radius", -1),
        (KDnf, "max_attributes", 0),
        (KCnf, "k", 0),
    ],
)
def test_a_bad_parameter_is_named(learner, name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter of {learner.__name__}"):
        learner(**{name: value}).fit([[0], [1]], [0, 1])


def test_bad_streams_are_refused():
    model = Disjunction().partial_fit([{"a"}], [1], classes=[0, 1])
    for message, call in {
        "needs `classes`": lambda: Winnow().partial_fit([[1]], [1]),
        "cannot change": lambda: model.partial_fit([{"a"}], [1], classes=[0, 1, 2]),
        "label 2 is not among": lambda: model.partial_fit([{"a"}], [2]),
        "1 examples but y has 2": lambda: model.partial_fit([{"a"}], [0, 1]),
        "must be a list of sets": lambda: model.predict([[1]]),
        "all must be": lambda: model.predict([{"a"}, "text"]),
        "'a' is NaN": lambda: model.predict([{"a": np.nan}]),
        "lower `k`": lambda: KDnf(k=9).fit([set(range(99)), {0}], [0, 1]),
        "`diagonal` must be true": lambda: OnlineNewton().fit(sparse.eye_array(2, 50_000), [0, 1]),
        "overflowed": lambda: PNorm().fit([[1e200], [-1e200]], [0, 1]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
