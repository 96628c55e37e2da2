"""The comparison of designs: shared clusters, novelty against the baseline, and the ranking."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from ..arrays import Array, compute_student_quantile, hash_rows, round_to_single_precision
from ..diagnostics import Severity, collect_diagnostics
from ..errors import InputError, format_names
from ..parallel import SERIAL, Communicator
from ..parameters import accept_settings
from ..summary.mixing_diagnostics import ComparisonCode, MixingCode
from . import differences, kmeans
from .analysis import apply_model, cluster_moments, derive_streams, resolve_scaling
from .array_source import load_arrays
from .batches import Batches, sample_by_index
from .biplot import classify_variables, parse_groups
from .comparison_result import Comparison, Design
from .differences import Counterparts, SamplingNoise
from .geometry import Geometry, compute_central_ranges
from .metrics import compute_unmixedness
from .model_selection import ClusterFitter
from .moments import Moments, concatenate_locations, select_locations
from .result import MixingResult
from .screening import ScreenedMoments
from .settings import REMAINDER, ClusterSettings, resolve_auto_clusters
from .similarity import ClusterModel, LocationModels, fit_location_models
from .uncertainty import MESH_PART_COUNT, Estimate, compute_jackknife

Run = tuple[ScreenedMoments, Geometry]

_POOLED_BATCH_COUNT = 4
_RELABELLED_LOCATIONS, _MAX_RELABELLED_BATCHES = 600, 8  # for the error of a cluster's fraction
_NOVELTY_QUANTILE = 0.99  # of the baseline's dissimilarities; above it a location is unusual
_MIN_NOVELTY_EXCESS = 0.05  # of dissimilarity
_NOVELTY_BIN_COUNT = 1000
_NOVELTY_CENTRE_COUNT = 16  # the default K
_MIN_LOCATIONS_PER_CENTRE = 10  # With fewer, a centre would fit its locations' noise.
_MAX_BASELINE_RATIO = 0.1  # A cluster is new if the baseline has less than this of the variant's.
_MIN_NEW_FRACTION = 0.02  # of the domain; half as much of the baseline is unusual by definition
_LOCAL_SIGNIFICANCE = 0.001


@accept_settings(ClusterSettings)
def compare_designs(
    designs: Mapping[str, Any],
    *,
    names: Sequence[str] | None = None,
    times: Any = None,
    weights: Any = None,
    density: Any = None,
    positions: Any = None,
    velocity: Any = None,
    model: ClusterModel | None = None,
    keep_all: bool = False,
    **settings: Any,
) -> Comparison:
    """Rank designs by their unmixedness, and report what each changes from the first.

    Parameters
    ----------
    designs : mapping
        From each design's name to whatever `cluster_mixing` takes as its values, or to a result of
        it, which brings its own mesh. The first is the baseline.
    names, times, weights, density, positions, velocity : optional
        As in `cluster_mixing`: one for all designs, or a dictionary by the designs' names.
    model : ClusterModel, optional
        Clusters to use, instead of fitting shared ones.
    keep_all : bool
        Exclude neither a start-up transient nor invalid snapshots.

    Returns
    -------
    Comparison
        Each design's metrics, its differences from the baseline, and the findings in words.
    """
    validated = ClusterSettings.from_options(resolve_auto_clusters(settings))
    if not isinstance(designs, Mapping):
        raise InputError(
            "designs must be a dictionary by their names, the baseline first, got "
            f"{type(designs).__name__}."
        )
    validate_comparison(len(designs), validated)
    arrays = {"names": names, "times": times, "weights": weights, "density": density}
    arrays |= {"positions": positions, "velocity": velocity}
    runs = {}
    for name, values in designs.items():
        if isinstance(values, MixingResult):
            warnings = tuple(values.select_run_diagnostics(Severity.WARNING))
            sizes = values.geometry.sizes
            geometry = replace(
                values.geometry, counts=np.ones(len(sizes)), cluster_weights=sizes, diagnostics=()
            )
            runs[str(name)] = ScreenedMoments(values.moments, values.left_out, warnings), geometry
            continue
        options: Any = {key: a.get(name) if isinstance(a, dict) else a for key, a in arrays.items()}
        with prefix_errors(name):
            loaded = load_arrays(values, **options, fuel=validated.fuel, keep_all=keep_all)
        runs[str(name)] = loaded.screened, loaded.geometry
    return compare_moments(runs, validated, model)


def validate_comparison(design_count: int, settings: ClusterSettings) -> None:
    """Reject a comparison that cannot succeed, before any input is read."""
    if design_count < 2:
        raise InputError(f"A comparison needs a baseline and a variant, got {design_count} design.")
    if not settings.fuel:
        raise InputError("Choose the fuel: designs are ranked by its unmixedness.")
    parse_groups(settings.groups)


@contextmanager
def prefix_errors(name: str) -> Iterator[None]:
    """Re-raise an `InputError` with the design's ``name`` in front, keeping its type."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error


