"""The paper's files for made-up scores, and their content read back."""

import io
import re
import unicodedata
from dataclasses import fields, is_dataclass, replace

import pandas as pd
from made_up import made_up, report

from benchmap import tables
from benchmap.compare.pools import compare_pools
from benchmap.compare.table.reader import from_frame
from benchmap.config.analysis import Scores
from benchmap.report.render.latex.paper import paper_files
from benchmap.select.stage import select_from_cells


def paper(found, settings, *figures):
    return paper_files(report(found, settings, *figures))


def squeezed(text):
    """Without the line breaks, and with accents and Greek in one form."""
    return unicodedata.normalize("NFKC", "".join(text.split()))


def as_read(found, folder):
    """The findings after a trip through their files, which changes types."""
    if isinstance(found, pd.DataFrame):
        tables.write(found, folder / "table.csv")
        return tables.read(folder / "table.csv")
    if is_dataclass(found):
        return replace(found, **{f.name: as_read(getattr(found, f.name), folder) for f in fields(found)})
    return found


def analysed(cells, scores=None, **select):
    """A study of these cells alone."""
    found, settings = made_up(awkward=True, table=True)
    options = settings.select.model_copy(update={"champion": None, "size": 3} | select)
    settings = settings.model_copy(update={"select": options, "scores": scores or settings.scores})
    pools = ["real"] if len(cells) else []
    found = replace(
        found,
        scores=cells,
        table_notes=found.table_notes[:0],
        compared=compare_pools(cells, None, settings.compare, options.champion, 0, pools),
        selected=select_from_cells(cells, cells[:0], None, None, None, options, 0.05, 0),
        regret=None,
        ablated=None,
    )
    return found, settings


def imported(wide, champion=None, **reading):
    source, notes = Scores(path="t.csv", **reading), []
    cells = from_frame(pd.DataFrame(wide), source, notes)
    found, settings = analysed(cells, source, champion=champion)
    return replace(
        found, table_notes=pd.DataFrame([(note.text, note.kind) for note in notes], columns=["note", "kind"])
    ), settings


def sheet(files, name):
    table = pd.read_csv(
        io.BytesIO(files[f"tables/{name}.csv"]),
        keep_default_na=False,
        na_values=[""],
    )
    return table.map(lambda value: value.removeprefix("'") if isinstance(value, str) else value)


def body(files, name):
    """The cells of a table that is in one piece, without its heading."""
    tex = files[f"tables/{name}.tex"].decode().partition("\\midrule\n")[2]
    return [line.removesuffix(" \\\\").split(" & ") for line in tex.splitlines() if line.endswith("\\\\")]


def figures_in(cell):
    cell = cell.replace(r"\ensuremath{-}", "-")
    cell = re.sub(r"\{\\times\}10\^\{(-?\d+)\}", r"e\1", cell)
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?(?:e-?\d+)?", cell)]


def defined(files):
    return dict(re.findall(r"\\newcommand\{\\benchmap(\w+)\}\{(.*)\}", files["macros.tex"].decode()))
