"""Where in the complexity space each learner is ahead."""

import math
from typing import Any

import pandas as pd

from benchmap.compare.results import TIE
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import LINE, number, shortened, width, wrapped
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, NARROW, WIDE, Drawing, Scale, Sheet
from benchmap.report.figures.standing import among_best
from benchmap.report.figures.style import BLUE, RED, mark
from benchmap.report.sections import phrases

_MOST_PANELS, _HEIGHT = 6, 1.45
_MARKS = {
    "within the rule": mark("o", "#f0dc60", size=8),
    "ahead of the other learner": mark("o", BLUE, size=3),
    "not ahead": mark("x", RED, size=3.2),
}


def sweet_spots(study: Study, confirmed: bool) -> Drawing | None:
    """Draw the rules that are confirmed, or those that are not."""
    rules, places = study.found.selected.sweet_spots, study.found.selected.sweet_map
    wanted = rules["learner"].isin(places["learner"]) & (rules["confirmed"] == confirmed)
    drawable = {rule.learner: rule for rule in rules[wanted].itertuples()}
    if not drawable or not study.ranked:
        return None
    names = among_best(list(map(str, drawable)), study.audit.champion, _MOST_PANELS)
    across, wide = 2 if len(names) == 4 else min(3, len(names)), len(names) > 1
    each = ((WIDE if wide else NARROW) - EDGE) / across
    labels = shortened(rules["learner"], each - 0.15 - width("against "))
    titles = [_title(drawable[name], labels, each - 0.15) for name in names]
    above = max(map(len, titles)) * LINE + 0.06
    down = above + _HEIGHT + BELOW_AXIS + 0.1
    sheet = Sheet(wide, math.ceil(len(names) / across) * down - 0.06, _MARKS)
    for place, (name, title) in enumerate(zip(names, titles, strict=True)):
        left, top = EDGE + place % across * each, EDGE + place // across * down + above
        for line, text in enumerate(title):
            sheet.write(left + each / 2, top - (len(title) - line) * LINE, text, "center")
        _panel(sheet, left, top, left + each, places[places["learner"] == name])

    caption = (
        "Rules for where a learner is ahead of the best other one, each drawn on two complexity measures; a "
        "rule may use a third. The rules were fitted to these same scores, so the picture flatters them. The "
        "held-out gain does not: it is the mean lead, in cross-validation over the datasets, of picking by "
        "such a rule over always picking the best learner. "
        f"Wilcoxon–Holm and a permutation test confirm {'each' if confirmed else 'no'} rule shown."
    )
    caption = phrases.spaced(caption, *(phrases.spot_failures(drawable[name]) for name in names))
    if len(names) < len(drawable):
        also = "" if names == list(drawable)[: len(names)] else f", and that of {study.audit.champion}"
        caption += f" Of {len(drawable)} rules, these are the ones that gain most{also}."
    return Drawing("Sweet spots" if confirmed else "Rules that are not confirmed", caption, sheet)


def _title(rule: Any, labels: dict[str, str], room: float) -> list[str]:
    first, second = labels[rule.learner], f"against {labels[rule.otherwise]}"
    lines = [f"{first} {second}"] if width(f"{first} {second}") <= room else [first, second]
    for box in rule.rule.replace(", or ", ",\nor ").splitlines():
        for part in [box] if width(box) <= room else box.replace(" and ", "\nand ").splitlines():
            lines += wrapped(part, room)
    verdict = "confirmed" if rule.confirmed else "not confirmed"
    return [*lines, *wrapped(f"held-out gain {number(rule.gain, '+.2g')}", room), verdict]


def _panel(sheet: Sheet, left: float, top: float, right: float, places: pd.DataFrame) -> None:
    y = Scale.over(places["y_measure"].iloc[0], places["y"], _HEIGHT)
    x = Scale.over(places["x_measure"].iloc[0], places["x"], right - left - y.room - 0.25)
    panel = sheet.panel(left + y.room, top, right - x.overhang - EDGE, top + _HEIGHT, x, y)
    ahead = places["lead"] > TIE
    for (words, style), rows in zip(
        _MARKS.items(), [places["inside"].astype(bool), ahead, ~ahead], strict=True
    ):
        panel.plot(places.loc[rows, "x"], places.loc[rows, "y"], label=words, clip_on=False, **style)
