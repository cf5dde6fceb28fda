"""Turns a config into each stage's settings, for the study and each of its ablations."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from benchmap import expressions
from benchmap.config import limits, settings, sweeps
from benchmap.config.columns import MEASURES
from benchmap.config.labels import unlabelled
from benchmap.config.load import Source, champion_of, entry_of, folder_of, load, name_of, validated
from benchmap.config.overrides import ablated, changed_learners, differences
from benchmap.config.schema import Config
from benchmap.config.section import listed
from benchmap.config.trials import sampled_rivals, search_of, stream_of
from benchmap.datasets.sources import catalogue
from benchmap.datasets.sources import files as user_files
from benchmap.errors import UserError, naming, suggest
from benchmap.files import checksum, expand_home
from benchmap.learners.recipes import Recipe
from benchmap.learners.source import forget_installed, recipe_source
from benchmap.metrics import is_users_metric
from benchmap.reruns.environment import own_hash
from benchmap.runner.code import code_hash
from benchmap.runner.ledger import Ledger
from benchmap.seeds import digest

S = TypeVar("S", bound=settings.Settings)

_WILDCARD = re.compile(r"\{study[^}]*\}")
_SHARD = re.compile(r"\{scatteritem[^}]*\}")
# No cell cache covers these slow stages. Each is listed with the stages that it reads.
SLOW_STAGES = {
    "datasets": [],
    "complexity": ["datasets"],
    "generate": ["datasets", "complexity"],
    "bounds": ["datasets"],
    "ordering": [],
}


@dataclass(frozen=True)
class Study:
    outdir: Path
    cache: Path
    settings: dict[str, settings.Settings]
    generates: bool
    """Whether datasets are generated. If not, `evaluate` need not wait for the complexity measures."""
    ablations: dict[str, "Study"] = field(default_factory=dict)
    """The ablations by their place within `outdir`, which is the rules' wildcard."""
    steps: dict[str, "Study"] = field(default_factory=dict)
    """Likewise, a study for each value of each sweep. These go no further than `evaluate`."""

    @property
    def others(self) -> dict[str, "Study"]:
        return self.ablations | self.steps

    @property
    def studies(self) -> list["Study"]:
        return [self, *self.others.values()]

    def at(self, place: str) -> "Study":
        """Return the study at `place`, or this study if `place` is empty."""
        return self.others.get(place, self)

    def settings_of(self, model: type[S]) -> S:
        return next(each for each in self.settings.values() if type(each) is model)

    def settings_file(self, stage: str) -> Path:
        return self.outdir / f"settings/{stage}.json"

    def has(self, part: str) -> bool:
        """Whether the study has a stage, `generated` datasets, a `table`, `measured` pools or a `seal`."""
        compare: Any = self.settings["compare"]
        columns = [name for each in compare.compare.by.values() for name in expressions.columns(each)]
        parts = {"generated": self.generates, "table": bool(compare.scores)}
        parts["measured"] = any(name in MEASURES for name in columns)
        for stage in ("seal", "ledger"):
            parts[stage] = bool(getattr(self.settings[stage], "path", None))
        return parts.get(part, part in self.settings)

    def only_with(self, part: str, files: Any) -> Callable[[Any], Any]:
        """Return a rule's input function that gives the files only if the job's study has that part."""

        def needed(wildcards: Any) -> Any:
            if not self.at(wildcards.study).has(part):
                return []
            paths = [_WILDCARD.sub(wildcards.study, str(file)) for file in listed(files)]
            return paths if isinstance(files, list) else paths[0]

        return needed

    def patterns(self, files: Iterable[str]) -> list[str]:
        """Return the rules' files as glob patterns from a study's folder, which suit an ablation too."""
        names = (os.path.relpath(_WILDCARD.sub("", file), self.folder) for file in files)
        ablated = tuple(f"{place[1:]}/" for place in self.others)
        return sorted({_SHARD.sub("*-of-*", name) for name in names if not name.startswith(ablated)})

    def main_first(self, file: str) -> Callable[[Any], list[str]]:
        """Return a rule's input function that has an ablation wait for the main study's file."""
        return lambda wildcards: [f"{self.folder}/{file}"] if wildcards.study else []

    def shared_stages(self) -> list[tuple[str, str]]:
        """Return each ablation's place with each stage whose results must equal the main study's."""

        def same(other: Study, stage: str) -> bool:
            ours, theirs = self.settings.get(stage), other.settings.get(stage)
            if ours is None or theirs is None:
                return False
            return theirs.model_dump_json(exclude={"outdir"}) == ours.model_dump_json(exclude={"outdir"})

        return [
            (place, stage)
            for place, other in self.others.items()
            for stage, before in SLOW_STAGES.items()
            if all(same(other, s) for s in [*before, stage])
        ]

    @property
    def folder(self) -> str:
        """Return `outdir` for Snakemake, which warns about paths that begin with ./"""
        relative = os.path.relpath(self.outdir)
        return str(self.outdir) if relative == "." else relative


