"""Reports in headless Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.report_support import HOSTILE, HOSTILE_SHOWN, make_run, make_sweep, succeed
from tests.support import mostly_garbage

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")

ALL_DRAWN = "() => [...document.querySelectorAll('.chart')].every(c => c.closest('[hidden]') || c.matches('.drawn'))"
TAG = "<a href='x'>%{x}<b>&lt;"  # short enough for a label, and fit for a file's name


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:  # it passes the flags that keep Chromium off the network
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def opened(browser, path):
    """On leaving, the page must have logged nothing, opened no dialog, and asked for nothing but itself."""
    address, incidents = Path(path).resolve().as_uri(), []
    with browser.new_page(viewport={"width": 1200, "height": 900}, offline=True) as page:
        page.set_default_timeout(120_000)
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda incident: incidents.append(str(incident)))
        page.on("request", lambda request: incidents.append(request.url))
        page.goto(address)
        page.wait_for_function(ALL_DRAWN)
        yield page
        assert page.locator("img, main a").count() == 0
    assert incidents == [address]


def marks_per_chart(page):
    marks = ".point, .js-line, .js-fill, .hm image"
    return [chart.locator(marks).count() for chart in page.locator(".chart:visible").all()]


def hover_text(page, title):
    """Of the first dot in a chart."""
    chart = page.get_by_role("group", name=title, exact=True).first
    chart.locator(".scatterlayer .point").first.hover(force=True)
    return chart.locator(".hovertext").text_content()


def test_a_runs_charts_render_and_fit_a_phone(browser):
    make_run("a", "--set", "jit.warm=false", "--set", "platform.cpu_limit=1.2", name=HOSTILE)
    succeed("report", "a")
    with opened(browser, "a/report.html") as page:
        assert page.locator("h1").text_content() == HOSTILE_SHOWN
        assert page.title().startswith(HOSTILE_SHOWN)
        assert "throttled the JVM" in page.locator("#findings").text_content()
        marks = marks_per_chart(page)
        assert len(marks) >= 10
        assert all(marks)
        assert "GC(0) Young" in hover_text(page, "Pauses over time")
        page.set_viewport_size({"width": 375, "height": 700})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 375")


def test_a_sweeps_values_stay_text_and_its_menu_draws_another_figure(browser):
    lifetimes = mostly_garbage({"share": 0.1, "mean": "300ms"})
    grid = {"name": [TAG, "__proto__"], "flags": ["-Xmx256m", "-Xmx1g"]}
    make_sweep("s", set={"workload.lifetimes": lifetimes, "heap.pretouch": False}, grid=grid, replicates=2)
    succeed("report", "s")
    with opened(browser, "s/report.html") as page:
        assert all(marks_per_chart(page))
        for texts, expected in ((".xtick text", TAG), (".legendtext", f"name={TAG}"), ("td", TAG)):
            assert expected in page.locator(texts).all_text_contents()
        assert f"name={TAG}" in hover_text(page, "By name")
        page.get_by_label("Figure").select_option("Peak memory, MB")
        page.wait_for_function(ALL_DRAWN)
        assert page.locator(".ytitle:visible").first.text_content() == "Peak memory, MB"
        assert all(marks_per_chart(page))


def test_a_comparisons_file_names_and_causes_stay_text(browser):
    make_run("a")
    Path(TAG).write_text("[9.0s][info][gc] GC(0) Pause Young (<b>%{y}) 9M->2M(16M) 150.0ms\n")
    succeed("compare", TAG, "a")
    with opened(browser, "comparison.html") as page:
        assert all(marks_per_chart(page))
        assert TAG in page.locator(".legendtext").all_text_contents()
        hovered = hover_text(page, "Pauses over time")
        assert TAG in hovered
        assert "Young: <b>%{y}" in hovered
