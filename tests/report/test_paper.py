import csv
import io
import re
from dataclasses import replace
from functools import cache

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from made_up import AWKWARD, made_up, with_curves
from papers import analysed, as_read, body, defined, figures_in, imported, paper, sheet, squeezed
from studies import ROOT, blobs

from benchmap import outputs
from benchmap.compare.occam import occam
from benchmap.config.report import Report
from benchmap.datasets.collect import collect
from benchmap.evaluate.methods import summarise
from benchmap.learners.registry import ALL
from benchmap.notes import Kind
from benchmap.ordering.machine import Ordered
from benchmap.reference.rerun import side_by_side
from benchmap.report.document.blocks import Column, Figure, Table, Words
from benchmap.report.figures import gallery
from benchmap.report.render.latex.inline import tex
from benchmap.report.render.latex.layout import table_floats
from benchmap.report.sections import methods, numbers
from benchmap.report.sections.context import Context
from benchmap.report.written import PAPER_FILES
from benchmap.runner.settings import prepare
from benchmap.select.stage import select_from_cells

NAMES = [
    *AWKWARD,
    *("[a]", "*b", 'a\\b~^"--', "{#|}''``,,", "@SUM(A1)", "-2+3", "007", "NA"),
    *("αβγ Σλ", "随机森林", "Łódź ęçñ", "W" * 70, "HistGradientBoostingClassifierWithEarlyStopping"),
]


def picture(name, inches):
    figure, saved = matplotlib.figure.Figure(figsize=inches), io.BytesIO()
    figure.savefig(saved, format="pdf")
    caption = f"Ψ(i) ≤ -0.5 for {AWKWARD[0]}. " * 20
    return Figure(name, "A [b] & c", caption, inches[0] > 4, saved.getvalue(), "")


@cache
def small():
    """With every optional table."""
    found, settings = made_up(awkward=True)
    models = found.scores.assign(
        family="sklearn.tree.DecisionTreeClassifier",
        size=found.scores["learner"].str.len(),
        training_error=0.0,
        test_error=1 - found.scores["score"],
    )
    bounds = pd.DataFrame(
        {"dataset": list("abcd"), "learner": AWKWARD[0], "status": ["ok"] * 3 + ["timeout"], "splits": 10}
    ).assign(
        gap=[0.01, 0.02, 0.3, None],
        gap_se=0.01,
        bound=[1, 0.4201, 0.2, None],
        vacuous=[True, False, False, None],
        estimated=[True, True, True, None],
    )
    rivals = {"lead": 0.03, "lead_low": -0.001, "lead_high": 0.061, "p": 0.050004}
    ordered = Ordered(
        pd.DataFrame([{"champion": AWKWARD[0], "wins": False, "rows": 200, "draws": 30, "bayes_error": 0.1}]),
        pd.DataFrame({"parameter": ["spread", "label_noise"], "value": [1, 0.15], "w": [0, 1.5]}),
        pd.DataFrame([{"learner": AWKWARD[0], "error": 0.2}, {"learner": "=1", "error": 0.23, **rivals}]),
        pd.DataFrame({"x1": [0.0]}),
    )
    found = replace(found, occam=occam(models, 0.05), bounds=bounds, ordered=ordered)
    pictures = [picture("simplex", (6.5, 9)), picture("time", (3.25, 2))]
    return found, settings, paper(found, settings, *pictures)


@cache
def hostile():
    scores = np.random.default_rng(0).uniform(0.5, 1, (len(NAMES[::2]), len(NAMES)))
    cells = pd.DataFrame(scores, pd.Index(NAMES[::2], name="dataset"), pd.Index(NAMES, name="learner"))
    cells = cells.stack().rename("score").reset_index()
    cells = cells.assign(pool="real", repeat=0, fold=0, metric="score", status="ok", origin="table")
    found, settings = analysed(cells.assign(sd=0.01, test_share=np.nan), holdout=3, given=NAMES[:8:2])
    return paper(found, settings)


