"""The wording of the diagnostics of mixing results and comparisons, and their number formats."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..diagnostics import Diagnostic, DiagnosticCode, Severity
from ..errors import format_names
from .phrases import format_count, join_phrases, pluralize

RESULT, NOTICE, CAVEAT = Severity.RESULT, Severity.NOTICE, Severity.CAVEAT
UNMIXEDNESS_DEFINITION = (
    "Unmixedness is 1 where fuel and air are apart, and 0 where they are fully mixed."
)
_GRADED_MESH = (
    "The mesh is graded: {count_fraction:.0%} of the locations cover {size_fraction:.0%} of the "
    "{measure}."
)
_UNDERSAMPLED = "{fraction:.0%} of the {noun}s have fewer than {minimum}"
_DOMAINS = {"points": "all the points", "cells": "all the cells", "weight": "the whole region"}
_MAX_NAMED_CHANGES = 4
_AXIAL_WORDS = {
    "Unmixedness": ("unmixedness", "better mixed", "worse mixed"),
    "MeanFuel": ("mean fuel", "leaner", "richer"),
}
# Clauses that the conclusions of a report use too.
SAMPLE_SIZE = "The typical {noun} has {samples:.0f} independent samples"
RICH_FRACTION = "{rich:%} of the mixture is rich at a time"
EXIT_PEAK = "The fuel's exit profile peaks at {peak:±} times its mean"


class AxisRange(NamedTuple):
    """One or two coordinates on an axis, printed to 1 % of ``span`` or better."""

    axis: str
    coordinates: Sequence[float]
    span: float

    def __str__(self) -> str:
        decimals = max(2 - int(np.floor(np.log10(self.span or 1))), 0)
        values = (f"{round(float(x), decimals) + 0.0:.{decimals}f}" for x in self.coordinates)
        return f"{self.axis} = {' to '.join(values)}"


def format_interval(value: float, error: float, decimals: int = 2) -> str:
    """Round outwards, so that the printed interval contains the exact one."""
    centre, unit = round(value, decimals) + 0.0, 10.0**-decimals
    half_width = np.ceil((error + abs(value - centre)) / unit) * unit
    return f"{centre:.{decimals}f} ± {half_width:.{decimals}f}"


def format_estimate(estimate: Any) -> str:
    """Format an `Estimate` to the second digit of its error, and to 4 significant digits."""
    value, error = float(estimate.value), float(estimate.error)
    if not (0 < error < np.inf and np.isfinite(value)):
        return f"{value:.3g}"
    unit = max(error / 3, abs(value) * 1e-3, 1e-7)
    return format_interval(value, error, max(-int(np.floor(np.log10(unit))), 0))


def format_percentage(estimate: Any) -> str:
    value, error = 100 * float(estimate.value), 100 * float(estimate.error)
    is_known = np.isfinite(error)
    return f"{format_interval(value, error, int(error < 1))} %" if is_known else f"{value:.0f} %"


def format_with_error(value: float, error: float) -> str:
    """Format to the first digit of ``error``, and to at most four decimals."""
    return format_interval(value, error, int(np.clip(-np.floor(np.log10(max(error, 1e-4))), 0, 4)))


def _format_domain(measure: str) -> str:
    return _DOMAINS.get(measure, f"the whole {measure}")


def join_truncated(phrases: Sequence[str], limit: int = 3) -> str:
    """Return for example "a, b, c and 2 more"."""
    remainder = [f"{len(phrases) - limit} more"] if len(phrases) > limit else []
    return join_phrases([*phrases[:limit], *remainder])


def _describe_run(
    size: int, noun: str, count: int, names: Sequence[str], times: Any, cost: float, q: int
) -> str:
    return (
        f"{size:,} {noun}s fall into {format_count(count, 'mixing region')}, from {len(times):,} "
        f"snapshots of {', '.join(names)} (t = {times[0]:.7g} to {times[-1]:.7g}). "
        f"J is {cost:.4f} with Q = {q}."
    )


def _describe_support(count: int, unstable: Sequence[int], is_supported: bool) -> str:
    clusters = f"{pluralize(len(unstable), 'cluster')} {format_names(map(str, unstable))}"
    clusters = "every cluster" if len(unstable) == count else clusters
    reason = f"the halves of the run disagree on the members of {clusters}"
    if is_supported:
        return f"Take care: {reason}."
    reason = reason if unstable else "some clusters barely differ"
    return f"K = {count} is more than the run supports: {reason}. Ask for fewer, or for 'auto'."


class MixingCode(DiagnosticCode):
    """What was analysed, what was inferred, and how far the result can be trusted."""

    GRADED_MESH_WEIGHTED = NOTICE, _GRADED_MESH + " So each is weighted by the size of its cells."
    GRADED_MESH_UNWEIGHTED = (
        NOTICE,
        _GRADED_MESH + " With the weighting 'equal' they take the clusters; 'size' avoids that.",
    )
    NO_CELL_SIZES = NOTICE, "The input has no cells with a size, so every location counts once."
    SNAPSHOT_ARRAYS = (
        NOTICE,
        "On the Mesh port, {name} and the other inputs are the snapshot at t = {time:.7g}.",
    )
    REGIONS_OUT_OF_RANGE = (
        NOTICE,
        lambda numbers, last: (
            f"Left out {', '.join(map(str, numbers))}: the clusters end at {last}."
        ),
    )
    NOT_STREAMS = (
        NOTICE,
        lambda names: f"Not taken for inlet streams, by name or size: {', '.join(names)}.",
    )
    UNITS_SCALED = (
        NOTICE,
        "The variables are in different units, so each is scaled by its standard deviation.",
    )
    UNITS_UNSCALED = (
        NOTICE,
        "The variables are in different units, so with the scaling {scaling!r} the largest one "
        "decides the clusters. The scaling 'auto' treats them alike.",
    )
    FUEL_SETTINGS_IGNORED = NOTICE, "Without a fuel, Stoichiometric and Rich Above have no effect."
    NOT_FRACTIONS = (
        NOTICE,
        "The tracers are no fractions of 1, so there is no unmixedness, and nothing is called "
        "rich or lean. Divide them by their sum for that.",
    )
    INITIAL_LABELS_IGNORED = NOTICE, "With a model the initial labels have no effect."
    NO_FUEL = (
        CAVEAT,
        "There is no fuel: {fuel} is 0 everywhere. Check its inlet, or choose another array.",
    )
    NEGATIVE_FUEL = CAVEAT, "The solver lets the mean fuel fraction fall below 0, to {minimum:.2g}."
    OVERVIEW = RESULT, _describe_run
    STABILITY_UNKNOWN = (
        CAVEAT,
        lambda knee: (
            "The halves of this run cannot be compared, as it is too short or its moments were "
            "saved by release 0.1. So stability is unknown, a transient may go unseen, and the "
            "errors are those of a single location."
            + (f" The knee of J(K) suggests {knee} clusters." if knee else "")
        ),
    )
    NO_STRUCTURE = (
        CAVEAT,
        "The run shows no structure: no regions are both distinct and in both halves.",
    )
    SUPPORTS = RESULT, "The run supports {count} distinct regions, which both its halves show."
    SUPPORTS_MORE = RESULT, "The run supports at least {count} regions, which both its halves show."
    UNRELIABLE_CLUSTERS = CAVEAT, _describe_support
    RECORD_SUFFICIENT = RESULT, f"{SAMPLE_SIZE}, which is enough."
    RECORD_SHORT = (
        CAVEAT,
        f"The record is too short to trust. {SAMPLE_SIZE}, and {_UNDERSAMPLED}: sample for longer.",
    )
    RECORD_LOCALLY_SHORT = (
        CAVEAT,
        f"{SAMPLE_SIZE}, but {_UNDERSAMPLED}: the record is too short to trust there.",
    )
    LOCATIONS_EXCLUDED = (
        RESULT,
        "Left out, as constant, not finite or outside the mesh: {count:,} of {total:,} {noun}s.",
    )
    SUM_RESIDUAL = RESULT, "The tracers' sum differs from 1 by {residual:.2g} on average."
    LEGEND = RESULT, "r is a correlation in time, and ± gives a 95 % interval."


def _describe_exit_profile(
    peak: Any, local_peak: Any, position: AxisRange, tie_count: int, band_count: int
) -> str:
    tie = f" (in a tie with {tie_count} of its other {band_count - 1} bands)" if tie_count else ""
    return (
        f"{EXIT_PEAK.format(peak=peak)}, at {position}{tie}. "
        f"The richest place there has {local_peak:±} times the mean."
    )


def _describe_stream(
    name: str, strongest: Sequence[str], fraction: Any, explained: Any, largest: Any
) -> str:
    """``strongest`` are tied clusters; ``largest`` is another's title and fraction, or None."""
    tie = f" (in a tie with {join_truncated(strongest[1:])})" if strongest[1:] else ""
    text = f"{name} is strongest in {strongest[0]}{tie}, which holds {fraction:%} of it"
    if explained and np.isfinite(explained.value):
        text += f" and where it explains {explained:%} of the fuel's variance"
    return f"{text}; {largest[1]:%} is in {largest[0]}." if largest else f"{text}."


