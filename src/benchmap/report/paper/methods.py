"""The methods, written from the config and from what the run did."""

from collections.abc import Iterator

from benchmap.errors import counted, listing
from benchmap.report.paper import numbers, protocol
from benchmap.report.paper.bibliography import cite
from benchmap.report.paper.escape import sentence, text
from benchmap.report.paper.scope import Scope, datasets_of
from benchmap.report.selection import audits
from benchmap.report.views import copies_note, failure_rule
from benchmap.select.disclosure import failures, no_win


def methods(scope: Scope) -> str:
    paragraphs = [
        [*protocol.data(scope), *protocol.learners(scope), *protocol.folds(scope), *protocol.imported(scope)],
        [*_tests(scope)],
        [*_selection(scope), *_side_studies(scope)],
    ]
    body = "\n\n".join("\n".join(sentences) for sentences in paragraphs if sentences)
    # Names cannot be hyphenated, so some lines need to be loose.
    return f"\\begin{{sloppypar}}\n{body}\n\\end{{sloppypar}}\n"


def _tests(scope: Scope) -> Iterator[str]:
    compared = scope.found.compared
    ranked = [pool for pool in scope.pools if len(scope.ranks(pool))]
    if not ranked:
        return
    yield f"Learners are ranked on each dataset by their mean score{cite('demsar2006')}."
    if {"real", "generated"} <= set(ranked):
        yield f"Real and generated datasets are tested apart{', and also together' * ('all' in ranked)}."
    if compared.ranks["failed"].any():
        yield (
            "A learner with a failed run or a gap on a dataset ranks last there, but no learner gains by a "
            f"failure in a test. {failure_rule(compared.limits)}"
        )
    if note := copies_note(compared.means):
        copies = compared.means.dropna(subset="copy_of").drop_duplicates("dataset").itertuples()
        which = listing((f"{row.dataset} repeats {row.copy_of}" for row in copies), most=6)
        yield f"{note.strip()} Every test and subset leaves the copies out: {text(which)}."
    if any(len(scope.ranks(pool)) > 2 for pool in ranked):
        yield (
            f"Whether the ranks differ at all is tested by Friedman's test{cite('friedman1937')} and Iman "
            f"and Davenport's form of it{cite('iman1980')}, corrected for ties."
        )
    champion = scope.settings.select.champion
    controlled = [scope.reference(pool) == champion for pool in ranked]
    pairs = "all pairs of learners"
    if champion is not None and any(controlled):
        pairs = f"{text(champion)} with each rival" + ", or all pairs where it has no scores," * (
            not all(controlled)
        )
    yield (
        f"We compare {pairs} by the exact two-sided Wilcoxon signed-rank test{cite('wilcoxon1945')} with "
        f"Holm's correction{cite('holm1979')} at the level {scope.alpha}, and by the Bayesian signed-rank "
        f"test{cite('benavoli2017')} with a region of practical equivalence of $\\pm${scope.rope}."
    )
    if len(compared.by_dataset):
        yield (
            "Within a dataset, learners with scores on the same folds are compared by the corrected "
            f"resampled $t$-test{cite('nadeau2003')}, without adjustment for the number of tests."
        )


def _selection(scope: Scope) -> Iterator[str]:
    if (audit := scope.audit) is None:
        return
    if lost := no_win(audit):
        yield sentence(lost)
    champion = text(audit.champion)
    pool = datasets_of(scope.pool_called(audit.pool), audit.pool_datasets)
    if audit.sealed:
        yield f"For a plain test, we sealed a random {audit.sealed:,} of the {pool} before any search."
        pool = f"other {audit.pool_datasets - audit.sealed:,}"
    if not audit.champion_named:
        yield (
            f"No champion was named beforehand, so {champion} was taken for its mean rank"
            f"{' on the unsealed datasets' * bool(audit.sealed)}. To pay for that, "
            "the audit's $p$-values on the pool are doubled and its bounds are widened."
        )
    if audit.datasets < audit.pool_datasets - audit.sealed:
        yield (
            f"Subsets of {audit.datasets:,} of the {pool} were chosen with the scores known: for the largest "
            f"margin of {champion} over its strongest rival (empirical dataset minimisation, EDM), and for "
            f"the least Clopper--Pearson bound{cite('clopper1934')} on the chance that a new rival is not "
            "beaten, with a charge for the freedom to choose (structural dataset minimisation, SDSM)."
        )
        if audit.learners > 1 and not lost:
            yield f"SDSM chose only among the subsets on which {champion} beats every named rival."
        if (scope.found.selected.audit["method"] == "split").any():
            yield "Another was chosen on a random half of the rivals, and its bound taken on the rest."
        yield "A representative subset was chosen without regard to which learner wins."
    else:
        yield f"There were too few datasets to choose among, so each automatic subset is the {pool}."
    if given := audits(scope.found.selected).get("given"):
        yield f"A given subset of size {given.datasets:,} is treated as if it was chosen by the scores."
    yield (
        "Each subset is audited by a sign-flip test of whether an equal learner's best datasets would look "
        "as good. The whole pool remains the primary evidence."
    )
    if failed := failures(audit):
        yield sentence(failed)


def _side_studies(scope: Scope) -> Iterator[str]:
    found = scope.found
    if found.ablated:
        count = counted(len(found.ablated.summary) - 1, "ablation")
        yield f"We repeated the study in {count}, each with only the stated changes."
    if found.regret is not None and len(found.regret) and found.regret["learners"].iloc[0] > 1:
        yield (
            f"To measure the regret{cite('cesabianchi2006')} of choosing among the learners online, we "
            f"replayed the datasets in {numbers.whole(found.regret['orders'].iloc[0])} random orders."
        )
    if found.bounds is not None and (found.bounds["status"] == "ok").any():
        yield (
            "For learners that a few training points determine, we set the gap between test and training "
            "error on random half splits beside a bound from counting their possible classifiers."
        )
    if found.ordered:
        yield (
            "The Algorithm Ordering Machine searched Gaussian mixtures for the simplest in which "
            f"{text(found.ordered.result['champion'].iloc[0])} wins. Its data enter no other test."
        )
