"""The one verdict that the report leads with, and the p-value that the author may print."""

from benchmap.errors import listing
from benchmap.report.document.blocks import Paragraph
from benchmap.report.document.inline import PAPER, SCREEN, TEXT, TYPESET, Only, Prose, Styled, Text
from benchmap.report.sections import phrases
from benchmap.report.sections.context import Context
from benchmap.select import disclosure


def claim(study: Context) -> str:
    audit = study.audit
    verb = "beats" if audit.p_claim <= study.alpha else "is not shown to beat"
    return f"On {phrases.main_datasets(study)}, {audit.champion} {verb} every {disclosure.rival_kind(audit)}"


def paragraphs(study: Context) -> list[Paragraph]:
    """Return the verdict, and then what its p-value allows for."""
    if not (audit := study.audit):
        return []
    past = map(Prose, [disclosure.history(audit), disclosure.seal(audit, study.alpha)])
    return [Paragraph(verdict(study), TYPESET), Paragraph([basis(study), *past], TYPESET)]


def its_p(study: Context) -> Text:
    return " (one-sided ", study.p_is(study.audit.p_claim), ")."


def verdict(study: Context) -> Text:
    said: list[Text] = [
        (Styled("bold", claim(study)), its_p(study)),
        Only(SCREEN, "That is the p-value to print."),
    ]
    if study.ranked:
        pairs = study.main.against
        ahead = pairs.index[(pairs["verdict"] != "undecided") & (pairs["favours"] == pairs["b"])]
        said.append(
            f"{study.audit.champion} is significantly worse than {listing(ahead, most=4)}." * bool(len(ahead))
        )
    return said


def basis(study: Context) -> Text:
    audit = study.audit
    if not (test := disclosure.max_t_test(audit)):
        doubled = ", doubled because no champion was named beforehand" * (not audit.champion_named)
        # The page says more about an unnamed champion in its next paragraph.
        return (
            "The test is Wilcoxon's on all these datasets, against the hardest rival",
            Only(TEXT | PAPER, doubled),
            ".",
        )
    if audit.p_ledger < audit.p_full_pool:
        return (
            f"The test is Wilcoxon's on all these datasets. It is stricter here than {test}, which gives ",
            study.p_is(audit.p_ledger),
            ".",
        )
    ignored = f", which ignores {disclosure.the_past(audit)}."
    return [f"The test is {test}.", ("These scores alone give ", study.p_is(audit.p_full_pool), ignored)]


def ignores_past(study: Context) -> str:
    """Return the sentence that goes with any other test, if the ledger holds earlier looks."""
    if not (study.audit and disclosure.has_past(study.audit)):
        return ""
    return f"These tests do not allow for {disclosure.the_past(study.audit)}."


def caution(study: Context) -> str:
    """Return what qualifies every other test in the report, if the ledger holds earlier looks."""
    if not disclosure.has_past(study.audit):
        return ""
    past = disclosure.the_past(study.audit)
    return f"Only the verdict's p-value allows for {past}. {disclosure.NOT_COVERED}"
