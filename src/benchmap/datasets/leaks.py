"""Finds columns that reveal the class: copies of the target, and identifiers that predict it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from benchmap.config.datasets import DataFile
from benchmap.datasets import identifiers
from benchmap.datasets.chance import joined
from benchmap.datasets.columns import MISSING_NUMBER, letters_of
from benchmap.datasets.dataset import GROUP, TARGET, Dataset
from benchmap.datasets.twins import equal_rows
from benchmap.errors import UserError, config_line, quoted
from benchmap.notes import Kind, Note

WORDS = {
    Kind.TARGET_COPY: ("copies the target", "copy the target"),
    Kind.IDENTIFIER: ("is an identifier that predicts the class", "are identifiers that predict the class"),
}
_ERRORS_LEFT, _ERRORS_LEFT_IF_SAME_NAME, _ERRORS_LEFT_BY_FINER = 0.08, 0.25, 0.02
"""The share of the majority class's errors that a copy may leave."""
_FEW_ERRORS, _FEW_ERRORS_IN_A_CLASS = 0.03, 0.05
_LEAST_FILLED = 0.2
_LEAST_KAPPA, _LEAST_KAPPA_OF_NAMES, _LEAST_Z = 0.1, 0.6, 3.5
_GAP_NUMBERS = frozenset([-1, -9, -99, -999, -9999, 99, 999, 9999])


def find(dataset: Dataset, copies: np.ndarray) -> dict[str, Kind]:
    """Return the kind of each leaking column, by its name in the file. `copies` is `twins.copied_rows`."""
    layout, frame = dataset.layout, dataset.frame
    groups = layout[GROUP].to_numpy() if layout is not None and GROUP in layout else np.arange(len(frame))
    if copies.max() + 1 < len(copies):
        # An oversampled row repeats its identifier, which would then pass for a measurement.
        once = np.unique(equal_rows(frame), return_index=True)[1]
        frame, groups, copies = frame.iloc[once], groups[once], copies[once]
    labels, classes = pd.factorize(frame[TARGET])
    target = _Labels(labels, len(classes), groups, copies, frame.shape[1] - 1)
    columns = {dataset.renamed.get(str(name), str(name)): c for name, c in frame.items() if name != TARGET}
    found: dict[str, Kind] = {}
    marking, target_words = defaultdict(list), set(identifiers.words(dataset.target))
    for name, column in columns.items():
        codes, values = identifiers.coded(column)
        count_tables = list(target.count_tables(codes, values))
        has_target_name = target_words and target_words <= set(identifiers.words(name))
        errors_left = _ERRORS_LEFT_IF_SAME_NAME if has_target_name else _ERRORS_LEFT
        if any(target.is_copy(counts, errors_left) for counts in count_tables):
            found[name] = Kind.TARGET_COPY
        elif target.is_predicted_by(column, codes, values):
            found[name] = Kind.IDENTIFIER
        elif target.is_finer_copy(codes, values):
            found[name] = Kind.TARGET_COPY if len(values) <= 5 * len(classes) else Kind.IDENTIFIER
        else:
            for label in {label for counts in count_tables for label in target.marked_classes(counts)}:
                marking[label].append(name)
    # One mark may be a trait, as feathers are of birds. A mark for every class is a one-hot copy.
    for label, names in marking.items():
        for name in names:
            if len(marking) >= len(classes) - 1 or _is_named_after(name, dataset.target, classes[label]):
                found[name] = Kind.TARGET_COPY
    return {name: found[name] for name in columns if name in found}


def notes(leaks: dict[str, Kind]) -> Iterator[Note]:
    """Yield a note on each kind of leak that stays, in a public dataset or under `keep`."""
    texts = {
        Kind.TARGET_COPY: "columns that copy the target",
        Kind.IDENTIFIER: "identifiers that predict the class",
    }
    for kind, names in _by_kind(leaks).items():
        yield Note(kind, f"{texts[kind]}: {quoted(names)}", tuple(names))


