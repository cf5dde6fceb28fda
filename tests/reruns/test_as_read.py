"""A table goes as the scores that were read, and a data file as the rows that were read."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from studies import blobs, load

from benchmap import tables
from benchmap.compare.gather import gather
from benchmap.config.datasets import DataFile
from benchmap.reruns import portable, rows_read, scores_read
from benchmap.runner.settings import prepare

MARK = "quokka"
NUMBERS = np.random.default_rng(0).uniform(20, 99, size=(24, 2))


def long_table(**columns):
    keys = pd.MultiIndex.from_product([["007", "NA2", "c,d"], ["a", "b"], [1, 2], [1, 2]])
    return keys.to_frame(index=False, name=["dataset", "learner", "repeat", "fold"]).assign(**columns)


def wide_table(scale=1, **columns):
    table = pd.DataFrame(NUMBERS[:6] / scale, columns=["a", "b"]).assign(**columns)
    return table.assign(dataset=list("uvwxyz"))


def legible(content):
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "".join(legible(archive.read(name)) for name in archive.namelist())
    if content.startswith(b"PAR1"):
        return pd.read_parquet(io.BytesIO(content)).to_csv() + content.decode(errors="replace")
    return (gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content).decode(errors="replace")


def write_sheets(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in (sheets | {"private": blobs().assign(label=MARK)}).items():
            table.to_excel(writer, sheet_name=name, index=False)
        writer.book.properties.creator = MARK


def compared(config, tmp_path):
    """What the study and each ablation compare, and what the results say of each ablation."""
    main = prepare(config)
    run = pd.DataFrame(columns=["dataset", "learner", "metric"])
    baselines = pd.DataFrame(columns=["dataset", "test_share"])
    found = []
    for study in main.studies:
        gathered = gather(run, baselines, study.settings["compare"])
        tables.write(gathered.scores, tmp_path / "scores.csv")
        found.append([(tmp_path / "scores.csv").read_text(), "divided by 100" in gathered.notes.to_csv()])
    return found, main.ablations and main.settings["ablations"].changes


@pytest.mark.parametrize(
    ("table", "options", "ablation"),
    [
        (wide_table(100, a_std=0.01, **{MARK: 0.5}), {"drop": [MARK]}, None),
        (wide_table(b=[f"{n:.1f} ± 0.7" for n in NUMBERS[:5, 1]] + ["timeout"]), {}, None),
        (wide_table().set_index("dataset").T.reset_index(names=MARK), {"rows": "learners"}, None),
        (long_table(loss=NUMBERS[:, 0]), {"higher_is_better": False, "test_share": 0.25}, None),
        (long_table(acc=NUMBERS[:, 0]).query("repeat == 1").rename(columns={"repeat": "seed"}), {}, None),
        (long_table(acc=NUMBERS[:, 0], f1=NUMBERS[:, 1], who=MARK), {"metric": "acc"}, {"metric": "f1"}),
        (wide_table(c=NUMBERS[6:12, 0], comment=MARK), {}, {"drop": ["c"], "percent": False}),
        (wide_table(), {}, {"sheet": "second"}),
        (long_table(rmse=NUMBERS[:, 0]), {}, None),
        (long_table(neg_root_mean_squared_error=-NUMBERS[:, 0]), {}, None),
        (long_table(rmse=NUMBERS[:, 0], mae=NUMBERS[:, 1]), {"metric": "rmse"}, {"metric": "mae"}),
        (long_table(score=NUMBERS[:, 0] / 100, metric=["rmse"] * 8 + ["auc"] * 16), {}, None),
    ],
)
def test_a_table_goes_as_its_scores_and_is_compared_as_before(study, tmp_path, table, options, ablation):
    write_sheets(study.folder / "t.xlsx", first=table, second=wide_table(2))
    ablations = {"other": {"scores": ablation}} if ablation else {}
    study.configure(scores={"path": "t.xlsx", **options}, ablations=ablations)
    before = compared(study.config, tmp_path)
    config = prepare(study.config).settings["reruns"].config
    found = scores_read.rewrite(config, study.folder, {"t.xlsx": "t.xlsx"}, set(), tmp_path / "scratch")
    [(place, content)] = found.files.items()
    assert place == ("t.xlsx" if "sheet" in (ablation or {}) else "t.csv")
    assert MARK not in legible(content) + portable.as_yaml(found.config)
    study.write("sent/config.yaml", portable.as_yaml(found.config))
    (study.folder / "sent" / place).write_bytes(content)
    assert compared(study.folder / "sent/config.yaml", tmp_path) == before


def as_arff(rows, tail=""):
    kinds = {"who": "string", "kind": "{'=a b',\"it's\"}", "label": "{c0,c1}"}
    head = "".join(f"@attribute {name} {kinds.get(name, 'real')}\n" for name in rows)
    body = rows.to_csv(index=False, header=False, na_rep="?").replace("=a b", "'=a b'")
    return f"% {MARK}\n@relation {MARK}\n{head}{tail}@data\n{body}"


WRITERS = {
    "d.csv": lambda rows, path: rows.to_csv(path, index=False),
    "d.csv.gz": lambda rows, path: rows.to_csv(path, index=False),
    "d.zip": lambda rows, path: rows.to_csv(path, index=False, compression="zip"),
    "comma.csv": lambda rows, path: rows.to_csv(path, index=False, sep=";", decimal=","),
    "title.tsv": lambda rows, path: path.write_text(f"By {MARK}\n\n" + rows.to_csv(index=False, sep="\t")),
    "index.csv": lambda rows, path: rows.set_axis(rows["who"].to_numpy()).to_csv(path),
    "index.parquet": lambda rows, path: rows.set_axis(rows["who"].to_numpy()).to_parquet(path),
    "d.parquet": lambda rows, path: rows.to_parquet(path),
    "d.xlsx": lambda rows, path: write_sheets(path, first=rows.replace("=a b", "a b")),
    "d.arff": lambda rows, path: path.write_text(as_arff(rows)),
    "d.dat": lambda rows, path: path.write_text(as_arff(rows, "@inputs u, v, kind\n@outputs label\n")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_data_file_goes_without_what_was_not_read_and_gives_the_same_dataset(tmp_path, name):
    rows = blobs(24).assign(kind=["=a b", "it's", None] * 8, who=[f"{MARK}{n}" for n in range(24)])
    WRITERS[name](rows, tmp_path / name)
    options = {"drop": ["Who"], "group": "w" if name == "d.csv" else None}
    content = rows_read.rewrite(name, [DataFile(path=name, **options)], tmp_path, tmp_path / "scratch")
    assert MARK not in legible(content)
    (tmp_path / f"sent-{name}").write_bytes(content)
    before, after = (load(tmp_path / file, **options) for file in (name, f"sent-{name}"))
    pd.testing.assert_frame_equal(before.frame, after.frame, check_exact=True)


def test_a_file_with_no_header_keeps_its_columns_in_place(tmp_path):
    blobs(24).assign(u=MARK).to_csv(tmp_path / "d.csv", index=False, header=False)
    entry = DataFile(path="d.csv", drop=["x1"], header=False)
    content = rows_read.rewrite("d.csv", [entry], tmp_path, tmp_path / "scratch")
    assert content == blobs(24).assign(u="?").to_csv(index=False, header=False).encode()


def test_what_any_study_reads_stays(tmp_path):
    blobs(24).to_csv(tmp_path / "d.csv", index=False)
    entries = [DataFile(path="d.csv", drop=["u"]), DataFile(path="d.csv", drop=["v"])]
    assert rows_read.rewrite("d.csv", entries, tmp_path, tmp_path / "scratch") == tmp_path / "d.csv"
    write_sheets(tmp_path / "d.xlsx", first=blobs(24), second=blobs(24, seed=1))
    entries = [DataFile(path="d.xlsx", sheet="second"), DataFile(path="d.xlsx")]
    content = rows_read.rewrite("d.xlsx", entries, tmp_path, tmp_path / "scratch")
    assert list(pd.read_excel(io.BytesIO(content), sheet_name=None)) == ["data", "second"]
