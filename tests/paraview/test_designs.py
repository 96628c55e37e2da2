"""Catalyst, saving moments under MPI, and Compare Designs, in real ParaView."""

import numpy as np
import pytest
from launch import ROOT
from sklearn.metrics import adjusted_rand_score
from vtkmodules.vtkFiltersParallel import vtkExtractPolyDataPiece
from vtkmodules.vtkIOParallelXML import vtkXMLPPolyDataWriter

from turboregimes.filters import DemoCombustor, MixingClusters, load_moments

SETTINGS = {"fuel": "xi", "n_clusters": 6}


def assert_moments_match_demo(path, n_steps):
    demo = DemoCombustor(n_points=3000, n_steps=n_steps)
    series, saved = (MixingClusters(**SETTINGS).connect(source).result for source in (demo, path))
    positions = [np.round(result.geometry.positions, 6) + 0.0 for result in (series, saved)]
    series_order, saved_order = (np.unique(p, axis=0, return_index=True)[1] for p in positions)
    assert len(saved.moments.times) == n_steps
    assert saved.moments.covariance[:, saved_order] == pytest.approx(
        series.moments.covariance[:, series_order]
    )
    assert adjusted_rand_score(saved.labels[saved_order], series.labels[series_order]) == 1
    for name, expected in series.headline.items():
        assert saved.headline[name].value == pytest.approx(expected.value)
    errors = [result.headline["Unmixedness"].error for result in (saved, series)]
    assert errors[0] == pytest.approx(errors[1], rel=0.5)
    assert len(saved.moments.batches.locations) >= 2304


def test_catalyst_script_restarts_on_another_rank_count(paraview):
    if paraview.version < (5, 13):
        pytest.skip("this ParaView's mini-app does not call a script's functions")
    demo, extractor = DemoCombustor(n_points=3000, n_steps=40), vtkExtractPolyDataPiece()
    writer = vtkXMLPPolyDataWriter(number_of_pieces=2, end_piece=1)
    writer.SetInputConnection(extractor.GetOutputPort())
    for step in range(40):
        demo.UpdateTimeStep(step * 5e-4)
        extractor.SetInputData(demo.GetOutputDataObject(0))
        writer.SetFileName(str(paraview.directory / f"step_{step}.pvtp"))
        writer.Write()
    moments = paraview.directory / "moments.vtu"
    paraview.variables |= {
        "PYTHONPATH": paraview.directory / "links",
        "TURBOREGIMES_MOMENTS": moments,
        "TURBOREGIMES_SAVE_EVERY": 7,
    }
    # Each run starts from step 0 again, and gets further than the last.
    for ranks, pattern, count in ((2, "step_?.pvtp", 10), (1, "step_*.pvtp", 40)):
        launcher = (
            ["mpirun", "-n", ranks, "pvbatch", "--symmetric"] if paraview.has_mpi else ["pvbatch"]
        )
        solver = ["-m", "paraview.demos.filedriver_miniapp", "-g", paraview.directory / pattern]
        paraview.run(*launcher, *solver, "-s", ROOT / "examples" / "catalyst.py", "-c", "input")
        assert len(load_moments(moments).moments.times) == count
    assert_moments_match_demo(moments, 40)


def test_moments_and_comparisons_are_independent_of_rank_count(paraview):
    script = """
import os
old, new = (DemoCombustor(NumberOfPoints=n, NumberOfSteps=40, Seed=n - 3000) for n in (3000, 3500))
if not os.path.exists("HERE/moments.vtu"):
    update(SaveMixingMoments(Input=old, MomentsFile="HERE/moments.vtu", AveragedArrays=["U"]))
saved = RedistributeDataSet(Input=OpenDataFile("HERE/moments.vtu"))
richer = Calculator(Input=new, ResultArrayName="xi", Function="1.2 * xi")
names = ["IS", "OS", "DS", "FC", "PS1", "PS2", "xi"]
designs = update(CompareDesigns(Input=[saved, old, richer], Tracers=names, Fuel="xi", NumberOfClusters=6))
table = read_arrays(servermanager.Fetch(designs, idx=1).GetRowData())
np.savez("HERE/table", **table)
assert designs.GetDataInformation().GetNumberOfDataSets() >= 3
"""  # noqa: E501
    tables = []
    for ranks in (2, 1):
        paraview.run_batch(script, ranks)
        tables.append(dict(np.load(paraview.directory / "table.npz")))
        assert tables[-1]["Differs"].tolist() == [0, 0, 1]
        assert tables[-1]["Unmixedness"][0] == pytest.approx(tables[-1]["Unmixedness"][1])
    for name in ("Unmixedness", "UnmixednessError", "ExitPeakOverMean"):
        assert tables[0][name] == pytest.approx(tables[1][name], rel=1e-4)
    assert_moments_match_demo(paraview.directory / "moments.vtu", 40)
