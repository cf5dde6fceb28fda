"""What a run prints at its end: the verdict, the top of the ranking, the warnings, and where to look."""

import os

from benchmap.report.document.blocks import Column, Summary, Table, Words
from benchmap.report.document.inline import TEXT
from benchmap.report.figures.standing import among_best
from benchmap.report.sections import numbers, phrases, ranking, reference, verdict
from benchmap.report.sections.context import Context
from benchmap.report.sections.warnings import warnings

_MOST_RANKED = 5


def summary(study: Context) -> Summary:
    said = [each.text for each in verdict.paragraphs(study)] or [phrases.unranked(study)]
    folder = study.settings.outdir / "report"
    folder_name = min(os.path.relpath(folder), str(folder), key=len)
    places = {
        "index.html": "all the findings and warnings, to open in a browser",
        "paper/experiments.tex": "the section for your paper. main.tex builds it with the appendix",
    }
    return Summary(
        [phrases.sizes(study), *said, *filter(None, [reference.in_brief(study)])],
        _ranking(study) if len(study.main.ranks) else None,
        list(warnings(study)),
        folder_name,
        places,
    )


def _ranking(study: Context) -> Table:
    pool = study.main
    learners = list(pool.ranks["learner"])
    shown = among_best(learners, pool.champion, _MOST_RANKED)
    columns: list[Column] = [
        Words("Learner", learners),
        Column("Mean rank", pool.ranks["mean_rank"], numbers.rank),
        Column("Mean score", ranking.mean_scores(study, pool)),
    ]
    if study.ranked:
        *_, p, outcome = ranking.against(study, pool)
        columns += [Column("Holm p", p.values), outcome]
    datasets = phrases.datasets_of(pool.called, pool.ranks["datasets"].iloc[0])
    title = f"Ranking by {study.metric}{', lowest first,' * (study.sign < 0)} on {datasets}"
    title += f" ({len(shown)} of {len(learners):,} learners)" * (len(shown) < len(learners))
    has_stand_in = (
        pool.ranks["learner"].isin(shown) & (pool.ranks["failed"] > 0) & pool.ranks["mean_score"].notna()
    )
    caption = "*: a stand-in for a failure is part of this mean." * bool(has_stand_in.any())
    return Table("summary", title, columns, caption, rows={TEXT: list(map(learners.index, shown))})
