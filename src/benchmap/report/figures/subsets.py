"""SDSM's bound by level, and each subset's margin among those of random subsets."""

from typing import Any

import numpy as np
import pandas as pd

from benchmap.compare.results import TIE
from benchmap.config.settings import ReportSettings
from benchmap.errors import counted
from benchmap.report import selection
from benchmap.report.figures.lettering import LINE, widest
from benchmap.report.figures.sheet import (
    BELOW_AXIS,
    BLACK,
    BLUE,
    EDGE,
    FAINT,
    GREY,
    NARROW,
    RED,
    Drawing,
    Scale,
    Sheet,
    Style,
    mark,
    swatch,
)
from benchmap.report.findings import Findings
from benchmap.report.prose import pool_of
from benchmap.rounding import p_value, percent
from benchmap.select.disclosure import failures, no_win, rival_kind

_METHODS = {
    "sdsm": "SDSM",
    "edm": "EDM",
    "split": "split",
    "representative": "representative",
    "given": "given",
}
_RISK: Style = mark("s", GREY, size=3) | {"linestyle": ":", "color": GREY}
_CHOSEN: Style = mark("o", RED, size=10) | {"mfc": "none", "mew": 1}
_AWARE, _BLIND = mark("D", RED), mark("o", BLUE, hollow=True, size=4.5)
_NEEDED: Style = {"color": BLACK, "lw": 0.7, "linestyle": "--"}
_BINS, _HISTOGRAM, _ROW = 30, 0.9, 0.16


def sdsm(found: Findings, settings: ReportSettings) -> Drawing | None:
    levels = found.selected.sdsm
    if len(levels) < 2:
        return None
    audit = selection.audits(found.selected)["sdsm"]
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

    caption = (
        f"Structural dataset minimisation for {audit.champion}. At each level, the empirical risk is the "
        f"share of its {counted(audit.rivals, 'sampled rival' if audit.sampled else 'rival')} that the best "
        "subset found leaves unbeaten. The bound is on the chance that a new rival is unbeaten there, and "
        f"says nothing of new datasets. It is least at level {chosen['level']}, whose subset is chosen. "
    )
    if passed_over := selection.passed_over_levels(levels, audit):
        caption += f"{passed_over} "
    if not sure:
        ties = settings.select.capacity == "ties"
        reason = "the capacity counts ties" if ties else "the rivals are not random draws"
        caption += f"The bound is not guaranteed, since {reason}. "
    lost = no_win(audit)
    caption = f"{lost} {caption}{str(audit.disclosure).removeprefix(lost).lstrip()}".lstrip()
    return Drawing("The SDSM bound by level", caption, sheet)


def audit(found: Findings, settings: ReportSettings) -> Drawing | None:
    """A histogram for each size of subset, and below it a row for each subset of that size."""
    audits, random = found.selected.audit, found.selected.random_subsets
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
    left, right, top = EDGE + widest(_METHODS.values()) + 0.06, NARROW - EDGE - 0.47, EDGE
    values = [*audits["margin"], first.needed, *pd.concat(varied.values())["margin"]]
    for size, drawn in varied.items():
        own = [row for row in rows if row.datasets == size]
        x = Scale.over(
            f"Margin in {first.scale}, on {counted(own[0].datasets, 'dataset')}", values, right - left
        )
        top = _among_random(sheet, (left, top, right), x, drawn, own)
    return Drawing(
        "The subsets among random ones", _caption(rows, random, bool(aware), settings.compare.alpha), sheet
    )


def _among_random(
    sheet: Sheet, corner: tuple[float, float, float], x: Scale, drawn: pd.DataFrame, rows: list[Any]
) -> float:
    """Returns where the next panel may begin. The panel's heights are in inches."""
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
        sheet.write(left - 0.05, floor + y, _METHODS[row.method], "right")
        sheet.write(NARROW - EDGE, floor + y, percent(row.random_below), "right")
    return floor + depth + BELOW_AXIS + 0.06


def _caption(rows: list[Any], random: pd.DataFrame, aware: bool, alpha: float) -> str:
    first = rows[0]
    count = random.loc[random["datasets"] == first.datasets, "subsets"].sum()
    text = (
        f"The margin of {first.champion} over its strongest {rival_kind(first)} on each subset, and on "
        f"{count:,} random subsets of the same size from {pool_of(first)}. On the right is the share of "
        "those with a smaller margin."
    )
    if aware:
        text += " Score-aware subsets may flatter it, as they could be chosen after the scores were known."
    tests = "; ".join(
        f"{_METHODS[row.method]} {p_value(row.p_selective, alpha)} ({p_value(row.p_naive, alpha)})"
        for row in rows
    )
    text += (
        f" One-sided p that it beats every {rival_kind(first)}, allowing for the choice (and ignoring it): "
        f"{tests}. On all the datasets, p is {p_value(first.p_full_pool, alpha)}."
    )
    if not first.champion_named:
        text += f" {first.champion} was itself taken for its mean rank, so these p-values are doubled."
    return f"{text} {failures(first)}".rstrip()
