import bz2
import csv
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
from studies import load

from benchmap.datasets.dataset import content_hash
from benchmap.datasets.readers import grid
from benchmap.errors import UserError
from benchmap.notes import Kind, Note

ROWS = 24
TABLE = pd.DataFrame(
    {
        "width": np.r_[np.nan, np.random.default_rng(0).normal(0, 2000, ROWS - 1).round(2)],
        "count": np.arange(ROWS) * 7 % 11,
        "city": ["Zürich", "O'Brien, CA", 'the "50%" one'] * (ROWS // 3),
        "day": pd.date_range("2021-01-05", periods=ROWS, freq="9D"),
        "outcome": ["None", "1", "None", "é"] * (ROWS // 4),
    }
)
EXPECTED = TABLE.rename(columns={"outcome": "target"}).assign(day=18632 + 9 * np.arange(ROWS))
CSV = TABLE.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)


def with_numbers(style):
    return TABLE.assign(width=TABLE["width"].map(style, na_action="ignore")).to_csv(index=False)


SAVED_AS = {
    "plain": CSV,
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "pipes": TABLE.to_csv(index=False, sep="|"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "separator hint": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "byte order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "decomposed accents": CSV.replace("é", "e\u0301"),
    "gzip": gzip.compress(CSV.encode()),
    "pandas index": TABLE.set_axis(range(ROWS, 0, -1)).to_csv(),
    "R row names": TABLE.to_csv(index_label=False, na_rep="NA"),
    "titles": f"Survey of 2021\nExported by,lab 4\n\n{CSV}\nSource: our own\n",
    "comments": f"# made by a script\n{HEADER}\n# units vary\n{BODY}",
    "blank rows": CSV.replace("\n", "\n,,,,\n\n"),
    "trailing commas": CSV.replace("\n", ",,\n"),
    "repeated header": CSV + HEADER,
    "padding": TABLE.assign(outcome=" " + TABLE["outcome"] + "\xa0").to_csv(index=False),
    "labels as floats": CSV.replace(",1\n", ",1.0\n", 2),
    "gap as n/a": TABLE.to_csv(index=False, na_rep="n/a"),
    "american dates": TABLE.to_csv(index=False, date_format="%m/%d/%Y"),
    "thousands": with_numbers("{:,.2f}".format),
    "accounting": with_numbers(lambda value: f"${value:,.2f}" if value > 0 else f"(${-value:,.2f})"),
    "unlabelled total": CSV + "Total,99,,,\n",
    "labelled total": CSV + "Total,99,,,24\n",
    "units": f"{HEADER}\nmm,n,name,date,text\n{BODY}",
    "settings above": f"Instrument,XR-2\nSamples,24\nGain,2.5\n\n{CSV}",
    "footnotes with commas": f"{CSV}Source: us, 2021\n\nExported on Monday, by us\n",
    "fenced": f"```csv\n{HEADER}\n---,:-:,---,---,---\n{BODY}```\n",
    "tildes": TABLE.to_csv(index=False, sep="~"),
    "each line as one cell": "".join('"' + line.replace('"', '""') + '"\n' for line in CSV.splitlines()),
    "backslashes before quotes": CSV.replace('""50%""', r"\"50%\""),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "labels in two cases": CSV.replace(",None\n", ",NONE\n", 1).replace(",None\n", ",none.\n", 1),
}


def assert_is_the_table(dataset):
    as_text = {"city": "str", "target": "str"}
    pd.testing.assert_frame_equal(
        dataset.frame.astype(as_text), EXPECTED, check_dtype=False, check_exact=True
    )


def load_content(tmp_path, content, **options):
    path = tmp_path / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(path, **options)


@pytest.mark.parametrize("way", SAVED_AS)
def test_text_gives_the_same_data_however_it_was_saved(tmp_path, way):
    assert_is_the_table(load_content(tmp_path, SAVED_AS[way]))


def test_utf_16_without_a_mark_needs_its_encoding(tmp_path):
    with pytest.raises(UserError, match="`encoding: utf-16-le`"):
        load_content(tmp_path, CSV.encode("utf-16-le"))
    assert_is_the_table(load_content(tmp_path, CSV.encode("utf-16-le"), encoding="utf-16-le"))


def test_mixed_encodings_are_read_as_windows_1252_with_a_note(tmp_path):
    cut = CSV.index("\n", 400)
    dataset = load_content(tmp_path, CSV[:cut].encode() + CSV[cut:].encode("cp1252"))
    assert {"Zürich", "Zürich".encode().decode("cp1252")} <= set(dataset.frame["city"])
    assert any("Windows-1252" in note.text for note in dataset.notes)


@pytest.mark.parametrize(
    "save",
    [
        lambda path: TABLE.to_parquet(path),
        lambda path: TABLE.rename_axis("id").to_parquet(path, index=True),
        lambda path: TABLE.astype({"count": "uint8", "city": "category", "width": "Float64"}).to_parquet(
            path
        ),
        lambda path: TABLE.to_csv(path, compression="zip"),
        lambda path: TABLE.to_excel(path, index=False),
        lambda path: TABLE.to_excel(path, startrow=2, startcol=1),
    ],
)
def test_binary_files_give_the_same_data_and_hash(tmp_path, save):
    save(tmp_path / "data.xlsx")
    dataset = load(tmp_path / "data.xlsx")
    assert_is_the_table(dataset)
    assert content_hash(dataset.frame) == content_hash(load_content(tmp_path, CSV).frame)


def test_a_sheet_is_chosen_by_name_or_reported(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        TABLE.head(8).to_excel(book, sheet_name="pilot", index=False)
        TABLE.to_excel(book, sheet_name="full", index=False)
    assert "read the sheet `pilot`, not full" in load(tmp_path / "book.xlsx").notes[0].text
    assert_is_the_table(load(tmp_path / "book.xlsx", sheet="full"))


def test_a_file_without_a_header_loses_no_row(tmp_path):
    dataset = load_content(tmp_path, BODY)
    assert (len(dataset.frame), dataset.target) == (ROWS, "x5")
    assert "looks like data" in dataset.notes[0].text


@pytest.mark.parametrize("names", ["0,1,2", "400,402.5,class"])
def test_numbers_can_be_column_names(tmp_path, names):
    frame = load_content(tmp_path, f"{names}\n" + "1.5,2,7\n2.5,3,8\n" * 5).frame
    assert (len(frame), list(frame)[:2]) == (10, names.split(",")[:2])


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("x,y\n1.250,a\n2.500,b\n", {}, 1.25),
        ("x;y\n1,250;a\n2,500;b\n", {}, 1.25),
        ("x;z;y\n1.250;0,5;a\n2.500;1;b\n", {}, 1250),
        ('x,z,y\n"1,250",0.5,a\n"2,500",1,b\n', {}, 1250),
        ('x,y\n"1,250",a\n"2,500",b\n', {"decimal": "."}, 1250),
        ('x,y\n"1,250",a\n"2,500",b\n', {"decimal": ","}, 1.25),
        ("x,y\n01/02/1970,a\n03/04/1970,b\n", {"day_first": True}, 31),
        ("x,y\n01/02/1970,a\n03/04/1970,b\n", {"day_first": False}, 1),
        ("x,y\n1970-01-02,a\n13/04/1970,b\n", {}, 1),
        ("x,y\n9999-12-31,a\n2020-01-01,b\n", {}, 2_932_896),
        ("x!y\n1,5!a\n2,5!b\n", {"separator": "!"}, 1.5),
        ("Survey, 2021\nx;y\n" + "1,5;a\n2,5;b\n" * 4 + "\nSource: a, b\nNote: c, d\n", {}, 1.5),
        ("x,y\n-999.0,a\n2.5,b\n", {"missing": ["-999"]}, np.nan),
        ("@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n-9,a\n2,b", {"missing": "-9"}, np.nan),
    ],
)
def test_the_rest_of_the_file_or_an_option_settles_a_doubtful_number(tmp_path, text, options, value):
    np.testing.assert_equal(load_content(tmp_path, text, **options).frame["x"][0], value)


ARFF = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n1,a\n2,b\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a text file"),
        (b"PK\x03\x04 cut", "not a whole xlsx"),
        (b"PAR1 cut PAR1", "not a whole Parquet"),
        (CSV + "5.1,3\n", "line 26 has 2 values"),
        (CSV.replace(",é\n", ",é,extra\n", 1), "line 5 has 6 values"),
        ('x,y\n1,a\n2,b\n3,"a\n4,b\n5,a\n', "line 4 opens a quote"),
        (with_numbers(lambda value: "<0.1" if value == TABLE["width"][3] else value), "line 5: `<0.1`"),
        ('x,y\n"1,250",a\n"2,500",b\n', "decimal mark of `1,250`"),
        ('x,z,y\n"1,2",0.5,a\n"2,3",1,b\n', "`categorical`"),
        ('x,z,y\nu,0,a\n"so called,1,a\nv,2,b\n5" disk,3,b\nw,4,b\n', "line 3 opens a quote"),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", "day or the month"),
        ("x,y\n13/02/2024,a\n02/14/2024,b\n", "line 3: `02/14/2024` is not a date"),
        ("x,y\n" + "2024-01-01,a\n" * 5 + "2024-02-31,b\n", "line 7: `2024-02-31` is not a date"),
        ("x,y\n5%,a\n0.05,b\n", "line 3: `0.05` in `x` is in other units than `5%`"),
        ("x,y\n$5,a\n€4,b\n", "other units"),
        ("x,y\n", "a header but no rows"),
        (TABLE.to_html(), "HTML"),
        (lzma.compress(CSV.encode())[:-30], "cannot be read"),
        ("x,y\n1,a\ninf,b\n", "line 3: `x` is infinite"),
        (ARFF + "3,c\n", "line 7: `c` is not among the declared values of `y`"),
        (ARFF + "three,a\n", "line 7: `three` does not fit `x`"),
        (ARFF + "3,", "line 7: the row has 1 value"),
        (ARFF + "3,a,{2}\n", "weights"),
        (ARFF + "{0 3, 1", "line 7: the sparse row has no closing brace"),
        (ARFF + "{5 3}", "line 7: `5 3` is not an index below 2"),
        (ARFF.replace("numeric", "relational"), "line 2: the type"),
        (ARFF.partition("@data")[0], "no @data"),
    ],
)
def test_a_broken_file_is_refused_with_its_name_and_line(tmp_path, content, message):
    with pytest.raises(UserError) as raised:
        load_content(tmp_path, content)
    assert message in str(raised.value)
    assert "data.csv" in str(raised.value)