class MetricCode(DiagnosticCode):
    """The metrics of the domain, along the flow and of the streams. Values are estimates."""

    UNMIXEDNESS = (
        RESULT,
        lambda measure, is_favre, total, temporal: (
            f"Over {_format_domain(measure)}{', by mass,' if is_favre else ''} the unmixedness is "
            f"{total:±} in space and time, of which {temporal:±} is fluctuation in time."
        ),
    )
    RICHNESS = RESULT, "The mean equivalence ratio is {ratio:±}, and " + RICH_FRACTION + "."
    FLOW_GUESSED = CAVEAT, "No velocity shows the flow's direction, so it is taken as {flow}."
    FLOW_ARBITRARY = (
        CAVEAT,
        "Neither a velocity nor the mixing shows the flow's direction. For the figures along the "
        "flow and at the exit it is taken as {flow}: set the axis before you use them.",
    )
    AXIAL_DECAY = (
        RESULT,
        lambda is_by_flux, maximum, position, at_exit, exit_position: (
            f"{'By mass flux, the' if is_by_flux else 'The'} unmixedness goes from {maximum:±} at "
            f"{position} to {at_exit:±} at the exit, {exit_position}."
        ),
    )
    EXIT_PROFILE = RESULT, _describe_exit_profile
    STREAM = RESULT, _describe_stream


