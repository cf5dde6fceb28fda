"""A throwaway study, run through the real command or straight through the library."""

import os
import subprocess
import sys
import textwrap
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from markupsafe import Markup

from benchmap import tables
from benchmap.config.datasets import DataFile
from benchmap.datasets.collect import collect, load_file
from benchmap.evaluate import predictions
from benchmap.evaluate.gather import gather, store
from benchmap.evaluate.methods import built
from benchmap.evaluate.plan import plan
from benchmap.evaluate.shard import run_shard
from benchmap.runner.settings import prepare

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def load(path, **options):
    return load_file(DataFile(path=str(path), **options), Path())


def blobs(rows=60, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    features = (rng.normal(size=(rows, 3)) + labels[:, None]).round(3)
    return pd.DataFrame(features, columns=["u", "v", "w"]).assign(label=[f"c{label}" for label in labels])


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "study.yaml"
        self.results = folder / "results"
        self.environment = {"XDG_CONFIG_HOME": str(folder / ".config"), "no_proxy": "127.0.0.1"}

    def configure(self, **config):
        self.config.write_text(yaml.safe_dump(config))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        else:
            path.write_text(textwrap.dedent(content))
        return path

    def before_job(self, script, code):
        """Have the process of each job whose script matches the pattern run the code first."""
        hook = f"""
            import os, sys
            from fnmatch import fnmatch
            waiting = [{textwrap.dedent(code)!r}]
            def hook(event, arguments):
                if event == "exec" and waiting and fnmatch(sys.argv[0], "*.snakemake/scripts/*.{script}.py"):
                    exec(waiting.pop(), {{"os": os}})
            sys.addaudithook(hook)
        """
        path = [str(self.write("site/sitecustomize.py", hook).parent), self.environment.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, path))

    def popen(self, command, within=".", **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = os.environ | self.environment
        return subprocess.Popen(command, cwd=self.folder / within, env=environment, **pipes, **options)

    def command(self, *words, succeeds=True):
        """What `benchmap WORDS` prints, with each run of white space as one space."""
        process = self.popen([BIN / "benchmap", *words])
        output = process.communicate(timeout=600)[0]
        assert (process.returncode == 0) == succeeds, output
        return " ".join(output.split())

    def start(self, *flags, cores=2, config=True, **options):
        command = [BIN / "snakemake", *flags, "-s", ROOT / "Snakefile", "-c", str(cores)]
        return self.popen([*command, *["--configfile", self.config] * config], **options)

    def run(self, *flags, succeeds=True, **options):
        """The lines printed, apart from Snakemake's word about its profile."""
        process = self.start(*flags, **options)
        output = process.communicate(timeout=600)[0]
        assert (process.returncode == 0) == succeeds, output
        return [line for line in output.splitlines() if line and "specific profile" not in line]

    def page(self):
        """The words of the report's page."""
        html = (self.results / "report/index.html").read_text(encoding="utf-8")
        return Markup(html[html.index("<main") : html.index("</main>")]).striptags()

    def table(self, name):
        return tables.read(self.results / name)

    def csv_bytes(self):
        paths = [path for path in self.results.rglob("*.csv") if path.name != "timings.csv"]
        return {str(path.relative_to(self.results)): path.read_bytes() for path in paths}

    def collect(self, **config):
        self.configure(**config)
        self.settings = prepare(self.config).settings
        return collect(self.settings["datasets"])

    def evaluate(self, shards=1, cores=2, **config):
        """The evaluate stage without Snakemake. Learners are still fitted in workers."""
        self.index = self.collect(**config).index.assign(pool="real")
        settings = self.settings["evaluate"]
        self.plan = plan(self.index, self.settings["folds"])
        self.sources = built(settings)[1]
        shares = [f"{number + 1}-of-{shards}" for number in range(shards)]
        self.said, self.progress = [], []
        watch = {"say": self.said.append, "on_progress": lambda *step: self.progress.append(step)}
        run = partial(run_shard, self.index, self.plan.folds, self.sources, settings, cores=cores, **watch)
        spools = {share: settings.outdir / f"shard-{share}.spool" for share in shares}
        settings.outdir.mkdir(exist_ok=True)
        found = [
            run(share, retry_before=self.settings["retry"].before, spool=spools[share]) for share in shares
        ]
        store(found, list(spools.values()), settings.outdir / predictions.FILE)
        for spool in spools.values():
            spool.unlink()
        return gather(found)