def test_arff_quoting_and_escapes(tmp_path):
    text = r"""@RELATION r
        @ATTRIBUTE 'it\'s' STRING
        @attribute	when	date "yyyy-MM-dd'T'HH:mm"
        @attribute y {O'Brien, 'b,%',
                      unused}
        @DATA
        'a\'b, c', 1970-01-02T12:00, O'Brien % it's a comment
        "?" '1970-01-01T00:00' 'b,%'
    """
    frame = load_content(tmp_path, text).frame
    assert frame.to_dict("list") == {"it's": ["a'b, c", "?"], "when": [1.5, 0], "target": ["O'Brien", "b,%"]}


@pytest.mark.parametrize("separator", [" ", ","])
def test_numpys_text_files(tmp_path, separator):
    values = np.c_[np.linspace(0, 1, 36), np.arange(36) % 12]
    np.savetxt(tmp_path / "data.txt", values, delimiter=separator, header=f"a{separator}y")
    frame = load(tmp_path / "data.txt").frame
    assert frame.to_dict("list") == {"a": list(values[:, 0]), "target": [str(row % 12) for row in range(36)]}


def test_a_rare_value_in_the_first_row_does_not_make_it_a_header(tmp_path):
    assert len(load_content(tmp_path, "rare,0.5,p\n" + "usual,1,p\nusual,2,q\n" * 5).frame) == 11


