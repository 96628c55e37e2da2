"""PCA models of locations and of clusters, their similarity (Eq. 8-12), and the model file.

There are P tracers, Q principal components and K clusters. Covariances are `packed`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..archive import load_archive, save_archive
from ..arrays import Array, hash_rows, round_to_single_precision, split_range, split_range_evenly
from ..errors import InputError
from ..files import FilePath
from ..parallel import Communicator, map_threaded, multiply_single_threaded
from . import packed
from .moments import Moments
from .settings import MAX_CLUSTERS, ClusterSettings

CACHE_BLOCK_VALUES = 1 << 16  # array elements per block, so that a block stays in the CPU cache
_SCALING_EXPONENTS = {"none": 0.0, "pareto": -0.25, "auto": -0.5}  # applied to the variance
_MIN_EIGENVALUE_RATIO = 1e-3  # to the largest; regularises the Mahalanobis distance of Eq. 10
_MAX_KEY_SHIFT = 24  # Cells over 2 ** 24 times smaller than the largest are sampled equally.
_FILE_KIND = "cluster model"
_FILE_VERSION = 1


@dataclass(frozen=True)
class Metric:
    """The settings that define similarity."""

    scaling: str
    n_components: int
    alpha: float
    sigma: float


@dataclass(frozen=True)
class LocationModels:
    """The PCA model of each live location. Every array has one column per location."""

    index: Array  # among all of this rank's locations, dead ones included
    weights: Array  # 0 for a ghost, which is labelled but affects no centre
    keys: Array  # a hash of the location's moments, which sampling and ordering use
    key_shifts: Array  # Each key is shifted right by this, so that large cells are sampled more.
    mean: Array  # (P, M)
    covariance: Array  # (pairs, M)
    inverse_scales: Array  # (P, M)
    shape: Array  # (pairs, M); see `truncate_components`
    spectrum: Array  # (Q, M)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, columns: slice | Array) -> LocationModels:
        return LocationModels(*(values[..., columns] for values in vars(self).values()))

    @staticmethod
    def concatenate(parts: list[LocationModels]) -> LocationModels:
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return LocationModels(*map(np.hstack, fields))

    def expand(self, values: Array, location_count: int) -> Array:
        """Scatter ``(..., live)`` values to all locations; the others get -1 or NaN."""
        fill, dtype = (-1, np.int32) if values.dtype.kind == "i" else (np.nan, np.float32)
        expanded = np.full((*values.shape[:-1], location_count), fill, dtype)
        expanded[..., self.index] = values
        return expanded

    def draw_random_bits(self, *seeds: int) -> Array:
        """Return a random uint64 per location that depends on neither its order nor its rank."""
        exact_as_floats = self.keys >> np.uint64(11)
        return hash_rows(exact_as_floats, *(np.full(len(self), seed) for seed in seeds))

    def compute_summands(self) -> Array:
        """Return the rows that a cluster sums: count, weight, and the weighted `Centres` fields."""
        scaled = self.covariance * packed.compute_outer_products(self.inverse_scales.astype(float))
        rows = np.vstack([np.ones((2, len(self))), self.mean, self.covariance, scaled])
        rows *= self.weights
        rows[0] = self.weights > 0
        return rows


@dataclass(frozen=True)
class Centres:
    """The weighted mean of each cluster's members. The field names are those of model files."""

    mean: Array  # (P, K)
    covariance: Array  # (pairs, K)
    scaled: Array  # (pairs, K): the mean of the members' scaled covariances

    @classmethod
    def from_sums(cls, sums: Array, tracer_count: int) -> Centres:
        """Build centres from the sums by cluster of `LocationModels.compute_summands`."""
        averages = sums[2:] / sums[1]
        return cls(averages[:tracer_count], *np.split(averages[tracer_count:], 2))

    def __len__(self) -> int:
        return self.mean.shape[1]

    def __getitem__(self, columns: Array) -> Centres:
        return Centres(self.mean[:, columns], self.covariance[:, columns], self.scaled[:, columns])


