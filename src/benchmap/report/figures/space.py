"""The complexity map: real and generated datasets, and the holes between them."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from benchmap.errors import counted
from benchmap.notes import Kind
from benchmap.report.facts.study import Study
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, NARROW, WIDE, Drawing, Scale, Sheet
from benchmap.report.figures.style import BLACK, BLUE, ORANGE, Style, mark, swatch
from benchmap.report.sections import phrases

_POOLS: dict[str, Style] = {
    "real": mark("o", BLUE) | {"mec": "white", "mew": 0.3},
    "generated": mark("^", ORANGE, size=4.5) | {"mec": BLACK, "mew": 0.4},
}
HOLE, MISSED = "#e2e2e2", "#ababab"


def complexity_map(study: Study) -> Drawing | None:
    axes, coverage = list(study.settings.generate.axes), study.found.coverage
    placed = study.found.places.reindex(columns=["pool", *axes]).dropna()
    if placed.empty or coverage.empty:
        return None
    planes, counts = list(combinations(axes, 2)), placed["pool"].value_counts()
    fills = [_fills(coverage, plane) for plane in planes]
    key = {f"{pool} ({counts[pool]:,})": style for pool, style in _POOLS.items() if pool in counts}
    for words, colour in {"hole": HOLE, "hole, tried in vain": MISSED}.items():
        key |= {words: swatch(colour)} if any((fill == colour).any(axis=None) for fill in fills) else {}
    wide = len(planes) > 1
    each = ((WIDE if wide else NARROW) - EDGE) / len(planes)
    scales = {axis: Scale.over(axis, [0, 1, *placed[axis]], each - 0.7) for axis in axes}
    room = max(scale.room for scale in scales.values())
    side = each - room - 0.1
    sheet = Sheet(wide, EDGE + side + BELOW_AXIS, key)
    for number, ((x, y), fill) in enumerate(zip(planes, fills, strict=True)):
        left = EDGE + number * each + room
        panel = sheet.panel(left, EDGE, left + side, EDGE + side, scales[x], scales[y])
        _bins(panel, fill)
        for pool, style in reversed(_POOLS.items()):
            panel.plot(*placed.loc[placed["pool"] == pool, [x, y]].to_numpy(float).T, label=pool, **style)
    return Drawing("The complexity map", _caption(study, placed), sheet)


def _fills(coverage: pd.DataFrame, plane: tuple[str, str]) -> pd.DataFrame:
    """Return each square's colour. With a third axis, a square stands for all the bins behind it."""
    squares = [coverage[f"{axis}_low"] for axis in plane[::-1]]
    held = (coverage["real"] + coverage["generated"] > 0).groupby(squares).any()
    tried = (coverage["kind"] == Kind.NOT_REACHED).groupby(squares).any()
    return pd.Series(np.select([held, tried], ["white", MISSED], HOLE), held.index).unstack()


def _bins(panel: Axes, fill: pd.DataFrame) -> None:
    colours = np.array([[to_rgba(colour) for colour in row] for row in fill.to_numpy()])
    panel.pcolormesh([*fill.columns, 1], [*fill.index, 1], colours, edgecolors="white", linewidth=0.4)


def _caption(study: Study, placed: pd.DataFrame) -> str:
    coverage, axes = study.found.coverage, list(study.settings.generate.axes)
    if study.settings.generate.projected:
        text = (
            "The datasets on a plane through the complexity measures: their first two principal components."
        )
    else:
        text = f"The datasets by the measures {', '.join(axes[:-1])} and {axes[-1]}; higher is harder."
    text += f" {phrases.coverage(study)}"
    if study.occupied[1] < len(coverage):
        text += " A hole is an empty bin, and some may be impossible to fill."
    if len(axes) > 2:
        text += " A square is shaded only if it is empty all along the third axis."
    if off := int((placed["pool"] == "real").sum() - coverage["real"].sum()):
        text += f" Off the grid, and so in no bin: {counted(off, 'dataset')}."
    if undefined := len(study.found.places) - len(placed):
        text += f" Not shown, since a coordinate is undefined: {counted(undefined, 'dataset')}."
    return text
