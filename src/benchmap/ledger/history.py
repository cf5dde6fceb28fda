"""What the ledger says about the current look: what came before it, and a test that allows for that."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmap.compare.families import with_family_means
from benchmap.compare.results import champion_leads
from benchmap.ledger.file import Entry, Seen
from benchmap.ledger.max_t import max_t
from benchmap.ledger.variants import variant_numbers
from benchmap.metrics import best_score

COUNTS = [
    "variants", "datasets_seen", "openings", "variant_number", "side_variants", "looks", "datasets_removed",
    "datasets_outside",
]  # fmt: skip
COLUMNS = ["p_ledger", *COUNTS, "rivals_removed"]


@dataclass(frozen=True)
class History:
    entries: list[Entry]
    current: Entry
    pool: str = "real"
    relative: bool = False

    @cached_property
    def looks(self) -> list[Entry]:
        """Those of ablations and sweeps come first and the current one last, since later scores prevail."""
        earlier = [each for each in self.entries if each.event == "look" and each != self.current]
        # An ablation that changes no score, or a sweep's first value, repeats a look of the study.
        own = [each.datasets for each in [*earlier, self.current] if not each.study]
        earlier = [each for each in earlier if not (each.study and each.datasets in own)]
        return [*sorted(earlier, key=lambda look: not look.study), self.current]

    def facts(self, present: Collection[str], sealed: Collection[str]) -> dict[str, Any]:
        """Return the audit's `COLUMNS`. `present` has the names of all datasets that the study still has."""
        numbers, seen = self._variant_numbers(), self._datasets
        gone = {row for rows in seen for row in rows} - seen[-1].keys()
        own = {row for look, rows in zip(self.looks, seen, strict=True) if not look.study for row in rows}
        removed, closed = (gone & own) - self._rows_called(present), self._rows_called(sealed)
        opened = {number for number, rows in zip(numbers, seen, strict=True) if closed & rows.keys()}
        leads = self._leads()
        main_numbers = {number for look, number in zip(self.looks, numbers, strict=True) if not look.study}
        return {
            "p_ledger": _largest_p(leads),
            "variants": len(set(numbers)),
            "datasets_seen": leads.shape[1],
            "openings": len(opened),
            "variant_number": numbers[-1],
            "side_variants": len(set(numbers) - main_numbers),
            "looks": len(np.unique(np.nan_to_num(leads).round(10), axis=0)),
            "datasets_removed": len(removed),
            "datasets_outside": len(gone - removed),
            "rivals_removed": ", ".join(self._removed_rivals()),
        }

    def p_on(self, datasets: Collection[str]) -> float:
        """Return the p of the same test on these datasets alone."""
        return _largest_p(self._leads(sorted(self._rows_called(datasets))))

    def _variant_numbers(self) -> list[int]:
        """Return the variant of each of `looks`. The study's own are numbered first, as they were tried."""
        tried = [each for each in [*self.entries, self.current] if each.event == "look"]
        tried.sort(key=lambda look: bool(look.study))
        by_look = dict(zip(map(id, tried), variant_numbers(tried), strict=True))
        return [by_look[id(look)] for look in self.looks]

    def _removed_rivals(self) -> list[str]:
        """A rival that has only a new name, or that has become the champion, is not removed."""
        now = self.current
        names, variants = {now.champion, *now.rivals}, {now.variant, *now.rivals.values()} - {""}
        before = {item for look in self.looks if not look.study for item in look.rivals.items()}
        return sorted(
            {name for name, _ in before} - names - {name for name, each in before if each in variants}
        )

    @cached_property
    def _identities(self) -> tuple[list[dict[int, Seen]], dict[str, int]]:
        """Number the datasets of all looks, so that a copy or a new name does not make a new dataset."""
        by_data: dict[str, int] = {}
        by_name: dict[str, int] = {}
        numbered, count = [], 0
        for look in reversed(self.looks):
            rows: dict[int, Seen] = {}
            for group in _copies_in(look, self.pool):
                known = [by_data.get(seen.data) for seen in group.values()] + [*map(by_name.get, group)]
                row = next((each for each in known if each is not None and each not in rows), count)
                count = max(count, row + 1)
                for name, seen in group.items():
                    by_data.setdefault(seen.data, row)
                    by_name.setdefault(name, row)
                    rows |= {row: seen} if seen.scores else {}
            numbered.append(rows)
        return numbered[::-1], by_name

    @property
    def _datasets(self) -> list[dict[int, Seen]]:
        """For each look, its datasets by their numbers."""
        return self._identities[0]

    def _rows_called(self, names: Collection[str]) -> set[int]:
        return {row for name, row in self._identities[1].items() if name in names}

    def _leads(self, only: list[int] | None = None) -> np.ndarray:
        """Return the champion's leads by look, dataset and current rival.

        Each look keeps the last scores of the datasets that it lacks, as its own audit did. A look that lacks
        a rival is set against that rival's current scores, if they are of the same metric.
        """
        count, rivals = 1 + max(self._identities[1].values()), list(self.current.rivals.items())
        scores = [
            self._scores(look, rows, count) for look, rows in zip(self.looks, self._datasets, strict=True)
        ]
        own, others = np.zeros((count, len(rivals))), np.full((count, len(rivals)), np.nan)
        families = {row: seen.family for rows in self._datasets for row, seen in rows.items()}
        kept = sorted(families) if only is None else only
        leads = []
        for look, rows, table in zip(self.looks, map(list, self._datasets), scores, strict=True):
            for place, rival in enumerate(rivals):
                if (column := _column_of(look, *rival)) is not None:
                    own[rows, place], others[rows, place] = table[rows, 0], table[rows, column]
                elif look.metric == self.current.metric:
                    both = [row for row in rows if row in self._datasets[-1]]
                    own[both, place], others[both, place] = table[both, 0], scores[-1][both, 1 + place]
            ours, theirs = (
                self._averaged(each[kept], [families[row] for row in kept]) for each in (own, others)
            )
            leads.append(champion_leads(ours, theirs, self.relative))
        return np.array(leads)

    def _scores(self, look: Entry, rows: dict[int, Seen], count: int) -> np.ndarray:
        """Return a look's scores by the datasets' numbers. On the relative scale they are negated errors."""
        table = np.full((count, 1 + len(look.rivals)), np.nan)
        for row, seen in rows.items():
            table[row] = np.array(seen.scores, float)
        return table - np.nan_to_num(self._best(look)) * self.relative

    def _averaged(self, scores: np.ndarray, families: list[str]) -> np.ndarray:
        """Put each family's mean in the place of its members."""
        if not any(families):
            return scores
        members = pd.Series(families).rename(str).loc[lambda names: names != ""]
        table = pd.DataFrame(scores).rename(index=str)
        in_logs = pd.Series(self.relative and self._best(self.current) == 0, table.index)
        return with_family_means(table, members, in_logs).drop(members.index).to_numpy()

    @staticmethod
    def _best(look: Entry) -> float:
        known = (score for seen in look.datasets.values() for score in seen.scores if score is not None)
        return best_score(look.metric, max(known, default=0))


def _largest_p(leads: np.ndarray) -> float:
    return max((max_t(leads[:, :, rival]) for rival in range(leads.shape[2])), default=np.nan)


def _copies_in(look: Entry, pool: str) -> Iterator[dict[str, Seen]]:
    """Yield each of the look's datasets in the pool, together with its copies."""
    groups: dict[str, dict[str, Seen]] = defaultdict(dict)
    for name, seen in look.datasets.items():
        if pool == "all" or seen.generated == (pool == "generated"):
            groups[seen.copy_of or name][name] = seen
    yield from groups.values()


def _column_of(look: Entry, name: str, variant: str) -> int | None:
    """Return where a look has the scores of a rival, which it may know under another name."""
    names = (
        [name] if name in look.rivals else [old for old, each in look.rivals.items() if each == variant != ""]
    )
    return 1 + list(look.rivals).index(names[0]) if names else None
