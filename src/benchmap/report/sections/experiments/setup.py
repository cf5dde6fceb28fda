"""The set-up in brief. It defines the terms that the results use; the appendix has the methods in full."""

from collections import defaultdict
from collections.abc import Iterator

from benchmap.compare.families import is_family
from benchmap.errors import counted
from benchmap.report.document.inline import Text, cite, code, series
from benchmap.report.facts.budgets import Budgets
from benchmap.report.sections import numbers, phrases, protocol, tuning
from benchmap.report.sections.citations import cited
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import P, some_names
from benchmap.select import disclosure

_MOST_NAMED, _MOST_DOUBTS, _MOST_FIXED = 12, 3, 4
_VARIANTS = {
    "default": "(default) keeps its default setting",
    "tuned": "(tuned) takes its best setting",
    "ensembled": "(ensembled) averages several settings",
}


def datasets(study: Context) -> Iterator[Text]:
    pool, index = study.main, study.pool_index
    kinds = [kind for kind, size in study.sizes.items() if size and pool.name in (kind, "all")]
    if not kinds:
        yield "The study has no datasets to compare the learners on."
        return
    used = phrases.listed(phrases.datasets_of(kind, study.sizes[kind]) for kind in kinds)
    names = [name for name in pool.means["dataset"].unique() if not is_family(name)]
    which = f": {some_names(names)}" if 0 < len(names) == len(index) <= _MOST_NAMED else ""
    yield f"We use the {used} of an existing table of scores." if index.empty else f"We use {used}{which}."
    yield study.settings.config.report.why_datasets or ""
    if "real" in kinds:
        yield from protocol.sources(study, "We took " if len(kinds) == 1 else "Of the real ones, we took ")
    if len(index) == sum(study.sizes[kind] for kind in kinds):
        sizes = (f"{phrases.span(index[name])} {name}" for name in ("rows", "features", "classes"))
        they = "It has" if len(index) == 1 else "They have" if len(kinds) == 1 else "Both kinds together have"
        yield f"{they} {phrases.listed(sizes)}."
    yield phrases.which_copies(pool.means)
    yield from _sealed(study)
    if "generated" in kinds:
        yield "The appendix says how we generated datasets for the empty regions of a map of data complexity."
        yield phrases.on_generated(study)
    for kind in (kind for kind, size in study.sizes.items() if size and kind not in kinds):
        yield f"The appendix reports separately on {phrases.datasets_of(kind, study.sizes[kind])}."


def _sealed(study: Context) -> Iterator[str]:
    if not (study.audit and study.audit.sealed):
        return
    audit, names = study.audit, some_names(study.found.selected.holdout["dataset"])
    if not disclosure.is_opened(audit):
        yield f"We sealed others for a final test, which we have not made yet: {names}."
        return
    yield f"We set a random part of them aside for a final test, and call it sealed: {names}."
    if not disclosure.is_kept(audit):
        yield "They were scored with the rest, but no search for a subset or a champion sees them."


def learners(study: Context) -> Iterator[Text]:
    entries, scores = study.budgets.learners, study.found.scores
    imported = sorted(study.found.imported)
    ran = [cited(entries[name]) for name in sorted(entries, key=str.casefold)] if study.fitted else []
    if not (names := [*ran, *imported]):
        return
    verb = "compare" if len(names) > 1 else "score"
    listed = (": ", series(names)) if len(names) <= _MOST_NAMED else ""
    yield f"We {verb} {counted(len(names), 'learner')}", listed, "."
    if kinds := [
        words for kind, words in _VARIANTS.items() if any(kind in e.variants for e in entries.values())
    ]:
        yield (
            f"Some are ranked in several forms, which makes {scores['learner'].nunique():,}: one marked "
            f"{phrases.listed([kinds[0], *(f'one marked {words}' for words in kinds[1:])])}."
        )
    if study.audit:
        yield from _champion(study)
    yield from _fixed(study.budgets) if study.fitted else ()


def _champion(study: Context) -> Iterator[str]:
    audit = study.audit
    if audit.champion_named:
        yield f"The learner under study, which we call the champion, is {audit.champion}."
    else:
        where = disclosure.OUTSIDE * bool(audit.sealed)
        yield (
            "We named no learner beforehand, so the learner under study, which we call the champion, is "
            f"{audit.champion}: none has a better mean rank{where}."
        )
    if study.ranked:
        count, kind = len(study.main.against), disclosure.rival_kind(audit)
        others = "The other learner is" if count == 1 else f"The other {count:,} are"
        apart = "Its other forms are ranked, but are not its rivals. " * bool(study.main.siblings)
        yield f"{apart}{others} its {kind}{'s' * (count > 1)}."
    if audit.sampled:
        sampled = f"{counted(audit.rivals, 'sampled rival')}, which are learners with random settings"
        yield (
            f"To choose subsets of the datasets, we also use {sampled}."
            if study.ranked
            else f"It has {sampled}."
        )


