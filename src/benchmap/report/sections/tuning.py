"""How the learners were tuned, whether that was fair, and what the budget did to the ranking."""

from collections import defaultdict
from collections.abc import Iterator

from benchmap.errors import counted
from benchmap.learners.registry import look_up
from benchmap.learners.tuning import ENSEMBLE_STEPS
from benchmap.report.document.inline import Text, cite
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import listed, some_names


def methods(study: Context) -> Iterator[Text]:
    budgets, folds = study.budgets, study.settings.config.evaluate.inner_folds
    learners, grids, drawn = budgets.learners, budgets.tuned_by("grid"), budgets.tuned_by("random")
    inner = f"{folds} inner folds of each training fold" + ", or fewer where it was too small" * (folds > 2)
    if grids:
        sizes = listed(f"{name} ({counted(count, 'setting')})" for name, count in grids.items())
        yield f"We tuned {sizes} for {study.metric} by grid search on {inner}."
    by_count = defaultdict(list)
    for name, count in drawn.items():
        by_count[count - 1].append(name)
    for count, names in by_count.items():
        who = (
            "every learner"
            if len(names) == len(learners) > 1 and not study.has_imported
            else some_names(names)
        )
        yield (
            f"We tuned {who} for {study.metric} by random search",
            cite("bergstra2012"),
            f", among the default setting and {counted(count, 'random one')}, on {inner}.",
        )
    combiners = [name for name, each in learners.items() if each.recipe().searching_members]
    if combiners:
        yield f"Members of {some_names(combiners)} were tuned by grid search within their training data."
    if own := budgets.self_tuned:
        yield f"{'Each of ' * (len(own) > 1)}{some_names(own)} was tuned by its own code."
    if len(tuned := {*grids, *drawn, *combiners, *own}) < len(learners):
        yield (
            f"The others {'that we ran ' * study.has_imported}kept fixed settings."
            if tuned
            else "We ran no search for hyperparameters."
        )
    if len(skipping := study.found.tuning.dropna(subset="failed_settings")["learner"].unique()):
        yield f"Some settings of {some_names(skipping)} failed or ran out of time, and were skipped."
    if names := [name for name, each in learners.items() if each.takes_validation]:
        yield (
            f"For {some_names(names)}, each of {folds} inner folds in turn was the validation set for any "
            "early stopping, and the prediction is the mean of those models."
        )
    if refitted := [name for name in [*grids, *drawn] if not learners[name].takes_validation]:
        who = f"For {some_names(refitted)}, the" if names else "The"
        yield f"{who} chosen setting was then fitted on the whole training fold."
    if any("ensembled" in each.variants for each in learners.values()):
        yield (
            f"An ensembled learner averages its settings, chosen greedily in up to {ENSEMBLE_STEPS} steps by "
            "their predictions on the inner folds",
            cite("caruana2004"),
            ".",
        )
    yield from unfairness(study)


def published_ranges(study: Context) -> Iterator[Text]:
    budgets = study.budgets
    learners, tuned = budgets.learners, [*budgets.tuned_by("grid"), *budgets.tuned_by("random")]
    published = {name: look_up(learners[name].estimator).space_from for name in tuned}
    published = {name: keys for name, keys in published.items() if keys and not learners[name].has_own_space}
    if published:
        sources = cite(*(key for keys in published.values() for key in keys))
        yield f"The ranges for {some_names(published)} follow published ones", sources, "."


def unfairness(study: Context) -> Iterator[str]:
    """Say how the champion had more than a rival. The summary and the paper both print this."""
    budgets, champion = study.budgets, study.main.champion
    if outspent := budgets.outspent():
        by_count = defaultdict(list)
        for name, count in sorted(outspent.items(), key=lambda item: item[1]):
            by_count[count].append(name)
        rivals = "; ".join(f"{some_names(names)} had {count:,}" for count, names in by_count.items())
        if budgets.champion and budgets.champion.name in budgets.self_tuned:
            yield (
                f"The comparison may be unfair: {champion} is tuned by its own code, which may give it a "
                f"larger tuning budget than its rivals. Of settings to choose from, {rivals}."
            )
        else:
            yield (
                f"The comparison is unfair: {champion} had a larger tuning budget than a rival. It had "
                f"{counted(budgets.settings[champion], 'setting')} to choose from, while {rivals}."
            )
    if names := budgets.not_ensembled():
        yield f"The comparison favours {champion}, as no ensemble was made of {some_names(names)}."
