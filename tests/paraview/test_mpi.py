"""Clustering and accumulating under MPI."""

import json
import re

import numpy as np
import pytest
from launch import CLUSTERS, ROOT, contains_colours
from pipelines import write_series
from sklearn.metrics import adjusted_rand_score

from turboregimes.filters import MixingClusters, load_moments

SAVE = """
def save_labels(name, clusters):
    merged = MergeBlocks(Input=update(clusters), MergePoints=0)
    locations = merged if "Cluster" in merged.PointData.keys() else CellCenters(Input=merged)
    # Under pvbatch, Fetch gives only the first rank's piece of an unstructured grid.
    SaveData(f"HERE/{name}.csv", locations, ChooseArraysToWrite=1, PointDataArrays=["Cluster"],
        Precision=9)
    table = np.genfromtxt(f"HERE/{name}.csv", delimiter=",", names=True)
    columns = [table[column] for column in ("Points0", "Points1", "Points2", "Cluster")]
    rows = np.unique(np.column_stack(columns).round(6) + 0.0, axis=0)
    rows = rows[np.unique(rows[:, :3], axis=0, return_index=True)[1]]
    size = read_arrays(servermanager.Fetch(clusters, idx=1).GetRowData())["Size"].sum()
    np.savez(f"HERE/{name}", rows=rows, size=size)
"""


def assert_independent_of_ranks(paraview, script, sizes):
    outputs = []
    for ranks in (1, 4):
        paraview.run_batch(SAVE + script, ranks)
        outputs.append({name: dict(np.load(paraview.directory / f"{name}.npz")) for name in sizes})
    for results in outputs:
        for name, size in sizes.items():
            assert results[name]["size"] == pytest.approx(size, abs=3)
            assert (
                adjusted_rand_score(results[name]["rows"][:, 3], outputs[0][name]["rows"][:, 3])
                > 0.99
            )


def test_clusters_of_a_generated_mesh_are_independent_of_ranks(paraview):
    script = """
plane = DemoCombustor(NumberOfPoints=6000, NumberOfSteps=30)
settings = dict(Fuel="xi", NumberOfClusters=11)
save_labels("plain", MixingClusters(Input=plane, PointHistories=1,
    PickedPoints=[0.1, 0.04, 0], **settings))
ghosts = globals().get("GhostCells") or GhostCellsGenerator
save_labels("ghosts", MixingClusters(Input=ghosts(Input=plane, BuildIfRequired=0), **settings))
corner = Threshold(Input=plane, Scalars=["POINTS", "TrueRegion"],
    LowerThreshold=4, UpperThreshold=4)
save_labels("empty_ranks", MixingClusters(Input=corner, **settings))
corner.LowerThreshold = corner.UpperThreshold = 3  # Now the first rank is among the empty ones.
assert update(MixingClusters(Input=corner, **settings)).PointData["Cluster"].GetRange() == (0, 10)

regimes = update(StallRegimes(Input=DemoFan(NumberOfSensors=1), RPM=3000))
events = read_arrays(servermanager.Fetch(regimes, idx=3).GetRowData())
from turboregimes.algorithms import demo_fan, find_regimes
expected = find_regimes(demo_fan(n_sensors=1).pressure, sample_rate=10_000, rpm=3000)
assert np.allclose(events["Start"], [expected.transition_onset, expected.stall_onset]), events
UpdatePipeline(proxy=OutputPort(regimes, 1))
assert OutputPort(regimes, 1).GetDataInformation().GetNumberOfPoints() == 2991 * 501
open("HERE/p", "w").write("# Probe 0 (0 0 0)\\n0 1\\n1 2\\n")
assert update(ProbeReader(FileName="HERE/p")).GetDataInformation().GetNumberOfPoints() == 1
"""
    assert_independent_of_ranks(
        paraview, script, {"plain": 5985, "ghosts": 5985, "empty_ranks": 372}
    )


def test_clusters_of_a_decomposed_case_are_independent_of_ranks(paraview, shared):
    script = f"""
case = OpenFOAMReader(FileName="{shared}/les/coarse/case.foam", CaseType="Decomposed Case")
for association in ("auto", "points"):
    save_labels(association, MixingClusters(Input=case, Fuel="xi", Association=association))
"""
    assert_independent_of_ranks(paraview, script, {"auto": 4050, "points": 4864})


