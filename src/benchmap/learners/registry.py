"""The built-in learners as plain data, so that checking a config imports none of them."""

from dataclasses import dataclass, field, replace
from typing import Any

from benchmap.learners.ranges import Space, log, log_int, uniform, whole

_OURS = "benchmap.learners"
WRAPPERS = f"{_OURS}.extras."
"""The classes under this path wrap libraries that come with an extra."""


@dataclass(frozen=True)
class BuiltIn:
    title: str
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    """What `tune` and `sample` draw from, and `search: default` tries. The ranges that matter most lead."""
    raw: bool = False
    """Whether the learner handles categories and gaps itself."""
    combines: bool = False
    space_from: tuple[str, ...] = ()
    """The keys in `PUBLISHERS` of those who published the ranges."""
    only_with: dict[str, str] = field(default_factory=dict)
    """For an argument that counts only while a switch is on, that switch."""
    at_most_rows: tuple[str, ...] = ()
    """The arguments whose drawn values are cut to the number of training rows."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """For another name that its library has for an argument, the name that is used here."""
    validation: bool = False
    """Whether it takes a validation set, to stop early."""
    extra: str = ""
    library: str = ""
    """The module that the extra installs for it."""

    @property
    def import_path(self) -> str:
        """The public path of the class, which stays the same if its module moves."""
        ours = self.estimator.startswith(_OURS)
        return f"{_OURS}.{self.estimator.rpartition('.')[2]}" if ours else self.estimator


def _combiner(title: str, place: str, space: Space, **params: Any) -> BuiltIn:
    return BuiltIn(title, f"{_OURS}.combiners.{place}", params, space, combines=True)


def _vote(rule: str, title: str) -> BuiltIn:
    return _combiner(title, "voting.Voting", {"columns": log(0.3, 1.0)}, rule=rule)


def _polynomial(degree: int) -> BuiltIn:
    # A high degree can keep the solver busy for hours.
    params = {"kernel": "poly", "degree": degree, "coef0": 1, "max_iter": 200_000}
    return BuiltIn(f"SVM, polynomial of degree {degree}", "sklearn.svm.SVC", params, {"C": log(1e-2, 100.0)})


PUBLISHERS = {
    "erickson2025": "TabArena (Erickson et al. 2025)",
    "feurer2015": "auto-sklearn (Feurer et al. 2015)",
    "holzmuller2024": "pytabkit (Holzmüller et al. 2024)",
    "hsu2003": "LIBSVM's guide (Hsu et al. 2003)",
    "probst2019": "Probst et al. 2019",
}
"""The sources of ranges, by their keys in the paper's references."""
_TABARENA, _AUTO_SKLEARN = ("erickson2025",), ("feurer2015",)