@pytest.mark.slow
def test_a_small_study_compiles_with_all_its_tables_and_figures(latex):
    found, _, files = small()
    printed = squeezed(latex(files))
    wanted = "datasets_real scores_generated ranks_real audit ablations regret bounds occam_real ordering"
    assert all(f"tables/{name}.{kind}" in files for name in wanted.split() for kind in ("tex", "csv"))
    assert not [path for path in files if "_all" in path]
    for disclosure in found.selected.audit["disclosure"]:
        assert squeezed(disclosure).replace("-", "") in printed.replace("-", "")


@pytest.mark.slow
def test_curves_groups_and_components_compile(latex):
    found, settings = with_curves(*made_up(awkward=True))
    study = Context(found, settings)
    curves = [each for name, each in gallery.figures(study).items() if name.startswith(("sweep_", "budget"))]
    printed = squeezed(latex(paper(found, settings, *curves)))
    assert len(curves) == 3 and squeezed("'a%_' in dataset").replace("'", "") in re.sub("['’]", "", printed)
    assert f"{found.ablated.components['mean_score'].item():.3f}" in printed


def test_the_runner_knows_the_name_of_every_file_that_the_paper_can_have():
    found, settings = with_curves(*small()[:2])
    options = settings.select.model_copy(update={"pool": "all", "given": list(AWKWARD[:3])})
    evaluate = settings.config.evaluate.model_copy(update={"metrics": ["mcc", "gmean"]})
    config = settings.config.model_copy(update={"evaluate": evaluate, "report": Report(metrics="mcc")})
    cells = found.scores
    drawn = pd.concat([cells.query("learner == @AWKWARD[1]").assign(learner=f"drawn_{n}") for n in range(20)])
    selected = select_from_cells(cells, drawn, None, None, None, options, 0.05, 0)
    figures = [
        Figure(name, name, "", False, b"", "", gallery.MEDIA[name])
        for name in [*gallery.FIGURES, "sweep_noise"]
    ]
    files = paper(
        replace(found, selected=selected, paired=side_by_side(cells, cells, {}, 0.05)),
        settings.model_copy(update={"select": options, "config": config}),
        *figures,
    )
    names = {re.sub(r"sweep_\w+", "sweep_*", name) for name in files}
    assert {*names, outputs.PAPER_LIST} == {"main.tex", *PAPER_FILES}


@pytest.mark.slow
def test_forty_learners_compile_with_no_table_scaled_or_cell_lost(latex):
    found, settings = made_up(learners=40, real=3, generated=0, awkward=True)
    printed = squeezed(latex(paper(found, settings)))
    for row in found.compared.means.query("pool == 'real' and not failed").itertuples():
        assert f"{row.score:.3f}±{row.sd:.3f}" in printed


@pytest.mark.slow
def test_any_name_stays_text_in_latex(latex):
    printed = squeezed(latex(hostile()))
    assert [name for name in NAMES if squeezed(name) not in printed] == []


def test_no_name_is_a_formula_in_a_spreadsheet_and_negative_numbers_stay_numbers():
    texts, values = set(), set()
    for path, content in (hostile() | {f"small/{path}": c for path, c in small()[2].items()}).items():
        if path.endswith(".csv"):
            lines = re.sub(r"(?<=,)(True|False)\b", "0", content.decode()).splitlines()
            for row in csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC):
                texts |= {cell for cell in row if isinstance(cell, str)}
                values |= {cell for cell in row if isinstance(cell, float)}
    assert not [text for text in texts if text.startswith(tuple("=+-@"))]
    assert {text for text in texts if re.match(r"'-\d", text)} == {"'-2+3"}
    assert {"'=1+1", "'@SUM(A1)", "007", "随机森林"} <= texts and min(values) < 0


