"""Mean rank, or mean score, against time."""

import math

import numpy as np
import pandas as pd

from benchmap.errors import counted
from benchmap.report.figures.lettering import LINE, shortened, widest
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, Drawing, Scale, Sheet
from benchmap.report.figures.standing import among_best, left_out
from benchmap.report.figures.style import BLACK, BLUE, FAINT, GREY, Style, mark
from benchmap.report.sections import phrases
from benchmap.report.sections.context import Context

_MOST_NARROW = 14
_FRONT: Style = {"color": GREY, "lw": 0.8, "linestyle": "--"}
_CHAMPION = mark("*", BLUE, size=8)


def time(study: Context, by_score: bool = False) -> Drawing | None:
    """The scores are drawn for a study that asks about costs, by having trials or several metrics."""
    if not study.ranked or (
        by_score and not (study.settings.roster.streams or study.settings.config.evaluate.metrics)
    ):
        return None
    ranked, champion = study.main.mean_ranks, study.audit.champion
    what = "score" if by_score else "rank"
    values = study.main.ranks.set_index("learner")[f"mean_{what}"]
    timed = pd.DataFrame({"value": values}).assign(seconds=study.main.seconds.astype(float))
    timed = timed[timed["seconds"] > 0].dropna()
    if len(timed) < 2:
        return None
    names = among_best(list(timed.index), champion)
    shown, wide = timed.loc[names], len(names) > _MOST_NARROW
    bottom = EDGE + max(1.8, (len(names) + 1) * LINE)
    key = {"champion": _CHAMPION} if champion in names else {}
    sheet = Sheet(wide, bottom + BELOW_AXIS, key | {f"best {what} within that time": _FRONT})
    labels, gap = shortened(names, 2.1 if wide else 1.05), 0.8 if wide else 0.23
    if by_score:
        y = Scale.over(shortened([f"Mean {study.metric}"], 1.8).popitem()[1], shown["value"], 1.8)
    else:
        upward = Scale.over("Mean rank (1 is best)", [1, *shown["value"]], 1.8)
        y = Scale(upward.label, upward.ends[::-1], {at: text for at, text in upward.ticks.items() if at >= 1})
    left, right = EDGE + y.room, sheet.width - EDGE - widest(labels.values()) - gap
    logs = np.log10(shown["seconds"].to_numpy())
    x = _logarithmic(logs, right - left)
    panel = sheet.panel(left, EDGE, right, bottom, x, y)

    values, order = shown["value"].to_numpy(), logs.argsort(kind="stable")
    best = (np.maximum if by_score else np.minimum).accumulate(values[order])
    panel.hlines(values, logs, x.ends[1], color=FAINT, lw=0.4, zorder=1)
    panel.step([*logs[order], x.ends[1]], [*best, best[-1]], where="post", label="front", **_FRONT)
    others = shown.index != champion
    panel.plot(logs[others], values[others], label="rivals", **mark("o", BLACK, size=3))
    panel.plot(logs[~others], values[~others], label="champion", **_CHAMPION)
    # Learners of equal rank share a line, so their labels go in the order of their points.
    ordered = [names[place] for place in order]
    colours = [BLUE if name == champion else BLACK for name in ordered]
    sheet.label_beside(panel, values[order], [labels[name] for name in ordered], colours, gap)

    untimed = len(ranked) - len(timed)
    caption = phrases.spaced(
        f"Mean {study.metric if by_score else what} on {phrases.main_datasets(study)} against the mean time "
        "to fit, tuning included, and predict one fold, on a logarithmic scale. Up and left is better.",
        "Times depend on the machine and its load.",
        f"Learners of equal {what} are listed from the fastest." * (not shown["value"].is_unique),
        f"Left out, for lack of a time: {counted(untimed, 'learner')}." * (untimed > 0),
        phrases.who_failed(study.main),
        left_out(names, list(timed.index)),
    )
    return Drawing(f"{what.capitalize()} against time", caption, sheet)


def _logarithmic(logs: np.ndarray, inches: float) -> Scale:
    """Return a scale between whole powers of ten, so that it always has two ticks."""
    low = math.floor(logs.min())
    high = max(low + 1, math.ceil(logs.max()))
    texts = {power: f"{10.0**power:.{max(0, -power)}f}" for power in range(low, high + 1)}
    every = math.ceil((widest(texts.values()) + 0.05) * 1.1 * (high - low) / inches)
    spare = 0.05 * (high - low)
    ticks = {float(power): texts[power] for power in range(low, high + 1, every)}
    return Scale("Seconds per fold", (low - spare, high + spare), ticks)
