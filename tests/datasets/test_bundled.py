import re

from benchmap.datasets.sources import bundled, catalogue


def test_the_small_set_is_29_datasets():
    frames = [bundled.load(name).frame for name in catalogue.expand(["small", "iris"])]
    assert (len(frames), sum(map(len, frames))) == (29, 15_730 - 768 - 1484)
    assert sum(frame["target"].nunique() > 2 for frame in frames) == 16
    assert {"pima", "yeast"} <= set(catalogue.expand(["all"])) - set(catalogue.expand(["small"]))


def test_counts_match_an_independent_reading(reference):
    table = re.findall(
        r"^\| (\S+) \| `.*?((?: \d+ \|){6})$", (reference / "data/bundled.md").read_text(), re.M
    )
    assert {name for name, _ in table} == set(catalogue.ALL)
    for name, numbers in table:
        frame = bundled.load(name).frame
        sizes = frame["target"].value_counts()
        found = [len(frame), frame.shape[1] - 1, len(sizes), sizes.min()]
        found += [frame.isna().to_numpy().sum(), frame.duplicated().sum()]
        assert found == list(map(int, re.findall(r"\d+", numbers))), name