_STANDARD = {
    "majority": BuiltIn("majority class", "sklearn.dummy.DummyClassifier"),
    "naive_bayes": BuiltIn(
        "Gaussian naive Bayes", "sklearn.naive_bayes.GaussianNB", space={"var_smoothing": log(1e-9, 1.0)}
    ),
    "logistic": BuiltIn(
        "logistic regression",
        "sklearn.linear_model.LogisticRegression",
        {"max_iter": 1000},
        {"C": log(0.1, 1000)},
        space_from=_TABARENA,
    ),
    "lda": BuiltIn(
        "linear discriminant analysis",
        f"{_OURS}.lda.Lda",
        space={"solver": ["lsqr"], "shrinkage": uniform(0, 1)},
        space_from=_AUTO_SKLEARN,
    ),
    # TabArena goes up to 500 neighbours, which would waste a third of the trials on a small dataset.
    "knn": BuiltIn(
        "k nearest neighbours",
        "sklearn.neighbors.KNeighborsClassifier",
        space={"n_neighbors": whole(1, 30), "weights": ["uniform", "distance"], "p": [1, 2]},
        space_from=("probst2019", *_TABARENA),
        at_most_rows=("n_neighbors",),
    ),
    "cart": BuiltIn(
        "CART, unpruned",
        "sklearn.tree.DecisionTreeClassifier",
        space={
            "criterion": ["gini", "entropy"],
            "min_samples_split": whole(2, 20),
            "min_samples_leaf": whole(1, 20),
        },
        space_from=_AUTO_SKLEARN,
    ),
    "mlp": BuiltIn(
        "multilayer perceptron",
        "sklearn.neural_network.MLPClassifier",
        {"max_iter": 500},
        {
            "hidden_layer_sizes": log_int(16, 264),
            "alpha": log(1e-7, 0.1),
            "learning_rate_init": log(1e-4, 0.5),
            "activation": ["tanh", "relu"],
        },
        space_from=_AUTO_SKLEARN,
    ),
    # The guide's C goes up to 2¹⁵, at which a linear kernel can keep the solver busy for hours.
    "svm_linear": BuiltIn(
        "SVM, linear",
        "sklearn.svm.SVC",
        {"kernel": "linear"},
        {"C": log(2**-5, 2**5)},
        space_from=("hsu2003",),
    ),
    "svm_rbf": BuiltIn(
        "SVM, Gaussian kernel",
        "sklearn.svm.SVC",
        space={"C": log(2**-5, 2**15), "gamma": log(2**-15, 2**3)},
        space_from=("hsu2003",),
    ),
    **{f"svm_poly{degree}": _polynomial(degree) for degree in (2, 5, 10)},
    "random_forest": BuiltIn(
        "random forest",
        "sklearn.ensemble.RandomForestClassifier",
        space={
            "max_features": uniform(0.4, 1),
            "min_samples_split": log_int(2, 4),
            "min_impurity_decrease": log(1e-5, 1e-3),
            "bootstrap": [True, False],
            "max_samples": uniform(0.5, 1),
        },
        space_from=_TABARENA,
        only_with={"max_samples": "bootstrap"},
    ),
    "extra_trees": BuiltIn(
        "extra trees",
        "sklearn.ensemble.ExtraTreesClassifier",
        space={
            "max_features": ["sqrt", 0.5, 0.75, 1.0],
            "min_samples_split": log_int(2, 32),
            "min_impurity_decrease": [*[0.0] * 5, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3],
        },
        space_from=_TABARENA,
    ),
    "gradient_boosting": BuiltIn(
        "gradient boosting",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        space={
            "learning_rate": log(0.01, 1),
            "max_leaf_nodes": log_int(3, 2047),
            "min_samples_leaf": log_int(1, 200),
            "l2_regularization": log(1e-10, 1),
        },
        space_from=_AUTO_SKLEARN,
    ),
}


def _booster(name: str, space: Space, synonyms: dict[str, str], **params: Any) -> BuiltIn:
    """The rounds, the least patience and the learning rates are those of TabArena's defaults."""
    return BuiltIn(
        name,
        f"{WRAPPERS}{name.lower()}.{name}",
        {"n_estimators": 10_000, "early_stopping_rounds": 300, **params},
        {"learning_rate": log(0.005, 0.1), **space},
        raw=True,
        space_from=_TABARENA,
        synonyms=synonyms | {"eta": "learning_rate", "num_boost_round": "n_estimators"},
        validation=True,
        extra="boosters",
        library=name.lower(),
    )


