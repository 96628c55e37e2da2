"""Accumulating into a moments file, from the command line, a store, a filter and in situ."""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from array_moments import compute_array_moments
from mixing_runs import add_transient
from pipelines import make_point_cloud, make_snapshot, write_series
from vtkmodules.vtkFiltersCore import vtkPassThrough

from turboregimes.algorithms import Accumulator, cluster_mixing, demo_combustor
from turboregimes.algorithms.errors import InputError
from turboregimes.algorithms.files import lock_for_writing
from turboregimes.algorithms.summary.moments_diagnostics import MomentsCode
from turboregimes.filters import (
    InSitu,
    MeshMoments,
    MixingClusters,
    MixingMoments,
    MomentsStore,
    SaveMixingMoments,
    load_moments,
    open_series,
)
from turboregimes.formats.export import write_vtk

INTERFACES = ["store", "merge", "filter", "in_situ"]
COMMAND = [sys.executable, "-m", "turboregimes.cli", "accumulate"]


def assert_file_matches(path, combustor, values):
    saved = load_moments(path).moments
    saved = replace(saved, mean=saved.mean[: len(saved.names)])  # without the velocity
    whole = compute_array_moments(values, combustor.names, combustor.times[: len(values)])
    assert saved.times == pytest.approx(whole.times)
    for name in ("mean", "covariance", "jumps"):
        np.testing.assert_allclose(
            getattr(saved, name), getattr(whole, name), rtol=1e-9, atol=1e-17
        )


def test_merged_halves_equal_a_single_pass(cli, tmp_path, combustor, values):
    series = write_series(tmp_path / "in", combustor, values)
    early, late, whole = (tmp_path / name for name in ("early.vtu", "late.vtp", "whole.vtu"))
    cli("accumulate", series, "--time-range=0:0.0152", "--out", early)
    cli("accumulate", series, "--time-range=0.0152:inf", "--out", late)
    cli("accumulate", late, early, "--out", whole)
    cli("accumulate", series, "--out", early)
    for path in (whole, early):
        assert_file_matches(path, combustor, values)
    assert "Nothing new" in cli("accumulate", series, "--out", whole)
    cli("mixing", whole, "--fuel=xi", "--clusters=6", "--no-cost-curve", "--out", tmp_path / "out")
    cost = json.loads((tmp_path / "out" / "summary.json").read_text())["cost"]
    assert cost == pytest.approx(cluster_mixing(values, n_clusters=6).cost, abs=1e-6)
    assert "tracers=IS,OS" in cli("accumulate", series, "--tracers=IS,OS", "--out", late, code=2)
    assert "no saved moments" in cli("accumulate", series, "--out", series, code=2)


def test_accumulator_resumes_from_a_saved_file(tmp_path, combustor, values):
    path, resume = tmp_path / "moments.vtu", None
    for steps in (range(25), range(20, 60)):
        accumulator = Accumulator(combustor.names, resume)
        for step in steps:
            accumulator.add(combustor.times[step], values[step])
        MeshMoments.on(make_point_cloud(combustor.points, {}), accumulator.moments()).save(path)
        resume = load_moments(path).moments
    assert_file_matches(path, combustor, values)


@pytest.mark.slow
def test_killed_command_keeps_every_reported_step(cli, tmp_path, combustor, values):
    series, path = write_series(tmp_path / "in", combustor, values), tmp_path / "moments.vtu"
    for delay in (0, 0.004, 0.013, 0.03):
        with subprocess.Popen(
            [*COMMAND, series, "--save-every=2", "--out", path], stdout=-1, text=True
        ) as run:
            output = run.stdout.readline() + run.stdout.readline()
            time.sleep(delay)
            run.kill()
            reported = int(re.findall(r"Saved (\d+)", output + run.stdout.read())[-1])
        saved = len(load_moments(path).moments.times)
        assert saved >= reported
        assert_file_matches(path, combustor, values[:saved])
    cli("accumulate", series, "--out", path)
    assert_file_matches(path, combustor, values)


