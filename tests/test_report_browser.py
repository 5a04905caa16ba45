"""Reports in headless Chromium. A page is slow to draw, so its tests share it."""

import contextlib
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.report_support import (
    HOSTILE,
    HOSTILE_SHOWN,
    log_of,
    make_prediction,
    make_sweep,
    marking_pauses,
    succeed,
    young,
)
from tests.support import mostly_garbage

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")

ALL_DRAWN = "() => [...document.querySelectorAll('.chart')].every(c => c.closest('[hidden]') || c.matches('.drawn'))"
TIME_RANGES = "[...document.querySelectorAll('.chart')].filter(c => c.clock).map(c => c.layout.xaxis.range + '')"
TAG = "<a href='x'>%{x}<b>&lt;"  # short enough for a label, and fit for a file's name
DESKTOP, PHONE = {"width": 1200, "height": 900}, {"width": 375, "height": 700}


@pytest.fixture(scope="module")
def context():
    with sync_playwright() as playwright:  # it passes the flags that keep Chromium off the network
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield browser.new_context(viewport=DESKTOP, offline=True, timezone_id="America/Denver")


def page_fixture(make):
    """`make` writes page.html. In the end it must have logged nothing, opened no dialog, and asked only for itself."""

    @pytest.fixture(scope="module", name=make.__name__)
    def opened(context, tmp_path_factory):
        with contextlib.chdir(folder := tmp_path_factory.mktemp("page")):
            succeed(*make(), "--out", "page.html")
        address, incidents = (folder / "page.html").as_uri(), []
        with context.new_page() as page:
            page.set_default_timeout(120_000)
            for kind in ("console", "pageerror", "dialog"):
                page.on(kind, lambda incident: incidents.append(str(incident)))
            page.on("request", lambda request: incidents.append(request.url))
            page.goto(address)
            page.wait_for_function(ALL_DRAWN)
            yield page
            assert page.locator("img, main a").count() == 0
        assert incidents == [address]

    return opened


@page_fixture
def prediction():
    make_prediction("p", "--set", "platform.memory_limit=2g", name=HOSTILE)
    return "report", "p"


@page_fixture
def incident():
    detailed = "  Evacuate Collection Set: 7.5ms\n" + young(ms=8) + "\nUser=0.02s Sys=0.01s Real=0.01s"
    pauses = [
        (5, detailed),
        *marking_pauses(10, rests=0),
        (100, "Pause Full (Heap Dump Initiated GC) 300M->200M(512M) 25000.000ms"),
        (200, "Pause Remark 300M->300M(512M) 4200.000ms"),
        (300, "Pause Full (G1 Compaction Pause) 510M->200M(512M) 90.000ms"),
        (600, young(ms=0.5)),
    ]
    Path("gc.log").write_text(log_of(*pauses, date=True))
    return "report", "gc.log"


@page_fixture
def comparison():
    Path(TAG).write_text("[9.0s][info][gc] GC(0) Pause Young (<b>%{y}) 9M->2M(16M) 150.0ms\n")
    Path("idle.log").write_text("[0.005s][info][gc] Using G1\n")
    Path("dead.log").write_text(
        "[0.005s][info][gc] Using The Z Garbage Collector\n"
        "[4.000s][info][gc] GC(0) Garbage Collection (Allocation Stall) 512M(100%)->512M(100%)\n"
        "[4.002s][info][gc] Out Of Memory (main)\n"
    )
    make_prediction("p")
    shutil.copy("p/gc.log", "copy.log")
    return "compare", TAG, "idle.log", "dead.log", "copy.log", "p"