@pytest.mark.parametrize("options", ["twocolumn", "12pt"])
@pytest.mark.slow
def test_the_files_go_into_another_paper_from_another_folder(latex, options):
    files = {f"my_results/paper/{path}": content for path, content in small()[2].items()}
    names = ["methods", "tables/scores_real", "tables/subset_edm", "tables/wins_real", "figures/simplex"]
    inputs = "".join(f"\\input{{my_results/paper/{name}}}\n" for name in [*names, "figures/time"])
    files["main.tex"] = (
        rf"\documentclass[{options}]{{article}}\usepackage{{lmodern}}\input{{my_results/paper/preamble}}"
        r"\begin{document}\sloppy\tableofcontents\section{\benchmapRival}It wins \benchmapWins{} times, "
        rf"with $p=\benchmapFriedmanP$: see Table~\ref{{benchmap-tab-scores_real}}. {inputs}"
        r"\bibliographystyle{plain}\bibliography{my_results/paper/references}\end{document}"
    ).encode()
    assert f"It wins {defined(small()[2])['Wins']} times" in latex(files)


@pytest.mark.slow
def test_tables_of_a_thousand_rows_or_two_hundred_columns_are_split(latex):
    columns = {
        "long": [Words("D", [f"row{row}x" for row in range(1000)]), Column("S", ["0.5"] * 1000)],
        "wide": [Words("D", ["d"] * 60)]
        + [Column(f"column{place}x", ["0.500±0.010"] * 60) for place in range(200)],
    }
    parts = [table_floats(Table(name, name, each)) for name, each in columns.items()]
    main = r"\documentclass[twocolumn]{article}\usepackage{lmodern}\input{preamble}\begin{document}"
    main += "".join(part.tex + r"\clearpage" for part in parts) + r"\end{document}"
    printed = latex(
        {"main.tex": main.encode(), "macros.tex": b"", "preamble.tex": small()[2]["preamble.tex"]},
        references=False,
    )
    assert re.findall(r"row(\d+)x", printed) == [str(row) for row in range(1000)]
    assert len(set(re.findall(r"column(\d+)x", printed))) == 200
    assert printed.count("0.500") == 60 * 200


@pytest.mark.parametrize("case", ["no datasets", "one learner", "one dataset", "all ties"])
@pytest.mark.slow
def test_a_degenerate_study_compiles(latex, tmp_path, case):
    cells = made_up(awkward=True, table=True)[0].scores
    cells = {
        "no datasets": cells[:0],
        "one learner": cells[cells["learner"] == AWKWARD[1]],
        "one dataset": cells[cells["dataset"] == AWKWARD[1]],
        "all ties": cells.assign(score=0.5, status="ok"),
    }[case]
    found, settings = analysed(cells)
    files = paper(as_read(found, tmp_path), settings)
    assert not re.search(r"\b(nan|inf|None|NA)\b", latex(files, references=False))
    assert ("tables/scores_real.tex" in files) == (case != "no datasets")
    # BibTeX fails on a document that cites nothing.
    assert (b"\\bibliography{" in files["main.tex"]) == (b"Cite{" in files["methods.tex"])
    assert ("RivalP" in defined(files)) == (case in ("one dataset", "all ties"))


def test_a_rerun_from_the_stages_files_gives_the_same_text(tmp_path):
    found, settings, files = small()
    slower = replace(found, timings=found.timings.assign(fit_seconds=99.0))
    again = paper(as_read(slower, tmp_path), settings)
    changed = [path for path in again if files[path] != again[path] and ".csv" not in path]
    assert changed == ["time.tex", "appendix.tex"]  # The appendix has no figures this time.
    assert paper(as_read(found, tmp_path), settings) == again | {"time.tex": files["time.tex"]}


@pytest.mark.parametrize("pool", ["real", "generated"])
def test_scores_bold_and_marks_are_those_of_compare(pool):
    found, _, files = small()
    means = found.compared.means.query("pool == @pool").set_index(["dataset", "learner"])
    tests = found.compared.by_dataset.query("pool == @pool and a == @AWKWARD[0]").set_index(["dataset", "b"])
    data, rows = sheet(files, f"scores_{pool}"), body(files, f"scores_{pool}")
    assert len(data) == len(means)
    for row, cell in zip(data.itertuples(), [cell for line in rows[:-1] for cell in line[1:-1]], strict=True):
        known = means.loc[row.dataset, row.learner]
        np.testing.assert_array_equal([row.score, row.sd], [known.score, known.sd])
        assert figures_in(cell) == ([] if known.failed else [round(known.score, 3), round(known.sd, 3)])
        outcome = tests["outcome"].get((row.dataset, row.learner))
        marks = ["textbf" in cell, "Worse" in cell, "Better" in cell]
        assert marks == [known.best, outcome == "win", outcome == "loss"]
    assert {figures_in(line[-1])[0] for line in rows[:-1]} == {0.4} == set(data["majority"])
    ranks = found.compared.ranks.query("pool == @pool")
    assert [figures_in(cell)[0] for cell in rows[-1][1:-1]] == list(ranks["mean_rank"].round(2))


