"""The ledger's verdict: what was tried before these scores, and the test that allows for it."""

from collections.abc import Iterator

from benchmap.report.document.blocks import Paragraph
from benchmap.report.document.inline import PAGE, Text
from benchmap.report.sections import verdict
from benchmap.report.sections.context import Context
from benchmap.select import disclosure


def blocks(study: Context) -> Iterator[Paragraph]:
    if not (audit := study.audit) or not disclosure.is_kept(audit):
        return
    said: list[Text] = [
        "Trying variants until one wins makes a lead look surer than it is. So the ledger records each look "
        "at the champion's scores, and the verdict allows for them all.",
        disclosure.history(audit),
    ]
    yield Paragraph(said, PAGE)
    said = [(f"{verdict.claim(study)}: ", study.p_is(audit.p_claim), ".")]
    if test := disclosure.max_t_test(audit):
        said += [
            (
                "That is the larger of two p-values. These scores alone give ",
                study.p_is(audit.p_full_pool),
                ",",
            ),
            (f"and {test} gives ", study.p_is(audit.p_ledger), "."),
            "The max-T test asks how good the best of so many looks would seem by luck.",
            disclosure.NOT_COVERED,
        ]
    elif not disclosure.has_past(audit):
        said.append("The ledger holds no other scores than these, so there is nothing more to allow for.")
    yield Paragraph([*said, disclosure.seal(audit, study.alpha)], PAGE)