def prepare(source: Source, overrides: Mapping[str, Any] | None = None, folder: Path | None = None) -> Study:
    """Check everything that can be checked without reading data or importing a learner."""
    config = load(source, overrides)
    folder = folder or folder_of(source)
    outdir, cache = (
        Path(os.path.normpath(folder / expand_home(name))) for name in (config.outdir, config.cache)
    )
    with naming(name_of(source)):
        checksums = _file_checksums(config, folder)
        places = user_files.portable(checksums, folder)
        ledger = Ledger.of(unlabelled(config), source, folder)
        study = _study(config, _Shared(folder, outdir, cache, checksums, places, ledger))
        _check_anchor(config)
        study.settings["reruns"] = settings.RerunsSettings(
            code=own_hash(),
            outdir=outdir,
            config=config,
            folder=folder,
            cache=cache,
            checksums=checksums,
            places=places,
            ledger=ledger.name,
        )
        if set("{}") & set(study.folder):
            raise UserError(f"outdir: Snakemake cannot write to a path with braces in it, as {outdir} is.")
        return study


def loaded_by(path: Path, folder: Path) -> list[settings.DatasetsSettings]:
    """Return the settings of the datasets stage, for the study and each of its ablations."""
    return [each.settings_of(settings.DatasetsSettings) for each in prepare(path, folder=folder).studies]


@dataclass(frozen=True)
class _Shared:
    """What a study has in common with its ablations and sweeps."""

    folder: Path
    outdir: Path
    cache: Path
    checksums: dict[str, str]
    places: dict[str, str]
    ledger: Ledger


def _study(config: Config, shared: _Shared, at: str = "") -> Study:
    outdir = Path(f"{shared.outdir}{at}")
    stages = _settings(config, shared, outdir) | shared.ledger.settings(unlabelled(config), outdir, at)
    ablations, changes, components = {}, {}, {}
    for name in config.ablations:
        with naming(f"ablations.{name}"):
            changed, place = ablated(config, name), f"/ablations/{_folder_name(name)}"
            ablations[place], changes[name] = _study(changed, shared, place), differences(config, changed)
            components[name] = changed_learners(config, changed)
    if ablations:
        folders = {name: study.outdir for name, study in zip(changes, ablations.values(), strict=True)}
        stages["ablations"] = settings.AblationsSettings(
            code=code_hash("ablations"),
            outdir=outdir,
            folders=folders,
            changes=changes,
            components=components,
            champion=champion_of(config)[0],
            pool=config.select.pool,
            alpha=config.compare.alpha,
        )
    steps, swept = {}, defaultdict[str, dict[str, Path]](dict)
    for name, value, given in sweeps.steps(config):
        with naming(f"sweeps.{name}"):
            place = f"/sweeps/{_folder_name(f'{name}={value}')}"
            steps[place] = _study(validated(given), shared, place)
            swept[name][value] = steps[place].outdir
    if steps:
        stages["sweeps"] = settings.SweepsSettings(
            code=code_hash("sweeps"),
            outdir=outdir,
            folders=swept,
            alpha=config.compare.alpha,
            pool=config.select.pool,
            families=config.compare.families,
        )
    return Study(outdir, shared.cache, stages, config.generate.datasets > 0, ablations, steps)


