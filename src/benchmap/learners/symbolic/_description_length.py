"""The bits that it takes to send a rule set, and then the rows that it gets wrong."""

from math import log2

import numpy as np

from benchmap.jit import kernel


@kernel
def subset_bits(size: int, chosen: int, probability: float) -> float:
    """Return the bits needed to name `chosen` of `size` items, each expected with that probability."""
    bits = -chosen * log2(probability) if chosen else 0.0
    return bits - (size - chosen) * log2(1 - probability) if chosen < size else bits


def rule_bits(conditions: int, possible: int) -> float:
    """Return the bits of a rule's length and conditions, halved to allow for redundancy (Cohen 1995)."""
    length = log2(conditions) + (2 * log2(log2(conditions)) if conditions > 1 else 0)
    return (length + subset_bits(possible, conditions, conditions / possible)) / 2


@kernel
def exception_bits(rows: int, positives: int, covered: int, hits: int, false_positive_share: float) -> float:
    """Return the bits of Quinlan's (1995) code for the errors: their number, and which rows they are.

    Those in the larger group are coded as if `false_positive_share` of all errors were false positives.
    """
    uncovered, false_positives, false_negatives = rows - covered, covered - hits, positives - hits
    errors = false_positives + false_negatives
    if covered > uncovered:
        larger, wrong, expected = covered, false_positives, false_positive_share * errors
    else:
        larger, wrong, expected = uncovered, false_negatives, (1 - false_positive_share) * errors
    # Half a row short of certainty, in case more errors are expected than the group has rows.
    bits = log2(rows + 1.0) + subset_bits(larger, wrong, min(expected, larger - 0.5) / larger)
    return bits + subset_bits(rows - larger, errors - wrong, (errors - wrong) / max(rows - larger, 1))


@kernel
def delete_costly(
    members: np.ndarray,
    sizes: np.ndarray,
    bits: np.ndarray,
    positive: np.ndarray,
    positives: int,
    false_positive_share: float,
) -> tuple[float, np.ndarray]:
    """From the last rule to the first, delete those that lengthen the description or are mostly wrong.

    `members` lists the `sizes[0]` rows that the first rule covers, then the second's, and so on.
    Returns the length of the description that remains, and which rules are kept.
    """
    rows, kept = len(positive), np.zeros(len(sizes), np.bool_)
    rules_covering, covered, hits, stop = np.zeros(rows, np.int64), 0, 0, 0
    for rule in range(len(sizes)):
        lead = 0
        for i in range(stop, stop + sizes[rule]):
            row = members[i]
            if rules_covering[row] == 0:
                covered, hits, lead = covered + 1, hits + positive[row], lead + 2 * positive[row] - 1
            rules_covering[row] += 1
        kept[rule], stop = lead > 0, stop + sizes[rule]

    theory, exceptions = 0.0, exception_bits(rows, positives, covered, hits, false_positive_share)
    for rule in range(len(sizes) - 1, -1, -1):
        start, covered_without, hits_without = stop - sizes[rule], covered, hits
        for i in range(start, stop):
            if rules_covering[members[i]] == 1:
                covered_without, hits_without = covered_without - 1, hits_without - positive[members[i]]
        without = exception_bits(rows, positives, covered_without, hits_without, false_positive_share)
        if kept[rule] and without > exceptions + bits[rule]:
            theory += bits[rule]
        else:
            kept[rule], covered, hits, exceptions = False, covered_without, hits_without, without
            for i in range(start, stop):
                rules_covering[members[i]] -= 1
        stop = start
    return theory + exceptions, kept
