"""Labellings of one cloud scored per second on N1 and N2, beside problexity."""

import numpy as np
from problexity.classification import n1, n2
from timing import race

from benchmap.generate import start_points
from benchmap.generate.labellings import Scorer

ROWS, OURS, THEIRS = 300, 20_000, 10


def labellings(points: np.ndarray, regions: int, rng: np.random.Generator) -> np.ndarray:
    """Each row takes the class of the nearest of some prototypes. With few, its nearest enemy is far."""
    distances = Scorer(points).distances
    prototypes = (rng.choice(ROWS, regions, replace=False) for _ in range(OURS))
    return np.array([distances[chosen].argmin(axis=0) % 2 == 1 for chosen in prototypes])


def compare(features: int, regions: int) -> None:
    points = start_points.draw("uniform", features, ROWS, seed=0).points
    tried = labellings(points, regions, np.random.default_rng(0))
    rivals = {
        "benchmap": lambda: Scorer(points).score(tried),
        "problexity": lambda: [(n1(points, y), n2(points, y)) for y in tried[:THEIRS].astype(int)],
    }
    seconds = race(rivals, rounds=5)
    ours, theirs = OURS / seconds["benchmap"], THEIRS / seconds["problexity"]
    print(f"{features:>8} {regions:>8} {ours:>11,.0f} {theirs:>13.1f} {ours / theirs:>7,.0f}×")


if __name__ == "__main__":
    print("features  regions  benchmap/s  problexity/s    ratio")
    for features in (2, 8):
        for regions in (ROWS, 20, 2):
            compare(features, regions)
