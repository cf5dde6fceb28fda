"""A hash of the code behind an import path, found without running any of it."""

import ast
import base64
import csv
import importlib.util
import json
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from benchmap.errors import UserError
from benchmap.files import checksum, write_text
from benchmap.learners.recipes import Recipe
from benchmap.learners.registry import CLASSES
from benchmap.seeds import digest

_OWN_FOLDERS = (Path(__file__).parents[1], Path(sysconfig.get_path("stdlib")))
_SITES = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Source:
    hash: str
    files: dict[str, str]
    """The checksum of each file that is not part of an installed package."""

    def is_current(self) -> bool:
        return all(Path(file).is_file() and checksum(Path(file)) == old for file, old in self.files.items())

    def check(self, learner: str) -> None:
        if not self.is_current():
            raise UserError(f"learner `{learner}`: its source was edited during the run. Run it again.")


def recipe_source(recipe: Recipe, folder: Path) -> Source:
    """Covers a combiner's members too."""
    found = [find_source(path, folder) for path in recipe.import_paths()]
    files = {file: content for source in found for file, content in source.files.items()}
    return Source(digest([source.hash for source in found]), files)


def find_source(import_path: str, folder: Path) -> Source:
    """Covers the estimator's module and, through their `import` statements, all the code it uses.

    Installed packages count by their lists of file hashes. Other files count by their content.
    A module that extends `sys.path` shows the rest of its code only once it has been imported.
    """
    module = import_path.rpartition(".")[0]
    if _find(module, folder) is None:
        raise UserError(
            f"cannot find the module `{module}` of `{import_path}`. Put it in {folder}, or install it."
        )
    hashes: dict[str, str] = {}
    files: dict[str, str] = {}
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        if not name or name in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        if name in CLASSES:
            waiting.append(CLASSES[name].estimator.rpartition(".")[0])
        spec = _find(name, folder)
        if spec is None or not spec.has_location or spec.origin is None:
            continue
        file, package = Path(spec.origin), name.partition(".")[0]
        if package in sys.stdlib_module_names and folder not in file.parents:
            continue
        hashes[name] = checksum(file)
        if site := _site_of(file):
            hashes[f"installed {package}"] = _installed_hash(_top_name(file, site), site)
            continue
        files[str(file)] = hashes[name]
        if file.suffix == ".py":
            waiting.extend(_imports(file, name if file.name == "__init__.py" else name.rpartition(".")[0]))
    return Source(digest(hashes), files)


def is_users(file: Path) -> bool:
    """Whether a file is no part of Python, of benchmap or of an installed package."""
    file = Path(os.path.abspath(file))  # noqa: PTH100
    if _SITES & set(file.parts) or any(map(file.is_relative_to, _OWN_FOLDERS)):
        return False
    return _site_of(file) is None


def _find(name: str, folder: Path) -> ModuleSpec | None:
    package, *parts = name.split(".")
    spec = PathFinder.find_spec(package, [str(folder)])
    # A folder with no __init__.py gives way to an installed package, as it does on import.
    if spec is None or not spec.has_location:
        try:
            installed = importlib.util.find_spec(package)
        except ValueError:
            installed = None
        spec = installed or spec
    for part in parts:
        if spec is None or spec.submodule_search_locations is None:
            return None
        spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return spec


def _imports(file: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # Importing it will report the fault.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")
            start = parents[: len(parents) - node.level + 1] if node.level else []
            base = ".".join(filter(None, [*start, node.module]))
            if base:
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _site_of(file: Path) -> Path | None:
    """The folder that a file's package was installed into, as an installer's record there shows."""
    return next((site for site in file.parents if _top_name(file, site) in _records(site)), None)


def _top_name(file: Path, site: Path) -> str:
    return file.parts[len(site.parts)]


@cache
def _records(site: Path) -> dict[str, list[tuple[str, str, int]]]:
    """By top-level name, each installed file with its recorded hash and the time of that record."""
    found: dict[str, list[tuple[str, str, int]]] = {}
    with suppress(OSError):
        for record in site.glob("*.dist-info/RECORD"):
            installed = record.stat().st_mtime_ns
            for row in csv.reader(record.read_text(encoding="utf-8", errors="replace").splitlines()):
                if len(row) > 1 and row[1].startswith("sha256="):
                    found.setdefault(row[0].partition("/")[0], []).append((row[0], row[1], installed))
    return found


@cache
def _installed_hash(top_name: str, site: Path) -> str:
    """Unlike a version number, the record changes whenever the code does. Later edits count by content."""

    def current(name: str, recorded: str, installed: int) -> str:
        with suppress(OSError):
            if os.stat(f"{site}/{name}").st_mtime_ns > installed:  # noqa: PTH116
                content = base64.urlsafe_b64encode(bytes.fromhex(checksum(site / name)))
                return f"sha256={content.decode().rstrip('=')}"
        return recorded

    return digest(sorted((entry[0], current(*entry)) for entry in _records(site)[top_name]))


def write_sources(sources: dict[str, Source], path: Path | str) -> None:
    write_text(path, json.dumps({name: vars(source) for name, source in sources.items()}, indent=2) + "\n")


def read_sources(path: Path | str) -> dict[str, Source]:
    return {name: Source(**fields) for name, fields in json.loads(Path(path).read_bytes()).items()}
