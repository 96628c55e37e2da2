"""The charts of a mixing result and of a comparison, for the figures and the reports alike."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..algorithms.arrays import Array, find_runs
from ..algorithms.mixing.biplot import Biplot, Point, Streams
from ..algorithms.mixing.comparison_result import Comparison
from ..algorithms.mixing.metrics import METRICS
from ..algorithms.mixing.result import MixingResult
from ..algorithms.mixing.uncertainty import Estimate
from .chart import (
    PAGE_WIDTH,
    Arrows,
    Axis,
    Band,
    Bars,
    Catalogue,
    Chart,
    ChartGrid,
    Heatmap,
    Layer,
    Line,
    Marker,
    Points,
    Rule,
    Spans,
    create_line,
    select_figures,
)
from .colours import GREY, LEAN, RICH, TEXT_COLOUR, UNLABELLED, get_category_colour

ARROW_SCALE = 2.5  # An arrow is at most one standard deviation long, and would hide in the cloud.
_ARROW_MARGIN = 1.35  # a biplot's half-width over its longest arrow, which leaves space for names
_CLOUD_PERCENTILE = 97  # that a biplot holds: a few outliers would shrink its arrows
_CLOUD_MARKER_SIZES = {"circle": 2.8, "triangle-up": 4.2}  # points; a smaller triangle looks round
_MAX_TRACERS = 12  # curves of a chart, or rows of maps: more cannot be told apart
_MAX_LABELLED_CELLS = 200  # of a heat map
_MAX_AXIAL_DECADES = 5  # At an inlet the unmixedness in time is nearly 0.
_STREAM_TITLES = {
    "ShareOfStream": "Where each stream is (% of it)",
    "ExplainedVariance": "The fuel's variance that it explains there (%)",
}


def list_mixing_charts(result: MixingResult) -> Catalogue:
    """Return the figures, other than maps, for which ``result`` has the data."""
    charts = select_figures(
        result,
        along_flow=(lambda _: _describe_along_flow({"": result}), result.assessment.along.axial),
        streams=(_describe_streams, True),
        settling=(describe_settling, len(result.moments.trace.times)),
        convergence=(describe_convergence, True),
        explained_variance=(describe_explained_variance, True),
        cost_curve=(describe_cost_curve, result.sweep),
    )
    for number, cluster in enumerate(result.clusters):
        if cluster.median:
            charts[f"cluster_{number}"] = partial(describe_cluster, result, number)
    for number in range(len(result.picked)):
        charts[f"point_{number}"] = partial(describe_picked_point, result, number)
    return charts


def list_comparison_charts(comparison: Comparison) -> Catalogue:
    """Return the figures, other than maps, for which ``comparison`` has the data."""
    charts: Catalogue = {"ranking": partial(_describe_ranking, comparison)}
    if comparison.designs[0].result.assessment.along.axial:
        results = {design.name: design.result for design in comparison.designs}
        charts["along_flow"] = partial(_describe_along_flow, results)
    return charts


def select_tracers(result: MixingResult) -> list[int]:
    """Return the indices of the first tracers, as many as a chart holds, and always the fuel's."""
    indices, fuel = list(range(len(result.names)))[:_MAX_TRACERS], result.streams.fuel
    return indices if fuel is None or fuel in indices else [*indices[:-1], fuel]


