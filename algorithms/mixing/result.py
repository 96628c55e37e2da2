"""The result of the mixing analysis: its numbers, its diagnostics and its tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, flatten_columns
from ..diagnostics import Diagnostic, Severity, Subject, SubjectKind, format_diagnostics
from ..errors import format_names
from ..summary.mixing_diagnostics import AxisRange, ClusterCode, MetricCode, MixingCode
from . import packed
from .biplot import Point, Streams
from .description import Cluster, LocationArrays, Roles
from .geometry import Geometry
from .metrics import (
    METRICS,
    Assessment,
    compute_equivalence_ratio,
    compute_rich_probability,
    compute_unmixedness,
)
from .model_selection import FitRecord
from .moments import Moments
from .regions import FlatMap
from .settings import MAX_GRADUAL_CLUSTERS, ClusterSettings
from .similarity import ClusterModel
from .uncertainty import Estimate, add_error_columns

MIN_EFFECTIVE_SAMPLES = 30  # With fewer, a correlation is uncertain by more than 0.18.
_MIN_STABILITY = 0.5  # With less, the halves of a run disagree on most of a cluster's members.
_MAX_SUM_RESIDUAL = 0.02  # of the tracers' sum; a solver's own error is smaller
_MAX_DESCRIBED_STREAMS = 12
_MAX_CORRELATED_NAMES = 3  # of the variables that rise, or fall, with the fuel


@dataclass(frozen=True, repr=False)
class MixingResult(LocationArrays, FitRecord):
    """The clusters of M locations with P tracers. Excluded locations hold -1 or NaN.

    Attributes
    ----------
    diagnostics, input_diagnostics : tuple of Diagnostic
        Those of the whole run, most important first, then one for each cluster; and those of them
        that come from reading the input, screening it and resolving the settings.
    findings, warnings, notices : tuple of str
        Their sentences; those that report a non-stationary or invalid run; and those that report
        what was inferred, overridden or excluded.
    tables, summary : dict
        Each table as a dictionary of columns, for ``pandas.DataFrame``; summary.json's numbers.
    headline : dict
        The metrics of the whole region and of the exit, each with a ``value`` and an ``error``.
    labels : (M,)
        Each location's cluster, numbered by decreasing size.
    clusters : tuple of Cluster
    rms, fuel_correlation : (P, M)
        Each tracer's standard deviation in time, and its correlation with the fuel or None.
    unmixedness, equivalence_ratio, rich_probability : (M,) or None
        They need a fuel that is a fraction, and the last two its stoichiometric value.
    dissimilarity, margin : (M,)
        From the location's cluster, and its lead over the second best; from 0 to 1.
    biplot_score : (M, 2)
        The location's mean state in its cluster's biplot.
    carrier, leaning : (M,)
        Indices of the fuel carrier and of the leaning stream; -1 where not significant.
    effective_samples : (M,)
        The equivalent number of independent snapshots.
    left_out : (n,)
        Indices of the excluded snapshots: the start-up transient, and invalid ones.
    n_dead : int
        The number of locations excluded as constant, not finite or outside the mesh.
    sum_residual, undersampled_share : float
        The mean distance of the tracers' sum from 1, and the fraction of locations with fewer
        than 30 effective samples.
    cost, costs, search_costs : float, and tuples of float
        J of Eq. 14, the mean dissimilarity from 0 to 1; J at each iteration on all locations; and
        J after each round of the preceding search.
    n_components, components_needed : int and (P,)
        Q, the principal components kept, and the fraction of locations that need 1, 2, ...
    sweep, suggested_clusters : dict, and int or None
        J for each K, if it was swept, and the K that the run then supports.
    is_supported : bool
        False if the run does not show that many distinct clusters.
    start_labels, start_costs : (M,) and (K,), or None with a model
        The initial labels of K-means, and each cluster's initial J_i.
    half_sweep, alternatives : dict
        With ``paper_figures``: J(K) on half of the locations, and two other partitions.
    picked : tuple of Point
        The locations nearest to the picked points.
    model : ClusterModel
        To save, and to label other runs with.
    settings : ClusterSettings
        As they were used, which a model may have changed.
    streams, moments, assessment
        The tracers' names and roles, their moments, and the metrics behind the tables.
    geometry, domain : Geometry
        Both are the locations' sizes, positions and mean velocity, as far as they are known.
    maps : tuple of FlatMap
        The clusters on each plane, created on first use; none without positions.
    """

    clusters: tuple[Cluster, ...]
    picked: tuple[Point, ...]
    cost: float
    costs: tuple[float, ...]
    left_out: Array
    n_dead: int
    sum_residual: float
    undersampled_share: float
    streams: Streams
    moments: Moments
    model: ClusterModel
    settings: ClusterSettings
    geometry: Geometry
    assessment: Assessment
    input_diagnostics: tuple[Diagnostic, ...]

    def __repr__(self) -> str:
        ranked = [f"{key} {e:±}" for key, e in self.headline.items() if METRICS[key].is_ranked]
        lines = [
            f"MixingResult: {self.n_clusters} clusters of {self.n_live:,} locations, from "
            f"{len(self.moments.times):,} snapshots of {format_names(self.names, 8)}",
            *self.warnings[:2],
            ", ".join([f"J {self.cost:.4f}", *ranked]),
            f"See .findings ({len(self.findings)}), .tables and plots.figures(result).",
        ]
        return "\n  ".join(lines)

    @property
    def names(self) -> tuple[str, ...]:
        return self.streams.names

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @property
    def n_components(self) -> int:
        return self.model.metric.n_components

    @property
    def n_live(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

    @property
    def domain(self) -> Geometry:
        return self.geometry

    @property
    def headline(self) -> dict[str, Estimate]:
        return self.assessment.headline

    @cached_property
    def maps(self) -> tuple[FlatMap, ...]:
        return tuple(flat.apply_labels(self.labels) for flat in self.geometry.create_maps())

    @property
    def rms(self) -> Array:
        variance = packed.extract_diagonal(self.moments.covariance)  # a copy
        return np.sqrt(np.maximum(variance, 0, out=variance), out=variance)

    @property
    def fuel_moments(self) -> tuple[Array, Array] | None:
        """The ``(M,)`` mean and variance of a fuel that is a fraction."""
        streams, moments = self.streams, self.moments
        if not streams.fuel_is_fraction:
            return None
        return moments.mean[streams.fuel], streams.get_fuel_variance(moments.covariance)

    @property
    def lacks_fuel(self) -> bool:
        """Whether the fuel is 0 everywhere, so that an unmixedness of 0 is meaningless."""
        return "MeanFuel" in self.headline and not self.headline["MeanFuel"].value

    @property
    def unmixedness(self) -> Array | None:
        return compute_unmixedness(*fuel) if (fuel := self.fuel_moments) else None

    @property
    def equivalence_ratio(self) -> Array | None:
        fuel, limit = self.fuel_moments, self.settings.stoichiometric
        return compute_equivalence_ratio(fuel[0], limit) if fuel and limit else None

    @cached_property
    def rich_probability(self) -> Array | None:
        fuel, limit = self.fuel_moments, self.settings.stoichiometric
        return compute_rich_probability(*fuel, limit) if fuel and limit else None

    @property
    def tables(self) -> dict[str, dict[str, Array]]:
        return {name: flatten_columns(table) for name, table in build_tables(self).items() if table}

    @property
    def metric_summary(self) -> dict[str, Any]:
        """The part of `summary` that each design of a comparison has too."""
        summary = {"n_steps": len(self.moments.times), "left_out": self.left_out}
        for key, estimate in self.headline.items():
            name = METRICS[key].summary_key
            summary |= {name: estimate.value, f"{name}_error": estimate.error}
        return summary

    @property
    def summary(self) -> dict[str, Any]:
        names = ["n_clusters", "cost", "n_components", "n_live", "n_dead", "sum_residual"]
        names += ("undersampled_share", "suggested_clusters")
        return {n: getattr(self, n) for n in names} | {"tracers": self.names} | self.metric_summary

    @cached_property
    def run_diagnostics(self) -> tuple[Diagnostic, ...]:
        """The diagnostics of the whole run, without those of single clusters."""
        return tuple(_report_run(self))

    @property
    def brief_diagnostics(self) -> list[Diagnostic]:
        """What was analysed and how far to trust it, for a small display: notices come last."""
        selected = [item for item in self.run_diagnostics if not isinstance(item.code, MetricCode)]
        return sorted(selected, key=lambda item: item.severity is Severity.NOTICE)

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (*self.run_diagnostics, *map(self.get_cluster_diagnostic, range(self.n_clusters)))

    @property
    def findings(self) -> tuple[str, ...]:
        return format_diagnostics(self.diagnostics)

    @property
    def warnings(self) -> tuple[str, ...]:
        return format_diagnostics(self.input_diagnostics, Severity.WARNING)

    @property
    def notices(self) -> tuple[str, ...]:
        return format_diagnostics(self.input_diagnostics, Severity.NOTICE)

    def select_run_diagnostics(self, *severities: Severity) -> list[Diagnostic]:
        """Return those with these ``severities`` that hold whatever the clusters are."""
        of_clusters = MixingCode.NO_STRUCTURE, MixingCode.UNRELIABLE_CLUSTERS
        selected = (item for item in self.run_diagnostics if item.severity in severities)
        return [item for item in selected if item.code not in of_clusters]

    def get_cluster_diagnostic(self, index: int) -> Diagnostic:
        """Return the diagnostic whose subject is the cluster ``index``."""
        cluster, geometry, regions = self.clusters[index], self.geometry, self.assessment.regions
        subject = Subject(SubjectKind.CLUSTER, index)
        title = self.model.format_titles("Cluster")[index]
        if not cluster.size:
            noun = geometry.association.singular
            return ClusterCode.EMPTY.create(subject, title=title, noun=noun)
        is_weighted = geometry.cluster_weights is not None
        return ClusterCode.DESCRIPTION.create(
            subject,
            title=title,
            fraction=cluster.share,
            measure=geometry.measure_name if is_weighted else geometry.association.plural,
            stability=cluster.stability if self.n_clusters > 1 else np.nan,
            behaviour=_report_behaviour(cluster, self.streams),
            extent=self.format_axial_extent(index),
            unmixedness=regions["Unmixedness"][index] if "Unmixedness" in regions else None,
            time_rich=regions["RichShare"][index] if "RichShare" in regions else None,
        )

    def describe_behaviour(self, index: int) -> str:
        """Return the clauses that say what the streams do in the cluster ``index``."""
        return "; ".join(map(str, _report_behaviour(self.clusters[index], self.streams)))

    def format_axial_extent(self, index: int) -> str:
        """Return where most of the cluster ``index`` lies along the flow; empty if unknown."""
        flow, extents = self.assessment.flow, self.assessment.axial_extents
        has_size = self.assessment.regions["Volume"] > 0
        if not flow or extents is None or not has_size[index]:
            return ""
        span = np.ptp(extents[has_size])
        return str(AxisRange(flow.coordinate, extents[index], span)) if span else ""


def _report_run(result: MixingResult) -> Iterator[Diagnostic]:
    streams, noun = result.streams, result.geometry.association.singular
    yield from (item for item in result.input_diagnostics if item.severity is Severity.WARNING)
    if result.lacks_fuel:
        yield MixingCode.NO_FUEL.create(fuel=result.settings.fuel)
    yield MixingCode.OVERVIEW.create(
        size=result.n_live,
        noun=noun,
        count=result.n_clusters,
        names=result.names,
        times=result.moments.times,
        cost=result.cost,
        q=result.n_components,
    )
    yield from (item for item in result.input_diagnostics if item.severity is not Severity.WARNING)
    if result.headline and not result.lacks_fuel:
        yield from _report_metrics(result)
    yield from _report_cluster_count(result)
    # Rounded as printed, so that a comparison merges the designs' equal diagnostics.
    sampling = {"noun": noun, "samples": np.nanmedian(result.effective_samples).round()}
    if (fraction := result.undersampled_share) > 0.05:
        code = MixingCode.RECORD_SHORT if fraction > 0.5 else MixingCode.RECORD_LOCALLY_SHORT
        yield code.create(fraction=np.round(fraction, 2), minimum=MIN_EFFECTIVE_SAMPLES, **sampling)
    elif not result.warnings:
        yield MixingCode.RECORD_SUFFICIENT.create(**sampling)
    if count := result.n_dead:
        total = count + result.n_live
        yield MixingCode.LOCATIONS_EXCLUDED.create(count=count, total=total, noun=noun)
    if streams.are_all_streams and result.sum_residual > _MAX_SUM_RESIDUAL:
        yield MixingCode.SUM_RESIDUAL.create(residual=result.sum_residual)
    if streams.fuel is not None or not streams.are_all_streams:
        yield MixingCode.LEGEND.create()
    for index in streams.inlets[:_MAX_DESCRIBED_STREAMS] if result.n_clusters > 1 else ():
        if result.assessment.streams["MeanFraction"].value[index] > 1e-6:
            yield _report_stream(result, index)


def _report_metrics(result: MixingResult) -> Iterator[Diagnostic]:
    headline, assessment, along = result.headline, result.assessment, result.assessment.along
    yield MetricCode.UNMIXEDNESS.create(
        measure=result.geometry.measure_name,
        is_favre=result.moments.is_favre,
        total=headline["Unmixedness"],
        temporal=headline["TemporalUnmixedness"],
    )
    if rich := headline.get("RichShare"):
        yield MetricCode.RICHNESS.create(ratio=headline["EquivalenceRatio"], rich=rich)
    if (flow := assessment.flow) and flow.is_guessed:
        code = MetricCode.FLOW_ARBITRARY if flow.is_arbitrary else MetricCode.FLOW_GUESSED
        yield code.create(flow=flow)
    if not flow or flow.is_arbitrary:
        return
    stations, curve = along.axial["Position"], along.get_curve("Unmixedness")
    if len(stations) > 1:
        maximum = int(np.nan_to_num(curve.value[:-1]).argmax())
        yield MetricCode.AXIAL_DECAY.create(
            is_by_flux=along.exit_is_by_flux,
            maximum=curve[maximum],
            position=assessment.locate_on_axis(stations[maximum]),
            at_exit=curve[-1],
            exit_position=assessment.locate_on_axis(stations[-1]),
        )
    if "ExitPeakOverMean" in headline and len(bands := along.exit_profile["Position"]) > 1:
        peak, *ties = along.exit_profile["OverMean"].find_largest()
        yield MetricCode.EXIT_PROFILE.create(
            peak=headline["ExitPeakOverMean"],
            local_peak=headline["ExitLocalPeakOverMean"],
            position=AxisRange(along.across, [bands[peak]], np.ptp(bands)),
            tie_count=len(ties),
            band_count=len(bands),
        )


def _report_cluster_count(result: MixingResult) -> Iterator[Diagnostic]:
    supported = result.suggested_clusters
    stability = np.array([cluster.stability for cluster in result.clusters])
    if np.isnan(stability).all():
        yield MixingCode.STABILITY_UNKNOWN.create(knee=supported)
        return
    if supported:
        codes = {1: MixingCode.NO_STRUCTURE, MAX_GRADUAL_CLUSTERS: MixingCode.SUPPORTS_MORE}
        yield codes.get(supported, MixingCode.SUPPORTS).create(count=supported)
    unstable = np.flatnonzero(stability < _MIN_STABILITY).tolist()
    if unstable or not result.is_supported:
        yield MixingCode.UNRELIABLE_CLUSTERS.create(
            count=result.n_clusters, unstable=unstable, is_supported=result.is_supported
        )


def _report_stream(result: MixingResult, index: int) -> Diagnostic:
    metrics, titles = result.assessment.in_regions, result.model.format_titles()
    fractions, explained = metrics["ShareOfStream"][index], metrics.get("ExplainedVariance")
    strongest = metrics["MeanFraction"][index].find_largest()
    largest = fractions.find_largest()[0]
    return MetricCode.STREAM.create(
        name=result.names[index],
        strongest=[titles[k] for k in strongest],
        fraction=fractions[strongest[0]],
        explained=explained and explained[index, strongest[0]],
        largest=None if largest == strongest[0] else (titles[largest], fractions[largest]),
    )


def _report_behaviour(cluster: Cluster, streams: Streams) -> list[Diagnostic]:
    """Return the clauses that say what the cluster's streams do."""
    roles, values, errors = cluster.roles, cluster.fuel_correlation, cluster.fuel_correlation_error
    if streams.fuel is None or values is None or errors is None:
        return [_report_behaviour_without_fuel(roles, streams)]
    fuel = streams.names[streams.fuel]
    if not roles.has_fuel:
        return [ClusterCode.FUEL_ABSENT.create(name="" if streams.inlets else fuel)]
    clauses = []
    if streams.inlets and not roles.carriers:
        code = ClusterCode.CARRIER_DISPUTED if roles.is_disputed else ClusterCode.NO_CARRIER
        clauses.append(code.create())
    for code, indices in (
        (ClusterCode.CARRIERS, roles.carriers),
        (ClusterCode.LEANING, roles.leaning),
        (ClusterCode.RISING, roles.rising[:_MAX_CORRELATED_NAMES]),
        (ClusterCode.FALLING, roles.falling[:_MAX_CORRELATED_NAMES]),
    ):
        if names := streams.get_names(indices):
            correlations = [(values[index], errors[index]) for index in indices]
            clauses.append(code.create(names=names, correlations=correlations, fuel=fuel))
    clauses = clauses or [ClusterCode.UNCORRELATED_FUEL.create(fuel=fuel)]
    if stoichiometric := streams.settings.stoichiometric:
        mean, error = cluster.mean[streams.fuel], cluster.mean_error[streams.fuel]
        code = ClusterCode.RICH if mean > stoichiometric else ClusterCode.LEAN
        code = code if roles.is_off_stoichiometric else ClusterCode.STOICHIOMETRIC
        clauses.append(code.create(fuel=fuel, mean=(mean, error)))
    return clauses


