"""The critical-difference diagram (Demšar 2006), by the verdicts of Wilcoxon's test.

Bars cross the learners' rows, not the axis, where one would also cover a stranger of equal mean rank.
"""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np

from benchmap.errors import listing
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import LINE, shortened, widest
from benchmap.report.figures.sheet import EDGE, Drawing, Scale, Sheet
from benchmap.report.figures.standing import Standing
from benchmap.report.figures.style import BLACK, BLUE, FAINT, GREY, RED, Style, mark
from benchmap.report.sections import phrases

_AXIS, _MOST_NARROW = 0.34, 12
_BAR: Style = {"color": BLACK, "lw": 2}
_CHAMPION, _UNDECIDED = "champion", "not significantly different from it"
_BETTER, _WORSE = "significantly better", "significantly worse"
_MARKS = {
    _CHAMPION: mark("*", BLUE, size=7),
    _UNDECIDED: mark("o", BLACK, hollow=True),
    _BETTER: mark("^", BLUE),
    _WORSE: mark("v", RED),
}


def critical_difference(study: Study) -> Drawing | None:
    if not study.ranked:
        return None
    standing = Standing(study)
    names, ranks = standing.shown, standing.pool.mean_ranks[standing.shown].to_numpy(float)
    joined, wide = runs(names, standing.differ), len(names) > _MOST_NARROW
    kinds = [_kind(standing, name) for name in names] if standing.pool.controlled else []
    key = {"no pair differs significantly": _BAR} if joined else {}
    key |= {kind: style for kind, style in _MARKS.items() if kind in kinds}
    rows = _AXIS + 0.05 + min(0.17, max(LINE, 5 / len(names))) * (np.arange(len(names)) + 0.5)
    sheet = Sheet(wide, rows[-1] + 0.1, key)

    labels, values = shortened(names, 2.1 if wide else 1.2), [f"{rank:.2f}" for rank in ranks]
    named = EDGE + widest(labels.values())
    start, lanes = named + widest(values) + 0.12, _lanes(joined)
    count = max(lanes, default=0) + 1
    lane_width = min(0.08, (sheet.width - start) / 2 / count)
    across = _axis(sheet, start + (count + 1) * lane_width, max(2, math.ceil(ranks.max())))
    for name, rank, value, y in zip(names, ranks, values, rows, strict=True):
        sheet.write(named, y, labels[name], "right")
        sheet.write(start - 0.04, y, value, "right", color=GREY)
        x, colour = across(rank), FAINT if wide else GREY
        sheet.paper.plot([start, x, x], [y, y, _AXIS], color=colour, lw=0.5, label="leg")
    for rank, y, kind in zip(ranks, rows, kinds or [""] * len(names), strict=True):
        sheet.paper.plot(across(rank), y, label=kind, **_MARKS.get(kind, mark("o", BLACK, size=3)))
    for (first, last), lane in zip(joined, lanes, strict=True):
        x = start + (lane + 0.8) * lane_width
        sheet.paper.plot([x, x], [rows[first] - 0.03, rows[last] + 0.03], label="bar", **_BAR)
    return Drawing("Critical-difference diagram", _caption(standing, joined), sheet)


def runs(names: list[str], differ: Callable[[str, str], bool]) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run of neighbours in which no pair differs.

    >>> runs(list("abcd"), lambda one, other: one + other in ("ac", "ad"))
    [(0, 1), (1, 3)]
    """
    ends, first = {}, 0
    for last, name in enumerate(names):
        first = max((place + 1 for place in range(first, last) if differ(names[place], name)), default=first)
        ends[first] = last
    return [(first, last) for first, last in ends.items() if first < last]


def _lanes(joined: list[tuple[int, int]]) -> list[int]:
    """Give each bar a lane. Bars share one only if a row lies between them, or they would look like one."""
    lanes: list[int] = []
    for first, _ in joined:
        taken = {lane for lane, (_, last) in zip(lanes, joined, strict=False) if last + 1 >= first}
        lanes.append(min(set(range(len(joined))) - taken))
    return lanes


def _axis(sheet: Sheet, left: float, worst: int) -> Callable[[float], float]:
    right = sheet.width - EDGE - 0.1

    def across(rank: float) -> float:
        return left + (rank - 1) / (worst - 1) * (right - left)

    round_ones = Scale.over("", [1, worst], right - left, whole=True).ticks
    sheet.paper.plot([left, right], [_AXIS, _AXIS], color=BLACK, lw=0.6, label="axis")
    for rank in [1, *(rank for rank in round_ones if left + 0.14 < across(rank) and rank <= worst)]:
        sheet.paper.plot([across(rank)] * 2, [_AXIS, _AXIS - 0.04], color=BLACK, lw=0.6)
        sheet.write(across(rank), _AXIS - 0.11, f"{rank:g}", "center")
    sheet.write((left + right) / 2, _AXIS - 0.25, "Mean rank", "center")
    return across


def _kind(standing: Standing, name: str) -> str:
    if name == standing.champion:
        return _CHAMPION
    if not standing.differ(name, standing.champion):
        return _UNDECIDED
    return _BETTER if standing.pairs[name, standing.champion].favours == name else _WORSE


def _caption(standing: Standing, joined: list[tuple[int, int]]) -> str:
    names = standing.shown
    apart = [
        f"{names[one]} with {names[other]}"
        for one, other in combinations(range(len(names)), 2)
        if not standing.differ(names[one], names[other])
        and not any(first <= one and other <= last for first, last in joined)
    ]
    text = f"Mean ranks on {phrases.main_datasets(standing.study)}; 1 is best. "
    if joined:
        text += "A bar joins learners of which no two differ significantly; that does not make them equal. "
    else:
        text += "There is no bar, as all neighbours differ significantly. "
    if standing.pool.controlled:
        text += f"Markers compare each learner with the champion, {standing.champion}. "
    if apart:
        which = listing(apart) if len(apart) <= 3 else f"{len(apart):,} pairs (see the pairwise matrix)"
        text += (
            f"Not significantly different either, but with no bar, as it would join a pair that is: {which}. "
        )
    return text + standing.method()
