"""RIPPER's search for the rules of one class against the rest."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from benchmap.learners.symbolic._conditions import extended, leading_met
from benchmap.learners.symbolic._description_length import delete_costly, exception_bits, rule_bits
from benchmap.learners.symbolic._table import Table, bins_for

_PATIENCE_BITS = 64
_ROUNDING = 1e-6
_NO_CONDITIONS = np.empty((0, 3), np.int64)


@dataclass(frozen=True)
class Candidate:
    conditions: np.ndarray
    covers: np.ndarray
    """Whether the rule covers each row of the table."""
    members: np.ndarray
    """The numbers of the rows that it covers."""
    bits: float


@dataclass
class Covering:
    """A search that separates the `positive` rows of a table from the others. Sets of rows are flags."""

    table: Table
    positive: np.ndarray
    possible_conditions: int
    false_positive_share: float
    folds: int
    least: float
    random: np.random.RandomState

    def __post_init__(self) -> None:
        self.bins = bins_for(self.table, classes=2)
        self.rows, self.positives = np.arange(len(self.positive)), int(np.count_nonzero(self.positive))

    def learn(self, optimisations: int) -> list[Candidate]:
        rules = self.completed([])
        for _ in range(optimisations):
            rules = self.reduced(self.completed(self.optimised(rules)))
        return rules if optimisations else self.reduced(rules)

    def completed(self, rules: list[Candidate]) -> list[Candidate]:
        """Add rules for the positive rows that are left, until one is mostly wrong or costs too much."""
        rules, covered = list(rules), self._union(rules)
        theory = sum(rule.bits for rule in rules)
        shortest = theory + self._exception_bits(covered)
        while (self.positive & ~covered).any():
            growing, pruning = self._split(~covered)
            rule = self._pruned(self._grown(_NO_CONDITIONS, growing), pruning, in_rule_set=False)
            if rule is None or not self._mostly_right(rule.covers & ~covered):
                break
            covered, theory = covered | rule.covers, theory + rule.bits
            bits = theory + self._exception_bits(covered)
            if bits > shortest + _PATIENCE_BITS:
                break
            rules.append(rule)
            shortest = min(shortest, bits)
        return rules

    def optimised(self, rules: list[Candidate]) -> list[Candidate]:
        """Let each rule in turn compete with a revision, grown from it, and a replacement, grown afresh."""
        done: list[Candidate] = []
        earlier, later = self._union([]), np.zeros(len(self.rows), np.int64)
        for rule in rules:
            later[rule.members] += 1
        for place, rule in enumerate(rules):
            later[rule.members] -= 1
            if earlier[rule.members].all():
                continue
            growing, pruning = self._split(~earlier)
            # What a later rule covers is classed as positive whatever this one does.
            pruning = pruning[later[pruning] == 0]
            rest = rules[place + 1 :]
            best, shortest = rule, self._without_costly([*done, rule, *rest])[0]
            for start in (rule.conditions, _NO_CONDITIONS):
                rival = self._pruned(self._grown(start, growing), pruning, in_rule_set=True)
                if rival and (bits := self._without_costly([*done, rival, *rest])[0]) < shortest - _ROUNDING:
                    best, shortest = rival, bits
            done.append(best)
            earlier |= best.covers
        return done

    def reduced(self, rules: list[Candidate]) -> list[Candidate]:
        return list(compress(rules, self._without_costly(rules)[1])) if rules else []

    def _without_costly(self, rules: list[Candidate]) -> tuple[float, np.ndarray]:
        members, bits = [rule.members for rule in rules], np.array([rule.bits for rule in rules])
        sizes = np.array([len(rows) for rows in members])
        return delete_costly(
            np.concatenate(members), sizes, bits, self.positive, self.positives, self.false_positive_share
        )

    def _split(self, available: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draw rows to grow a rule on, and one in `folds` to prune it on, with the same class shares."""
        rows = available.nonzero()[0]
        self.random.shuffle(rows)
        positive = self.positive[rows]
        rows = np.concatenate((rows[positive], rows[~positive]))
        held_out = np.zeros(len(available), bool)
        held_out[rows[self.folds - 1 :: self.folds]] = True
        return (available & ~held_out).nonzero()[0], held_out.nonzero()[0]

    def _grown(self, start: np.ndarray, rows: np.ndarray) -> np.ndarray:
        # A copy, to let go of the room that the kernel set aside.
        return extended(self.table, self.positive, start, rows, self.least, self.bins).copy()

    def _pruned(self, conditions: np.ndarray, rows: np.ndarray, in_rule_set: bool) -> Candidate | None:
        """Keep the best leading conditions, by precision on `rows` or by the whole rule set's accuracy."""
        if not len(conditions):
            return None
        met = leading_met(self.table.codes, conditions, self.rows)
        exactly = np.bincount(2 * met[rows] + self.positive[rows], minlength=2 * len(conditions) + 2)
        wrong, right = exactly.reshape(-1, 2)[::-1].cumsum(axis=0)[::-1].T
        worth = right - wrong if in_rule_set else (right + 1) / (right + wrong + 2)
        # A rule that does no better than the empty one is left whole, for the description length to judge.
        length = int(worth.argmax()) or len(conditions)
        covers, bits = met >= length, rule_bits(length, self.possible_conditions)
        return Candidate(conditions[:length], covers, covers.nonzero()[0], bits)

    def _mostly_right(self, covered: np.ndarray) -> bool:
        return bool(2 * np.count_nonzero(covered & self.positive) > np.count_nonzero(covered))

    def _exception_bits(self, covered: np.ndarray) -> float:
        size, hits = int(np.count_nonzero(covered)), int(np.count_nonzero(covered & self.positive))
        return exception_bits(len(covered), self.positives, size, hits, self.false_positive_share)

    def _union(self, rules: list[Candidate]) -> np.ndarray:
        covered = np.zeros(len(self.positive), bool)
        for rule in rules:
            covered |= rule.covers
        return covered