def _report_behaviour_without_fuel(roles: Roles, streams: Streams) -> Diagnostic:
    if roles.correlated_pair:
        first, second, r, error = roles.correlated_pair
        code = ClusterCode.CORRELATED_PAIR if r > 0 else ClusterCode.OPPOSED_PAIR
        return code.create(names=streams.get_names([first, second]), correlations=[(r, error)])
    if not streams.are_all_streams:
        return ClusterCode.NO_PAIR.create()
    code = ClusterCode.MAX_VARIANCE if roles.max_variance else ClusterCode.EQUAL_VARIANCES
    return code.create(names=streams.get_names(roles.max_variance))


def build_tables(result: MixingResult) -> dict[str, dict[str, Any]]:
    """Return the tables in the order of the ports. One that the input cannot give is empty."""
    assessment, k, p = result.assessment, result.n_clusters, len(result.names)
    by_stream = add_error_columns(assessment.in_regions)
    return {
        "clusters": _build_cluster_table(result) | add_error_columns(assessment.regions),
        "convergence": _build_convergence_table(result),
        "headline": add_error_columns({key: e[None] for key, e in result.headline.items()}),
        "streams": {
            "Stream": np.repeat(result.names, k),
            "Cluster": np.tile(np.arange(k, dtype=np.int32), p),
            **{name: values.ravel() for name, values in by_stream.items()},
        },
        "axial": add_error_columns(assessment.along.axial),
        "exit_profile": add_error_columns(assessment.along.exit_profile),
    }


