"""The clustering on NumPy arrays, against the paper's equations and planted regions."""

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from turboregimes.algorithms import InputError, cluster_mixing, load_cluster_model
from turboregimes.algorithms.mixing import packed
from turboregimes.algorithms.mixing import similarity as pca


@pytest.mark.parametrize(
    ("alpha", "scaling", "sigma"),
    [(0.67, "pareto", 1), (1, "none", 1), (0.5, "auto", 2), (0, "pareto", 0.5)],
)
def test_similarity_equals_reference_transcription(values, alpha, scaling, sigma):
    subset = values[:, ::5]
    result = cluster_mixing(subset, n_clusters=4, alpha=alpha, scaling=scaling, sigma=sigma)
    similarities = reference.compute_similarities(
        subset, result.labels, result.n_components, alpha, scaling, sigma
    )
    assigned = similarities[np.arange(len(similarities)), result.labels]
    assert result.dissimilarity == pytest.approx(1 - assigned, abs=5e-6)
    assert result.cost == pytest.approx(1 - assigned.mean(), abs=2e-6)
    assert result.margin == pytest.approx(
        np.maximum(assigned - np.sort(similarities)[:, -2], 0), abs=1e-5
    )
    for number, cluster in enumerate(result.clusters):
        members = np.flatnonzero(result.labels == number)
        assert cluster.cost == pytest.approx(1 - assigned[members].mean(), abs=2e-6)
        assert assigned[cluster.median.location] == pytest.approx(assigned[members].max(), abs=2e-6)


@pytest.mark.parametrize(
    ("degrees", "q", "expected"), [(30, 1, 0.75), (90, 1, 0), (30, 2, 0.87), (90, 2, 0.48)]
)
def test_pca_similarity_reproduces_figure_9(degrees, q, expected):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rotation, base = np.array([[cos, -sin], [sin, cos]]), np.diag([1, 0.256])
    pair = packed.pack(np.array([base, rotation @ base @ rotation.T]))
    shape, spectrum = pca.truncate_components(*pca.compute_principal_components(pair), q)
    assert shape.prod(1).sum() / spectrum.prod(1).sum() == pytest.approx(expected, abs=0.005)


def test_clustering_recovers_planted_regions_and_roles(combustor, values):
    result = cluster_mixing(values, names=combustor.names, fuel="xi", n_clusters="auto")
    assert adjusted_rand_score(result.labels, combustor.regions) == 1
    assert (np.diff(np.bincount(result.labels)) <= 0).all()
    corners = result.clusters[result.labels[combustor.regions == 2][0]]
    assert (result.names[corners.carrier], result.names[corners.leaning]) == ("DS", "FC")


def test_component_count_is_smallest_that_explains_variance_share(values):
    required = []
    for series in values.astype(float).transpose(1, 0, 2):
        covariance = np.cov(series.T)
        d = reference.compute_scales(covariance, "pareto")
        eigenvalues = reference.compute_components(covariance / np.outer(d, d), 7)[0]
        required.append(np.searchsorted(eigenvalues.cumsum() / eigenvalues.sum(), 0.9) + 1)
    result = cluster_mixing(values, n_clusters=2, variance_share=0.9, location_share=0.6)
    assert result.n_components == np.quantile(required, 0.6, method="inverted_cdf")


def test_biplot_arrows_reconstruct_covariance_of_two_oxidisers(values):
    result = cluster_mixing(values[:, :9, :3], names="abf", fuel="f", n_clusters=1, scaling="none")
    biplot = result.clusters[0].biplot
    covariance = np.mean([np.cov(values[:, m, :2].T, bias=True) for m in range(9)], axis=0)
    assert biplot.arrows @ biplot.arrows.T == pytest.approx(covariance, rel=1e-5)
    assert biplot.cloud.var(0) == pytest.approx((biplot.arrows**2).sum(0), rel=1e-4)
    assert (biplot.fuel > biplot.split).mean() == pytest.approx(0.5, abs=0.01)


def test_running_correlation_equals_correlation_of_each_prefix(combustor, values):
    point = (
        cluster_mixing(values, names=combustor.names, fuel="xi", n_clusters=3).clusters[0].median
    )
    history = values[:, point.location].T
    assert point.running_correlation[:, -1] == pytest.approx(np.corrcoef(history)[-1], abs=1e-5)
    assert point.running_correlation[:, 8] == pytest.approx(
        np.corrcoef(history[:, :10])[-1], abs=1e-5
    )


def test_remainder_fuel_equals_omitted_tracer(combustor, values):
    expected = cluster_mixing(values, names=combustor.names, fuel="xi", n_clusters=6)
    result = cluster_mixing(values[..., :-1], fuel="remainder", n_clusters=6)
    assert (result.labels == expected.labels).all()
    assert result.fuel_correlation == pytest.approx(expected.fuel_correlation, abs=1e-4)


def test_dead_locations_do_not_affect_clusters(values):
    dead = values[:, :4].astype(float)
    dead[:, 0], dead[7, 1, 2], dead[:, 2], dead[9, 3] = 0.25, np.nan, -1e300, -1e300
    clean, result = (cluster_mixing(v, n_clusters=6) for v in (values, np.hstack([dead, values])))
    assert result.labels.tolist() == [-1] * 4 + clean.labels.tolist()
    assert (result.n_dead, result.cost) == (4, pytest.approx(clean.cost, abs=1e-7))