def test_screening_is_independent_of_ranks(paraview):
    corruption = """
output.ShallowCopy(inputs[0].VTKObject)
step = round(self.GetInputInformation().Get(self.GetExecutive().UPDATE_TIME_STEP()) / 5e-4)
upper, filled = inputs[0].Points[:, 1] > 0.045, step / 4 if step < 4 else 1
for name in ("IS", "OS", "DS", "FC", "PS1", "PS2", "xi"):
    values = inputs[0].PointData[name] * filled + (name == "DS") * (1 - filled)
    output.PointData.append(values * (1 + 1e6 * upper * (step == 20)), name)
"""
    script = f"""
plane = ProgrammableFilter(Input=DemoCombustor(NumberOfPoints=3000, NumberOfSteps=40), Script={corruption!r})
clusters = update(MixingClusters(Input=plane, Fuel="xi", ChooseNumberOfClusters=1, SweepRange=[1, 2]))
result = clusters.GetClientSideObject()._result
codes = [diagnostic.code.name for diagnostic in result.diagnostics]
import json
summary = [result.n_clusters, result.left_out.tolist(), codes, result.findings]
open("HERE/summary.json", "w").write(json.dumps(summary))
"""  # noqa: E501
    summaries = []
    for ranks in (1, 3):
        paraview.run_batch(script, ranks)
        summaries.append(json.loads((paraview.directory / "summary.json").read_text()))
    assert summaries[0] == summaries[1]
    cluster_count, left_out, codes, _ = summaries[0]
    assert (cluster_count, left_out) == (6, [0, 1, 2, 3, 20])
    assert {"TRANSIENT_EXCLUDED", "SNAPSHOTS_EXCLUDED"} <= set(codes)


def test_full_view_of_a_volume_has_the_regions_of_all_ranks(paraview):
    script = """
plane = DemoCombustor(NumberOfPoints=600, NumberOfSteps=20)
volume = ProgrammableFilter(Input=plane, OutputDataSetType="vtkUnstructuredGrid", Script='''
from turboregimes.formats.vtk_data import add_arrays
from turboregimes.formats.vtk_data import make_cells
from turboregimes.formats.vtk_data import make_points
from turboregimes.formats.vtk_data import read_arrays
from turboregimes.formats.vtk_data import to_numpy
flat = self.GetInputDataObject(0, 0)
points = to_numpy(flat.GetPoints().GetData())
quads = to_numpy(flat.GetPolys().GetConnectivityArray()).reshape(-1, 4)
import numpy
output.VTKObject.SetPoints(make_points(numpy.vstack([points, points + [0, 0, 0.03]])))
output.VTKObject.SetCells(12, make_cells(numpy.hstack([quads, quads + len(points)])))
arrays = read_arrays(flat.GetPointData())
add_arrays(output.VTKObject.GetPointData(), {n: numpy.concatenate([a, a]) for n, a in arrays.items()})
''')
clusters = MixingClusters(Input=volume, Fuel="xi", NumberOfClusters=6, SweepRange=[5, 6])
SaveScreenshot("HERE/view.png", show_full_view(clusters))
marks = servermanager.Fetch(FindSource("CutRegions1"), idx=1)
assert set(read_arrays(marks.GetPointData())["Number"]) == {-1, *range(6)}
FindSource("RegionSurfaces1").Regions = "4, 5"  # They lie on different ranks.
assert update(FindSource("RegionSurfaces1")).CellData["Cluster"].GetRange() == (4, 5)
save_results(clusters, "HERE/saved")
"""  # noqa: E501
    paraview.run_batch(script, 2, screen=True)
    assert contains_colours(paraview.directory / "view.png", CLUSTERS[:4])
    saved = MixingClusters(fuel="xi", n_clusters=6).connect(
        paraview.directory / "saved/moments.vtu"
    )
    assert saved.result.n_live == 1200


@pytest.mark.every_paraview
def test_error_on_one_rank_stops_all_ranks(paraview):
    corruption = """
from vtkmodules.vtkParallelCore import vtkMultiProcessController as controller
output.ShallowCopy(inputs[0].VTKObject)
now = self.GetInputInformation().Get(self.GetExecutive().UPDATE_TIME_STEP())
if controller.GetGlobalController().GetLocalProcessId() == 1 and now == 0.005:
    output.GetPointData().RemoveArray("OS")
"""
    script = f"""
corrupted = ProgrammableFilter(Input=DemoCombustor(NumberOfSteps=30), Script={corruption!r})
update(MixingClusters(Input=corrupted, Fuel="xi"))
"""
    assert "'OS' is missing or truncated at time step 10" in paraview.run_batch(script, 3, code=1)


