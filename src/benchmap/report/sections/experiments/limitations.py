"""What the results do not show."""

from collections.abc import Iterator

from benchmap.errors import counted
from benchmap.report.document.inline import Text
from benchmap.report.sections.context import Context
from benchmap.report.sections.experiments.side_studies import shown_subset
from benchmap.report.sections.phrases import some_names
from benchmap.select import disclosure

_FEW_SETTINGS, _FEW_FOLDS = 25, 5


def sentences(study: Context) -> Iterator[Text]:
    if not len(study.main.means):
        return
    yield from _datasets(study)
    if study.ranked and study.is_too_small(study.main):
        yield "There are too few datasets for any pairwise test to be significant."
    if study.fitted:
        yield from _fitting(study)
    if study.has_imported:
        yield (
            "We did not run the learners of the imported table, so we cannot say whether they were tuned "
            "alike, or how long they take."
        )
    if audit := study.audit:
        if disclosure.max_t_test(audit):
            yield "" if shown_subset(study) else disclosure.NOT_COVERED  # A subset's disclosure says it.
        elif disclosure.is_kept(audit):
            yield "Our record of earlier runs is our own, and no test allows for any that it lacks."
        elif audit.ledger != "off":
            yield "No test here allows for learners, settings or datasets that were tried before this study."


def _datasets(study: Context) -> Iterator[str]:
    count, index = study.main.means["dataset"].nunique(), study.pool_index
    if count == 1:
        yield "The study has one dataset, so it says nothing of other problems."
    else:
        yield (
            "The tests treat the datasets as independent draws, but they are no random sample of "
            "classification problems, so the results need not hold on others."
        )
    if len(index) and study.fitted:
        yield f"No dataset here has more than {index['rows'].max():,} rows."


def _fitting(study: Context) -> Iterator[str]:
    budgets, cells = study.budgets, study.found.scores
    most = max(budgets.settings.values(), default=0)
    if len(study.main.ranks) and not budgets.self_tuned and 0 < most < _FEW_SETTINGS:
        spent = f"chose among more than {counted(most, 'setting')}" if most > 1 else "was tuned"
        yield (
            f"No learner {'that we ran ' * study.has_imported}{spent}, and a larger budget may change the "
            "ranking."
        )
    if study.ranked and any(each.params for each in budgets.rivals):
        yield "The arguments that we fixed may hold a rival back."
    partial = [name for name, each in budgets.learners.items() if each.takes_validation]
    if 0 < len(partial) < len(budgets.learners):
        share = 1 - 1 / study.settings.config.evaluate.inner_folds
        yield (
            f"Each model of {some_names(partial)} gave up an inner fold for validation, and so was fitted on "
            f"about {share:.0%} of the training fold."
        )
    own = cells[(cells["origin"] == "run") & cells["dataset"].isin(study.pool_index["dataset"])]
    if len(own) and (folds := own.groupby(["dataset", "learner"]).size().max()) < _FEW_FOLDS:
        yield f"Each score rests on no more than {counted(folds, 'test fold')}, so single scores are noisy."
