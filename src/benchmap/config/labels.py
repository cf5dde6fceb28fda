"""The learners' labels. Only the report reads them, so that a new label fits and reruns nothing else."""

from collections import Counter
from collections.abc import Collection

from benchmap.config.learner import Learner
from benchmap.config.report import Report
from benchmap.config.schema import Config
from benchmap.errors import UserError, suggest


def unlabelled(config: Config) -> Config:
    """Return the config without the keys that only change how results are shown."""

    def plain(learner: Learner) -> Learner:
        members = list(map(plain, learner.members))
        return learner.model_copy(update={"label": None, "latex": None, "members": members})

    return config.model_copy(update={"learners": list(map(plain, config.learners)), "report": Report()})


def labels_of(config: Config, imported: Collection[str] = ()) -> dict[str, str]:
    """Return the label of each learner of the config, and of those that a table of scores adds."""
    labels = {name: config.report.labels.get(name, name) for name in imported}
    labels |= {
        each.name: each.label or config.report.labels.get(each.name, each.name) for each in config.learners
    }
    variants = [f"{labels[each.name]} ({variant})" for each in config.learners for variant in each.variants]
    if twice := [label for label, count in Counter([*labels.values(), *variants]).items() if count > 1]:
        raise UserError(f"two learners would be shown as `{twice[0]}`. Give each its own `label`.")
    return labels


def check_report(config: Config, imported: Collection[str] = (), datasets: Collection[str] = ()) -> None:
    """Refuse a name under `report` that the study lacks, since a slip would change nothing."""
    learners = labels_of(config, imported)
    ranked = [name for each in config.learners for name in each.ranked_names.values()]
    for key, known in {"labels": [*learners], "order": [*learners, *ranked, *datasets]}.items():
        if unknown := [name for name in getattr(config.report, key) if name not in known]:
            raise UserError(f"report.{key}: the study has no `{unknown[0]}`. {suggest(unknown[0], known)}")
