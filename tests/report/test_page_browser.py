"""The page as a reader uses it: one file, alone in its folder. All tests share one browser."""

import csv
import io
import json
import os
import re
import shutil
from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from made_up import AWKWARD, made_up, notes, report, with_curves
from papers import figures_in
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from benchmap.compare.families import with_families
from benchmap.compare.pools import compare_pools
from benchmap.notes import Kind
from benchmap.reference.rerun import side_by_side
from benchmap.report.document.blocks import Figure
from benchmap.report.render.html.page import page
from benchmap.select.stage import select_from_cells

pytestmark = pytest.mark.slow
DESKTOP, PHONE = 1300, 360
at_both_widths = pytest.mark.parametrize("width", [DESKTOP, PHONE])
HOSTILE = ("</script><!--", "__proto__", '"><img src=x onerror=alert(1)>', "dataset")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="200pt" height="90pt"/>'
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

    def visit(html, width=DESKTOP):
        path.write_text(html, encoding="utf-8")
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width == PHONE}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get_log("performance")
        browser.get(path.as_uri())
        browser.execute_async_script("unpacked.then(() => arguments[0]())")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        return browser

    yield visit
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert browser.get_log("browser") == []
    assert {url for url in asked if not url.startswith("data:")} == {path.as_uri()}


def rescored(found, settings, cells, champion):
    """The findings, had these been the cells."""
    options = settings.select.model_copy(update={"champion": champion})
    return replace(
        found,
        scores=cells,
        compared=compare_pools(cells, None, settings.compare, champion, 0),
        selected=select_from_cells(cells, cells[:0], None, None, None, options, 0.05, 0),
    )


@cache
def full():
    """A study with every part, as its findings and its page."""
    found, settings = with_curves(*made_up(awkward=True))
    past = {"ledger": "kept", "looks": 4, "variants": 4, "variant_number": 4, "datasets_seen": 12}
    past |= {"datasets_removed": 0, "datasets_outside": 0, "p_ledger": 0.0321, "p_claim": 0.0321}
    audit, spots = found.selected.audit.assign(**past), found.selected.sweet_spots.assign(rule="N1 > 0.5")
    found = replace(
        found,
        paired=side_by_side(found.scores, found.scores, {}, 0.05),
        selected=replace(found.selected, audit=audit, sweet_spots=spots),
        notes=notes(Kind.DROPPED_COLUMNS, "left out `<i>x`: listed under `drop`", [AWKWARD[0]]),
    )
    figures = [Figure(name, "Odds", AWKWARD[0], False, b"%PDF-1.4", SVG) for name in ("simplex", "budget")]
    return found, page(report(found, settings, *figures))


