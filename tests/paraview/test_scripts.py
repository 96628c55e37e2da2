"""pvpython, with the plugin loaded as the manual says."""

import json
import re
import socket
import subprocess
import zipfile

import numpy as np
import pytest
from launch import (
    CLUSTERS,
    REGIMES,
    ROOT,
    XVFB,
    contains_colours,
    require_tool,
)
from pipelines import write_series

from turboregimes.filters import MixingClusters
from turboregimes.plugin.proxy_declarations import PROXY_DECLARATIONS

BOTH_ANALYSES = """
clusters = update(MixingClusters(Input=DemoCombustor(NumberOfPoints=900, NumberOfSteps=40), Fuel="xi", NumberOfClusters=6, SweepRange=[5, 6]))
regimes = update(StallRegimes(Input=DemoFan(NumberOfSensors=2, Revolutions=300, TransitionAt=100, StallAt=200), RPM=3000))
assert servermanager.Fetch(clusters, idx=1).GetNumberOfRows() == 6
assert read_arrays(servermanager.Fetch(regimes, idx=3).GetRowData())["Regime"].tolist() == [1, 2]
"""  # noqa: E501


@pytest.mark.every_paraview
def test_every_setting_has_a_property_with_its_default(paraview):
    names = {d.name: {s.name: s.default for s in d.settings} for d in PROXY_DECLARATIONS}
    paraview.run_python(f"""
        for proxy, defaults in {names!r}.items():
            inputs = {{"MixingClusters": DemoCombustor, "StallRegimes": DemoFan}}
            created = globals()[proxy](*[inputs[proxy]()] if proxy in inputs else [])
            assert set(defaults) <= set(created.ListProperties()), proxy
            settings = created.GetClientSideObject().settings
            assert list(settings.values()) == list(defaults.values()), settings
    """)


@pytest.mark.parametrize("name", ["pvpython_mixing.py", "pvpython_stall.py"])
def test_examples_equal_the_released_programs(name):
    """The released programs are run elsewhere. An example that changes needs a test here."""
    released = ROOT / "tests" / "released" / "0.1.0" / "programs" / name
    assert (ROOT / "examples" / name).read_text() == released.read_text()


def test_full_views_show_designs_and_rebuild_a_closed_view(paraview):
    paraview.run_python(
        """
        pair = [DemoCombustor(NumberOfPoints=600, NumberOfSteps=30, Seed=seed) for seed in (0, 1)]
        designs = CompareDesigns(Input=pair, Fuel="xi", NumberOfClusters=6)
        SaveScreenshot("HERE/designs.png", show_full_view(designs))
        save_results(designs, "HERE/designs")

        # A closed view is rebuilt, and a record with no inception renders without an error.
        healthy = StallRegimes(Input=DemoFan(NumberOfSensors=1, Revolutions=60), RPM=3000)
        before = len(GetViewsInLayout(show_full_view(healthy))), len(GetViews()), len(GetSources())
        Delete(GetActiveView())
        after = len(GetViewsInLayout(show_full_view(healthy))), len(GetViews()), len(GetSources())
        assert before == after
        """,
        screen=True,
    )
    assert contains_colours(paraview.directory / "designs.png", CLUSTERS)
    assert "variant 1" in (paraview.directory / "designs" / "designs.csv").read_text()


def test_spectrogram_keeps_a_tone_narrower_than_its_rows(paraview):
    time = np.arange(60_000) / 1e4
    orders = (3.02, 4.04, 5.06, 6.08)  # Some fall between the 128 rows' own orders.
    tones = [np.sin(2 * np.pi * 50 * order * time) for order in orders]
    noise = np.random.default_rng(0).normal(0, 0.01, (len(orders), len(time)))
    table = np.column_stack([time, *(tones + noise)])
    np.savetxt(
        paraview.directory / "tones.csv", table, "%.4f", ",", header="Time,a,b,c,d", comments=""
    )
    paraview.run_python("""
        record = OpenDataFile("HERE/tones.csv")
        regimes = update(StallRegimes(Input=record, RPM=3000, Window=50, Pressure=list("abcd")))
        charts = StallCharts(Input=OutputPort(regimes, regimes.GetOutputPortIndex("Signal")))
        for sensor in "abcd":
            charts.Sensor = sensor
            image = update(charts).GetClientSideObject().GetOutputDataObject(1)
            assert read_arrays(image.GetPointData())["Decibels"].max() == 0, sensor
    """)


