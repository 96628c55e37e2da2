"""Checks of the views' contents, and mouse events. They run inside ParaView, as macros."""

import numpy as np
from paraview import simple

from turboregimes.formats.vtk_data import read_arrays

executions = []


def find_source(name):
    (proxy,) = (source for source in simple.GetSources().values() if source.GetXMLName() == name)
    return proxy


def count_executions(proxy):
    proxy.GetClientSideObject().AddObserver("StartEvent", lambda *_: executions.append(1))


def list_views(layout):
    return simple.GetViewsInLayout(simple.GetLayoutByName(layout))


def get_displays(view):
    """Return the visible representations by port name."""
    displays = {}
    for display in view.Representations:
        if (source := display.SMProxy.GetProperty("Input")) and display.Visibility:
            displays[source.GetProxy(0).GetOutputPortName(source.GetOutputPortForConnection(0))] = (
                display
            )
    return displays


def find_views(layout, port):
    return [view for view in list_views(layout) if port in get_displays(view)]


def get_rendered_data(layout, port):
    """Return the data that the view last received. Fetch would update the pipeline."""
    display = get_displays(find_views(layout, port)[0])[port]
    assert not find_views(layout, port)[0].GetNeedsUpdate()
    source = display.SMProxy.GetProperty("Input")
    algorithm = source.GetProxy(0).GetClientSideObject()
    return algorithm.GetOutputDataObject(source.GetOutputPortForConnection(0))


def check_map(layout, k):
    """Assert that the colours, numbers, legend and findings are those of ``k`` clusters."""
    regions, marks = get_rendered_data(layout, "Map"), get_rendered_data(layout, "Marks")
    numbers = read_arrays(marks.GetPointData())["Number"]
    assert set(read_arrays(regions.GetCellData())["Cluster"]) == set(range(k))
    assert set(numbers) == {-1, *range(k)} and marks.GetNumberOfLines() > 20
    (view,) = find_views(layout, "Map")
    colours = get_displays(view)["Map"].LookupTable
    assert list(colours.Annotations)[::2] == list(map(str, range(k)))
    legend = simple.GetScalarBar(colours, view)
    assert legend.Visibility and view.UseColorPaletteForBackground
    assert (
        f"into {k} mixing regions"
        in get_rendered_data(layout, "Headline").GetValue(0, 0).ToString()
    )


def check_pick():
    """Assert that the marker, biplots and map agree on the picked point, and return it."""
    fields = read_arrays(get_rendered_data("Mixing", "Biplots").GetFieldData())
    ring = np.reshape(get_rendered_data("Mixing", "Marker").GetBounds(), (3, 2))
    assert np.allclose(ring.mean(1), fields["Place"], atol=1e-6)
    assert np.linalg.norm(fields["Place"] - list(find_source("PickPlace").Place)) < 0.005
    mesh = find_source("MixingClusters").GetClientSideObject().GetOutputDataObject(0)
    cluster = read_arrays(mesh.GetPointData())["Cluster"][mesh.FindPoint(fields["Place"])]
    assert fields["Region"][0] == f"Cluster {cluster}"
    points = read_arrays(get_rendered_data("Mixing", "Biplots").GetPointData())
    assert (
        (points["Subject"] == 2) & (points["Part"] == 2)
    ).sum() > 20  # the picked point's observations
    return fields["Place"]


def to_display_coordinates(view, position):
    renderer = view.GetRenderer()
    renderer.SetWorldPoint(*position, 1)
    renderer.WorldToDisplay()
    return renderer.GetDisplayPoint()[:2]


def send_mouse_events(view, position, *events):
    interactor = view.GetInteractor()
    for event in events:
        interactor.SetEventInformation(*map(round, position))
        interactor.InvokeEvent(f"{event}Event")


def drag_mouse(view, start, end):
    send_mouse_events(view, start, "MouseMove", "LeftButtonPress")
    for position in np.linspace(start, end, 4)[1:]:
        send_mouse_events(view, position, "MouseMove")
    send_mouse_events(view, end, "LeftButtonRelease")


def get_axis_range(view, side):
    """Return the last rendered range. ``side`` is 0 for the left axis and 1 for the bottom."""
    axis = view.GetClientSideObject().GetChart().GetAxis(side)
    return axis.GetUnscaledMinimum(), axis.GetUnscaledMaximum()


def zoom_to_time(time, notches):
    """Drag a time to the middle of the trace and turn the wheel. Every chart must follow."""
    (trace,) = find_views("Stall", "Trace")
    bottom = trace.GetClientSideObject().GetChart().GetAxis(1)
    (left, _), (right, _) = bottom.GetPoint1(), bottom.GetPoint2()
    (start, end), y = get_axis_range(trace, 1), 0.6 * trace.ViewSize[1]
    middle = ((left + right) / 2, y)
    drag_mouse(trace, (np.interp(time, (start, end), (left, right)), y), middle)
    for _ in range(notches):
        send_mouse_events(trace, middle, "MouseWheelForward")
        trace.StillRender()
    low, high = get_axis_range(trace, 1)
    assert low < time < high and high - low < 0.7 * (end - start), (start, end, low, high)
    others = [*find_views("Stall", "Timeline"), *find_views("Stall", "Spectrogram")]
    charts = [view for view in others if view.GetXMLName() != "PythonView"]
    assert len(charts) >= 2 and all(
        np.allclose(get_axis_range(view, 1), (low, high)) for view in charts
    )
    times, pressure = read_arrays(get_rendered_data("Stall", "Trace").GetRowData()).values()
    visible, limits = pressure[(times > low) & (times < high)], get_axis_range(trace, 0)
    assert limits[0] < visible.min() < visible.max() < limits[1] and np.ptp(limits) < 1.2 * np.ptp(
        visible
    )
