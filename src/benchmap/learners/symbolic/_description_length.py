"""The bits that it takes to send a rule set, and then the rows that it gets wrong."""

from math import log2


def subset_bits(size: float, chosen: float, probability: float) -> float:
    """To name `chosen` of `size` items, when each is expected to be chosen with that probability."""
    bits = -chosen * log2(probability) if chosen else 0.0
    return bits - (size - chosen) * log2(1 - probability) if chosen < size else bits


def rule_bits(conditions: int, possible: int) -> float:
    """Its length and its conditions, halved to allow for redundant conditions (Cohen 1995)."""
    length = log2(conditions) + (2 * log2(log2(conditions)) if conditions > 1 else 0)
    # Revisions can repeat a condition, so a rule may be longer than the list of possible ones.
    possible = max(possible, conditions)
    return (length + subset_bits(possible, conditions, conditions / possible)) / 2


def exception_bits(
    covered: int, uncovered: int, false_positives: int, false_negatives: int, false_positive_share: float
) -> float:
    """Quinlan's (1995) code: the number of errors, then those in the larger group, then the others.

    The errors in the larger group are coded as if `false_positive_share` of all were false positives.
    """
    errors = false_positives + false_negatives
    if covered > uncovered:
        larger = subset_bits(covered, false_positives, false_positive_share * errors / covered)
        size, wrong = uncovered, false_negatives
    else:
        # Half a row short of certainty, in case more errors are expected than there are rows.
        expected = min((1 - false_positive_share) * errors, uncovered - 0.5)
        larger = subset_bits(uncovered, false_negatives, expected / uncovered)
        size, wrong = covered, false_positives
    return log2(covered + uncovered + 1) + larger + subset_bits(size, wrong, wrong / max(size, 1))
