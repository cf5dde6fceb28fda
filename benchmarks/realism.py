"""The default study's worlds: their cost, their look, their ranking of the learners and their Bayes errors.

Name the seeds to run. The first one's datasets are drawn into docs/images/worlds.png.
"""

import resource
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import yaml
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from studies import RESULTS, run

from benchmap import Results, load

ROOT = Path(__file__).parent.parent
CONFIG = yaml.safe_load((ROOT / "config.yaml").read_text())
TRAINING_ROWS, TEST_ROWS = 5000, 20_000
LEARNERS = [
    LogisticRegression(C=1000, max_iter=2000),
    LinearDiscriminantAnalysis(),
    QuadraticDiscriminantAnalysis(reg_param=1e-3),
    KNeighborsClassifier(25),
    SVC(C=10),
    RandomForestClassifier(50, min_samples_leaf=3, random_state=0),
    HistGradientBoostingClassifier(early_stopping=True, random_state=0),
]


def study(seed: int) -> Results:
    """Run the default study, and print the cost of its stage `generate` and how its two rankings agree."""
    name = f"realism-{seed}"
    config = CONFIG | {"seed": seed, "outdir": name}
    run(name, "complexity", **config)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(name, "generate", "--forcerun", "generate_fill", **config)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    run(name, "compare", **config)
    results = load(RESULTS / name)
    ranks = results.ranks.pivot_table("mean_rank", "learner", "pool")
    families = results.table("generate/worlds")["family"].value_counts().to_dict()
    spearman = ranks["real"].corr(ranks["generated"], "spearman")
    print(f"seed {seed}: Spearman {spearman:.2f}, {seconds:.0f} CPU seconds with start-up, {families}")
    return results


def numeric(rows: pd.DataFrame) -> np.ndarray:
    columns = pd.get_dummies(rows.drop(columns="target")).astype(float)
    return scale(columns.fillna(columns.median()))


def against_bayes(results: Results) -> pd.DataFrame:
    """Return each world's Bayes error, and the least error of well-fed learners on fresh rows."""
    table = results.table("generate/worlds").set_index("dataset")[["family", "bayes_error"]]
    for name in table.index:
        rows = results.world(name).sample(TRAINING_ROWS + TEST_ROWS, seed=1)
        X, y, split = numeric(rows), rows["target"].to_numpy(str), TRAINING_ROWS
        scores = [learner.fit(X[:split], y[:split]).score(X[split:], y[split:]) for learner in LEARNERS]
        table.loc[name, "best"] = 1 - max(scores)
    error = np.sqrt((table["bayes_error"] * (1 - table["bayes_error"])).clip(1 / TEST_ROWS) / TEST_ROWS)
    return table.assign(standard_errors_above=(table["best"] - table["bayes_error"]) / error)


def gallery(results: Results) -> plt.Figure:
    figure, panels = plt.subplots(3, 4, figsize=(11, 8.4), layout="constrained")
    sources = results.table("generate/index").set_index("dataset")
    for panel, world in zip(panels.flat, results.table("generate/worlds").itertuples(), strict=True):
        rows, entry = results.dataset(world.dataset), sources.loc[world.dataset]
        points = PCA(2).fit_transform(numeric(rows))
        for (_, own), colour, marker in zip(
            rows.groupby("target"), ["#0072b2", "#e69f00"], "o^", strict=True
        ):
            panel.scatter(*points[own.index].T, 11, colour, marker=marker, alpha=0.75, lw=0)
        title = f"{world.dataset}: {entry.source.removeprefix('generated from ')}"
        title += " (copula)" * (world.family == "copula")
        panel.set_title(
            f"{title}\n{entry.features} features, Bayes error {world.bayes_error:.3f}", fontsize=9
        )
        panel.set(xticks=[], yticks=[])
    return figure


if __name__ == "__main__":
    studies = [study(int(seed)) for seed in sys.argv[1:] or "012"]
    gallery(studies[0]).savefig(ROOT / "docs/images/worlds.png", dpi=90)
    print(pd.concat(map(against_bayes, studies)).round(4).to_string())
