"""A mixing result's diagnostics and conclusions report only what the run supports."""

from types import SimpleNamespace

import numpy as np
import pytest
from mixing_runs import (
    COVARIANCES,
    MEANS,
    NAMES,
    find_contradictions,
    get_codes,
    get_values,
    make_duct_grid,
    simulate_planted_regions,
)

from turboregimes.algorithms import InputError, cluster_mixing, compare_designs
from turboregimes.algorithms.diagnostics import Severity, Subject, SubjectKind
from turboregimes.algorithms.summary.mixing_conclusions import summarize_mixing
from turboregimes.algorithms.summary.mixing_diagnostics import (
    ClusterCode,
    MetricCode,
    MixingCode,
    format_estimate,
    format_percentage,
)

RICHNESS_CODES = (ClusterCode.STOICHIOMETRIC, ClusterCode.RICH, ClusterCode.LEAN)


def run_analysis(values, **options):
    return cluster_mixing(values, **{"names": NAMES, "fuel": "xi", "n_clusters": 3} | options)


def get_region_clusters(result, regions):
    return [result.clusters[result.labels[regions == k][0]] for k in np.unique(regions)]


def get_clauses(result, *indices):
    """Return the behaviour clauses of the clusters ``indices``; by default of all."""
    diagnostics = map(result.get_cluster_diagnostic, indices or range(result.n_clusters))
    return [clause for diagnostic in diagnostics for clause in diagnostic.values["behaviour"]]


def test_each_cluster_has_one_diagnostic_after_those_of_the_run():
    result = run_analysis(simulate_planted_regions(0)[0])
    subjects = [Subject(SubjectKind.RUN)] * len(result.run_diagnostics)
    subjects += [Subject(SubjectKind.CLUSTER, k) for k in range(3)]
    assert [item.subject for item in result.diagnostics] == subjects
    assert result.findings == tuple(map(str, result.diagnostics))
    assert max(item.severity for item in result.diagnostics) is Severity.RESULT
    assert MetricCode.UNMIXEDNESS not in get_codes(result.brief_diagnostics)


def test_short_record_is_a_caveat_in_the_result_and_its_synopsis():
    result = run_analysis(simulate_planted_regions(0, n_steps=20)[0])
    (warning,) = summarize_mixing(result).warnings
    assert (warning.code, warning.severity) == (MixingCode.RECORD_SHORT, Severity.CAVEAT)
    assert warning in result.diagnostics


@pytest.mark.slow
def test_cluster_intervals_have_the_nominal_coverage():
    deviations, covered = np.sqrt(np.einsum("rpp->rp", COVARIANCES)), []
    correlations = COVARIANCES[:, 3] / deviations / deviations[:, 3:]
    for seed in range(100):
        values, regions = simulate_planted_regions(
            seed, size=10, autocorrelation=0.8, coherence=0.5
        )
        clusters = get_region_clusters(run_analysis(values, initial_labels=regions), regions)
        for cluster, correlation, mean in zip(clusters, correlations, MEANS, strict=True):
            misses = cluster.fuel_correlation - correlation, cluster.mean - mean
            errors = cluster.fuel_correlation_error, cluster.mean_error
            covered.append((np.abs(misses) <= errors)[:, :3])
    assert ((np.mean(covered, (0, 2)) >= 0.9) & (np.mean(covered, (0, 2)) < 0.99)).all()


def test_planted_carriers_and_ties_are_reported():
    values, regions = simulate_planted_regions(0, autocorrelation=0.7, coherence=0.3)
    result = run_analysis(values)
    roles = [(c.carriers, sorted(c.leaning_streams)) for c in get_region_clusters(result, regions)]
    assert roles == [(("A",), ["B"]), (("C",), ["A", "B"]), (("B",), ["A"])]
    assert not find_contradictions(result, values)
    carriers, leaning = get_clauses(result, result.labels[regions == 1][0])
    assert (carriers.code, carriers.values["names"]) == (ClusterCode.CARRIERS, ["C"])
    assert (leaning.code, sorted(leaning.values["names"])) == (ClusterCode.LEANING, ["A", "B"])
    ((correlation, error),) = carriers.values["correlations"]
    assert 0 < error < 0.1 < correlation < 1
    assert min(cluster.stability for cluster in result.clusters) > 0.95


@pytest.mark.parametrize("n_steps", [16, 300])
def test_no_carrier_is_named_from_noise(n_steps):
    values = simulate_planted_regions(0, n_steps, size=300, regions=[0])[0]
    values[..., 3] = 0.1 + 0.01 * np.random.default_rng(1).normal(size=values.shape[:2])
    result = run_analysis(values, n_clusters=8)
    assert {(c.carriers, c.leaning_streams, c.carrier) for c in result.clusters} == {((), (), -1)}
    assert (result.carrier >= 0).mean() < 0.1
    assert max(cluster.stability for cluster in result.clusters) < 0.5
    (support,) = get_values(result.diagnostics, MixingCode.UNRELIABLE_CLUSTERS)
    assert (support["count"], support["is_supported"]) == (8, False)


