"""The terms of dataset selection, which the page explains before it uses them."""

from collections.abc import Iterator

from benchmap.report.document.inline import Styled, Text
from benchmap.report.sections.context import Context
from benchmap.select.disclosure import UNITS, by_more_than, is_opened, rival_kind

_METHODS = {
    "given": ("The ", "given", " subset is the one that you chose."),
    "edm": (
        "",
        "EDM",
        ", or empirical dataset minimisation, takes the subset of largest margin. It shows how good the "
        "champion can be made to look.",
    ),
    "sdsm": (
        "",
        "SDSM",
        ", or structural dataset minimisation, also picks for the champion, but is charged for its freedom "
        "to pick.",
    ),
    "split": ("The ", "split-rivals", " subset is picked on half the rivals, and judged on the other half."),
    "representative": ("The ", "representative", " subset stands for the whole pool, and favours nobody."),
}


def term(word: str) -> Text:
    return Styled("bold", word)


def contest(study: Context) -> Text:
    """Explain who is compared with whom, and by what."""
    audit = study.audit
    said: list[Text] = [
        "Picking datasets can make almost any learner look best. This section shows how far that goes for",
        ("the ", term("champion"), f", {audit.champion}, which is the learner that the claim is about."),
        ("The ", term("pool"), " is all the datasets to pick from."),
    ]
    if audit.sampled:
        named = ("The ", term("named rivals"), " are the other learners of the ranking.")
        said += [named * bool(audit.learners > 1)]
        said += [("The ", term("sampled rivals"), " are learners with settings drawn at random.")]
    return [
        *said,
        ("The champion's ", term("margin"), " on some datasets is its mean lead there over its strongest"),
        f"{rival_kind(audit)}, in {UNITS[audit.scale]}. It",
        (term("wins"), f" there if it is ahead of that rival{by_more_than(audit)}."),
        ("Each subset gets an ", term("audit"), ", which tests whether its lead is more than the picking."),
        ("A subset's ", term("bound"), " is an upper limit on the chance that the champion fails to beat a"),
        "new rival there, so lower is better.",
    ]


def subsets(study: Context) -> Iterator[Text]:
    """Explain each kind of subset that the study has, and the numbers by which the audit judges it."""
    for method, (before, word, after) in _METHODS.items():
        if method in study.audits:
            yield before, term(word), after
    yield (
        term("p_naive"),
        " is Wilcoxon's test on the subset, as if nobody had chosen it. It is no evidence, so never print "
        "it alone.",
    )
    yield (
        term("p_selective"),
        " allows for the choice. It asks whether a learner that only equals its rival would look as good on "
        "its own best datasets.",
    )
    if is_opened(study.audit):
        yield (
            "The ",
            term("sealed"),
            " p is Wilcoxon's test on datasets that were put aside before any choice.",
        )
