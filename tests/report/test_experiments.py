"""The experiments section as an author controls, pastes and compiles it."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from made_up import made_up, report, with_curves
from papers import body, figures_in, imported, paper, sheet, squeezed

from benchmap.config.labels import check_report
from benchmap.config.report import Report
from benchmap.errors import UserError
from benchmap.report.document.inline import code
from benchmap.report.facts.labels import labelled
from benchmap.report.figures import gallery
from benchmap.report.render.html.page import page
from benchmap.report.render.latex.inline import tex
from benchmap.report.sections.context import Context
from benchmap.runner.settings import prepare


def showing(found, settings, learners=(), **keys):
    """The study with these keys under `report`, and these changes to its first learners."""
    own = settings.config.learners
    changed = [each.model_copy(update=update) for each, update in zip(own, learners, strict=False)]
    config = settings.config.model_copy(
        update={"report": Report(**keys), "learners": changed + own[len(changed) :]}
    )
    return labelled(found, settings.model_copy(update={"config": config}))


def document(options, *lines, folders=("paper",)):
    preambles = "".join(rf"\input{{{folder}/preamble}}" for folder in folders)
    ending = rf"\bibliographystyle{{plain}}\bibliography{{{folders[-1]}/references}}\end{{document}}"
    return "\n".join(
        [rf"\documentclass[{options}]{{article}}{preambles}\begin{{document}}", *lines, ending]
    ).encode()


def within(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


@cache
def largest():
    """The most that the main table shows: 12 learners on 30 datasets."""
    names = [f"gradient_boosting_{letter}x" for letter in "abcdefghijkl"]
    scores = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 1, (30, 12)), columns=names)
    return imported(scores.assign(dataset=[f"breast_cancer_{row}_x" for row in range(30)]), names[0])


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"transpose": True}], ids=["upright", "transposed"])
def test_twelve_learners_on_thirty_datasets_are_one_float_with_every_score(latex, keys):
    files = paper(*showing(*largest(), **keys))
    assert files["tables/main.tex"].count(b"\\begin{table") == 1
    printed = latex(
        within("paper", files) | {"main.tex": document("twocolumn", r"\input{paper/experiments}")},
        allowing="scaled down" if keys else "contains only floats",
    )
    assert all(f"{score:.3f}" in printed for score in largest()[0].scores["score"])


@pytest.mark.parametrize(("datasets", "learners"), [(31, 2), (2, 13)])
def test_past_that_the_main_table_sums_up_and_the_appendix_has_the_scores(datasets, learners):
    scores = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 1, (datasets, learners))).add_prefix(
        "learner_"
    )
    files = paper(*imported(scores.assign(dataset=[f"set_{row}_x" for row in range(datasets)])))
    assert [row[0].replace("\\", "") for row in body(files, "main")] == list(
        sheet(files, "ranks_real")["learner"]
    )
    assert "tables/summary.tex" not in files and b"tables/scores_real" in files["appendix.tex"]


def test_each_table_and_figure_is_in_the_section_or_in_the_appendix_and_only_the_sections_are_referred_to():
    found, settings = with_curves(*made_up())
    names = ["critical_difference", "leaderboard", "budget", "sweep_noise", "time"]
    files = paper(found, settings, *(gallery.Figure(name, "", "", False, b"", "") for name in names))
    section, appendix = (
        re.findall(r"\\input\{\\benchmapHome (\w+/\w+)\}", files[f"{name}.tex"].decode())
        for name in ("experiments", "appendix")
    )
    assert sorted(section + appendix) == sorted(path[:-4] for path in files if re.match(r".*/.*\.tex", path))
    assert section == [
        *("tables/main", "tables/summary", "figures/critical_difference", "tables/metrics"),
        *("figures/budget", "figures/sweep_noise", "tables/components"),
    ]
    referred = re.findall(r"\\ref\{benchmap-...-(\w+)\}", files["experiments.tex"].decode())
    assert referred == [path.partition("/")[2] for path in section]


def test_the_author_orders_transposes_and_rounds_the_main_table():
    found, settings = made_up()
    means = found.compared.means.query("pool == 'real'").set_index(["dataset", "learner"])
    keys = {"order": ["learner_2", "dataset_7", "dataset_3"], "digits": 2}
    upright = body(paper(*showing(found, settings, **keys)), "main")
    wanted = means.loc["dataset_7", "learner_2"]
    assert [row[0] for row in upright[:3]] == [rf"dataset\_{number}" for number in (7, 3, 1)]
    assert figures_in(upright[0][1]) == [round(wanted.score, 2), round(wanted.sd, 2)]
    plain = body(paper(*showing(found, settings, **keys, deviations=False)), "main")
    assert figures_in(plain[0][1]) == [round(wanted.score, 2)]
    turned = body(paper(*showing(found, settings, **keys, transpose=True)), "main")
    assert [row[0] for row in turned] == [rf"learner\_{number}" for number in (2, 1, 3)]
    assert [row[1:-1] for row in turned] == [[row[place] for row in plain[:-1]] for place in (1, 2, 3)]


def test_a_metric_that_the_author_leaves_out_is_named_and_stays_in_the_appendix():
    files = paper(*showing(*with_curves(*made_up()), metrics=[]))
    assert b"tables/metrics" in files["appendix.tex"] and b"metrics}" not in files["experiments.tex"]
    assert b"The appendix also reports Matthews correlation." in files["experiments.tex"]


@pytest.mark.slow
def test_labels_stand_for_the_names_everywhere_and_change_no_number(latex, monkeypatch):
    found, settings = with_curves(*made_up())
    changes = [{"label": "Ours", "latex": r"\textsc{Best\,1}"}, {"label": "R&D 50%"}]
    shown = showing(found, settings, changes, labels={"learner_3": "learner 1"})
    monkeypatch.setattr(gallery, "FIGURES", {"critical_difference": gallery.FIGURES["critical_difference"]})
    figures = gallery.figures(Context(*shown))
    files, html = paper(*shown, *figures.values()), page(report(*shown, *figures.values()))
    # An ablation's changes quote the config, and so keep its names.
    printed = re.sub(r"learner_1\.params", "", squeezed(latex(files)))
    assert "learner_" not in printed and "R&D50%" in printed and "[U+" not in printed
    assert rb"{\textsc{Best\,1}}" in files["tables/main.tex"] and b"Ours" not in files["experiments.tex"]
    assert "Ours and its rivals" in html and ">Ours<" in figures["critical_difference"].svg
    assert not re.search("[\u2062\u2063]", html + "".join(each.svg for each in figures.values()))
    before = sheet(paper(found, settings), "summary")
    renamed = before.replace({"learner_1": "Ours", "learner_2": "R&D 50%", "learner_3": "learner 1"})
    pd.testing.assert_frame_equal(sheet(files, "summary"), renamed)


def test_labels_reach_an_ablations_tied_leaders_and_its_verdicts():
    found, settings = made_up()
    summary = found.ablated.summary.assign(leader="learner_1 = learner_2")
    swapped = {"learner_1": "learner_3", "learner_3": "learner_1"}
    ablated = showing(
        replace(found, ablated=replace(found.ablated, summary=summary)), settings, labels=swapped
    )[0].ablated
    assert set(ablated.summary["leader"]) == {"learner_3 = learner_2"}
    assert set(found.ablated.verdicts["before"]) == {"learner_1 is better"}
    assert set(ablated.verdicts["before"]) == {"learner_3 is better"}


def test_labels_and_report_keys_reach_no_stage_but_the_report(study):
    def settings(report, **shown):
        mine = {"name": "mine", "estimator": "knn", **shown}
        learners = [mine, {"name": "bagging", "members": ["mine"]}]
        study.configure(
            datasets={"bundled": "iris"}, learners=learners, select={"champion": "mine"}, report=report
        )
        return prepare(study.config).settings

    before, after = settings({}), settings({"digits": 2}, label="Ours", latex=r"\textsc{Ours}")
    assert {stage for stage in before if before[stage] != after[stage]} == {"report", "reruns"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"learners": [{"name": "knn", "label": "lda"}, "lda"]}, "two learners would be shown as `lda`"),
        ({"learners": [{"name": "knn", "latex": r"\textsc{k"}]}, r"learners\[1\].latex: its braces"),
        ({"learners": [{"name": "knn", "latex": "\textsc{k}"}]}, "in single quotes"),
        ({"learners": [{"name": "knn", "latex": "k 50%"}]}, "a bare `%`"),
        ({"report": {"name": "study2"}}, "report.name: write up to 30 letters"),
        ({"report": {"metrics": ["mcc"]}}, "report.metrics: `mcc` is not scored"),
        ({"report": {"order": ["kmn"]}}, "report.order: the study has no `kmn`. Did you mean `knn`"),
        ({"report": {"labels": {"iris": "Iris"}}}, "report.labels: the study has no `iris`"),
    ],
)
def test_a_slip_in_the_keys_is_named(study, keys, words):
    study.configure(**{"datasets": {"bundled": "iris"}, "learners": ["knn"]} | keys)
    with pytest.raises(UserError, match=words):
        check_report(prepare(study.config).settings["report"].config, datasets=["iris"])


@pytest.mark.slow
def test_two_studies_go_into_one_paper_if_one_has_a_name(latex):
    first, other = paper(*made_up()), made_up(awkward=True, table=True)
    lines = [rf"\input{{{folder}/{part}}}" for part in ("experiments", "appendix") for folder in "ab"]
    lines.append(r"Sizes: \benchmapGeneratedDatasets{} and \benchmapGeneratedDatasetsInSecond.")
    lines.append(r"See \ref{benchmap-tab-main} and \ref{benchmap-second-tab-main}.")
    both = within("a", first) | {"main.tex": document("twocolumn", *lines, folders="ab")}
    printed = latex(both | within("b", paper(*showing(*other, name="second"))))
    assert "Sizes:3and0.See1and3." in squeezed(printed)
    with pytest.raises(AssertionError, match="Two studies have the same"):
        latex(both | within("b", paper(*other)))


@pytest.mark.slow
def test_pasted_text_compiles_until_the_results_change(latex):
    found, settings = made_up()
    files = paper(found, settings)
    main = {"main.tex": document("", files["experiments.tex"].decode())}
    slower = replace(found, timings=found.timings.assign(fit_seconds=9.0))
    assert "Limitations" in latex(within("paper", paper(slower, settings)) | main)
    with pytest.raises(AssertionError, match="written for other results"):
        latex(within("paper", paper(*made_up(awkward=True))) | main)


@pytest.mark.slow
def test_the_section_of_a_large_published_table_takes_five_pages_at_most(latex, reference):
    found, settings = imported(pd.read_csv(reference / "published/talent_classification.csv"))
    figures = gallery.figures(Context(found, settings)).values()
    files = within("paper", paper(found, settings, *figures))
    for options in ("", "twocolumn"):
        printed = latex(files | {"main.tex": document(options, r"\input{paper/experiments}")})
        assert "168 real datasets" in printed and printed.count("\f") <= 5


def test_code_prints_its_signs_in_the_default_font_without_a_warning(latex):
    written = r"a<b|c>{d}\e"
    source = rf"\documentclass{{article}}\begin{{document}}{tex(code(written))}\end{{document}}"
    assert written in latex({"main.tex": source.encode()}, references=False)


def test_a_metric_with_several_meanings_is_defined_where_it_is_first_used():
    found, settings = with_curves(*made_up())
    evaluate = settings.config.evaluate.model_copy(update={"metric": "gmean", "metrics": ["mcc", "roc_auc"]})
    config = settings.config.model_copy(update={"evaluate": evaluate})
    files = paper(found, settings.model_copy(update={"config": config}))
    set_up, _, results = files["experiments.tex"].decode().partition(r"\subsection{Results}")
    assert "geometric mean of the classes" in set_up and "geometric mean" not in results
    assert "each class against the rest" in results and "calibration error" not in set_up + results