def _build_cluster_table(result: MixingResult) -> dict[str, Any]:
    def collect(attribute: str) -> list[Any]:
        return [getattr(cluster, attribute) for cluster in result.clusters]

    def split_by_tracer(prefix: str, attribute: str) -> dict[str, Array]:
        return create_named_columns(prefix, result.names, np.transpose(collect(attribute)))

    columns: dict[str, Any] = {"Cluster": np.arange(result.n_clusters, dtype=np.int32)}
    columns |= {"Size": collect("size"), "Share": collect("share"), "J_i": collect("cost")}
    columns["Stability"] = collect("stability")
    if result.fuel_correlation is not None:
        for role, attribute in (("FuelCarrier", "carrier"), ("LeaningStream", "leaning")):
            columns[role] = collect(attribute)
            columns[f"{role}Name"] = [(*result.names, "")[index] for index in columns[role]]
        columns["FuelCarriers"] = list(map(", ".join, collect("carriers")))
        columns["LeaningStreams"] = list(map(", ".join, collect("leaning_streams")))
        columns |= split_by_tracer("FuelCorrelation_", "fuel_correlation")
        columns |= split_by_tracer("FuelCorrelationError_", "fuel_correlation_error")
    columns |= split_by_tracer("Mean_", "mean") | split_by_tracer("MeanError_", "mean_error")
    biplots, medians = collect("biplot"), collect("median")
    columns["BiplotVariance"] = [biplot.explained[:2] for biplot in biplots]
    arrows = np.stack([biplot.arrows for biplot in biplots], axis=1)
    columns |= create_named_columns("BiplotLoading_", biplots[0].names, arrows)
    columns["MedianPoint"] = [point.location if point else -1 for point in medians]
    columns["MedianPosition"] = [point.position if point else (np.nan,) * 3 for point in medians]
    return columns | {"Name": collect("name")}


def _build_convergence_table(result: MixingResult) -> dict[str, Array]:
    """Return the cost curves as columns, the shorter ones padded with NaN."""
    curves: dict[str, Any] = {"J": result.costs, "SearchJ": result.search_costs}
    if result.sweep:
        curves |= {"K": list(result.sweep), "J(K)": list(result.sweep.values())}
    if result.half_sweep:
        curves["HalfSampleJ(K)"] = list(result.half_sweep.values())
    length = max(map(len, curves.values()))
    padded = {name: np.r_[c, np.full(length - len(c), np.nan)] for name, c in curves.items()}
    return {"Iteration": np.arange(length, dtype=np.int32), **padded}


def create_named_columns(prefix: str, names: tuple[str, ...], rows: Array) -> dict[str, Array]:
    return {prefix + name: row for name, row in zip(names, rows, strict=True)}
