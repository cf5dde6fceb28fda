"""The verdict on each pair of learners, as a matrix."""

from collections import defaultdict
from itertools import permutations
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import SIZE, shortened, widest
from benchmap.report.figures.sheet import EDGE, NARROW, WIDE, Drawing, Sheet
from benchmap.report.figures.standing import Standing
from benchmap.report.figures.style import BLACK, BLUE, ORANGE, PALE, Style, mark, swatch
from benchmap.report.sections import phrases
from benchmap.rounding import p_value

_MOST_NARROW, _MOST_WITH_NUMBERS, _MOST_AT_FULL_SIZE = 4, 10, 36
_UNDECIDED = "no significant difference"
_FILLS = {"row is better": BLUE, "row is worse": ORANGE, _UNDECIDED: PALE}
_FILLS |= {"better, by little": "#a8d4f0", "worse, by little": "#f8e0ac"}
_MARKS = {
    "row is better": mark("^", "white"),
    "row is worse": mark("v", BLACK),
    "better, by little": mark("^", BLACK, hollow=True),
    "worse, by little": mark("v", BLACK, hollow=True),
}


def pairwise(study: Study) -> Drawing | None:
    if not study.ranked:
        return None
    standing = Standing(study)
    names, count = standing.shown, len(standing.shown)
    cells = defaultdict(list)
    for row, column in permutations(range(count), 2):
        cells[_kind(standing.pairs[names[row], names[column]], names[row])].append((row, column))

    wide, numbered = count > _MOST_NARROW, count <= _MOST_WITH_NUMBERS
    size = SIZE if count <= _MOST_AT_FULL_SIZE else 6
    labels = list(shortened(names, 1.3 if wide else 1.15, size).values())
    longest, page = widest(labels, size), WIDE if wide else NARROW
    across = min(0.8, (page - longest - 0.05 - 2 * EDGE) / count)
    down, upright = 0.3 if numbered else min(across, 0.2), longest + 0.06 < across
    left, top = (page - count * across + longest + 0.05) / 2, EDGE + (0.16 if upright else longest + 0.05)
    key = {kind: swatch(fill) for kind, fill in _FILLS.items() if kind in cells}
    sheet = Sheet(wide, top + count * down + 0.03, key)

    xs, ys = left + across * np.arange(count + 1), top + down * np.arange(count + 1)
    sheet.headings(xs[:-1] + across / 2, top, labels, upright, size)
    for y, label in zip(ys, labels, strict=False):
        sheet.write(left - 0.05, y + down / 2, label, "right", size=size)
    for kind, places in cells.items():
        rows, columns = np.array(places).T
        squares = [
            [(xs[c], ys[r]), (xs[c + 1], ys[r]), (xs[c + 1], ys[r + 1]), (xs[c], ys[r + 1])]
            for r, c in places
        ]
        sheet.fill(squares, _FILLS[kind], edgecolor="white", lw=0.4)
        x, y = xs[columns] + across / 2, ys[rows] + down / 2
        if kind in _MARKS:
            style: Style = _MARKS[kind] | {"ms": min(4, 30 * down), "mew": 0.4}
            sheet.paper.plot(x, y - 0.065 * numbered, label=kind, **style)
        if numbered:
            colour, lowered = "white" if _FILLS[kind] == BLUE else BLACK, y + 0.06 * (kind in _MARKS)
            for (row, column), centre, middle in zip(places, x, lowered, strict=True):
                p = p_value(standing.pairs[names[row], names[column]].p_adjusted, study.alpha)
                sheet.write(centre, middle, p, "center", color=colour)
    if standing.pool.controlled:
        place = names.index(standing.champion)
        sheet.paper.add_patch(Rectangle((left, ys[place]), count * across, down, fill=False, lw=0.7))
    return Drawing("Pairwise tests", _caption(standing, list(cells), numbered), sheet)


def _kind(pair: Any, row: str) -> str:
    if pair.verdict == "undecided":
        return _UNDECIDED
    side = "better" if pair.favours == row else "worse"
    return f"{side}, by little" if pair.verdict == "small" else f"row is {side}"


def _caption(standing: Standing, kinds: list[str], numbered: bool) -> str:
    datasets = phrases.main_datasets(standing.study)
    text = f"Each row's learner against each column's on {datasets}, in order of mean rank. "
    if kinds != [_UNDECIDED]:
        text += "A triangle points up where the row is significantly better, and down where it is worse. "
    if any("little" in kind for kind in kinds):
        text += f"It is hollow on a pale cell where the mean difference is below {standing.study.rope:g}. "
    if numbered:
        text += "Numbers are adjusted p-values. "
    if standing.pool.controlled:
        text += f"The frame marks the champion, {standing.champion}. "
    return text + standing.method()
