"""What the ledger says about the current look: what came before it, and a test that allows for that."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from benchmap.compare.families import family_mean
from benchmap.compare.results import champion_leads
from benchmap.ledger.file import Entry, Seen
from benchmap.ledger.max_t import max_t
from benchmap.ledger.variants import variant_numbers
from benchmap.metrics import best_score

COUNTS = [
    "variants", "datasets_seen", "openings", "variant_number", "side_variants", "looks", "datasets_removed",
    "datasets_outside",
]  # fmt: skip
COLUMNS = ["p_ledger", *COUNTS, "rivals_removed", "rivals_changed"]


@dataclass(frozen=True)
class History:
    entries: list[Entry]
    current: Entry
    pool: str = "real"

    @cached_property
    def looks(self) -> list[Entry]:
        """The looks, with ablations' and sweeps' first and the current one last. Later scores prevail."""
        earlier = [each for each in self.entries if each.event == "look"]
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
        leads, datasets = self._leads()
        main_numbers = {number for look, number in zip(self.looks, numbers, strict=True) if not look.study}
        return {
            "p_ledger": _largest_p(leads),
            "variants": len(set(numbers)),
            "datasets_seen": datasets,
            "openings": len(opened),
            "variant_number": numbers[-1],
            "side_variants": len(set(numbers) - main_numbers),
            "looks": len(np.unique(np.nan_to_num(leads).round(10), axis=0)),
            "datasets_removed": len(removed),
            "datasets_outside": len(gone - removed - closed),
            "rivals_removed": ", ".join(self._removed_rivals()),
            "rivals_changed": ", ".join(filter(self._has_changed, self.current.rivals)),
        }

    def test_on(self, datasets: Collection[str]) -> tuple[float, int]:
        """Return the p of the same test on these datasets alone, and how many of them it counts."""
        leads, count = self._leads(self._rows_called(datasets))
        return _largest_p(leads), count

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

    def _has_changed(self, rival: str) -> bool:
        """Tell whether a rival has had several variants, as a baseline that was weakened has."""
        looks = [look for look in self.looks if rival in look.rivals and look.study == self.current.study]
        if len({look.rivals[rival] for look in looks}) < 2:
            return False
        return max(variant_numbers([_as_champion(look, rival) for look in looks])) > 1

    @cached_property
    def _identities(self) -> tuple[list[dict[int, Seen]], dict[str, int]]:
        """Number the datasets of all looks, so that a copy or a new name does not make a new dataset."""
        by_data: dict[str, int] = {}
        by_name: dict[str, int] = {}
        numbered, count = [], 0
        for look in reversed(self.looks):
            rows: dict[int, Seen] = {}
            for group in _copies_in(look, self.pool):
                # Another seed generates other data under the same names.
                known = [by_data.get(seen.data) for seen in group.values()]
                known += [by_name.get(name) for name, seen in group.items() if not seen.generated]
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

    def _leads(self, only: set[int] | None = None) -> tuple[np.ndarray, int]:
        """Return the leads by look, dataset or family, and current rival; and how many the last look counts.

        Each look is as its own audit saw it: with its own families and scale, and with the last scores of the
        datasets that it lacks. A look that lacks a rival takes its current scores, if they are of one metric.
        """
        now, count = self.current, 1 + max(row for rows in self._datasets for row in rows)
        latest, best = _table(now, self._datasets[-1], count), np.zeros((count, 1))
        own, others = np.zeros((count, len(now.rivals))), np.full((count, len(now.rivals)), np.nan)
        families: dict[int, str] = {}
        columns: dict[tuple[int, ...], int] = {}
        found = []
        for look, seen in zip(self.looks, self._datasets, strict=True):
            table, rows = _table(look, seen, count), list(seen)
            families |= {row: seen[row].family for row in rows if only is None or row in only}
            best[rows], units = np.nan_to_num(_best(look)), _units(families)
            places = [columns.setdefault(unit, len(columns)) for unit in units]
            # A champion that was then a rival was looked at too, and its own scores are the ones to keep.
            for champion in sorted({0, _column_of(look, now.champion, now.variant) or 0}):
                for place, rival in enumerate(now.rivals.items()):
                    if (column := _column_of(look, *rival)) is not None:
                        own[rows, place], others[rows, place] = table[rows, champion], table[rows, column]
                    elif look.metric == now.metric:
                        both = [row for row in rows if row in self._datasets[-1]]
                        own[both, place], others[both, place] = table[both, champion], latest[both, 1 + place]
                found.append((places, _leads_of(own, others, best, units, look.scale == "relative")))
        leads = np.full((len(found), len(columns), len(now.rivals)), np.nan)
        for number, (places, values) in enumerate(found):
            leads[number, places] = values
        return leads, len(units)


def _table(look: Entry, rows: dict[int, Seen], count: int) -> np.ndarray:
    """Return a look's scores by the datasets' numbers, with the champion's first."""
    table = np.full((count, 1 + len(look.rivals)), np.nan)
    for row, seen in rows.items():
        table[row] = np.array(seen.scores, float)
    return table


def _best(look: Entry) -> float:
    known = (score for seen in look.datasets.values() for score in seen.scores if score is not None)
    return best_score(look.metric, max(known, default=0))


def _units(families: dict[int, str]) -> list[tuple[int, ...]]:
    """Return the datasets that count as one: each family's members, and each other dataset by itself."""
    members: dict[str | int, list[int]] = defaultdict(list)
    for row, family in sorted(families.items()):
        members[family or row].append(row)
    return list(map(tuple, members.values()))


def _leads_of(
    own: np.ndarray, others: np.ndarray, best: np.ndarray, units: list[tuple[int, ...]], relative: bool
) -> np.ndarray:
    """Return the champion's lead over each rival, in each unit."""
    scores = np.hstack([own, others]) - best * relative
    means = scores[[rows[0] for rows in units]]
    for number, rows in enumerate(map(list, units)):
        if len(rows) > 1:
            means[number] = family_mean(scores[rows], in_logs=relative and not best[rows].any())
    return champion_leads(means[:, : own.shape[1]], means[:, own.shape[1] :], relative)


def _as_champion(look: Entry, rival: str) -> Entry:
    """Return the look as if this rival had been its champion."""
    column = 1 + list(look.rivals).index(rival)
    datasets = {
        name: seen.model_copy(update={"scores": seen.scores[column : column + 1]})
        for name, seen in look.datasets.items()
    }
    return look.model_copy(update={"variant": look.rivals[rival], "datasets": datasets})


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
    """Return where a look has a learner's scores. It may know the learner under another name."""
    names, variants = [look.champion, *look.rivals], [look.variant, *look.rivals.values()]
    if name in names:
        return names.index(name)
    return variants.index(variant) if variant and variant in variants else None
