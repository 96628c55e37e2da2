"""The reports as their readers use them, in one headless Chromium."""

import csv
import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from chromium import CHROMIUM, LAPTOP, PHONE, launch_browser, open_page
from pipelines import make_point_cloud
from playwright.sync_api import expect
from vtkmodules.vtkCommonDataModel import vtkImageData

from turboregimes.algorithms import demo_fan
from turboregimes.algorithms.summary.stall_diagnostics import INCEPTION_LABELS
from turboregimes.cli.reports import mixing_report, stall_report
from turboregimes.formats.export import write_vtk
from turboregimes.formats.mesh_formats import read_mesh
from turboregimes.formats.vtk_data import add_arrays, read_arrays

# Markup for the page, its embedded data, Plotly's labels and Plotly's templates.
NAMES = ["<b>air</b>", "</script><!--", "<a href=x>&lt;%{x}"]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        assert "TURBOREGIMES_PARAVIEWS" not in os.environ, "Chromium is missing"
        pytest.skip("Chromium was not found")
    with launch_browser() as instance:
        yield instance


def read_plot(page, selector, expression):
    return page.eval_on_selector(selector, f"plot => plot.{expression}")


def wait_until(page, selector, condition):
    page.wait_for_function(f"(plot => {condition})(document.querySelector({selector!r}))")


def to_screen_position(page, selector, x, y):
    """Convert a chart's data coordinates to the screen's pixels."""
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    screen_x, screen_y = (
        page.eval_on_selector(
            selector, f"p => p._fullLayout.{axis}._offset + p._fullLayout.{axis}.l2p({value})"
        )
        for axis, value in (("xaxis", x), ("yaxis", y))
    )
    return box["x"] + screen_x, box["y"] + screen_y


def click_chart(page, selector, x, y):
    """Hover first, because Plotly takes the clicked point from its hover state."""
    screen_x, screen_y = to_screen_position(page, selector, x, y)
    page.mouse.move(screen_x + 1, screen_y)
    page.mouse.move(screen_x, screen_y)
    wait_until(page, selector, "plot._hoverdata?.length")
    page.mouse.down()
    page.mouse.up()


def drag_chart(page, selector, start, end):
    page.mouse.move(*to_screen_position(page, selector, *start))
    page.mouse.down()
    page.mouse.move(*to_screen_position(page, selector, *end), steps=4)
    page.mouse.up()


def read_column(page, table, title):
    number = page.locator(f"#{table} th").all_inner_texts().index(title) + 1
    return page.locator(f"#{table} td:nth-child({number})").all_inner_texts()