def test_saved_results_reproduce_the_clusters_and_are_not_overwritten(paraview):
    script = """
        plane = DemoCombustor(NumberOfPoints=600, NumberOfSteps=40)
        clusters = MixingClusters(Input=plane, Fuel="xi", NumberOfClusters=6)
        regimes = StallRegimes(Input=DemoFan(NumberOfSensors=1, Revolutions=60), RPM=3000)
        save_results(clusters, "HERE/mixing")
        save_results(regimes, "HERE/stall")
        np.save("HERE/labels", clusters.GetClientSideObject().result.labels)
        clusters.NumberOfClusters = 3
        save_results(clusters, "HERE/mixing")
    """
    assert "already holds axial.csv" in paraview.run_python(script, code=1)
    saved, labels = paraview.directory / "mixing", np.load(paraview.directory / "labels.npy")
    for settings in ({"n_clusters": 6}, {"model": str(saved / "clusters.npz")}):
        reloaded = MixingClusters(fuel="xi", **settings).connect(saved / "moments.vtu")
        assert (reloaded.result.labels == labels).all()
    assert len((saved / "clusters.csv").read_text().splitlines()) == 7
    assert (paraview.directory / "stall" / "regimes.csv").read_text().startswith("Time,Revolution")


def test_built_in_filters_are_valid_inputs(paraview, pressure):
    table = np.column_stack([np.arange(40_000) / 1e4, pressure[170_000:210_000]])
    np.savetxt(paraview.directory / "fan.csv", table, "%.4f", ",", header="Time,p", comments="")
    script = (ROOT / "examples" / "programmable_filter.py").read_text()
    paraview.run_python(f"""
        def fetch_column(proxy, name):
            return read_arrays(servermanager.Fetch(proxy).GetRowData())[name]

        text = OpenDataFile("HERE/fan.csv")
        assert text.GetXMLName() == "CSVReader"
        assert fetch_column(update(StallRegimes(Input=text, RPM=3000)), "Regime")[-1] == 2
        custom = ProgrammableFilter(Input=DemoFan(), OutputDataSetType="vtkTable",
            Script={script!r})
        assert fetch_column(custom, "Regime")[-1] == 2

        plane = DemoCombustor(NumberOfPoints=200, NumberOfSteps=700)
        probe = ProbeLocation(Input=plane, ProbeType="Fixed Radius Point Source")
        probe.ProbeType.Center = [0.05, 0, 0]
        for statistics, name in ((0, "xi"), (1, "avg(xi)")):
            history = PlotDataOverTime(Input=probe, OnlyReportSelectionStatistics=statistics)
            regimes = update(StallRegimes(Input=history, RPM=6000, Pressure=[name]))
            assert set(fetch_column(regimes, "Regime")) == {{0}}

        np.save("HERE/fan.npy", np.ones((9, 2)))
        import os
        os.makedirs("HERE/probes/0")
        open("HERE/probes/0/p", "w").write("# Probe 0 (0 0 0)\\n0 1\\n1 2\\n")
        assert OpenDataFile("HERE/fan.npy").GetXMLName() == "SignalReader"
        assert list(OpenDataFile("HERE/probes/0/p").TimestepValues) == [0, 1]
    """)


def test_restart_keeps_only_the_later_run(paraview, combustor, values):
    write_series(paraview.directory / "in", combustor, values[:30])
    steps = [(step - 7.6 * (step >= 20), f"in/plane_{step}.vtp") for step in range(30)]
    entries = "".join(f'<DataSet timestep="{time}" file="{name}"/>' for time, name in steps)
    (paraview.directory / "a.pvd").write_text(
        f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>'
    )
    files = [{"time": time, "name": name} for time, name in steps]
    (paraview.directory / "a.vtp.series").write_text(
        json.dumps({"file-series-version": "1.0", "files": files})
    )
    paraview.run_python("""
        for name in ("a.pvd", "a.vtp.series"):
            source = OpenDataFile(f"HERE/{name}")
            clusters = update(MixingClusters(Input=source, NumberOfClusters=2))
            result = clusters.GetClientSideObject().result
            assert np.allclose(result.moments.times, [*range(13), *(np.arange(10) + 12.4)])
            values = {d.code.name: d.values for d in result.diagnostics}
            assert values["STEPS_REPLACED"] == {"count": 7}
    """)


def test_velocity_is_averaged_whatever_the_panel_lists(paraview):
    paraview.run_python("""
        plane = DemoCombustor(NumberOfPoints=200, NumberOfSteps=20)
        source = Calculator(Input=plane, ResultArrayName="T", Function="300 + xi")
        clusters = MixingClusters(Input=source, Fuel="xi")
        for names in (["T"], []):
            clusters.AveragedArrays = names
            result = update(clusters).GetClientSideObject().result
            assert set(result.moments.averages) == {"U", *names}
    """)


@pytest.mark.every_paraview
def test_invalid_input_gives_one_message_and_exit_code_1(paraview):
    log = paraview.run_python(
        "update(MixingClusters(Input=DemoCombustor(), Fuel='missing'))", code=1
    )
    assert len(re.findall("Mixing Clusters: .*'missing'", log)) == 1


