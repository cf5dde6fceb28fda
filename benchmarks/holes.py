"""The bins that each strategy fills, how steady the worlds are, and how near `at` lands.

Name studies to run only those.
"""

import sys
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from studies import RESULTS, run

from benchmap import load, tables
from benchmap.complexity import measure
from benchmap.generate import at

STUDIES = {
    "worlds": {},
    "worlds-2-10": {"classes": [2, 10]},
    "worlds-10": {"classes": 10},
    "worlds-F1-N3": {"axes": ["F1", "N3"]},
    "worlds-L2-N1": {"axes": ["L2", "N1"]},
    "aim": {"strategy": "aim"},
    "aim-F1-N3": {"strategy": "aim", "axes": ["F1", "N3"]},
    "aim-L2-N1": {"strategy": "aim", "axes": ["L2", "N1"]},
    "pareto": {"strategy": "pareto"},
}
DRAWS = 50
TARGETS = 20


def occupy(name: str, panel: plt.Axes) -> pd.DataFrame:
    """Run one study from nothing, and return the bins that end up occupied."""
    seconds = run(name, "generate", "--forceall", generate={"datasets": 100, **STUDIES[name]})
    coverage = tables.read(RESULTS / name / "generate/coverage.csv")
    occupied, empty = coverage[coverage["note"].isna()], coverage.dropna(subset="note")
    before = (coverage["real"] > 0).sum()
    print(f"{name}: {before} bins before, {len(occupied)} after, in {seconds:.0f} s")
    for reason, bins in empty.groupby(empty["kind"].str.replace("_", " ")):
        print(f"  {reason} ({len(bins)}):", *zip(bins.iloc[:, 0], bins.iloc[:, 2], strict=True))
    draw(tables.read(RESULTS / name / "generate/map.csv"), panel)
    panel.set_title(f"{name}: {before} → {len(occupied)} bins")
    return occupied


def draw(places: pd.DataFrame, panel: plt.Axes) -> None:
    across, up = places.columns[2:]
    for pool, marker in {"real": "o", "generated": "x"}.items():
        panel.scatter(across, up, 18, marker=marker, data=places[places["pool"] == pool], label=pool)
    edges = np.linspace(0, 1, 11)
    panel.set(xlabel=across, ylabel=up, xticks=edges, yticks=edges, xlim=(0, 1), ylim=(0, 1), aspect=1)
    panel.grid()


def redraw(name: str) -> None:
    """Measure fresh draws of every world."""
    results = load(RESULTS / name)
    axes, worlds = list(results.table("generate/map").columns[2:]), results.table("generate/worlds")
    inside, sds = 0, []
    for dataset in worlds["dataset"]:
        draws = (results.world(dataset).sample(300, seed) for seed in range(DRAWS))
        places = pd.DataFrame([measure(rows.drop(columns="target"), rows["target"], axes) for rows in draws])
        inside += (10 * places.mean()).astype(int).tolist() == list(map(int, dataset.split("-")[1:]))
        sds.append(places.std())
    print(
        f"  {inside} of {len(worlds)} means lie in their bin. Largest sd: "
        f"{pd.DataFrame(sds).max().round(3).to_dict()}"
    )
    print(f"  families: {worlds['family'].value_counts().to_dict()}")


def land(occupied: pd.DataFrame) -> None:
    """Aim at random points of random occupied bins."""
    rng, axes = np.random.default_rng(0), [name.removesuffix("_low") for name in occupied.columns[:4:2]]
    bins = occupied.sample(TARGETS, replace=len(occupied) < TARGETS, random_state=rng)
    misses, start = [], time.perf_counter()
    for corner in bins.iloc[:, [0, 2]].to_numpy():
        target = pd.Series(corner + rng.random(2) / 10, axes)
        X, y, _ = at(target.to_dict())
        misses.append(np.linalg.norm(measure(X, y, axes) - target))
    seconds = (time.perf_counter() - start) / TARGETS
    print(
        f"  at(): {(np.array(misses) <= 0.015).sum()} of {TARGETS} within 0.015 (Euclidean), "
        f"median {np.median(misses):.4f}, farthest {max(misses):.4f}, {seconds:.1f} s each"
    )


if __name__ == "__main__":
    names = sys.argv[1:] or list(STUDIES)
    figure, panels = plt.subplots(
        1, len(names), figsize=(4.6 * len(names), 5), squeeze=False, layout="constrained"
    )
    for name, panel in zip(names, panels[0], strict=True):
        occupied = occupy(name, panel)
        if name.startswith("worlds"):
            redraw(name)
        elif name.startswith("aim"):
            land(occupied)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(RESULTS / "holes.png", dpi=110)
