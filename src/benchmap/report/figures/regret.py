"""Each online policy's regret, dataset by dataset."""

from typing import Any

from benchmap.errors import counted
from benchmap.report.facts.study import Study
from benchmap.report.figures.lettering import LINE, widest
from benchmap.report.figures.sheet import BELOW_AXIS, EDGE, WIDE, Drawing, Scale, Sheet
from benchmap.report.figures.style import BLACK, BLUE, GREY, RED, Style, swatch
from benchmap.report.sections import phrases

# The text quotes these policies whatever the outcome, since the best of many may be lucky.
_QUOTED: dict[str, Style] = {
    "uniform": {"color": BLACK, "linestyle": ":", "lw": 1.2},
    "follow_the_leader": {"color": RED, "linestyle": "--", "lw": 1.2},
    "hedge": {"color": BLUE, "lw": 1.4},
}
_OTHER: Style = {"color": GREY, "lw": 0.4}
_FEEDBACK = {"full": "Seeing all scores", "bandit": "Seeing only the pick's score"}
_BAND, _TOP = "#d9ebf7", 0.2


def regret(study: Study) -> Drawing | None:
    table, curves = study.found.regret, study.found.curves
    if table is None or curves is None or table.empty:
        return None
    first: Any = next(table.itertuples())
    if first.learners < 2 or first.datasets < 2 or first.gain_unit == 0:
        return None
    by_policy, hedge = dict(list(curves.groupby("policy"))), curves[curves["policy"] == "hedge"]
    groups = {
        kind: table.loc[(table["feedback"] == kind) | (table["policy"] == "uniform"), "policy"].tolist()
        for kind in _FEEDBACK
    }
    bottom = _TOP + max(2.2, (max(map(len, groups.values())) + 1) * LINE)
    key = _QUOTED | {"hedge, 5% to 95% of orders": swatch(_BAND), "other policies": _OTHER}
    sheet = Sheet(True, bottom + BELOW_AXIS, key)
    band = hedge["regret_best_low"], hedge["regret_best_high"]
    y = Scale.over("Total regret", [0, *curves["regret_best"], *band[0], *band[1]], bottom - _TOP)
    beside = {kind: widest(policies) + 0.3 for kind, policies in groups.items()}
    across, left = (WIDE - EDGE - sum(beside.values())) / 2 - y.room, EDGE + y.room
    rounds = Scale.over("", [0, first.datasets], across, whole=True).ticks
    x = Scale(
        "Datasets seen",
        (0, first.datasets),
        {at: text for at, text in rounds.items() if 0 <= at <= first.datasets},
    )
    for kind, policies in groups.items():
        panel = sheet.panel(left, _TOP, left + across, bottom, x, y)
        sheet.write(left + across / 2, _TOP - 0.1, _FEEDBACK[kind], "center")
        if "hedge" in policies:
            panel.fill_between([0, *hedge["round"]], [0, *band[0]], [0, *band[1]], color=_BAND, lw=0)
        styles = {policy: _QUOTED.get(policy, _OTHER) for policy in policies}
        for policy in sorted(policies, key=_QUOTED.__contains__):
            curve = by_policy[policy]
            panel.plot([0, *curve["round"]], [0, *curve["regret_best"]], label=policy, **styles[policy])
        ends = [by_policy[policy]["regret_best"].iloc[-1] for policy in policies]
        sheet.label_beside(panel, ends, policies, [style["color"] for style in styles.values()], 0.23)
        left += across + beside[kind] + y.room

    datasets = phrases.datasets_of(study.pools[first.pool].called, first.datasets)
    caption = (
        f"The total score lost to {first.learner}, which has the best mean score in hindsight, by policies "
        f"that choose among {first.learners:,} learners as {datasets} arrive. Curves are means over "
        f"{counted(first.orders, 'random order')}, in the metric's units; lower is better. Uniform is a "
        f"blind pick. {phrases.LUCKY_POLICY}"
    )
    return Drawing("Regret", phrases.spaced(caption, phrases.stand_in(first)), sheet)
