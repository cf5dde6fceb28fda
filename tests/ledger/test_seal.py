import pandas as pd
import pytest
from studies import blobs

from benchmap import tables
from benchmap.config.settings import LedgerSettings, SealSettings
from benchmap.errors import UserError
from benchmap.ledger import file
from benchmap.ledger.file import Entry, Seen
from benchmap.ledger.seal import seal, unseal
from benchmap.runner.settings import prepare

NAMES = list("abcdefgh")
INDEX = pd.DataFrame({"dataset": NAMES, "sha256": [name * 64 for name in NAMES], "copy_of": None})


@pytest.fixture
def sealed(tmp_path):
    def names(index=INDEX, **options):
        given = {"code": "", "outdir": tmp_path, "path": tmp_path / "ledger.csv", "holdout": 3} | options
        return set(seal(index, SealSettings(**given))["dataset"])

    return names


def test_the_seal_outlasts_the_seed_the_size_and_the_list_of_datasets(sealed):
    first = sealed()
    assert len(first) == 3
    assert [sealed(seed=seed) for seed in range(1, 6)] == [first] * 5
    assert sealed(holdout=0) == sealed(holdout=5) == sealed(INDEX[INDEX["dataset"] != min(first)]) == first


def test_a_sealed_dataset_stays_sealed_under_a_new_name_and_so_do_its_copies_and_relatives(sealed):
    first = sealed()
    (one, *_), (relative, copy, *_) = sorted(first), sorted(set(NAMES) - first)
    assert sealed(INDEX.replace({one: "new"})) == first | {"new"}
    assert sealed(INDEX.assign(copy_of=INDEX["dataset"].map({copy: one}))) == first | {copy}
    assert sealed(families={"f": [one, relative]}) == first | {relative}


def test_datasets_that_were_never_scored_are_sealed_first(sealed, tmp_path):
    seen = {name: Seen(data=name * 12, scores=[0.5]) for name in NAMES[:5]}
    file.append(tmp_path / "ledger.csv", lambda _: [Entry(event="look", datasets=seen)])
    assert sealed() == set(NAMES[5:])


def test_a_dataset_that_an_earlier_run_scored_is_sealed_last_and_marked(tmp_path):
    tables.write(INDEX[:6], tmp_path / "evaluate/scores.csv")
    found = seal(INDEX, SealSettings(code="", outdir=tmp_path, path=tmp_path / "ledger.csv", holdout=3))
    assert list(found["dataset"][1:]) == NAMES[6:] and list(found["was_scored"]) == [True, False, False]


def test_a_run_that_scored_the_sealed_datasets_behind_the_ledgers_back_is_remembered(sealed, tmp_path):
    first, settings = sealed(), SealSettings(code="", outdir=tmp_path, path=tmp_path / "ledger.csv")
    for scored in (INDEX, INDEX[:0]):
        tables.write(scored, tmp_path / "evaluate/scores.csv")
        found = seal(INDEX, settings)
        assert set(found["dataset"]) == first and found["was_scored"].all()


def test_a_seal_holds_in_a_run_that_names_no_champion(study):
    file.append(
        study.folder / "study.ledger.csv", lambda _: [Entry(event="seal", datasets={"iris": Seen(data="0")})]
    )
    study.configure(datasets={"bundled": ["iris", "wine"]}, learners=["knn", "cart"])
    assert prepare(study.config).has("seal")


def test_a_pattern_of_data_files_matches_no_ledger(study):
    study.write("d.csv", blobs())
    study.write("other.ledger.csv", "")
    file.append(study.folder / "looks.csv", lambda _: [Entry(event="unseal")])
    assert list(study.collect(datasets={"files": ["*.csv"]}).index["dataset"]) == ["d"]


def test_only_a_seal_can_be_opened(tmp_path):
    for path, message in [
        (None, "Nothing is sealed. That takes"),
        (tmp_path / "ledger.csv", "Nothing is sealed yet"),
    ]:
        with pytest.raises(UserError, match=message):
            unseal(SealSettings(code="", outdir=tmp_path, path=path))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("select", "name", "is_off"),
    [
        ({"champion": "knn"}, "study.ledger.csv", False),
        ({"champion": "knn", "ledger": "notes/looks.csv"}, "notes/looks.csv", False),
        ({"champion": "knn", "ledger": False}, None, True),
        ({"champion": "knn", "ledger": "off"}, None, True),
        ({"ledger": "looks.csv"}, None, False),
    ],
)
def test_the_ledger_lies_beside_the_config_if_the_study_runs_its_champion(study, select, name, is_off):
    study.configure(datasets={"bundled": "iris"}, learners=["knn", "cart"], select=select)
    settings = prepare(study.config).settings_of(LedgerSettings)
    assert (settings.path, settings.is_turned_off) == (name and study.folder / name, is_off)


def test_an_ablation_cannot_leave_the_ledger(study):
    study.configure(
        datasets={"bundled": "iris"}, learners=["knn"], ablations={"x": {"select": {"ledger": False}}}
    )
    with pytest.raises(UserError, match=r"ablations\.x: an ablation cannot change `select\.ledger`"):
        prepare(study.config)
