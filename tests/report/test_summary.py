"""What a run prints at its end."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from made_up import made_up
from papers import analysed

from benchmap.notes import Kind
from benchmap.reference.rerun import side_by_side
from benchmap.report.render import text
from benchmap.report.sections.context import Context
from benchmap.report.sections.summary import summary


def printed(found, settings):
    return text.summary(summary(Context(found, settings)))


def test_it_has_the_verdict_the_ranking_the_warnings_and_where_to_look():
    found, settings = made_up()
    said = printed(found, settings)
    assert (
        f"learner_1 beats every rival (one-sided p = {found.selected.audit['p_claim'].iloc[0]:.3g})" in said
    )
    for row in found.compared.ranks.query("pool == 'real'").itertuples():
        assert re.search(rf"\n  {row.learner} +{row.mean_rank:.2f} +{row.mean_score:.4f}", said)
    assert re.search(r"warnings.*\n  - learner_3 failed in 1 cell", said)
    assert "index.html" in said and "paper/experiments.tex" in said


@pytest.mark.parametrize("notes", [0, 3, 40])
def test_it_keeps_to_its_lines_and_counts_the_warnings_that_do_not_fit(notes):
    found, settings = made_up(awkward=True, table=True)
    names = {name: f"{name} {'long ' * 30}" for name in found.scores["learner"]}
    copies = [found.scores.assign(learner=found.scores["learner"].map(names) + end) for end in "abc"]
    found, settings = analysed(pd.concat(copies, ignore_index=True), champion=copies[0]["learner"].iloc[-1])
    table_notes = pd.DataFrame({"note": ["It has gaps. " * 30] * notes, "kind": Kind.GAPS})
    found = replace(found, table_notes=table_notes, paired=side_by_side(found.scores, found.scores, {}, 0.05))
    parts = summary(Context(found, settings))
    lines = text.summary(parts).splitlines()
    assert len(lines) <= 24 and max(len(line) for line in lines if not line.startswith("In ")) <= 100
    assert "(one-sided p = 1)" in " ".join(lines) and "(5 of 9 learners)" in " ".join(lines)
    assert any(re.match(rf"{len(parts.warnings)} warnings?, cut short", line) for line in lines) or not notes


def test_a_champion_that_ranks_low_keeps_its_row():
    cells = made_up(learners=8, table=True)[0].scores
    rows = printed(*analysed(cells, champion="learner_8")).partition("Ranking by")[2].splitlines()[2:7]
    assert [row.split()[0] for row in rows][-1] == "learner_8" and "better" in rows[0]


def test_one_learner_is_not_ranked():
    cells = made_up(table=True)[0].scores.query("learner == 'learner_1'")
    assert "needs two learners" in printed(*analysed(cells))
