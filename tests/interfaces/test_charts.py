"""The chart descriptions, their two back ends, and decimation."""

import json
import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from chromium import CHROMIUM, launch_browser, open_page
from matplotlib.figure import Figure

from turboregimes.algorithms import (
    InputError,
    cluster_mixing,
    compare_designs,
    compare_runs,
    demo_fan,
    find_regimes,
)
from turboregimes.algorithms.stall.recording import Units
from turboregimes.cli.reports.mixing_report import write_mixing_report
from turboregimes.cli.reports.stall_report import write_stall_report
from turboregimes.plots import figures, panels
from turboregimes.plots.chart import (
    Axis,
    Chart,
    ChartGrid,
    Heatmap,
    Line,
    Points,
    decimate,
    find_extreme_indices,
)
from turboregimes.plots.matplotlib_backend import draw_figure, find_arrow_label_positions
from turboregimes.plots.mixing_charts import describe_sweep, list_mixing_charts
from turboregimes.plots.plotly_backend import COLOUR_MAPS, convert_chart
from turboregimes.plots.stall_charts import list_stall_charts


@pytest.fixture(scope="module")
def mixing_result(combustor, values):
    names = [f"a long name of a stream: {name}" for name in combustor.names]
    options = {"fuel": names[-1], "stoichiometric": 0.055, "n_clusters": 3, "sweep": (2, 4)}
    return cluster_mixing(values, names=names, positions=combustor.points, **options)


@pytest.fixture(scope="module")
def stall_result():
    """A ring with a tachometer and a flow, but no pressure rise."""
    fan = demo_fan(n_sensors=4, revolutions=300, transition_at=120, stall_at=220)
    revolutions = np.arange(len(fan.pressure)) / 200
    inputs = {"tach": 1.0 * (revolutions % 1 < 0.05), "flow": 0.6 - revolutions / 1000}
    options = {"sample_rate": 10_000, "sensor_angles": fan.angles, "blades": 9, "stability": True}
    result = find_regimes(fan.pressure, **inputs, **options)
    return replace(result, recording=replace(result.recording, units=Units("kPa", "kg/s")))