def compare_moments(
    runs: Mapping[str, Run],
    settings: ClusterSettings,
    model: ClusterModel | None = None,
    ranks: Communicator = SERIAL,
    on_progress: Callable[[], None] = lambda: None,
) -> Comparison:
    """Compare each run with the first. The arguments are those of `cluster_moments`."""
    with collect_diagnostics() as diagnostics:
        runs, matches = _align_geometries(_align_tracers(runs, settings), ranks)
        if model is None:
            if settings.sweep or settings.paper_figures:
                ComparisonCode.SWEEP_IGNORED.emit()
            model = _fit_shared_model(runs, settings, ranks, on_progress)
            with collect_diagnostics():  # Discard the overrides, since the user gave no model.
                settings = apply_model(settings, model)

    results: dict[str, MixingResult] = {}
    novelty, flow = {}, None
    for name, (screened, geometry) in runs.items():
        on_progress()
        run = screened, replace(geometry, flow=flow)
        with prefix_errors(name):
            result, locations = _cluster_design(run, settings, model, ranks)
        if not results:  # The variants are measured along the baseline's axes.
            flow, profile = result.assessment.flow, result.assessment.along.across
            settings = replace(settings, profile=profile or settings.profile)
            baseline = _Baseline(result, locations, ranks, on_progress)
        else:
            novelty[name] = baseline.compute_novelty(locations, len(result.labels))
        results[name] = result
        del locations  # The next design needs their memory.

    ranking = _rank_designs(results, matches)
    first, *variants = results
    designs = [Design(first, results[first], ranking[first], baseline.fractions)]
    for name in variants:
        arguments = results[name], ranking[name], novelty[name], matches[name]
        designs.append(baseline.compare_variant(name, *arguments))
    return Comparison(tuple(designs), results[first].model, tuple(diagnostics))


def _cluster_design(
    run: Run, settings: ClusterSettings, model: ClusterModel, ranks: Communicator
) -> tuple[MixingResult, LocationModels]:
    screened, geometry = run
    models: list[LocationModels] = []
    result = cluster_moments(
        screened, settings, geometry, ranks, model=model, on_location_models=models.append
    )
    if not result.headline:
        raise InputError(f"The fuel {settings.fuel!r} must be a fraction from 0 to 1.")
    if result.lacks_fuel:  # It would rank as perfectly mixed.
        raise InputError(str(MixingCode.NO_FUEL.create(fuel=settings.fuel)))
    return result, models[0]


def _align_tracers(runs: Mapping[str, Run], settings: ClusterSettings) -> dict[str, Run]:
    """Give every run all runs' tracers. One that a design lacks is 0 there."""
    all_moments = {design: screened.moments for design, (screened, _) in runs.items()}
    names = tuple(dict.fromkeys(name for moments in all_moments.values() for name in moments.names))
    first, baseline = next(iter(all_moments.items()))
    fuels = parse_groups(settings.groups).get(settings.fuel, [settings.fuel])
    aligned = dict(runs)
    for design, moments in all_moments.items():
        if settings.fuel != REMAINDER and not set(fuels) & set(moments.names):
            raise InputError(
                f"{design}: The fuel {settings.fuel!r} is not among the tracers "
                f"{format_names(moments.names)}."
            )
        if moments.is_favre != baseline.is_favre:
            raise InputError(
                f"Only one of {first} and {design} has Favre moments. "
                "Give both a density, or neither."
            )
        if extra := [name for name in moments.names if name not in baseline.names]:
            ComparisonCode.EXTRA_TRACERS.emit(design=design, names=extra, baseline=first)
        if missing := [name for name in baseline.names if name not in moments.names]:
            ComparisonCode.MISSING_TRACERS.emit(design=design, names=missing)
        if moments.names != names:
            screened, geometry = runs[design]
            members = {name: [name] if name in moments.names else [] for name in names}
            padded = replace(screened, moments=moments.aggregate_tracers(members))
            aligned[design] = padded, geometry
    return aligned