@cache
def losses():
    """An imported table of losses with units, with hostile names, failures, a copy and a family."""
    found, settings = made_up(learners=4, real=16, table=True)
    datasets = dict(zip(found.scores["dataset"].unique()[1:], HOSTILE, strict=False))
    learners = ["__proto__", "</script>", "`a` {b} 森", "dataset"]
    cells = found.scores.replace(
        {"dataset": datasets, "learner": dict(zip(found.scores["learner"].unique(), learners, strict=True))}
    )
    failed = cells.eval("learner == '__proto__' and dataset == 'dataset_6'")
    cells = cells.assign(
        score=((cells["score"] - 1) * 10.0 ** (cells.index // 4 % 4)).mask(failed),
        status=cells["status"].mask(failed, "gap"),
        metric="negated score",
        scale="relative",
        copy_of=cells["dataset"].map({"dataset_8": "dataset_7"}),
    )
    found = rescored(found, settings, with_families(cells, {"kin": ["dataset_9", "dataset_10"]}), "__proto__")
    found = replace(found, table_notes=notes(Kind.GAPS, f"{learners[2]} has gaps (`gaps`).", [None]))
    options = settings.select.model_copy(update={"champion": "__proto__"})
    return found, page(report(found, settings.model_copy(update={"select": options})))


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


def click(browser, element):
    point_at(browser, element)
    element.click()


def press(browser, *keys):
    ActionChains(browser, duration=0).send_keys(*keys).perform()


def wait(browser, condition):
    return WebDriverWait(browser, 20, poll_frequency=0.02).until(lambda _: condition())


def wait_until_closed(browser):
    wait(browser, lambda: browser.execute_script("return !panel.open && history.state === null"))


def choose(browser, a, b):
    """Return what the view of two learners says of these: its sentences, its facts and its rows."""
    script = """const view = document.getElementById("duel");
    view.querySelectorAll("select").forEach((picker, side) => {
        picker.selectedIndex = [...picker.options].findIndex((each) => each.textContent === arguments[side]);
    });
    view.querySelector("select").dispatchEvent(new Event("change", {bubbles: true}));
    const parts = (selector) => [...view.querySelectorAll(selector)].map(
        (row) => [...row.children].map((each) => each.textContent));
    const said = [".verdict", ".basis"].map((selector) => view.querySelector(selector).textContent);
    return [said.join(" "), parts("dl div"), parts("tbody tr")];"""
    said, facts, rows = browser.execute_script(script, a, b)
    return said, dict(facts), rows


def numbers_in(text):
    return [float(each) for each in re.findall(r"-?\d[\d.e-]*", text)]


def copied(browser, name, form):
    """Press the button, and paste."""
    button = one(browser, f"[data-copy='{name}'][data-format={form}]")
    click(browser, button)
    wait(browser, lambda: button.find_element(By.XPATH, "../output").text == f"{form} copied.")
    area = browser.execute_script("return document.body.appendChild(document.createElement('textarea'))")
    area.send_keys(Keys.CONTROL, "v")
    return area.get_property("value")


@pytest.mark.parametrize(("study", "width"), [(full, DESKTOP), (losses, PHONE)])
def test_any_two_learners_in_either_order_have_the_test_of_compares_tables(visit, study, width):
    found, html = study()
    browser, champion = visit(html, width), found.selected.audit["champion"].iloc[0]
    tables = {name: table.query("pool == 'real'") for name, table in vars(found.compared).items()}
    tests = tables["pairwise"].query("test == 'wilcoxon'").set_index(["family", "a", "b"])
    effects = tables["effects"].merge(tables["bayes"].query("headline")).set_index(["a", "b"])
    means = tables["means"].query("copy_of.isna()").pivot(index="dataset", columns="learner", values="score")
    count = means.shape[1]
    for a, b in permutations(means.columns, 2):
        said, facts, rows = choose(browser, a, b)
        way, key = (1, (a, b)) if (a, b) in effects.index else (-1, (b, a))
        test, sizes = tests.loc["control" if champion in key else "all", *key], effects.loc[key]
        family = (
            f"the {count - 1} pairs of {champion}" if champion in key else f"all {count * (count - 1) // 2}"
        )
        assert f"Holm's correction is over {family}" in said
        assert float(facts["p, with Holm's correction"]) == pytest.approx(test["p_adjusted"], rel=0.03)
        assert float(facts["p, uncorrected"]) == pytest.approx(test["p"], rel=0.03)
        decided = f"{test['favours']} is significantly better than {b if test['favours'] == a else a}"
        assert said.startswith("No significant" if test["verdict"] == "undecided" else decided)
        assert numbers_in(facts["A wins / ties / loses"]) == list(sizes[["wins", "ties", "losses"]])[::way]
        for label, name in {"Mean lead of A": "effect", "Typical lead of A": "shift"}.items():
            ends = sorted(way * sizes[[f"{name}_low", f"{name}_high"]])
            assert numbers_in(facts[label]) == pytest.approx([way * sizes[name], *ends], abs=6e-5)
        chances = [numbers_in(text)[0] for label, text in facts.items() if label.startswith("Chance")]
        assert chances == pytest.approx(
            list(sizes[["a_better", "equivalent", "b_better"]])[::way], abs=1.1e-3
        )
        failed = numbers_in(facts.get("Datasets without a score, A / B", "0 / 0"))
        assert failed == list(means[[a, b]].isna().sum())

        leads = (means[a] - means[b]) / (means[[a, b]].abs().max(axis="columns") if study is losses else 1)
        leads = leads.sort_values(ascending=False, kind="stable")
        shown = pd.DataFrame(rows).set_index(0).apply(pd.to_numeric, errors="coerce")
        assert list(shown.index) == list(leads.index) and leads.mean() == pytest.approx(way * sizes["effect"])
        scores = means.loc[leads.index, [a, b]] * (-1 if study is losses else 1)
        np.testing.assert_allclose(shown, np.column_stack([leads, scores]), atol=6e-5)

        points, corner = browser.execute_script("""const plot = document.querySelector("#duel svg");
        const above = ({x, y}) => x + y < SQUARE.x + SQUARE.y + SQUARE.height;
        const label = [...plot.querySelectorAll("text")].find((each) => each.textContent.endsWith("better"));
        return [[...plot.querySelectorAll("circle")].map((each) => above({x: each.cx.baseVal.value,
            y: each.cy.baseVal.value})), above(label.getBBox())];""")
        # The first point is A's best, and the last is B's best. The first label is A's.
        assert len(points) == leads.count()
        assert (points[0] == corner, points[-1] == corner) == (leads.max() > 0, leads.min() > 0)

    click(browser, one(browser, "#duel .swap"))
    assert texts(browser, "#duel thead th")[2:] == [f"A: {b}", f"B: {a}"]
    assert choose(browser, a, a)[:2] == ("Choose two different learners. ", {})
    assert not one(browser, "#duel table").is_displayed()


@at_both_widths
def test_a_table_can_be_copied_and_a_figure_saved(visit, tmp_path, width):
    found, html = full()
    browser = visit(html, width)
    latex = copied(browser, "table-subset_edm", "LaTeX")
    assert (
        latex.startswith(r"% Needs \usepackage{booktabs,graphicx}.")
        and "after the scores were known" in latex
    )
    if width == PHONE:
        browser.execute_script("delete Navigator.prototype.clipboard")
    rows = list(csv.DictReader(io.StringIO(copied(browser, "table-ranks_real", "CSV"))))
    ranks = found.compared.ranks.query("pool == 'real'").replace({"learner": {"=1+1": "'=1+1"}})
    assert {row["learner"]: float(row["mean_rank"]) for row in rows} == dict(
        zip(ranks["learner"], ranks["mean_rank"], strict=True)
    )

    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    for name, start in {
        "simplex.pdf": "%PDF-1.4",
        "simplex.svg": SVG,
        "two_learners.svg": "<svg xmlns",
    }.items():
        click(browser, one(browser, f"[download='{name}']"))
        wait(browser, lambda name=name: (tmp_path / name).exists() and (tmp_path / name).stat().st_size)
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


@pytest.mark.parametrize("study", [full, losses])
def test_every_copied_table_fits_a_plain_article_with_the_packages_that_it_names(visit, latex, study):
    browser = visit(study()[1])
    tables = browser.execute_async_script("""unpacked.then(({copies}) => arguments[0](
        [...document.querySelectorAll("table[id], #duel")].map((table) => copies[table.id].LaTeX)))""")
    # Each table is in a group, so that it cannot lean on the commands that another one defined.
    body = "".join(f"\\begingroup\n{table}\\endgroup\\clearpage\n" for table in tables)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    printed = latex({"main.tex": rf"{preamble}\begin{{document}}{body}\end{{document}}".encode()}, False)
    assert len(tables) > 15 and "(A) against" in printed


@pytest.mark.parametrize(("study", "width"), [(full, PHONE), (losses, DESKTOP)])
def test_the_table_of_two_learners_is_copied_as_it_is_shown(visit, study, width):
    found, html = study()
    browser, (b, *_, a) = visit(html, width), found.scores["learner"].unique()
    shown = pd.DataFrame(choose(browser, a, b)[2]).set_index(0).apply(pd.to_numeric, errors="coerce")
    table = pd.read_csv(io.StringIO(copied(browser, "duel", "CSV")), index_col=0)
    assert [name.removeprefix("'") for name in table.index] == list(shown.index)
    assert not any(name.startswith("=") for name in table.index)
    np.testing.assert_allclose(table, shown, atol=6e-5)
    lines = copied(browser, "duel", "LaTeX").partition("\\midrule\n")[2].partition("\n\\bottomrule")[0]
    numbers = [[figures_in(cell) or [np.nan] for cell in row.split(" & ")[1:]] for row in lines.split("\n")]
    np.testing.assert_allclose(np.squeeze(numbers), shown)


@at_both_widths
def test_no_link_is_dead_in_the_file_alone_and_the_navigation_leads_to_every_part(visit, width):
    browser = visit(full()[1], width)
    assert (
        browser.execute_script("return document.querySelector('#findings p').getBoundingClientRect().bottom")
        < 800
    )
    dead = browser.execute_script("""return [...document.querySelectorAll("a")]
        .map((link) => link.getAttribute("href") ?? "")
        .filter((to) => !to.startsWith("data:"))
        .filter((to) => to[0] !== "#" || !document.getElementById(to.slice(1)))""")
    assert dead == [] and re.search("experiments.tex.*appendix.tex", one(browser, "footer").text)
    parts = {
        "Leaderboard": "Improvability",
        "Budgets": "Odds",
        "Sweeps": "The effect of label noise",
        "Groups": "Significantly behind",
        "Ledger": "4 looks at the scores, on the 12 datasets ever scored gives p = 0.0321",
        "Rerun": "are reproduced",
        "Worlds": "Excess over the Bayes error",
        "Two learners": "Typical lead of A",
    }
    for title, words in parts.items():
        named(browser, "nav a", title).click()
        target, bar = one(browser, ":target"), one(browser, "nav")
        assert words in target.get_property("textContent")
        top = browser.execute_script("return arguments[0].getBoundingClientRect().top", target)
        assert bar.size["height"] <= top < 700


@at_both_widths
def test_a_dataset_is_found_on_the_map_by_its_name(visit, width):
    found, html = full()
    browser = visit(html, width)
    assert len(texts(browser, "datalist option")) == len(found.index)
    box = one(browser, "[type=search]")
    box.send_keys("DATASET_1")
    wanted = ["dataset_1", "dataset_10", "dataset_11"]
    marked = browser.find_elements(By.CSS_SELECTOR, ".marker.found")
    assert sorted(each.accessible_name for each in marked) == wanted == texts(browser, "form button")
    box.send_keys("x", Keys.ENTER)
    assert "No dataset" in one(browser, "form output").text and texts(browser, ".found, .faded, [open]") == []
    box.send_keys(Keys.BACKSPACE, Keys.ENTER)
    assert one(browser, "dialog h2").text == "dataset_1"


@at_both_widths
def test_back_closes_the_panel_and_closing_it_leaves_nothing_in_the_history(visit, width):
    browser = visit(full()[1], width)
    named(browser, "nav a", "Scores").click()
    click(browser, named(browser, "#table-scores_real tbody button", "dataset_2"))
    one(browser, "dialog select").send_keys("dataset_3")
    browser.back()
    wait_until_closed(browser)
    assert browser.current_url.endswith("#evaluate")
    browser.forward()
    assert wait(browser, lambda: one(browser, "dialog h2").text) == "dataset_3"
    one(browser, "dialog .close").click()
    wait_until_closed(browser)
    browser.back()
    assert browser.current_url.endswith("index.html") and not one(browser, "dialog").is_displayed()


@at_both_widths
def test_the_panel_shows_every_column_and_keeps_the_focus_in_sight(visit, width):
    browser = visit(full()[1], width)
    opener = named(browser, "#table-scores_real tbody button", AWKWARD[0])
    opener.send_keys(Keys.ENTER)
    edges = browser.execute_script("""return [...panel.querySelectorAll("th, td")]
        .map((cell) => cell.getBoundingClientRect()).flatMap((box) => [box.left, box.right])""")
    assert len(edges) == 32 and min(edges) >= 0 and max(edges) <= width
    assert browser.execute_script("return panel.scrollWidth <= panel.clientWidth")

    stops = []
    for shift in [False] * 7 + [True] * 7:
        keys = ActionChains(browser, duration=0)
        (keys.key_down(Keys.SHIFT) if shift else keys).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        stops.append(browser.switch_to.active_element)
        assert browser.execute_script("""const own = document.activeElement;
        const box = own.getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return panel.contains(own) && own.contains(top) && getComputedStyle(own).outlineStyle !== "none";""")
    assert len(set(stops)) == 6
    press(browser, Keys.ESCAPE)
    wait_until_closed(browser)
    assert browser.switch_to.active_element == opener


@at_both_widths
def test_the_names_stay_when_a_table_scrolls_sideways(visit, width):
    browser = visit(full()[1], width)
    script = """const table = document.getElementById(arguments[0]), frame = table.parentNode;
    table.closest("details")?.setAttribute("open", "");
    frame.scrollIntoView({block: "start"});
    frame.scrollLeft = frame.scrollWidth;
    return [frame.scrollLeft, [...table.rows[1].cells].map((cell) => {
        const box = cell.getBoundingClientRect();
        return cell.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    })];"""
    for name, count in {
        "table-measures": 1,
        **({"table-pairwise_real": 2} if width == PHONE else {}),
    }.items():
        scrolled, in_sight = browser.execute_script(script, name)
        assert scrolled > 100 and in_sight[: count + 1] == [True] * count + [False] and in_sight[-1]


@at_both_widths
def test_terms_are_explained_where_they_first_stand_and_backticks_show_as_code(visit, width):
    browser = visit(full()[1], width)
    section = one(browser, "#select").get_property("innerHTML")
    terms = ["margin", "bound", "EDM", "SDSM", "level", "capacity", "p_naive", "p_selective", "p_full_pool"]
    for term in [*terms, "p_ledger", "N1"]:
        assert re.search(rf"(<b>)?\b{term}\b(?![^<]*>)", section)[1], term
    assert "N1 is the share of examples" in one(browser, "#select").text
    click(browser, named(browser, "#table-scores_real tbody button", AWKWARD[0]))
    assert texts(browser, "dialog code") == texts(browser, "#table-notes code") == ["<i>x", "drop"]
    assert "`" not in one(browser, "main").get_property("textContent")


def test_a_table_of_168_datasets_and_31_learners_gives_a_small_page_that_works(visit, study, reference):
    study.configure(scores=str(reference / "published/talent_classification.csv"))
    study.command("run", study.config)
    path = study.results / "report/index.html"
    assert path.stat().st_size < 5_000_000
    browser = visit(path.read_text(encoding="utf-8"), PHONE)
    said, facts, rows = choose(browser, "xgboost", "tabr")
    cells = named(browser, "#table-ranks_real tbody th", "xgboost").find_elements(By.XPATH, "../td")
    lead, record, p, verdict = (cell.get_property("textContent") for cell in cells[-4:])
    assert verdict == "worse" and said.startswith("tabr is significantly better") and "all 465 pairs" in said
    assert (facts["Typical lead of A"], facts["p, with Holm's correction"]) == (lead, p)
    assert facts["A wins / ties / loses"].replace(" ", "") == record and len(rows) == 168
    assert len(copied(browser, "duel", "LaTeX").split("\\begin{table}")) == 1 + 5
    assert len(copied(browser, "table-scores_real", "CSV").splitlines()) == 1 + 168 * 31
    pdfs = [each.get_attribute("href") for each in browser.find_elements(By.CSS_SELECTOR, "[download$=pdf]")]
    assert len(pdfs) == len(texts(browser, "img")) and all(",JVBER" in address for address in pdfs)
    one(browser, "[type=search]").send_keys("banknote", Keys.ENTER)
    assert len(shown_scores(browser)) == 31


def test_pointing_names_a_dataset_and_clicking_shows_its_scores_and_rows(visit):
    found, html = full()
    browser = visit(html)
    assert one(browser, "#figure-simplex img").get_property("naturalWidth") > 0
    assert texts(browser, "#figure-simplex figcaption p") == [AWKWARD[0]]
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
        press(browser, Keys.ESCAPE)
        wait_until_closed(browser)

    assert browser.switch_to.active_element == marker
    press(browser, Keys.ENTER)
    assert one(browser, "dialog h2").text == name


def test_datasets_at_one_spot_of_three_axes_can_each_be_clicked_and_others_lie_where_they_should(visit):
    found, settings = made_up(awkward=True)
    places = found.places.assign(N1=1.0, N2=0.0, N3=0.5)
    places.loc[0, ["N1", "N2"]], places.loc[1, "N3"] = [0.25, 0.75], np.nan
    generate = settings.generate.model_copy(update={"axes": ["N1", "N2", "N3"]})
    coverage = found.coverage.assign(N3_low=0.0, N3_high=1.0)
    found = replace(found, places=places, coverage=coverage)
    browser = visit(page(report(found, settings.model_copy(update={"generate": generate}))))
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


def test_numbers_sort_as_numbers_and_gaps_stay_last(visit):
    found, settings = made_up(awkward=True)
    values = [0.5, 1e-9, np.nan, 0.02, 3e-12, 1.0, 9e-5, np.nan, 0.0, 0.1, 2e-9, 0.003]
    brunch = found.selected.brunch.assign(p_adjusted=values, low=np.arange(-6, 6) * 5.0)
    found = replace(found, selected=replace(found.selected, brunch=brunch))
    browser = visit(page(report(found, settings)))
    one(browser, "details:has(#table-brunch) summary").click()
    rising = sorted(value for value in values if not np.isnan(value))
    for expected in (rising, rising[::-1]):
        named(browser, "#table-brunch thead button", "p").click()
        shown = texts(browser, "#table-brunch td:nth-child(5)")
        assert [float(text.replace("< 1e-300", "0")) for text in shown[:-2]] == expected
        assert shown[-2:] == ["–", "–"]
    named(browser, "#table-brunch thead button", "From").send_keys(Keys.ENTER)
    assert texts(browser, "#table-brunch tbody th") == list(brunch["dataset"])


def test_an_imported_table_of_losses_with_hostile_names_on_a_narrow_screen(visit):
    found, html = losses()
    browser = visit(html, PHONE)
    assert texts(browser, "#map, img") == []
    assert texts(browser, "#table-ranks_real tbody th") == list(found.compared.ranks["learner"][:4])
    assert "`a` {b} 森 has gaps (gaps)." in one(browser, "#warnings").text
    assert "gaps" in texts(browser, "#warnings code")
    for name in HOSTILE:
        click(browser, named(browser, "#table-scores_real tbody th", name))
        assert one(browser, "dialog h2").text == name and not one(browser, "dialog figure").is_displayed()
        assert shown_scores(browser) == true_scores(found, name, sign=-1)
        one(browser, "dialog .close").click()
        wait_until_closed(browser)
    row = named(browser, "#table-scores_real tbody th", "__proto__").find_elements(By.XPATH, "../td")
    cells = [cell.get_property("textContent") for cell in row]
    in_matrix = dict(zip(texts(browser, "#table-scores_real thead th")[1:], cells, strict=True))
    assert in_matrix == true_scores(found, "__proto__", sign=-1)


@pytest.mark.parametrize("learners", [0, 1])
def test_a_study_with_nothing_to_rank_still_shows_its_datasets(visit, learners):
    found, settings = made_up(awkward=True)
    cells = found.scores[found.scores["learner"].isin(AWKWARD[:learners])]
    found = rescored(found, settings, cells, None)
    found = replace(found, regret=None, ablated=None, failures=found.failures[:0])
    browser = visit(page(report(found, settings)))
    assert "Nothing is ranked" in one(browser, "#findings").text
    named(browser, "#table-datasets_real tbody th", "=1+1").click()
    assert shown_scores(browser) == true_scores(found, "=1+1") and len(shown_scores(browser)) == learners
    assert one(browser, ".plot").is_displayed()
