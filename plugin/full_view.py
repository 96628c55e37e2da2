"""The full view of each analysis: a layout of views, for the macro and for scripts.

It runs on the client and uses proxies only, so the data may be on a server.
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from paraview import servermanager, simple

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..algorithms.mixing.settings import DEFAULT_SWEEP
from ..algorithms.stall.settings import Regime
from ..formats.vtk_data import read_arrays
from ..plots.colours import REGIME_COLOURS, RICH, SPECTROGRAM_DECIBELS, TEXT_COLOUR, to_rgb
from . import session
from .map_geometry import compute_view_axes
from .scripting import update

_KIND_KEY = "turboregimes.view"  # annotation on a view: its layout's kind and number of views
_SELECTION_KEY = "turboregimes.start"  # annotation on Pick Place: the biplot it was last set to
_SCRIPT_LAYOUT_SIZE = (1300, 820)  # pixels
_MAP_ASPECTS = {"surface": 1.2, "volume": 0.62, "designs": 0.7}  # available width over height
_SQUARE_MARKER, _DASHED_LINE = 3, 2  # vtkPlotPoints.SQUARE, vtkPen.DASH_LINE
_BAND_THICKNESS = 9  # pixels, of a regime
_CHART_FONTS = {
    **dict.fromkeys(("LeftAxisTitleFontSize", "BottomAxisTitleFontSize"), 13),
    **dict.fromkeys(("LeftAxisTitleBold", "BottomAxisTitleBold"), 0),
    "ChartTitleFontSize": 14,
}


class _Split(NamedTuple):
    """Two parts of a layout, each a view or a further split."""

    direction: Literal["Horizontal", "Vertical"]
    fraction: float  # of the space, for the left or upper part
    first: Any
    second: Any


def show_full_view(proxy: Any = None) -> Any:
    """Lay out the full view of a filter, or bring the one that it has to the front.

    Parameters
    ----------
    proxy : SourceProxy, optional
        Mixing Clusters, Compare Designs or Stall Regimes. By default the selected one or the one
        before the selected filter, or else the newest.

    Returns
    -------
    ViewLayout
        For ``SaveScreenshot``.
    """
    builders = {
        "MixingClusters": show_mixing,
        "CompareDesigns": _show_designs,
        "StallRegimes": show_stall,
    }
    selected, sources = proxy or simple.GetActiveSource(), simple.GetSources().values()
    candidates = [selected, *(source for source in sources if selected in _list_consumers(source))]
    if not proxy:
        candidates += sorted(sources, key=lambda source: -source.GetGlobalID())
    for candidate in candidates:
        if candidate is not None and candidate.GetXMLName() in builders:
            return builders[candidate.GetXMLName()](candidate)
    raise InputError("Add a Mixing Clusters, Compare Designs or Stall Regimes filter first.")


def show_mixing(clusters: Any) -> Any:
    """Show the numbered map, the findings, J(K), and the biplots of a point and of its region.

    ``clusters`` is a Mixing Clusters proxy, whose sweep is turned on. Returns the layout.
    """
    if not any(clusters.SweepRange):
        clusters.SweepRange = list(DEFAULT_SWEEP)
    _track_colours(update(clusters))
    bounds = _get_bounds(clusters)
    is_volume = bool(read_arrays(_fetch_port(clusters, "Biplots").GetFieldData())["IsVolume"][0])
    kind, picker = "volume" if is_volume else "surface", _prepare_picker(clusters)

    def create_views() -> _Split:
        source = clusters
        if is_volume:
            origin, normal = bounds.mean(0).tolist(), compute_view_axes(bounds)[2].tolist()
            source = _ensure_consumer(clusters, "CutRegions", Origin=origin, Normal=normal)
        views = [_create_map_view(source, bounds, _MAP_ASPECTS[kind])]
        views += [_create_volume_view(clusters, bounds)] if is_volume else []
        for view in views:
            simple.Show(_get_port(picker, "Marker"), view, "TurboMarks")
        top = _Split("Horizontal", 0.55, *views) if is_volume else views[0]
        sweep = _create_python_view(clusters, "Convergence")
        bottom = _Split("Horizontal", 0.67, _create_findings_view(clusters), sweep)
        biplots = _create_python_view(picker, "Biplots")
        return _Split("Horizontal", 0.7, _Split("Vertical", 0.7, top, bottom), biplots)

    layout = _activate_layout(_ensure_layout(clusters, "Mixing", kind, create_views), picker)
    picker.SMProxy.InvokeEvent("UserEvent", "ShowWidget")  # Creating another filter has hidden it.
    return layout


def _show_designs(designs: Any) -> Any:
    _track_colours(update(designs))

    def create_views() -> _Split:
        ranking = _create_python_view(designs, "Designs")
        bounds = _get_bounds(_get_port(designs, "Map"))
        maps = _create_map_view(designs, bounds, _MAP_ASPECTS["designs"])
        right = _Split("Vertical", 0.4, _create_findings_view(designs), ranking)
        return _Split("Horizontal", 0.52, maps, right)

    return _activate_layout(_ensure_layout(designs, "Designs", "designs", create_views), designs)


def show_stall(regimes: Any) -> Any:
    """Show pressure, spectrogram and regimes on one time axis, the findings, and the inception.

    ``regimes`` is a Stall Regimes proxy. Returns the layout.
    """
    charts = update(_ensure_consumer(update(regimes), "StallCharts", "Signal"))

    def create_views() -> _Split:
        trace, spectrogram = _create_trace_view(charts), _create_spectrogram_view(charts)
        power, bands, group_id = (
            _create_power_view(charts),
            _create_regime_view(charts),
            uuid.uuid4(),
        )
        for view in (trace, spectrogram, power, bands):
            if view.GetXMLName() != "PythonView":
                view.SetAnnotation(session.TIME_GROUP_KEY, group_id.hex)
        lower = _Split("Vertical", 0.42, spectrogram, _Split("Vertical", 0.48, power, bands))
        right = _Split(
            "Vertical", 0.3, _create_findings_view(regimes), _create_inception_view(charts)
        )
        return _Split("Horizontal", 0.57, _Split("Vertical", 0.27, trace, lower), right)

    layout = _ensure_layout(regimes, "Stall", "stall", create_views)
    session.link_time_axes()
    return _activate_layout(layout, charts)


def _get_port(proxy: Any, name: str) -> Any:
    return simple.OutputPort(proxy, proxy.GetOutputPortIndex(name))


def _fetch_port(proxy: Any, name: str) -> Any:
    return servermanager.Fetch(proxy, idx=proxy.GetOutputPortIndex(name))


def _get_bounds(source: Any) -> Array:
    return np.reshape(source.GetDataInformation().GetBounds(), (3, 2)).T


def _list_consumers(proxy: Any) -> list[Any]:
    sources = simple.GetSources().values()
    return [
        source for source in sources if session.get_input_proxy(source.SMProxy) == proxy.SMProxy
    ]


def _ensure_consumer(proxy: Any, name: str, port_name: str = "Mesh", **properties: Any) -> Any:
    """Return the filter of type ``name`` after ``proxy``, or create it with ``properties``."""
    if existing := [source for source in _list_consumers(proxy) if source.GetXMLName() == name]:
        return existing[0]
    return getattr(simple, name)(Input=_get_port(proxy, port_name), **properties)


def _ensure_layout(proxy: Any, name: str, kind: str, create_views: Callable[[], _Split]) -> Any:
    """Return the filter's layout as the user left it, or rebuild an incomplete or stale one."""
    sources = [source.SMProxy for source in (proxy, *_list_consumers(proxy))]
    for layout in simple.GetLayouts().values():
        views = [view for view in simple.GetViewsInLayout(layout) if view.HasAnnotation(_KIND_KEY)]
        displays = (display for view in views for display in view.Representations)
        if not any(session.get_input_proxy(display.SMProxy) in sources for display in displays):
            continue
        if views[0].GetAnnotation(_KIND_KEY) == f"{kind} {len(views)}":
            return layout
        for view in views:
            simple.Delete(view)
        if not simple.GetViewsInLayout(layout):  # Views that the user has added keep their layout.
            simple.RemoveLayout(layout)
    layout = simple.CreateLayout(name)
    _assign_cell(layout, create_views(), 0)
    views = simple.GetViewsInLayout(layout)
    for view in views:
        view.SetAnnotation(_KIND_KEY, f"{kind} {len(views)}")
    if not session.is_in_gui(views[0]):
        layout.SetSize(*_SCRIPT_LAYOUT_SIZE)
    return layout