def test_watch_waits_for_a_partially_written_step(tmp_path, combustor, values):
    series, path = write_series(tmp_path / "in", combustor, values[:5]), tmp_path / "moments.vtu"
    newest = series.with_name("plane_4.vtp")
    newest.write_bytes(newest.read_bytes()[:5000])
    watch = [*COMMAND, series, "--watch", "--interval=0.1", "--out", path]
    with subprocess.Popen(["timeout", "60", *watch], stdout=-1, text=True) as run:
        assert any("Waiting" in line for line in run.stdout)
        assert_file_matches(path, combustor, values[:4])
        write_series(series.parent, combustor, values[4:9], first=4)
        assert any("Saved 9" in line for line in run.stdout)
        run.terminate()
    assert_file_matches(path, combustor, values[:9])
    assert len(list(series.parent.glob("*.vtp"))) == 9


def run_mixing(cli, tmp_path, *arguments):
    output = cli("mixing", *arguments, "--clusters=1", "--no-report", "--out", tmp_path / "out")
    return output, json.loads((tmp_path / "out" / "summary.json").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("factor", [np.nan, 0, 1e9])
def test_invalid_step_is_rejected_until_it_is_rewritten(cli, tmp_path, combustor, values, factor):
    corrupted, path = values[:20].copy(), tmp_path / "moments.vtu"
    corrupted[[11, 19]] *= factor
    series = write_series(tmp_path / "in", combustor, corrupted)
    assert "Did not save the snapshot at t = 0.0095" in cli(
        "accumulate", series, "--out", path, code=2
    )
    mean = np.delete(values[:20], [11, 19], 0).mean(0, dtype=float).T
    assert load_moments(path).moments.mean == pytest.approx(mean)
    write_series(tmp_path / "in", combustor, values[:20])
    cli("accumulate", series, "--out", path)
    assert load_moments(path).moments.mean == pytest.approx(values[:20].mean(0, dtype=float).T)


@pytest.mark.slow
def test_concurrent_writers_keep_all_steps(tmp_path, combustor, values):
    series, path = write_series(tmp_path / "in", combustor, values[:24]), tmp_path / "moments.vtu"
    stores = [MomentsStore(path, time_range=span) for span in ((0, 0.0057), (0.0057, 1))]
    with ThreadPoolExecutor(1) as pool, lock_for_writing(path):
        saves = [pool.submit(stores[0].take_new_steps, [series], 6)]
        assert not wait(saves, timeout=0.5).done
    saves[0].result()
    stores[1].take_new_steps([series])
    assert_file_matches(path, combustor, values[:24])
    assert sorted(os.listdir(tmp_path)) == ["in", "moments.vtu"]


@pytest.mark.slow
def test_transient_is_excluded_from_saved_moments(cli, tmp_path, combustor, values):
    series = write_series(tmp_path / "in", combustor, add_transient(values, np.arange(60) < 5))
    cli("accumulate", series, "--out", path := tmp_path / "moments.vtu")
    left_out = run_mixing(cli, tmp_path, path)[1]["left_out"]
    assert 5 <= len(left_out) == left_out[-1] + 1 <= 10
    output, summary = run_mixing(cli, tmp_path, path, "--time-range=0.008:1")
    assert 28 <= summary["n_steps"] <= 44
    assert str(MomentsCode.TIME_RANGE_NARROWED.create(count=summary["n_steps"], total=44)) in output
    result = MixingClusters(n_clusters=1, time_range=(0, 1)).connect(path).result
    assert result.diagnostics[0].code is MomentsCode.TRANSIENT_INCLUDED


@pytest.mark.slow
def test_saved_moments_report_or_reject_inapplicable_options(cli, tmp_path, combustor, values):
    series = write_series(tmp_path / "in", combustor, values[:12])
    days = [tmp_path / "monday.vtu", tmp_path / "tuesday.vtu"]
    cli("accumulate", series, "--time-range=0:0.003", "--out", days[0])
    other_order = "--tracers=" + ",".join(combustor.names[::-1])
    cli("accumulate", series, "--time-range=0.0031:1", other_order, "--out", days[1])
    output, summary = run_mixing(cli, tmp_path, *days, "--average=p", "--association=cells")
    assert summary["n_steps"] == 12
    assert str(MomentsCode.ASSOCIATION_IGNORED.create(association="points")) in output
    assert str(MomentsCode.AVERAGES_IGNORED.create(names=["p"])) in output
    both = ["accumulate", tmp_path / "*day.vtu", "--out", tmp_path / "both.vtu"]
    assert "stride=2" in cli(*both, "--stride=2", code=2)
    assert "time_range=(0.0, 1.0)" in cli(*both, "--time-range=0:1", code=2)
    assert "tracers=IS,xi" in cli(*both, "--tracers=IS,xi", code=2)
    cli(*both)
    assert_file_matches(tmp_path / "both.vtu", combustor, values[:12])


def test_steps_of_another_mesh_are_rejected(cli, tmp_path, combustor, values):
    series, path = write_series(tmp_path / "in", combustor, values[:3]), tmp_path / "moments.vtu"
    cli("accumulate", series, "--out", path)
    smaller = demo_combustor(n_points=300, n_steps=6)
    write_series(tmp_path / "in", smaller, smaller.values())
    assert "different meshes" in cli("accumulate", series, "--out", path, code=2)


def test_guess_includes_a_stream_that_opens_after_the_first_save(cli, tmp_path, combustor, values):
    late = values[:24].copy()
    late[:12, :, 4] = 0
    series = write_series(tmp_path / "in", combustor, late / late.sum(2, keepdims=True))
    cli("accumulate", series, "--save-every=10", "--out", tmp_path / "moments.vtu")
    moments = load_moments(tmp_path / "moments.vtu").moments
    assert (sorted(moments.names), len(moments.times)) == (sorted(combustor.names), 24)


def test_saving_keeps_the_mode_and_follows_the_link(cli, tmp_path, combustor, values):
    series, target, link = tmp_path / "in", tmp_path / "target.vtu", tmp_path / "link.vtu"
    cli("accumulate", write_series(series, combustor, values[:3]), "--out", target)
    target.chmod(0o640)
    link.symlink_to(target)
    cli("accumulate", write_series(series, combustor, values[:5]), "--out", link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert_file_matches(target, combustor, values[:5])


def test_growing_series_with_rounded_times_is_rejected(cli, tmp_path, combustor, values):
    series = write_series(tmp_path / "in", combustor, values[:30])
    names = re.findall(r'file="([^"]+)"', series.read_text())
    for count, code in ((17, 0), (30, 2)):
        entries = "".join(
            f'<DataSet timestep="{1.2 + 2.7e-6 * step:g}" part="0" file="{name}"/>'
            for step, name in enumerate(names[:count])
        )
        series.write_text(f"<VTKFile><Collection>{entries}</Collection></VTKFile>")
        output = cli("accumulate", series, "--out", tmp_path / "moments.vtu", code=code)
    assert "too few digits to tell new steps" in output
    assert len(load_moments(tmp_path / "moments.vtu").moments.times) == 17


def test_point_tables_accept_an_encoding(cli, tmp_path):
    for step, rows in enumerate(np.random.default_rng(0).random((12, 5, 2))):
        lines = ["x,y,Brennstoff ä,Luft", *(f"{x},0,{a},{b}" for x, (a, b) in enumerate(rows))]
        (tmp_path / f"plane_{step}.csv").write_text("\n".join(lines) + "\n", "cp1252")
    options = "--encoding=cp1252", "--tracers=Brennstoff ä,Luft"
    cli("accumulate", tmp_path / "plane_*.csv", *options, "--out", tmp_path / "moments.vtu")
    assert load_moments(tmp_path / "moments.vtu").moments.names == ("Brennstoff ä", "Luft")


def create_variant(values, fuel_scale=1.0):
    """Other fluctuations from the same initial condition, with the fuel scaled after it."""
    variant = np.concatenate([values[:1], values[:0:-1]])
    variant[1:, :, -1] *= fuel_scale
    return variant / variant.sum(2, keepdims=True)


def add_steps(interface, path, combustor, values, steps, **settings):
    """Add ``values[steps]`` to the file ``path`` from a new directory."""
    directory = path.with_name(f"case_{len(list(path.parent.iterdir()))}")
    series = write_series(directory, combustor, values[steps], first=steps[0])
    snapshots = [make_snapshot(combustor, values[step], U=combustor.points) for step in steps]
    for step, snapshot in zip(steps, snapshots, strict=True):
        write_vtk(snapshot, directory / f"plane_{step}.vtp")
    if steps[0]:
        series.write_text(re.sub("<DataSet.*?>", "", series.read_text(), count=steps[0]))
    settings["tracers"] = combustor.names
    if interface == "store":
        MomentsStore(path, **settings).take_new_steps([series])
    elif interface == "merge":
        MomentsStore(directory / "part.vtu", **settings).take_new_steps([series])
        MomentsStore(path, **settings).add(load_moments(directory / "part.vtu"))
    elif interface == "filter":
        SaveMixingMoments(file_name=str(path), **settings).connect(series).run()
    else:
        in_situ = InSitu(path, **settings)
        try:
            for step, snapshot in zip(steps, snapshots, strict=True):
                in_situ.add(combustor.times[step], snapshot)
        finally:
            in_situ.save()


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(
    ("steps", "fuel_scale"),
    [(range(26), 1), (range(12), 1), (range(15, 26), 0.8), (range(20, 26), 0.8)],
)
def test_second_design_is_rejected(tmp_path, combustor, values, interface, steps, fuel_scale):
    add_steps(interface, path := tmp_path / "moments.vtu", combustor, values, range(20))
    expected = path.read_bytes()
    with pytest.raises(InputError, match="different run"):
        add_steps(interface, path, combustor, create_variant(values, fuel_scale), steps)
    assert path.read_bytes() == expected


@pytest.mark.parametrize("interface", ["store", "in_situ"])
@pytest.mark.parametrize("first_step", [0, 10, 17, 20])
def test_moved_and_restarted_case_is_accepted(tmp_path, combustor, values, interface, first_step):
    add_steps(interface, path := tmp_path / "moments.vtu", combustor, values, range(20))
    restarted = np.concatenate([values[:15], values[30:]])
    add_steps(interface, path, combustor, restarted, range(first_step, 26))
    assert_file_matches(path, combustor, np.concatenate([values[:20], restarted[20:26]]))


@pytest.mark.parametrize(("first_step", "keep_all"), [(19, False), (20, True)])
def test_jump_within_one_run_is_accepted(tmp_path, combustor, values, first_step, keep_all):
    stepped = np.concatenate([values[:20], create_variant(values, 0.8)[20:]])
    add_steps("store", path := tmp_path / "moments.vtu", combustor, stepped, range(20))
    add_steps("store", path, combustor, stepped, range(first_step, 40), keep_all=keep_all)
    assert_file_matches(path, combustor, stepped[:40])


@pytest.mark.parametrize("interface", INTERFACES)
def test_velocity_is_averaged_by_default(tmp_path, combustor, values, interface):
    add_steps(interface, path := tmp_path / "moments.vtu", combustor, values, range(6))
    assert pytest.approx(combustor.points) == load_moments(path).moments.averages["U"].T


@pytest.mark.parametrize("interface", INTERFACES)
def test_file_without_velocity_accepts_steps_with_one(tmp_path, combustor, values, interface):
    add_steps("store", path := tmp_path / "moments.vtu", combustor, values, range(6), averaged=())
    add_steps(interface, path, combustor, values, range(6, 12))
    assert load_moments(path).moments.averaged == ()
    assert_file_matches(path, combustor, values[:12])


@pytest.mark.parametrize("batch", [4, 50])
def test_time_ranges_saved_out_of_order_keep_every_step(tmp_path, combustor, values, batch):
    series, path = write_series(tmp_path / "in", combustor, values[:30]), tmp_path / "moments.vtu"
    for time_range in ((0.0072, 1), (0, 0.0067), (0, 0.0072)):
        MomentsStore(path, time_range=time_range).take_new_steps([series], batch)
    moments = load_moments(path).moments
    expected = compute_array_moments(values[:30], combustor.names, combustor.times[:30])
    for name in ("times", "weights", "mean", "covariance"):
        assert getattr(moments, name) == pytest.approx(getattr(expected, name), rel=1e-9)


def test_changed_options_are_refused_without_new_steps(cli, tmp_path, combustor, values):
    series = write_series(tmp_path / "in", combustor, values[:6])
    command = ["accumulate", series, "--out", tmp_path / "moments.vtu"]
    cli(*command)
    assert "different meshes" in cli(*command, "--box=0:0.1,-1:1,-1:1", code=2)
    assert "No cell lies in the box" in cli(*command, "--box=5:6,-1:1,-1:1", code=2)
    assert "cannot take 'rho'" in cli(*command, "--density=rho", code=2)
    for step in range(5):
        series.with_name(f"plane_{step}.vtp").unlink()
    assert "Nothing new" in cli(*command)


@pytest.mark.parametrize("deleted", ["all", "all but the newest", "saved"])
def test_stride_continues_after_deletion(tmp_path, combustor, values, deleted):
    path, directory = tmp_path / "moments.vtu", tmp_path / "in"
    for start in range(0, 28, 7):
        write_series(directory, combustor, values[start : start + 7], first=start)
        MomentsStore(path, stride=3).take_new_steps([directory / "*.vtp"])
        stop, interval = start + 7 - (deleted == "all but the newest"), 1 + 2 * (deleted == "saved")
        for step in range(0, stop, interval):
            (directory / f"plane_{step}.vtp").unlink(missing_ok=True)
    moments = load_moments(path).moments
    assert moments.times.tolist() == list(range(0, 28, 3))
    assert moments.mean == pytest.approx(values[:28:3].mean(0, dtype=float).T)


def test_stride_continues_after_a_restart_in_situ(tmp_path, combustor, values):
    for steps in (range(8), range(5, 16)):
        add_steps("in_situ", tmp_path / "moments.vtu", combustor, values, steps, stride=3)
    assert load_moments(tmp_path / "moments.vtu").moments.times == pytest.approx(
        combustor.times[:16:3]
    )


def test_constant_solver_time_is_reported(tmp_path, combustor, values):
    messages = []
    in_situ = InSitu(tmp_path / "moments.vtu", say=messages.append, tracers=combustor.names)
    for step_values in values[:3]:
        in_situ.add(0.0, make_snapshot(combustor, step_values))
    assert messages == [str(MomentsCode.REPEATED_TIMES_SKIPPED.create())]


def test_writer_retries_a_batch_that_another_partly_saved(tmp_path, combustor, values):
    series, path = write_series(tmp_path / "in", combustor, values[:12]), tmp_path / "moments.vtu"
    MomentsStore(path, time_range=(0, combustor.times[3])).take_new_steps([series])
    other = MomentsStore(path, time_range=(0, combustor.times[7]))

    def interrupt_reading(fraction):
        if fraction > 0 and not other.changed:  # Verifying a saved step only reports 0.
            other.take_new_steps([series])

    MomentsStore(path, progress=interrupt_reading).take_new_steps([series])
    assert other.changed
    assert_file_matches(path, combustor, values[:12])


def write_openfoam_case(directory, fuel):
    """Write a row of hexahedra with ``(steps, cells)`` values, and pure air on the boundary."""

    def write_file(name, kind, content):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        header = f"FoamFile {{ version 2; format ascii; class {kind}; object {Path(name).name}; }}"
        (directory / name).write_text(f"{header}\n{content}\n")

    def format_list(items):
        rows = (f"({' '.join(map(str, item))})" if np.ndim(item) else str(item) for item in items)
        return f"{len(items)}({' '.join(rows)})"

    count, ring = fuel.shape[1], np.arange(4)
    points = [(x, y, z) for x in range(count + 1) for y, z in ((0, 0), (1, 0), (1, 1), (0, 1))]
    sides = np.column_stack([ring, np.roll(ring, -1), np.roll(ring, -1) + 4, ring + 4])
    faces = [*(ring + 4 * x for x in range(1, count + 1)), ring[::-1]]
    faces += [side + 4 * x for x in range(count) for side in sides]
    owners = [*range(count), 0, *np.repeat(range(count), 4)]
    patch = f"1(walls {{ type patch; nFaces {4 * count + 2}; startFace {count - 1}; }})"
    write_file("system/controlDict", "dictionary", "")
    write_file("constant/polyMesh/points", "vectorField", format_list(points))
    write_file("constant/polyMesh/faces", "faceList", format_list([*map(format_list, faces)]))
    write_file("constant/polyMesh/owner", "labelList", format_list(owners))
    write_file("constant/polyMesh/neighbour", "labelList", format_list(range(1, count)))
    write_file("constant/polyMesh/boundary", "polyBoundaryMesh", patch)
    for step, row in enumerate(fuel, 1):
        for name, column, boundary in (("xi", row, 0), ("air", 1 - row, 1)):
            content = (
                f"dimensions [0 0 0 0 0 0 0];\n"
                f"internalField nonuniform List<scalar> {format_list(column)};\n"
                f"boundaryField {{ walls {{ type fixedValue; value uniform {boundary}; }} }}"
            )
            write_file(f"{step}/{name}", "volScalarField", content)
    (directory / "case.foam").touch()
    return directory / "case.foam"


def test_saved_openfoam_points_equal_those_of_the_analysis(tmp_path):
    case = write_openfoam_case(tmp_path / "case", np.random.default_rng(0).random((8, 4)))
    settings = {"tracers": ["air", "xi"], "association": "points", "keep_all": True}
    MomentsStore(tmp_path / "moments.vtu", **settings).take_new_steps([case], batch=3)
    expected = MixingClusters(n_clusters=1, **settings).connect(case).result.moments
    assert load_moments(tmp_path / "moments.vtu").moments.mean == pytest.approx(expected.mean)


def test_file_with_the_openfoam_readers_points_continues_with_them(tmp_path):
    case = write_openfoam_case(tmp_path / "case", np.random.default_rng(0).random((8, 4)))
    settings = {"tracers": ["air", "xi"], "association": "points"}
    path, pass_through = tmp_path / "moments.vtu", vtkPassThrough()
    pass_through.SetInputConnection((reader := open_series(case)[0]).GetOutputPort())
    MixingMoments(time_range=(1, 4), **settings).connect(pass_through).mesh_moments.save(path)
    with pytest.raises(InputError, match="interpolated"):
        SaveMixingMoments(file_name=str(path), time_range=(5, 8), **settings).connect(reader).run()
    MomentsStore(path).take_new_steps([case])
    expected = MixingMoments(**settings).connect(pass_through).mesh_moments.moments
    assert len(expected.times) == 8
    assert load_moments(path).moments.mean == pytest.approx(expected.mean)
