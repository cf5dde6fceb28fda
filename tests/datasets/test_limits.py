import gzip
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from studies import blobs, load

from benchmap.config.datasets import DataFile
from benchmap.datasets import limits
from benchmap.datasets.readers import formats
from benchmap.datasets.sampling import subsample
from benchmap.datasets.sources import bundled
from benchmap.errors import UserError

ARFF_HEADER = (
    "@relation r\n" + "".join(f"@attribute {name} real\n" for name in "uvw") + "@attribute y {c0,c1}\n@data\n"
)
SAVE = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "arff": lambda frame, path: path.write_text(ARFF_HEADER + frame.to_csv(index=False, header=False)),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def saved(tmp_path, kind, frame):
    SAVE[kind](frame, tmp_path / f"d.{kind}")
    return tmp_path / f"d.{kind}"


def test_the_docs_state_each_limit():
    page = (Path(__file__).parents[2] / "docs/datasets.md").read_text()
    for limit in (limits.ROWS, limits.FEATURES, limits.CLASSES, limits.CELLS):
        assert f"| {limit:,} |" in page
    assert f"| {limits.BYTES // 10**9} GB |" in page


@pytest.mark.parametrize("kind", SAVE)
def test_too_many_rows_need_max_rows(tmp_path, monkeypatch, kind):
    path = saved(tmp_path, kind, blobs())
    dataset = load(path)
    monkeypatch.setattr(limits, "ROWS", 60)
    assert len(formats.read(path, DataFile(path="d"), limits.Plan(keeps_every_row=True)).frame) == 60
    assert len(subsample(dataset, None, seed=0).frame) == 60
    monkeypatch.setattr(limits, "ROWS", 59)
    for most_rows in (None, 1000):
        with pytest.raises(UserError, match=r"60 rows, over the limit of 59\. .*`datasets.max_rows`"):
            subsample(dataset, most_rows, seed=0)
    assert len(formats.read(path, DataFile(path="d")).frame) == 60
    assert len(subsample(dataset, 20, seed=0).frame) == 20


@pytest.mark.parametrize("kind", ["csv", "arff", "parquet"])
def test_size_is_refused_before_the_rows_are_parsed(tmp_path, monkeypatch, kind):
    path = saved(tmp_path, kind, blobs(rows=400))
    # Each of these faults would be the error if the rows were read first.
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(200) + content[204:] if kind == "parquet" else content + b"cut,1\n")
    monkeypatch.setattr(limits, "ROWS", 300)
    with pytest.raises(UserError, match=r"40[01] rows, over the limit of 300\. Set `datasets.max_rows`"):
        formats.read(path, DataFile(path="d"), limits.Plan(keeps_every_row=True))
    monkeypatch.setattr(limits, "CELLS", 1000)
    with pytest.raises(UserError, match="rows of 4 columns, over the limit of 1,000 cells"):
        formats.read(path, DataFile(path="d"))


def test_blank_lines_and_lines_within_cells_are_no_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 450)
    (tmp_path / "d.csv").write_text("x,z,y\n" + '1,"one\ntwo",a\n\n' * 400)
    assert (
        len(formats.read(tmp_path / "d.csv", DataFile(path="d"), limits.Plan(keeps_every_row=True)).frame)
        == 400
    )


@pytest.mark.parametrize("kind", SAVE)
def test_too_many_features_need_drop(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "FEATURES", 2)
    path = saved(tmp_path, kind, blobs())
    with pytest.raises(UserError, match=r"3 features, over the limit of 2\. .*`drop`"):
        load(path)
    assert list(load(path, drop="v").frame) == ["u", "w", "target"]


def test_too_many_classes_are_refused_from_any_source(monkeypatch):
    monkeypatch.setattr(limits, "CLASSES", 2)
    with pytest.raises(UserError, match=r"3 classes, over the limit of 2\. .*`target`"):
        bundled.load("iris")


def test_a_sparse_file_says_what_memory_it_needs_before_it_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmap.memory.available", lambda: 2e9)
    attributes = "".join(f"@attribute a{number} real\n" for number in range(10_000))
    (tmp_path / "sparse.arff").write_text(f"@relation r\n{attributes}@data\n" + "{}\n" * 49_999)
    with pytest.raises(UserError, match=r"10,000 columns need at least [\d.]+ GB of memory.* 2.0 GB is free"):
        load(tmp_path / "sparse.arff")


def test_small_files_that_would_fill_the_memory(tmp_path, monkeypatch):
    attributes = "".join(f"@attribute a{number} real\n" for number in range(20_000))
    (tmp_path / "sparse.arff").write_text(f"@relation r\n{attributes}@data\n" + "{}\n" * 30_000)
    with pytest.raises(UserError, match="30,000 rows of 20,000 columns"):
        load(tmp_path / "sparse.arff")

    book = openpyxl.Workbook()
    for row in range(12):
        book.active.append([row, "ab"[row % 2]])
    book.active["XFD5"] = "stray"
    book.save(tmp_path / "stray.xlsx")
    monkeypatch.setattr(limits, "CELLS", 100_000)
    with pytest.raises(UserError, match="12 rows of 16,384 columns"):
        load(tmp_path / "stray.xlsx")

    monkeypatch.setattr(limits, "BYTES", 20_000)
    (tmp_path / "plain.csv").write_bytes(b"1,a\n2,b\n" * 3000)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(b"1,a\n2,b\n" * 3000))
    pd.DataFrame({"x": [1] * 1000, "y": 2}).to_excel(tmp_path / "book.xlsx", index=False)
    for name in ("plain.csv", "packed.gz", "book.xlsx"):
        assert ((tmp_path / name).stat().st_size > limits.BYTES) == (name == "plain.csv")
        with pytest.raises(UserError, match="more than the limit"):
            load(tmp_path / name)