def _create_role_template(singular: str, plural: str) -> Callable[..., str]:
    def describe(names: Sequence[str], correlations: Any = (), fuel: str = "") -> str:
        verb = (plural if len(names) > 1 else singular).format(fuel=fuel)
        intervals = ", ".join(format_interval(value, error) for value, error in correlations)
        return f"{join_phrases(names)} {verb}" + (f" (r = {intervals})" if intervals else "")

    return describe


def _describe_cluster(
    title: str,
    fraction: float,
    measure: str,
    stability: float,
    behaviour: Sequence[Diagnostic],
    extent: str,
    unmixedness: Any,
    time_rich: Any,
) -> str:
    text = f"{title}, {100 * fraction:.{0 if fraction > 0.01 else 1}f} % of the {measure}"
    text += f", stability {stability:.2f}" if np.isfinite(stability) else ""
    text += f": {'; '.join(map(str, behaviour))}."
    details = [f"lies mostly at {extent}"] if extent else []
    details += [f"has an unmixedness of {unmixedness:±}"] if unmixedness else []
    details += [f"is rich {time_rich:%} of the time"] if time_rich else []
    return f"{text} It {join_phrases(details)}." if details else text


class ClusterCode(DiagnosticCode):
    """A cluster's sentence, and the clauses that it holds as ``behaviour``."""

    DESCRIPTION = RESULT, _describe_cluster
    EMPTY = RESULT, "{title} of the model has no {noun}s in this run."
    FUEL_ABSENT = RESULT, lambda name: f"next to no {name or 'fuel'} gets here"
    CARRIERS = RESULT, _create_role_template("carries the fuel", "carry the fuel, in a tie")
    CARRIER_DISPUTED = RESULT, "its members show no common carrier"
    NO_CARRIER = RESULT, "no stream is shown to carry the fuel"
    LEANING = RESULT, _create_role_template("leans the mixture", "tie in leaning the mixture")
    RISING = RESULT, _create_role_template("rises with {fuel}", "rise with {fuel}")
    FALLING = RESULT, _create_role_template("falls as {fuel} rises", "fall as {fuel} rises")
    UNCORRELATED_FUEL = RESULT, "nothing is shown to vary with {fuel}"
    RICH = RESULT, lambda fuel, mean: f"rich on average ({fuel} = {format_with_error(*mean)})"
    LEAN = RESULT, lambda fuel, mean: f"lean on average ({fuel} = {format_with_error(*mean)})"
    STOICHIOMETRIC = (
        RESULT,
        lambda fuel, mean: f"near stoichiometric on average ({fuel} = {format_with_error(*mean)})",
    )
    CORRELATED_PAIR = RESULT, _create_role_template("", "rise and fall together")
    OPPOSED_PAIR = RESULT, _create_role_template("", "move against each other")
    NO_PAIR = RESULT, "no two variables are shown to vary together"
    MAX_VARIANCE = RESULT, _create_role_template("fluctuates most", "fluctuate most, in a tie")
    EQUAL_VARIANCES = RESULT, "no stream is shown to fluctuate more than the others"


