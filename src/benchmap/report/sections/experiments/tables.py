"""The section's tables, as the config's `report` asks for them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchmap.compare.pairwise import SHIFT
from benchmap.report.document.blocks import Column, Table, Words
from benchmap.report.document.inline import PAPER, Mark, Styled, Text
from benchmap.report.figures.standing import among_best, left_out
from benchmap.report.sections import numbers, phrases, ranking, rankings
from benchmap.report.sections.context import Context
from benchmap.report.sections.phrases import P
from benchmap.report.sections.scores import ScoreGrid

_MOST_LEARNERS, _MOST_DATASETS = 12, 30
_MOST_WITH_DEVIATIONS = 5
"""So many columns of scores with their deviations fit a page of 5.4 in."""
_MOST_SUMMED_UP = 36


def main_and_summary(study: Context) -> tuple[Table | None, Table | None]:
    """Return the scores and the ranking. If the scores are too many, the ranking is the main table."""
    means = study.main.means
    fits = 0 < means["learner"].nunique() <= _MOST_LEARNERS and means["dataset"].nunique() <= _MOST_DATASETS
    summary = _summary(study, "summary" if fits else "main") if len(study.main.ranks) else None
    return _scores(study) if fits else None, summary


def _scores(study: Context) -> Table:
    pool, options = study.main, study.settings.config.report
    across = pool.means["dataset" if options.transpose else "learner"].nunique()
    deviations = across <= _MOST_WITH_DEVIATIONS if options.deviations is None else options.deviations
    grid = ScoreGrid(study, pool.tested_means, deviations)
    ranks = pool.mean_ranks
    columns = grid.transposed(ranks) if options.transpose else grid.with_ranks(ranks)
    elsewhere = "The appendix has the deviations." * (not deviations and bool(grid.cells["sd"].notna().any()))
    return Table(
        "main",
        f"Scores on {phrases.the_datasets(pool)}",
        columns,
        [grid.legend(grid.learners), grid.copies(pool), elsewhere],
        data=grid.cells.assign(mean_rank=grid.cells["learner"].map(ranks)),
        media=PAPER,
        footer=int(len(ranks) > 0 and not options.transpose),
        whole=True,
    )


def _summary(study: Context, name: str) -> Table:
    pool, ranks = study.main, study.main.ranks.reset_index(drop=True)
    learners = list(ranks["learner"])
    shown = among_best(learners, pool.champion, _MOST_SUMMED_UP)
    best = ranks["mean_rank"].min()
    columns = [
        Words("Learner", learners),
        Column("Rank", ranks["mean_rank"], lambda rank: _bold_if(rank == best, numbers.rank(rank))),
        Column("Score", ranking.mean_scores(study, pool)),
    ]
    datasets = phrases.datasets_of(pool.called, ranks["datasets"].iloc[0])
    said: list[Text] = [
        f"Mean rank and mean {study.metric} over {datasets}.",
        study.units.replace(" is better", " scores are better", 1),
        left_out(shown, learners),
        *ranking.remarks(study, pool),
    ]
    columns += [Column("No score", ranks["failed"], numbers.whole)] * bool(ranks["failed"].any())
    data = ranks[["learner", "mean_rank", "mean_score", "failed"]].assign(
        mean_score=study.signed(ranks["mean_score"])
    )
    if study.ranked:
        kept = ["wins", "ties", "losses", *SHIFT, "p_adjusted", "verdict", "favours"]
        data = data.join(pool.against[kept], on="learner")
        columns += _tests(study)
        said += [
            f"The last columns set the champion, {pool.champion}, against the row's learner.",
            "W/T/L: the datasets on which the champion wins, ties and loses.",
            phrases.record_rule(pool.controlled) * bool(ranks["failed"].any()),
            f"Lead: its typical lead where the two differ, with the {study.level} interval.",
            study.leads,
            (P, ": Wilcoxon's two-sided test", ", with Holm's correction" * (len(pool.pairs) > 1), "."),
        ]
        if any(pool.decided):
            said += [
                Mark.WORSE,
                "significantly worse and",
                Mark.BETTER,
                "significantly better than the champion.",
            ]
    rows = {PAPER: list(map(learners.index, study.in_order(shown)))}
    return Table(name, "The ranking", columns, said, data=data, media=PAPER, rows=rows, whole=True)


def _bold_if(is_best: bool, text: Text) -> Text:
    return Styled("bold", text) if is_best else text


def _tests(study: Context) -> list[Column]:
    """Return the columns that set the champion against each rival. Other rows stay empty."""
    pairs = study.main.against
    blank: Text = Mark.BLANK if any(study.main.decided) else ""

    def column(heading: Text, texts: Iterable[Text]) -> Column:
        return Column(heading, ranking.by_rank(study.main, texts))

    def marked(pair: Any) -> Text:
        mark = Mark.WORSE if pair.favours == pair.a else Mark.BETTER
        return study.p(pair.p_adjusted), blank if pair.verdict == "undecided" else mark

    return [
        column("W/T/L", numbers.records(pairs, "wins", "ties", "losses")),
        column("Lead", map(study.lead, pairs["shift"])),
        column("Interval", numbers.intervals(pairs, "shift", study.lead)),
        column((P, blank), map(marked, pairs.itertuples())),
    ]


def metrics(study: Context) -> Table | None:
    """Return the table of metrics. If the author chose among them, the appendix keeps the one with all."""
    table = rankings.by_metric(study, study.shown_metrics)
    if table and study.shown_metrics != study.settings.config.evaluate.all_metrics:
        return replace(table, name="chosen_metrics", media=PAPER)
    return table
