import base64
import json
import re
import zlib
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from made_up import made_up, report
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from benchmap.compare.pools import compare_pools
from benchmap.report.document.blocks import Paragraph
from benchmap.report.document.inline import PAGE, Styled, joined
from benchmap.report.document.names import marked
from benchmap.report.facts.labels import labelled
from benchmap.report.render import text as as_text
from benchmap.report.render.html import copies
from benchmap.report.render.html.page import page
from benchmap.report.sections import duel
from benchmap.report.sections.context import Context
from benchmap.report.sections.scatter import STEPS, scatter
from benchmap.report.sections.summary import summary
from benchmap.select.stage import select_from_cells


def words(html):
    return unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", "", html, flags=re.DOTALL))


def unpacked(html):
    return json.loads(zlib.decompress(base64.b64decode(re.search('id="packed">(.*?)<', html)[1])))


def spelt(piece):
    if isinstance(piece, Styled):
        return joined(piece.inner, PAGE, spelt)
    return getattr(piece, "text", piece)


def test_a_study_with_no_datasets_has_no_stages():
    found, settings = made_up(awkward=True, table=True)
    cells, options = found.scores[:0], settings.select.model_copy(update={"champion": None})
    compared = compare_pools(cells, None, settings.compare, None, 0)
    selected = select_from_cells(cells, cells, None, None, None, options, 0.05, 0)
    found = replace(found, scores=cells, compared=compared, selected=selected, regret=None, ablated=None)
    assert re.findall('<section id="(.*?)"', page(report(found, settings))) == ["findings", "warnings"]


def test_the_page_says_all_that_the_summary_says_and_the_same_each_time():
    found, settings = made_up(awkward=True)
    html = page(report(found, settings))
    assert html == page(report(found, settings)) and str(settings.outdir) not in html
    text, whole = words(html), report(found, settings)
    said = [
        joined(block.text, PAGE, spelt) for block in whole.blocks_in(PAGE) if isinstance(block, Paragraph)
    ]
    assert len(said) > 40 and [line for line in said if line not in text] == []
    assert [line for line in found.selected.audit["disclosure"] if line not in text] == []

    brief = summary(Context(found, settings))
    printed = [as_text.plain(line).replace("`", "") for line in [*brief.findings, *brief.warnings]]
    assert len(printed) > 4 and [line for line in printed if line not in text] == []
    rows = re.search('id="table-ranks_real".*?</table>', html, re.DOTALL)[0].split("<tr")[2:]
    for number, row in enumerate(rows):
        learner, rank, _, score, *_, p, verdict = map(words, re.findall("<t[hd].*?</t[hd]>", row))
        shown = [as_text.plain(column.cell(number)).strip() for column in brief.ranking.columns]
        assert shown == [learner, rank, score, p, verdict]

    opening = words(re.search('<section id="findings">.*?</section>', html, re.DOTALL)[0])
    claim, *_, subset = filter(str.strip, opening.strip().splitlines()[1:])
    audit = found.selected.audit.set_index("method").loc["sdsm"]
    assert f"beats every rival (one-sided p = {audit.p_full_pool:.3g}). That is the p-value to print" in claim
    assert f"Allowing for the choice, p = {audit.p_selective:.3g}" in subset and "p_naive" not in opening


def test_long_tables_are_cut_and_say_so_but_are_copied_whole(monkeypatch):
    found, settings = made_up(awkward=True, table=True)
    ranks = found.ablated.ranks.sample(1234, replace=True, random_state=0)
    ablated = replace(found.ablated, ranks=ranks.assign(learner=[f"l{number}" for number in range(1234)]))
    html = page(report(replace(found, ablated=ablated), settings))
    assert "first 200 of 1,234 rows" in html
    assert re.search('id="table-rank_changes".*?</table>', html, re.DOTALL)[0].count("<tr") == 201
    copied = unpacked(html)["copies"]["table-rank_changes"]
    assert all(re.findall(r"\bl(\d+)\b", text) == list(map(str, range(1234))) for text in copied.values())
    assert "$x^2$ (ablations/1/report/index.html)" in words(html)

    monkeypatch.setattr(copies, "MOST_ROWS", 1233)
    html = page(report(replace(found, ablated=ablated), settings))
    assert html.count("too long to copy") == 1 and 'data-copy="table-rank_changes"' not in html