def _assign_cell(layout: Any, content: Any, cell: int) -> None:
    """Put a view or a `_Split` into a cell. ParaView numbers the cells as a binary heap."""
    if isinstance(content, _Split):
        getattr(layout, f"Split{content.direction}")(cell, content.fraction)
        _assign_cell(layout, content.first, 2 * cell + 1)
        _assign_cell(layout, content.second, 2 * cell + 2)
    else:
        simple.AssignViewToLayout(content, layout, cell)


def _activate_layout(layout: Any, active_source: Any) -> Any:
    """Show the layout with its upper left view active, so that a widget appears there."""
    views, cell = simple.GetViewsInLayout(layout), 0
    while layout.IsSplitCell(cell):
        cell = layout.GetFirstChild(cell)
    upper_left = (view for view in views if view.SMProxy == layout.GetView(cell))
    simple.SetActiveView(next(upper_left, views[0]))  # The user may have emptied that cell.
    simple.SetActiveSource(active_source)
    for view in views:
        view.StillRender()
    return layout


def _create_findings_view(proxy: Any) -> Any:
    view = simple.CreateView("RenderView", OrientationAxesVisibility=0)
    view.UseColorPaletteForBackground, view.Background = 0, [1, 1, 1]  # like the charts beside it
    simple.Show(_get_port(proxy, "Headline"), view, "TurboFindings").Color = to_rgb(TEXT_COLOUR)
    return view