@page_fixture
def zgc():
    cycle = (
        "Max Capacity: 128M(100%)",
        " Capacity: 32M (25%) 36M (28%) 40M (31%) 40M (31%) 40M (31%) 32M (25%)",
        "     Used: 30M (23%) 34M (27%) 36M (28%) 14M (11%) 38M (30%) 12M (9%)",
        "     Live: - 8M (6%) 8M (6%) 8M (6%) - -",
        "Reclaimed: - - 2M (2%) 22M (17%) - -",
        "Garbage Collection (Warmup) 30M(23%)->14M(11%)",
    )
    Path("gc.log").write_text(log_of((1, "\n".join(cycle)), (2, "\n".join(cycle))))
    return "report", "gc.log"


@page_fixture
def sweep():
    lifetimes = mostly_garbage({"share": 0.1, "mean": "300ms"})
    grid = {"name": [TAG, "__proto__"], "flags": ["-Xmx256m", "-Xmx2g", "-Xmx1g"]}
    make_sweep("s", set={"workload.lifetimes": lifetimes, "heap.pretouch": False}, grid=grid, replicates=2)
    return "report", "s"


def marks_per_chart(page):
    marks = ".point, .js-line, .js-fill, .hm image"
    return [chart.locator(marks).count() for chart in page.locator(".chart:visible").all()]


def chart(page, title):
    return page.get_by_role("group", name=title, exact=True).first


def hover_text(page, title):
    """Of the first dot in a chart."""
    chart(page, title).locator(".scatterlayer .point").first.hover(force=True)
    return chart(page, title).locator(".hovertext").text_content()


def words(page, selector):
    return " ".join(" ".join(page.locator(selector).all_text_contents()).split())


def test_a_runs_charts_are_drawn_and_its_name_stays_text(prediction):
    assert prediction.locator("h1").text_content() == HOSTILE_SHOWN
    assert prediction.title().startswith(HOSTILE_SHOWN)
    marks = marks_per_chart(prediction)
    assert len(marks) >= 8
    assert all(marks)
    assert re.search(r"GC\(0\) Young.*Heap: .*CPU time: .*Evacuate", hover_text(prediction, "Pauses over time"))


@pytest.mark.parametrize("name", ["prediction", "comparison"])
def test_a_prediction_shows_its_doubt_and_no_guess_is_red(name, request):
    page = request.getfixturevalue(name)
    opening = words(page, "#opening")
    for expected in ("Trust: rough", "pin the live set", "Replay error: 7.5%", "2 times the load"):
        assert expected in opening
    assert re.search(r"Worse: [^.]*share paused.*Better: process memory.*May be worse: [^.]*longest pause", opening)
    assert "4 ms to 5 s" in words(page, "tr:has-text('Longest pause') .range")
    assert "Assumed 2 application thread(s)" in words(page, "main")
    guesses = words(page, ".finding.possible")
    assert re.search(r"runs out of memory.*2 of the 9", guesses)
    assert "80% range of evacuation failures" in guesses
    assert page.locator(".finding.serious", has_text="As simulated").count() == 0


def test_long_pauses_and_restless_marking_stand_out_with_their_dates(incident):
    findings = words(incident, "#findings")
    assert re.search(r"serious A tool stopped .*Heap Dump.* 25 s, at 2026-03-01 14:01:40", findings)
    assert re.search(r"A long Remark pause.* 4.2 s, at 2026-03-01 14:03:20", findings)
    assert "Cycles run back to back" in findings
    assert "2026-03-01 14:10:00 UTC+01:00" in words(incident, "header")
    assert re.match(r"14:0\d ?2026-03-01 14:0\d", words(chart(incident, "Pauses over time"), ".xtick"))


def test_findings_share_one_plan(incident):
    assert incident.locator("#plan code").all_text_contents() == ["-Xmx1g", "jvmsim predict gc.log --flags -Xmx1g"]
    assert "For: Full collections; Cycles run back to back" in words(incident, "#plan")
    assert "-Xmx" not in words(incident, ".finding")


def test_a_plans_settings_are_not_passed_as_flags(prediction):
    command = words(prediction, "#plan pre")
    assert re.fullmatch(r'jvmsim run p/scenario.yaml --flags (-\S+|"-\S+( -\S+)+")( --set \S+=\S+)+', command)
    assert "--set platform.memory_limit=" in command