def test_text_over_several_lines_is_one_cell(tmp_path):
    frame = load_content(tmp_path, 'x,z,y\n"one, two\nthree",1,a\nfour,2,b\n').frame
    assert list(frame["x"]) == ["one, two\nthree", "four"]


def test_another_encoding_is_reported_and_can_be_named(tmp_path):
    content = "x,y\n1,да\n2,нет\n".encode("cp1251")
    assert "`encoding`" in load_content(tmp_path, content).notes[0].text
    named = load_content(tmp_path, content, encoding="cp1251")
    assert (named.frame["target"].tolist(), named.notes) == (["да", "нет"], ())


def test_a_sheets_own_numbers_keep_their_value_beside_text_with_commas(tmp_path):
    frame = pd.DataFrame({"own": [1.234, 2.345], "typed": ["0,5", "1,5"], "y": ["a", "b"]})
    frame.to_excel(tmp_path / "d.xlsx", index=False)
    with pytest.raises(UserError, match="`decimal"):
        load(tmp_path / "d.xlsx")
    assert load(tmp_path / "d.xlsx", decimal=",").frame.iloc[0].tolist() == [1.234, 0.5, "a"]


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"na_rep": "."}])
def test_every_digit_survives_in_a_file_of_many_chunks(tmp_path, monkeypatch, options):
    monkeypatch.setattr(grid, "_CHUNK_CELLS", 100)
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(700, 6)) * 10.0 ** rng.integers(-30, 30, (700, 6))
    numbers[::9, ::2] = np.nan
    text = (
        pd.DataFrame(numbers, columns=list("abcdef"))
        .assign(y=["p", "q"] * 350)
        .to_csv(index=False, **options)
    )
    np.testing.assert_array_equal(load_content(tmp_path, text).frame.iloc[:, :6], numbers)


def test_a_word_that_is_taken_for_a_gap_is_reported(tmp_path):
    assert load_content(tmp_path, "x,y\n1,a\nnone,b\n2,b\n").notes == (
        Note(Kind.MISSING_VALUES, "none in `x` is a gap, in 1 row"),
    )