def _fixed(budgets: Budgets) -> Iterator[Text]:
    """Name the arguments that we fixed, since few trees can weaken a rival as much as little tuning."""
    by_setting = defaultdict(list)
    for name, learner in budgets.learners.items():
        for key, value in learner.params.items():
            by_setting[f"{key} = {value}" if isinstance(value, int | float) else key].append(name)
    if 0 < len(by_setting) <= _MOST_FIXED:
        fixed = ((code(setting), f" for {some_names(names)}") for setting, names in by_setting.items())
        yield "We fixed ", series(fixed), "."
    elif by_setting:
        yield (
            f"We fixed arguments of {some_names({name for names in by_setting.values() for name in names})}."
        )
    yield "The appendix lists the settings and the search ranges."


def budgets(study: Context) -> Iterator[Text]:
    if not study.fitted:
        return
    yield from tuning.methods(study)
    spent = study.budgets
    if spent.champion and spent.rivals and not spent.self_tuned and not spent.outspent():
        has_others = len(spent.rivals) + 1 < len(spent.learners) or study.has_imported
        has_defaults = any("default" in each.variants for each in spent.rivals)
        yield (
            f"{'Apart from the (default) forms, no' if has_defaults else 'No'} rival "
            f"{'that we could tune ' * has_others}had fewer settings to choose from than the champion."
        )


def scoring(study: Context) -> Iterator[Text]:
    if study.fitted and len(study.pool_index):
        yield (splits := protocol.splits(study, study.pool_index))
        yield from protocol.definitions(study, study.shown_metrics[:1])
        yield "A group is a set of rows that repeat or belong together." * ("group" in splits)
        yield (
            f"The learners {'that we ran ' * study.has_imported}share their folds. A score is a mean over a "
            "dataset's test folds, and higher is better."
        )
        yield from protocol.preprocessing(study)
        yield from protocol.training_rows(study)
        doubts = list(protocol.leaks(study))
        yield from doubts[:_MOST_DOUBTS]
        yield "The appendix has more such remarks on the data." * (len(doubts) > _MOST_DOUBTS)
    yield from protocol.imported(study)


def tests(study: Context) -> Iterator[Text]:
    if study.ranked:
        yield from _pairwise(study)
    if not (audit := study.audit):
        return
    doubled = ", and double it because the champion was not named beforehand" * (not audit.champion_named)
    yield (
        f"For the claim that it beats every {disclosure.rival_kind(audit)}, we take the largest one-sided ",
        P,
        f" of Wilcoxon's test against any of them{doubled}.",
    )
    if disclosure.is_kept(audit):
        yield "A ledger recorded each version of the champion that was scored, which we call a variant."
    if disclosure.max_t_test(audit):
        yield (
            "Each scoring of a variant is a look, be it for the main results, for a study with changed "
            "settings, or earlier. The max-T test",
            cite("westfall1993"),
            " allows for having had several looks, and the claim takes its ",
            P,
            " if that is larger.",
        )


def _pairwise(study: Context) -> Iterator[Text]:
    pool = study.main
    yield (
        "We rank the learners on each dataset, from 1 for the best, and take each one's mean rank",
        cite("demsar2006"),
        ".",
    )
    amount = (
        "how much smaller its error is than the rival's, as a share of the larger error"
        if study.is_relative
        else "how much better its score is than the rival's"
    )
    yield f"The champion's lead over a rival on a dataset is {amount}."
    yield "An error is a score's distance from the best possible one." * study.is_relative
    family = "the champion's" if pool.controlled else "all"
    corrected = ", with Holm's correction", cite("holm1979"), f" over {family} {len(pool.pairs):,} pairs"
    yield (
        "We test its leads over each rival by the exact two-sided Wilcoxon signed-rank test",
        cite("wilcoxon1945"),
        corrected if len(pool.pairs) > 1 else "",
        ", and call a difference significant if ",
        P,
        " is at most ",
        numbers.setting(study.alpha),
        ".",
    )
    yield (
        "The typical lead is the Hodges–Lehmann estimate that goes with this test, and leaves out ties. Its "
        f"{study.level} interval is not corrected."
    )
