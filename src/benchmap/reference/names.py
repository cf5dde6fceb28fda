"""Which of a table's learners and datasets are which of the study's."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from benchmap.datasets.columns import letters_of
from benchmap.errors import UserError

UNPAIRED_COLUMNS = ["kind", "side", "name", "suggestion"]
_MOST_COMPARISONS = 250_000


def paired(theirs: Collection[str], ours: Collection[str], names: Mapping[str, str]) -> dict[str, str]:
    """Return our name for each of theirs that has one: by `names`, or else by the same name in any case.

    Other spellings are only suggested, since `breast cancer` and `breast_cancer` can be different data.

    >>> paired(["C4.5", "Iris", "wine red"], ["c45", "iris", "wine_red"], {"C4.5": "c45"})
    {'C4.5': 'c45', 'Iris': 'iris'}
    """
    pairs = {name: names[name] for name in theirs if names.get(name) in ours}
    if twice := [name for name, count in Counter(pairs.values()).items() if count > 1]:
        raise UserError(f"reference.names: two names are paired with `{twice[0]}`. Keep one.")
    for spelling in (str, str.casefold):
        free = [
            [name for name in theirs if name not in pairs and name not in names],
            {*ours} - {*pairs.values()},
        ]
        left, right = (_unambiguous({name: spelling(name) for name in side}) for side in free)
        pairs |= {name: right[spelt] for spelt, name in left.items() if spelt in right}
    return pairs


def unpaired(
    kind: str, theirs: Collection[str], ours: Collection[str], pairs: Mapping[str, str]
) -> Iterator[list[str | None]]:
    """Yield a row for each name that has no partner. A published one gets our nearest, if any is near."""
    left, right = sorted({*theirs} - {*pairs}), sorted({*ours} - {*pairs.values()})
    free, suggested = _unambiguous({name: letters_of(name) for name in right}), dict[str, str]()
    # The closest matches go first, so that a loose one cannot take their partner.
    for cutoff in (1, 0.8, 0.6) if len(left) * len(right) <= _MOST_COMPARISONS else (1,):
        for name in (name for name in left if name not in suggested):
            spelt = letters_of(name)
            near = {spelt} & free.keys() if cutoff == 1 else get_close_matches(spelt, free, 1, cutoff)
            for each in near:
                suggested[name] = free.pop(each)
    yield from ([kind, "published", name, suggested.get(name)] for name in left)
    yield from ([kind, "rerun", name, None] for name in right)


def _unambiguous(spellings: Mapping[str, str]) -> dict[str, str]:
    """Return the name of each spelling that only one name has."""
    counts = Counter(spellings.values())
    return {spelt: name for name, spelt in spellings.items() if counts[spelt] == 1}