def refusal(files: list[tuple[DataFile, dict[str, Kind]]]) -> UserError:
    """Build one error that names the leaks of all the files, and the config lines to write."""
    texts = []
    for file, leaks in files:
        causes = [f"{quoted(names)} {WORDS[kind][len(names) > 1]}" for kind, names in _by_kind(leaks).items()]
        drop, keep = config_line("drop", [*file.drop, *leaks]), config_line("keep", [*file.keep, *leaks])
        texts.append(f"{file.path}: {', and '.join(causes)}. Write {drop} or {keep}.")
    texts += [
        "The line goes in the file's entry under `datasets.files`, beside its `path`.",
        "Keep a column only if it is known before the class is; the paper will name it.",
    ]
    if any(Kind.IDENTIFIER in leaks.values() for _, leaks in files):
        texts.append("A column of subjects with several rows each belongs under `group` instead.")
    return UserError(" ".join(texts))


def _by_kind(leaks: dict[str, Kind]) -> dict[Kind, list[str]]:
    return {kind: [name for name in leaks if leaks[name] == kind] for kind in dict.fromkeys(leaks.values())}


def _is_named_after(name: str, target: str, label: str) -> bool:
    """Return whether a column is named after a class, as `species_setosa` and `is_setosa` are."""
    name, target, label = map(letters_of, (name, target, label))
    return name in (target + label, "is" + label)


