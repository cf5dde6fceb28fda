import re

from studies import ROOT, blobs

from benchmap.notes import Kind


def test_the_docs_list_every_kind():
    listed = re.findall(
        r"`(\w+)`", (ROOT / "results/README.md").read_text().partition("## Kinds of notes")[2]
    )
    assert set(Kind) - set(listed) == set()


def test_each_note_on_a_dataset_has_its_kind_and_the_papers_come_last(study):
    frame = blobs().assign(flat=1, spare=2, site=lambda frame: frame.index % 6)
    frame.loc[0, "label"], frame.loc[1, "label"] = None, "rare"
    study.write("d.csv", "A title\n" + frame.to_csv(index=False))
    file = {"path": "d.csv", "target": "label", "drop": "spare", "group": "site"}
    notes = study.collect(datasets={"files": [file], "max_rows": 50}).notes
    assert list(notes) == ["dataset", "note", "kind", "columns"]
    expected = "skipped_text dropped_columns dropped_rows subsample tiny_classes constant_columns group"
    assert notes["kind"].tolist() == expected.split()