def _describe_along_flow(results: Mapping[str, MixingResult]) -> ChartGrid:
    """Describe unmixedness, fuel and the exit profile of designs, or of one run named ""."""
    first = next(iter(results.values()))
    flow, along = first.assessment.flow, first.assessment.along
    assert flow is not None
    fuel_key = "RichShare" if "RichShare" in along.axial else "MeanFuel"
    unmixedness: list[Band | Line] = []
    fuel: list[Band | Line] = []
    profile: list[Layer] = [Rule(1, axis="y")]
    for index, (name, result) in enumerate(results.items()):
        get_curve, x = result.assessment.along.get_curve, result.assessment.along.axial["Position"]
        label = name or "in space and time"
        unmixedness += _create_curve(x, get_curve("Unmixedness"), label, index)
        if not name:
            unmixedness += _create_curve(x, get_curve("TemporalUnmixedness"), "in time alone", 1)
        fuel += _create_curve(x, get_curve(fuel_key), name, index)
        at_exit = result.assessment.along.exit_profile
        profile += _create_curve(at_exit["Position"], at_exit["OverMean"], name, index)

    values = np.concatenate([layer.y for layer in unmixedness if isinstance(layer, Line)])
    y = Axis("Unmixedness")
    if len(positive := values[values > 0]):
        low = max(positive.min(), positive.max() / 10**_MAX_AXIAL_DECADES)
        y = replace(y, is_log=True, limits=(low / 2, 1.5 * positive.max()))
    fuel_axis = Axis(METRICS[fuel_key].title, is_percent=METRICS[fuel_key].is_percentage)
    axial, across = (Axis(f"{name} (mesh units)") for name in (flow.coordinate, along.across))
    weight = "mass flux" if along.exit_is_by_flux else first.geometry.measure_name
    charts = {
        "Unmixedness": Chart(axial, y, unmixedness, f"Along the flow, by {weight}"),
        fuel_key: Chart(axial, fuel_axis, fuel),
    }
    if len(along.exit_profile["Position"]) > 1:
        charts["exit"] = Chart(across, Axis("Fuel over its mean"), profile, "Exit profile")
    return ChartGrid(charts, (PAGE_WIDTH, 3.5))


def _create_curve(x: Array, estimate: Estimate, name: str, index: int) -> list[Band | Line]:
    """Return a line and its 95 % band, whose lower edge stays positive for logarithmic axes."""
    low = np.maximum(estimate.value - estimate.error, 1e-3 * estimate.value)
    band = Band(x, low, estimate.value + estimate.error, get_category_colour(index))
    return [band, replace(create_line(x, estimate.value, name, index, "circle"), size=1.5)]


def _describe_streams(result: MixingResult) -> ChartGrid:
    """Describe each stream's fraction in each region, and what it explains of the fuel there."""
    rows, by_region = result.streams.oxidisers, result.assessment.in_regions
    x = Axis.from_integers("Region", range(result.n_clusters))
    y = Axis.from_rows([result.names[row] for row in rows])
    charts = {}
    for key in filter(by_region.__contains__, _STREAM_TITLES):
        percents = 100 * by_region[key].value[rows]
        is_labelled = percents.size <= _MAX_LABELLED_CELLS
        labels = [[f"{p:.0f}" if p >= 0.5 else "" for p in row] for row in percents if is_labelled]
        cells = Heatmap(percents, (0, 100), "Blues", cell_labels=labels)
        charts[key] = Chart(x, y, [cells], _STREAM_TITLES[key])
    return ChartGrid(charts, (PAGE_WIDTH, 1.1 + 0.3 * min(len(rows), 24)))


def describe_settling(result: MixingResult) -> ChartGrid:
    """Describe each tracer's mean over the domain in time, with the excluded snapshots shaded."""
    times, means = result.moments.trace.times, result.moments.trace.compute_levels()[0]
    is_used, tracers = np.isin(times, result.moments.times), select_tracers(result)
    y_title, limits = "Mean over the domain", None
    if is_used.any():
        if not result.streams.variables.has_common_unit:
            magnitudes = np.abs(means[:, is_used]).mean(1, keepdims=True)
            means, y_title = means / np.where(magnitudes > 0, magnitudes, 1), f"{y_title}, relative"
        used = means[tracers][:, is_used]  # A diverged snapshot would flatten the rest.
        margin = 0.25 * np.ptp(used) or 1
        limits = (used.min() - margin, used.max() + margin)
    lines = [create_line(times, means[row], result.names[row], row) for row in tracers]
    excluded = Spans([(times[run][0], times[run][-1]) for run in find_runs(~is_used)])
    notes = {
        f"{len(tracers)} of the {len(result.names)} tracers": len(tracers) < len(result.names),
        "Grey: left out": not is_used.all(),
    }
    axes = Axis("Time (input's units)"), Axis(y_title, limits=limits)
    title = ". ".join(filter(notes.get, notes))
    return ChartGrid({"means": Chart(*axes, [*lines, excluded], title, legend="right")})


