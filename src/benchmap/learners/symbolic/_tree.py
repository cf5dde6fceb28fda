"""Growing, pruning and applying a C4.5 tree. Explicit stacks stand in for recursion."""

import math
from typing import NamedTuple

import numpy as np

from benchmap.jit import kernel
from benchmap.learners.symbolic._splits import LEAF, ROUNDING, Part, best_test, divide, gather
from benchmap.learners.symbolic._table import Bins, Table

FEATURE, CUT, FIRST_CHILD, CHILDREN, BRANCH = range(5)
FULL = -1
"""Kernels return this in place of the number of nodes when the tree's arrays are too short."""
_NO_BETTER = 1e-3
_SLACK = 0.1
"""The smaller tree is preferred unless it is expected to make this many more errors."""


class Tree(NamedTuple):
    """Node 0 is the root. Siblings are adjacent, in the order of their branches; empty ones are left out."""

    nodes: np.ndarray
    """Its columns are `FEATURE`, `CUT`, `FIRST_CHILD`, `CHILDREN` and the `BRANCH` that leads to the node."""
    counts: np.ndarray
    """Nodes × classes: the training weight."""


class Growth(NamedTuple):
    least: float
    depth: int
    classes: int
    averaged: np.ndarray
    """The features that count towards the average gain."""


class Pruning(NamedTuple):
    confidence: float
    deviate: float
    """The normal quantile of 1 − confidence."""
    raising: bool
    gaps: bool
    """Whether some feature that the tree tests has a gap."""


@kernel
def _weight_and_errors(counts: np.ndarray) -> tuple[float, float]:
    total = most = 0.0
    for count in counts:
        total, most = total + count, max(most, count)
    return total, total - most


@kernel(error_model="numpy")
def pessimistic_errors(counts: np.ndarray, pruning: Pruning) -> float:
    """Return a leaf's weight times the upper confidence limit of its error rate.

    The limit is exact for no error, Wilson's with a continuity correction from one error on, and
    interpolated in between.
    """
    total, errors = _weight_and_errors(counts)
    if total <= 0:
        return 0.0
    z, rate = pruning.deviate, (max(errors, 1.0) + 0.5) / total
    limit = 1.0
    if rate < 1:
        spread = z * math.sqrt(rate * (1 - rate) / total + z * z / (4 * total * total))
        limit = (rate + z * z / (2 * total) + spread) / (1 + z * z / total)
    if errors < 1:
        limit = errors * limit + (1 - errors) * (1 - pruning.confidence ** (1 / total))
    return total * limit


@kernel
def _child(nodes: np.ndarray, node: int, branch: int) -> int:
    """Return the child on that branch, or `LEAF` if it is empty."""
    low = nodes[node, FIRST_CHILD]
    high = low + nodes[node, CHILDREN] - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes[middle, BRANCH] < branch else (low, middle)
    return low if nodes[low, BRANCH] == branch else LEAF


@kernel
def grow(table: Table, labels: np.ndarray, root: Part, growth: Growth, bins: Bins, tree: Tree) -> int:
    """Fill `tree` and return its number of nodes. Subtrees that correct no training error become leaves."""
    nodes, counts = tree
    stack, used = [(0, 0, root)], 1
    while stack:
        node, depth, part = stack.pop()
        rows, weights = gather(part, labels, counts[node])
        nodes[node, FEATURE], nodes[node, BRANCH] = LEAF, part.branch
        total, errors = _weight_and_errors(counts[node])
        if errors < ROUNDING or total < 2 * growth.least - ROUNDING or depth == growth.depth:
            continue
        own = np.empty(len(rows), np.int64)
        for i in range(len(rows)):
            own[i] = labels[rows[i]]
        feature, cut = best_test(
            table, rows, own, weights, growth.least, growth.classes, growth.averaged, bins
        )
        if feature == LEAF:
            continue
        parts = divide(table, feature, cut, rows, weights, bins)
        if used + len(parts) > len(nodes):
            return FULL
        nodes[node, FEATURE], nodes[node, CUT] = feature, cut
        nodes[node, FIRST_CHILD], nodes[node, CHILDREN] = used, len(parts)
        for part in parts:
            stack.append((used, depth + 1, part))
            used += 1

    mistakes = np.empty(used)
    for node in range(used - 1, -1, -1):
        mistakes[node] = _weight_and_errors(counts[node])[1]
        if nodes[node, FEATURE] != LEAF:
            below = 0.0
            for i in range(nodes[node, CHILDREN]):
                below += mistakes[nodes[node, FIRST_CHILD] + i]
            if below >= mistakes[node] - _NO_BETTER:
                nodes[node, FEATURE] = LEAF
            mistakes[node] = below
    return used


@kernel
def _errors_if_raised(
    table: Table,
    labels: np.ndarray,
    part: Part,
    top: int,
    pruning: Pruning,
    bins: Bins,
    tree: Tree,
    expected: np.ndarray,
) -> float:
    """Return the pessimistic errors of the subtree at `top`, if it had all its parent's rows.

    With gaps, `part` holds them all, since new rows change the shares of the old. Without, the old rows
    stay where they are, and `part` holds only the new.
    """
    nodes, counts = tree.nodes, np.empty(tree.counts.shape[1])
    stack, errors = [(top, 0, part)], 0.0 if pruning.gaps else expected[top]
    while stack:
        node, _, part = stack.pop()
        rows, weights = gather(part, labels, counts)
        if node != LEAF and nodes[node, FEATURE] != LEAF:
            for below in divide(table, nodes[node, FEATURE], nodes[node, CUT], rows, weights, bins):
                stack.append((_child(nodes, node, below.branch), 0, below))
            continue
        if node != LEAF and not pruning.gaps:
            errors -= expected[node]
            for label in range(len(counts)):
                counts[label] += tree.counts[node, label]
        errors += pessimistic_errors(counts, pruning)
    return errors


