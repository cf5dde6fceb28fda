"""The posterior of the Bayesian signed-rank test: the champion against its best-ranked rival."""

import numpy as np
import pandas as pd

from benchmap.compare.bayes import OUTCOMES, posterior
from benchmap.compare.results import Results
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import LINE, shortened
from benchmap.report.figures.sheet import EDGE, NARROW, Drawing, Sheet
from benchmap.report.figures.style import BLACK, RED, swatch
from benchmap.report.sections import phrases

_STEPS, _SIDE, _TOP = 36, 2.7, 0.33
_SHADES = {0.5: "#08416b", 0.9: "#2f8ac4", 0.99: "#94c8e8", 1.0: "#d9ebf7"}
_BASE = _TOP + _SIDE * np.sqrt(3) / 2
CORNERS = np.array([[(NARROW - _SIDE) / 2, _BASE], [NARROW / 2, _TOP], [(NARROW + _SIDE) / 2, _BASE]])
"""At these corners the champion is better, the two are equivalent, and the rival is better."""


def simplex(study: Study) -> Drawing | None:
    if not study.ranked:
        return None
    champion, rival = study.audit.champion, study.main.best_rival
    table = study.main.own(study.found.compared.bayes)
    rows = table[table["headline"].astype(bool) & table[["a", "b"]].isin([champion, rival]).all(axis=1)]
    if rows.empty:
        return None
    row, results = rows.iloc[0], Results.from_cells(study.found.scores, None, study.main.name)
    if not np.isclose(row[OUTCOMES].to_numpy(float).sum(), 1):
        return None  # Failures leave the probabilities open, so no one posterior has them.
    way = 1 if row["a"] == champion else -1
    draws = posterior(results.differences(rows)[0], row["rope"], study.settings.config.seed)[:, ::way]
    better, same, worse = (f"{share:.2f}" for share in row[OUTCOMES].to_numpy(float)[::way])

    key = {f"{share:.0%}" if share < 1 else "all draws": swatch(shade) for share, shade in _SHADES.items()}
    sheet, labels = Sheet(False, _BASE + 2 * LINE + 0.1, key), shortened([champion, rival], 1.5)
    for shade, cells in _regions(draws).items():
        sheet.fill(np.array(cells) @ CORNERS, shade, edgecolor=shade, lw=0.3, label="draws")
    sheet.paper.plot(*CORNERS[[0, 1, 2, 0]].T, color=BLACK, lw=0.5)
    for middle in (CORNERS + np.roll(CORNERS, 1, axis=0)) / 2:
        sheet.paper.plot(*np.array([middle, CORNERS.mean(axis=0)]).T, color=RED, lw=0.7)
    for x, y, align, lines in (
        (EDGE, _BASE + 0.12, "left", [labels[champion], f"is better: {better}"]),
        (NARROW / 2, EDGE + 0.06, "center", ["practically", f"equivalent: {same}"]),
        (NARROW - EDGE, _BASE + 0.12, "right", [labels[rival], f"is better: {worse}"]),
    ):
        for line, text in enumerate(lines):
            sheet.write(x, y + line * LINE, text, align)
    caption = (
        f"Bayesian signed-rank test of {champion} against its best-ranked rival, {rival}, on "
        f"{phrases.main_datasets(study)}. The shades, from the darkest, cover the densest 50%, 90%, 99% and "
        f"all of the {len(draws):,} posterior draws. The share of draws in each corner's region is the "
        f"probability that this outcome is the likeliest on a new dataset: {better} that {champion} is "
        f"better, {same} that the two are within {row['rope']:g}, and {worse} that {rival} is better."
    )
    if row["failed_a"] or row["failed_b"]:
        own, other = [row["failed_a"], row["failed_b"]][::way]
        caption += f" Left out are the datasets on which {champion} failed ({own}) or {rival} did ({other})."
    if not study.audit.champion_named:
        caption += f" {champion} was taken for its mean rank, and the test does not allow for that choice."
    return Drawing("Bayesian comparison", caption, sheet)


def _regions(draws: np.ndarray) -> dict[str, list[np.ndarray]]:
    """Return small triangles by shade. They count every draw, whereas points would hide each other."""
    # The draws move off the grid's lines, so that each falls in exactly one triangle.
    nudged = draws * (1 - 7e-9) + np.array([1e-9, 2e-9, 4e-9])
    counts = pd.DataFrame((nudged * _STEPS).astype(int)).value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")
    levels = np.searchsorted(list(_SHADES), (counts.cumsum() - counts) / len(draws), side="right")
    regions: dict[str, list[np.ndarray]] = {}
    for floor, level in list(zip(counts.index, levels, strict=True))[::-1]:
        upward = sum(floor) == _STEPS - 1
        corners = (np.array(floor) + (np.eye(3) if upward else 1 - np.eye(3))) / _STEPS
        regions.setdefault(list(_SHADES.values())[level], []).append(corners)
    return regions
