"""The report in Chromium. Every test also fails on a logged error, a dialog or a request."""

import random
import shutil
from xml.etree import ElementTree

import pytest
from conftest import ODD_NAMES, call, rows_of, write_table
from playwright.sync_api import sync_playwright

import hsmhs


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("google-chrome")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def open_report(browser):
    page, faults = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(str(fault)))
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))

    def open_it(results):
        page.goto((results / "report.html").as_uri())
        drawn = "".join(section.inner_html() for section in page.locator("main section").all())
        assert not any(fault in drawn for fault in ("NaN", "undefined", "Infinity"))
        return page

    yield open_it
    page.close()
    assert faults == []


def count_links(results, threshold):
    edges = rows_of((results / "edges.csv").read_text())
    return len({frozenset((edge["from"], edge["to"])) for edge in edges if float(edge["adjacency"]) > threshold})


def saved_figures(page):
    for button in page.get_by_role("button", name="Save as SVG").all():
        with page.expect_download() as download:
            button.click()
        yield ElementTree.parse(download.value.path())


def assert_no_boxes_overlap(page):
    boxes = page.eval_on_selector_all(".node rect", "all => all.map(box => box.getBoundingClientRect().toJSON())")
    for index, a in enumerate(boxes):
        for b in boxes[:index]:
            assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]


def test_it_opens_with_the_verdict_and_draws_the_network(open_report, alarm):
    page = open_report(alarm)
    assert page.inner_text("#verdict").startswith("Converged: every probability is within 0.02")
    assert page.locator(".node").count() == 37
    assert 0 < page.locator(".link.directed").count() < page.locator(".link").count() == count_links(alarm, 0.5)
    assert "No link above 0.50" in page.text_content("#figure-network")
    assert_no_boxes_overlap(page)


def test_its_controls_work(open_report, alarm):
    page = open_report(alarm)
    page.fill("#threshold", "0.05")
    assert page.locator(".link").count() == count_links(alarm, 0.05) > count_links(alarm, 0.5)
    page.get_by_role("button", name="Rearrange").click()
    width = page.locator(".viewport svg").bounding_box()["width"]
    page.get_by_role("button", name="Zoom in").click()
    assert page.locator(".viewport svg").bounding_box()["width"] > width

    page.fill("#find", "HREKG")
    assert "ERRCAUTER" in page.inner_text("#variables table")
    page.locator(".node", has_text="STROKEVOLUME").click()
    assert "HYPOVOLEMIA" in page.inner_text("#variables table")
    assert 0 < page.locator(".node:not(.faded)").count() < 8

    page.fill("#edges input", "vent lung")
    assert all("VENTLUNG" in row for row in page.locator("#edges tbody tr").all_inner_texts())
    page.locator("#edges").get_by_role("button", name="From").click()
    names = page.locator("#edges tbody td:first-child").all_inner_texts()
    assert names == sorted(names) and len(set(names)) > 2
    assert [bool(figure.findall(".//{*}text")) for figure in saved_figures(page)] == [True] * 4


def test_names_stay_text(open_report, odd):
    page = open_report(odd)
    assert sorted(page.locator(".node title").all_text_contents()) == sorted(ODD_NAMES)
    assert page.locator("script").count() == 2 and page.locator("b").count() == 0
    assert page.title().startswith("<b>odd.csv")
    assert set(ODD_NAMES) <= {title.text for title in next(saved_figures(page)).iterfind(".//{*}title")}


def test_a_wide_run_that_was_cut_short_says_so_and_stays_tidy(open_report, tmp_path):
    rng = random.Random(1)
    parents = [rng.randrange(column or 1) for column in range(441)]

    def row():
        values = []
        for parent in parents:
            values.append(values[parent] if values and rng.random() < 0.6 else rng.randrange(3))
        return values

    table = write_table(tmp_path / "wide.csv", [f"gene {n}" for n in range(441)], [row() for _ in range(300)])
    call("run", table, "--seed", 1, "--iterations", 20, "--out", tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert page.inner_text("#verdict").startswith("NOT CONVERGED")
    assert page.locator(".node").count() == 441
    assert_no_boxes_overlap(page)


@pytest.mark.parametrize("sampler", ["mc3", "exact", "order-mcmc"])
def test_two_unlinked_columns_draw_too(open_report, tmp_path, sampler):
    table = write_table(tmp_path / "two.csv", "ab", [[n % 2, n // 2 % 2] for n in range(400)])
    call("run", table, "--sampler", sampler, "--out", tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert (page.locator(".node").count(), page.locator(".link").count()) == (2, 0)


@pytest.mark.parametrize(
    ("words", "figures"),
    [
        (["select", "--response", "y"], 6),
        (["select", "--response", "y", "--sampler", "exact"], 4),
        (["classify", "--class", "=1+1"], 4),
        (["classify", "--class", ODD_NAMES[4]], 4),
    ],
)
def test_the_other_reports_draw_and_keep_names_as_text(open_report, measured, tmp_path, words, figures):
    call(words[0], measured, *words[1:], "--seed", 1, "--out", tmp_path)
    page = open_report(tmp_path)
    assert len(list(saved_figures(page))) == figures
    assert ODD_NAMES[4] in page.inner_text("main") and page.locator("script").count() == 2
    assert words[0] == "select" or "ROC, by leave-one-out" in page.inner_text("#assessment")


def test_results_draw_themselves_in_a_notebook(open_report, odd, tmp_path):
    (tmp_path / "report.html").write_text(f"<meta charset=utf-8><main>{hsmhs.load(odd)._repr_html_()}</main>")
    page = open_report(tmp_path)
    cell = page.frame_locator("iframe")
    cell.locator("nav a").last.click()
    assert "Converged" in cell.locator("#verdict").inner_text() and cell.locator("svg").count() > 1