def test_aborted_filter_runs_again_only_after_a_change(paraview):
    script = """
        clusters = MixingClusters(Input=DemoCombustor(NumberOfPoints=200), Fuel="xi")
        algorithm = clusters.GetClientSideObject()
        calls = iter([False] * 9 + [True])
        abort = algorithm.SetAbortExecute
        algorithm.AddObserver("ProgressEvent", lambda *_: next(calls, 0) and abort(1))
        clusters.UpdatePipeline()
        print("Points:", clusters.GetDataInformation().GetNumberOfPoints())
        clusters.Seed = 1
        print("Points:", update(clusters).GetDataInformation().GetNumberOfPoints())
        raise SystemExit(3)
    """
    assert re.findall(r"Points: (\d+)", paraview.run_python(script, code=3)) == ["0", "204"]


def test_deleting_filters_frees_their_results(paraview):
    paraview.run_python("""
        import gc, weakref
        for _ in range(12):
            plane = DemoCombustor(NumberOfPoints=200, NumberOfSteps=20)
            fan = DemoFan(NumberOfSensors=1, Revolutions=60)
            created = [MixingClusters(Input=plane, NumberOfClusters=1), StallRegimes(fan, RPM=3000)]
            results = [weakref.ref(update(proxy).GetClientSideObject().result) for proxy in created]
            list(map(Delete, [*created, plane, fan]))
            del created, plane, fan
            gc.collect()
            assert [result() for result in results] == [None, None]
    """)


def test_real_les_as_plane_probes_slice_and_volume(paraview, shared):
    paraview.run_python(
        f"""
        def fetch_sizes(source, **settings):
            clusters = update(MixingClusters(Input=source, Fuel="xi", **settings))
            return read_arrays(servermanager.Fetch(clusters, idx=1).GetRowData())["Size"]

        assert fetch_sizes(OpenDataFile("{shared}/les/midplane.pvd")).sum() == 2056
        assert fetch_sizes(ProbeReader(FileName="{shared}/les/postProcessing/probes")).sum() == 60
        cut = Slice(Input=OpenDataFile("{shared}/les/coarse/case.foam"))
        cut.SliceType.Normal = [0, 1, 0]
        assert len(fetch_sizes(cut, NumberOfClusters=5)) == 5
        show_full_view(MixingClusters(Input=cut.Input, Fuel="xi", SweepRange=[2, 3]))
        marks = servermanager.Fetch(FindSource("CutRegions1"), idx=1)
        assert marks.GetNumberOfLines() and read_arrays(marks.GetPointData())["Number"].max() > 9
        assert FindSource("RegionSurfaces1").GetDataInformation().GetNumberOfCells() > 100
    """,
        screen=True,
    )


@pytest.mark.every_paraview
def test_zip_is_self_contained(paraview):
    require_tool("cmake")
    build = paraview.directory / "build"
    for arguments in (["-S", ROOT, "-B", build], ["--build", build, "--target", "package"]):
        subprocess.run(["cmake", *arguments], check=True, capture_output=True)
    zipfile.ZipFile(next(build.glob("*.zip"))).extractall(paraview.directory / "unzipped")
    paraview.use_package(paraview.directory / "unzipped")
    script = paraview.write_script(
        "script.py", BOTH_ANALYSES + "import turboregimes; print(turboregimes.__path__)"
    )
    if paraview.version >= (5, 12):
        entry = paraview.variables.pop("PV_PLUGIN_PATH") + "/TurboRegimes.py"
        script.write_text(
            f"import paraview.simple as p; p.LoadPlugin({entry!r}, ns=vars(p))\n"
            + script.read_text()
        )
    assert "unzipped" in paraview.run("pvpython", script)


def test_full_views_render_on_a_client_of_a_server(paraview):
    if paraview.version < (5, 13):
        pytest.skip("an older server cannot be bound to loopback, so it is not started")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    server = ["mpirun", "-n", 2] * paraview.has_mpi
    server += ["pvserver", "--bind-address=127.0.0.1", f"--server-port={port}", "--timeout=4"]
    with subprocess.Popen(
        paraview.build_command(*XVFB, *server),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=ROOT,
    ) as process:
        assert any("Accepting" in line for line in process.stdout)
        views = """
for name, proxy in (("mixing", clusters), ("stall", regimes)):
    layout = show_full_view(proxy)
    layout.SetSize(1200, 800)
    SaveScreenshot(f"HERE/{name}.png", layout)
clusters.NumberOfClusters = 4
RenderAllViews()
assert len(GetColorTransferFunction("Cluster").Annotations) == 8 and len(GetSources()) == 6
assert len(GetTimeKeeper().TimestepValues) == 40
"""
        paraview.run_python(
            f"Connect('127.0.0.1', {port})\nload_plugin(globals())\n{BOTH_ANALYSES}{views}",
            screen=True,
        )
        assert not re.search(r"ERR\||Traceback", process.stdout.read())
    assert contains_colours(paraview.directory / "mixing.png", CLUSTERS)
    assert contains_colours(paraview.directory / "stall.png", REGIMES)
