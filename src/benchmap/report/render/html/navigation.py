"""The page's navigation: its sections, and the parts of them that readers look for by name."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from benchmap.report.document.blocks import Block, Figure, Section, Table

_PARTS = {
    "table-leaderboard_*": "Leaderboard",
    "figure-budget": "Budgets",
    "table-metrics": "Metrics",
    "table-ranks_by": "Groups",
}


def anchor(block: Table | Figure) -> str:
    return f"{type(block).__name__.lower()}-{block.name}"


def entries(sections: Sequence[tuple[Section, list[Block]]]) -> Iterator[tuple[str, str]]:
    """Yield the id and the title of each place to go to, in the page's order."""
    for section, blocks in sections:
        yield section.name, section.title
        for name in (anchor(block) for block in blocks if isinstance(block, Table | Figure)):
            yield from ((name, title) for pattern, title in _PARTS.items() if fnmatchcase(name, pattern))
