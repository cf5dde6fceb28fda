"""The built-in learners as plain data, so that checking a config imports none of them."""

from dataclasses import dataclass, field, replace
from typing import Any

_OURS = "benchmap.learners"


@dataclass(frozen=True)
class Between:
    """A range, even on a logarithmic scale. It holds whole numbers if its ends are such."""

    low: float
    high: float

    def at(self, share: float) -> float:
        """Return the value that lies this share of the way up.

        >>> Between(1, 100).at(0.5), Between(0.1, 10.0).at(0.25)
        (10, 0.316)
        """
        value = self.low * (self.high / self.low) ** share
        return round(value) if isinstance(self.low, int) else float(f"{value:.3g}")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


Space = dict[str, Between | list[Any]]


@dataclass(frozen=True)
class BuiltIn:
    title: str
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    """What `sample` draws from, and `search: default` tries."""
    raw: bool = False
    """Whether the learner handles categories and gaps itself."""
    combines: bool = False

    @property
    def import_path(self) -> str:
        """The public path of the class, which stays the same if its module moves."""
        ours = self.estimator.startswith(_OURS)
        return f"{_OURS}.{self.estimator.rpartition('.')[2]}" if ours else self.estimator


def _combiner(title: str, place: str, space: Space, **params: Any) -> BuiltIn:
    return BuiltIn(title, f"{_OURS}.combiners.{place}", params, space, combines=True)


def _vote(rule: str, title: str) -> BuiltIn:
    return _combiner(title, "voting.Voting", {"columns": Between(0.3, 1.0)}, rule=rule)


def _polynomial(degree: int) -> BuiltIn:
    # A high degree can keep the solver busy for hours.
    params = {"kernel": "poly", "degree": degree, "coef0": 1, "max_iter": 200_000}
    return BuiltIn(
        f"SVM, polynomial of degree {degree}", "sklearn.svm.SVC", params, {"C": Between(1e-2, 100.0)}
    )