def test_a_pauses_tooltip_has_its_date_heap_cpu_time_and_phases(incident):
    hovered = hover_text(incident, "Pauses over time")
    for expected in ("14:00:05.000+01:00", "300 MB → 200 MB of 512 MB", "CPU time: 30 ms", "Collection Set: 7.5 ms"):
        assert expected in hovered


def test_time_charts_zoom_together_and_back(incident):
    whole, area = incident.evaluate(TIME_RANGES), chart(incident, "Heap in use").locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    incident.mouse.move(box["x"] + 100, box["y"] + 50)
    incident.mouse.down()
    incident.mouse.move(box["x"] + 160, box["y"] + 50, steps=2)
    incident.mouse.up()
    incident.wait_for_function(f"whole => new Set(r = {TIME_RANGES}).size == 1 && r[0] != whole", arg=whole[0])
    assert len(whole) >= 4
    assert re.match(r"14:01:\d\d", words(chart(incident, "Pauses over time"), ".xtick"))
    chart(incident, "Pauses over time").locator("[data-title^='Reset']").dispatch_event("click")
    incident.wait_for_function(f"whole => {TIME_RANGES}.every(range => range == whole)", arg=whole[0])


def test_a_logarithmic_axis_has_numbers_at_any_zoom(incident):
    pauses = chart(incident, "Pauses over time")
    zoom = "(chart, ends) => Plotly.relayout(chart, {'yaxis.range': ends.map(Math.log10)}).then(() => {})"
    assert pauses.evaluate("chart => chart.layout.yaxis.type") == "log"
    for low_ms, high_ms in ((1.2, 9), (5.1, 5.9), (0.3, 30_000)):
        pauses.evaluate(zoom, [low_ms, high_ms])
        numbers = [float(text.replace(",", "")) for text in pauses.locator(".ytick").all_text_contents()]
        assert len(numbers) >= 2
        assert low_ms <= min(numbers) < max(numbers) <= high_ms


