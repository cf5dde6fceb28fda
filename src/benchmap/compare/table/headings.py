"""What the names in a results table say about their rows and columns."""

import re

from benchmap import metrics
from benchmap.metrics import words

_ID = r"( (name|id|no|number))?"
_DATASET = r"(data ?sets?|data|tasks?|problems?)"
ROLES = {
    "dataset": rf"(openml )?{_DATASET}{_ID}",
    "learner": rf"(learner|classifier|algo(rithm)?|method|model|estimator|clf|approach)s?({_ID}| {_DATASET})",
    "repeat": rf"(repeat|repetition|rep|run|seed|resample|trial|iteration|iter){_ID}",
    "fold": rf"(cv )?(fold|split){_ID}",
    "metric": r"(metric|measure)( name)?",
    "pool": "pool",
}
REPEAT = rf"(repeat|repetition|rep){_ID}"
SCORE = r"((mean|avg|test) )*(score|value|result|accuracy|acc|performance)"
GENERIC_SCORE = r"(negated )?(score|value|result)"
FOLD_COLUMN = r"(fold|split|cv|resample|seed|repeat) ?[0-9]+( test)?( score)?"
PERCENT = r"(?<![0-9])(?<![0-9] )%|(?i:\bper ?cent)"
"""This pattern is for the text as written. The 95% of a confidence interval does not count."""
COUNTER = r"|x1|unnamed 0( [0-9]+)?|index( level [0-9]+)?|level 0|(.* )?id|did|no|nr"
SIZE = (
    r"((n|num|no|number)( of)? ?)?"
    r"(n|rows|size|samples|inst(ances)?|examples|obs(ervations)?|feat(ure)?s?|attr(ibute)?s?"
    r"|classes|col(umn)?s"
    r"|train|test|dim|dimensions?)"
)
SPREAD = r"std|sd|stdev|std dev"
MARGIN = r"se|sem|ci"
DERIVED = r"rank|diff|difference|delta|gain|improvement|time|seconds|p|p value"
_TIME = r"((fit|train|training|run|cpu|wall|total) )?(time|runtime|duration|seconds|elapsed)"
REMARK = rf"(.* )?date|datum|timestamp|year|comments?|notes?|remarks?|{_TIME}( (in )?(m?s|sec|min|h))?"
BOUND = r"min|max|lo|hi|low|high|lower|upper|ci (lo|hi|low|high|lower|upper)|q[13]|q?[27]5"
DIFFERENCE = r"ir|imbalance( ratio)?|diff|difference|improvement"
UNLIKE_SCORES = r"std|sd|stdev|wins?|count"
"""These summaries differ in size from the scores, which tells them from a learner or dataset of that name."""
_AROUND_A_METRIC = re.compile(
    r"\b(mean|avg|average|std|test|train|training|val|valid|validation|cv|metrics?|classif|regr"
    r"|neg|macro|micro"
    r"|weighted|rate|in|m?s)\b"
)
_BREAK = re.compile(r"[\s_.:~/(-]+")

_FOREIGN_SUMMARY = (
    r"mittelwert|mittel|durchschnitt|standardabweichung|gesamt|summe|moyenne|[ée]cart type|promedio|média"
    r"|gemiddelde|среднее|平均值?|평균|ø"
)
_SUMMARY = (
    r"mean|average|avg|ave|ranks?|ranking|median|std|sd|stdev|total|overall|wins?|best|max|min|count|sum"
)
_QUALIFIER = (
    r"av|accuracy|acc|error|rate|score|auc|friedman|dev|deviation|no|number|of|datasets|ties?|loss(es)?"
)
SUMMARY = (
    rf"(({_QUALIFIER}) )*({_SUMMARY})( ({_SUMMARY}|{_QUALIFIER}))*"
    r"|all|w [td] l|w l [td]|p values?|standard dev.*|(mean|average|avg) (of|over|on|for) .*"
    rf"|{_FOREIGN_SUMMARY}"
)
CLOSING_SUMMARY = (
    r"(.* )?(mean|average|avg|ranks?|wins?|1st)( .*)?|media"
    r"|(.* )?(median|total|overall)( (test )?(accuracy|acc|auc|auroc|f1|mcc|kappa|precision|recall"
    r"|error|err|logloss|brier|time"
    r"|performance|results?|iqr|all|of|over)( .*)?)?"
)
"""At the foot of a table, one such word marks a summary. A name like `Overall survival` does not match."""


def plain(name: str) -> str:
    r"""Return a name without the bold type of LaTeX and Markdown.

    >>> plain(r"\textbf{Average}"), plain("**k_NN**"), plain("$x^2$")
    ('Average', 'k_NN', '$x^2$')
    """
    match = re.fullmatch(r"\\(?:textbf|textit|emph|textsc)\{([^{}]*)\}|\*\*([^*]+)\*\*", name)
    return (match[1] or match[2] or "") if match else name


def says(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, words(name)) is not None


def names_only_a_score(heading: str) -> bool:
    """Return whether a heading names a metric or a score, and no learner.

    >>> [names_only_a_score(each) for each in ("metrics.accuracy", "mean_test_score", "knn_acc")]
    [True, True, False]
    """
    rest = " ".join(_AROUND_A_METRIC.sub("", words(heading)).split())
    return bool(metrics.called(heading) or metrics.called(rest) or re.fullmatch(GENERIC_SCORE, rest))


def name_and_metric(heading: str) -> tuple[str, str] | None:
    """Split a heading into its learner and its metric, if it has both.

    >>> name_and_metric("k_NN (AUC)"), name_and_metric("f1.svm"), name_and_metric("a~neg_log_loss")
    (('k_NN', 'AUC'), ('svm', 'f1'), ('a', 'neg_log_loss'))
    """
    text = re.sub(r"[\s_]*(\(%\)|%)$", "", heading)
    halves = [(text[: each.start()], text[each.end() :].removesuffix(")")) for each in _BREAK.finditer(text)]
    for name, metric in [*halves, *((after, before) for before, after in reversed(halves))]:
        if name and metrics.called(words(metric).removeprefix("neg ")):
            return name, metric
    return None


def learner_in(heading: str) -> str:
    """Return a heading without its metric or `mean`.

    >>> learner_in("forest_acc"), learner_in("forest (mean)"), learner_in("forest_big")
    ('forest', 'forest', 'forest_big')
    """
    name = re.sub(rf"(?i)^(mean|avg){_BREAK.pattern}|{_BREAK.pattern}(mean|avg)\)?$", "", heading)
    found = name_and_metric(name)
    return found[0] if found and metrics.called(found[1]) != metrics.RANK else name


def owner(name: str, kinds: str, others: list[str]) -> str | None:
    """Return the learner's column that this column says something about.

    >>> owner("knn_std", SPREAD, ["knn_mean", "svm"]), owner("SD (svm)", SPREAD, ["knn_mean", "svm"])
    ('knn_mean', 'svm')
    """
    match = re.fullmatch(rf"(.+) (?:{kinds})|(?:{kinds}) (.+)", words(name))
    stem = re.escape(match[1] or match[2]) if match else None
    return next(
        (other for other in others if stem and says(other, rf"((mean|avg) )?{stem}( (mean|avg))?")), None
    )
