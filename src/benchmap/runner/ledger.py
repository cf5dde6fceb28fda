"""Where a study's ledger is, and what the study and each of its ablations and sweeps write into it."""

import csv
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from benchmap.config.load import Source, champion_of, entry_of, has_real_datasets
from benchmap.config.overrides import PROTOCOL
from benchmap.config.schema import Config
from benchmap.config.section import listed
from benchmap.config.settings import LedgerSettings, SealSettings, Settings
from benchmap.config.trials import search_of
from benchmap.files import expand_home
from benchmap.ledger import file
from benchmap.outputs import LEDGER_ENDING
from benchmap.runner.code import code_hash
from benchmap.seeds import digest


@dataclass(frozen=True)
class Ledger:
    main: Config
    folder: Path
    name: str | None
    """The file's path from `folder`. It is None if no ledger is kept."""

    @classmethod
    def of(cls, config: Config, source: Source, folder: Path) -> Self:
        """Merged configs share the first one's ledger. Keys without a file go by the name of `outdir`."""
        stem = Path(config.outdir).name if isinstance(source, dict) else listed(source)[0].stem
        name = stem + LEDGER_ENDING if config.select.ledger is True else config.select.ledger or None
        found = cls(config, folder, name)
        # A seal holds even in a run that names no champion.
        is_kept = _runs_champion(config) or (has_real_datasets(config) and file.sealed_in(found.entries))
        return found if is_kept else cls(config, folder, None)

    @cached_property
    def path(self) -> Path | None:
        return Path(os.path.normpath(self.folder / expand_home(self.name))) if self.name else None

    @cached_property
    def entries(self) -> list[file.Entry]:
        return file.read(self.path) if self.path else []

    @property
    def seals(self) -> bool:
        """A seal outlasts `select.holdout`. Generated datasets change with the seed, so none can be fixed."""
        is_asked = (
            self.main.select.holdout and self.main.select.pool != "generated" and has_real_datasets(self.main)
        )
        return bool(file.sealed_in(self.entries) or (self.path and is_asked))

    def settings(self, config: Config, outdir: Path, place: str) -> dict[str, Settings]:
        """Return the settings of `seal` and `ledger`, for the study or the ablation or sweep at `place`."""
        main, seal = self.main, SealSettings(code="", outdir=outdir)
        if self.seals:
            seal = SealSettings(
                code=code_hash("seal"),
                outdir=outdir,
                path=self.path,
                seed=main.seed,
                holdout=main.select.holdout,
                families=main.compare.families,
                opened=file.is_opened(self.entries),
            )
        if not self.path:
            return {
                "seal": seal,
                "ledger": LedgerSettings(code="", outdir=outdir, is_turned_off=_runs_champion(main)),
            }
        # A sweep's config has no `select` or `compare` of its own.
        is_sweep = place.startswith("/sweeps/")
        analysis = main if is_sweep else config
        champion, siblings = champion_of(analysis)
        ledger = LedgerSettings(
            code=code_hash("ledger"),
            outdir=outdir,
            path=self.path,
            study=place.removeprefix("/"),
            stages=["evaluate"] if is_sweep else ["evaluate", "compare"],
            champion=champion or "",
            siblings=siblings,
            learners=_variants(config),
            seed=config.seed,
            metric=config.evaluate.metric,
            scale=analysis.compare.scale or "scores",
            protocol=digest(config.seed, config.evaluate.model_dump(include=set(PROTOCOL))),
            pool=analysis.select.pool,
            families=analysis.compare.families,
        )
        return {"seal": seal, "ledger": ledger}


def has_moved_on(settings: Settings) -> bool:
    """Tell whether the ledger has changed behind the results, as another run or a merge can make it."""
    if not isinstance(settings, LedgerSettings | SealSettings) or not settings.path:
        return False
    copy = settings.outdir / (file.SEALED if isinstance(settings, SealSettings) else file.LOOKS)
    if not copy.is_file():
        return False
    entries, text = file.read(settings.path), copy.read_text(encoding="utf-8", errors="replace")
    if isinstance(settings, LedgerSettings):
        return text != file.as_text(entries)
    sealed = file.sealed_in(entries).keys()
    return not sealed or not sealed <= {row.get("dataset") for row in csv.DictReader(text.splitlines(True))}


def _runs_champion(config: Config) -> bool:
    return entry_of(config, champion_of(config)[0]) in {learner.name for learner in config.learners}


def _variants(config: Config) -> dict[str, tuple[str, dict[str, Any]]]:
    found, evaluate = {}, config.evaluate
    for learner in (each for each in config.learners if not each.sample):
        keys = learner.model_dump(mode="json", exclude={"name", "variants"}, exclude_defaults=True)
        if search_of(learner, evaluate.tune) != "none":
            keys = evaluate.model_dump(include={"tune", "inner_folds"}) | keys
        for variant, name in learner.ranked_names.items():
            found[name] = learner.name, keys | ({"variant": variant} if variant != "tuned" else {})
    return found
