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
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from pathlib import Path

from benchmap.errors import UserError
from benchmap.files import checksum, write_text
from benchmap.learners.recipes import Recipe
from benchmap.learners.registry import CLASSES, REVISIONS, revisions
from benchmap.seeds import digest

_OWN_FOLDERS = (f"{Path(__file__).parents[1]}/", f"{Path(sysconfig.get_path('stdlib'))}/")
_SITES = {"site-packages", "dist-packages"}
_version = cache(version)


@dataclass(frozen=True)
class Source:
    hash: str
    files: dict[str, str]
    """The checksum of each file that is part of neither benchmap nor an installed package."""
    parts: dict[str, str] = field(default_factory=dict)
    """What `hash` is made from: a value for each file, package and built-in, by a name that users know."""

    def is_current(self) -> bool:
        return all(Path(file).is_file() and checksum(Path(file)) == old for file, old in self.files.items())

    def check(self, learner: str) -> None:
        if not self.is_current():
            raise UserError(f"learner `{learner}`: its source was edited during the run. Run it again.")


def recipe_source(recipe: Recipe, folder: Path) -> Source:
    """Hash the modules of the estimator and its members, and all that their `import` statements reach.

    benchmap's classes count by their revisions, installed packages by their lists of file hashes, and other
    files by their content. A module that extends `sys.path` shows the rest of its code only once imported.
    """
    waiting, seen = list(recipe.import_paths()), {""}
    for path in waiting:
        if path not in CLASSES and _find(module := path.rpartition(".")[0], folder) is None:
            raise UserError(
                f"cannot find the module `{module}` of `{path}`. Put it in {folder}, or install it."
            )
    parts: dict[str, str] = {}
    files: dict[str, str] = {}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if top == "benchmap":
            parts |= _own_parts(name)
            waiting += _libraries_of(name, folder)
            continue
        waiting.append(parent)
        spec = _find(name, folder)
        if spec is None or not spec.has_location or spec.origin is None:
            continue
        file = Path(spec.origin)
        if top in sys.stdlib_module_names and folder not in file.parents:
            continue
        package = name if file.stem == "__init__" else parent
        label = "/".join(filter(None, [*package.split("."), file.name]))
        if site := _site_of(file):
            top_name = _top_name(file, site)
            parts["scikit-learn" if top == "sklearn" else top_name] = _installed_hash(top_name, site)
            if file.relative_to(site).as_posix() not in _installed(top_name, site):
                parts[label] = checksum(file)
            continue
        parts[label] = files[str(file)] = checksum(file)
        if file.suffix == ".py":
            waiting.extend(imported_names(file, package))
    return Source(digest(parts), files, dict(sorted(parts.items())))


def forget_installed() -> None:
    """Look at the installed packages afresh, since they may change between two runs of one process."""
    for cached in (_last_installation, _installed_hash, _version):
        cached.cache_clear()


def _own_parts(name: str) -> dict[str, str]:
    """Return what stands for a name in benchmap. Anything but a class may lead anywhere in this release."""
    declared = revisions(name) if name in CLASSES else REVISIONS
    libraries = ["numba"] if name in CLASSES else ["numba", "benchmap"]
    parts = {f"benchmap's {each}": str(revision) for each, revision in declared.items()}
    return parts | {f"{library}'s version": _version(library) for library in libraries}


def _libraries_of(name: str, folder: Path) -> list[str]:
    """Return the modules that one of our classes wraps, or say how to install them."""
    if name not in CLASSES or not (entry := CLASSES[name]).extra:
        return []
    if _find(entry.library, folder) is None:
        raise UserError(f"it needs {entry.library}. Install it with: pip install 'benchmap[{entry.extra}]'")
    return [entry.library, *["torch"] * (entry.extra == "neural")]


def is_users(file: Path | str) -> bool:
    """Return whether a file is no part of Python, of benchmap or of an installed package."""
    # Each worker asks this of every loaded module, for which `Path` would be too slow.
    path = os.path.abspath(file)  # noqa: PTH100
    if not _SITES.isdisjoint(path.split("/")) or f"{path}/".startswith(_OWN_FOLDERS):
        return False
    return _site_of(Path(path)) is None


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


def imported_names(file: Path, package: str = "") -> Iterator[str]:
    """Yield the dotted name of all that a file imports. Relative imports start from `package`."""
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
    """Return the folder that a file's package was installed into, as an installer's record there shows."""
    return next((site for site in file.parents if _installed(_top_name(file, site), site)), None)


def _top_name(file: Path, site: Path) -> str:
    return file.parts[len(site.parts)]


@cache
def _last_installation(site: Path) -> int:
    """Return the folder's time stamp, which moves whenever a package in it is installed or removed."""
    with suppress(OSError):
        return site.stat().st_mtime_ns
    return 0


@cache
def _records(site: Path, stamp: int) -> list[tuple[bytes, int]]:
    found = []
    with suppress(OSError):
        for record in sorted(site.glob("*.dist-info/RECORD")):
            found.append((record.read_bytes(), record.stat().st_mtime_ns))
    return found


def _installed(top_name: str, site: Path) -> dict[str, tuple[str, int]]:
    """Return each installed file under a top-level name, with its recorded hash and the record's time."""
    return _listed(top_name, site, _last_installation(site))


@cache
def _listed(top_name: str, site: Path, stamp: int) -> dict[str, tuple[str, int]]:
    # Only records that mention the name are parsed, since all of them would slow the start of each run.
    start = os.fsencode(top_name)
    return {
        row[0]: (row[1], written)
        for content, written in _records(site, stamp)
        if start in content
        for row in csv.reader(content.decode(errors="replace").splitlines())
        if len(row) > 1 and row[1].startswith("sha256=") and row[0].partition("/")[0] == top_name
    }


@cache
def _installed_hash(top_name: str, site: Path) -> str:
    """Hash a package's record, which changes whenever its code does. Files edited since count by content."""
    hashes = {}
    for name, (recorded, written) in _installed(top_name, site).items():
        hashes[name] = recorded
        with suppress(OSError):
            if os.stat(f"{site}/{name}").st_mtime_ns > written:  # noqa: PTH116
                content = base64.urlsafe_b64encode(bytes.fromhex(checksum(site / name)))
                hashes[name] = f"sha256={content.decode().rstrip('=')}"
    return digest(hashes)


def write_sources(sources: dict[str, Source], path: Path | str) -> None:
    write_text(path, json.dumps({name: vars(source) for name, source in sources.items()}, indent=2) + "\n")


def read_sources(path: Path | str) -> dict[str, Source]:
    return {name: Source(**fields) for name, fields in json.loads(Path(path).read_bytes()).items()}
