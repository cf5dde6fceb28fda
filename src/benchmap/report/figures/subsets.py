"""SDSM's bound by level, and each subset's margin among those of random subsets."""

from typing import Any

import numpy as np
import pandas as pd

from benchmap.compare.results import TIE
from benchmap.errors import counted
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import LINE, widest
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, NARROW, Drawing, Scale, Sheet
from benchmap.report.figures.style import BLACK, BLUE, FAINT, GREY, RED, Style, mark, swatch
from benchmap.report.sections import phrases
from benchmap.rounding import p_value, percent
from benchmap.select.disclosure import UNITS, failures, no_win, risk_kind, rival_kind

_RISK: Style = mark("s", GREY, size=3) | {"linestyle": ":", "color": GREY}
_CHOSEN: Style = mark("o", RED, size=10) | {"mfc": "none", "mew": 1}
_AWARE, _BLIND = mark("D", RED), mark("o", BLUE, hollow=True, size=4.5)
_NEEDED: Style = {"color": BLACK, "lw": 0.7, "linestyle": "--"}
_BINS, _HISTOGRAM, _ROW = 30, 0.9, 0.16


def sdsm(study: Study) -> Drawing | None:
    levels, audit = study.found.selected.sdsm, study.audit
    if len(levels) < 2:
        return None
    sure, chosen = bool(levels["guaranteed"].all()), levels[levels["chosen"].astype(bool)].iloc[0]
    bound: Style = mark("o", BLUE, hollow=not sure) | {"linestyle": "-" if sure else "--", "color": BLUE}
    key = {
        "bound Ψ(i)" if sure else "Ψ(i), not guaranteed": bound,
        "empirical risk": _RISK,
        "chosen": _CHOSEN,
    }
    sheet, y = Sheet(False, 1.8 + BELOW_AXIS, key), Scale.over("Risk", [0, 1], 1.8)
    left, right, sizes = EDGE + y.room, NARROW - 2 * EDGE, levels["datasets"].astype(str).tolist()
    every = int(np.ceil((widest(sizes) + 0.04) * len(levels) / (right - left)))
    ticks = dict(list(zip(levels["level"], sizes, strict=True))[::-every])
    x = Scale("Datasets to choose from at level i", (0.5, len(levels) + 0.5), ticks)
    panel = sheet.panel(left, EDGE, right, 1.8, x, y)
    panel.plot(levels["level"], levels["empirical"], label="empirical", **_RISK)
    panel.plot(levels["level"], levels["bound"], label="bound", **bound)
    panel.plot(chosen["level"], chosen["bound"], label="chosen", clip_on=False, **_CHOSEN)

    caption = phrases.spaced(
        no_win(audit),
        f"Structural dataset minimisation for {audit.champion}. At each level, the empirical risk is the "
        f"share of its {counted(audit.rivals, risk_kind(audit))} that the best "
        f"subset found leaves unbeaten.",
        phrases.passed_over_levels(study),
        "The subset is chosen at the level of least bound, which has "
        f"{counted(chosen['datasets'], 'dataset')} to choose from.",
        phrases.bound_terms(study),
        audit.disclosure.removeprefix(no_win(audit)).lstrip(),
    )
    return Drawing("The SDSM bound by level", caption, sheet)


def audit(study: Study) -> Drawing | None:
    """Draw a histogram for each size of subset, and below it a row for each subset of that size."""
    audits, random = study.found.selected.audit, study.found.selected.random_subsets
    varied = {
        size: drawn for size, drawn in random.groupby("datasets") if np.ptp(drawn["margin"].to_numpy()) > TIE
    }
    audits = audits[audits["datasets"].isin(list(varied))]
    if audits.empty:
        return None
    rows: list[Any] = list(audits.itertuples())
    first, aware = rows[0], (audits["method"] != "representative").any()
    key = {"random subsets": swatch(FAINT), "needed to win": _NEEDED}
    key |= {"score-aware": _AWARE} if aware else {}
    key |= {"favours nobody": _BLIND} if "representative" in set(audits["method"]) else {}
    sheet = Sheet(False, len(varied) * (_HISTOGRAM + BELOW_AXIS + 0.1) + len(rows) * _ROW, key)
    left, right, top = EDGE + widest(phrases.SUBSETS.values()) + 0.06, NARROW - EDGE - 0.47, EDGE
    values = [*audits["margin"], first.needed, *pd.concat(varied.values())["margin"]]
    for size, drawn in varied.items():
        own = [row for row in rows if row.datasets == size]
        x = Scale.over(
            f"Margin in {UNITS[first.scale]}, on {counted(own[0].datasets, 'dataset')}", values, right - left
        )
        top = _among_random(sheet, (left, top, right), x, drawn, own)
    return Drawing("The subsets among random ones", _caption(study, rows, bool(aware)), sheet)


def _among_random(
    sheet: Sheet, corner: tuple[float, float, float], x: Scale, drawn: pd.DataFrame, rows: list[Any]
) -> float:
    """Draw one panel, whose y values are inches, and return where the next may begin."""
    (left, top, right), depth = corner, len(rows) * _ROW + 0.04
    floor = top + _HISTOGRAM
    panel = sheet.panel(left, top, right, floor + depth, x, Scale("", (-depth, _HISTOGRAM), {}))
    panel.spines["left"].set_visible(False)
    counts, edges = np.histogram(drawn["margin"], _BINS, weights=drawn["subsets"])
    panel.stairs(counts / counts.max() * (_HISTOGRAM - 0.05), edges, fill=True, color=FAINT, lw=0)
    panel.axvline(rows[0].needed, **_NEEDED)
    for line, words in enumerate(["random", "below"]):
        sheet.write(NARROW - EDGE, floor + (line - 1.5) * LINE, words, "right", color=GREY)
    for line, row in enumerate(rows):
        y = (line + 0.7) * _ROW
        panel.axhline(-y, color=FAINT, lw=0.4)
        panel.plot(row.margin, -y, label=row.method, **_BLIND if row.method == "representative" else _AWARE)
        sheet.write(left - 0.05, floor + y, phrases.SUBSETS[row.method], "right")
        sheet.write(NARROW - EDGE, floor + y, percent(row.random_below), "right")
    return floor + depth + BELOW_AXIS + 0.06


def _caption(study: Study, rows: list[Any], aware: bool) -> str:
    first, random, alpha = rows[0], study.found.selected.random_subsets, study.alpha
    count = random.loc[random["datasets"] == first.datasets, "subsets"].sum()
    text = (
        f"The margin of {first.champion} over its strongest {rival_kind(first)} on each subset, and on "
        f"{count:,} random subsets of the same size from {phrases.main_datasets(study)}. On the right is "
        "the share of those with a smaller margin."
    )
    if aware:
        text += " Score-aware subsets may flatter it, as they could be chosen after the scores were known."
    tests = "; ".join(
        f"{phrases.SUBSETS[row.method]} {p_value(row.p_selective, alpha)} ({p_value(row.p_naive, alpha)})"
        for row in rows
    )
    text += (
        f" One-sided p that it beats every {rival_kind(first)}, allowing for the choice (and ignoring it): "
        f"{tests}. On all the datasets, p is {p_value(first.p_full_pool, alpha)}."
    )
    return phrases.spaced(text, phrases.unnamed_champion(first), failures(first))