def test_a_table_of_scores_is_copied_with_the_learners_that_the_page_leaves_out():
    found, settings = made_up(learners=10, real=3, generated=0)
    html, last = page(report(found, settings)), found.compared.ranks["learner"].iloc[-1]
    assert last not in re.search('id="table-scores_real".*?</table>', html, re.DOTALL)[0]
    latex, csv = unpacked(html)["copies"]["table-scores_real"].values()
    assert last.replace("_", r"\_") in latex and last in csv and "Click" not in latex


def test_copies_have_the_authors_latex_name_and_no_invisible_marks():
    found, settings = made_up()
    first, *others = settings.config.learners
    learners = [first.model_copy(update={"label": "Ours", "latex": r"\textsc{Ours}"}), *others]
    config = settings.config.model_copy(update={"learners": learners})
    data = unpacked(page(report(*labelled(found, settings.model_copy(update={"config": config})))))
    latex, csv = data["copies"]["table-ranks_real"].values()
    assert r"{\textsc{Ours}} & " in latex and "own LaTeX names" in latex and '\n"Ours",' in csv
    assert not set(marked("")) & set(json.dumps(data, ensure_ascii=False))


def test_of_too_many_learners_the_page_keeps_the_pairs_of_the_best_and_of_the_champion(monkeypatch):
    found, settings = made_up(learners=10, real=3, generated=0)
    monkeypatch.setattr(duel, "MOST_LEARNERS", 3)
    data = unpacked(page(report(found, settings)))["duel"]
    own = data["champion"]
    wanted = {(0, 1), (0, 2), (1, 2)} | {tuple(sorted([own, other])) for other in range(10) if other != own}
    assert sorted((pair["a"], pair["b"]) for pair in data["pairs"]) == sorted(wanted)


def test_the_scatter_plot_is_scikit_learns_principal_components():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 1e3, 1e-3])
    drawn = scatter(features, pd.Series(["a", "b", "b"] * 20), most=60, seed=0)
    pca = PCA(2)
    expected = pca.fit_transform(StandardScaler().fit_transform(features))
    for axis, values, share in zip(drawn["axes"], expected.T, pca.explained_variance_ratio_, strict=True):
        assert abs(np.corrcoef(axis["places"], values)[0, 1]) > 0.9999 and f"{share:.0%}" in axis["name"]
    assert [drawn["classes"][label] for label in drawn["labels"]] == ["a", "b", "b"] * 20


def test_a_sample_of_two_features_keeps_each_row_with_its_label():
    rows = np.arange(1000.0)
    features = pd.DataFrame({"u": rows, "v": np.where(rows % 10, -rows, np.nan)})
    drawn = scatter(features, pd.Series(np.where(rows < 500, "low", "high")), most=100, seed=0)
    u, count = drawn["axes"][0], len(drawn["labels"])
    assert 70 < count < 100 and drawn["caption"].startswith(f"A sample of {count} of the 1,000 rows")
    values = np.interp(u["places"], [0, STEPS], [float(u["low"]), float(u["high"])]).round()
    assert [drawn["classes"][label] for label in drawn["labels"]] == list(
        np.where(values < 500, "low", "high")
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "columns",
    [
        {"one": np.arange(40.0)},
        {"same": 1.0, "empty": np.nan, "huge": np.arange(40) * 1e306},
        {"same": np.ones(40), "too": 1.0, "again": 0.1},
        {"kind": pd.Categorical([None, *"abc"] * 10), "none": pd.Categorical([None] * 40)},
    ],
)
def test_odd_features_and_many_classes_can_be_drawn(columns):
    drawn = scatter(pd.DataFrame(columns), pd.Series(np.arange(40) % 20).astype(str), most=300, seed=0)
    assert all(len(a["places"]) == 40 and set(a["places"]) <= set(range(STEPS + 1)) for a in drawn["axes"])
    assert drawn["classes"][-1] == "6 other classes" and drawn["labels"].count(14) == 12
