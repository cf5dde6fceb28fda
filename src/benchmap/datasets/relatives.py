"""Recognises datasets that are no copies, and yet share rows or columns. They may be one family."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping

from scipy.cluster.hierarchy import DisjointSet

from benchmap.datasets.duplicates import Fingerprint
from benchmap.errors import listing
from benchmap.notes import Kind, Note

_FEWEST_ROWS, _ROW_SHARE = 5, 0.2
_FEWEST_COLUMNS, _FEWEST_NAMES, _NAME_SHARE = 2, 4, 0.7
_MOST_OWNERS = 5
_NUMBERED = re.compile(r"[^\W\d]*\d+[a-z]?|[a-z]")
"""Names such as V1, attr12 or x tell nothing of a column."""


def notes(fingerprints: Mapping[str, Fingerprint]) -> Iterator[tuple[str, Note]]:
    """Yield each dataset that has a relative, with a note that is the same for its whole group."""
    groups = DisjointSet(fingerprints)
    named = {
        name: {each for each in own.names if not _NUMBERED.fullmatch(each)}
        for name, own in fingerprints.items()
    }

    def link(parts: Mapping[str, Collection[Hashable]], is_enough: Callable[[str, str, int], bool]) -> None:
        """Compare each dataset with the first few to have had each of its parts, and not with every other."""
        owners: dict[Hashable, list[str]] = defaultdict(list)
        for name, own in sorted(parts.items()):
            for other in {other for part in own for other in owners[part][:_MOST_OWNERS]}:
                if is_enough(name, other, sum(part in parts[other] for part in own)):
                    groups.merge(name, other)
            for part in own:
                owners[part].append(name)

    def shares_rows(one: str, other: str, shared: int) -> bool:
        # Each sample holds the least hashes, so both are whole only up to the smaller of their limits.
        samples = fingerprints[one].sample, fingerprints[other].sample
        limit = min(map(max, samples))
        return shared >= max(
            _FEWEST_ROWS, _ROW_SHARE * min(sum(row <= limit for row in each) for each in samples)
        )

    def shares_names(one: str, other: str, shared: int) -> bool:
        return shared >= max(_FEWEST_NAMES, _NAME_SHARE * min(len(named[one]), len(named[other])))

    link({name: own.sample for name, own in fingerprints.items()}, shares_rows)
    link(
        {name: own.columns for name, own in fingerprints.items()}, lambda *found: found[2] >= _FEWEST_COLUMNS
    )
    link(named, shares_names)
    for group in map(sorted, groups.subsets()):
        note = Note(
            Kind.RELATED, f"rows or columns are shared among {listing(group)}: see `compare.families`"
        )
        yield from ((name, note) for name in group if len(group) > 1)
