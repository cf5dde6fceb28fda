"""The findings of a study with made-up scores. The analysis is the real one; nothing is fitted."""

import tempfile
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmap.ablations.components import components
from benchmap.ablations.effects import Conclusions, effects
from benchmap.compare.occam import COLUMNS as OCCAM_COLUMNS
from benchmap.compare.pools import compare_pools
from benchmap.compare.rankings import rankings
from benchmap.compare.results import Results
from benchmap.config.columns import MEASURES
from benchmap.config.sweeps import key_and_values, label
from benchmap.datasets import store
from benchmap.datasets.dataset import Dataset, categories
from benchmap.evaluate.methods import summarise
from benchmap.notes import Kind
from benchmap.online.stage import online_from_cells
from benchmap.report.document.blocks import Heading, Paragraph, Table
from benchmap.report.document.inline import PAGE, Styled, joined
from benchmap.report.facts.findings import Findings
from benchmap.report.sections.context import Context
from benchmap.report.sections.outline import document
from benchmap.runner.settings import prepare
from benchmap.select.stage import select_from_cells
from benchmap.sweeps.curves import curves

AWKWARD = ("k_NN 50% & <b>é</b>", "$x^2$", "=1+1", "a very long name for a gradient-boosted ensemble, tuned")
_FOLDER = tempfile.TemporaryDirectory()


@cache
def made_up(learners=3, real=12, generated=3, awkward=False, table=False):
    """Return findings and the report's settings. With `table`, scores are imported and there are no data."""
    rng, folder = np.random.default_rng(0), Path(tempfile.mkdtemp(dir=_FOLDER.name))
    names = _names("learner", learners, awkward)
    pools = ["real"] * real + ["generated"] * (0 if table else generated)
    datasets = pd.DataFrame({"dataset": _names("dataset", len(pools), awkward), "pool": pools})
    (folder / "t.csv").touch()
    run = {
        "datasets": {"bundled": "iris"},
        "learners": [{"name": name, "estimator": "knn"} for name in names],
    }
    config = {"scores": "t.csv"} if table else run | {"generate": {"datasets": generated}}
    config |= {"select": {"champion": names[0], "size": 5}, "online": {"orders": 10, "mixtures": 20}}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    settings = prepare(folder / "study.yaml").settings
    options, outdir = settings["report"].config, settings["report"].outdir

    measures = datasets.assign(**{name: rng.random(len(pools)).round(3) for name in MEASURES})
    cells = _cells(measures, names, rng, table)
    kept = slice(0 if table else None)
    baselines, measures = datasets.assign(majority=0.4)[kept], measures[kept]
    index = _saved(datasets[kept], outdir, rng)

    by_name = measures.set_index("dataset").drop(columns="pool")
    selected = select_from_cells(cells, cells[:0], baselines, by_name, None, options.select, 0.05, 0)
    compared = compare_pools(cells, baselines, options.compare, names[0], 0)
    places = measures[["dataset", "pool", "N1", "N2"]]
    online = online_from_cells(
        cells,
        baselines,
        places.set_index("dataset"),
        options.online,
        pool="real",
        axes=["N1", "N2"],
        bins=10,
        seed=0,
    )
    worse = cells.assign(score=cells["score"] - 0.08 * (cells["learner"] == names[0]))
    main = Conclusions.of(selected.audit, compared.means, compared.headline)
    other = compare_pools(worse, baselines, options.compare, names[0], 0, ["real"])
    changed = Conclusions.of(selected.audit, other.means, other.headline)
    ablations = dict(zip(_names("ablation", 2, awkward), [changed, main], strict=True))
    found = Findings(
        index=index,
        notes=notes(Kind.SUBSAMPLE, "cut to a stratified subsample", index["dataset"][:1]),
        measure_notes=notes(Kind.UNDEFINED, "undefined", []),
        table_notes=notes(Kind.PERCENT, "its values were divided by 100", [None] * table),
        coverage=_coverage(places),
        learners=summarise(settings["evaluate"]),
        scores=cells,
        failures=cells.query("status == 'error'").assign(message=f"ValueError: {names[0]}")[kept],
        tuning=pd.DataFrame(columns=["learner", "failed_settings"]),
        timings=cells.assign(
            fit_seconds=cells["learner"].map(dict(zip(names, rng.lognormal(-3, 2, learners), strict=True))),
            predict_seconds=0.001,
            cached=False,
        )[kept],
        compared=compared,
        selected=selected,
        ordered=None,
        baselines=baselines,
        occam=pd.DataFrame(columns=OCCAM_COLUMNS),
        places=places,
        measures=measures,
        worlds=_worlds(places),
        models=cells.assign(test_error=1 - cells["score"]).dropna(subset="test_error")[kept],
        regret=online.regret,
        curves=online.curves,
        ablated=effects(
            main,
            ablations,
            dict.fromkeys(ablations, f"{names[0]}.params.k: unset → 1"),
            {name: f"ablations/{number}" for number, name in enumerate(ablations)},
        ),
    )
    return found, settings["report"]