def test_no_carrier_is_named_where_there_is_no_fuel():
    values, regions = simulate_planted_regions(0)
    values[:, regions == 2, 3] *= 1e-5
    result = run_analysis(values)
    assert [bool(cluster.carriers) for cluster in get_region_clusters(result, regions)] == [1, 1, 0]
    assert set(result.carrier[regions == 2]) == {-1}
    assert get_codes(get_clauses(result, result.labels[-1])) == [ClusterCode.FUEL_ABSENT]


def test_no_carrier_is_named_where_the_members_disagree():
    result = run_analysis(simulate_planted_regions(0, regions=[0, 1])[0], n_clusters=1)
    assert result.clusters[0].carriers == ()
    assert ClusterCode.CARRIER_DISPUTED in get_codes(get_clauses(result))


@pytest.mark.parametrize("regions", [[0], [0, 1, 2]])
def test_automatic_cluster_count_is_independent_of_the_sweep_range(regions):
    values = simulate_planted_regions(0, regions=regions, autocorrelation=0.5)[0]
    for sweep in ((1, 2), (2, 12)):
        result = run_analysis(values, n_clusters="auto", sweep=sweep)
        assert result.n_clusters == len(regions)
        assert (np.diff(list(result.sweep.values())) <= 0).all()
    assert (MixingCode.NO_STRUCTURE in get_codes(result.diagnostics)) == (len(regions) == 1)


def test_single_point_clusters_are_unstable():
    result = run_analysis(simulate_planted_regions(0, size=12, regions=[0])[0], n_clusters=12)
    assert np.mean([cluster.stability for cluster in result.clusters]) < 0.3


def test_rich_and_lean_need_a_stoichiometric_value():
    values, regions = simulate_planted_regions(0)
    plain = run_analysis(values)
    codes = get_codes([*plain.diagnostics, *get_clauses(plain)])
    assert not {MetricCode.RICHNESS, *RICHNESS_CODES} & {*codes}
    result = run_analysis(values, stoichiometric=0.1)
    for region, cluster in enumerate(get_region_clusters(result, regions)):
        assert get_clauses(result, result.labels[40 * region])[-1].code is RICHNESS_CODES[region]
        assert cluster.biplot.is_rich.mean() == pytest.approx([0.5, 1, 0][region], abs=0.1)


def test_biplot_cloud_is_coloured_by_the_local_fuel_fluctuation():
    values = simulate_planted_regions(0, regions=[0])[0]
    values[..., 3] += np.linspace(0, 0.5, 40)
    biplot = run_analysis(values, n_clusters=1).clusters[0].biplot
    assert abs(np.corrcoef(biplot.cloud[:, 0], biplot.fuel > biplot.split)[0, 1]) > 0.4
    assert np.std(biplot.fuel) == pytest.approx(np.sqrt(COVARIANCES[0, 3, 3]), rel=0.1)
    absolute = run_analysis(values, n_clusters=1, rich_above=0.3).clusters[0].biplot
    assert (absolute.is_rich == (absolute.fuel > 0.3)).all()


def test_species_are_not_reported_as_carriers():
    values, names = simulate_planted_regions(0)[0], ("Y_CO2", "Y_O2", "Y_N2", "Y_CH4")
    result = run_analysis(values, names=names, fuel="Y_CH4")
    assert not any(cluster.carriers or cluster.leaning_streams for cluster in result.clusters)
    assert get_values(get_clauses(result, result.labels[0]), ClusterCode.RISING)[0]["names"] == [
        "Y_CO2"
    ]
    assert set(get_codes(get_clauses(result))) == {ClusterCode.RISING, ClusterCode.FALLING}
    assert run_analysis(values, names=names, fuel="Y_CH4", variables="streams").clusters[0].carriers
    assert run_analysis(values, names=("O1", "O2", "N2", "xi")).clusters[0].carriers


def test_temperature_gives_the_same_clusters_in_any_unit():
    values, names = simulate_planted_regions(0)[0], (*NAMES, "heat")
    heat = 900 + 8000 * values[..., 3:] + np.random.default_rng(0).normal(0, 30, (200, 120, 1))
    kelvin, rankine = (run_analysis(np.dstack([values, f * heat]), names=names) for f in (1, 1.8))
    assert kelvin.dissimilarity == pytest.approx(rankine.dissimilarity, abs=1e-4)
    assert {cluster.carriers for cluster in kelvin.clusters} == {("A",), ("B",), ("C",)}
    assert get_values(get_clauses(kelvin, 2), ClusterCode.RISING)[0]["names"] == ["heat"]
    assert get_values(kelvin.diagnostics, MixingCode.NOT_STREAMS) == [{"names": ["heat"]}]
    assert MixingCode.UNITS_SCALED in get_codes(kelvin.diagnostics)
    assert MixingCode.SUM_RESIDUAL not in get_codes(kelvin.diagnostics)
    no_fuel = run_analysis(np.dstack([values, heat]), names=names, fuel="")
    assert {*get_codes(get_clauses(no_fuel))} <= {
        ClusterCode.CORRELATED_PAIR,
        ClusterCode.OPPOSED_PAIR,
    }