_FOREST: Space = {"min_samples_leaf": Between(1, 20), "max_features": Between(0.1, 1.0)}
_STANDARD = {
    "majority": BuiltIn("majority class", "sklearn.dummy.DummyClassifier"),
    "naive_bayes": BuiltIn(
        "Gaussian naive Bayes", "sklearn.naive_bayes.GaussianNB", space={"var_smoothing": Between(1e-9, 1.0)}
    ),
    "logistic": BuiltIn(
        "logistic regression",
        "sklearn.linear_model.LogisticRegression",
        {"max_iter": 1000},
        {"C": Between(1e-3, 100.0)},
    ),
    "lda": BuiltIn(
        "linear discriminant analysis",
        f"{_OURS}.lda.Lda",
        space={"solver": ["lsqr"], "shrinkage": Between(1e-3, 1.0)},
    ),
    "knn": BuiltIn(
        "k nearest neighbours",
        "sklearn.neighbors.KNeighborsClassifier",
        space={"n_neighbors": Between(1, 30), "weights": ["uniform", "distance"], "p": [1, 2]},
    ),
    "cart": BuiltIn(
        "CART, unpruned",
        "sklearn.tree.DecisionTreeClassifier",
        space={
            "criterion": ["gini", "entropy"],
            "max_depth": Between(2, 30),
            "min_samples_leaf": Between(1, 20),
        },
    ),
    "mlp": BuiltIn(
        "multilayer perceptron",
        "sklearn.neural_network.MLPClassifier",
        {"max_iter": 500},
        {"hidden_layer_sizes": Between(8, 128), "alpha": Between(1e-5, 1.0)},
    ),
    "svm_linear": BuiltIn("SVM, linear", "sklearn.svm.SVC", {"kernel": "linear"}, {"C": Between(1e-3, 10.0)}),
    "svm_rbf": BuiltIn(
        "SVM, Gaussian kernel",
        "sklearn.svm.SVC",
        space={"C": Between(0.1, 100.0), "gamma": Between(1e-3, 1.0)},
    ),
    **{f"svm_poly{degree}": _polynomial(degree) for degree in (2, 5, 10)},
    "random_forest": BuiltIn("random forest", "sklearn.ensemble.RandomForestClassifier", space=_FOREST),
    "extra_trees": BuiltIn("extra trees", "sklearn.ensemble.ExtraTreesClassifier", space=_FOREST),
    "gradient_boosting": BuiltIn(
        "gradient boosting",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        space={"learning_rate": Between(0.01, 0.5), "max_leaf_nodes": Between(4, 64)},
    ),
}
_CLASSICAL = {
    "c45": BuiltIn(
        "C4.5",
        f"{_OURS}.symbolic.c45.C45",
        space={"confidence": Between(0.01, 0.5), "min_samples_leaf": Between(1, 20)},
        raw=True,
    ),
    "ripper": BuiltIn(
        "RIPPER",
        f"{_OURS}.symbolic.ripper.Ripper",
        space={"folds": [2, 3, 5], "min_weight": Between(1, 10), "optimisations": [0, 1, 2, 4]},
        raw=True,
    ),
    "mars": BuiltIn(
        "MARS", f"{_OURS}.flexible.mars.Mars", space={"degree": [1, 2], "penalty": Between(1.0, 6.0)}
    ),
    "bruto": BuiltIn("BRUTO", f"{_OURS}.flexible.bruto.Bruto", space={"cost": Between(1.0, 6.0)}),
    "rbf_network": BuiltIn(
        "RBF network",
        f"{_OURS}.rbf_network.RbfNetwork",
        space={"centres": Between(2, 40), "width": Between(0.5, 4.0), "C": Between(0.1, 1000.0)},
    ),
}
_COMBINERS = {
    "bagging": _combiner(
        "bagging", "resampling.Bagging", {"n_estimators": Between(5, 100), "rows": Between(0.2, 1.0)}
    ),
    "random_subspaces": _combiner(
        "random subspaces",
        "resampling.RandomSubspaces",
        {"n_estimators": Between(5, 100), "columns": Between(0.2, 0.9)},
    ),
    "partition": _combiner(
        "partition and combine", "resampling.PartitionAndCombine", {"parts": Between(2, 12)}
    ),
    "adaboost": _combiner(
        "AdaBoost",
        "boosting.AdaBoost",
        {"n_estimators": Between(10, 200), "learning_rate": Between(0.1, 1.0)},
    ),
    "vote_majority": _vote("majority", "majority vote"),
    "vote_weighted": _vote("weighted", "weighted vote"),
    **{f"vote_{rule}": _vote(rule, f"{rule} rule") for rule in ("sum", "product", "min", "max", "median")},
    "stacking": _combiner("stacking", "stacking.Stacking", {"C": Between(0.01, 100.0)}),
    "bayesian_average": _combiner(
        "Bayesian model averaging", "averaging.BayesianAverage", {"temperature": Between(1.0, 100.0)}
    ),
    "mixture_of_experts": _combiner(
        "gated mixture of experts",
        "mixture.MixtureOfExperts",
        {"copies": Between(2, 8), "C": Between(0.1, 100.0)},
    ),
    "cascade_generalisation": _combiner(
        "cascade generalisation", "cascades.CascadeGeneralisation", {"out_of_fold": [False, True]}
    ),
    "confidence_cascade": _combiner(
        "confidence cascade", "cascades.ConfidenceCascade", {"threshold": Between(0.6, 0.99)}
    ),
}
_BINS: Space = {"bins": Between(3, 16)}
_ONLINE = {
    "perceptron": BuiltIn(
        "perceptron",
        "sklearn.linear_model.Perceptron",
        space={"penalty": ["l1", "l2"], "alpha": Between(1e-6, 1e-2)},
    ),
    "winnow": BuiltIn(
        "Winnow", f"{_OURS}.streaming.winnow.Winnow", space={"promotion": Between(1.05, 2.0), **_BINS}
    ),
    "p_norm": BuiltIn(
        "p-norm", f"{_OURS}.streaming.p_norm.PNorm", space={"p": Between(2.0, 8.0), "passes": Between(3, 20)}
    ),
    "weighted_majority": BuiltIn(
        "weighted majority",
        f"{_OURS}.streaming.experts.WeightedMajority",
        space={"beta": Between(0.6, 0.98), **_BINS},
    ),
    "sleeping_experts": BuiltIn(
        "sleeping experts",
        f"{_OURS}.streaming.experts.SleepingExperts",
        space={"beta": Between(0.5, 0.98), **_BINS},
    ),
    "online_gradient": BuiltIn(
        "online gradient descent",
        "sklearn.linear_model.SGDClassifier",
        {"loss": "log_loss", "learning_rate": "invscaling", "eta0": 0.5},
        {"eta0": Between(0.01, 10.0), "alpha": Between(1e-6, 0.1)},
    ),
    "online_newton": BuiltIn(
        "online Newton step",
        f"{_OURS}.streaming.newton.OnlineNewton",
        space={"step": Between(1.0, 30.0), "ridge": Between(10.0, 1000.0)},
    ),
    "disjunction": BuiltIn(
        "disjunction", f"{_OURS}.streaming.concepts.Disjunction", space={"passes": Between(3, 20), **_BINS}
    ),
    "k_dnf": BuiltIn("k-DNF", f"{_OURS}.streaming.concepts.KDnf", space={"k": [1, 2], "bins": [2, 3, 4]}),
    "k_cnf": BuiltIn("k-CNF", f"{_OURS}.streaming.concepts.KCnf", space={"k": [1, 2], "bins": [2, 3]}),
}
# These classes default to `random_state=0`, which would ignore the study's seed.
_ONLINE = {name: replace(each, params=each.params | {"random_state": None}) for name, each in _ONLINE.items()}
_COMPRESSION = {
    "edited_knn": BuiltIn(
        "edited nearest neighbours",
        f"{_OURS}.compression.edited.EditedNeighbours",
        space={"d": Between(4, 64)},
    ),
    "support_points": BuiltIn(
        "support point machine",
        f"{_OURS}.compression.support_points.SupportPointMachine",
        space={"nu": Between(0.05, 0.6), "similarity": ["rbf", "laplacian"]},
    ),
}
GROUPS = {
    "Standard": _STANDARD,
    "Missing from scikit-learn": _CLASSICAL,
    "Combiners": _COMBINERS,
    "Online": _ONLINE,
    "Sample compression": _COMPRESSION,
}
BUILT_IN = {name: built_in for group in GROUPS.values() for name, built_in in group.items()}
CLASSES = {
    path: BuiltIn(built_in.title, built_in.estimator, raw=built_in.raw, combines=built_in.combines)
    for built_in in BUILT_IN.values()
    if built_in.estimator.startswith(_OURS)
    for path in (built_in.import_path, built_in.estimator)
}
"""Our own classes, by either of their import paths."""

