"""The registry of metrics: each one's direction and range, and how other tools spell it.

Checking a config reads it, so it imports nothing heavy. `scoring` computes the metrics.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from benchmap.errors import suggest

ALIASES = {
    "matthews_corrcoef": "mcc",
    "auc": "roc_auc",
    "log_loss": "neg_log_loss",
    "brier_score": "neg_brier_score",
    "calibration_error": "neg_calibration_error",
    "ece": "neg_calibration_error",
}
NEGATED = "negated "
"""This begins the name of a table's metric in the results, if its scores were negated."""


@dataclass(frozen=True)
class Metric:
    title: str
    """The metric's name in a sentence."""
    spellings: str
    """A pattern for the `words` of its names in scikit-learn, mlr, caret, tidymodels, Weka and papers."""
    higher_is_better: bool = True
    low: float = 0
    high: float = 1
    is_share: bool = True
    """Whether people write it in percent."""
    counterpart: str | None = None
    """The study's metric that it equals, or gives when it is negated or taken from 1. `any` suits each."""
    needs: Literal["labels", "scores", "probabilities"] = "labels"
    """What a learner must predict. Probabilities and decision values both serve as scores."""
    has_positive: bool = False
    """Whether it depends on which of two classes is the positive one."""
    has_units: bool = False
    """Whether its size depends on the dataset's units, as an RMSE's does and a log loss's does not."""

    @property
    def is_negated_loss(self) -> bool:
        return self.high == 0

    def negated(self) -> "Metric":
        better = not self.higher_is_better
        return replace(
            self, title=f"negative {self.title}", higher_is_better=better, low=-self.high, high=-self.low
        )


def _rate(title: str, spellings: str, counterpart: str | None = None) -> Metric:
    return Metric(title, spellings, higher_is_better=False, counterpart=counterpart)


def _loss(title: str, spellings: str, low: float = 0) -> Metric:
    return Metric(title, spellings, higher_is_better=False, low=low, high=math.inf, is_share=False)


def _with_units(title: str, spellings: str, low: float = 0) -> Metric:
    return replace(_loss(title, spellings, low), has_units=True)


def _gain(title: str, spellings: str, high: float = math.inf) -> Metric:
    return Metric(title, spellings, low=-math.inf, high=high, is_share=high == 1)


_LOG_LOSS = replace(
    _loss(
        "log loss",
        (
            "(mn |mean |m|binary |multi )?log ?loss(es)?|nll|neg(ative)? log ?likelihood"
            "|(cross ?)?entropy|deviance"
        ),
    ),
    counterpart="neg_log_loss",
    needs="probabilities",
)
_SPELT_IN_TABLES = {
    "accuracy": Metric("accuracy", "acc|accuracy|accuracies|(percent|pct) correct", counterpart="accuracy"),
    "balanced_accuracy": Metric(
        "balanced accuracy", "bal(anced)? ?acc(uracy)?|bacc?|recall macro", counterpart="balanced_accuracy"
    ),
    "f1_macro": Metric("macro-averaged F1", "f ?1|f ?(meas(ure)?|score|beta)", counterpart="f1_macro"),
    "mcc": Metric("Matthews correlation", "mcc|matthews( corr[a-z]*)?", low=-1, counterpart="mcc"),
    "roc_auc": Metric(
        "ROC AUC",
        "(roc ?)?m?auc(roc)?|auroc|roc|area under roc|au(n|1)[up]",
        counterpart="roc_auc",
        needs="scores",
    ),
    "neg_log_loss": _LOG_LOSS.negated(),
}
_AVERAGED = {"f1": "F1", "precision": "precision", "recall": "recall", "jaccard": "Jaccard index"}
AGREEMENTS = {
    "adjusted_mutual_info_score": Metric("adjusted mutual information", "", low=-1),
    "adjusted_rand_score": Metric("adjusted Rand index", "", low=-1),
    "completeness_score": Metric("completeness", ""),
    "fowlkes_mallows_score": Metric("Fowlkes–Mallows index", ""),
    "homogeneity_score": Metric("homogeneity", ""),
    "mutual_info_score": _gain("mutual information", ""),
    "normalized_mutual_info_score": Metric("normalised mutual information", ""),
    "rand_score": Metric("Rand index", ""),
    "v_measure_score": Metric("V-measure", ""),
}
"""scikit-learn's scorers that compare two partitions. Each has a function of the same name."""
METRICS: dict[str, Metric] = {
    **{
        f"{name}_{average}": Metric(f"{average}-averaged {title}", "")
        for name, title in _AVERAGED.items()
        for average in ("macro", "micro")
    },
    **{f"{name}_weighted": Metric(f"weighted {title}", "") for name, title in _AVERAGED.items()},
    **{
        name.replace("f1", "f1_binary"): Metric(title, "", has_positive=True)
        for name, title in _AVERAGED.items()
    },
    **_SPELT_IN_TABLES,
    **{
        f"roc_auc_{way}{weighted}": Metric(
            f"{'weighted ' * bool(weighted)}{title} ROC AUC", "", needs="scores"
        )
        for way, title in {"ovr": "one-vs-rest", "ovo": "one-vs-one"}.items()
        for weighted in ("", "_weighted")
    },
    "gmean": Metric("G-mean", ""),
    "average_precision": Metric("average precision", "", needs="scores", has_positive=True),
    "top_k_accuracy": Metric("top-2 accuracy", "", needs="scores"),
    "positive_likelihood_ratio": replace(_gain("positive likelihood ratio", ""), has_positive=True),
    "neg_negative_likelihood_ratio": replace(
        _loss("negative likelihood ratio", "").negated(),
        title="negated negative likelihood ratio",
        has_positive=True,
    ),
    "neg_brier_score": replace(_loss("Brier score", "").negated(), needs="probabilities"),
    "neg_calibration_error": replace(_loss("calibration error", "").negated(), needs="probabilities"),
    "d2_log_loss_score": replace(_gain("D² of the log loss", "", high=1), needs="probabilities"),
    "d2_brier_score": replace(_gain("D² of the Brier score", "", high=1), needs="probabilities"),
    **AGREEMENTS,
}
"""These are the metrics that a study can compute, beside the user's own."""