def describe_convergence(result: MixingResult) -> ChartGrid:
    """Describe Fig. 16: J per iteration, and J_i per cluster."""
    round_count = len(result.search_costs)
    iterations, clusters = range(round_count + len(result.costs)), range(result.n_clusters)
    history = [Line(iterations[round_count:], result.costs, "K-means on all locations", marker="x")]
    if round_count:
        history += [Line(range(round_count), result.search_costs, "the search", GREY, "circle")]
    costs = [cluster.cost for cluster in result.clusters]
    within: list[Layer] = [Bars(clusters, costs, list(map(get_category_colour, clusters)))]
    if result.start_costs is not None:
        name = "after the search" if round_count else "at the start"
        within.append(Points(clusters, result.start_costs, name, marker="diamond", size=4))
        if restarted := result.alternatives.get("random_start"):
            within.append(Points(clusters, restarted.start_costs, "a random start", GREY, "x"))
    x, title = Axis.from_integers("Iteration", iterations), "Cost per iteration"
    left = Chart(x, Axis("J"), history, title, "above")
    x, title = Axis.from_integers("Cluster", clusters), "Each cluster's cost; bars: converged"
    return ChartGrid({"history": left, "clusters": Chart(x, Axis("J_i"), within, title, "above")})


def describe_explained_variance(result: MixingResult) -> ChartGrid:
    """Describe Fig. 6 at one point and for every cluster, and how Q follows from the locations."""
    counts = range(1, len(result.streams.oxidisers) + 1)
    x = Axis.from_integers("Principal components", counts)
    y = Axis("Variance explained", is_percent=True)
    point = next(filter(None, [*result.picked, *(cluster.median for cluster in result.clusters)]))
    curves = point.compute_explained_variance(result.streams)
    lines = [create_line(counts, curves[s], f"scaling: {s}", i, "x") for i, s in enumerate(curves)]
    title = "At picked point 0" if result.picked else "At the first median point"
    charts = {"point": Chart(x, y, lines, title)}

    cumulative = np.cumsum([cluster.biplot.explained for cluster in result.clusters], axis=1)
    lines = [create_line(counts, curve, "", k, "circle") for k, curve in enumerate(cumulative)]
    charts["clusters"] = Chart(x, y, lines, "Each cluster's oxidisers")

    counts, q = range(1, len(result.components_needed) + 1), result.n_components
    colours = [get_category_colour(0) if count <= q else UNLABELLED for count in counts]
    bars = Bars(counts, result.components_needed, colours)
    x, y = Axis.from_integers("Components needed", counts), Axis("Locations", is_percent=True)
    return ChartGrid(charts | {"components": Chart(x, y, [bars, Rule(q + 0.5, f"Q = {q}")])})


def describe_cost_curve(result: MixingResult) -> ChartGrid:
    """Describe Fig. 13: J(K), on all locations and on half of them."""
    chart = describe_sweep(result.sweep, result.n_clusters, result.suggested_clusters)
    if half := result.half_sweep:
        line = create_line(list(half), list(half.values()), "half of them", 1, "x")
        chart = replace(chart, layers=[*chart.layers, line])
    return ChartGrid({"sweep": chart})


def describe_sweep(costs: Mapping[int, float], n_clusters: int, suggested: int | None) -> Chart:
    """Return a chart of J(K), with a line at the K in use and a ring around the suggested one."""
    axes = Axis.from_integers("Number of clusters K", costs), Axis("J(K)")
    if not costs:
        return Chart(*axes, [], "Set Sweep Range to see J(K)")
    title, rings = f"K = {n_clusters} is shown", []
    if suggested:
        title = f"K = {suggested} is suggested; {title}"
    if suggested and suggested in costs:
        x, y = [suggested], [costs[suggested]]
        rings = [Points(x, y, "suggested", RICH, size=11, is_filled=False)]
    line = create_line(list(costs), list(costs.values()), "all locations", 0, "circle")
    return Chart(*axes, [Rule(n_clusters), *rings, line], title)


def describe_cluster(result: MixingResult, number: int) -> ChartGrid:
    """Describe Fig. 15 and 12: the biplots of a cluster and of its median point."""
    cluster = result.clusters[number]
    charts = {"cluster": describe_biplot(cluster.biplot, f"Cluster {number}")}
    if cluster.median:
        charts |= describe_point(cluster.median, result.streams, "Its median point")
    return ChartGrid(charts, (PAGE_WIDTH, 4))


def describe_picked_point(result: MixingResult, number: int) -> ChartGrid:
    """Describe Fig. 7 and 12 at a picked point."""
    charts = describe_point(result.picked[number], result.streams, f"Picked point {number}")
    return ChartGrid(charts, (PAGE_WIDTH, 4))