def _align_geometries(
    runs: dict[str, Run], ranks: Communicator
) -> tuple[dict[str, Run], dict[str, Counterparts]]:
    """Drop the positions and velocities that not all runs have, and match each to the first."""
    geometries = {name: run[1].resolve_velocity(run[0].moments) for name, run in runs.items()}
    no_velocity = [name for name, geometry in geometries.items() if geometry.velocity is None]
    if 0 < len(no_velocity) < len(runs):
        ComparisonCode.VELOCITY_MISSING.emit(names=no_velocity)
    if len({geometry.measure for geometry in geometries.values()}) > 1:
        measures = {name: geometry.measure_name for name, geometry in geometries.items()}
        ComparisonCode.MEASURES_DIFFER.emit(measures=measures)
    baseline = next(iter(geometries.values()))
    matches = {n: differences.find_counterparts(baseline, g, ranks) for n, g in geometries.items()}
    is_same_mesh = all(match.is_same_mesh for match in matches.values())
    has_positions = all(geometry.positions is not None for geometry in geometries.values())
    aligned = {}
    for name, (screened, geometry) in runs.items():
        mean = screened.moments.mean[0]
        geometry = replace(
            geometry,
            mesh_parts=None if is_same_mesh else differences.assign_mesh_parts(geometry, mean),
            positions=geometry.positions if has_positions else None,
            ignores_velocity=bool(no_velocity),
        )
        aligned[name] = screened, geometry
    return aligned, matches


def _fit_shared_model(
    runs: Mapping[str, Run],
    settings: ClusterSettings,
    ranks: Communicator,
    on_progress: Callable[[], None],
) -> ClusterModel:
    """Fit clusters to the designs' sampled locations, giving each design the same weight."""
    samples, design_weights = [], []
    for screened, geometry in runs.values():
        moments, columns = screened.moments, screened.moments.batches.locations
        if not len(moments.batches):
            columns = sample_by_index(moments.n_locations, len(moments.names))
        sample = select_locations(replace(moments, segments=()), columns, True)
        samples.append(derive_streams(sample, settings, ranks))
        weights = np.maximum(geometry.compute_fit_weights()[columns], 0)
        design_weights.append(weights / (ranks.sum(weights.sum()) or 1))
    pooled, weights = _concatenate_moments(samples), np.concatenate(design_weights)
    variables = classify_variables(pooled, weights, settings.variables, ranks)
    settings = replace(resolve_scaling(settings, variables), sweep=())
    fitter = ClusterFitter(pooled, weights, settings, ranks, on_progress)
    return ClusterModel(pooled.names, fitter.metric, fitter.fit_partition().assigned_by)


def _concatenate_moments(samples: list[Moments]) -> Moments:
    """Concatenate the tracers of all locations, treating each run's quarters as simultaneous."""
    p, count = len(samples[0].names), _POOLED_BATCH_COUNT
    quarters = [m.batches.regroup(count) for m in samples if len(m.batches) >= count]
    batches = Batches.create_empty(p)
    if list(map(len, quarters)) == [count] * len(samples):
        batches = Batches.concatenate_locations(quarters)
        batches = replace(batches, locations=np.arange(len(batches.locations)))
    fields = concatenate_locations(
        [replace(m, mean=m.mean[:p], head=m.head[:, :p], tail=m.tail[:, :p]) for m in samples]
    )
    coarsest = min((m.head.dtype for m in samples), key=lambda dtype: dtype.itemsize)
    fields["head"] = fields["head"].astype(coarsest)  # Its precision defines round-off.
    return replace(samples[0], **fields, averaged=(), is_favre=False, batches=batches)


def _sample_batches(result: MixingResult, ranks: Communicator) -> Batches | None:
    """Return as many batches as the metrics use, at a few valid locations, or None."""
    count, batches = len(result.headline["Unmixedness"].time_deviations), result.moments.batches
    columns = batches.locations
    is_valid = (result.labels[columns] >= 0) & (result.geometry.sizes[columns] > 0)
    if not count or not (total := ranks.sum(is_valid.sum())):
        return None
    keys = hash_rows(round_to_single_precision(np.nan_to_num(result.moments.mean[0, columns])))
    selected = np.flatnonzero(is_valid & (keys / 2.0**64 < _RELABELLED_LOCATIONS / total))
    return batches.select_locations(selected).regroup(min(count, _MAX_RELABELLED_BATCHES))


