"""The inner loops of the Boolean concepts, over a hash table of terms that grows only with mistakes.

A term is a set of attributes. Its key is the sum of their 64-bit codes, so their order does not matter. The
kernels follow the conventions of `_kernels`, but stop before a row for which the table lacks room, and
return the rows done and the room needed.
"""

from typing import NamedTuple

import numpy as np

from benchmap.jit import kernel
from benchmap.learners.streaming._kernels import is_positive

TERMS, ATTRIBUTES, THRESHOLD = range(3)
"""The entries of `Table.counts`."""
NONE = -1
_BLOCK = 64
_STEPS = 2.0**40
"""Weights are added as whole steps of about a threshold over this. That is exact, so order cannot matter."""


class Table(NamedTuple):
    keys: np.ndarray
    weights: np.ndarray
    slots: np.ndarray
    """Each term's position in `keys`, under open addressing. The length is a power of two."""
    counts: np.ndarray


class Batch(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    ids: np.ndarray
    """The number under which the table knows each column's attribute, or NONE."""


@kernel
def _code(attribute: int) -> int:
    """Hash an attribute by SplitMix64's mixing function (Steele, Lea and Flood 2014)."""
    bits = np.uint64(attribute + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def _slot(keys: np.ndarray, slots: np.ndarray, key: int) -> int:
    slot = key & (len(slots) - 1)
    while slots[slot] != NONE and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def index(keys: np.ndarray, slots: np.ndarray) -> None:
    for term in range(len(keys)):
        slots[_slot(keys, slots, keys[term])] = term


@kernel
def _add_steps(terms: np.ndarray, weights: np.ndarray, scale: float, votes: np.ndarray) -> None:
    # A block's rows stay in the cache while each machine adds its column in a register.
    for start in range(0, len(terms), _BLOCK):
        block = terms[start : start + _BLOCK]
        for m in range(len(votes)):
            steps = 0
            for term in block:
                steps += int(weights[np.uint64(term), m] * scale)
            votes[m] += steps


@kernel
def _number(present: np.ndarray, ids: np.ndarray, counts: np.ndarray) -> None:
    for j in present:
        if ids[j] == NONE:
            ids[j] = counts[ATTRIBUTES]
            counts[ATTRIBUTES] += 1


@kernel
def _conjunctions(
    present: np.ndarray, ids: np.ndarray, table: Table, k: int, store: bool, found: np.ndarray
) -> int:
    """List the stored conjunctions of up to k present attributes, from column 1 of `found`; returns the end.

    A column of `found` is a term, its length and the position after its last attribute. The first is empty.
    """
    keys, _, slots, counts = table
    parent, end = 0, 1
    while parent < end and found[1, parent] < k:
        stem = keys[found[0, parent]] if parent else 0
        for position in range(found[2, parent], len(present)):
            if ids[present[position]] == NONE:
                continue
            key = stem + _code(ids[present[position]])
            slot = _slot(keys, slots, key)
            if slots[slot] == NONE and store:
                slots[slot], keys[counts[TERMS]] = counts[TERMS], key
                counts[TERMS] += 1
            # The parts of a stored term are all stored, so a missing term need not be extended.
            if slots[slot] != NONE:
                found[0, end], found[1, end], found[2, end] = slots[slot], found[1, parent] + 1, position + 1
                end += 1
        parent += 1
    return end


@kernel(error_model="numpy")
def dnf(
    batch: Batch,
    sizes: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    table: Table,
    k: int,
    kept: float,
    found: np.ndarray,
    scores: np.ndarray,
) -> tuple[int, int]:
    """`sizes` counts each row's conjunctions, and `kept` is what a false positive leaves of a weight."""
    starts, columns, ids = batch
    keys, weights, _, counts = table
    machines = weights.shape[1]
    for t, i in enumerate(order):
        if len(labels) and counts[TERMS] + sizes[i] > len(keys):
            return t, counts[TERMS] + sizes[i]
        present, votes = columns[starts[i] : starts[i + 1]], scores[t]
        # A literal False or True would have `_conjunctions` compiled twice.
        end = _conjunctions(present, ids, table, k, k < 0, found)
        scale = _STEPS / 2.0 ** np.ceil(np.log2(counts[THRESHOLD]))
        _add_steps(found[0][1:end], weights, scale, votes)
        for m in range(machines):
            # Half a step makes the score of a tie positive.
            votes[m] = (votes[m] + 0.5) / (counts[THRESHOLD] * scale) - 1
        if len(labels) == 0:
            continue
        counts[THRESHOLD] = max(counts[THRESHOLD], sizes[i])
        for m in range(machines):
            positive = is_positive(labels[i], m, machines)
            if positive == (votes[m] > 0):
                continue
            if positive and end <= sizes[i]:
                _number(present, ids, counts)
                end = _conjunctions(present, ids, table, k, positive, found)
            for entry in range(1, end):
                term = found[0, entry]
                if positive:
                    weights[term, m] = 2 * weights[term, m] if weights[term, m] else 1.0
                else:
                    weights[term, m] *= kept
    return len(order), 0


@kernel(error_model="numpy")
def cnf(
    batch: Batch,
    order: np.ndarray,
    labels: np.ndarray,
    table: Table,
    members: np.ndarray,
    kept: float,
    scores: np.ndarray,
) -> tuple[int, int]:
    """`members` has each clause's attributes and then NONE; `kept` is what a missed positive leaves."""
    starts, columns, ids = batch
    keys, weights, slots, counts = table
    machines, k = weights.shape[1], members.shape[1]
    # The last entry, which NONE indexes, stays false.
    is_true = np.zeros(counts[ATTRIBUTES] + len(ids) + 1, np.int64)
    violated = np.zeros(len(keys), np.int64)
    for t, i in enumerate(order):
        present, votes = columns[starts[i] : starts[i + 1]], scores[t]
        for j in present:
            is_true[ids[j]] = ids[j] != NONE
        end, short = 0, 0
        for clause in range(counts[TERMS]):
            hits = 0
            for place in range(k):
                hits += is_true[members[clause, place]]
            violated[end] = clause
            end += hits == 0
            short += (hits == 0) & (members[clause, k - 1] == NONE)
        for j in present:
            is_true[ids[j]] = 0
        if len(labels) and counts[TERMS] + short * len(present) > len(keys):
            return t, counts[TERMS] + short * len(present)
        _add_steps(violated[:end], weights, _STEPS, votes)
        for m in range(machines):
            votes[m] = 1 - (votes[m] + 0.5) / _STEPS
            if len(labels) == 0 or is_positive(labels[i], m, machines) == (votes[m] > 0):
                continue
            if votes[m] > 0:
                for entry in range(end):
                    weights[violated[entry], m] *= 2
                continue
            _number(present, ids, counts)
            share = (1 - kept) / 2 / 2.0 ** np.ceil(np.log2(max(len(present), 1)))
            for entry in range(end):
                clause = violated[entry]
                weight = weights[clause, m]
                weights[clause, m] *= kept
                if weight == 0 or members[clause, k - 1] != NONE:
                    continue
                for j in present:
                    key = keys[clause] + _code(ids[j])
                    slot = _slot(keys, slots, key)
                    if slots[slot] == NONE:
                        new = counts[TERMS]
                        counts[TERMS] += 1
                        slots[slot], keys[new], members[new, 0] = new, key, ids[j]
                        for place in range(1, k):
                            members[new, place] = members[clause, place - 1]
                    weights[slots[slot], m] = max(weights[slots[slot], m], weight * share)
    return len(order), 0