_EXTRAS = {
    "lightgbm": _booster(
        "LightGBM",
        {
            "num_leaves": log_int(2, 200),
            "min_child_samples": log_int(1, 64),
            "colsample_bytree": uniform(0.4, 1),
            "subsample": uniform(0.7, 1),
            "extra_trees": [False, True],
            "reg_alpha": uniform(1e-4, 1),
            "reg_lambda": uniform(1e-4, 2),
            "min_data_per_group": log_int(2, 100),
            "cat_l2": log(0.005, 2),
            "cat_smooth": log(0.001, 100),
            "max_cat_to_onehot": log_int(8, 100),
        },
        {
            "num_iterations": "n_estimators",
            "min_data_in_leaf": "min_child_samples",
            "min_sum_hessian_in_leaf": "min_child_weight",
            "feature_fraction": "colsample_bytree",
            "bagging_fraction": "subsample",
            "bagging_freq": "subsample_freq",
            "lambda_l1": "reg_alpha",
            "lambda_l2": "reg_lambda",
        },
        learning_rate=0.05,
        subsample_freq=1,
    ),
    "xgboost": _booster(
        "XGBoost",
        {
            "max_depth": log_int(4, 10),
            "min_child_weight": log(0.001, 5),
            "max_leaves": log_int(8, 1024),
            "subsample": uniform(0.6, 1),
            "colsample_bylevel": uniform(0.6, 1),
            "colsample_bynode": uniform(0.6, 1),
            "reg_alpha": uniform(1e-4, 5),
            "reg_lambda": uniform(1e-4, 5),
            "grow_policy": ["depthwise", "lossguide"],
            "max_cat_to_onehot": log_int(8, 100),
        },
        {"alpha": "reg_alpha", "lambda": "reg_lambda"},
        learning_rate=0.1,
    ),
    "catboost": _booster(
        "CatBoost",
        {
            "depth": whole(4, 8),
            "l2_leaf_reg": log(1e-4, 5),
            "grow_policy": ["SymmetricTree", "Depthwise"],
            "bootstrap_type": ["Bernoulli"],
            "subsample": uniform(0.7, 1),
            "colsample_bylevel": uniform(0.85, 1),
            "leaf_estimation_iterations": log_int(1, 20),
            "one_hot_max_size": log_int(8, 100),
            "model_size_reg": log(0.1, 1.5),
            "max_ctr_complexity": whole(2, 5),
        },
        {"iterations": "n_estimators", "max_depth": "depth", "reg_lambda": "l2_leaf_reg"},
        learning_rate=0.05,
        boosting_type="Plain",
    ),
    # A value that is listed twice is twice as likely.
    "realmlp": BuiltIn(
        "RealMLP",
        f"{WRAPPERS}realmlp.RealMLP",
        space={
            "lr": log(0.02, 0.3),
            "num_emb_type": ["none", "pbld", "pl", "plr"],
            "p_drop": [*[0.0] * 3, *[0.15] * 5, *[0.3] * 2],
            "add_front_scale": [*[True] * 3, *[False] * 2],
            "wd": [0.0, 0.02],
            "plr_sigma": log(0.05, 0.5),
            "act": ["relu", "selu", "mish"],
            "hidden_sizes": [*[[256] * 3] * 3, [64] * 5, [512]],
            "ls_eps": [*[0.0] * 3, *[0.1] * 7],
        },
        raw=True,
        space_from=("holzmuller2024",),
        validation=True,
        extra="neural",
        library="pytabkit",
    ),
}
_CLASSICAL = {
    "c45": BuiltIn(
        "C4.5",
        f"{_OURS}.symbolic.c45.C45",
        space={"confidence": log(0.01, 0.5), "min_samples_leaf": log_int(1, 20)},
        raw=True,
    ),
    "ripper": BuiltIn(
        "RIPPER",
        f"{_OURS}.symbolic.ripper.Ripper",
        space={"folds": [2, 3, 5], "min_weight": log_int(1, 10), "optimisations": [0, 1, 2, 4]},
        raw=True,
    ),
    "mars": BuiltIn(
        "MARS", f"{_OURS}.flexible.mars.Mars", space={"degree": [1, 2], "penalty": log(1.0, 6.0)}
    ),
    "bruto": BuiltIn("BRUTO", f"{_OURS}.flexible.bruto.Bruto", space={"cost": log(1.0, 6.0)}),
    "rbf_network": BuiltIn(
        "RBF network",
        f"{_OURS}.rbf_network.RbfNetwork",
        space={"centres": log_int(2, 40), "width": log(0.5, 4.0), "C": log(0.1, 1000.0)},
    ),
}
_COMBINERS = {
    "bagging": _combiner(
        "bagging", "resampling.Bagging", {"n_estimators": log_int(5, 100), "rows": log(0.2, 1.0)}
    ),
    "random_subspaces": _combiner(
        "random subspaces",
        "resampling.RandomSubspaces",
        {"n_estimators": log_int(5, 100), "columns": log(0.2, 0.9)},
    ),
    "partition": _combiner(
        "partition and combine", "resampling.PartitionAndCombine", {"parts": log_int(2, 12)}
    ),
    "adaboost": _combiner(
        "AdaBoost",
        "boosting.AdaBoost",
        {"n_estimators": log_int(10, 200), "learning_rate": log(0.1, 1.0)},
    ),
    "vote_majority": _vote("majority", "majority vote"),
    "vote_weighted": _vote("weighted", "weighted vote"),
    **{f"vote_{rule}": _vote(rule, f"{rule} rule") for rule in ("sum", "product", "min", "max", "median")},
    "stacking": _combiner("stacking", "stacking.Stacking", {"C": log(0.01, 100.0)}),
    "bayesian_average": _combiner(
        "Bayesian model averaging", "averaging.BayesianAverage", {"temperature": log(1.0, 100.0)}
    ),
    "mixture_of_experts": _combiner(
        "gated mixture of experts",
        "mixture.MixtureOfExperts",
        {"copies": log_int(2, 8), "C": log(0.1, 100.0)},
    ),
    "cascade_generalisation": _combiner(
        "cascade generalisation", "cascades.CascadeGeneralisation", {"out_of_fold": [False, True]}
    ),
    "confidence_cascade": _combiner(
        "confidence cascade", "cascades.ConfidenceCascade", {"threshold": log(0.6, 0.99)}
    ),
}
_BINS: Space = {"bins": log_int(3, 16)}
_ONLINE = {
    "perceptron": BuiltIn(
        "perceptron",
        "sklearn.linear_model.Perceptron",
        space={"penalty": ["l1", "l2"], "alpha": log(1e-6, 1e-2)},
    ),
    "winnow": BuiltIn(
        "Winnow", f"{_OURS}.streaming.winnow.Winnow", space={"promotion": log(1.05, 2.0), **_BINS}
    ),
    "p_norm": BuiltIn(
        "p-norm", f"{_OURS}.streaming.p_norm.PNorm", space={"p": log(2.0, 8.0), "passes": log_int(3, 20)}
    ),
    "weighted_majority": BuiltIn(
        "weighted majority",
        f"{_OURS}.streaming.experts.WeightedMajority",
        space={"beta": log(0.6, 0.98), **_BINS},
    ),
    "sleeping_experts": BuiltIn(
        "sleeping experts",
        f"{_OURS}.streaming.experts.SleepingExperts",
        space={"beta": log(0.5, 0.98), **_BINS},
    ),
    "online_gradient": BuiltIn(
        "online gradient descent",
        "sklearn.linear_model.SGDClassifier",
        {"loss": "log_loss", "learning_rate": "invscaling", "eta0": 0.5},
        {"eta0": log(0.01, 10.0), "alpha": log(1e-6, 0.1)},
    ),
    "online_newton": BuiltIn(
        "online Newton step",
        f"{_OURS}.streaming.newton.OnlineNewton",
        space={"step": log(1.0, 30.0), "ridge": log(10.0, 1000.0)},
    ),
    "disjunction": BuiltIn(
        "disjunction", f"{_OURS}.streaming.concepts.Disjunction", space={"passes": log_int(3, 20), **_BINS}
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
        space={"d": log_int(4, 64)},
    ),
    "support_points": BuiltIn(
        "support point machine",
        f"{_OURS}.compression.support_points.SupportPointMachine",
        space={"nu": log(0.05, 0.6), "similarity": ["rbf", "laplacian"]},
    ),
}
GROUPS = {
    "Standard": _STANDARD,
    "With an extra": _EXTRAS,
    "Missing from scikit-learn": _CLASSICAL,
    "Combiners": _COMBINERS,
    "Online": _ONLINE,
    "Sample compression": _COMPRESSION,
}
BUILT_IN = {name: built_in for group in GROUPS.values() for name, built_in in group.items()}
ALL = [name for name, built_in in BUILT_IN.items() if not built_in.extra]
"""What `learners: all` stands for."""
CLASSES = {
    path: replace(built_in, params={}, space={}, space_from=())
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
    "extras": 1, "LightGBM": 1, "XGBoost": 1, "CatBoost": 1, "RealMLP": 1,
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