@given(seed=st.integers(0, 999), alpha=st.floats(0, 1), size=st.sampled_from([1e-6, 1, 1e6]))
@pytest.mark.slow
def test_result_is_permutation_invariant_and_dissimilarity_is_bounded(seed, alpha, size):
    random = np.random.default_rng(seed)
    values = size * np.einsum(
        "nmp,mpq->nmq", random.normal(size=(12, 40, 4)), random.normal(size=(40, 4, 4))
    )
    n, m, p = map(random.permutation, values.shape)
    first, second = (
        cluster_mixing(v, n_clusters=3, alpha=alpha) for v in (values, values[n][:, m][..., p])
    )
    assert second.cost == pytest.approx(first.cost, abs=1e-5)
    assert adjusted_rand_score(first.labels[m], second.labels) == 1
    assert 0 <= first.dissimilarity.min() <= first.dissimilarity.max() <= 1


def test_sweep_cost_never_rises_with_cluster_count(values):
    sweep = cluster_mixing(values, n_clusters=2, sweep=(2, 12)).sweep
    assert list(sweep) == list(range(2, 13))
    assert (np.diff(list(sweep.values())) <= 0).all()


def test_result_is_independent_of_thread_count(monkeypatch):
    values = np.random.default_rng(0).dirichlet([1, 2, 3, 4], (40, 9000))
    results = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(cluster_mixing(values, n_clusters=5))
    assert (results[0].dissimilarity == results[1].dissimilarity).all()


def test_partial_initial_labels_converge_to_planted_regions(combustor, values):
    initial_labels = np.where(np.arange(values.shape[1]) % 3, -1, combustor.regions * 10)
    initial_labels[::21] = 0
    result = cluster_mixing(values, initial_labels=initial_labels)
    assert adjusted_rand_score(result.labels, combustor.regions) == 1
    assert result.cost == pytest.approx(min(result.costs), abs=1e-6)


def test_kmeans_leaves_no_cluster_empty(values):
    assert sorted(cluster_mixing(values[:, :12], n_clusters=12).labels) == list(range(12))
    result = cluster_mixing(values, initial_labels=np.arange(values.shape[1]) % 40)
    assert np.bincount(result.labels).all()
    assert result.n_clusters == 40


def test_integer_weight_equals_repeated_location(values):
    weights = np.arange(60) % 3 + 1
    weighted = cluster_mixing(values[:, ::10], weights=weights, n_clusters=3)
    copied = cluster_mixing(values[:, ::10].repeat(weights, axis=1), n_clusters=3)
    assert weighted.cost == pytest.approx(copied.cost, abs=1e-6)


def test_saved_model_reproduces_labels_and_detects_new_behaviour(combustor, values, tmp_path):
    result = cluster_mixing(values, names=combustor.names, n_clusters=14)
    result.model.save(tmp_path / "clusters.npz")
    model = load_cluster_model(tmp_path / "clusters.npz")
    reversed_run = cluster_mixing(values[..., ::-1], names=combustor.names[::-1], model=model)
    assert (reversed_run.labels == result.labels).all()

    redesign = values[:, :100].copy()
    redesign[:, :10] = np.roll(redesign[:, :10], 2, axis=2)
    novelty = cluster_mixing(redesign, names=combustor.names, model=model).dissimilarity
    assert novelty[:10].min() > 2 * novelty[10:].max()
    with pytest.raises(InputError, match="model is of the tracers"):
        cluster_mixing(values, model=model)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda v: v[:1], {}, "only one time step"),
        (lambda v: v[0], {}, "shape"),
        (lambda v: v[..., :1], {}, "2 to 64 tracers"),
        (lambda v: v[:, :5], {}, "n_clusters=16.* 5 distinct"),
        (lambda v: v * 0, {}, "No location is live"),
        (lambda v: v, {"fuel": "xi"}, "'xi' is not among"),
        (lambda v: v, {"alpha": 2}, "between 0 and 1, got 2"),
        (lambda v: v, {"n_clusters": 2.5}, "whole number"),
        (lambda v: v, {"scaling": "range"}, "one of suitable, pareto, auto, none"),
        (lambda v: v, {"n_components": 8}, "n_components=8.* 7 tracers"),
        (lambda v: v, {"initial_labels": np.full(600, 0.5)}, r"initial_labels.*0\.5"),
        (lambda v: v, {"k": 3}, "Unknown setting 'k'"),
        (lambda v: v, {"times": np.zeros(60)}, "must be finite and rise"),
    ],
)
def test_invalid_input_error_names_its_cause(values, change, options, message):
    with pytest.raises(InputError, match=message):
        cluster_mixing(change(values), **options)


@pytest.mark.parametrize("count", [2, 3, 6])
def test_automatic_cluster_count_equals_planted_count(combustor, values, count):
    planted = values[:, combustor.regions < count]
    assert cluster_mixing(planted, n_clusters="auto").n_clusters == count


@pytest.mark.parametrize(("factor", "message"), [(1, "no remainder"), (100, "not of 100")])
def test_remainder_is_rejected_if_zero_or_negative(values, factor, message):
    with pytest.raises(InputError, match=message):
        cluster_mixing(factor * values, fuel="remainder")
