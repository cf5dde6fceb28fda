"""The user's own files behind the learners, and where an export has to put them for imports to work."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmap.config.schema import Config
from benchmap.evaluate import reads
from benchmap.learners.registry import look_up
from benchmap.learners.source import Source, imported_names, is_users
from benchmap.metrics import is_users_metric
from benchmap.reruns import environment
from benchmap.reruns.manifest import File, studies

Use = tuple[str, Path, str]
"""A use is a learner, a file that it needs, and the file's checksum."""


def opened(outdir: Path, sources: dict[str, Source], folder: Path) -> Iterator[Use]:
    """Yield the files that the fits read. The record names no learner, so all the user's share them."""
    own = [name for name, source in sources.items() if any(map(is_users, map(Path, source.files)))]
    for name, sha256 in reads.recorded(outdir):
        # An export finds the other files outside the folder by the arguments that name them.
        if re.fullmatch("[0-9a-f]{64}", sha256) and (name.endswith(".py") or not Path(name).is_absolute()):
            yield from ((learner, folder / name, sha256) for learner in own or sources)


def own_files(
    imported: list[Use], read: list[Use], config: Config, folder: Path
) -> tuple[list[File], list[File]]:
    """Return the user's modules and other files. `imported` were found by `import` statements."""
    folder, ours = Path(os.path.normpath(folder)), set(environment.own_files().values())
    known = {Path(os.path.normpath(file)) for _, file, _ in imported}
    checksums, users = {}, defaultdict(set)
    for learner, name, sha256 in [*imported, *(use for use in read if use[1] not in known)]:
        file = Path(os.path.normpath(name))
        if environment.PACKAGE not in file.parents and file not in ours:
            checksums[file] = sha256
            users[file].add(learner)
    top_names = imported_modules(config, checksums)
    modules, others = list[File](), list[File]()
    for file, sha256 in sorted(checksums.items()):
        path = str(file.relative_to(folder) if folder in file.parents else file)
        place = str(_place(file, folder, top_names))
        entry = File(path=path, place=place, sha256=sha256, used_by=sorted(users[file]))
        (modules if file in known or file.suffix == ".py" else others).append(entry)
    return modules, others


def imported_modules(config: Config, files: Iterable[Path]) -> set[str]:
    """Return the top-level names that the config's learners and these files import."""
    learners = [learner for study in studies(config) for learner in study.learners]
    names = [path for learner in learners for path in learner.recipe().import_paths()]
    names += [path for learner in learners for path in learner.recipe().paths_in_values()]
    names += [look_up(path).library for path in names if look_up(path).library]
    names += [
        name for study in studies(config) for name in study.evaluate.all_metrics if is_users_metric(name)
    ]
    for file in files:
        if file.suffix == ".py" and file.is_file():
            # The made-up package keeps relative imports from passing for top-level names.
            names += imported_names(file, package=".".join("_" for _ in file.parts))
    return {name.partition(".")[0] for name in names}


def _place(file: Path, folder: Path, imported: set[str]) -> Path:
    """Return a file's path in an export. A module goes by its import name, so that imports still work."""
    path = {Path(os.path.normpath(Path(entry).absolute())) for entry in sys.path} | {folder}
    for root in file.parents:
        top = file.relative_to(root).parts[0].partition(".")[0]
        if root in path and top in imported:
            return file.relative_to(root)
    # Any other file was reached by a module that extends `sys.path`.
    if folder in file.parents:
        return file.relative_to(folder)
    return file.relative_to(next(root for root in file.parents if not (root / "__init__.py").exists()))
