"""A line for each learner: its rank as the budget grows, and its score along a sweep."""

from itertools import cycle

import numpy as np
import pandas as pd

from benchmap.metrics import metric_of
from benchmap.report.facts.sweeps import Sweep
from benchmap.report.figures.lettering import LINE, shortened, widest
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, NARROW, WIDE, Drawing, Scale, Sheet
from benchmap.report.figures.standing import among_best, left_out
from benchmap.report.figures.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from benchmap.report.sections import phrases
from benchmap.report.sections.context import Context

_MOST_LINES, _MOST_NARROW, _GAP = 12, 8, 0.15
_COLOURS, _MARKERS = (BLACK, RED, GREEN, PURPLE, ORANGE, SKY, GREY), "os^vD"


def budget(study: Context) -> Drawing | None:
    if not study.found.ranked or (rows := study.main.own(study.found.ranked.budget))["learner"].nunique() < 2:
        return None
    ranks = rows.pivot(index="learner", columns="trials", values="mean_rank")
    ranks = ranks.sort_values(ranks.columns[-1], kind="stable")
    champion = study.main.champion
    champion = champion if champion in ranks.index else study.settings.roster.entries.get(champion, "")
    names = among_best(list(ranks.index), champion, _MOST_LINES)
    upward = Scale.over("Mean rank (1 is best)", ranks.loc[names], 1.8)
    y = Scale(upward.label, upward.ends[::-1], upward.ticks)
    x = Scale.over("Random trials", ranks.columns, 1.6, whole=True)
    x = Scale(x.label, x.ends, {at: text for at, text in x.ticks.items() if 0 <= at <= ranks.columns[-1]})
    caption = phrases.spaced(
        f"Mean rank on {phrases.the_datasets(study.main)} when each learner chooses, by its inner folds, "
        "among its default setting and so many random trials. The curves follow the one order in which the "
        "trials were drawn.",
        "A learner with fewer trials stays at its last, and one with a grid or no tuning keeps its scores."
        * bool(study.found.learners[["tuning", "settings"]].nunique().gt(1).any()),
        "A learner ranks last where all its trials so far failed." * bool(rows["failed"].any()),
        left_out(names, list(ranks.index)),
    )
    return Drawing("Rank against the tuning budget", caption, _lines(ranks.loc[names], champion, x, y))


def sweep(study: Context, swept: Sweep) -> Drawing | None:
    means = swept.table("mean_score").dropna(how="all")
    if means.empty:
        return None
    names, champion = among_best(list(means.index), study.main.champion, _MOST_NARROW), study.main.champion
    limits = [
        swept.table(f"change_{end}").loc[names].add(means.loc[names, 0], axis=0) for end in ("low", "high")
    ]
    possible = metric_of(study.settings.config.evaluate.metric)
    limits = [table.clip(possible.low, possible.high) for table in limits]
    shown = pd.concat([means.loc[names], *limits]).stack().dropna()
    y = Scale.over(shortened([f"Mean {study.metric}"], 1.8).popitem()[1], shown, 1.8)
    places, x = _axis(swept)
    tables = [
        table.set_axis(places, axis="columns").sort_index(axis="columns")
        for table in (means.loc[names], *limits)
    ]
    caption = phrases.spaced(
        f"Mean {study.metric} on {swept.datasets} against {swept.quantity}.",
        f"Bars are {study.level} intervals, over the datasets, for the change from the value "
        f"{swept.labels[0]}."
        if limits[0].notna().any(axis=None)
        else "There are no intervals, as they need two datasets.",
        "A point is missing where the learner failed on some dataset." * bool(swept.rows["failed"].any()),
        left_out(names, list(means.index)),
        swept.caveat,
    )
    return Drawing(f"The effect of {swept.quantity}", caption, _lines(tables[0], champion, x, y, tables[1:]))


def _axis(swept: Sweep) -> tuple[np.ndarray, Scale]:
    """Place the values by their size if they are numbers that leave room for it, and else evenly."""
    places, count = np.arange(len(swept.values), dtype=float), len(swept.values)
    if count > 1 and all(type(value) in (int, float) and np.isfinite(value) for value in swept.values):
        sizes = np.array(swept.values, float)
        has_room = np.diff(np.sort(sizes)).min() > 0.6 * np.ptp(sizes) / (count - 1)
        places = sizes if has_room else sizes.argsort().argsort().astype(float)
    labels = shortened(swept.labels, 0.8)
    every = int(np.ceil(count * (widest(labels.values()) + 0.05) / 1.6))
    ticks = dict(sorted(zip(map(float, places), labels.values(), strict=True))[::every])
    spare = 0.1 * np.ptp(places) or 0.5
    title = shortened([swept.quantity.removeprefix("the ")], 2).popitem()[1]
    return places, Scale(title, (places.min() - spare, places.max() + spare), ticks)


def _lines(
    values: pd.DataFrame, champion: str, x: Scale, y: Scale, limits: list[pd.DataFrame] | None = None
) -> Sheet:
    """Draw a line for each row, with its name at the right. The columns are the places along `x`."""
    wide = len(values) > _MOST_NARROW or widest(values.index) > 1.05
    labels = shortened(values.index, 2.1 if wide else 1.05)
    bottom = EDGE + max(2.2 if wide else 1.8, (len(values) + 1) * LINE)
    sheet = Sheet(wide, bottom + BELOW_AXIS)
    right = (WIDE if wide else NARROW) - EDGE - widest(labels.values()) - _GAP
    panel, colours = sheet.panel(EDGE + y.room, EDGE, right, bottom, x, y), []
    # The styles go by name, so that a learner looks the same in each sweep.
    styles = dict(
        zip(sorted({*values.index} - {champion}), zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False)
    )
    # Bars at one place would hide each other, so each learner's points are moved a little.
    nudge = bool(limits) * 0.08 * (x.ends[1] - x.ends[0]) / max(len(values), 6)
    for number, (name, row) in enumerate(values.iterrows()):
        colour, marker = styles.get(name, (BLUE, "*"))
        places = values.columns.to_numpy(float) + nudge * (number - (len(values) - 1) / 2)
        size, width = (6, 1.5) if name == champion else (2.5, 0.8)
        panel.plot(places, row, color=colour, lw=width, marker=marker, ms=size, markevery=1 + len(row) // 12)
        if limits:
            panel.vlines(places, limits[0].loc[name], limits[1].loc[name], color=colour, lw=0.5)
        colours.append(colour)
    sheet.label_beside(panel, values.ffill(axis=1).iloc[:, -1], list(labels.values()), colours, _GAP)
    return sheet
