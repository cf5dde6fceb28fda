"""What the names in a results table say about their rows and columns."""

import re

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
LOSS = r"(?!.*\bneg)(.* )?(errors?|err|loss|logloss|nll|entropy|rank|rmse|mse|mae|mape|brier)( .*)?"
GAIN = r"(.* )?(neg|acc|accuracy|accuracies|auc)( .*)?"
PERCENT = r"(?<![0-9])(?<![0-9] )%|(?i:\bper ?cent)"
"""In the text as written. The 95% of a confidence interval does not count."""
COUNTER = r"|x1|unnamed 0( [0-9]+)?|index( level [0-9]+)?|level 0|(.* )?id|did|no|nr"
SIZE = (
    r"((n|num|no|number)( of)? ?)?"
    r"(n|rows|size|samples|instances|examples|features|attributes|classes|train|test|dim|dimensions?)"
)
SPREAD = r"std|sd|stdev|std dev"
MARGIN = r"se|sem|ci"
DERIVED = r"rank|diff|difference|delta|gain|improvement|time|seconds|p|p value"
_TIME = r"((fit|train|training|run|cpu|wall|total) )?(time|runtime|duration|seconds|elapsed)"
REMARK = rf"(.* )?date|datum|timestamp|year|comments?|notes?|remarks?|{_TIME}( (in )?(m?s|sec|min|h))?"
METRIC = r"accuracy|acc|auc|auroc|f1|mcc|kappa|precision|recall|error|err|logloss|brier"
RATE = r"(?!.*\b(squared?|absolute|standard)\b)(.* )?(errors?|err|misclassification)( .*)?"
NO_RATE = (
    r"(.* )?(loss(es)?|logloss|nll|entropy|ranks?|r?mse|mae|squared?|absolute|(run)?times?|seconds)( .*)?"
)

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
    rf"|(.* )?(median|total|overall)( (test )?({METRIC}|time|performance|results?|iqr|all|of|over)( .*)?)?"
)
"""At the foot of a table, one such word is enough, but not that of `Overall survival`."""


def plain(name: str) -> str:
    r"""Without the bold type of LaTeX and Markdown.

    >>> plain(r"\textbf{Average}"), plain("**k_NN**"), plain("$x^2$")
    ('Average', 'k_NN', '$x^2$')
    """
    match = re.fullmatch(r"\\(?:textbf|textit|emph|textsc)\{([^{}]*)\}|\*\*([^*]+)\*\*", name)
    return (match[1] or match[2] or "") if match else name


def words(name: str) -> str:
    """
    >>> words("Avg. rank"), words("AvgRank"), words("n_rows")
    ('avg rank', 'avg rank', 'n rows')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).casefold()))


def says(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, words(name)) is not None


def name_and_metric(heading: str) -> tuple[str, str] | None:
    """
    >>> name_and_metric("k_NN (AUC)"), name_and_metric("f1.svm"), name_and_metric("svm")
    (('k_NN', 'AUC'), ('svm', 'f1'), None)
    """
    if match := re.fullmatch(rf"(?i)(.+?)[\s_.:(-]+({METRIC})\)?", heading):
        return match[1], match[2]
    match = re.fullmatch(rf"(?i)({METRIC})[\s_.:(-]+(.+?)\)?", heading)
    return (match[2], match[1]) if match else None


def owner(name: str, kinds: str, others: list[str]) -> str | None:
    """The learner that a column tells something about.

    >>> owner("knn_std", SPREAD, ["knn_mean", "svm"]), owner("SD (svm)", SPREAD, ["knn_mean", "svm"])
    ('knn_mean', 'svm')
    """
    match = re.fullmatch(rf"(.+) (?:{kinds})|(?:{kinds}) (.+)", words(name))
    stem = re.escape(match[1] or match[2]) if match else None
    return next(
        (other for other in others if stem and says(other, rf"((mean|avg) )?{stem}( (mean|avg))?")), None
    )
