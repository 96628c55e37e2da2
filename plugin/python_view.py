"""Matplotlib figures in ParaView's Python View. Saved states name this module's functions.

A server imports it too, where importing ``paraview.simple`` would abort.
"""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from vtkmodules.vtkCommonDataModel import vtkImageData

from ..algorithms.arrays import Array
from ..filters.mixing_filters import BiplotSubject, decode_biplot
from ..formats.vtk_data import add_arrays, read_arrays, to_vtk
from ..plots import panels
from ..plots.stall import timeline
from .proxy_declarations import ChartKind

_MIN_DPI = 60  # Below this the text is illegible.
_TIMELINE_WIDTH, _TIMELINE_HEIGHT, _TIMELINE_DPI = 1500, 1200, 150  # pixels
_MIN_INCHES = {
    ChartKind.PICKED_POINT: (4, 8.6),
    ChartKind.SWEEP: (3.8, 2.4),
    ChartKind.DESIGNS: (5, 3),
    ChartKind.SPECTROGRAM: (7, 2),
    ChartKind.REGIMES: (7, 3),
    None: (4, 2),
}


def setup_data(view: Any) -> None:
    """Run on the server. Draw the timeline of a Stall Regimes here, where its samples are."""
    for index in range(view.GetNumberOfVisibleDataObjects()):
        data = view.GetVisibleDataObjectForSetup(index)
        if _get_chart_kind(data) == ChartKind.REGIMES:
            source = view.GetVisibleRepresentation(index)
            while not hasattr(source, "_result"):
                source = source.GetInputAlgorithm()
            if source._result is not None:  # Only rank 0 has one.
                figure = _create_figure(_TIMELINE_WIDTH, _TIMELINE_HEIGHT, _TIMELINE_DPI)
                pixels = _rasterize_figure(timeline(source._result, figure))
                add_arrays(data.GetFieldData(), {"Timeline": pixels.reshape(-1, 3)})
    view.EnableAllAttributeArrays()  # last, as it enables those that exist by name


def render(view: Any, width: int, height: int) -> Any:
    """Draw the figure that the data select. All Python Views share this one function."""
    indices = range(view.GetNumberOfVisibleDataObjects())
    ports = {_get_chart_kind(p): p for p in map(view.GetVisibleDataObjectForRendering, indices)}
    kind = next(filter(None, ports), None)  # A failed filter's outputs have no ChartKind.
    has_biplots = kind == ChartKind.SWEEP and None in ports  # the Biplots port beside Convergence
    min_inches = _MIN_INCHES[ChartKind.PICKED_POINT if has_biplots else kind]
    dpi = max(min(np.divide((width, height), min_inches)), _MIN_DPI)
    figure = _create_figure(width, height, dpi)
    if kind is None:
        figure.text(0.5, 0.5, "No result: see View > Output Messages.", ha="center")
    else:
        _draw_chart(figure, kind, ports[kind], ports[None] if has_biplots else None)
    # ParaView's own converter uses a call that newer Matplotlibs have removed.
    pixels, image = _rasterize_figure(figure)[::-1], vtkImageData()
    image.SetDimensions(pixels.shape[1], pixels.shape[0], 1)
    image.GetPointData().SetScalars(to_vtk("Colours", pixels.reshape(-1, 3)))
    return image


render_mixing = render_stall = render  # as states of release 0.1 name it


def _get_chart_kind(data: Any) -> ChartKind | None:
    array = None if data is None else data.GetFieldData().GetArray("ChartKind")
    return None if array is None else ChartKind(array.GetValue(0))


def _create_figure(width: int, height: int, dpi: float) -> Figure:
    return Figure((width / dpi, height / dpi), dpi, facecolor="white")


def _rasterize_figure(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:, :, :3]


def _draw_chart(figure: Figure, kind: ChartKind, data: Any, biplots: Any) -> None:
    fields = read_arrays(data.GetFieldData())
    columns = read_arrays(data.GetRowData()) if data.IsA("vtkTable") else {}
    match kind:
        case ChartKind.PICKED_POINT:
            point, region = (
                decode_biplot(data, s)[0] for s in ((BiplotSubject.PICKED_POINT, 0), None)
            )
            assert point and region
            title, finding = str(fields["Region"][0]), str(fields["Finding"][0])
            panels.draw_picked_point(figure, point, fields["Place"], region, title, finding)
        case ChartKind.SWEEP:
            pairs = zip(columns.get("K", ()), columns.get("J(K)", ()), strict=True)
            counts = int(fields["NumberOfClusters"][0]), int(fields["SuggestedClusters"][0])
            costs = {int(k): cost for k, cost in pairs if k > 0}
            panels.draw_sweep(figure, costs, *counts, *decode_biplot(biplots) if biplots else ())
        case ChartKind.DESIGNS:
            names = columns["Design"].tolist()
            panels.draw_designs(figure, names, columns["Unmixedness"], columns["UnmixednessError"])
        case ChartKind.SPECTROGRAM:
            preview = fields["Spectrogram"]
            panels.draw_spectrogram(figure, columns["Time"], preview[:, 0], preview[:, 1:])
        case ChartKind.REGIMES:
            axes = figure.add_axes((0, 0, 1, 1))
            axes.imshow(fields["Timeline"].reshape(-1, _TIMELINE_WIDTH, 3))
            axes.set_axis_off()