def test_a_champion_that_ranks_last_is_not_flattered():
    cells = made_up(awkward=True)[0].scores.query("pool == 'real' and status == 'ok'")
    cells = cells.assign(
        learner=cells["learner"].map(dict(zip(AWKWARD, ["top", "mid", "mine"], strict=False)))
    )
    found, settings = analysed(cells, champion="mine")
    files = paper(found, settings)
    effect, test, odds = (
        next(table.query("a == 'top' and b == 'mine'").itertuples())
        for table in (found.compared.effects, found.compared.headline, found.compared.bayes.query("headline"))
    )
    leads = [-effect.effect, -effect.effect_high, -effect.effect_low]
    name, *shown, verdict = body(files, "pairwise_real")[0]
    assert (name, verdict) == ("top", "worse") and leads[0] < 0
    typical = [-effect.shift, -effect.shift_high, -effect.shift_low]
    assert figures_in(" ".join(shown[:2])) == pytest.approx(typical, abs=5e-5)
    assert figures_in(" ".join(shown[2:])) == pytest.approx([test.p, test.p_adjusted], rel=5e-3)
    assert list(sheet(files, "pairwise_real").iloc[0][:5]) == ["mine", "top", *leads]
    counts = [effect.losses, effect.ties, effect.wins, effect.fold_losses, effect.fold_ties, effect.fold_wins]
    assert figures_in(" ".join(body(files, "wins_real")[0][1:])) == counts
    assert list(sheet(files, "bayes_real").iloc[0][2:]) == [odds.b_better, odds.equivalent, odds.a_better]
    macros = defined(files)
    said = [figures_in(macros[name])[0] for name in ("Lead", "LeadLow", "LeadHigh", "Wins", "Ties", "Losses")]
    assert said == pytest.approx(leads + counts[:3], abs=5e-5)
    assert [macros[name] for name in ("Best", "Rival", "RivalsBeaten", "RivalsAhead")] == [
        "top",
        "top",
        "0",
        "2",
    ]
    better = sum("Better" in row[2] for row in body(files, "scores_real"))
    assert better == effect.fold_wins > 0


def test_ranks_audits_and_side_tables_are_those_of_the_stages():
    found, _, files = small()
    macros, ranks = defined(files), found.compared.ranks.query("pool == 'real'")
    for cells, row in zip(body(files, "ranks_real"), ranks.itertuples(), strict=True):
        wanted = [*np.round([row.mean_rank, row.rank_low, row.rank_high], 2), round(row.mean_score, 3)]
        assert figures_in(" ".join(cells[1:])) == [*wanted, row.failed]
    assert macros["ChampionRank"] == f"{ranks['mean_rank'].iloc[0]:.2f}"
    for cells, row in zip(body(files, "audit"), found.selected.audit.itertuples(), strict=True):
        wanted = [row.datasets, row.margin, row.p_naive, row.p_selective, row.p_full_pool]
        assert figures_in(" ".join(cells[1:6])) == pytest.approx(wanted, rel=5e-3)
        own = [macros[row.method.capitalize() + name] for name in ("Size", "Margin", "NaiveP", "SelectiveP")]
        assert [*own, macros["FullPoolP"]] == cells[1:6]
        assert pd.isna(row.bound) or 0 <= float(cells[-1]) - row.bound + 1e-12 < 1e-3
        members = found.selected.subsets.query("method == @row.method")
        leads = [figures_in(cells[4])[0] for cells in body(files, f"subset_{row.method}")]
        assert leads == pytest.approx(list(members["lead"]), abs=5e-5)
        assert set(sheet(files, f"subset_{row.method}")["disclosure"]) == {row.disclosure}
    for cells, row in zip(body(files, "regret"), found.regret.itertuples(), strict=True):
        assert figures_in(cells[2])[0] == round(row.loss_per_dataset, 4)
        assert cells[4] == "--" if pd.isna(row.bound_best) else 0 <= float(cells[4]) - row.bound_best < 1e-3
    assert body(files, "bounds")[0][1:] == ["3", "0.020", "0.421", "1", "1"]
    assert body(files, "ordering")[1][-1] == "0.050004"
    assert [row[-2] for row in body(files, "ablations")] == ["0/2", "2/2", "0/2"]


