"""Comparing designs, in NumPy, in the filter and on the command line."""

import json

import numpy as np
import pytest
import reference
from mixing_runs import (
    MEANS,
    NAMES,
    get_codes,
    get_values,
    make_duct_grid,
    simulate_duct,
    simulate_planted_regions,
)
from pipelines import CountingSeries, make_point_cloud, read_port

from turboregimes.algorithms import InputError, cluster_mixing, compare_designs
from turboregimes.algorithms.diagnostics import Severity, Subject, SubjectKind
from turboregimes.algorithms.mixing.comparison import prefix_errors
from turboregimes.algorithms.mixing.differences import Counterparts
from turboregimes.algorithms.summary.mixing_conclusions import summarize_comparison
from turboregimes.algorithms.summary.mixing_diagnostics import (
    ComparisonCode,
    MetricCode,
    MixingCode,
)
from turboregimes.filters import CompareDesigns
from turboregimes.formats.export import write_vtk
from turboregimes.formats.vtk_data import get_blocks, read_arrays
from turboregimes.plots import figures

GRID, FINER = make_duct_grid(), make_duct_grid(33, 14)
OPTIONS = {"fuel": "xi", "n_clusters": 4}


def make_source(values, points=GRID, names=NAMES):
    def make_step(step):
        return make_point_cloud(points, dict(zip(names, values[step].T, strict=True)))

    return CountingSeries(np.arange(len(values), dtype=float), make_step)


def test_float32_values_map_to_counterparts_without_a_warning():
    mapped = Counterparts(np.array([1, -1, 0]), False).map_values(np.float32([0.25, 0.5]))
    np.testing.assert_array_equal(mapped, np.array([0.5, np.nan, 0.25]), strict=True)


def test_comparison_ranks_the_designs_and_reports_their_changes():
    runs = {"old": {}, "same": {}, "faster": {"decay": 4}, "moved": {"port": 0.3}}
    values = {name: simulate_duct(seed, GRID, **runs[name]) for seed, name in enumerate(runs)}
    comparison = compare_designs(values, names=NAMES, positions=GRID, **OPTIONS)
    assert [design.differs for design in comparison.designs] == [False, False, True, True]
    for design in comparison.designs:
        assert design.unmixedness == pytest.approx(
            reference.compute_unmixedness(values[design.name][..., 3], 1)[0]
        )
    old, same, faster, _ = comparison.designs
    assert (faster.rank, old.rank) == (1, same.rank)
    ranking, equal = comparison.diagnostics[:2]
    assert (ranking.code, ranking.values["best"]) == (ComparisonCode.RANKING, ["faster"])
    assert (equal.code, equal.subject) == (
        ComparisonCode.EQUAL,
        Subject(SubjectKind.DESIGN, "same"),
    )
    centroids = get_values(comparison.diagnostics, ComparisonCode.CENTROID_CHANGES)[-1]
    assert centroids["design"] == "moved"
    assert ("C", False) in [(name, is_downstream) for name, is_downstream, _ in centroids["moves"]]
    assert comparison.summary["ranking"][0] == "faster"
    assert np.isfinite(comparison.tables["clusters"]["MedianPosition:0"]).any()
    assert len(summarize_comparison(comparison).conclusions) == 3
    change = values["moved"][..., 3].mean(0) - values["old"][..., 3].mean(0)
    assert comparison.designs[3].arrays["MeanFuelChange"] == pytest.approx(change, abs=1e-6)
    assert same.arrays["MeanFuelDiffers"].mean() < 0.02 < faster.arrays["MeanFuelDiffers"].mean()
    assert len(repr(comparison).splitlines()) == 6
    assert figures(comparison).keys() == {"ranking", "along_flow", "maps", "differences"}


@pytest.mark.slow
def test_runs_of_one_flow_have_the_nominal_false_positive_rate_and_coverage():
    differing, covered = 0, []
    for seed in range(1000, 1030):
        other = {"points": (GRID, FINER)[seed % 2], "n_steps": (200, 80, 300)[seed % 3]}
        values = {"a": simulate_duct([seed, 0], GRID), "b": simulate_duct([seed, 1], **other)}
        positions = {"a": GRID, "b": other["points"]}
        design = compare_designs(values, names=NAMES, positions=positions, **OPTIONS).designs[1]
        differing += design.differs
        covered += [abs(item.change) <= item.error for item in design.differences]
    assert differing <= 1
    assert np.mean(covered) > 0.93


