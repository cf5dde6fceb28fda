"""Density, ClsCoef and Hubs: the graph that joins each row to the friends among its nearest 15%."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh

from benchmap.complexity.context import Context, Undefined
from benchmap.complexity.space import KEPT_ROWS, Space
from benchmap.jit import kernel

MOST_ROWS = KEPT_ROWS
_DENSE_SOLVER_ROWS = 64


@dataclass(frozen=True)
class _Graph:
    rows: int
    classes: list[tuple[np.ndarray, np.ndarray]]
    """For each class, which rows are joined, and their distances."""
    degrees: np.ndarray


def density(context: Context) -> float:
    graph = _graph(context)
    return 1 - int(graph.degrees.sum()) / (graph.rows * (graph.rows - 1))


def cls_coef(context: Context) -> float:
    graph = _graph(context)
    triples = int(graph.degrees @ (graph.degrees - 1))
    closed = sum(_closed_triples(joined, _packed(joined)) for joined, _ in graph.classes)
    return 1 - closed / triples if triples else 1.0


def hubs(context: Context) -> float:
    graph = _graph(context)
    strongest, vector = 0.0, None
    for joined, distances in graph.classes:
        for weights in _components(distances * joined):
            # No eigenvalue exceeds the largest row sum.
            if weights.sum(axis=1).max() > strongest:
                value, candidate = _leading(weights)
                if value > strongest * (1 + 1e-9):
                    strongest, vector = value, candidate
    if vector is None:
        raise Undefined("the graph joins no two rows that differ")
    return float(1 - vector.sum() / vector.max() / graph.rows)


def _graph(context: Context) -> _Graph:
    graph = context.shared(_build)
    context.remark_on_subsample(graph.rows)
    return graph


def _build(context: Context) -> _Graph:
    examples = context.examples
    if context.rows > MOST_ROWS:
        space = Space(examples.take(examples.subsample(MOST_ROWS, context.rng("network"))), keep=True)
    else:
        space = context.space
    rows = len(space.examples.values)
    classes = space.graphs(k=rows * 15 // 100)
    degrees = [np.bitwise_count(_packed(joined)).sum(axis=1, dtype=int) for joined, _ in classes]
    return _Graph(rows, classes, np.concatenate(degrees))


def _packed(joined: np.ndarray) -> np.ndarray:
    """Pack each row's bits into 64-bit words."""
    packed = np.packbits(joined, axis=1)
    return np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)]).view(np.uint64)


@kernel
def _closed_triples(joined: np.ndarray, words: np.ndarray) -> int:
    """Return six times the triangles, by counting the neighbours that the ends of each edge share."""
    shared, earlier = 0, np.empty(len(joined), np.int64)
    for i in range(len(joined)):
        count = 0
        for j in range(i):
            earlier[count] = j
            count += joined[i, j]
        for j in earlier[:count]:
            for word in range(words.shape[1]):
                shared += _set_bits(words[i, word] & words[j, word])
    return 2 * shared


@kernel(inline="always")
def _set_bits(word: np.uint64) -> int:
    """Count a word's set bits. The compiler replaces this idiom by the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))


def _components(weights: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the weights within each connected part that has an edge."""
    linked = weights > 0
    unseen = np.asarray(linked.any(axis=1))
    while unseen.any():
        part = frontier = np.arange(len(unseen)) == unseen.argmax()
        while frontier.any():
            frontier = linked[frontier].any(axis=0) & ~part
            part = part | frontier
        unseen &= ~part
        yield weights if part.all() else weights[part].compress(part, axis=1)


def _leading(weights: np.ndarray) -> tuple[float, np.ndarray]:
    if len(weights) <= _DENSE_SOLVER_ROWS:
        values, vectors = np.linalg.eigh(weights)
    else:
        # The symmetric product reads half of the matrix, and memory is what limits it.
        product = LinearOperator(weights.shape, partial(dsymv, 1.0, weights.T), dtype=float)
        values, vectors = eigsh(product, k=1, which="LA", v0=np.ones(len(weights)), tol=1e-10)
    return float(values[-1]), np.abs(vectors[:, -1])