def read_metrics(page):
    names, values = (page.locator(f"#metrics {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def assert_fits_phone(page):
    page.set_viewport_size(PHONE)
    page.wait_for_function(f"document.documentElement.scrollWidth <= {PHONE['width']}")


def write_box(path, layers, port=0.5):
    """Write a box whose first stream carries the fuel up to x = port, and whose second beyond."""
    box = vtkImageData()
    box.SetDimensions(21, 11, layers)
    box.SetSpacing(0.05, 0.05, 0.05)
    x = np.tile(np.arange(21) * 0.05, 11 * layers)[:, None]
    first, second, noise = np.random.default_rng(0).normal(0, 0.02, (3, len(x), 80))
    fuel = np.where(x < port, 0.08 + 0.3 * first, 0.04 + 0.3 * second) - 0.005 * x + 0.05 * noise
    streams = [0.3 + first, 0.3 + second, 0.4 - first - second - fuel]
    add_arrays(box.GetPointData(), dict(zip([*NAMES, "xi"], [*streams, fuel], strict=True)))
    write_vtk(box, path)
    return path


def write_fan(path):
    """Write four sensors in kilopascals, cut to 300 revolutions round the stall."""
    fan = demo_fan(n_sensors=4)
    healthy, stalling = fan.pressure[:30_000], fan.pressure[186_000:216_000]
    pressure = 100 + np.vstack([healthy, stalling]) / 1000
    header = f"time,p1,p2,p3,p {NAMES[0]}\ns,kPa,kPa,kPa,kPa"
    rows = np.column_stack([np.arange(len(pressure)) / 1e4, pressure])
    np.savetxt(path, rows, "%.5f", ",", header=header, comments="")
    return path


MIXING = ["--fuel=xi", "--clusters=2", "--stoichiometric=0.055"]
RING = ["--rpm=3000", "--sensor-angles=0,90,180,270"]


def test_map_table_and_biplot_of_a_plane_follow_each_other(browser, cli, tmp_path):
    cli("mixing", write_box(tmp_path / "<i>.vti", 1), *MIXING, "--out", output := tmp_path / "out")
    arrays = read_arrays(read_mesh(output / "clusters.vti").GetPointData())
    location = 5 * 21 + 16  # x = 0.8, y = 0.25
    downstream = int(arrays["Cluster"][location])
    with open_page(browser, output / "report.html") as page:
        claims = page.locator(".conclusions h2").all_inner_texts()
        assert claims[2].startswith(NAMES[1])
        box = page.locator("#map").bounding_box()
        assert box["y"] + box["height"] < LAPTOP["height"]

        click_chart(page, "#map", 0.8, 0.25)
        expect(page.locator("#subject-title")).to_have_text(f"Region {downstream}")
        expect(page.locator("#behaviour")).to_contain_text(NAMES[1])
        assert read_metrics(page)["Size"] == read_column(page, "regions", "Size")[downstream]
        assert set(NAMES) <= set(page.locator("#biplot text").all_text_contents())
        assert not page.locator("main :is(b, i, svg a)").count()

        page.select_option("#layer", "Equivalence ratio")
        wait_until(page, "#map", "plot.data[0].zmax == 2")
        ratio, displayed = arrays["EquivalenceRatio"][location], read_metrics(page)
        assert read_plot(page, "#map", "data[0].z[180][576]") == pytest.approx(ratio, rel=1e-3)
        assert float(displayed["Equivalence ratio"]) == pytest.approx(ratio, rel=5e-3)
        assert float(displayed["RMS fuel"]) == pytest.approx(arrays["RMS_xi"][location], rel=5e-3)
        for title in page.locator("#layer option").all_text_contents()[::3]:
            page.select_option("#layer", title)
        page.select_option("#layer", f"Correlation of {NAMES[1]}")
        expected = arrays[f"FuelCorrelation_{NAMES[1]}"][location]
        assert read_plot(page, "#map", "data[0].z[180][576]") == pytest.approx(expected, abs=0.01)

        drag_chart(page, "#map", (0.2, 0.1), (0.6, 0.3))
        wait_until(page, "#map", "Math.abs(plot.layout.xaxis.range[1] - 0.6) < 0.02")
        page.press("#zoom-whole", "Enter")
        wait_until(page, "#map", "plot.layout.xaxis.range[1] == 1")
        page.press("#map", "ArrowLeft")
        expect(page.locator("#subject-title")).to_contain_text("x = 0.77")

        ratios = read_column(page, "regions", "Equivalence ratio")
        for _ in range(2):
            page.get_by_role("button", name="Equivalence ratio").press("Enter")
        column = page.locator("#regions th[aria-sort]").evaluate("th => th.cellIndex + 1")
        assert (
            page.locator(f"#regions td:nth-child({column})").all_inner_texts()
            == sorted(ratios)[::-1]
        )
        before = read_plot(page, "#map", "layout.images[0].source")
        page.locator("#regions td button").first.press("Enter")
        expect(page.locator("#subject-title")).to_have_text(f"Region {1 - downstream}")
        assert read_plot(page, "#map", "layout.images[0].source") != before
        assert page.pdf().count(b"/Type /Page\n") <= 5
        assert_fits_phone(page)


def test_comparison_links_to_each_volumes_cuts_and_surfaces(browser, cli, tmp_path):
    designs = [write_box(tmp_path / f"{n}.vti", 6, x) for n, x in (("old", 0.5), ("a#<b>", 0.2))]
    cli("compare", *designs, *MIXING, "--out", output := tmp_path / "out")
    with open_page(browser, output / "report.html") as page:
        expect(page.locator(".conclusions")).to_contain_text("a#<b>")
        page.select_option("#layer", "Change in mean fuel")
        expect(page.locator(".design-map:visible")).to_have_count(1)
        page.get_by_role("link", name="a#<b>").click()
        page.wait_for_selector("body[data-drawn] #space")

        for cut, region_count in (("z = 0.125", 2), ("x = 0.9", 1)):
            page.select_option("#plane", label=cut)
            labels = read_plot(page, "#map", "layout.annotations.map(label => label.text)")
            assert len(set(labels)) == region_count
        page.select_option("#surface", "all")
        wait_until(page, "#space", "plot.data?.length == 3")
        ends = [read_plot(page, "#space", f"data[{n}].x.toSorted().at(-1)") for n in (1, 2)]
        assert sorted(ends) == pytest.approx([0.175, 1], abs=0.03)
        eye = read_plot(page, "#space", "layout.scene.camera.eye.x")
        page.press("#turn-left", "Enter")
        wait_until(page, "#space", f"plot.layout.scene.camera.eye.x > {eye} + 0.5")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        row = "getContext('2d').getImageData(0, plot.height / 2, plot.width, 1).data.some(x => x)"
        assert read_plot(page, "#still", row)


def test_scattered_points_are_subsampled_and_stay_clickable(
    browser, cli, tmp_path, combustor, values, monkeypatch
):
    monkeypatch.setattr(mixing_report, "MAX_VALUES", 10_000)
    points = make_point_cloud(combustor.points, dict(zip(combustor.names, values.T, strict=True)))
    write_vtk(points, source := tmp_path / "points.vtp")
    cli("mixing", source, "--clusters=6", "--out", output := tmp_path / "out")
    with open_page(browser, output / "report.html") as page:
        count = read_plot(page, "#map", "data[0].x.length")
        assert 200 < count < 300
        expect(page.locator("#decimation")).to_contain_text(f"{count} of the 600")
        x, y, label = (
            read_plot(page, "#map", f"data[0].{a}[99]") for a in ("x", "y", "marker.color")
        )
        click_chart(page, "#map", x, y)
        expect(page.locator("#regions [aria-current] button")).to_have_text(str(label))


def test_campaign_links_to_each_runs_zooming_timeline(browser, cli, tmp_path):
    (tmp_path / "<b>.csv").write_text("no numbers\n")
    files = [write_fan(tmp_path / "run.csv"), tmp_path / "<b>.csv"]
    cli("stall", *files, *RING, "--out", output := tmp_path / "out")
    run = json.loads((output / "summary.json").read_text())["runs"][0]
    onset = run["StallOnset"]
    lines = (output / run["folder"] / "events.csv").read_text().splitlines()
    *_, event = csv.DictReader(lines)
    with open_page(browser, output / "report.html") as page:
        expect(page.locator(".warnings")).to_contain_text("<b>.csv")
        assert read_column(page, "runs", "Verdict") == ["stall", "failed"]
        chart = "[data-chart='runs.onsets']"
        assert read_plot(page, chart, "data.at(-1).hovertext") == ["run.csv", "&#60;b&#62;.csv"]
        click_chart(page, chart, run["StallRevolution"], 0)
        page.wait_for_selector("body[data-drawn] #timeline")

        expect(page.locator(".conclusions")).to_contain_text(f"{onset:.2f}")
        labels = page.locator("#timeline text").all_text_contents()
        assert {"p1, 0°", f"p {NAMES[0]}, 270°", "normal", "stall"} <= set(labels)
        assert any(label.startswith("Pressure (kPa)") for label in labels)
        assert read_column(page, "episodes", "Cells")[-1] == "1"
        assert (
            read_column(page, "episodes", "Cell speed")[-1]
            == f"{100 * float(event['CellSpeed']):.0f} %"
        )

        view = partial(read_plot, page, "#timeline", "layout.xaxis.range")
        drag_chart(page, "#timeline", (1, 0), (1.5, 0))
        expect(page.locator("#shown")).not_to_contain_text("0 to 6 s")
        assert view() == pytest.approx([1, 1.5], abs=0.02)
        starts = read_plot(
            page, "#timeline", "data.filter(t => t.yaxis > 'y' && t.x.length).map(t => t.x[0])"
        )
        assert len(starts) > 5 and starts == pytest.approx([1] * len(starts), abs=0.04)
        page.press("#inception", "Enter")
        assert onset - 0.4 < view()[0] < onset < view()[1] < onset + 0.4
        page.select_option("#panel", label="The paper's features")
        expect(page.locator("#timeline .legend")).to_contain_text("SpectralEntropy")
        page.locator("#episodes td button").last.click()
        assert view()[1] == pytest.approx(6)
        assert_fits_phone(page)


def test_decimated_record_keeps_its_peaks_and_every_sample_at_the_onset(
    browser, cli, tmp_path, pressure, monkeypatch
):
    monkeypatch.setattr(stall_report, "MAX_SAMPLES", 40_000)
    record = pressure.copy()
    record[12_345] = 9000
    np.save(tmp_path / "fan.npy", record)
    cli("stall", tmp_path / "fan.npy", "--rpm=3000", "--sample-rate=1e4", "--out", tmp_path / "out")
    with open_page(browser, tmp_path / "out" / "report.html") as page:
        expect(page.locator("#decimation")).to_be_visible()
        trace = "data.find(trace => trace.customdata)"
        assert max(read_plot(page, "#timeline", f"{trace}.y")) == pytest.approx(9000, rel=1e-3)
        page.click("#inception")
        for _ in range(3):
            page.click("#zoom-in")
        seconds, displayed = (np.array(read_plot(page, "#timeline", f"{trace}.{a}")) for a in "xy")
        assert displayed == pytest.approx(record[np.rint(seconds * 1e4).astype(int)], abs=0.5)


def test_inception_mark_matches_the_summary(browser, cli, tmp_path, shared):
    ring = ["--rpm=3000", "--sensor-angles=0,40,95,135,180,230,270,325"]
    cli("stall", shared / "pressure/rotor/casing.csv", *ring, "--out", tmp_path)
    with open_page(browser, tmp_path / "report.html") as page:
        mark = read_plot(page, "[data-chart='inception.traces']", "layout.shapes[0]")
    inception = json.loads((tmp_path / "summary.json").read_text())["inception"]
    assert mark["label"]["text"] == INCEPTION_LABELS[inception["kind"]].event
    assert mark["x0"] == pytest.approx(inception["revolution"])


def test_default_report_imports_no_plotting_library(tmp_path):
    arguments = ["mixing", str(write_box(tmp_path / "a.vti", 1)), *MIXING, f"--out={tmp_path}/out"]
    program = (
        f"import sys; from turboregimes.cli.main import main; assert not main({arguments}); "
        "assert not {'matplotlib', 'plotly'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
