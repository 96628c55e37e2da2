"""The mixing analysis: from screened moments, or from NumPy arrays, to a `MixingResult`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..diagnostics import collect_diagnostics, emit_diagnostics
from ..errors import InputError, format_names
from ..parallel import SERIAL, Communicator
from ..parameters import accept_settings
from ..summary.mixing_diagnostics import MixingCode
from .array_source import load_arrays
from .biplot import PointFactory, Streams, Variables, classify_variables, resolve_groups
from .description import ClusterDescriber
from .geometry import Geometry
from .metrics import MetricCalculator
from .model_selection import ClusterFitter
from .moments import Moments
from .result import MIN_EFFECTIVE_SAMPLES, MixingResult
from .screening import ScreenedMoments
from .settings import (
    DEFAULT_SWEEP,
    MAX_TRACERS,
    REMAINDER,
    SUITABLE,
    ClusterSettings,
    parse_assignments,
    resolve_auto_clusters,
)
from .similarity import ClusterModel, LocationModels
from .uncertainty import MassIntegrator, estimate_run_sample_size


@accept_settings(ClusterSettings)
def cluster_mixing(
    values: ArrayLike | Mapping[Any, Any] | Moments,
    *,
    names: Sequence[str] | None = None,
    times: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    density: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    velocity: ArrayLike | None = None,
    initial_labels: ArrayLike | None = None,
    model: ClusterModel | None = None,
    keep_all: bool = False,
    **settings: Any,
) -> MixingResult:
    """Find the locations at which the tracers mix alike.

    Parameters
    ----------
    values : (snapshots, locations, tracers), a mapping, or Moments
        The tracers, usually mass fractions from 0 to 1. A mapping, such as an xarray Dataset, has
        an array ``(snapshots, locations)`` for each name. Named dimensions may be in any order, and
        several spatial ones count as one. Their coordinates give names, times and positions.
    names : sequence of str, optional
        One per tracer; ``Y0``, ``Y1``, ... by default. Of a mapping, those to use.
    times : (snapshots,), optional
        In any unit. Needed only if the snapshots are unevenly spaced.
    weights : (locations,), optional
        Such as cell sizes, in any unit. Every location counts once by default.
    density : (snapshots, locations), optional
        For Favre moments. Like the next two and the weights, it may be a name in the mapping.
    positions : (locations, 3), optional
        For the regions' extents, the metrics along the flow, and the maps.
    velocity : (snapshots, locations, 3), or its mean, optional
        For the flow's direction and the mass flux.
    initial_labels : (locations,), optional
        To start K-means from; negative where unknown.
    model : ClusterModel, optional
        Another run's ``result.model``, to label this run with its clusters.
    keep_all : bool
        Exclude neither a start-up transient nor invalid snapshots.

    Returns
    -------
    MixingResult
        A label per location, each cluster's biplot, and the findings in words.

    Examples
    --------
    >>> from turboregimes.algorithms import demo_combustor
    >>> demo = demo_combustor(n_points=600, n_steps=100)
    >>> result = cluster_mixing(demo.values(), names=demo.names, fuel="xi", n_clusters=6)
    >>> result.labels.shape == demo.regions.shape
    True
    """
    validated = ClusterSettings.from_options(resolve_auto_clusters(settings))
    loaded = load_arrays(
        values,
        names=names,
        times=times,
        weights=weights,
        density=density,
        positions=positions,
        velocity=velocity,
        initial_labels=initial_labels,
        fuel=validated.fuel,
        keep_all=keep_all,
    )
    return cluster_moments(
        loaded.screened,
        validated,
        loaded.geometry,
        initial_labels=loaded.initial_labels,
        model=model,
        read_histories=loaded.read_histories,
    )


def cluster_moments(
    screened: ScreenedMoments,
    settings: ClusterSettings,
    geometry: Geometry,
    ranks: Communicator = SERIAL,
    on_progress: Callable[[], None] = lambda: None,
    *,
    initial_labels: Array | None = None,
    model: ClusterModel | None = None,
    picked_positions: ArrayLike = (),
    read_histories: Callable[[list[int]], Array] | None = None,
    on_location_models: Callable[[LocationModels], None] = lambda locations: None,
) -> MixingResult:
    """Cluster this rank's locations together with those of the other ``ranks``.

    ``on_progress`` is called on every rank alike, and may raise to abort. ``picked_positions`` are
    ``(n, 3)``. ``read_histories`` returns ``(tracers and any density, locations, snapshots)``.
    ``on_location_models`` receives the local PCA models, which are too large for the result.
    """
    moments = derive_streams(screened.moments, settings, ranks)
    geometry = geometry.resolve_velocity(moments)
    region_names = parse_assignments(settings.region_names, "3=recirculation")
    variables = classify_variables(moments, geometry.counts, settings.variables, ranks)
    with collect_diagnostics() as diagnostics:
        emit_diagnostics([*screened.diagnostics, *geometry.diagnostics])
        settings = _resolve_settings(settings, moments.names, variables, model)
        if model and initial_labels is not None:
            MixingCode.INITIAL_LABELS_IGNORED.emit()
    fuel = moments.names.index(settings.fuel) if settings.fuel else None
    streams = Streams(moments.names, fuel, settings, variables)

    weights = geometry.compute_fit_weights()
    fitter = ClusterFitter(moments, weights, settings, ranks, on_progress, geometry.cluster_weights)
    if model:
        partition = fitter.apply_centres(model.reorder_centres(moments.names))
    else:
        partition = fitter.fit_partition(initial_labels)
    stability, is_supported = fitter.validate_partition(partition)
    record = fitter.record_fit(partition, is_supported)
    saved_names = model.region_names if model else ()
    model = ClusterModel(moments.names, fitter.metric, partition.assigned_by, saved_names)
    model = model.rename_regions(region_names)

    points = PointFactory(moments, streams, geometry, screened.moments.names, read_histories, ranks)
    describer = ClusterDescriber(fitter, partition, points)
    medians, picked = describer.create_points(np.reshape(picked_positions, (-1, 3)))
    clusters = describer.describe_clusters(stability, model.region_names, medians)
    arrays = describer.create_location_arrays()
    (local_sample_size,) = describer.average_effective_samples(np.zeros_like(partition.labels), 1)
    dead_count, sum_residual, undersampled_fraction = _measure_input_quality(
        fitter.locations, geometry.counts, arrays.effective_samples, ranks
    )
    on_location_models(fitter.locations)
    del fitter, describer  # On a large mesh the metrics need their memory.

    sample_size = estimate_run_sample_size(moments, local_sample_size, fuel, ranks)
    calculator = MetricCalculator(MassIntegrator(moments, geometry, sample_size, ranks), streams)
    cost = sum(cluster.share * cluster.cost for cluster in clusters if cluster.share)
    return MixingResult(
        **vars(arrays),
        **vars(record),
        clusters=clusters,
        picked=picked,
        cost=cost,
        costs=partition.costs or (cost,),
        left_out=screened.left_out,
        n_dead=dead_count,
        sum_residual=sum_residual,
        undersampled_share=undersampled_fraction,
        streams=streams,
        moments=moments,
        model=model,
        settings=replace(settings, n_clusters=len(clusters)),
        geometry=geometry,
        assessment=calculator.compute_assessment(arrays.labels, len(clusters)),
        input_diagnostics=tuple(diagnostics),
    )


def derive_streams(moments: Moments, settings: ClusterSettings, ranks: Communicator) -> Moments:
    """Return the moments with the groups summed, and with the remainder if that is the fuel."""
    if settings.groups:
        moments = moments.aggregate_tracers(resolve_groups(moments.names, settings.groups))
    if len(moments.times) < 2:
        raise InputError("There is only one time step. Mixing needs a time series of the tracers.")
    if settings.fuel == REMAINDER and REMAINDER not in moments.names:
        moments = moments.append_remainder(REMAINDER)
        _validate_remainder(moments.mean[len(moments.names) - 1], ranks)
    if len(moments.names) < 2:
        raise InputError(
            f"Mixing needs 2 to {MAX_TRACERS} tracers, got 1. The fuel {REMAINDER!r} would make "
            "a second."
        )
    if settings.fuel and settings.fuel not in moments.names:
        names = format_names(moments.names)
        raise InputError(f"The fuel {settings.fuel!r} is not among the tracers {names}.")
    return moments


def _validate_remainder(mean: Array, ranks: Communicator) -> None:
    mean = mean[np.isfinite(mean)]
    counts = [len(mean), np.count_nonzero(mean < -0.5), np.count_nonzero(np.abs(mean) > 1e-5)]
    total, negative, nonzero = ranks.sum(np.array(counts))
    if negative > total / 2:
        raise InputError(
            "The remainder is negative: the tracers must be fractions of 1, not of 100."
        )
    if total and not nonzero:
        raise InputError(
            "There is no remainder, as the tracers sum to 1. Choose the fuel among them."
        )


def resolve_scaling(settings: ClusterSettings, variables: Variables) -> ClusterSettings:
    """Infer the scaling unless it is set, and report variables that have different units."""
    suitable = "pareto" if variables.has_common_unit else "auto"
    scaling = suitable if settings.scaling == SUITABLE else settings.scaling
    if not variables.has_common_unit:
        code = MixingCode.UNITS_SCALED if scaling == "auto" else MixingCode.UNITS_UNSCALED
        code.emit(scaling=scaling)
    return replace(settings, scaling=scaling)


def apply_model(settings: ClusterSettings, model: ClusterModel) -> ClusterSettings:
    """Override the settings that ``model`` fixes, and reset those that only a search uses."""
    search_keys = ["auto_clusters", "sweep", "seed", "max_iterations", "paper_figures"]
    search_keys += ["variance_share", "location_share"]
    if settings.scaling == SUITABLE:
        settings = replace(settings, scaling=model.metric.scaling)
    fixed = vars(model.metric) | {"n_clusters": len(model.centres)}
    settings, overrides = settings.override(fixed, ignored=search_keys)
    emit_diagnostics(overrides)
    return settings


def _resolve_settings(
    settings: ClusterSettings,
    names: Sequence[str],
    variables: Variables,
    model: ClusterModel | None,
) -> ClusterSettings:
    """Apply what the variables and the model determine, and report it."""
    if settings.variables == "auto" and not variables.is_stream.all():
        MixingCode.NOT_STREAMS.emit(names=list(compress(names, ~variables.is_stream)))
    settings = apply_model(settings, model) if model else resolve_scaling(settings, variables)
    if not settings.fuel and (settings.stoichiometric or settings.rich_above):
        MixingCode.FUEL_SETTINGS_IGNORED.emit()
    if settings.fuel and variables.has_non_unit_sum:
        MixingCode.NOT_FRACTIONS.emit()
        settings = replace(settings, stoichiometric=0)
    needs_sweep = settings.paper_figures and not settings.sweep
    return replace(settings, sweep=DEFAULT_SWEEP) if needs_sweep else settings


def _measure_input_quality(
    locations: LocationModels, counts: Array, effective_samples: Array, ranks: Communicator
) -> tuple[int, float, float]:
    """Return the number of excluded locations, the sum residual and the undersampled fraction."""
    live_counts = counts[locations.index]
    live_count = ranks.sum(live_counts.sum())
    dead_count = ranks.sum(counts[counts > 0].sum()) - live_count
    residual = ranks.sum((live_counts * np.abs(locations.mean.sum(0) - 1)).sum())
    undersampled_count = ranks.sum(counts[effective_samples < MIN_EFFECTIVE_SAMPLES].sum())
    return round(dead_count), float(residual / live_count), float(undersampled_count / live_count)
