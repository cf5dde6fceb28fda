"""Elo, improvability and win rate."""

from collections.abc import Iterator
from functools import partial

from benchmap.compare.leaderboard import ANCHORED, RESAMPLES
from benchmap.report.document.blocks import Column, Table, Words
from benchmap.report.document.inline import PAGE, PAPER, Medium, Text
from benchmap.report.facts.pool import Pool
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context


def tables(study: Context) -> Iterator[Table]:
    for pool in study.pools.values():
        media = (PAPER if pool in study.paper_pools else Medium(0)) | (
            PAGE if pool is study.main else Medium(0)
        )
        if media and len(pool.leaderboard):
            yield _table(study, pool, media)


def legend(study: Context, pool: Pool) -> str:
    """Explain the ratings of a table or a figure."""
    board, anchor = pool.leaderboard, study.settings.compare.anchor
    fixed = f"{anchor} has" if anchor in pool.mean_ranks else "the mean is"
    return phrases.spaced(
        f"Elo is fitted to the wins and ties of every pair on every dataset; {fixed} {ANCHORED}, and 400 "
        "points are odds of 10 to 1.",
        f"Its {study.level} interval is from {RESAMPLES} resamples of the datasets, and is no test of a pair."
        * bool(board["elo_low"].notna().any()),
        "Some learners won every meeting with the rest, so each got one extra draw, and the size of that gap "
        "means little." * bool(board["separated"].any()),
        phrases.who_failed(pool),
        phrases.copies(pool.means),
    )


def _table(study: Context, pool: Pool, media: Medium) -> Table:
    board, points = pool.leaderboard, partial(numbers.fixed, digits=0)
    columns = [
        Words("Learner", board["learner"]),
        Column("Elo", board["elo"], points),
        Column("Interval", numbers.intervals(board, "elo", points)),
        Column("Improvability", board["improvability"], numbers.percent),
        Column("Win rate", board["win_rate"], numbers.percent),
        Column("Mean rank", board["mean_rank"], numbers.rank),
        *[Column("No score", board["failed"], numbers.whole)] * bool(board["failed"].any()),
    ]
    caption: Text = [
        f"Over {phrases.datasets_of(pool.called, board['datasets'].iloc[0])}.",
        legend(study, pool),
        "Improvability: the mean share of its distance from a perfect score that a learner would shed by "
        "matching each dataset's best"
        f"{', which is all of it for a failure' * bool(board['failed'].any())}.",
        "A dash: the metric has no best value to count errors from." * bool(board["improvability"].hasnans),
        "Win rate: the share of its meetings that it wins, with a tie as half.",
        phrases.on_generated(study) * (pool.called != "real"),
    ]
    return Table(
        f"leaderboard_{pool.name}",
        f"Leaderboard on {phrases.the_datasets(pool)}",
        columns,
        caption,
        files="compare/leaderboard.csv",
        data=board.drop(columns="pool"),
        media=media,
        marked=pool.champion,
    )
