"""The real GUI under Xvfb: both jobs by menu, panel, macro and mouse, and again from a state."""

import shutil
import textwrap

import matplotlib.image
import numpy as np
import pytest
from launch import CLUSTERS, REGIMES, ROOT, XVFB, contains_colours

from turboregimes.algorithms import load_cluster_model

WINDOW = "pqClientMainWindow"
PANEL = f"{WINDOW}/propertiesDock/propertiesPanel"
WIDGETS = (
    f"{PANEL}/scrollArea/qt_scrollarea_viewport/scrollAreaWidgetContents/PropertiesFrame/ProxyPanel"
)


def create_event(target, command, argument=""):
    return f'<pqevent object="{target}" command="{command}" arguments="{argument}"/>'


def select_menu_item(name, entry):
    opening = create_event(f"{WINDOW}/menubar", "activate", name.partition("/")[0])
    return opening + create_event(f"{WINDOW}/menubar/{name}", "activate", entry)


APPLY = create_event(f"{PANEL}/Accept", "activate")
VIEW = select_menu_item("menu_Macros", "Turbo Regimes View")


def set_cluster_count(count):
    return create_event(f"{WIDGETS}/NumberOfClusters/IntRangeWidget/LineEdit", "set_string", count)


def play_steps(paraview, steps, expected=""):
    """Run the GUI. A step is XML events, or Python that is run as a macro."""
    directory = paraview.variables["PV_MACRO_PATH"] = paraview.directory / "macros"
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(ROOT / "plugin" / "macros", directory)
    events, start = [], f"import sys; sys.path.append('{ROOT}/tests/paraview')\n"
    for index, step in enumerate(steps):
        if not step.startswith("<"):
            done = f"open('{directory}/step{index}.done', 'w').close()"
            text = f"{start}from gui_checks import *\n{textwrap.dedent(step)}\n{done}"
            paraview.write_script(f"step{index}.py", text).rename(directory / f"step{index}.py")
            step = select_menu_item("menu_Macros", f"step{index}")
        events.append(step)
    (script := paraview.directory / "test.xml").write_text(
        f"<pqevents>{''.join(events)}</pqevents>"
    )
    command = "paraview", "--dr", f"--test-script={script}", "--exit"
    log = paraview.run(*XVFB, *command, expected=expected)
    assert len(list(directory.glob("step*.done"))) == len(list(directory.glob("step*.py"))), log


