"""The paper's methods, written from the config and from what the run did."""

from collections.abc import Iterator

from benchmap.errors import counted
from benchmap.report.document.blocks import Paragraph
from benchmap.report.document.inline import PAPER, Text, cite
from benchmap.report.facts.sweeps import quantity_of
from benchmap.report.sections import numbers, phrases, protocol, reference
from benchmap.report.sections.context import Context
from benchmap.report.sections.scores import T_TEST
from benchmap.select.disclosure import NOT_COVERED, failures, is_kept, is_opened, no_win


def paragraphs(study: Context) -> list[Paragraph]:
    parts = [
        [*protocol.data(study)],
        [*protocol.learners(study)],
        [*protocol.folds(study), *protocol.imported(study)],
        [*_tests(study)],
        [*_selection(study)],
        [*_side_studies(study)],
    ]
    return [Paragraph(sentences, PAPER) for sentences in parts if sentences]


def _tests(study: Context) -> Iterator[Text]:
    compared, ranked = study.found.compared, [pool for pool in study.paper_pools if len(pool.ranks)]
    if not ranked:
        return
    yield "Learners are ranked on each dataset by their mean score", cite("demsar2006"), "."
    if {"real", "generated"} <= (kinds := {pool.name for pool in ranked}):
        yield f"Real and generated datasets are tested apart{', and also together' * ('all' in kinds)}."
    controlled = [pool.controlled for pool in ranked]
    if compared.ranks["failed"].any():
        yield (
            "A learner with a failed run or a gap on a dataset ranks last there, but no learner gains by a "
            f"failure in a test. {phrases.failure_rule(any(controlled))}"
        )
    yield phrases.which_copies(compared.means)
    yield study.leads
    if any(len(pool.ranks) > 2 for pool in ranked):
        friedman = (
            "Friedman's test",
            cite("friedman1937"),
            " and Iman and Davenport's form of it",
            cite("iman1980"),
        )
        yield "Whether the ranks differ at all is tested by ", friedman, ", corrected for ties."
    pairs = (
        f"{study.settings.select.champion} with each rival" if any(controlled) else "all pairs of learners"
    )
    if study.main.siblings and any(controlled):
        yield f"The other forms of {study.settings.select.champion} are ranked, but are not its rivals."
    pairs += ", or all pairs where it has no scores," * (any(controlled) and not all(controlled))
    yield [
        (f"We compare {pairs} by the exact two-sided Wilcoxon signed-rank test", cite("wilcoxon1945")),
        ("with Holm's correction", cite("holm1979"), " at the level ", numbers.setting(study.alpha), ","),
        ("with the Hodges–Lehmann estimate of the lead", cite("hodges1963"), ","),
        ("and by the Bayesian signed-rank test", cite("benavoli2017")),
        ("with a region of practical equivalence of ±", numbers.setting(study.rope), "."),
    ]
    yield (
        "Elo ratings, improvability and win rates follow TabArena",
        cite("erickson2025"),
        ", but are taken from each dataset's mean scores, not from its folds.",
    )
    if compared.by_dataset["outcome"].notna().any():
        who = "Within a dataset, learners with scores on the same folds"
        yield (
            f"{who} are compared by ",
            T_TEST,
            cite("nadeau2003"),
            ", without adjustment for the number of tests.",
        )


def _selection(study: Context) -> Iterator[Text]:
    if not (audit := study.audit):
        return
    yield no_win(audit)
    pool = phrases.main_datasets(study)
    if is_kept(audit):
        yield (
            "A ledger recorded each run that scored the champion as such. The verdict allows for all of "
            "them by the max-T test",
            cite("westfall1993"),
            f" on signed ranks, over every dataset that was ever scored. {NOT_COVERED}",
        )
    if is_opened(audit):
        yield f"For a plain test, we sealed a random {audit.sealed:,} of the {pool} before any search."
        pool = f"other {audit.offered:,}"
    yield phrases.unnamed_champion(audit)
    if audit.datasets < audit.offered:
        yield (
            f"Subsets of {audit.datasets:,} of the {pool} were chosen with the scores known: for the largest "
            f"margin of {audit.champion} over its strongest rival (empirical dataset minimisation, EDM), and "
            "for the least Clopper–Pearson bound",
            cite("clopper1934"),
            " on the chance that a new rival is not beaten, with a charge for the freedom to choose "
            "(structural dataset minimisation, SDSM).",
        )
        if audit.learners > 1 and not no_win(audit):
            yield f"SDSM chose only among the subsets on which {audit.champion} beats every named rival."
        if "split" in study.audits:
            yield "Another was chosen on a random half of the rivals, and its bound taken on the rest."
        yield "A representative subset was chosen without regard to which learner wins."
    else:
        yield f"There were too few datasets to choose among, so each automatic subset is the {pool}."
    if given := study.audits.get("given"):
        yield f"A given subset of size {given.datasets:,} is treated as if it was chosen by the scores."
    yield (
        "Each subset is audited by a sign-flip test of whether an equal learner's best datasets would look "
        "as good. The whole pool remains the primary evidence."
    )
    yield failures(audit)


def _side_studies(study: Context) -> Iterator[Text]:
    found = study.found
    if found.paired:
        yield f"We set our scores beside those of a published table. {reference.in_brief(study)}"
    if found.ablated:
        count = counted(len(found.ablated.summary) - 1, "ablation")
        yield f"We repeated the study in {count}, with only the stated changes."
    if found.ablated and len(found.ablated.components):
        corrected = ", with Holm's correction" * (len(found.ablated.components) > 1)
        yield f"A changed version of the champion is tested against it by Wilcoxon's test{corrected}."
    if found.swept:
        keys = phrases.listed(
            quantity_of(next(iter(sweep))) for sweep in study.settings.config.sweeps.values()
        )
        yield f"We also scored every learner again for several values of {keys}."
    if found.regret is not None and study.online_choice:
        replayed = f"we replayed the datasets in {found.regret['orders'].iloc[0]:,} random orders"
        yield (
            "To measure the regret",
            cite("cesabianchi2006"),
            f" of choosing among the learners online, {replayed}.",
        )
    if found.bounds is not None and (found.bounds["status"] == "ok").any():
        yield (
            "For learners that a few training points determine, we set the gap between test and training "
            "error on random half splits beside a bound from counting their possible classifiers."
        )
    if found.ordered:
        yield (
            "The Algorithm Ordering Machine searched Gaussian mixtures for the simplest in which "
            f"{found.ordered.result['champion'].iloc[0]} wins. Its data enter no other test."
        )
