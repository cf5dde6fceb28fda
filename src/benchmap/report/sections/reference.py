"""A published table beside its rerun, or an old run beside a new one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from benchmap import rounding
from benchmap.errors import counted, listing
from benchmap.reference.rerun import NOISE_FACTOR, Rerun
from benchmap.reference.stage import suggestions
from benchmap.report.document.blocks import Block, Bullet, Column, Table, Words
from benchmap.report.document.inline import EVERYWHERE, PAGE, PAPER, TEXT, TYPESET, Only, Text, code
from benchmap.report.sections import numbers, phrases
from benchmap.report.sections.context import Context

FILES = "verdicts scores omnibus unpaired notes"
_MOST_IN_TEXT, _MOST_PRINTED = 15, 120
_ORDER = {"contradicted": 0, "undecided": 1, "reproduced": 2}


def blocks(study: Context) -> Iterator[Block]:
    if study.found.paired:
        source = study.settings.config.reference
        yield from Sides(study.found.paired, study.alpha, study.sign, study.is_relative).blocks()
        if line := suggestions(study.found.paired.unpaired, source.names if source else {}):
            said = "Some names nearly match. If they are the same, write"
            yield Bullet([said, code(line.strip("`")), "under", (code("reference"), ".")])


def in_brief(study: Context) -> str:
    return Sides(study.found.paired, study.alpha).outcome() if study.found.paired else ""


@dataclass(frozen=True)
class Sides:
    found: Rerun
    alpha: float
    sign: int = 1
    is_relative: bool = False
    old: str = "published"
    new: str = "rerun"
    """The words for the two sides."""
    has_one_metric: bool = True

    def blocks(self) -> Iterator[Block]:
        said = [self.outcome(), *self._changes(), self._friedman(), *self._noise(), *self.unpaired()]
        yield from map(Bullet, filter(None, said))
        yield self._verdicts()
        if self.has_one_metric:
            yield self._scores()

    def outcome(self) -> str:
        verdicts, paired = self.found.verdicts, self.found.scores["dataset"].nunique()
        shared = f"on {paired:,} of its {counted(paired + self._missing, 'dataset')}"
        if (counting := self.found.omnibus.set_index("view").at["rerun", "datasets"]) < paired:
            shared += f", which count as {counting:,}"
        if verdicts.empty:
            return f"One learner of the {self.old} table is paired, {shared}, so no verdict can be checked."
        counts = verdicts["outcome"].value_counts().reindex(list(_ORDER)[::-1], fill_value=0)
        tally = phrases.listed(
            f"{count:,} {'is' if count == 1 else 'are'} {word}" for word, count in counts.items()
        )
        total = counted(len(verdicts), "verdict")
        absent = self.found.unpaired.query("kind == 'learner' and side == 'published'")["name"]
        learners = f"learners other than {listing(absent, most=3)}" if len(absent) else "learners"
        text = f"Of the {self.old} table's {total} on pairs of {learners}, {tally}, {shared}."
        if alike := int((verdicts["cause"] == "datasets").sum()):
            text += (
                f" The datasets explain {alike:,} of those not reproduced: on the shared ones, the "
                f"{self.old} scores give the {self.new} verdict too."
            )
        if even := int(((verdicts["outcome"] == "reproduced") & verdicts["better_published"].isna()).sum()):
            text += (
                f" In {even:,} of those reproduced, neither side finds a significant difference, which does "
                "not make the learners equal."
            )
        return text

    def unpaired(self) -> Iterator[str]:
        for (kind, side), rows in self.found.unpaired.groupby(["kind", "side"], sort=False):
            where = f"the {self.old} table" if side == "published" else f"the {self.new} study"
            yield f"Only in {where}: {counted(len(rows), str(kind))} ({listing(rows['name'], most=20)})."

    def _changes(self) -> Iterator[Text]:
        """Say why each verdict that was not reproduced differs."""
        changed = self._sorted().query("outcome != 'reproduced'")
        for pair in changed[:_MOST_IN_TEXT].itertuples():
            before, after = (self._verdict(pair, view) for view in ("published", "rerun"))
            said = [
                f"{pair.a} against {pair.b} is {pair.outcome}.",
                f"{self.old.capitalize()}: {before}. {self.new.capitalize()}: {after}.",
            ]
            if self._missing or pair.p_shared != pair.p_published:
                said.append(
                    f"On the shared datasets, the {self.old} scores give: {self._verdict(pair, 'shared')}."
                )
            if pair.cause == "datasets" and self._missing:
                said.append("So the missing datasets leave the verdict open.")
            elif pair.cause == "datasets":
                said.append("So the families, the copies or the scale changed it.")
            yield " ".join(said)

    @property
    def _missing(self) -> int:
        """The number of the table's datasets that the study lacks."""
        return len(self.found.unpaired.query("kind == 'dataset' and side == 'published'"))

    def _verdict(self, pair: Any, view: str) -> str:
        better = getattr(pair, f"better_{view}")
        what = "no significant difference" if pd.isna(better) else f"{better} is better"
        return f"{what} ({rounding.p_is(getattr(pair, f'p_{view}'), self.alpha)})"

    def _friedman(self) -> str:
        tests = self.found.omnibus.set_index("view")
        if tests["learners"].max() < 3 or tests["p"].hasnans:
            return ""
        p = tests["p"].map(partial(rounding.p_is, alpha=self.alpha))
        text = f"Friedman's test gives {p['published']} on the {self.old} scores"
        text += f" and {p['rerun']} on the {self.new} ones."
        if self._missing:
            text += f" On the shared datasets alone, the {self.old} scores give {p['shared']}"
            is_lost = tests.at["published", "p"] <= self.alpha < tests.at["shared", "p"]
            text += ", so these datasets cannot confirm that the learners differ." if is_lost else "."
        return text

    def _noise(self) -> Iterator[str]:
        scores = self.found.scores.dropna(subset="difference")
        if not self.has_one_metric:
            yield "The metric differs, so the scores are not set side by side."
            return
        if gaps := len(self.found.scores) - len(scores):
            yield f"One side has no score for {counted(gaps, 'pair')} of a dataset and a learner."
        if scores.empty or not scores["difference"].any():
            yield f"All {counted(len(scores), 'shared score')} are the same." if len(scores) > 1 else ""
            return
        known, moved = scores.dropna(subset="beyond_noise"), int((scores["difference"] != 0).sum())
        text = f"Of {counted(len(scores), 'shared score')}, {moved:,} {'differs' if moved == 1 else 'differ'}"
        if known.empty:
            yield f"{text}. There are no folds to show their noise."
            return
        far = known[known["beyond_noise"].astype(bool)]
        far = far.loc[far["difference"].abs().sort_values(ascending=False, kind="stable").index]
        which = listing(
            (
                f"{row.learner} on {row.dataset} ({self.sign * row.difference:+.3g})"
                for row in far.itertuples()
            ),
            most=5,
        )
        yield (
            f"{text}, and {len(far):,} by more than {NOISE_FACTOR} standard deviations of the {self.new} "
            f"folds{f': {which}' * bool(which)}."
        )

    def _sorted(self) -> pd.DataFrame:
        verdicts = self.found.verdicts
        return verdicts.sort_values(
            "outcome", key=lambda words: words.map(_ORDER), kind="stable", ignore_index=True
        )

    def _verdicts(self) -> Table:
        verdicts, datasets = self._sorted(), self.found.omnibus.set_index("view")["datasets"]
        headings = {"published": self.old.capitalize(), "shared": "Shared", "rerun": self.new.capitalize()}
        headings |= {"study": f"All {self.new}"} if datasets["study"] > datasets["rerun"] else {}

        def tests(view: str) -> Iterator[Text]:
            for a, better, p in zip(
                verdicts["a"], verdicts[f"better_{view}"], verdicts[f"p_{view}"], strict=True
            ):
                yield ["" if pd.isna(better) else "A" if better == a else "B", numbers.p_value(p, self.alpha)]

        columns = [
            *(Words(side.upper(), verdicts[side]) for side in "ab"),
            *(Column(heading, tests(view)) for view, heading in headings.items()),
            Words("Outcome", verdicts["outcome"]),
            Column("Typical lead", verdicts["shift"], numbers.lead, TYPESET),
            Column("Interval", numbers.intervals(verdicts, "shift", numbers.lead), media=TYPESET),
        ]
        caption: Text = [
            f"Each p is from {phrases.wilcoxon(len(verdicts))}, after the better learner if it is "
            "significant.",
            f"{headings['published']}: on all {datasets['published']:,} of its datasets. Shared: the same "
            f"scores on the {datasets['shared']:,} shared ones. {headings['rerun']}: the {self.new} scores "
            "on those.",
            f"All {self.new}: on all {datasets['study']:,} of its datasets." * ("study" in headings),
            Only(
                TYPESET,
                f"The typical lead is the Hodges–Lehmann estimate for A in the {self.new} scores"
                f"{', as a share of the larger error' * self.is_relative}, with its unadjusted interval.",
            ),
            Only(TEXT, f"The first {_MOST_IN_TEXT} pairs are shown." * (len(verdicts) > _MOST_IN_TEXT)),
            Only(PAPER, f"The first {_MOST_PRINTED} pairs are shown." * (len(verdicts) > _MOST_PRINTED)),
        ]
        return Table(
            "reference_verdicts",
            "Published verdicts, rerun",
            columns,
            caption,
            files="reference/verdicts.csv",
            data=verdicts,
            media=EVERYWHERE,
            rows={TEXT: range(len(verdicts))[:_MOST_IN_TEXT], PAPER: range(len(verdicts))[:_MOST_PRINTED]},
            keys=2,
        )

    def _scores(self) -> Table:
        signed = {
            name: self.sign * self.found.scores[name] + 0.0 for name in ("published", "rerun", "difference")
        }
        scores = self.found.scores.assign(**signed)
        far = scores["beyond_noise"].astype("boolean").fillna(False)
        score = partial(numbers.score, digits=3)
        columns = [
            Words("Dataset", scores["dataset"]),
            Words("Learner", scores["learner"]),
            Column(self.old.capitalize(), scores["published"], score),
            Column(self.new.capitalize(), scores["rerun"], score),
            Column("Difference", scores["difference"], partial(numbers.lead, digits=3)),
            Column("sd", scores["sd"], score),
            Words("", far.map({True: "beyond noise", False: ""})),
        ]
        caption = (
            f"The difference is the {self.new} score less the {self.old} one. sd: the standard deviation "
            f"over the {self.new} folds. Beyond noise: the difference exceeds {NOISE_FACTOR} sd, beside the "
            "table's rounding. That is a guide, not a test."
        )
        return Table(
            "reference_scores",
            "Published scores, rerun",
            columns[: None if far.any() else -1],
            caption,
            files="reference/scores.csv",
            data=scores,
            media=TYPESET if len(scores) <= _MOST_PRINTED else PAGE,
            keys=2,
            folded=True,
        )