def _fit_batches(result: MixingResult, batches: Batches, ranks: Communicator) -> LocationModels:
    """Fit a local PCA model to each location of each batch, in batch-major order."""
    mean, covariance = (a.reshape(len(a), -1) for a in (batches.mean, batches.covariance))
    moments = replace(result.moments, mean=mean, covariance=covariance.astype(float))
    weights = np.tile(result.geometry.sizes[batches.locations], len(batches))
    return fit_location_models(moments, weights, result.settings, ranks)[0]


@np.errstate(all="ignore")
def _estimate_cluster_fractions(result: MixingResult, ranks: Communicator) -> Estimate:
    """Estimate each cluster's fraction of the domain, relabelling a sample without each batch."""
    k, sizes, parts = result.n_clusters, result.geometry.sizes, result.geometry.mesh_parts

    def sum_weights(labels: Array, weights: Array, columns: Array | int, width: int) -> Array:
        sums = ranks.sum_by_group((labels + 1) * width + columns, weights, (k + 1) * width)
        return sums.reshape(k + 1, width)[1:]

    by_part = sum_weights(result.labels, sizes, 0 if parts is None else parts, MESH_PART_COUNT)
    totals = by_part.sum(1, keepdims=True)
    replicates, time_fractions = [totals / totals.sum()], np.empty(0)
    if batches := _sample_batches(result, ranks):
        time_fractions = batches.weights / batches.weights.sum()
        locations = _fit_batches(result, batches.compute_jackknife_replicates(), ranks)
        labels = kmeans.find_nearest_centres(locations, result.model.centres, result.model.metric)
        replicate = locations.index // max(len(batches.locations), 1)
        sampled = sum_weights(labels, locations.weights, replicate, 1 + len(batches))
        sampled /= sampled.sum(0)
        replicates.append(replicates[0] + sampled[:, 1:] - sampled[:, :1])
    if parts is not None:
        replicates.append((totals - by_part) / (totals - by_part).sum(0))
    return compute_jackknife(np.hstack(replicates), time_fractions)