class Similarity:
    """Eq. 12 between K centres and any locations, evaluated as matrix products."""

    def __init__(self, centres: Centres, metric: Metric) -> None:
        self._alpha = metric.alpha
        k, q = len(centres), metric.n_components
        matrices = centres.scaled
        if metric.alpha < 1:  # One call decomposes the matrices of both Eq. 9 and Eq. 10.
            matrices = np.hstack([matrices, scale_covariance(centres.covariance, metric.scaling)])
        values, vectors = compute_principal_components(matrices)
        shape, spectrum = truncate_components(values[:k], vectors[:k], q)
        self._shape, self._spectrum = shape.T * np.float32(metric.alpha), spectrum.T
        if metric.alpha < 1:
            inverse = compute_inverse_scales(centres.covariance, metric.scaling)
            values = np.maximum(values[k:, :q], _MIN_EIGENVALUE_RATIO * values[k:, :1] + 1e-300)
            axes = vectors[k:, :, :q] * inverse.T[:, :, None] / np.sqrt(2 * values[:, None])
            axes = axes.transpose(2, 0, 1) / metric.sigma  # (Q, K, P)
            origin = (axes * centres.mean.T).sum(2, keepdims=True)
            self._axes = np.concatenate([axes, -origin], axis=2)

    def __call__(self, locations: LocationModels) -> Array:
        """Return the ``(K, locations)`` similarities, from 0 to 1, in single precision."""
        similarity = multiply_single_threaded(self._shape, locations.shape)
        similarity /= multiply_single_threaded(self._spectrum, locations.spectrum)
        if self._alpha < 1:
            # Means may differ only in their last digits, so subtract them in double precision.
            means = np.vstack([locations.mean, np.ones(len(locations))])
            scores = np.empty((len(self._axes), *similarity.shape), np.float32)
            with np.errstate(over="ignore"):
                for axis, score in zip(self._axes, scores, strict=True):
                    score[:] = multiply_single_threaded(axis, means)
                squared = np.einsum("qkm,qkm->km", scores, scores)
            np.minimum(squared, 30, out=squared)
            similarity += _compute_erfc_of_root(squared, 1 - self._alpha)
        return similarity