def test_errors_in_percent_keep_their_sign_and_digits_and_the_lowest_is_bold():
    wide = {"dataset": list("uvw"), "a": [12.25, 5.001, 30.0], "b": [14.5, 5.002, None], "c": [12.25, 9, 31]}
    files = paper(*imported(wide, champion="a", higher_is_better=False, percent=True))
    assert body(files, "scores_real")[:3] == [
        ["u", r"\textbf{0.1225}", r"\textbf{0.1225}", "0.1450"],
        ["v", r"\textbf{0.0500}", "0.0900", r"\underline{0.0500}"],
        ["w", r"\textbf{0.3000}", "0.3100", "--"],
    ]
    assert sheet(files, "scores_real")["score"][0] == 0.1225
    caption = files["tables/scores_real.tex"].decode()
    assert all(words in caption for words in ["Lower is better", "divided by 100", "Underlined", "A dash"])
    assert (defined(files)["ChampionScore"], defined(files)["Lead"]) == ("0.1575", "0.0167")
    said = files["methods.tex"].decode()
    assert all(words in said for words in ["lower is better", "did not run", "1 gap"])
    assert not any(words in said for words in ["cross-validation", "scikit-learn", "resampled"])


@pytest.mark.parametrize("alpha", [0.05, 0.01, 0.0001, 1 / 3])
def test_rounding_never_moves_a_p_value_across_alpha(alpha):
    for p in [alpha * (1 + sign * 10.0**-power) for sign in (-1, 0, 1) for power in range(1, 15)]:
        (shown,) = figures_in(tex(numbers.p_value(p, alpha)))
        assert (shown <= alpha) == (p <= alpha) and shown == pytest.approx(p, rel=5e-3)


def described(study, change=lambda found: found, **config):
    """The methods of a study whose data are loaded, and whose scores are made up."""
    study.configure(**config)
    settings = prepare(study.config).settings
    collected, found = collect(settings["datasets"]), made_up(awkward=True)[0]
    cells = collected.index[["dataset"]].merge(found.scores[:1].drop(columns="dataset"), how="cross")
    found = replace(
        found,
        index=collected.index.assign(pool="real"),
        notes=collected.notes,
        learners=summarise(settings["evaluate"]),
        scores=cells,
    )
    paragraphs = methods.paragraphs(Context(change(found), settings["report"]))
    return tex([paragraph.text for paragraph in paragraphs]).replace(r"\benchmapBreak{}", "")