def _create_python_view(proxy: Any, port_name: str) -> Any:
    view = simple.CreateView("PythonView")
    view.Script = "from turboregimes.plugin.python_view import render, setup_data\n"
    simple.Show(_get_port(proxy, port_name), view)
    return view


def _track_colours(proxy: Any) -> None:
    """Set the colour maps now, and after each update on a server, which cannot reach them."""

    def update_colours(source: Any, event: str = "") -> None:
        legend = source.GetProperty("Legend")
        source.UpdatePropertyInformation(legend)
        session.set_mixing_colours(source, legend.GetElement(0))

    update_colours(proxy.SMProxy)
    if servermanager.ActiveConnection.IsRemote() and not hasattr(proxy.SMProxy, "_observer"):
        proxy.SMProxy._observer = proxy.SMProxy.AddObserver("UpdateDataEvent", update_colours)


def _prepare_picker(clusters: Any) -> Any:
    """Return Pick Place, moved to the point that Biplot Of and Biplot Number select if changed."""
    picker = _ensure_consumer(clusters, "PickPlace")
    selection = f"{clusters.BiplotOf} {clusters.BiplotNumber}"
    if picker.GetAnnotation(_SELECTION_KEY) != selection:
        positions = read_arrays(_fetch_port(clusters, "Clusters").GetRowData())["MedianPosition"]
        if clusters.BiplotOf == "picked point" and len(clusters.PickedPoints):
            positions = np.reshape(list(clusters.PickedPoints), (-1, 3))
        positions = positions[np.isfinite(positions).all(1)]
        picker.Place = positions[min(clusters.BiplotNumber, len(positions) - 1)].tolist()
        picker.SetAnnotation(_SELECTION_KEY, selection)
    return picker


def _create_map_view(source: Any, bounds: Array, aspect: float) -> Any:
    view = simple.CreateView("RenderView", OrientationAxesVisibility=0)
    display = _show_clusters(_get_port(source, "Map"), view)
    display.Ambient, display.Diffuse = 1, 0  # unlit, as in the report
    display.SetScalarBarVisibility(view, True)
    legend = simple.GetScalarBar(display.LookupTable, view)
    legend.WindowLocation, legend.Position = "Any Location", [0.9, 0.06]
    simple.SetProperties(legend, **session.LEGEND_STYLE, Orientation="Vertical", AutoOrient=0)
    simple.Show(_get_port(source, "Marks"), view, "TurboMarks")
    spans, (right, up, normal) = np.ptp(bounds, axis=0), compute_view_axes(bounds)
    view.InteractionMode, view.CameraParallelProjection = "2D", 1
    # The scale is half the view's height. The map gets a margin, and moves left of the legend.
    scale = 0.57 * max(spans @ up, spans @ right / aspect)
    _set_camera(view, bounds.mean(0) + 0.08 * scale * right, 3 * spans.max() * normal, up)
    view.CameraParallelScale = scale
    return view


def _create_volume_view(clusters: Any, bounds: Array) -> Any:
    view = simple.CreateView("RenderView")
    outline = simple.Show(clusters, view)
    outline.SetRepresentationType("Outline")
    outline.ColorArrayName = ["POINTS", ""]
    _show_clusters(_ensure_consumer(clusters, "RegionSurfaces", Regions="0"), view)
    right, up, normal = compute_view_axes(bounds)
    distance = 2.1 * np.linalg.norm(np.ptp(bounds, axis=0))
    _set_camera(view, bounds.mean(0), distance * (normal + 0.4 * up - 0.6 * right), up)
    return view


def _show_clusters(source: Any, view: Any) -> Any:
    display = simple.Show(source, view)
    display.ColorArrayName = ["CELLS", "Cluster"]
    display.LookupTable = simple.GetColorTransferFunction("Cluster")
    return display