MIXING = [
    """
    Show(DemoCombustor(NumberOfPoints=1200, NumberOfSteps=40))
    count_executions(find_source("DemoCombustor"))
    GetActiveView().CameraPosition, GetActiveView().CameraViewUp = [0, -1, 0], [0, 0, 1]  # edge on
    """,
    select_menu_item("menuFilters/Turbo Regimes", "MixingClusters"),
    create_event(f"{WIDGETS}/Fuel/ComboBox", "activated", "xi") + set_cluster_count(9) + APPLY,
    """
    check_map("Layout #1", 9)
    SaveScreenshot("HERE/applied.png", GetActiveView())
    assert len(GetTimeKeeper().TimestepValues) == 40
    mixing = find_source("MixingClusters")
    assert len(mixing.Tracers) == 7 and "Origin" not in mixing.GetProperty("Fuel").Available
    mixing.SweepRange = [5, 7]
    executions.clear()
    """,
    VIEW,
    VIEW,
    """
    assert (len(GetSources()), len(GetLayouts()), len(GetViews())) == (3, 2, 5)
    check_map("Mixing", 9)
    view = GetActiveView()
    start, end = (to_display_coordinates(view, p) for p in (check_pick(), (0.093, 0.035, 0)))
    drag_mouse(view, start, end)
    """,
    APPLY,
    """
    assert np.allclose(check_pick(), (0.093, 0.035, 0), atol=0.004)
    SaveScreenshot("HERE/picked.png", find_views("Mixing", "Biplots")[0])
    SetActiveSource(find_source("MixingClusters"))
    """,
    set_cluster_count(6) + APPLY,
    """
    check_map("Mixing", 6)
    check_pick()
    assert not executions, "The series was read again."
    SaveScreenshot("HERE/changed.png", find_views("Mixing", "Biplots")[0])
    find_source("MixingClusters").ResultsFolder = "HERE/results"
    update(find_source("MixingClusters"))
    """,
    create_event(f"{WIDGETS}/SaveResults/1QPushButton0", "activate"),
]
STALL = [
    """
    CreateLayout("Fan")
    AssignViewToLayout(CreateView("XYChartView"), GetLayoutByName("Fan"))
    update(DemoFan(NumberOfSensors=4, Revolutions=300, TransitionAt=100, StallAt=200, SampleRate=4000))
    """,  # noqa: E501
    select_menu_item("menuFilters/Turbo Regimes", "StallRegimes"),
    create_event(f"{WIDGETS}/RPM/DoubleLineEdit0", "set_string", "3000") + APPLY,
    """
    (view,) = find_views("Fan", "Regimes")
    assert (view.LeftAxisTitle, view.BottomAxisTitle) == ("Regime", "Time (s)")
    assert view.ChartTitle.startswith("The machine stalled.")
    flags = list(get_displays(view)["Regimes"].SeriesVisibility)
    assert [name for name, flag in zip(flags[::2], flags[1::2]) if flag == "1"] == ["Regime"]
    find_source("StallRegimes").SensorAngles = [0, 90, 180, 270]
    """,
    VIEW,
    VIEW,
    create_event(f"{WIDGETS}/Sensor/ComboBox", "activated", "p3") + APPLY,
    """
    assert (len(GetSources()), len(list_views("Stall"))) == (6, 6)
    assert list(read_arrays(get_rendered_data("Stall", "Trace").GetRowData())) == ["Time", "p3"]
    inception = read_arrays(get_rendered_data("Stall", "Inception").GetRowData())
    assert {"p1", "p4", "Path"} <= set(inception)
    SaveScreenshot("HERE/stall.png", GetLayoutByName("Stall"))
    zoom_to_time(find_source("StallRegimes").GetClientSideObject().result.inception.time, 6)
    SaveState("HERE/state.pvsm")
    """,
]
RELOADED = [
    'LoadState("HERE/state.pvsm"); SetActiveView(find_views("Stall", "Trace")[0]); Render()',
    """
    zoom_to_time(4.0, 4)
    SetActiveView(find_views("Mixing", "Map")[0])
    SetActiveSource(find_source("MixingClusters"))
    """,
    set_cluster_count(7) + APPLY,
    VIEW,
    """
    assert (len(GetSources()), len(GetLayouts())) == (6, 4)
    check_map("Mixing", 7)
    assert np.allclose(check_pick(), (0.093, 0.035, 0), atol=0.004)
    SaveScreenshot("HERE/restored.png", GetLayoutByName("Mixing"))
    """,
    create_event(f"{WIDGETS}/InteractiveHandle/worldPositionX", "set_string", "93") + APPLY,
    'assert not get_rendered_data("Mixing", "Marker").GetNumberOfPoints()',
]


@pytest.mark.every_paraview
def test_both_analyses_in_the_gui_and_after_reloading_the_state(paraview):
    play_steps(paraview, [*MIXING, *STALL])
    directory = paraview.directory
    applied, picked, changed = (
        matplotlib.image.imread(directory / f"{name}.png")[..., :3]
        for name in ("applied", "picked", "changed")
    )
    assert (np.ptp(applied, axis=2) > 0.2).mean() > 0.1, "The map is not face on."
    assert (picked != changed).any()
    assert contains_colours(directory / "stall.png", REGIMES[::2])
    assert len(load_cluster_model(directory / "results" / "clusters.npz").centres) == 6

    play_steps(paraview, RELOADED, expected="Pick Place: .*outside the mesh")
    assert contains_colours(directory / "restored.png", CLUSTERS)