@dataclass(frozen=True)
class _Labels:
    """The labels that each column is checked against. A column comes as `codes` into its sorted `values`."""

    labels: np.ndarray
    classes: int
    groups: np.ndarray
    copies: np.ndarray
    columns: int

    def count_tables(self, codes: np.ndarray, values: np.ndarray) -> Iterator[np.ndarray]:
        """Yield counts by value and class: filled against empty, with gaps as a value, and without gaps."""
        if (codes < 0).any():
            yield self._counts((codes < 0).astype(int))
        if len(values) <= 2 * self.classes + 10:
            yield (counts := self._counts(codes + 1))
            marks = [v.lower() in MISSING_NUMBER if isinstance(v, str) else v in _GAP_NUMBERS for v in values]
            filled = counts[1:][~np.array(marks, bool)]
            if _LEAST_FILLED * len(codes) <= filled.sum() < len(codes):
                yield filled

    def is_copy(self, counts: np.ndarray, errors_left: float = _ERRORS_LEFT) -> bool:
        """Return whether each class has one value of its own, but for a few errors."""
        sizes, rows = counts.sum(axis=0), counts.sum()
        is_own = counts.argmax(axis=1)[counts.argmax(axis=0)] == np.arange(len(sizes))
        right = counts.max(axis=0) * is_own
        # A column that is empty for whole classes, or marks one common class, is no copy of them all.
        if np.count_nonzero(right) < max(2, 0.75 * len(sizes)):
            return False
        errors, majority_errors = rows - right.sum(), rows - sizes.max()
        # Beside a rare class, a few errors among all rows are many for each of the majority's.
        by_class = 1 - (right[sizes > 0] / sizes[sizes > 0]).mean()
        few = errors <= _FEW_ERRORS * rows and by_class <= _FEW_ERRORS_IN_A_CLASS
        close = few or errors <= errors_left * majority_errors
        return bool(close and self._is_beyond_chance(sizes, rows - len(sizes)))

    def marked_classes(self, counts: np.ndarray) -> list[int]:
        """Return the class that a column of two values tells from all the others."""
        counts = counts[counts.any(axis=1)]
        if len(counts) != 2 or self.classes == 2:
            return []
        rest = counts.sum(axis=1) - counts.T
        likely = set(counts.argmax(axis=1).tolist())
        return [label for label in likely if self.is_copy(np.column_stack([counts[:, label], rest[label]]))]

    def is_finer_copy(self, codes: np.ndarray, values: np.ndarray) -> bool:
        """Return whether a column with more values than classes gives the class by code, and not by size."""
        numeric, rows = values.dtype == float, np.flatnonzero(codes >= 0)
        if not self.classes < len(values) <= len(rows) / 2 or len(rows) < len(codes) / 2:
            return False
        last_label = np.zeros(len(values), int)
        last_label[codes[rows]] = self.labels[rows]
        if (numeric and (values % 1).any()) or (last_label[codes[rows]] == self.labels[rows]).mean() < 0.8:
            return False
        # Rows that share a fold cannot tell each other's class, so they count once.
        cells = codes * self.classes + self.labels
        for together in (self.groups, self.copies):
            rows = rows[np.unique(joined(cells[rows], together[rows]), return_index=True)[1]]
        counts = sparse.csr_array((np.ones(len(rows)), (codes[rows], self.labels[rows])))
        sizes, later_rows = np.bincount(self.labels[rows]), len(rows) - len(values)
        majority_errors = later_rows * (1 - sizes.max() / len(rows))
        changes = np.count_nonzero(np.diff(last_label))
        return bool(
            (not numeric or changes > max(2 * self.classes, len(values) / 4))
            and later_rows >= len(values)
            and len(rows) - counts.max(axis=1).sum() < _ERRORS_LEFT_BY_FINER * majority_errors
            and self._is_beyond_chance(sizes, later_rows)
        )

    def is_predicted_by(self, column: pd.Series, codes: np.ndarray, values: np.ndarray) -> bool:
        """Return whether the column is an identifier, and neighbours in its order share their class."""
        of_rows = identifiers.names_each_row(column)
        if not (of_rows or identifiers.names_subjects(column)):
            return False
        order = identifiers.order(values)
        ranks = codes if order is None else np.append(order, -1)[codes]
        # Rows of one value go in random order, so that the file's own order plays no part.
        rows = np.random.default_rng(0).permutation(np.flatnonzero(ranks >= 0))
        rows = rows[np.argsort(ranks[rows], kind="stable")]
        one, other = rows[:-1], rows[1:]
        usable = (self.groups[one] != self.groups[other]) & (self.copies[one] != self.copies[other])
        if order is None:
            usable &= ranks[one] == ranks[other]
        if usable.sum() < (_LEAST_FILLED * len(rows) if order is None else 1):
            return False
        # Only a number's order is plain to every learner, and subjects may differ a little by nature.
        least = _LEAST_KAPPA if of_rows and values.dtype == float else _LEAST_KAPPA_OF_NAMES
        return self._agree(self.labels[one[usable]], self.labels[other[usable]], least)

    def _agree(self, first: np.ndarray, second: np.ndarray, least_kappa: float) -> bool:
        """Test the agreement of two lists of labels by Cohen's kappa and its variance under independence."""
        ours, theirs = (np.bincount(side, minlength=self.classes) / len(side) for side in (first, second))
        chance = ours @ theirs
        gain = (first == second).mean() - chance
        variance = (chance + chance**2 - (ours * theirs) @ (ours + theirs)) / len(first)
        # In a small file, even one block for each class falls short of that test.
        in_blocks = (first != second).sum() < np.count_nonzero(ours + theirs) <= len(first) / 4
        significant = gain >= least_kappa * (1 - chance) and gain**2 >= _LEAST_Z**2 * variance
        return bool((in_blocks or significant) and self._is_beyond_chance(ours + theirs, len(first)))

    def _counts(self, codes: np.ndarray) -> np.ndarray:
        cells = (codes.max() + 1) * self.classes
        return np.bincount(codes * self.classes + self.labels, minlength=cells).reshape(-1, self.classes)

    def _is_beyond_chance(self, sizes: np.ndarray, rows: int) -> bool:
        """Return whether any of this many random columns would match so many rows in under 1% of tables."""
        return bool(rows * entr(sizes / sizes.sum()).sum() > math.log(100 * self.columns))
