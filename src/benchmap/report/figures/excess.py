"""Each learner's excess over the Bayes error, as a small map of its own."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from benchmap.errors import counted
from benchmap.generate.grid import Grid
from benchmap.report.facts.excess import excess_errors, mean_excess
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import LINE, number, shortened
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, NARROW, WIDE, Drawing, Scale, Sheet
from benchmap.report.figures.standing import among_best
from benchmap.report.figures.style import BLACK, GREY, mark, swatch
from benchmap.report.sections.worlds import EXCESS

_ACROSS, _MOST_LEARNERS = 4, 12
_LIMITS = (0.025, 0.05, 0.1, 0.2)
_SHADES = {
    "under 0.025": "#fff3d1",
    "to 0.05": "#fdc875",
    "to 0.1": "#f08a2c",
    "to 0.2": "#b84a06",
    "0.2 or more": "#5c1f03",
}
_REAL, _FAILED = mark("o", GREY, size=1.5), mark("x", BLACK)


def excess(study: Study) -> Drawing | None:
    if (errors := excess_errors(study)).empty:
        return None
    means, (x, y, *behind) = mean_excess(errors), study.settings.generate.axes
    shown = means.loc[among_best(list(means.index), study.main.champion, _MOST_LEARNERS)]
    grid = Grid([x, y], study.settings.generate.bins)
    places = study.found.worlds.set_index("dataset").loc[errors["dataset"], [f"{x}_mean", f"{y}_mean"]]
    errors[["x", "y"]] = grid.locate(places.to_numpy(float)) / grid.bins
    real = grid.points(study.found.places[study.found.places["pool"] == "real"])
    corners = np.vstack([errors[["x", "y"]], errors[["x", "y"]] + 1 / grid.bins, real])

    wide, across = len(shown) > 2, min(len(shown), _ACROSS)
    each = ((WIDE if wide else NARROW) - EDGE) / max(across, 2)
    scales = [Scale.over(axis, values, each - 0.6) for axis, values in zip((x, y), corners.T, strict=True)]
    side = each - scales[1].room - scales[0].overhang
    step = 2 * LINE + 0.04 + side + BELOW_AXIS + 0.04
    key = {words: swatch(colour) for words, colour in _SHADES.items()}
    key |= {"real dataset": _REAL} if len(real) else {}
    key |= {"failed": _FAILED} if shown.hasnans else {}
    sheet = Sheet(wide, EDGE + step * math.ceil(len(shown) / across), key)
    for place, (learner, label) in enumerate(shortened(list(shown.index), side + 0.1).items()):
        left = (sheet.width - across * each) / 2 + place % across * each + scales[1].room
        top, mean = EDGE + place // across * step, shown[learner]
        sheet.write(left + side / 2, top + LINE / 2, label, "center")
        summary = "no mean" if pd.isna(mean) else f"mean {number(mean, 'z.3f')}"
        sheet.write(left + side / 2, top + 1.5 * LINE, summary, "center", color=GREY)
        top += 2 * LINE + 0.04
        panel = sheet.panel(left, top, left + side, top + side, *scales)
        _squares(panel, errors[errors["learner"] == learner], 1 / grid.bins)
        panel.plot(*real.T, **_REAL)
    caption = (
        f"Each learner's excess error on the {counted(errors['dataset'].nunique(), 'generated dataset')}, in "
        f"the bins that they were made for. {EXCESS}"
    )
    caption += f" A square is the mean along {behind[0]}." if behind else ""
    caption += f" Shown: {len(shown)} of the {len(means):,} learners." * (len(shown) < len(means))
    return Drawing("The distance from the best possible error", caption, sheet)


def _squares(panel: Axes, errors: pd.DataFrame, size: float) -> None:
    squares = errors.groupby(["x", "y"])["excess"].mean(skipna=False).reset_index()
    known, failed = squares.dropna(), squares[squares["excess"].isna()]
    shades = np.array(list(_SHADES.values()))[np.digitize(known["excess"], _LIMITS)].tolist()
    panel.bar(known["x"], size, size, known["y"], align="edge", color=shades, edgecolor=GREY, linewidth=0.3)
    panel.plot(failed["x"] + size / 2, failed["y"] + size / 2, **_FAILED)