def format_change(difference: Any) -> str:
    """Format a `Difference` and its error, relative to the baseline or in percentage points."""
    change, error = difference.change, difference.error
    if difference.is_percentage:
        return f"{100 * change:+.1f} ± {100 * error:.1f} points"
    relative = _format_relative(error, difference) if np.isfinite(error) else "an unknown error"
    return f"{'+' if change >= 0 else '-'}{_format_relative(abs(change), difference)} ± {relative}"


def _format_relative(amount: float, difference: Any) -> str:
    percent = 100 * amount / max(abs(float(difference.baseline.value)), 1e-12)
    return f"{percent:.0f} %" if percent >= 10 else f"{percent:.2g} %"


def _format_ends(difference: Any) -> str:
    spec = "%" if difference.is_percentage else "±"
    ends = difference.baseline, difference.variant
    before, after = (format(end, spec) if end.value else "0" for end in ends)
    return f"from {before} to {after}"


def describe_ranking(
    estimates: Mapping[str, Any], best: Sequence[str], is_same_mesh: bool, measure: str
) -> tuple[str, str]:
    """Return the verdict on the ``best`` designs, and the order of all."""
    verdict = f"{best[0]} mixes best"
    if len(best) == len(estimates):
        verdict = "The runs cannot rank the designs by their unmixedness"
    elif len(best) > 1:
        verdict = f"{join_phrases(best)} mix best, and the runs cannot rank them"
    if len(best) > 1 and not is_same_mesh:
        verdict += ", given the noise that their different meshes add"
    order = ", ".join(f"{name} ({estimate:±})" for name, estimate in estimates.items())
    domain = _format_domain(measure)
    return f"{verdict}.", f"Over {domain}, in space and time, the unmixedness is: {order}."


def describe_difference(designs: Sequence[str], baseline: str) -> str:
    verb = "differ" if len(designs) > 1 else "differs"
    return f"{join_truncated(designs)} {verb} from {baseline} beyond the sampling noise."


def _describe_equal(design: str, baseline: str, difference: Any) -> str:
    bound = _format_relative(abs(difference.change) + difference.error, difference)
    return (
        f"{design} shows no difference from {baseline} beyond the sampling noise. Its unmixedness "
        f"is within {bound} of the baseline's."
    )


def _describe_headline(design: str, differences: Sequence[Any]) -> str:
    clauses = (
        f"{item.title} {'rises' if item.change > 0 else 'falls'} {_format_ends(item)}"
        for item in differences
    )
    return f"In {design} {'; '.join(clauses)}."


