"""How much tuning each learner had, and whether the champion had more than a rival."""

import math
from functools import cached_property

from benchmap.config.learner import Learner
from benchmap.report.facts.study import Study


class Budgets:
    def __init__(self, study: Study) -> None:
        self._study, self._table = study, study.found.learners.set_index("learner")
        named = (each for each in study.settings.config.learners if not each.sample)
        self.learners = {each.name: each for each in sorted(named, key=lambda each: each.name)}

    def tuned_by(self, search: str) -> dict[str, int]:
        """Return the learners that are tuned in this way, each with the number of its settings."""
        own = self._table.loc[list(self.learners)]
        return dict(own.loc[own["tuning"] == search, "settings"])

    @cached_property
    def self_tuned(self) -> list[str]:
        return [name for name in self.learners if self._table.at[name, "tunes_itself"]]

    @cached_property
    def settings(self) -> dict[str, int]:
        """For each ranked name, the settings that it was chosen from, its members' too."""
        return {
            name: (1 if variant == "default" else int(self._table.at[each.name, "settings"]))
            + _of_members(each)
            for each in self.learners.values()
            for variant, name in each.ranked_names.items()
        }

    @cached_property
    def champion(self) -> Learner | None:
        """The champion's entry in the config, if it was run and has a rival."""
        entry = self._study.settings.roster.entries.get(self._study.main.champion, "")
        return self.learners.get(entry) if self._study.ranked else None

    @cached_property
    def rivals(self) -> list[Learner]:
        """The rivals that we ran. The majority class has nothing to tune."""
        return [
            each
            for each in self.learners.values()
            if each is not self.champion and each.estimator != "majority"
        ]

    def outspent(self) -> dict[str, int]:
        """Return the rivals that had fewer settings than the champion, or may have had."""
        if not self.champion:
            return {}
        own = math.inf if self.champion.name in self.self_tuned else self.settings[self._study.main.champion]
        spent = {
            each.name: max(map(self.settings.__getitem__, each.ranked_names.values())) for each in self.rivals
        }
        return {name: count for name, count in spent.items() if count < own and name not in self.self_tuned}

    def not_ensembled(self) -> list[str]:
        """Return the rivals that have no ensemble, if the champion is one."""
        if not self.champion or self.champion.ranked_names.get("ensembled") != self._study.main.champion:
            return []
        return [each.name for each in self.rivals if "ensembled" not in each.variants]


def _of_members(learner: Learner) -> int:
    return sum(math.prod(map(len, each.search.values())) - 1 for each in learner.recipe().searching_members)
