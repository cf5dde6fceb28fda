"""Mean rank against time."""

import math

import numpy as np
import pandas as pd

from benchmap.config.settings import ReportSettings
from benchmap.errors import counted
from benchmap.report.figures.lettering import LINE, shortened, widest
from benchmap.report.figures.sheet import (
    BELOW_AXIS,
    BLACK,
    BLUE,
    EDGE,
    FAINT,
    GREY,
    Drawing,
    Scale,
    Sheet,
    Style,
    mark,
)
from benchmap.report.figures.standing import Standing, among_best, left_out
from benchmap.report.findings import Findings
from benchmap.report.views import failures_note, seconds_per_cell

_MOST_NARROW = 14
_FRONT: Style = {"color": GREY, "lw": 0.8, "linestyle": "--"}
_CHAMPION = mark("*", BLUE, size=8)


def time(found: Findings, settings: ReportSettings) -> Drawing | None:
    if not (standing := Standing.of(found)):
        return None
    seconds = seconds_per_cell(found.timings, standing.audit.pool)
    timed = pd.DataFrame({"rank": standing.ranks}).assign(seconds=seconds.astype(float)).query("seconds > 0")
    if len(timed) < 2:
        return None
    names, champion = among_best(list(timed.index), standing.champion), standing.champion
    shown, wide = timed.loc[names], len(names) > _MOST_NARROW
    bottom = EDGE + max(1.8, (len(names) + 1) * LINE)
    key = {"champion": _CHAMPION} if champion in names else {}
    sheet = Sheet(wide, bottom + BELOW_AXIS, key | {"best rank within that time": _FRONT})
    labels, gap = shortened(names, 2.1 if wide else 1.05), 0.8 if wide else 0.23
    upward = Scale.over("Mean rank (1 is best)", [1, *shown["rank"]], 1.8)
    y = Scale(upward.label, upward.ends[::-1], {at: text for at, text in upward.ticks.items() if at >= 1})
    left, right = EDGE + y.room, sheet.width - EDGE - widest(labels.values()) - gap
    logs = np.log10(shown["seconds"].to_numpy())
    x = _logarithmic(logs, right - left)
    panel = sheet.panel(left, EDGE, right, bottom, x, y)

    ranks, order = shown["rank"].to_numpy(), logs.argsort(kind="stable")
    best = np.minimum.accumulate(ranks[order])
    panel.hlines(ranks, logs, x.ends[1], color=FAINT, lw=0.4, zorder=1)
    panel.step([*logs[order], x.ends[1]], [*best, best[-1]], where="post", label="front", **_FRONT)
    others = shown.index != champion
    panel.plot(logs[others], ranks[others], label="rivals", **mark("o", BLACK, size=3))
    panel.plot(logs[~others], ranks[~others], label="champion", **_CHAMPION)
    # Learners of equal rank share a line, so their labels go in the order of their points.
    ordered = [names[place] for place in order]
    colours = [BLUE if name == champion else BLACK for name in ordered]
    sheet.label_beside(panel, ranks[order], [labels[name] for name in ordered], colours, gap)

    caption = (
        f"Mean rank on {standing.datasets} against the mean time to fit, tuning included, and predict one "
        "fold, on a logarithmic scale. Up and left is better. Times depend on the machine and its load."
    )
    if shown["rank"].duplicated().any():
        caption += " Learners of equal rank are listed from the fastest."
    if untimed := len(standing.ranks) - len(timed):
        caption += f" Left out, for lack of a time: {counted(untimed, 'learner')}."
    if failures := failures_note(standing.own(found.compared.ranks)):
        caption += f"{failures} A failure ranks last."
    return Drawing("Rank against time", caption + left_out(names, list(timed.index)), sheet)


def _logarithmic(logs: np.ndarray, inches: float) -> Scale:
    """Whole powers of ten, so that there are always two ticks."""
    low = math.floor(logs.min())
    high = max(low + 1, math.ceil(logs.max()))
    texts = {power: f"{10.0**power:.{max(0, -power)}f}" for power in range(low, high + 1)}
    every = math.ceil((widest(texts.values()) + 0.05) * 1.1 * (high - low) / inches)
    spare = 0.05 * (high - low)
    ticks = {float(power): texts[power] for power in range(low, high + 1, every)}
    return Scale("Seconds per fold", (low - spare, high + spare), ticks)