def test_novelty_marks_exactly_the_new_region():
    old, new = (
        simulate_planted_regions(seed, regions=r)[0]
        for seed, r in enumerate([(0, 0, 1, 1), (0, 2, 1, 1)])
    )
    for k in (2, 3):  # With 2, no shared cluster belongs to the new region.
        comparison = compare_designs({"old": old, "new": new}, names=NAMES, fuel="xi", n_clusters=k)
        assert np.flatnonzero(comparison.designs[1].arrays["IsNew"]).tolist() == list(range(40, 80))
        (values,) = get_values(comparison.diagnostics, ComparisonCode.NEW_MIXING)
        assert (values["design"], values["fraction"]) == ("new", 0.25)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_changed_carrier_is_detected_with_any_cluster_count(k):
    old, regions = simulate_planted_regions(0)
    new = simulate_planted_regions(1)[0]
    carried_by_b = simulate_planted_regions(2, regions=[2])[0]
    new[:, regions == 0] = carried_by_b - MEANS[2] + MEANS[0]
    comparison = compare_designs({"old": old, "new": new}, names=NAMES, fuel="xi", n_clusters=k)
    assert comparison.designs[1].differs
    assert np.array_equal(comparison.designs[1].arrays["IsNew"], regions == 0)


def test_short_result_on_another_mesh_gets_no_verdict():
    first = cluster_mixing(simulate_duct(0, GRID), names=NAMES, positions=GRID, **OPTIONS)
    short = cluster_mixing(simulate_duct(1, FINER, 3), names=NAMES, positions=FINER, **OPTIONS)
    comparison = compare_designs({"first": first, "short": short}, **OPTIONS)
    assert comparison.designs[1].differs is None
    assert {ComparisonCode.NOISE_UNKNOWN, ComparisonCode.MESHES_DIFFER} <= {
        *get_codes(comparison.diagnostics)
    }


def test_caveats_name_their_designs_unless_all_have_them():
    values = {"long": simulate_duct(0, GRID, 400), "short": simulate_duct(1, GRID, 30)}
    comparison = compare_designs(values, names=NAMES, positions=GRID, **OPTIONS)
    common, named = summarize_comparison(comparison).warnings
    assert (named.subject, named.severity) == (
        Subject(SubjectKind.DESIGN, "short"),
        Severity.CAVEAT,
    )
    assert named.values["diagnostic"].code is MixingCode.RECORD_SHORT
    assert common.code is MetricCode.FLOW_GUESSED


def test_error_prefix_leaves_a_cached_error_unchanged():
    cached = InputError("cause")
    for _ in range(2):
        with pytest.raises(InputError, match=r"^variant: cause$"), prefix_errors("variant"):
            raise cached


def test_filter_accepts_another_mesh_and_an_extra_stream():
    values = simulate_duct(1, FINER)
    split = np.dstack([values * [0.5, 1, 1, 1], values[..., :1] / 2])
    sources = make_source(simulate_duct(0, GRID)), make_source(split, FINER, [*NAMES, "D"])
    designs = CompareDesigns(tracers=[*NAMES, "D"], **OPTIONS).connect(*sources)
    (extra,) = get_values(designs.result.diagnostics, ComparisonCode.EXTRA_TRACERS)
    assert (extra["design"], extra["names"]) == ("variant 1", ["D"])
    assert read_port(designs, 1)["Differs"].tolist() == [0, 1]
    upper, lower = get_blocks(designs.GetOutputDataObject(0)).values()
    assert lower.GetBounds()[3] < upper.GetBounds()[2]
    assert not read_arrays(upper.GetPointData())["Mean_D"].any()
    reads = sum(len(source.reads) for source in sources)
    assert not designs.configure(groups=["A=A+D"]).result.designs[1].differs
    assert sum(len(source.reads) for source in sources) <= reads + 2
    for settings, pattern in (
        ({"tracers": [*NAMES, "E"]}, "'E'"),
        ({"design_names": ["a", "a"]}, "a, a"),
        ({"fuel": "D"}, "baseline: "),
        ({"fuel": ""}, "fuel"),
    ):
        with pytest.raises(InputError, match=pattern):
            CompareDesigns(**OPTIONS | settings).connect(*sources).run()


def test_command_compares_series_and_saved_moments(cli, tmp_path):
    for seed, (name, decay) in enumerate({"old": 2, "=new": 3.5}.items()):
        (directory := tmp_path / name / "steps").mkdir(parents=True)
        for step, values in enumerate(simulate_duct(seed, GRID, 60, 0.3, decay)):
            write_vtk(
                make_point_cloud(GRID, dict(zip(NAMES, values.T, strict=True))),
                directory / f"{step}.vtp",
            )
    cli("accumulate", tmp_path / "old/steps", "--out", tmp_path / "old/steps.vtu")
    inputs = [tmp_path / name for name in ("old/steps", "=new/steps", "old/steps.vtu")]
    stdout = cli("compare", *inputs, "--fuel=xi", "--clusters=3", "--out", out := tmp_path / "out")
    summary = json.loads((out / "summary.json").read_text())
    designs = summary["designs"]
    assert [(design["name"], design["differs"]) for design in designs] == [
        ("old", False),
        ("=new", True),
        ("old (3)", False),
    ]
    assert designs[0]["unmixedness"] == pytest.approx(designs[2]["unmixedness"])
    assert 0 < designs[1]["unmixedness_error"] < 0.2 * designs[1]["unmixedness"]
    assert summary["ranking"][0] == "=new"
    assert stdout.startswith("=new")
    assert "'=new" in (out / "designs.csv").read_text()
    assert (out / "design_1_new.vtp").exists() and (out / "report.html").exists()
