"""What each ablation did to each learner's mean rank."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from benchmap.ablations.effects import MAIN
from benchmap.errors import listing
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import SIZE, number, shortened, widest, width
from benchmap.report.figures.sheet import EDGE, NARROW, WIDE, Drawing, Sheet
from benchmap.report.figures.standing import among_best, left_out
from benchmap.report.figures.style import GREY, ORANGE, SKY, swatch
from benchmap.report.sections import phrases

_MOST_ABLATIONS, _BASE = 10, "mean rank"
_SHADES = LinearSegmentedColormap.from_list("change", [SKY, "#f6f6f6", ORANGE], N=255)


def ablations(study: Study) -> Drawing | None:
    if study.found.ablated is None:
        return None
    ranks, summary = study.found.ablated.ranks, study.found.ablated.summary.set_index("ablation")
    main = ranks[ranks["ablation"] == MAIN].set_index("learner")["mean_rank"]
    every = ranks.pivot(index="learner", columns="ablation", values="rank_change").astype(float)
    every = every.reindex(index=main.index, columns=summary.index.drop(MAIN))
    if not every.notna().any(axis=None):
        return None
    names = among_best(list(main.index), str(summary.loc[MAIN, "champion"]))
    largest = every.abs().max().fillna(0).nlargest(_MOST_ABLATIONS).index
    changes = every.loc[names, every.columns.isin(largest)]
    caption = (
        "Each learner's mean rank in the main study, and how each ablation changes it; negative is better. "
        "Changes are measured among the learners that both studies have, and are not tests."
    )
    if changes.isna().any(axis=None):
        caption += " A dash marks a learner that the ablation does not rank."
    if not ranks["learner"].isin(main.index).all():
        caption += " Learners that only an ablation has are left out."
    if len(largest) < every.shape[1]:
        caption += f" Of {every.shape[1]} ablations, these {len(largest)} move a rank most."
    if len(failed := summary.loc[summary["failed_cells"] > 0, "failed_cells"]):
        counts = listing((f"{name} ({count:,})" for name, count in failed.items()), most=4)
        caption += f" Cells failed in {counts}, and a learner ranks last where it failed."
    caption = phrases.spaced(caption, left_out(names, list(main.index)))
    return Drawing("What the ablations did to the ranks", caption, _grid(main[names], changes))


def _grid(main: pd.Series, changes: pd.DataFrame) -> Sheet:
    rows, columns = changes.shape
    wide = columns > 3 or rows > 20
    page = WIDE if wide else NARROW
    labels = list(shortened(changes.index, min(2.1, page - 0.75 - 0.44 * columns)).values())
    before = widest(labels) + width(_BASE) + 0.16
    across, down = min(1.6, (page - 2 * EDGE - before) / columns), min(0.18, 5.9 / rows)
    upright = across > 1 or widest(changes.columns) + 0.06 < across
    headings = list(shortened(changes.columns, across - 0.06 if upright else 1.15).values())
    left, top = (page - columns * across + before) / 2, EDGE + (0.16 if upright else widest(headings) + 0.05)
    sheet = Sheet(
        wide, top + rows * down + 0.03, {"ranks better": swatch(SKY), "ranks worse": swatch(ORANGE)}
    )

    xs, ys = left + across * np.arange(columns + 1), top + down * np.arange(rows + 1)
    values, base = changes.to_numpy(), left - 0.06 - width(_BASE) / 2
    # Full colour takes a whole rank at least, so that a small change does not look large.
    most = max(1, np.nanmax(np.abs(values), initial=0))
    sheet.paper.pcolormesh(xs, ys, values, cmap=_SHADES, vmin=-most, vmax=most, edgecolors="white", lw=0.4)
    sheet.headings(xs[:-1] + across / 2, top, headings, upright, SIZE)
    sheet.write(base, top - 0.08, _BASE, "center", color=GREY)
    for y, label, rank, row in zip(ys[:-1] + down / 2, labels, main, values, strict=True):
        sheet.write(left - width(_BASE) - 0.12, y, label, "right")
        sheet.write(base + 0.15, y, f"{rank:.2f}", "right", color=GREY)
        for x, change in zip(xs[:-1] + across / 2, row, strict=True):
            sheet.write(x, y, _signed(change), "center")
    return sheet


def _signed(change: float) -> str:
    if np.isnan(change):
        return "–"
    return number(change, "+.2f") if round(change, 2) else "0.00"