class _Baseline:
    """The reference against which each variant's changes and novelty are measured.

    Novelty uses its own centres, since a few shared clusters fit so loosely that nothing is novel.
    """

    def __init__(
        self,
        baseline: MixingResult,
        locations: LocationModels,
        ranks: Communicator,
        on_progress: Callable[[], None],
    ) -> None:
        self._result, self._metric, self._ranks = baseline, baseline.model.metric, ranks
        self.fractions = _estimate_cluster_fractions(baseline, ranks)
        sample = kmeans.select_search_sample(locations, 1, ranks)
        count = min(_NOVELTY_CENTRE_COUNT, len(sample) // _MIN_LOCATIONS_PER_CENTRE)
        count = min(max(baseline.n_clusters, count), len(sample))
        search = kmeans.CentreSearch(sample, self._metric, 0, on_progress)
        self._centres = search.find_best(count, round_count=1).centres
        novelty = self.compute_novelty(locations, len(baseline.labels))
        self._usual_novelty = self._compute_quantile(locations, novelty)
        self._excess = _MIN_NOVELTY_EXCESS + self._estimate_noise(baseline)
        self._novelty, *self._statistics = (
            np.concatenate(ranks.gather(values))
            for values in (novelty, *_compute_local_statistics(baseline))
        )

    def compare_variant(
        self, name: str, variant: MixingResult, rank: int, novelty: Array, match: Counterparts
    ) -> Design:
        fractions = _estimate_cluster_fractions(variant, self._ranks)
        noise = SamplingNoise(self._result, variant, match.is_same_mesh)
        tests = tuple(differences.compute_differences(noise, self.fractions, fractions))
        limit = np.fmax(match.map_values(self._novelty), self._usual_novelty)
        is_new = novelty > limit + self._excess + self._estimate_noise(variant)
        for test in tests:
            is_absent = test.baseline.value < _MAX_BASELINE_RATIO * test.variant.value
            if test.figure == "RegionShare" and test.differs and is_absent:
                is_new |= variant.labels == int(test.of)
        fraction, span = self._measure_region(variant, is_new)
        arrays = _compute_local_changes(map(match.map_values, self._statistics), variant)
        arrays |= {"Novelty": novelty, "IsNew": (is_new & (fraction > 0)).astype(np.int32)}
        return Design(
            name, variant, rank, fractions, tests, match.is_same_mesh, arrays, fraction, span
        )

    def compute_novelty(self, locations: LocationModels, location_count: int) -> Array:
        """Return each location's dissimilarity from the nearest centre; NaN if it is invalid."""
        arguments = locations, self._centres, self._metric
        labels = kmeans.find_nearest_centres(*arguments)
        novelty, _ = kmeans.compute_dissimilarity_and_margin(*arguments, labels)
        return locations.expand(novelty, location_count)

    def _measure_region(self, result: MixingResult, mask: Array) -> tuple[float, tuple[float, ...]]:
        """Return the fraction of the domain in ``mask``, 0 if negligible, and its axial range."""
        sizes, positions = result.geometry.sizes, result.geometry.positions
        size, total = self._ranks.sum(
            np.array([sizes[mask].sum(), sizes[result.labels >= 0].sum()])
        )
        if size < _MIN_NEW_FRACTION * total:
            return 0.0, ()
        span = ()
        if positions is not None and (flow := result.assessment.flow):
            coordinate = positions[:, flow.axis]
            (span,) = compute_central_ranges(coordinate, sizes, mask - 1, 1, self._ranks)
        return float(size / total), tuple(span)

    def _compute_quantile(self, locations: LocationModels, novelty: Array) -> float:
        bins = (novelty[locations.index] * _NOVELTY_BIN_COUNT).astype(int)
        sums = self._ranks.sum_by_group(bins, locations.weights, _NOVELTY_BIN_COUNT + 1).cumsum()
        return np.count_nonzero(sums < _NOVELTY_QUANTILE * sums[-1]) / _NOVELTY_BIN_COUNT

    def _estimate_noise(self, result: MixingResult) -> float:
        """Bound the novelty due to a run's finite length by how much worse its halves fit."""
        if not (batches := _sample_batches(result, self._ranks)):
            return 0
        fits = (_fit_batches(result, batches.regroup(count), self._ranks) for count in (1, 2))
        size = 2 * len(batches.locations)
        whole, halves = (self._compute_quantile(m, self.compute_novelty(m, size)) for m in fits)
        return max(halves - whole, 0)


def _rank_designs(
    results: dict[str, MixingResult], matches: dict[str, Counterparts]
) -> dict[str, int]:
    """Return for each design 1 plus the number of designs that are significantly better."""
    ranking = dict.fromkeys(results, 1)
    for name, other in permutations(results, 2):
        is_same_mesh = matches[name].is_same_mesh and matches[other].is_same_mesh
        noise = SamplingNoise(results[name], results[other], is_same_mesh)
        first, second = (results[n].headline[differences.RANKING_METRIC] for n in (name, other))
        threshold = noise.compute_threshold(first, second, differences.FAMILY_SIGNIFICANCE)
        tolerance = differences.RANKING_TOLERANCE * first.value
        ranking[name] += bool(first.value - second.value > np.maximum(threshold, tolerance))
    return ranking


def _compute_local_statistics(result: MixingResult) -> tuple[Array, ...]:
    """Return the fuel's ``(M,)`` mean, its squared error, degrees of freedom and unmixedness."""
    assert result.fuel_moments
    mean, variance = result.fuel_moments
    degrees = np.maximum(result.moments.compute_effective_samples() - 1, 1)
    return mean, variance / degrees, degrees, compute_unmixedness(mean, variance)


def _compute_local_changes(baseline: Iterable[Array], variant: MixingResult) -> dict[str, Array]:
    """Return the ``(M,)`` changes from the ``baseline``'s local statistics."""
    pairs = zip(baseline, _compute_local_statistics(variant), strict=True)
    means, variances, degrees, unmixedness = pairs
    # The quantile is slow to compute, so it is tabulated for 1 to 100 degrees of freedom.
    index = np.clip(np.nan_to_num(np.minimum(*degrees), nan=1), 1, 100).astype(int) - 1
    quantile = compute_student_quantile(np.arange(1, 101), _LOCAL_SIGNIFICANCE)[index]
    change = means[1] - means[0]
    return {
        "MeanFuelChange": change.astype(np.float32),
        "MeanFuelDiffers": (np.abs(change) > quantile * np.sqrt(sum(variances))).astype(np.int32),
        "UnmixednessChange": (unmixedness[1] - unmixedness[0]).astype(np.float32),
    }