def _folder_name(ablation: str) -> str:
    """Return the name itself if a shell and Slurm would leave it alone, and else a plain one."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", ablation)[:60]
    return plain if plain == ablation else f"{plain}-{digest(ablation)[:8]}"


def _check_anchor(config: Config) -> None:
    """Refuse an unknown anchor before any fit. The learners of a table are known only once it is read."""
    names = [name for each in config.learners if not each.sample for name in each.ranked_names.values()]
    if (anchor := config.compare.anchor) and anchor not in names and not config.scores:
        raise UserError(f"compare.anchor: `{anchor}` is not a learner. {suggest(anchor, names)}")


def _settings(labelled: Config, shared: _Shared, outdir: Path) -> dict[str, settings.Settings]:
    config, folder, checksums, places = unlabelled(labelled), shared.folder, shared.checksums, shared.places
    files = user_files.expand(config.datasets.files, folder)
    datasets = config.datasets.model_copy(
        update={"bundled": catalogue.expand(config.datasets.bundled), "files": files}
    )
    named = [learner for learner in config.learners if not learner.sample]
    (champion, siblings), metric_sources = champion_of(config), _metric_hashes(config, folder)
    drawing = [each for each in named if search_of(each, config.evaluate.tune) == "random"]
    roster = settings.Roster(
        entries={name: each.name for each in named for name in each.ranked_names.values()},
        streams={each.name: stream_of(each) for each in drawing},
        siblings=siblings,
    )
    known = dict(config) | {
        "config": labelled,
        "folder": folder,
        "outdir": outdir,
        "cache": shared.cache,
        "is_main": outdir == shared.outdir,
        "seals": shared.ledger.seals,
        "datasets": datasets,
        "checksums": {path: checksums[path] for file in files for path in file.paths},
        "places": {path: places[path] for file in files for path in file.paths},
        "sources": metric_sources | _source_hashes(config, folder),
        "metric_sources": metric_sources,
        "roster": roster,
        "select": config.select.model_copy(update={"champion": champion}),
        "pool": config.select.pool,
        "generates": config.generate.datasets > 0,
        "champion": champion,
        "metric": config.evaluate.metric if named else None,
        "alpha": config.compare.alpha,
        "scores_checksum": config.scores and checksums[config.scores.path],
        "learners": named,
    }
    rivals = {"sampled": sampled_rivals(config.learners, config.seed), "sampled_pool": config.select.pool}
    folds = dict(config.evaluate) | {"metrics": config.evaluate.all_metrics}

    def made(stage: str, model: type[settings.Settings], **more: Any) -> dict[str, settings.Settings]:
        """Make a stage's settings. Each model takes the keys that it declares and ignores the rest."""
        return {stage: model.model_validate(known | more | {"code": code_hash(stage)})}

    stages = {
        **made("datasets", settings.DatasetsSettings),
        **made("complexity", settings.ComplexitySettings),
        **made("generate", settings.GenerateSettings),
        **made("evaluate", settings.EvaluateSettings, **rivals),
        **made("folds", settings.FoldsSettings, **folds, has_learners=bool(named)),
        "retry": settings.RetrySettings.for_folder(outdir),
        **made("compare", settings.CompareSettings),
        **made("select", settings.SelectSettings),
        **made("report", settings.ReportSettings),
    }
    if config.reference and known["is_main"]:
        stages |= made(
            "reference", settings.ReferenceSettings, reference_checksum=checksums[config.reference.path]
        )
    if config.online:
        space = {"axes": config.generate.axes, "bins": config.generate.bins}
        stages |= made("online", settings.OnlineSettings, **space)
    if config.bounds:
        stages |= made("bounds", settings.BoundsSettings)
    if config.ordering:
        by_name, first = (
            {each.name: each for each in named},
            config.ordering.champion or entry_of(config, champion),
        )
        names = dict.fromkeys([str(first), *sorted(config.ordering.rivals or by_name)])
        stages |= made("ordering", settings.OrderingSettings, learners=[by_name[name] for name in names])
    return stages


def _file_checksums(config: Config, folder: Path) -> dict[str, str]:
    """Return the checksum of every data file and table of scores that the study or an ablation reads."""
    found: dict[str, str] = {}
    for name in [None, *config.ablations]:
        with naming(f"ablations.{name}") if name else nullcontext():
            study = ablated(config, name) if name else config
            for file in user_files.expand(study.datasets.files, folder):
                found |= {
                    path: user_files.fingerprint(path, folder) for path in file.paths if path not in found
                }
            for key, table in {"scores": study.scores, "reference": study.reference}.items():
                found |= {table.path: _checksum(key, table.path, folder)} if table else {}
    return found


def _checksum(key: str, table: str, folder: Path) -> str:
    path = folder / expand_home(table)
    try:
        with naming(table):
            limits.check(
                path.stat().st_size, limits.TABLE_BYTES, "bytes", "Keep only the columns of names and scores."
            )
        return checksum(path)
    except OSError as error:
        raise UserError(
            f"{key}.path: cannot read {table}: {error.strerror} (paths start from {folder})."
        ) from None


def _metric_hashes(config: Config, folder: Path) -> dict[str, str]:
    with naming("evaluate.metrics"):
        own = filter(is_users_metric, config.evaluate.all_metrics)
        return {path: recipe_source(Recipe(path), folder).hash for path in own}


def _source_hashes(config: Config, folder: Path) -> dict[str, str]:
    forget_installed()
    hashes = {}
    for learner in config.learners:
        with naming(f"learner `{learner.name}`"):
            hashes[learner.name] = recipe_source(learner.recipe(), folder).hash
    return hashes
