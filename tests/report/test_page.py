import json
import os
import re
import shutil
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from made_up import AWKWARD, made_up, report
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from benchmap.compare.pools import compare_pools
from benchmap.report.document.blocks import Bullet, Figure
from benchmap.report.document.inline import TEXT
from benchmap.report.render.html.page import page
from benchmap.report.render.text import plain, summary
from benchmap.report.sections.scatter import STEPS, scatter
from benchmap.select.stage import select_from_cells

HOSTILE = ("</script><!--", "__proto__", '"><img src=x onerror=alert(1)>', "dataset")
QUIET = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,1000",
)  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    chromium, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (chromium and driver):
        if os.environ.get("BENCHMAP_REQUIRE_REFERENCE"):
            pytest.fail("chromium or chromedriver is missing")
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in [*QUIET, *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given the driver's path, Selenium does not start its manager, which would go online.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from disk. Afterwards, it must have asked for nothing else, and logged nothing."""
    path = tmp_path / "index.html"

    def visit(found, settings, figures=()):
        path.write_text(page(report(found, settings, *figures)), encoding="utf-8")
        browser.get_log("performance")
        browser.get(path.as_uri())
        return browser

    yield visit
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert browser.get_log("browser") == []
    assert {url for url in asked if not url.startswith("data:")} == {path.as_uri()}


def one(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector
    )


def named(browser, selector, name):
    return browser.find_elements(By.CSS_SELECTOR, selector)[texts(browser, selector).index(name)]


def point_at(browser, element):
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    ActionChains(browser, duration=0).move_to_element(element).perform()


def shown_scores(browser):
    return dict(zip(texts(browser, "dialog tbody th"), texts(browser, "dialog td:nth-child(2)"), strict=True))


def true_scores(found, dataset, sign=1):
    means = found.scores[found.scores["dataset"] == dataset].groupby("learner")["score"].mean(skipna=False)
    return {name: "no score" if np.isnan(mean) else f"{sign * mean:.4f}" for name, mean in means.items()}


def words(html):
    return unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", "", html, flags=re.DOTALL))


def rescored(found, settings, cells, champion):
    """The findings, had these been the cells."""
    options = settings.select.model_copy(update={"champion": champion})
    return replace(
        found,
        scores=cells,
        compared=compare_pools(cells, None, settings.compare, champion, 0),
        selected=select_from_cells(cells, cells[:0], None, None, None, options, 0.05, 0),
    )


@pytest.mark.slow
def test_pointing_names_a_dataset_and_clicking_shows_its_scores_and_rows(visit):
    found, settings = made_up(awkward=True)
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="200pt" height="90pt"/>'
    browser = visit(found, settings, [Figure("simplex", "Odds", AWKWARD[0], False, b"", svg)])
    assert one(browser, "#figure-simplex img").get_property("naturalWidth") > 0
    assert texts(browser, "#figure-simplex figcaption") == [AWKWARD[0]]
    assert len(texts(browser, ".panels .hole")) == found.coverage["kind"].notna().sum()

    for name in (AWKWARD[0], found.index["dataset"].iloc[-1]):
        marker = one(browser, f".marker[aria-label='{name}']")
        point_at(browser, marker)
        assert one(browser, "#tip b").text == name
        marker.click()
        assert one(browser, "dialog h2").text == name
        assert shown_scores(browser) == true_scores(found, name)
        assert len(texts(browser, ".plot .point")) == 80
        assert set(AWKWARD[:2]) <= set(texts(browser, "dialog .legend li"))

    ActionChains(browser).send_keys(Keys.ESCAPE).perform()
    assert not one(browser, "dialog").is_displayed() and browser.switch_to.active_element == marker
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    assert one(browser, "dialog h2").text == name


@pytest.mark.slow
def test_datasets_at_one_spot_of_three_axes_can_each_be_clicked_and_others_lie_where_they_should(visit):
    found, settings = made_up(awkward=True)
    places = found.places.assign(N1=1.0, N2=0.0, N3=0.5)
    places.loc[0, ["N1", "N2"]], places.loc[1, "N3"] = [0.25, 0.75], np.nan
    generate = settings.generate.model_copy(update={"axes": ["N1", "N2", "N3"]})
    coverage = found.coverage.assign(N3_low=0.0, N3_high=1.0)
    browser = visit(
        replace(found, places=places, coverage=coverage), settings.model_copy(update={"generate": generate})
    )
    on_top = browser.execute_script("""return [...document.querySelectorAll(".marker")].map((marker) => {
        marker.scrollIntoView({block: "center"});
        const box = marker.getBoundingClientRect();
        return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === marker;
    })""")
    assert on_top == [True] * 3 * (len(places) - 1)
    assert f"for lack of a measure: {AWKWARD[1]}." in one(browser, "#map figcaption").text

    marker, corner = one(browser, ".marker").rect, one(browser, ".bin").rect
    across = (marker["x"] + marker["width"] / 2 - corner["x"]) / corner["width"]
    up = (corner["y"] + corner["height"] - marker["y"] - marker["height"] / 2) / corner["height"]
    assert (across, up) == pytest.approx((2.5, 7.5), abs=0.2)


@pytest.mark.slow
def test_numbers_sort_as_numbers_and_gaps_stay_last(visit):
    found, settings = made_up(awkward=True)
    values = [0.5, 1e-9, np.nan, 0.02, 3e-12, 1.0, 9e-5, np.nan, 0.0, 0.1, 2e-9, 0.003]
    brunch = found.selected.brunch.assign(p_adjusted=values, low=np.arange(-6, 6) * 5.0)
    browser = visit(replace(found, selected=replace(found.selected, brunch=brunch)), settings)
    one(browser, "details:has(#table-brunch) summary").click()
    rising = sorted(value for value in values if not np.isnan(value))
    for expected in (rising, rising[::-1]):
        named(browser, "#table-brunch thead button", "p").click()
        shown = texts(browser, "#table-brunch td:nth-child(5)")
        assert [float(text.replace("< 1e-300", "0")) for text in shown[:-2]] == expected
        assert shown[-2:] == ["–", "–"]
    named(browser, "#table-brunch thead button", "From").send_keys(Keys.ENTER)
    assert texts(browser, "#table-brunch tbody th") == list(brunch["dataset"])


@pytest.mark.slow
def test_an_imported_table_of_losses_with_hostile_names_on_a_narrow_screen(visit):
    found, settings = made_up(awkward=True, table=True)
    datasets = dict(zip(found.scores["dataset"].unique(), HOSTILE, strict=False))
    learners = dict(zip(AWKWARD, ["__proto__", "</script>", "dataset"], strict=False))
    cells = found.scores.replace({"dataset": datasets, "learner": learners})
    cells = cells.assign(score=cells["score"] - 1, metric="negated score")
    found = rescored(found, settings, cells, "__proto__")
    browser = visit(found, settings)
    assert texts(browser, "#map, img") == []
    assert texts(browser, "#table-ranks_real tbody th") == list(found.compared.ranks["learner"][:3])
    browser.set_window_size(500, 900)
    try:
        assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
        for name in HOSTILE:
            named(browser, "#table-scores_real tbody th", name).click()
            assert one(browser, "dialog h2").text == name and not one(browser, "dialog figure").is_displayed()
            assert shown_scores(browser) == true_scores(found, name, sign=-1)
            one(browser, "dialog .close").click()
    finally:
        browser.set_window_size(1400, 1000)
    row = named(browser, "#table-scores_real tbody th", "__proto__").find_element(By.XPATH, "..")
    in_matrix = dict(
        zip(texts(browser, "#table-scores_real thead th")[1:], row.text.split()[1:], strict=True)
    )
    assert in_matrix == true_scores(found, "__proto__", sign=-1)


@pytest.mark.parametrize("learners", [0, 1])
@pytest.mark.slow
def test_a_study_with_nothing_to_rank_still_shows_its_datasets(visit, learners):
    found, settings = made_up(awkward=True)
    cells = found.scores[found.scores["learner"].isin(AWKWARD[:learners])]
    found = rescored(found, settings, cells, None)
    browser = visit(replace(found, regret=None, ablated=None, failures=found.failures[:0]), settings)
    assert "Nothing is ranked" in one(browser, "#findings").text
    named(browser, "#table-datasets_real tbody th", "=1+1").click()
    assert shown_scores(browser) == true_scores(found, "=1+1") and len(shown_scores(browser)) == learners
    assert one(browser, ".plot").is_displayed()


def test_a_study_with_no_datasets_has_no_stages():
    found, settings = made_up(awkward=True, table=True)
    found = replace(rescored(found, settings, found.scores[:0], None), regret=None, ablated=None)
    assert re.findall('<section id="(.*?)"', page(report(found, settings))) == ["findings", "warnings"]


def test_the_page_says_all_that_the_summary_says_and_the_same_each_time():
    found, settings = made_up(awkward=True)
    html = page(report(found, settings))
    assert html == page(report(found, settings)) and str(settings.outdir) not in html
    text, whole = words(html), report(found, settings)
    bullets = [plain(block.text) for block in whole.blocks_in(TEXT) if isinstance(block, Bullet)]
    assert len(bullets) > 20 and [line for line in bullets if line.replace("`", "") not in text] == []
    assert [line for line in found.selected.audit["disclosure"] if line not in text] == []
    rows = re.search('id="table-ranks_real".*?</table>', html, re.DOTALL)[0].split("<tr")[2:]
    shown = summary(whole).partition("\nRanking by")[2].splitlines()[2:]
    for line, row in zip(shown[: len(rows)], rows, strict=True):
        learner, rank, _, *others = map(words, re.findall("<t[hd].*?</t[hd]>", row))
        assert line.split() == " ".join([learner, rank, *others]).split()

    opening = words(re.search('<section id="findings">.*?</section>', html, re.DOTALL)[0])
    claim, *_, subset = filter(str.strip, opening.strip().splitlines()[1:])
    audit = found.selected.audit.set_index("method").loc["sdsm"]
    assert f"beats every rival (one-sided p = {audit.p_full_pool:.3g}). That is the p-value to print" in claim
    assert f"p_selective = {audit.p_selective:.3g}" in subset and "p_naive" not in opening


def test_long_tables_are_cut_and_say_so_and_ablations_link_to_their_reports():
    found, settings = made_up(awkward=True, table=True)
    ranks = found.ablated.ranks.sample(1234, replace=True, random_state=0)
    ablated = replace(found.ablated, ranks=ranks.assign(learner=[f"l{number}" for number in range(1234)]))
    html = page(report(replace(found, ablated=ablated), settings))
    assert "first 200 of 1,234 rows" in html
    assert re.search('id="table-rank_changes".*?</table>', html, re.DOTALL)[0].count("<tr") == 201
    assert '<a href="../ablations/1/report/index.html">$x^2$</a>' in html


def test_the_scatter_plot_is_scikit_learns_principal_components():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 1e3, 1e-3])
    drawn = scatter(features, pd.Series(["a", "b", "b"] * 20), most=60, seed=0)
    pca = PCA(2)
    expected = pca.fit_transform(StandardScaler().fit_transform(features))
    for axis, values, share in zip(drawn["axes"], expected.T, pca.explained_variance_ratio_, strict=True):
        assert abs(np.corrcoef(axis["places"], values)[0, 1]) > 0.9999 and f"{share:.0%}" in axis["name"]
    assert [drawn["classes"][label] for label in drawn["labels"]] == ["a", "b", "b"] * 20