def fit_location_models(
    moments: Moments,
    weights: Array,
    settings: ClusterSettings,
    ranks: Communicator,
    sizes: Array | None = None,
) -> tuple[LocationModels, Array]:
    """Return the live locations' models, and the ``(P,)`` weight that needs 1, 2, ... components.

    A negative weight excludes a location. ``sizes``, which ``weights`` must already include, make
    the search sample large cells more often.
    """
    p = len(moments.names)
    if settings.n_components > p:
        raise InputError(f"n_components={settings.n_components}, but there are only {p} tracers.")
    fluctuates = moments.find_fluctuating()
    index = np.flatnonzero(fluctuates.any(0) & (weights >= 0))
    weights = weights[index]
    if not ranks.sum(np.count_nonzero(weights)):
        raise InputError(
            "No location is live: everywhere the tracers are constant, outside the mesh, or not "
            "finite at one time step or more. Check the tracers and the time range."
            + (" The density must be positive." if moments.is_favre else "")
        )
    covariance, shape = np.empty((2, len(moments.covariance), len(index)), np.float32)
    # The spectrum's rows beyond Q are never written, so their pages use no memory.
    inverse, spectrum = np.empty((2, p, len(index)), np.float32)
    keys, required = np.empty(len(index), np.uint64), np.empty(len(index), np.intp)

    def decompose_block(q: int, block: slice | Array) -> None:
        columns = index[block]
        raw = moments.covariance[:, columns] * packed.compute_outer_products(fluctuates[:, columns])
        covariance[:, block] = raw
        variance = packed.extract_diagonal(raw)
        inverse[:, block] = factors = compute_inverse_scales(raw, settings.scaling)
        # Rounded and symmetric in the tracers, so neither round-off nor their order changes a key.
        invariants = [variance.sum(0), variance.max(0), (moments.mean[:p, columns] ** 2).sum(0)]
        keys[block] = hash_rows(*round_to_single_precision(np.array(invariants)))
        values, vectors = compute_principal_components(raw * packed.compute_outer_products(factors))
        explained = np.cumsum(values, axis=1)
        target = settings.variance_share * (1 - 1e-9) * explained[:, -1:]
        required[block] = (explained < target).sum(1) + 1
        shape[:, block], spectrum[:q, block] = truncate_components(values, vectors, q)

    def select_q(columns: slice | Array) -> tuple[int, Array]:
        histogram = ranks.sum_by_group(required[columns], weights[columns], p + 1)[1:]
        suffices = np.cumsum(histogram) >= settings.location_share * (1 - 1e-12) * histogram.sum()
        return settings.n_components or int(suffices.argmax()) + 1, histogram

    # Predict Q from a subsample, to avoid storing every eigenvector until Q is known.
    stride = np.clip(len(index) // 500, 1, 61)  # The limit is prime, to avoid aliasing a grid.
    subsample = np.arange(0, len(index), stride)
    block_size = CACHE_BLOCK_VALUES // p**2
    subsample_blocks = [subsample[block] for block in split_range(len(subsample), block_size)]
    map_threaded(partial(decompose_block, 1), subsample_blocks)
    predicted_q = select_q(subsample)[0]
    while True:
        blocks = split_range_evenly(len(index), block_size)
        map_threaded(partial(decompose_block, predicted_q), blocks)
        q, histogram = select_q(slice(None))
        if q == predicted_q:
            break
        predicted_q = q

    shifts = np.zeros(len(index), np.uint8)
    if sizes is not None:
        relative = sizes[index] / max(ranks.gather(sizes[index].max(initial=0)))
        exponents = np.log2(np.maximum(relative, 0.5**_MAX_KEY_SHIFT)).round()
        shifts = (_MAX_KEY_SHIFT + exponents).astype(np.uint8)
    models = moments.mean[:p, index], covariance, inverse, shape, spectrum[:q]
    return LocationModels(index, weights, keys >> shifts, shifts, *models), histogram


def compute_inverse_scales(covariance: Array, scaling: str) -> Array:
    """Return the ``(P, n)`` factors 1 / d of Eq. 8; 0 for a constant tracer."""
    variance = packed.extract_diagonal(covariance)
    fluctuates = variance > 0
    return np.where(fluctuates, variance, 1) ** _SCALING_EXPONENTS[scaling] * fluctuates


def scale_covariance(covariance: Array, scaling: str) -> Array:
    """Divide each entry by d_i d_j. The scaling "auto" gives correlations."""
    return covariance * packed.compute_outer_products(compute_inverse_scales(covariance, scaling))


def compute_principal_components(covariance: Array) -> tuple[Array, Array]:
    """Return the descending eigenvalues ``(n, P)`` and their eigenvectors ``(n, P, P)``."""
    values, vectors = np.linalg.eigh(packed.unpack(covariance))
    return np.maximum(values[:, ::-1], 0), vectors[:, :, ::-1]


def truncate_components(values: Array, vectors: Array, q: int) -> tuple[Array, Array]:
    """Return the shape ``(pairs, n)`` and the spectrum ``(Q, n)`` that Eq. 9 compares.

    The shape is T = A_Q L_Q A_Q', packed so that the dot product of two shapes is the numerator
    of Eq. 9; that of two spectra is its denominator. Both are divided by the largest eigenvalue,
    which cancels, so that single precision suffices for any magnitude.
    """
    spectrum = values[:, :q] / np.maximum(values[:, :1], np.finfo(float).tiny)
    spectrum[:, 0] = 1
    axes = np.ascontiguousarray(vectors[:, :, :q])
    shape = packed.pack((axes * spectrum[:, None]) @ axes.transpose(0, 2, 1))
    rows, columns = packed.get_index_pairs(values.shape[1])
    shape = shape * np.where(rows == columns, 1, np.sqrt(2))[:, None]
    return shape.astype(np.float32), spectrum.T.astype(np.float32)


def _compute_erfc_of_root(squared: Array, factor: float) -> Array:
    """Return ``factor * erfc(sqrt(squared))`` to single precision, faster than SciPy does.

    This is formula 7.1.26 of the Handbook of Mathematical Functions.
    """
    t = np.sqrt(squared)
    t *= 0.3275911
    t += 1
    np.reciprocal(t, out=t)
    series = t * (factor * 1.061405429)
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series += factor * coefficient
        series *= t
    series *= np.exp(np.negative(squared, out=t), out=t)
    return series


@dataclass(frozen=True)
class ClusterModel:
    """One run's clusters, which can label any run of the same tracers.

    Attributes
    ----------
    names : tuple of str
        The tracers.
    metric : Metric
        The settings that define similarity. They replace those of a run that is labelled.
    centres : Centres
        Each cluster's mean and covariance, in the tracers' unit.
    region_names : tuple of str
        The user's name for each cluster, empty where it has none.
    """

    names: tuple[str, ...]
    metric: Metric
    centres: Centres
    region_names: tuple[str, ...] = ()

    def rename_regions(self, names: Mapping[Any, str]) -> ClusterModel:
        """Return a copy with new ``names`` by cluster number. Other clusters keep theirs."""
        numbers = list(map(str, range(len(self.centres))))
        updates = {str(number): str(name) for number, name in names.items()}
        if unknown := [number for number in updates if number not in numbers]:
            raise InputError(
                f"There is no cluster {unknown[0]} to name: their numbers are 0 to {numbers[-1]}."
            )
        merged = dict(zip(numbers, self.region_names, strict=False)) | updates
        return replace(self, region_names=tuple(merged.get(number, "") for number in numbers))

    def format_titles(self, noun: str = "cluster") -> list[str]:
        """Return a title for each cluster, such as "cluster 3 (recirculation)"."""
        names = self.rename_regions({}).region_names
        return [f"{noun} {k}{f' ({name})' if name else ''}" for k, name in enumerate(names)]

    def save(self, path: FilePath) -> None:
        """Write an ``.npz`` file for `load_cluster_model`."""
        header = {"names": self.names, "metric": asdict(self.metric), "regions": self.region_names}
        save_archive(path, _FILE_KIND, _FILE_VERSION, header, asdict(self.centres))

    def reorder_centres(self, names: tuple[str, ...]) -> Centres:
        """Return the centres with their tracers in the order of ``names``."""
        if sorted(names) != sorted(self.names):
            raise InputError(
                f"The cluster model is of the tracers {', '.join(self.names)}, "
                f"but this run has {', '.join(names)}."
            )
        order = [self.names.index(name) for name in names]
        return Centres(
            self.centres.mean[order],
            packed.reorder_variables(self.centres.covariance, order),
            packed.reorder_variables(self.centres.scaled, order),
        )


def load_cluster_model(path: FilePath) -> ClusterModel:
    """Read a file written by `ClusterModel.save`, such as a command's ``clusters.npz``.

    Parameters
    ----------
    path : path
        An ``.npz`` file, of this release or an earlier one.

    Returns
    -------
    ClusterModel
        For ``cluster_mixing(..., model=)``.
    """
    return load_archive(path, _FILE_KIND, _FILE_VERSION, _decode_model)


def _decode_model(header: dict[str, Any], arrays: dict[str, Array]) -> ClusterModel:
    names = tuple(map(str, header["names"]))
    settings = ClusterSettings.from_options(header["metric"])
    centres = Centres(**{name: array.astype(float) for name, array in arrays.items()})
    p, k = len(names), len(centres)
    shapes = [array.shape for array in vars(centres).values()]
    if shapes != [(p, k), *[(p * (p + 1) // 2, k)] * 2] or not 1 <= k <= MAX_CLUSTERS:
        raise ValueError(f"the shapes {shapes} of its arrays do not match its {p} tracers")
    if not 1 <= settings.n_components <= p:
        raise ValueError(f"n_components={settings.n_components} does not match its {p} tracers")
    metric = Metric(settings.scaling, settings.n_components, settings.alpha, settings.sigma)
    region_names = dict(enumerate(header.get("regions", ())))
    return ClusterModel(names, metric, centres).rename_regions(region_names)
