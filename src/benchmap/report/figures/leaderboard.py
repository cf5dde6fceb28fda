"""Each learner's Elo, with its interval."""

import numpy as np

from benchmap.report.figures.lettering import LINE, shortened, widest
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, Drawing, Scale, Sheet
from benchmap.report.figures.standing import among_best, left_out
from benchmap.report.figures.style import BLACK, BLUE, GREY, PALE, mark
from benchmap.report.sections import phrases
from benchmap.report.sections.context import Context
from benchmap.report.sections.leaderboard import legend

_ROW, _HEADING = LINE + 0.015, "improvability"


def leaderboard(study: Context) -> Drawing | None:
    if not study.ranked:
        return None
    pool, board = study.main, study.main.leaderboard.set_index("learner")
    names = among_best(list(board.index), pool.champion)
    shown, labels = board.loc[names], shortened(names, 1.3)
    has_shares = not shown["improvability"].hasnans
    top = EDGE + LINE * has_shares
    bottom = top + _ROW * len(names)
    sheet = Sheet(False, bottom + BELOW_AXIS)
    left, right = EDGE + widest(labels.values()) + 0.08, sheet.width - EDGE - (0.45 if has_shares else 0.2)
    ends = shown[["elo", "elo_low", "elo_high"]].to_numpy(float)
    x = Scale.over("Elo (higher is better)", ends[~np.isnan(ends)], right - left)
    panel = sheet.panel(left, top, right, bottom, x, Scale("", (len(names) - 0.5, -0.5), {}))
    panel.spines["left"].set_visible(False)
    panel.vlines(list(x.ticks), -0.5, len(names) - 0.5, color=PALE, lw=0.6, zorder=0)
    if has_shares:
        sheet.write(sheet.width - EDGE, top - LINE / 2, _HEADING, "right", color=GREY)
    for row, (name, (elo, low, high)) in enumerate(zip(names, ends, strict=True)):
        colour, y = BLUE if name == pool.champion else BLACK, top + _ROW * (row + 0.5)
        panel.plot([low, high], [row, row], color=colour, label="interval")
        panel.plot(
            [elo],
            [row],
            label="elo",
            **(mark("*", BLUE, size=7) if colour == BLUE else mark("o", BLACK, size=3)),
        )
        sheet.write(left - 0.06, y, labels[name], "right", color=colour)
        if has_shares:
            sheet.write(sheet.width - EDGE, y, f"{shown.at[name, 'improvability']:.1%}", "right", color=GREY)
    caption = phrases.spaced(
        f"Elo on {phrases.main_datasets(study)}; the star is {pool.champion}.",
        legend(study, pool),
        (
            "Improvability is the mean share of its distance from a perfect score that a learner would shed "
            "by matching the best."
        )
        * has_shares,
        left_out(names, list(board.index)),
    )
    return Drawing("The leaderboard", caption, sheet)