@kernel
def _adopt_test(nodes: np.ndarray, node: int, source: int) -> None:
    for field in range(BRANCH):
        nodes[node, field] = nodes[source, field]


@kernel
def prune(
    table: Table, labels: np.ndarray, root: Part, pruning: Pruning, bins: Bins, tree: Tree, used: int
) -> int:
    """From the leaves up, keep each subtree, or replace it by a leaf or by its heaviest branch."""
    nodes, counts = tree
    expected = np.empty(len(nodes))
    stack = [(0, 0, root)]
    while stack:
        node, visits, part = stack.pop()
        if visits == 0:
            rows, weights = gather(part, labels, counts[node])
            expected[node] = pessimistic_errors(counts[node], pruning)
            if nodes[node, FEATURE] == LEAF:
                continue
            parts = divide(table, nodes[node, FEATURE], nodes[node, CUT], rows, weights, bins)
            if len(parts) > nodes[node, CHILDREN]:
                # A raised subtree has rows for branches that were empty, so the siblings move to make room.
                if used + len(parts) > len(nodes):
                    return FULL
                for i in range(len(parts)):
                    nodes[used + i, FEATURE], nodes[used + i, BRANCH] = LEAF, parts[i].branch
                    child = _child(nodes, node, parts[i].branch)
                    if child != LEAF:
                        _adopt_test(nodes, used + i, child)
                nodes[node, FIRST_CHILD], nodes[node, CHILDREN] = used, len(parts)
                used += len(parts)
            stack.append((node, 1, part))
            for i in range(len(parts)):
                stack.append((nodes[node, FIRST_CHILD] + i, 0, parts[i]))
            continue

        kept, heaviest, most = 0.0, nodes[node, FIRST_CHILD], 0.0
        for child in range(heaviest, heaviest + nodes[node, CHILDREN]):
            kept += expected[child]
            weight = _weight_and_errors(counts[child])[0]
            if weight > most - ROUNDING:
                heaviest, most = child, weight
        raised = np.inf
        if pruning.raising and nodes[heaviest, FEATURE] != LEAF:
            sent = part
            if not pruning.gaps:
                rows, weights = gather(part, labels, counts[node])
                parts = divide(table, nodes[node, FEATURE], nodes[node, CUT], rows, weights, bins)
                own = parts[heaviest - nodes[node, FIRST_CHILD]]
                # Everything before its own rows, and the whole of everything after them.
                sent = Part(own.branch, own.rows, own.weights, 0, own.start, own.stop, 1.0)
            raised = _errors_if_raised(table, labels, sent, heaviest, pruning, bins, tree, expected)
        if expected[node] <= min(kept, raised) + _SLACK:
            nodes[node, FEATURE] = LEAF
        elif raised <= kept + _SLACK:
            _adopt_test(nodes, node, heaviest)
            stack.append((node, 0, part))
        else:
            expected[node] = kept
    return used


@kernel
def reachable(nodes: np.ndarray) -> np.ndarray:
    """Return the nodes that pruning left, breadth first. `FIRST_CHILD` is renumbered to match."""
    order, size, done = np.empty(len(nodes), np.int64), 1, 0
    order[0] = 0
    while done < size:
        node, done = order[done], done + 1
        if nodes[node, FEATURE] == LEAF:
            nodes[node, CUT] = nodes[node, FIRST_CHILD] = nodes[node, CHILDREN] = 0
            continue
        for i in range(nodes[node, CHILDREN]):
            order[size + i] = nodes[node, FIRST_CHILD] + i
        nodes[node, FIRST_CHILD] = size
        size += nodes[node, CHILDREN]
    return order[:size]


@kernel
def add_votes(
    nodes: np.ndarray, counts: np.ndarray, thresholds: np.ndarray, matrix: np.ndarray, votes: np.ndarray
) -> None:
    """Add each row's class probabilities to `votes`. A nominal test has a threshold of NaN."""
    stack, shares = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    for row in range(len(votes)):
        stack[0], shares[0], size = 0, 1.0, 1
        while size:
            size -= 1
            node, share = stack[size], shares[size]
            total = _weight_and_errors(counts[node])[0]
            if nodes[node, FEATURE] != LEAF:
                value = matrix[nodes[node, FEATURE], row]
                if np.isnan(value):
                    for i in range(nodes[node, CHILDREN]):
                        child = nodes[node, FIRST_CHILD] + i
                        stack[size] = child
                        shares[size] = share * _weight_and_errors(counts[child])[0] / total
                        size += 1
                    continue
                threshold = thresholds[node]
                child = _child(nodes, node, int(value) if np.isnan(threshold) else int(value > threshold))
                if child != LEAF:
                    stack[size] = child
                    size += 1
                    continue
            # A leaf, or the parent of an empty branch.
            for label in range(counts.shape[1]):
                votes[row, label] += share * counts[node, label] / total