def read_embedded_data(path):
    return json.loads(re.search('id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def test_decimate_keeps_each_groups_extreme_and_ignores_nan():
    values = np.array([[0, np.nan, 9, 1, 1, 2, 3], [np.nan, np.nan, -1, -2, 5, 4, 3]])
    np.testing.assert_array_equal(decimate(values, 3), [[0, 9, 3], [np.nan, -1, 5]])
    np.testing.assert_array_equal(
        decimate(values.T, np.array([0, 5]), np.fmin, 0), [[0, -2], [2, 3]]
    )
    np.testing.assert_array_equal(decimate(values, 100), values)


def test_extreme_indices_keep_peaks_beside_a_gap_and_at_the_end():
    values = np.array([0, np.nan, 9, 1, np.nan, np.nan, np.nan, np.nan, 3, 2, 0, 7])
    assert find_extreme_indices(values, 3).tolist() == [0, 2, 4, 10, 11]


def test_plotly_decimates_a_long_line_without_losing_its_peak():
    y = np.sin(np.arange(100_000))
    y[54_321] = 7
    (trace,) = convert_chart(Chart(Axis(), Axis(), [Line(range(len(y)), y)]), 1000)["data"]
    assert len(trace["y"]) <= 1000
    assert (trace["x"][trace["y"].argmax()], trace["y"].max()) == (54_321, 7)


@pytest.mark.parametrize(
    ("fixture", "list_charts"),
    [("mixing_result", list_mixing_charts), ("stall_result", list_stall_charts)],
)
def test_both_back_ends_draw_the_same_series_and_axes(request, fixture, list_charts):
    catalogue = list_charts(request.getfixturevalue(fixture))
    assert len(catalogue) > 8
    for name, describe in catalogue.items():
        grid = describe()
        for axes, chart in zip(draw_figure(grid).axes, grid.charts.values(), strict=True):
            spec = convert_chart(chart, max_points=10**6)
            assert spec["layout"]["yaxis"]["type"] == axes.get_yscale(), name
            maxima = [np.fmax.reduce(line.get_ydata()) for line in axes.lines]
            traces = [trace for trace in spec["data"] if "hovertext" in trace]
            assert len(traces) == sum(isinstance(layer, Points) for layer in chart.layers), name
            for trace in traces:
                peak = np.fmax.reduce(trace["y"])
                assert np.isclose(peak, maxima, atol=0, equal_nan=True).any(), name


def test_figure_and_report_show_the_units_and_a_flow_only_characteristic(stall_result, tmp_path):
    write_stall_report(tmp_path / "report.html", stall_result, "fan", [], {})
    charts = read_embedded_data(tmp_path / "report.html")["charts"]
    assert {"blade_signature.blades", "silhouettes.restarts", "wave_spectra.stall"} < charts.keys()
    for key, expected in (
        ("characteristic.path", "Flow (kg/s)"),
        ("spectrum.all", "Amplitude (kPa)"),
    ):
        (figure,) = figures(stall_result, key.split(".")[0]).values()
        assert figure.axes[0].get_ylabel() == expected
        assert charts[key]["layout"]["yaxis"]["title"]["text"] == expected


def test_figure_and_report_show_a_models_confusion_matrix(stall_result, tmp_path):
    counts = [[1200, 3, 0], [4, 50, 6], [0, 8, 90]]
    result = replace(stall_result, agreement={"held_out": counts})
    (axes,) = figures(result, "confusion_matrices")["confusion_matrices"].axes
    expected = [f"{count:,}" for row in counts for count in row]
    assert [text.get_text() for text in axes.texts] == expected
    write_stall_report(tmp_path / "report.html", result, "fan", [], {})
    table = re.search(
        '(?s)id="agreement-1">.*?</table>', (tmp_path / "report.html").read_text("utf-8")
    )
    assert re.findall(r">([\d,]+)</td>", table[0]) == expected


def test_report_without_a_fuel_has_rms_layers_and_no_fuel_layers(combustor, values, tmp_path):
    names = [f"s{index}" for index in range(6)]
    result = cluster_mixing(values[..., :6], names=names, positions=combustor.points, n_clusters=2)
    write_mixing_report(tmp_path / "report.html", result, "run", [], {})
    (map_set,) = read_embedded_data(tmp_path / "report.html")["mapSets"]
    titles = [layer["title"] for layer in map_set["layers"]]
    assert "RMS s5" in titles and not any("fuel" in title.lower() for title in titles)


def test_matplotlib_draws_every_text_literally():
    text = r"_$\bad$"  # Matplotlib would omit it from a legend, and fail to parse it as TeX.
    layers = [
        Line([0, 1], [0, 1], text),
        Heatmap(np.ones((1, 1)), (0, 1), "Blues", [[text]], None, text),
    ]
    chart = Chart(Axis(text), Axis.from_rows([text], text), layers, text)
    figure = draw_figure(ChartGrid({"chart": chart}, note=text))
    figure.draw_without_rendering()
    assert [entry.get_text() for entry in figure.axes[0].get_legend().texts] == [r"_\$\bad\$"]


def test_settling_shows_the_fuel_after_many_tracers():
    names = [*(f"_air{number}" for number in range(14)), "xi"]
    values = np.random.default_rng(0).dirichlet(np.ones(len(names)), (40, 30))
    result = cluster_mixing(values, names=names, fuel="xi", n_clusters=1)
    (axes,) = figures(result, "settling")["settling"].axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == [*names[:11], "xi"]
    assert "12 of the 15" in axes.get_title("left")


def test_long_names_are_not_clipped(mixing_result):
    for name, figure in figures(mixing_result, "settling", "streams", "cluster_0").items():
        figure.draw_without_rendering()
        bounds = figure.get_tightbbox()
        assert (bounds.min >= 0).all() and (bounds.max <= figure.get_size_inches()).all(), name


@pytest.mark.slow
def test_figures_keep_their_released_order(combustor, values, stall_result):
    options = {"names": combustor.names, "positions": combustor.points, "fuel": "xi"}
    options["n_clusters"] = 1
    mixing = cluster_mixing(values, paper_figures=True, sweep=(1, 2), **options)
    comparison = compare_designs({"baseline": values, "variant": values}, **options)
    campaign = compare_runs({"first": stall_result, "second": stall_result})
    assert " ".join(figures(mixing)) == (
        "map mixture along_flow streams tracers settling convergence explained_variance "
        "cost_curve two_starts two_alphas cluster_0"
    )
    assert " ".join(figures(comparison)) == "ranking along_flow maps differences"
    assert " ".join(figures(stall_result)) == (
        "timeline inception characteristic travelling_waves wave_spectra blade_signature "
        "spectrum full_spectrogram clusters silhouettes spatial_modes"
    )
    assert " ".join(figures(campaign)) == "stall_points overlaid_runs warning_time"


def test_sweep_title_names_a_suggestion_outside_its_range():
    chart = describe_sweep({2: 0.4, 3: 0.3}, n_clusters=3, suggested=6)
    assert chart.title == "K = 6 is suggested; K = 3 is shown"


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="Chromium was not found")
def test_map_tooltip_shows_the_hovered_locations_value(mixing_result, tmp_path):
    write_mixing_report(tmp_path / "report.html", mixing_result, "run", [], {})
    with launch_browser() as browser, open_page(browser, tmp_path / "report.html") as page:
        page.locator("#map .point").first.hover(force=True)
        tooltip = page.wait_for_selector("#map[title]").get_attribute("title")
    assert tooltip == f"Region {mixing_result.labels[0]}"


def test_figures_rejects_an_unknown_name_and_an_unknown_result(mixing_result):
    with pytest.raises(InputError, match="'atlas'"):
        figures(mixing_result, "atlas")
    with pytest.raises(InputError, match="result .* dict"):
        figures({})


def test_panels_keep_a_positive_size_in_a_tiny_view(mixing_result):
    biplot, figure = mixing_result.clusters[0].biplot, Figure((1, 1))
    panels.draw_picked_point(figure, biplot, np.array([0.5, 1e-18, 0]), biplot, "$", "$ " * 99)
    figure.draw_without_rendering()
    assert figure.axes[0].get_title("left") == "At (0.5, 0, 0)"
    assert all((axes.get_position().size > 0).all() for axes in figure.axes)


def test_arrow_labels_do_not_overlap_or_leave_the_chart():
    tips = np.random.default_rng(0).normal(0.3, 0.02, (23, 2))
    half_sizes = np.full((23, 2), [0.12, 0.05])
    centres = find_arrow_label_positions(tips, half_sizes, 1.0)
    overlaps = (np.abs(centres[:, None] - centres) < 2 * half_sizes - 1e-9).all(2)
    assert (overlaps == np.eye(23)).all()
    assert (np.abs(centres) + half_sizes <= 1 + 1e-9).all()


def test_plotly_colour_maps_equal_matplotlibs():
    for name, stops in COLOUR_MAPS.items():
        colours = matplotlib.colormaps[name](np.linspace(0, 1, len(stops.split())))
        assert list(map(matplotlib.colors.to_hex, colours)) == stops.split()