def test_the_page_and_its_charts_follow_a_dark_theme(incident):
    def brightness(selector, name):
        colour = incident.locator(selector).first.evaluate(f"each => getComputedStyle(each).{name}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    assert brightness(".ytick text", "fill") < 60 < 200 < brightness("body", "backgroundColor")
    incident.emulate_media(color_scheme="dark")
    incident.wait_for_function(
        "() => [...document.querySelectorAll('.chart')].pop().layout.template.layout.font.color > '#a'"
    )
    assert max(brightness(each, "backgroundColor") for each in ("body", ".card", ".main-svg")) < 60
    assert min(brightness(".ytick text", "fill"), brightness("h1", "color")) > 200


def test_on_a_phone_nothing_overflows_and_no_toolbar_covers_a_legend(incident):
    incident.set_viewport_size(PHONE)
    incident.wait_for_function("() => [...document.querySelectorAll('.main-svg')].every(svg => svg.clientWidth < 375)")
    assert incident.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for each in incident.locator(".chart:has(.legend)").all():
        toolbar, legend = (each.locator(part).bounding_box() for part in (".modebar", ".legend"))
        assert toolbar["y"] + toolbar["height"] <= legend["y"]
    incident.set_viewport_size(DESKTOP)


def test_a_narrow_box_breaks_no_flag_and_the_command_is_copied_whole(incident):
    command = incident.locator("#plan pre code")
    lines_of_flag = """(code, width) => {
        code.style.width = width + 'ch';
        const texts = [code, ...code.children].map(each => each.firstChild);
        const text = texts.find(each => each.data?.includes('-Xmx'));
        const range = new Range(), at = text.data.indexOf('-Xmx');
        range.setStart(text, at);
        range.setEnd(text, at + 6);
        return range.getClientRects().length;
    }"""
    assert {command.evaluate(lines_of_flag, width) for width in range(28, 42)} == {1}
    command.click()
    assert incident.evaluate("String(getSelection())").strip() == "jvmsim predict gc.log --flags -Xmx1g"


def test_a_comparison_hides_no_row_and_calls_each_log_what_it_is(comparison):
    assert comparison.locator("tbody tr").count() > 20
    assert comparison.locator(".scrolls").evaluate("box => box.scrollHeight <= box.clientHeight")
    assert words(comparison, "tr:has-text('Kind') .figure") == "GC log GC log GC log Simulated GC log Prediction"
    assert "copy: jvmsim wrote this log" in words(comparison, "#opening")
    assert "For p, the charts show one simulated run" in words(comparison, ".note")


def test_an_empty_log_and_zgcs_last_words_are_not_good_news(comparison):
    assert "idle: No collections to judge" in words(comparison, "#findings")
    assert "dead: Out of memory" in words(comparison, ".finding.serious")
    assert "Nothing stands out" not in words(comparison, "#findings")


def test_a_comparisons_file_names_and_causes_stay_text(comparison):
    assert all(marks_per_chart(comparison))
    assert TAG in comparison.locator(".legendtext").all_text_contents()
    hovered = hover_text(comparison, "Pauses over time")
    assert TAG in hovered
    assert "Young: <b>%{y}" in hovered


def test_zgcs_heap_is_drawn_to_its_logged_peak_with_its_capacity(zgc):
    highest = "chart => Object.fromEntries(chart._fullData.map(each => [each.name, Math.max(...each.y)]))"
    drawn = chart(zgc, "Heap in use").evaluate(highest)
    assert (drawn["In use"], drawn["Committed"], drawn["Maximum"]) == (38, 40, 128)
    assert "peak 38 MB" in words(zgc, "table")


def test_a_sweep_says_that_points_tie_and_calls_none_of_them_beaten(sweep):
    assert re.search(
        r"\d points tie for the lowest p99 latency; prefer [^.]*-Xmx1g, the cheapest", words(sweep, "#findings")
    )
    legend = words(chart(sweep, "p99 latency against peak memory"), ".legendtext")
    assert ("Ties, at no lower cost" in legend, "Beaten" in legend) == (True, False)


def test_a_heat_map_follows_a_dark_theme(sweep):
    cells = """() => {
        const image = document.querySelector('.hm image'), picture = new Image();
        picture.src = image.href.baseVal;
        return picture.decode().then(() => {
            const canvas = new OffscreenCanvas(picture.width, picture.height)
                .getContext('2d', {willReadFrequently: true});
            canvas.drawImage(picture, 0, 0);
            const pixel = (x, y) => canvas.getImageData(x * picture.width, y * picture.height, 1, 1).data;
            return [0.25, 0.75].flatMap(x => [0.25, 0.75].map(y => pixel(x, y))).map(([r, g, b]) => (r + g + b) / 3);
        });
    }"""
    assert min(sweep.evaluate(cells)) > 150
    sweep.emulate_media(color_scheme="dark")
    sweep.wait_for_function(
        "() => getComputedStyle(document.querySelector('.heatmap-label text')).fill.match(/\\d+/) > 200"
    )
    assert max(sweep.evaluate(cells)) < 100


def test_a_sweeps_values_stay_text_and_its_menu_draws_another_figure(sweep):
    assert all(marks_per_chart(sweep))
    for texts, expected in ((".xtick text", TAG), (".legendtext", f"name={TAG}"), ("td", TAG)):
        assert expected in sweep.locator(texts).all_text_contents()
    assert f"name={TAG}" in hover_text(sweep, "By name")
    sweep.get_by_label("Figure").select_option("Peak memory, MB")
    sweep.wait_for_function(ALL_DRAWN)
    assert sweep.locator(".ytitle:visible").first.text_content() == "Peak memory, MB"
    assert all(marks_per_chart(sweep))
