"""The headline numbers as LaTeX commands. One that a study lacks is undefined, so that using it fails."""

from collections.abc import Iterator

import pandas as pd

from benchmap.report.paper import numbers
from benchmap.report.paper.comparisons import headline_pairs, mean_score, seen_from
from benchmap.report.paper.escape import sentence, series, text
from benchmap.report.paper.scope import Scope
from benchmap.report.paper.subsets import margin
from benchmap.report.views import of_pool, omnibus_p

Macros = Iterator[tuple[str, str]]


def macros(scope: Scope) -> str:
    defined = [*_sizes(scope)]
    if scope.audit is not None:
        defined += [*_ranking(scope), *_subsets(scope)]
    return "".join(f"\\newcommand{{\\benchmap{name}}}{{{value}}}\n" for name, value in defined)


def _sizes(scope: Scope) -> Macros:
    yield "Learners", numbers.whole(scope.found.scores["learner"].nunique())
    yield "SampledRivals", numbers.whole(scope.found.learners["sampled"].sum())
    for pool in ("real", "generated"):
        yield f"{pool.capitalize()}Datasets", numbers.whole(len(of_pool(scope.datasets, pool)))
    yield from {"Metric": scope.metric, "Alpha": scope.alpha, "Rope": scope.rope}.items()


def _ranking(scope: Scope) -> Macros:
    pool, champion = scope.audit.pool, scope.audit.champion
    yield "Champion", text(champion)
    yield "PoolDatasets", numbers.whole(scope.audit.pool_datasets)
    ranks = scope.ranks(pool).set_index("learner")
    if ranks.empty:
        return
    yield "Best", series(map(text, ranks.index[ranks["mean_rank"] == ranks["mean_rank"].min()]))
    rival, digits = ranks.index.drop(champion)[0], scope.digits(ranks["mean_score"].abs().median())
    yield "Rival", text(rival)
    for role, name in {"Champion": champion, "Rival": rival}.items():
        yield f"{role}Rank", numbers.fixed(ranks.loc[name, "mean_rank"], 2)
        if pd.notna(score := ranks.loc[name, "mean_score"]):
            yield f"{role}Score", mean_score(scope, score, ranks.loc[name, "failed"], digits)
    pairs = seen_from(headline_pairs(scope, pool), champion)
    pairs = pairs[pairs["a"] == champion]
    decided = pairs.loc[pairs["verdict"] != "undecided", "favours"]
    yield "RivalsBeaten", numbers.whole((decided == champion).sum())
    yield "RivalsAhead", numbers.whole((decided != champion).sum())
    pair = pairs[pairs["b"] == rival].iloc[0]
    if pd.notna(pair.effect):
        yield "Lead", numbers.lead(pair.effect, scope.lead_digits, scope.settings.compare.rope)
    if pd.notna(pair.effect_low):
        yield from {"LeadLow": scope.lead(pair.effect_low), "LeadHigh": scope.lead(pair.effect_high)}.items()
    yield "RivalFailures", numbers.whole(pair.failed_b)
    yield "RivalP", scope.p(pair.p_adjusted)
    yield from ((name.capitalize(), numbers.whole(pair[name])) for name in ("wins", "ties", "losses"))
    overall = omnibus_p(scope.found.compared.omnibus, pool)
    for test, name in {"friedman": "FriedmanP", "iman_davenport": "ImanDavenportP"}.items():
        if test in overall:
            yield name, scope.p(overall[test])


def _subsets(scope: Scope) -> Macros:
    yield "FullPoolP", scope.p(scope.audit.p_full_pool)
    yield "ChampionFailures", numbers.whole(scope.audit.failed)
    yield "AllRivalsFailures", numbers.whole(scope.audit.rivals_failed)
    if pd.notna(scope.audit.p_holdout):
        yield "HoldoutP", scope.p(scope.audit.p_holdout)
    for audit in scope.found.selected.audit.itertuples():
        method = audit.method.capitalize()
        yield f"{method}Size", numbers.whole(audit.datasets)
        yield f"{method}Margin", margin(scope, audit.margin)
        yield f"{method}NaiveP", scope.p(audit.p_naive)
        yield f"{method}SelectiveP", scope.p(audit.p_selective)
        if pd.notna(audit.bound):
            yield f"{method}Bound", numbers.bound(audit.bound)
        yield f"{method}Disclosure", sentence(audit.disclosure)