def test_single_tracer_is_clustered_with_its_remainder():
    result = cluster_mixing(simulate_planted_regions(0)[0][..., :1], fuel="remainder", n_clusters=2)
    assert result.clusters[0].leaning_streams == ("Y0",)


@pytest.mark.slow
def test_search_sample_includes_large_cells_among_many_small_ones():
    values, regions = simulate_planted_regions(0, 12, size=10, regions=[0] * 3000 + [1, 2])
    result = run_analysis(values, weights=np.where(regions == 0, 1e-4, 1))
    assert len({*result.labels[[0, -11, -1]]}) == 3


def test_automatic_cluster_count_is_limited_on_a_gradient():
    """With no noise the halves agree on any number of cuts through it."""
    random, time = np.random.default_rng(0), np.arange(64)[:, None, None] * np.pi / 4
    positions, plumes = random.random((2, 1200, 1)), random.random((2, 1, 8))
    x = positions[0] + 0.08 * np.sin(9 * positions[1] + time)
    y = positions[1] + 0.08 * np.cos(7 * positions[0] + 3 * time)
    values = np.exp(-8 * ((x - plumes[0]) ** 2 + (y - plumes[1]) ** 2))
    values /= values.sum(2, keepdims=True)
    result = cluster_mixing(values, n_clusters="auto")
    assert result.n_clusters == 30
    assert get_values(result.diagnostics, MixingCode.SUPPORTS_MORE) == [{"count": 30}]
    assert cluster_mixing(values, n_clusters=33, sweep=(1, 2)).is_supported


@pytest.mark.parametrize("fuel_scale", [1, 0.05])
def test_percentages_are_not_compared_with_a_stoichiometric_fraction(fuel_scale):
    values = simulate_planted_regions(0)[0] * [1, 1, 1, fuel_scale]
    result = run_analysis(100 * values / values.sum(2, keepdims=True), stoichiometric=0.3)
    assert MixingCode.NOT_FRACTIONS in get_codes(result.diagnostics)
    assert not {*RICHNESS_CODES} & {*get_codes(get_clauses(result))}
    assert not result.headline and result.unmixedness is None


def test_fractions_are_recognised_beside_a_constant_temperature():
    values = np.pad(simulate_planted_regions(0)[0], ((0, 0), (0, 0), (0, 1)), constant_values=300)
    assert "RichShare" in run_analysis(values, names=[*NAMES, "T"], stoichiometric=0.1).headline


def test_run_without_fuel_reports_no_unmixedness():
    fuelled = simulate_planted_regions(0)[0]
    empty = fuelled * [1, 1, 1, 0]
    result = run_analysis(empty)
    assert result.diagnostics[0] == MixingCode.NO_FUEL.create(fuel="xi")
    assert MetricCode.UNMIXEDNESS not in get_codes(result.diagnostics)
    assert not any("mixed" in claim for claim, _ in summarize_mixing(result).conclusions)
    with pytest.raises(InputError, match=r"^empty: .*\bxi\b"):
        compare_designs({"fuelled": fuelled, "empty": empty}, names=NAMES, fuel="xi")


def test_indistinguishable_regions_are_reported_as_a_tie():
    values, regions = simulate_planted_regions(0, regions=(0, 2))
    values += MEANS[0] - MEANS[regions]  # Both now have the same mean, and the same fuel variance.
    result = run_analysis(values, n_clusters=2)
    claim = summarize_mixing(result).conclusions[1].claim
    assert all(title in claim for title in result.model.format_titles("region"))
    assert len(get_values(result.diagnostics, MetricCode.STREAM)[0]["strongest"]) == 2
    distinct = run_analysis(simulate_planted_regions(0, regions=(0, 1))[0], n_clusters=2)
    streams = get_values(distinct.diagnostics, MetricCode.STREAM)
    assert [len(stream["strongest"]) for stream in streams] == [1, 1, 1]


def test_cross_section_without_a_velocity_reports_no_exit():
    values = simulate_planted_regions(0, size=240, regions=[0])[0]
    result = run_analysis(values, n_clusters=1, positions=make_duct_grid())
    by_code = {item.code: item for item in result.diagnostics}
    assert MetricCode.FLOW_ARBITRARY in by_code and MetricCode.EXIT_PROFILE not in by_code
    assert summarize_mixing(result).conclusions[0].claim == str(by_code[MetricCode.UNMIXEDNESS])
    with_axis = run_analysis(values, n_clusters=1, positions=make_duct_grid(), axis="x")
    (profile,) = get_values(with_axis.diagnostics, MetricCode.EXIT_PROFILE)
    assert profile["band_count"] == 10 and profile["tie_count"] > 0


@pytest.mark.parametrize(
    "value, error, interval, percentage",
    [
        (0.02768, 0.00091, "0.0277 ± 0.0010", "2.8 ± 0.2 %"),
        (0.456, 0.031, "0.46 ± 0.04", "46 ± 4 %"),
        (0.456, np.nan, "0.456", "46 %"),
    ],
)
def test_printed_interval_contains_the_exact_one(value, error, interval, percentage):
    estimate = SimpleNamespace(value=value, error=error)
    assert (format_estimate(estimate), format_percentage(estimate)) == (interval, percentage)