def _set_camera(view: Any, focal_point: Array, offset: Array, up: Array) -> None:
    view.CameraFocalPoint = view.CenterOfRotation = focal_point.tolist()
    view.CameraPosition, view.CameraViewUp = (focal_point + offset).tolist(), up.tolist()


def _create_line_chart(
    charts: Any, port_name: str, x_column: str = "Time", **properties: Any
) -> tuple[Any, Any]:
    view = simple.CreateView("XYChartView", **_CHART_FONTS, **properties)
    display = simple.Show(_get_port(charts, port_name), view)
    display.UseIndexForXAxis, display.XArrayName = 0, x_column
    return view, display


def _style_series(display: Any, colours: Mapping[str, str], **styles: int) -> None:
    """Set the named series' colours and further ``Series*`` properties, keeping other series'.

    ParaView holds each property as one list of strings: a series' name, its values, the next name.
    """
    properties: dict[str, Mapping[str, Sequence[float]]] = {
        f"Series{key}": dict.fromkeys(colours, [value]) for key, value in styles.items()
    }
    properties["SeriesColor"] = {name: to_rgb(colour) for name, colour in colours.items()}
    for key, values in properties.items():
        items, stride = list(getattr(display, key)), 4 if key == "SeriesColor" else 2
        rows = {items[i]: items[i + 1 : i + stride] for i in range(0, len(items), stride)}
        merged = {**rows, **values}
        setattr(display, key, [str(item) for name, row in merged.items() for item in (name, *row)])


def _create_trace_view(charts: Any) -> Any:
    view, display = _create_line_chart(charts, "Trace", LeftAxisTitle="Pressure")
    view.LegendLocation = "TopLeft"
    view.SetAnnotation(session.LEFT_AXIS_KEY, session.FIT_VISIBLE)
    columns = _get_port(charts.Input, "Signal").GetDataInformation().GetRowDataInformation()
    names = [columns.GetArrayInformation(i).GetName() for i in range(columns.GetNumberOfArrays())]
    _style_series(display, dict.fromkeys(names, "#555555"), LineThickness=1)
    return view


def _create_spectrogram_view(charts: Any) -> Any:
    if not servermanager.ProxyManager().HasDefinition("views", "ImageChartView"):  # before 5.12
        return _create_python_view(charts, "Timeline")
    view = simple.CreateView("ImageChartView", **_CHART_FONTS, ShowLegend=0)
    view.LeftAxisTitle = "Engine\norder"
    display = simple.Show(_get_port(charts, "Spectrogram"), view)
    colours = simple.GetColorTransferFunction("Decibels")
    presets = servermanager.vtkSMTransferFunctionPresets.GetInstance()
    colours.ApplyPreset("Viridis" if presets.HasPreset("Viridis") else "Viridis (matplotlib)", True)
    colours.RescaleTransferFunction(-SPECTROGRAM_DECIBELS, 0)
    display.ColorArrayName, display.LookupTable = ["POINTS", "Decibels"], colours
    return view


def _create_power_view(charts: Any) -> Any:
    view, display = _create_line_chart(
        charts, "Timeline", LeftAxisTitle="Excess\n(dB)", ShowLegend=0
    )
    display.SeriesVisibility = ["ExcessDecibels"]
    _style_series(display, {"ExcessDecibels": TEXT_COLOUR}, LineThickness=2)
    return view


def _create_regime_view(charts: Any) -> Any:
    view, display = _create_line_chart(
        charts, "Timeline", **session.REGIME_AXES | {"LeftAxisTitle": ""}
    )
    limits = f"{view.LeftAxisRangeMinimum} {view.LeftAxisRangeMaximum}"
    view.SetAnnotation(session.LEFT_AXIS_KEY, limits)
    colours = {regime.label: REGIME_COLOURS[regime] for regime in Regime if regime >= Regime.NORMAL}
    display.SeriesVisibility = list(colours)
    size = _BAND_THICKNESS  # Without markers an episode of one window would be invisible.
    _style_series(display, colours, LineThickness=size, MarkerStyle=_SQUARE_MARKER, MarkerSize=size)
    return view


def _create_inception_view(charts: Any) -> Any:
    view, display = _create_line_chart(
        charts, "Inception", "X Revolution", LegendLocation="TopLeft"
    )
    view.ChartTitle = "How the first stall began"
    view.LeftAxisTitle, view.BottomAxisTitle = "Low-passed pressures, stacked", "Rotor revolutions"
    _style_series(display, {"Path": RICH}, LineThickness=1, LineStyle=_DASHED_LINE)
    return view
