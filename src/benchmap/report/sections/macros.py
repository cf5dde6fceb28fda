"""The headline numbers by name. One that a study lacks stays undefined, so that using it stops LaTeX."""

from collections.abc import Iterator

import pandas as pd

from benchmap.compare.pairwise import SHIFT
from benchmap.report.document.inline import Mark, Prose, Text, series
from benchmap.report.sections import numbers
from benchmap.report.sections.context import Context
from benchmap.report.sections.ranking import mean_scores
from benchmap.report.sections.verdict import verdict

Macros = Iterator[tuple[str, Text]]


def macros(study: Context) -> Macros:
    yield "Learners", numbers.whole(study.found.scores["learner"].nunique())
    yield "SampledRivals", numbers.whole(study.found.learners["sampled"].sum())
    yield from ((f"{kind.capitalize()}Datasets", numbers.whole(size)) for kind, size in study.sizes.items())
    yield "Metric", study.metric
    yield "Alpha", numbers.setting(study.alpha)
    yield "Rope", numbers.setting(study.rope)
    if study.audit:
        yield "Champion", study.audit.champion
        yield "PoolDatasets", numbers.whole(study.audit.pool_datasets)
        yield from _ranking(study) if study.ranked else ()
        yield from _subsets(study)


def _ranking(study: Context) -> Macros:
    pool, champion, rival = study.main, study.main.champion, study.main.best_rival
    scores = dict(zip(pool.mean_ranks.index, mean_scores(study, pool), strict=True))
    yield "Best", series(pool.best)
    yield "Rival", rival
    for role, name in {"Champion": champion, "Rival": rival}.items():
        yield f"{role}Rank", numbers.rank(pool.mean_ranks[name])
        yield f"{role}Elo", numbers.fixed(pool.leaderboard.set_index("learner").at[name, "elo"], 0)
        if scores[name] is not Mark.GAP:
            yield f"{role}Score", scores[name]
    yield from zip(["RivalsBeaten", "RivalsAhead"], map(numbers.whole, pool.decided), strict=True)
    pair = pool.against.loc[rival]
    if pd.notna(pair.effect):
        yield "Lead", study.effect(pair.effect)
    if pd.notna(pair.effect_low):
        yield "LeadLow", study.lead(pair.effect_low)
        yield "LeadHigh", study.lead(pair.effect_high)
    for name, key in zip(["TypicalLead", "TypicalLeadLow", "TypicalLeadHigh"], SHIFT, strict=True):
        if pd.notna(pair[key]):
            yield name, study.lead(pair[key])
    yield "RivalFailures", numbers.whole(pair.failed_b)
    yield "RivalP", study.p(pair.p_adjusted)
    yield from ((name.capitalize(), numbers.whole(pair[name])) for name in ("wins", "ties", "losses"))
    for test, name in {"friedman": "FriedmanP", "iman_davenport": "ImanDavenportP"}.items():
        if test in pool.omnibus_p:
            yield name, study.p(pool.omnibus_p[test])


def _subsets(study: Context) -> Macros:
    yield "Verdict", verdict(study)
    yield "ClaimP", study.p(study.audit.p_claim)
    if pd.notna(study.audit.p_ledger):
        yield "LedgerP", study.p(study.audit.p_ledger)
        yield "Variants", numbers.whole(study.audit.variants)
    yield "FullPoolP", study.p(study.audit.p_full_pool)
    yield "ChampionFailures", numbers.whole(study.audit.failed)
    yield "AllRivalsFailures", numbers.whole(study.audit.rivals_failed)
    if pd.notna(study.audit.p_holdout):
        yield "HoldoutP", study.p(study.audit.p_holdout)
    for audit in study.audits.values():
        method = audit.method.capitalize()
        yield f"{method}Size", numbers.whole(audit.datasets)
        yield f"{method}Margin", study.margin(audit.margin)
        yield f"{method}NaiveP", study.p(audit.p_naive)
        yield f"{method}SelectiveP", study.p(audit.p_selective)
        if pd.notna(audit.bound):
            yield f"{method}Bound", numbers.bound(audit.bound)
        yield f"{method}Disclosure", Prose(audit.disclosure)