def is_users_metric(name: str) -> bool:
    return "." in name


def metric_of(name: str) -> Metric:
    """Return what is known of a study's metric. The user's own shows what it needs only when it is called."""
    return _gain(name, "") if is_users_metric(name) else METRICS[name]


def best_score(name: str, highest: float) -> float:
    """Return the best possible score under a metric of the results, or NaN if it has no limit.

    Where the name does not tell, the `highest` score does: negated losses end at 0, and shares at 1.

    >>> best_score("mcc", -0.1), best_score("negated rmse", -3.5), best_score("score", 0.9)
    (1, 0, 1)
    """
    if name in METRICS:
        return METRICS[name].high if math.isfinite(METRICS[name].high) else math.nan
    return 0 if highest <= 0 else 1 if highest <= 1 and not name.startswith(NEGATED) else math.nan


def study_metric(name: str) -> str:
    """Return the one name of a metric under `evaluate`. Raise a `ValueError` that says what to write."""
    if name == "f1":
        raise ValueError(
            "`f1` may mean two things. Write `f1_macro` for the mean over the classes, or `f1_binary` for "
            "that of the positive class, which is scikit-learn's `f1`."
        )
    name = ALIASES.get(name, name)
    if name not in METRICS and not (is_users_metric(name) and all(map(str.isidentifier, name.split(".")))):
        meant = getattr(called(name), "counterpart", None) or name
        raise ValueError(
            f"unknown metric `{name}`. {suggest(meant, [*_SPELT_IN_TABLES, *METRICS, *ALIASES])} "
            "Your own goes by import path, such as my_metrics.cost."
        )
    return name