def test_a_sample_of_two_features_keeps_each_row_with_its_label():
    rows = np.arange(1000.0)
    features = pd.DataFrame({"u": rows, "v": np.where(rows % 10, -rows, np.nan)})
    drawn = scatter(features, pd.Series(np.where(rows < 500, "low", "high")), most=100, seed=0)
    u, count = drawn["axes"][0], len(drawn["labels"])
    assert 70 < count < 100 and drawn["caption"].startswith(f"A sample of {count} of the 1,000 rows")
    values = np.interp(u["places"], [0, STEPS], [float(u["low"]), float(u["high"])]).round()
    assert [drawn["classes"][label] for label in drawn["labels"]] == list(
        np.where(values < 500, "low", "high")
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "columns",
    [
        {"one": np.arange(40.0)},
        {"same": 1.0, "empty": np.nan, "huge": np.arange(40) * 1e306},
        {"same": np.ones(40), "too": 1.0, "again": 0.1},
        {"kind": pd.Categorical([None, *"abc"] * 10), "none": pd.Categorical([None] * 40)},
    ],
)
def test_odd_features_and_many_classes_can_be_drawn(columns):
    drawn = scatter(pd.DataFrame(columns), pd.Series(np.arange(40) % 20).astype(str), most=300, seed=0)
    assert all(len(a["places"]) == 40 and set(a["places"]) <= set(range(STEPS + 1)) for a in drawn["axes"])
    assert drawn["classes"][-1] == "6 other classes" and drawn["labels"].count(14) == 12