def describe_point(point: Point, streams: Streams, title: str = "") -> dict[str, Chart]:
    """Return a point's biplot and, given its history, its strongest running correlations."""
    charts, curves = {"biplot": describe_biplot(point.biplot, title)}, point.running_correlation
    if point.times is not None and curves is not None:
        by_strength = sorted(streams.oxidisers, key=lambda row: -abs(curves[row, -1]))
        rows = sorted(by_strength[:_MAX_TRACERS])
        lines = [create_line(point.times, curves[row], streams.names[row], row) for row in rows]
        x = Axis("Sampled up to time (input's units)")
        y = Axis("Correlation with the fuel", limits=(-1.05, 1.05))
        charts["running"] = Chart(x, y, lines, "Running correlation there", legend="right")
    return charts


def describe_biplot(biplot: Biplot, title: str = "") -> Chart:
    """Return Fig. 7 or 15. A dot's colour shows the fuel's fluctuation, and a triangle is rich."""
    tips = ARROW_SCALE * biplot.arrows
    limit = _ARROW_MARGIN * np.abs(tips).max()
    if len(biplot.cloud):
        limit = max(limit, np.percentile(np.abs(biplot.cloud).max(1), _CLOUD_PERCENTILE))
    limits = (-limit, limit) if limit else (-1, 1)
    x, y = (Axis(f"PC {i + 1} ({biplot.explained[i]:.0%})", limits=limits) for i in (0, 1))
    layers: list[Layer] = [Rule(0, "", UNLABELLED, "solid"), Rule(0, "", UNLABELLED, "solid", "y")]
    for members, name, colour, marker in _group_cloud(biplot):
        # A point at NaN keeps an empty group in the legend.
        scores = np.vstack([biplot.cloud[members], [np.nan, np.nan]])
        size = _CLOUD_MARKER_SIZES[marker]
        layers.append(Points(scores[:, 0], scores[:, 1], name, colour, marker, size, opacity=0.6))
    return Chart(x, y, [*layers, Arrows(tips, biplot.names)], title, "above", 290)


def _group_cloud(biplot: Biplot) -> list[tuple[Array, str, str, Marker]]:
    """Return each group's mask, name, colour and marker."""
    more, rich = biplot.fuel > biplot.split, biplot.is_rich
    if not np.isfinite(biplot.split):  # There is no fuel.
        return [(~more, "", GREY, "circle")]
    if not biplot.split_is_mean:
        name = f"rich: fuel > {biplot.split:.2g}"
        return [(~more, "lean", LEAN, "circle"), (more, name, RICH, "triangle-up")]
    if rich is None:
        return [(~more, "less fuel", LEAN, "circle"), (more, "more fuel", RICH, "triangle-up")]
    return [
        (~more & ~rich, "less fuel", LEAN, "circle"),
        (more & ~rich, "more fuel", RICH, "circle"),
        (~more & rich, "", LEAN, "triangle-up"),
        (more & rich, "", RICH, "triangle-up"),
        (np.zeros_like(rich), "rich", TEXT_COLOUR, "triangle-up"),
    ]


def _describe_ranking(comparison: Comparison) -> ChartGrid:
    """Describe each design's ranked metrics, with their 95 % intervals."""
    designs, order = comparison.designs, [design.name for design in comparison.ranking]
    charts = {}
    for key, metric in METRICS.items():
        if not (metric.is_ranked and all(key in design.result.headline for design in designs)):
            continue
        layers: list[Layer] = [Rule(designs[0].result.headline[key].value)]
        for number, design in enumerate(designs):
            estimate = design.result.headline[key]
            differs = any(change.differs for change in design.differences if change.figure == key)
            colour, row = get_category_colour(number), order.index(design.name)
            points = Points([estimate.value], [row], "", colour, "circle" if number else "square")
            layers.append(replace(points, size=8, is_filled=differs, x_error=[estimate.error]))
        x, y = Axis(is_percent=metric.is_percentage), Axis.from_rows(order)
        charts[key] = Chart(x, y, layers, metric.title, pixel_height=70 + 45 * len(order))
    note = "Filled: differs from the baseline (square) beyond the sampling noise"
    return ChartGrid(charts, (PAGE_WIDTH, 1.3 + 0.32 * len(order)), has_common_y=True, note=note)