def test_collectives_send_chunks_and_check_return_values(paraview):
    if not paraview.has_mpi:
        pytest.skip("this ParaView is built without MPI")
    script = """
from vtkmodules.vtkParallelCore import vtkMultiProcessController
from turboregimes.filters.mpi import MpiCommunicator

class RecordingController:
    def __getattr__(self, name):
        def call_method(*arguments):
            status = getattr(vtkMultiProcessController.GetGlobalController(), name)(*arguments)
            if arguments:
                received = arguments[1]
                byte_counts.append(received.GetNumberOfValues() * received.GetDataTypeSize())
            return status if name != failing_method else 0
        return call_method

def create_item(sender, receiver=0):
    return np.random.default_rng([sender, receiver]).bytes((1000, 0, 333)[sender] + receiver)

byte_counts, failing_method = [], None
ranks = MpiCommunicator(RecordingController(), chunk_bytes=64)
values = np.arange(35.0).reshape(5, 7).T
assert np.array_equal(ranks.sum(values * ranks.rank), 3 * values)
assert ranks.sum(np.empty((2, 0))).shape == (2, 0)
assert ranks.gather(create_item(ranks.rank)) == [create_item(sender) for sender in range(3)]
received = ranks.exchange([create_item(ranks.rank, receiver) for receiver in range(3)])
assert received == [create_item(sender, ranks.rank) for sender in range(3)]
assert max(byte_counts) == 64
calls = {"AllReduce": ranks.sum, "AllGatherV": ranks.gather, "GatherV": ranks.exchange}
for failing_method, call in calls.items():
    with np.testing.assert_raises_regex(RuntimeError, f"MPI {failing_method} of"):
        call([1, 2, 3])
print("passed on rank", ranks.rank)
"""
    path = paraview.write_script("script.py", script)
    assert paraview.run("mpirun", "-n", 3, "pvbatch", "--symmetric", path).count("passed on") == 3


@pytest.mark.parametrize(("recovery_time", "exit_code"), [(9, 0), (99, 1)])
def test_catalyst_retries_a_failed_checkpoint(
    paraview, combustor, values, recovery_time, exit_code
):
    if paraview.version < (5, 13):
        pytest.skip("this ParaView's miniapp does not call a script's functions")
    write_series(paraview.directory / "in", combustor, values[:14])
    output_directory, script = (
        paraview.directory / "output",
        paraview.directory / "catalyst_script.py",
    )
    output_directory.touch()  # A regular file at this path makes every checkpoint fail.
    recovery = f"""
execute_example = catalyst_execute

def catalyst_execute(info):
    if info.time == {recovery_time} and moments._ranks.rank == 0:
        os.remove({str(output_directory)!r})
    execute_example(info)
"""
    script.write_text((ROOT / "examples" / "catalyst.py").read_text() + recovery)
    paraview.variables |= {
        "PYTHONPATH": paraview.directory / "links",
        "TURBOREGIMES_MOMENTS": output_directory / "moments.vtu",
        "TURBOREGIMES_SAVE_EVERY": 4,
    }
    launcher = ["mpirun", "-n", 2, "pvbatch", "--symmetric"] if paraview.has_mpi else ["pvbatch"]
    solver = ["-m", "paraview.demos.filedriver_miniapp", "-g", paraview.directory / "in" / "*.vtp"]
    log = paraview.run(*launcher, *solver, "-s", script, code=exit_code)
    # The log passes through mpirun, so only the file shows which checkpoint came last.
    assert sorted(map(int, re.findall(r"(\d+) unsaved steps", log))) == [4, 8, 12][: 2 + exit_code]
    if exit_code:
        assert "ERROR: moments are missing from" in log
    else:
        assert sorted(re.findall(r"Saved (\d+) steps", log)) == ["12", "14"]
        mean = load_moments(output_directory / "moments.vtu").moments.mean[:7]
        assert mean == pytest.approx(values[:14].mean(0, dtype=float).T)
