"""The reruns stage: write the manifest. It imports nothing heavy."""

import os
from collections.abc import Iterable
from pathlib import Path

from benchmap.config.learner import OBJECT_PREFIX
from benchmap.config.settings import RerunsSettings
from benchmap.datasets.sources import cache as download_cache
from benchmap.errors import UserError, quoted
from benchmap.files import checksum, csv_rows, write_text
from benchmap.learners.source import Source, read_sources
from benchmap.outputs import files_of
from benchmap.reruns import environment, learner_code, manifest
from benchmap.reruns.manifest import Code, Content, Data, File, Folder, Manifest


def write_manifest(settings: RerunsSettings, made: Iterable[str | Path]) -> None:
    """Write the manifest of the outputs that the rules declare. Other files in `outdir` are ignored."""
    files = [Path(path).absolute() for path in made]
    outdir, folder = settings.outdir, settings.folder
    sources, opened = list[tuple[str, Source]](), list[learner_code.Use]()
    for file in files:
        if file.name == "sources.json":
            sources += read_sources(file).items()
            opened += learner_code.opened(file.parents[1], read_sources(file), folder)
    known = [(name, Path(file), sha256) for name, source in sources for file, sha256 in source.files.items()]
    code, reads = learner_code.own_files(known, opened, settings.config, folder)
    modules = learner_code.imported_modules(settings.config, [folder / file.path for file in code])
    packages, unpublished = environment.packages(modules, folder)
    record = Manifest(
        format=manifest.FORMAT,
        config=settings.config.model_dump(),
        folder=Folder(
            relative=os.path.relpath(folder.resolve(), outdir.resolve()), absolute=str(folder.resolve())
        ),
        platform=environment.machine(),
        packages=packages,
        unpublished=unpublished,
        data=_data(settings, [file for file in files if file.name == "index.csv"], reads),
        code=Code(
            benchmap=environment.own_hash(),
            learners={name: source.hash for name, source in reversed(sources)},
            files=code,
        ),
        outputs=_outputs(files, outdir),
        ledger=settings.ledger,
        not_verifiable_elsewhere=_about_objects(code),
    )
    write_text(outdir / manifest.NAME, record.text())


def _about_objects(code: list[File]) -> str | None:
    held = [file for file in code if Path(file.path).name.startswith(OBJECT_PREFIX)]
    if learners := sorted({name for file in held for name in file.used_by}):
        return (
            f"This study cannot be verified elsewhere: learner {quoted(learners)} was given to "
            "`benchmap.run` as an object, whose pickle runs only on this Python and cannot be read as source."
        )
    return None


def _outputs(declared: list[Path], outdir: Path) -> dict[str, str]:
    try:
        files = (file for path in declared if path.name != "sources.json" for file in files_of(path))
        return {os.path.relpath(file, outdir): checksum(file) for file in files}
    except FileNotFoundError as error:
        raise UserError(
            f"{error.filename} is missing. Make it again with `--forcerun report_write`."
        ) from None


def _data(settings: RerunsSettings, indexes: list[Path], reads: list[File]) -> Data:
    datasets = {
        os.path.relpath(index, settings.outdir): {
            row["dataset"]: Content(**{key: row[key] for key in Content.model_fields})
            for row in csv_rows(index)
        }
        for index in indexes
    }

    def file(path: str, place: str, sha256: str, sources: set[str]) -> File:
        names = {name for index in datasets.values() for name in index if index[name].source in sources}
        return File(path=path, place=place, sha256=sha256, used_by=sorted(names))

    downloads: dict[str, set[str]] = {}
    for study in manifest.studies(settings.config):
        for path, sources in download_cache.downloads(study.datasets, settings.cache).items():
            downloads.setdefault(str(path.relative_to(settings.cache)), set()).update(sources)
    return Data(
        files=[
            file(path, place, settings.checksums[path], {place}) for path, place in settings.places.items()
        ],
        downloads=[file(path, path, checksum(settings.cache / path), by) for path, by in downloads.items()],
        datasets=datasets,
        reads=reads,
    )