def with_curves(found, settings):
    """Add trials, another metric, a group of datasets, a component ablation and two sweeps."""
    rng, cells, champion = np.random.default_rng(1), found.scores, settings.select.champion
    names, config = list(cells["learner"].unique()), settings.config

    def shifted(by):
        return cells.assign(score=cells["score"] + by + rng.normal(0, 0.02, len(cells)))

    sweeps = {
        "noise": {"evaluate.label_noise": [0, 0.1, 0.2]},
        AWKWARD[0]: {"learners.x.params.k": list(AWKWARD)},
    }
    steps = {
        name: {label(value): shifted(-0.02 * step) for step, value in enumerate(key_and_values(sweep)[1])}
        for name, sweep in sweeps.items()
    }
    options = settings.compare.model_copy(update={"by": {AWKWARD[0]: "rows < 100 and 'a%_' in dataset"}})
    by = {AWKWARD[0]: list(cells["dataset"].unique()[:6])}
    roster = settings.roster.model_copy(update={"streams": {name: name for name in names}})
    trials = pd.concat([shifted(0).assign(trial=n, validation=rng.random(len(cells))) for n in range(6)])
    metrics = pd.concat([cells, shifted(-0.3).assign(metric="mcc")])
    full, ablated = (
        own[own["learner"] == champion].groupby("dataset")["score"].mean() for own in (cells, shifted(-0.03))
    )
    found = replace(
        found,
        compared=compare_pools(cells, found.baselines, options, champion, 0, by=by),
        ranked=rankings(cells, trials, metrics, found.baselines, roster, by),
        swept=curves(steps, pd.DataFrame({"dataset": []}, dtype="str"), "real", 0.05),
        ablated=replace(
            found.ablated,
            components=components(champion, Results(full.to_frame(champion)), {AWKWARD[0]: ablated}, 0.05),
        ),
    )
    evaluate = config.evaluate.model_copy(update={"metrics": ["mcc"]})
    config = config.model_copy(update={"sweeps": sweeps, "evaluate": evaluate})
    return found, settings.model_copy(update={"config": config, "compare": options, "roster": roster})


def report(found, settings, *figures):
    """Return the document of these findings."""
    return document(Context(found, settings), {figure.name: figure for figure in figures})


def in_words(blocks):
    """Return what the page says in these blocks, on one line, without the tables that it folds away."""
    texts = []
    for block in (block for block in blocks if block and PAGE in block.media):
        if isinstance(block, Heading | Paragraph):
            texts.append(block.text)
        elif isinstance(block, Table) and not block.folded:
            columns = block.columns_in(PAGE)
            texts += [column.heading for column in columns]
            texts += [column.cell(row) for row in block.rows_in(PAGE) for column in columns]
            texts.append(block.caption)
    return " ".join(joined(texts, PAGE, _spelt).split())


def _spelt(piece):
    if isinstance(piece, Styled):
        quote = "`" * (piece.style == "code")
        return quote + joined(piece.inner, PAGE, _spelt) + quote
    return getattr(piece, "text", piece)


def notes(kind, text, datasets):
    """Return a table with the same note on each of these datasets."""
    return pd.DataFrame({"dataset": list(datasets), "note": text, "kind": kind, "columns": None}, dtype="str")


def _names(kind, count, awkward):
    return [*AWKWARD[: count * awkward], *(f"{kind}_{number + 1}" for number in range(count))][:count]


def _cells(measures, names, rng, table):
    """Return the cells. The first learner is the best, above all where N1 is high. The last fails once."""
    folds = product(measures.itertuples(), enumerate(names), range(1 if table else 5))
    skill = rng.normal(0, 0.015, (len(measures), len(names))) - np.linspace(0, 0.09, len(names))
    skill[:, 0] += 0.06 * (measures["N1"] > 0.5) - 0.02
    cells = pd.DataFrame(
        [
            (
                row.dataset,
                row.pool,
                name,
                0,
                fold,
                0.9 - 0.25 * row.N1 + skill[row.Index, number] + rng.normal(0, 0.01),
            )
            for row, (number, name), fold in folds
        ],
        columns=["dataset", "pool", "learner", "repeat", "fold", "score"],
    )
    failed = cells.index == cells.index[cells["learner"] == names[-1]][0]
    return cells.assign(
        score=cells["score"].mask(failed),
        metric="score" if table else "accuracy",
        status=np.where(failed, "gap" if table else "error", "ok"),
        sd=np.nan,
        origin="table" if table else "run",
        test_share=np.nan if table else 0.2,
    )


def _saved(datasets, outdir, rng):
    rows = []
    for entry in datasets.itertuples():
        labels = np.arange(80) % (2 + entry.Index % 3)
        features = pd.DataFrame(rng.normal(size=(80, 3)) + labels[:, None], columns=["u", "v", AWKWARD[0]])
        frame = features.assign(target=categories(pd.Series(np.array(AWKWARD)[labels])))
        dataset = Dataset(name=entry.dataset, frame=frame, source="bundled: UCI", target="class")
        rows.append(store.save(dataset, outdir, "datasets") | {"pool": entry.pool})
    return pd.DataFrame(rows, columns=[*store.INDEX_COLUMNS, "pool"])


def _worlds(places):
    own = places[places["pool"] == "generated"].rename(columns={"N1": "N1_mean", "N2": "N2_mean"})
    return own.assign(
        family=np.resize(["copula", "rules", "copula"], len(own)), bayes_error=0.2 * own["N1_mean"]
    )


def _coverage(places):
    bins = pd.DataFrame(product(range(10), repeat=2), columns=["N1", "N2"])
    table = pd.DataFrame(
        {
            f"{axis}_{end}": (bins[axis] + step) / 10
            for axis in bins
            for step, end in enumerate(["low", "high"])
        }
    )
    for pool in ("real", "generated"):
        own = (places.loc[places["pool"] == pool, ["N1", "N2"]].to_numpy() * 10).astype(int).clip(0, 9)
        table[pool] = np.bincount(own @ [10, 1], minlength=100)
    held = table["real"] + table["generated"]
    return table.assign(note=np.where(held, None, "not tried"), kind=np.where(held, None, Kind.NOT_TRIED))