def _describe_axial(design: str, key: str, runs: Sequence[tuple[AxisRange, float, float]]) -> str:
    noun, lower, higher = _AXIAL_WORDS[key]
    phrases = [
        f"{lower if after < before else higher} at {extent} "
        f"({noun} {after:.3g}, against {before:.3g})"
        for extent, before, after in runs
    ]
    return f"Along the flow, {design} is {join_phrases(phrases)}."


def _describe_centroids(design: str, moves: Sequence[tuple[str, bool, AxisRange]]) -> str:
    phrases = [
        f"{name} moves {'downstream' if is_downstream else 'upstream'} (from {path})"
        for name, is_downstream, path in moves
    ]
    return f"In {design}, by the streams' centroids, {join_truncated(phrases, _MAX_NAMED_CHANGES)}."


def _create_fraction_template(subject: str) -> Callable[..., str]:
    def describe(design: str, differences: Sequence[Any]) -> str:
        phrases = [f"{item.title} {_format_ends(item)}" for item in differences]
        return f"In {design} the {subject} change: {join_truncated(phrases, _MAX_NAMED_CHANGES)}."

    return describe


def _list_changes(differences: Sequence[Any]) -> str:
    return join_phrases([f"{item.title} ({format_change(item)})" for item in differences])


class ComparisonCode(DiagnosticCode):
    """How the designs rank and differ, and what limits their comparison."""

    # It wraps the designs' own diagnostic, and is created with that one's severity.
    OF_DESIGNS = NOTICE, lambda designs, diagnostic: f"{join_phrases(designs)}: {diagnostic}"
    RANKING = RESULT, lambda **values: " ".join(describe_ranking(**values))
    NOISE_UNKNOWN = (
        RESULT,
        "Whether {design} differs from {baseline} cannot be told: a run is too short to show its "
        "noise, or its moments were saved by release 0.1.",
    )
    EQUAL = RESULT, _describe_equal
    DIFFERS = RESULT, lambda design, baseline: describe_difference([design], baseline)
    HEADLINE_CHANGES = RESULT, _describe_headline
    AXIAL_CHANGES = RESULT, _describe_axial
    CENTROID_CHANGES = RESULT, _describe_centroids
    STREAM_CHANGES = RESULT, _create_fraction_template("streams' shares of the mixture")
    REGION_CHANGES = RESULT, _create_fraction_template("regions' shares")
    NEW_MIXING = (
        RESULT,
        lambda design, baseline, fraction, extent: (
            f"{100 * fraction:.0f} % of {design} mixes in a way that {baseline} does not"
            + (f", mostly at {extent}." if extent else ".")
        ),
    )
    POSSIBLE_CHANGES = (
        RESULT,
        lambda design, differences: (
            f"In {design} these may change, though among so many figures that could be chance: "
            f"{_list_changes(differences)}."
        ),
    )
    WITHIN_NOISE = (
        RESULT,
        lambda design, differences: f"Within the noise in {design}: {_list_changes(differences)}.",
    )
    EXTRA_TRACERS = (
        NOTICE,
        lambda design, names, baseline: (
            f"{design} has {format_names(names)}, which {baseline} lacks."
        ),
    )
    MISSING_TRACERS = NOTICE, lambda design, names: f"{design} lacks {format_names(names)}."
    VELOCITY_MISSING = (
        NOTICE,
        lambda names: (
            f"There is no velocity in {format_names(names)}, so none is weighted by flux."
        ),
    )
    MEASURES_DIFFER = (
        NOTICE,
        lambda measures: (
            "Take care: the designs are weighted differently, "
            f"{', '.join(map(' by '.join, measures.items()))}."
        ),
    )
    SWEEP_IGNORED = NOTICE, "Sweep Range and Paper Figures have no effect in a comparison."
    MESHES_DIFFER = (
        CAVEAT,
        lambda designs: (
            f"The mesh of {join_phrases(designs)} is not the baseline's. The noise allows for "
            "where its locations lie, but not for what the mesh does to the flow."
        ),
    )
    LEGEND = (
        RESULT,
        "The designs share {count} clusters. ± gives a 95 % interval, and a change is named only "
        "if it is well beyond that.",
    )