ERROR = Metric("error", "errors?|err", higher_is_better=False, high=math.inf, counterpart="any")
"""A bare `error` is mostly a rate, but need not be."""
MISTAKES = _with_units("count of wrong answers", "(number|num) (incorrect|false (posi|nega)tives)|f[pn]")
COST = _with_units(
    "cost", "costs?|mcp|regret|risk|perplexity|aic|bic|neg(ative)? likelihood ratio", low=-math.inf
)
RANK = _loss("rank", "ranks?|ranking")
TIME = _with_units(
    "time",
    "(run|fit|train|predict)? ?times?|time(train|predict|both)|seconds|secs?|duration|elapsed|latency|millis",
)
KNOWN = [
    *(metric for metric in _SPELT_IN_TABLES.values() if not metric.is_negated_loss),
    Metric("average precision", "(pr|prc) ?auc|auc ?pr|aupr?c?|area under prc|average precision"),
    Metric("precision", "precision|prec|[pn]pv|(pos|neg)(itive|ative)? pred(ictive)? value"),
    Metric("recall", "recall|sens(itivity)?|spec(ificity)?|t[pn]r|true (pos|neg)(itive|ative)? rate"),
    Metric("G-mean", "g ?mean|jaccard|iou"),
    Metric("kappa", "w?kappa|kap|qwk|j index|youden|gini", low=-1),
    _gain("R²", "r ?2|rsq|r ?squared|arsq|explained variance|expvar|d2( [a-z]+)+ score", high=1),
    _gain("correlation", "correlation( coefficient)?|spearman(rho)?|pearson|srho|ktau|kendalltau", high=1),
    _gain("positive likelihood ratio", "pos(itive)? likelihood ratio"),
    _gain("log likelihood", "log ?lik(elihood)?|lsr|qsr|ssr|(entropy|complexity) gain"),
    _gain("count of right answers", "(number|num) (correct|true (posi|nega)tives)|t[pn]"),
    _rate(
        "error rate",
        "(mis)?classification (error|rate)|misclass[a-z]*|classif ce|mmce|merror|(percent|pct) incorrect"
        "|(zero one|0 1|hamming) loss",
        "accuracy",
    ),
    _rate("balanced error rate", "ber|balanced error|mean per class error", "balanced_accuracy"),
    _rate("false rate", "f[pn]r|fdr|fomr|eer|false (pos|neg)(itive|ative)? rate|(percent|pct) unclassified"),
    _rate("calibration error", "ece|calibration error"),
    ERROR,
    _LOG_LOSS,
    _loss("Brier score", "m?b?brier( class| score)?( loss)?"),
    _with_units(
        "regression error",
        "r?msl?e|n?rmsp?e|s?mape|mase|mae|med[as]e|mad|max ?(ae|error)|ss[ae]|sae|rr?se|rae"
        "|pinball|huber|crps"
        "|((root )?(mean|median|relative) )*(squared?|absolute)( log| percentage)? errors?",
    ),
    MISTAKES,
    replace(_loss("loss", "loss(es)?|metric error|ce", low=-math.inf), counterpart="any"),
    COST,
    RANK,
    TIME,
]
"""These are the metrics that a table of results may hold."""

_NO_METRIC = re.compile(r"\b(standard|std) err(ors?)?\b|\btime series\b|\b[0-9]+ times\b")
_PATTERNS = [(metric, re.compile(rf"(?:{metric.spellings})")) for metric in KNOWN]
_LONGEST_NAME = 6


def words(name: str) -> str:
    """Return a name in lower case, with a space between its words.

    >>> words("Avg. rank"), words("AvgRank"), words("n_rows")
    ('avg rank', 'avg rank', 'n rows')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).casefold()))


@lru_cache(maxsize=4096)
def called(name: str) -> Metric | None:
    """Return the metric that has this name, and no other word beside it."""
    plain = words(name)
    return next((metric for metric, pattern in _PATTERNS if pattern.fullmatch(plain)), None)


def mentioned(text: str) -> list[Metric]:
    """Return each metric that a heading or title names. The longest name wins, and `neg` turns one round.

    >>> [[each.title for each in mentioned(text)] for text in ("classif.ce", "test_neg_brier_score", "y")]
    [['error rate'], ['negative Brier score'], []]
    """
    left = _NO_METRIC.sub("", words(re.sub(r"(?<![\w.])1 ?[-−–] ?(?=[A-Za-z])", "less ", text))).split()
    before, found = "", []
    while left:
        lengths = range(min(len(left), _LONGEST_NAME), 0, -1)
        length = next((n for n in lengths if called(" ".join(left[:n]))), 1)
        if metric := called(" ".join(left[:length])):
            if before == "less" and metric.higher_is_better:
                metric = replace(metric, title=f"1 − {metric.title}", higher_is_better=False, low=0)
            found.append(metric.negated() if before in ("neg", "negative", "negated") else metric)
        before, left = ("" if metric else before if before.startswith("neg") else left[0]), left[length:]
    return found
