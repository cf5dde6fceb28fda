"""A run with a manifest but without Snakemake: real datasets and learners, and a stand-in for the rest."""

import sys

import pandas as pd

from benchmap import tables
from benchmap.datasets import store
from benchmap.datasets.collect import collect
from benchmap.files import write_text
from benchmap.learners import build
from benchmap.learners.importing import put_on_path
from benchmap.learners.source import recipe_source, write_sources
from benchmap.reruns.record import write_manifest
from benchmap.reruns.verify import verify
from benchmap.runner.settings import loaded_by, prepare


def record(config, folder=None, spoil=lambda scores: scores):
    """`spoil` changes the scores before they are written."""
    main, path, modules = prepare(config, folder=folder), list(sys.path), set(sys.modules)
    try:
        made = [file for study in (main, *main.ablations.values()) for file in _run(study, spoil)]
        sys.path[:] = path
        write_manifest(main.settings["reruns"], made)
    finally:
        sys.path[:] = path
        for name in set(sys.modules) - modules:
            if name.startswith("mine"):
                del sys.modules[name]


def check(folder, tolerance=0, **changes):
    return verify(folder, loaded_by, lambda config, start: record(config, start, **changes), tolerance)


def _run(study, spoil):
    settings, out = study.settings["evaluate"], study.outdir
    collection = collect(study.settings["datasets"])
    index = collection.index
    put_on_path(settings.folder)
    rows = []
    for dataset, file in zip(index["dataset"], index["file"], strict=True):
        features, labels = store.load(out / file)
        features = features.select_dtypes("number").to_numpy()
        for learner in settings.learners:
            model = build.estimator(learner.recipe(), settings.seed).fit(features, labels)
            rows.append([dataset, learner.name, 0, model.score(features, labels), "ok"])
    scores = spoil(pd.DataFrame(rows, columns=["dataset", "learner", "fold", "score", "status"]))
    failures = scores[scores["status"] != "ok"].assign(message=str(features[0]))
    made = {"datasets/index.csv": index, "evaluate/scores.csv": scores, "evaluate/failures.csv": failures}
    made["datasets/missing.csv"] = collection.missing
    for name, table in made.items():
        tables.write(table, out / name)
    sources = {each.name: recipe_source(each.recipe(), settings.folder) for each in settings.learners}
    write_sources(sources, out / "evaluate/sources.json")
    texts = {"report/index.html": f"{features[0]}", "evaluate/timings.csv": f"where\n{out.stat().st_ino}\n"}
    for name, text in texts.items():
        write_text(out / name, text)
    return [out / name for name in [*made, *texts, "evaluate/sources.json"]]
