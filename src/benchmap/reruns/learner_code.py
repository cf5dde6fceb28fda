"""The user's own code behind the learners, and where an export has to put it for imports to work."""

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmap.config.schema import Config
from benchmap.learners.source import Source
from benchmap.reruns.environment import PACKAGE
from benchmap.reruns.manifest import File, studies


def own_code(sources: Iterable[tuple[str, Source]], config: Config, folder: Path) -> list[File]:
    folder = Path(os.path.normpath(folder))
    checksums, users = {}, defaultdict(set)
    for learner, source in sources:
        for name, sha256 in source.files.items():
            file = Path(os.path.normpath(name))
            if PACKAGE not in file.parents:
                checksums[file] = sha256
                users[file].add(learner)
    imported = imported_modules(config, checksums)
    return [
        File(
            path=str(file.relative_to(folder) if folder in file.parents else file),
            place=str(_place(file, folder, imported)),
            sha256=sha256,
            used_by=sorted(users[file]),
        )
        for file, sha256 in sorted(checksums.items())
    ]


def imported_modules(config: Config, files: Iterable[Path]) -> set[str]:
    """The top-level names that the config's learners and these files import."""
    learners = [learner for study in studies(config) for learner in study.learners]
    names = [path for learner in learners for path in learner.recipe().import_paths()]
    for file in files:
        if file.suffix == ".py" and file.is_file():
            names += _absolute_imports(file)
    return {name.partition(".")[0] for name in names}


def _absolute_imports(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _place(file: Path, folder: Path, imported: set[str]) -> Path:
    """Code that Python finds by itself goes by its module's name, as the export's folder is on the path."""
    path = {Path(os.path.normpath(Path(entry).absolute())) for entry in sys.path} | {folder}
    for root in file.parents:
        top = file.relative_to(root).parts[0].partition(".")[0]
        if root in path and top in imported:
            return file.relative_to(root)
    # What is left was reached by a module that extends `sys.path`.
    if folder in file.parents:
        return file.relative_to(folder)
    return file.relative_to(next(root for root in file.parents if not (root / "__init__.py").exists()))
