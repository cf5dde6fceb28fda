"""Runs a study whose config is a dict, by writing it as a file and its estimator objects as modules."""

import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmap.config.learner import OBJECT_FOLDER, OBJECT_PREFIX
from benchmap.config.load import load
from benchmap.config.objects import plain_config
from benchmap.errors import UserError
from benchmap.files import expand_home, write_text
from benchmap.reruns.portable import as_yaml
from benchmap.runner.child import run_workflow


def run_dict(config: Mapping[str, Any], target: str, cores: int | None) -> Path:
    """Run the study with paths that start from the working folder, and return its results folder."""
    plain, modules = plain_config(config)
    with tempfile.TemporaryDirectory(prefix="benchmap-") as scratch:
        # The ledger is named after the config's file, so each results folder gets its own.
        path = Path(scratch, f"{Path(str(plain.get('outdir') or 'results')).name}.yaml")
        write_text(path, as_yaml(plain))
        try:
            objects = Path(os.path.normpath(Path.cwd() / expand_home(load(path).outdir)), OBJECT_FOLDER)
            _write_modules(modules, objects)
            variables = {"PYTHONPATH": os.pathsep.join([*map(os.path.abspath, sys.path), str(objects)])}
            run_workflow(path, target, cores, folder=Path.cwd(), variables=variables, show=sys.stdout)
        except UserError as error:
            # The user has never seen the temporary file that the message begins with.
            raise UserError(str(error).rpartition(f"{path.parent.name}/{path.name}: ")[2]) from None
    for file in objects.rglob(f"{OBJECT_PREFIX}*"):
        if file.name not in modules:
            file.unlink(missing_ok=True)
    return objects.parent


def _write_modules(modules: dict[str, str], folder: Path) -> None:
    try:
        for name, text in modules.items():
            write_text(folder / name, text)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Check `outdir`.") from None