def test_the_methods_say_how_each_dataset_was_split_and_each_learner_tuned(study):
    study.write("sites.csv", blobs().assign(site=np.arange(60) // 6))
    study.write("fixed.csv", blobs(seed=1).assign(part=np.arange(60) // 20))
    study.write("task.csv", blobs(seed=2).assign(part=np.arange(60) // 20))
    files = [{"path": f"{name}.csv", "target": "label", "fold": "part"} for name in ("fixed", "task")]
    files.append({"path": "sites.csv", "target": "label", "group": "site"})
    said = described(
        study,
        lambda found: replace(found, index=found.index.replace({"source": {"task.csv": "OpenML task 3"}})),
        datasets={"bundled": ["iris"], "files": files, "max_rows": 100},
        evaluate={"folds": 4, "repeats": 3, "inner_folds": 2, "metric": "log_loss"},
        learners=[
            {"name": "mine", "estimator": "knn", "search": {"n_neighbors": [1, 3, 5], "p": [1, 2]}},
            {"name": "svm", "estimator": "svm_rbf"},
            {"name": "raw", "estimator": "cart", "preprocess": "none"},
            {"name": "any", "estimator": "random_forest", "sample": 4},
        ],
    )
    for words in [
        "3 repeats of stratified 4-fold cross-validation on 1 dataset",
        "keeps each group in one fold on 1 dataset",
        "the OpenML task's own splits on 1 dataset",
        "the splits that came with the data on 1 dataset",
        r"1 from OpenML~\benchmapCite{benchmap-vanschoren2013}, 2 from local files and 1 from the UCI",
        "We cut 1 of them to a stratified subsample of 100 rows",
        "We tuned mine (6 settings)",
        "on 2 inner folds",
        r"4 rivals with settings drawn independently at random from any~\benchmapCite{benchmap-breiman2001}",
        "No such preprocessing came before raw.",
        "we calibrated svm within",
    ]:
        assert words in said


def test_the_methods_of_a_plain_study_claim_nothing_else(study):
    said = described(study, datasets={"bundled": ["zoo"]}, learners=["lda"], evaluate={"repeats": 1})
    assert "We measured accuracy by stratified 5-fold cross-validation." in said
    assert not re.search("tuned|calibrated|subsample|OpenML|UCI|existing table|sampled rival|failed or", said)


def test_the_methods_disclose_a_joined_table_and_an_unnamed_champion(study):
    study.write("t.csv", "")

    def joined(found):
        theirs = found.scores.assign(learner="theirs", origin="table")
        notes = pd.DataFrame({"note": ["Its values are read as errors."], "kind": [Kind.FROM_ERRORS]})
        return replace(found, scores=pd.concat([found.scores, theirs]), table_notes=notes)

    scores = {"path": "t.csv", "higher_is_better": False}
    said = described(study, joined, datasets={"bundled": ["iris"]}, learners=["lda"], scores=scores)
    assert "The scores of theirs are taken from an existing table" in said and "1 minus each" in said
    assert "No champion was named" not in said
    assert all(
        words in hostile()["methods.tex"] for words in [b"No champion was named", b"sealed a random 3"]
    )


@pytest.mark.slow
def test_the_bibliography_has_what_was_cited_and_every_entry_can_be(latex):
    def keys(files):
        return set(re.findall(r"@\w+\{benchmap-(\w+)", files["references.bib"].decode()))

    found, settings, files = small()
    assert {"cover1967", "uci", "holm1979"} <= keys(files) and "breiman2001" not in keys(files)
    config = type(settings.config)(
        learners=["all", "lightgbm", "xgboost", "catboost", {"name": "realmlp", "variants": "ensembled"}],
        datasets={"openml": {"suites": [99]}},
        evaluate={"tune": 1},
    )
    learners = pd.DataFrame({"learner": [each.name for each in config.learners]}).assign(
        tuning="random", settings=2, tunes_itself=False, calibrated=False, sampled=False
    )
    sources = ["bundled: UCI", "bundled: KEEL", "bundled: PROMISE", "OpenML dataset 31", "own.csv"] * 3
    sources[5] = "PMLB dataset iris"
    generate = settings.generate.model_copy(update={"strategy": "pareto"})
    kept = {
        "ledger": "kept",
        "looks": 1,
        "datasets_seen": 12,
        "variants": 1,
        "variant_number": 1,
        "datasets_removed": 0,
        "datasets_outside": 0,
    }
    selected = replace(found.selected, audit=found.selected.audit.assign(**kept))
    everything = paper(
        replace(found, index=found.index.assign(source=sources), learners=learners, selected=selected),
        settings.model_copy(update={"config": config, "generate": generate}),
    )
    shipped = (ROOT / "src/benchmap/report/render/latex/references.bib").read_bytes()
    assert keys(everything) == keys({"references.bib": shipped})
    printed = squeezed(latex(everything))
    assert all(name in printed for name in ALL)
