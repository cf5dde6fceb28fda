"""Which looks are at the same variant of the champion."""

from math import isclose

from benchmap.compare.results import TIE
from benchmap.ledger.file import Entry


def variant_numbers(looks: list[Entry]) -> list[int]:
    """Number the looks' variants from 1.

    Scores decide where they can be set side by side, and else the source and the settings do.
    """
    numbers: list[int] = []
    for look in looks:
        earlier = [(number, each, _agree(look, each)) for number, each in zip(numbers, looks, strict=False)]
        others = {number for number, _, agree in earlier if agree is False}
        by_scores = [number for number, _, agree in earlier if agree]
        by_source = [number for number, each, _ in earlier if each.variant == look.variant]
        same = [number for number in by_source + by_scores if number not in others]
        numbers.append(same[-1] if same else max(numbers, default=0) + 1)
    return numbers


def _agree(one: Entry, other: Entry) -> bool | None:
    """Tell whether two looks have the same scores for the champion. None means that they cannot show it."""
    if one.protocol != other.protocol:
        return None
    theirs = {seen.data: seen.scores[0] for seen in other.datasets.values() if seen.scores}
    pairs = [
        (seen.scores[0], theirs[seen.data])
        for seen in one.datasets.values()
        if seen.scores and seen.data in theirs
    ]
    # A failure that a retry mends is no new variant.
    pairs = [pair for pair in pairs if None not in pair or one.variant != other.variant]
    same = [a == b if a is None or b is None else isclose(a, b, rel_tol=TIE) for a, b in pairs]
    return all(same) if same else None
