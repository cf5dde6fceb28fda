"""The study, with the formats that depend on its metric and its settings."""

import math
from functools import cached_property

import pandas as pd

from benchmap.metrics import METRICS, is_users_metric, metric_of
from benchmap.report.document.inline import Styled, Text
from benchmap.report.facts.budgets import Budgets
from benchmap.report.facts.study import Study
from benchmap.report.sections import numbers
from benchmap.rounding import LEAST_P


class Context(Study):
    @cached_property
    def budgets(self) -> Budgets:
        return Budgets(self)

    @property
    def metric(self) -> str:
        """The metric's name. An imported table's is unknown."""
        is_ours = self.metric_key in METRICS or (self.fitted and is_users_metric(self.metric_key))
        return metric_of(self.metric_key).title if is_ours else "score"

    @property
    def units(self) -> str:
        way = "Lower is better." if self.sign < 0 else "Higher is better."
        return way + " Imported percentages are divided by 100." * self.from_percent

    @property
    def baseline(self) -> str:
        """What a learner that ignores the features predicts."""
        gives_labels = not self.fitted or metric_of(self.metric_key).needs == "labels"
        return "majority class" if gives_labels else "class prior"

    @property
    def leads(self) -> str:
        """Define a lead, where it is not a plain difference of scores."""
        return (
            "Leads are relative: the difference of two errors, as a share of the larger." * self.is_relative
        )

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.alpha):.12g}%"

    def digits(self, typical: float) -> int:
        """Return the decimals for scores of this size. An imported table's scores may be of any size."""
        if (chosen := self.settings.config.report.digits) is not None:
            return chosen
        if self.from_percent or not typical > 0 or self.metric_key in METRICS:
            return 3 + self.from_percent
        power = math.floor(math.log10(typical))
        return max(3 - power, 0) if power > 0 else max(1 - power, 3)

    @cached_property
    def lead_digits(self) -> int:
        if self.is_relative:
            return 4
        return self.digits(self.found.scores["score"].dropna().abs().median()) + (not self.from_percent)

    def lead(self, value: float) -> Text:
        return numbers.lead(value, self.lead_digits)

    def estimate(self, value: float, low: float, high: float) -> Text:
        """Return a lead or a change, with its interval if it has one."""
        interval = f" ({self.level} interval: ", self.lead(low), " to ", self.lead(high), ")"
        return self.lead(value), "" if pd.isna(low) else interval

    def effect(self, value: float) -> Text:
        """Return a pair's lead, with the digits that keep it on its side of the rope."""
        return numbers.lead(value, self.lead_digits, self.rope)

    def margin(self, value: float) -> Text:
        return numbers.lead(value, 2) if self.audit.scale == "ranks" else self.lead(value)

    def p(self, value: float) -> Text:
        return numbers.p_value(value, self.alpha)

    def p_is(self, value: float) -> Text:
        return Styled("math", ("p " if value < LEAST_P else "p = ", self.p(value)))