REVISIONS = {
    "Lda": 1, "RbfNetwork": 1,
    "symbolic": 1, "C45": 1, "Ripper": 1,
    "flexible": 1, "Mars": 1, "Bruto": 1,
    "compression": 1, "EditedNeighbours": 1, "SupportPointMachine": 1,
    "streaming": 1, "Winnow": 1, "PNorm": 1, "WeightedMajority": 1, "SleepingExperts": 1, "OnlineNewton": 1,
    "Disjunction": 1, "KDnf": 1, "KCnf": 1,
    "combiners": 1, "Bagging": 1, "RandomSubspaces": 1, "PartitionAndCombine": 1, "AdaBoost": 1, "Voting": 1,
    "Stacking": 1, "BayesianAverage": 1, "MixtureOfExperts": 1, "CascadeGeneralisation": 1,
    "ConfidenceCascade": 1,
}  # fmt: skip
"""These stand for our classes' code in the cache's keys. Raise a class's revision when its predictions or its
size change, and a package's when the change is in code that its classes share."""
_DEFAULT_MEMBERS = {"CascadeGeneralisation": "c45"}


def revisions(import_path: str) -> dict[str, int]:
    """Return the revisions that one of our classes depends on.

    >>> list(revisions("benchmap.learners.CascadeGeneralisation"))
    ['combiners', 'CascadeGeneralisation', 'symbolic', 'C45']
    """
    *packages, _, name = CLASSES[import_path].estimator.removeprefix(f"{_OURS}.").split(".")
    member = revisions(BUILT_IN[_DEFAULT_MEMBERS[name]].estimator) if name in _DEFAULT_MEMBERS else {}
    return {each: REVISIONS[each] for each in [*packages, name]} | member


def look_up(estimator: str) -> BuiltIn:
    """Return what is known of a short name or import path.

    >>> look_up("svm_linear").params, look_up("benchmap.learners.C45").raw, look_up("my.Model").raw
    ({'kernel': 'linear'}, True, False)
    """
    return BUILT_IN.get(estimator) or CLASSES.get(estimator) or BuiltIn(estimator, estimator)
