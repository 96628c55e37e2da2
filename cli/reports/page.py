"""What all reports share: the HTML file, which needs no network, its data and its tables."""

import base64
import json
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from ...algorithms.arrays import Array
from ...algorithms.summary.phrases import Synopsis
from ...algorithms.version import __version__
from ...plots.chart import Catalogue
from ...plots.colours import RICH, TEXT_COLOUR, get_category_colour
from ...plots.plotly_backend import Spec, convert_chart

TWO_DIGITS, THREE_DIGITS, _FLOAT32_BITS = 7, 11, 23  # bits of a mantissa
_STORED_TYPES = {"float64": "<f8", "bool": "i1"}  # Other arrays have four bytes per value.
_TEMPLATES = Path(__file__).parents[1] / "templates"


class Frame(NamedTuple):
    """What the top and the bottom of every page show."""

    source: str
    synopsis: Synopsis
    findings: Sequence[object]
    settings: Mapping[str, object] | None = None
    parent_link: str = ""


class Table(dict[str, list[Spec]]):
    """Columns of cells by heading. A template adds the cells, row by row."""

    def add(self, heading: str, value: Any, formatter: Any = "{:.3g}".format, **cell: Any) -> None:
        """Add a text, a number or an estimate, with any ``sort_key``, ``colour`` and ``link``."""
        if not isinstance(value, str):
            cell["sort_key"] = number = float(getattr(value, "value", value))
            value = formatter(value) if math.isfinite(number) else ""
        self.setdefault(heading, []).append({"text": str(value), **cell})

    @property
    def headings(self) -> list[str]:
        """Those of the columns that hold any value. The page omits the others."""
        return [heading for heading, cells in self.items() if any(c["text"] for c in cells)]


def _format_fraction(fraction: float) -> str:
    return f"{100 * fraction:.{1 if 0 < fraction < 0.01 else 0}f} %"


def protect_spaces(text: str) -> str:
    """Keep a quantity such as x = 7 ± 3 % on one line, with no-break spaces."""
    return re.sub(r" (?=[±%=]|(?:s|Hz)\b)|(?<=[±=]) ", "\N{NO-BREAK SPACE}", text)


def round_mantissa(values: Array, bits: int = THREE_DIGITS) -> Array:
    """Return float32 values with a mantissa of ``bits``, which compress to two bytes or less."""
    with np.errstate(over="ignore"):
        rounded = np.array(values, np.float32)
    rounded[~np.isfinite(rounded)] = np.nan
    integers, dropped_bits = rounded.view(np.uint32), max(_FLOAT32_BITS - bits, 1)
    integers[...] = (integers + (1 << (dropped_bits - 1))) >> dropped_bits << dropped_bits
    return rounded


def write_page(
    path: Path, template: str, frame: Frame, charts: Catalogue, data: Spec, **context: Any
) -> None:
    """Render ``template`` with ``context``. The page's scripts get ``data``.

    The template embeds a chart as "figure.chart"; only the figures that it names are described.
    """
    data = data | {"colours": {"text": TEXT_COLOUR, "rich": RICH}, "charts": {}}
    describe = cache(lambda figure: charts[figure]().charts if figure in charts else {})

    def embed_chart(key: str) -> bool:
        figure, name = key.split(".")
        if chart := describe(figure).get(name):
            data["charts"][key] = convert_chart(chart)
        return chart is not None

    context |= {**frame._asdict(), "data": data, "figures": charts, "embed_chart": embed_chart}
    with path.open("wb") as file:
        page = _create_environment().get_template(f"{template}.html.jinja")
        page.stream(context).dump(file, "utf-8", "replace")


@cache
def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.loader = jinja2.FileSystemLoader(_TEMPLATES)
    environment.undefined = jinja2.StrictUndefined
    environment.add_extension("jinja2.ext.do")
    plotly = find_spec("plotly")  # Only its script is needed, and importing it is slow.
    assert plotly and plotly.origin
    script = Path(plotly.origin).parent / "package_data" / "plotly.min.js"
    environment.globals.update(plotly_script=script, templates=_TEMPLATES, version=__version__)
    environment.globals.update(Table=Table, percent=_format_fraction, colour=get_category_colour)
    environment.filters.update(protect_spaces=protect_spaces, pack=_pack_data)
    return environment


def _pack_data(data: Spec) -> tuple[str, str]:
    """Return JSON, and its arrays as one compressed block in base64; neither holds a ``<``."""
    block = bytearray()

    def encode(item: Any) -> Any:
        if isinstance(item, np.ndarray) and item.ndim:
            dtype = _STORED_TYPES.get(item.dtype.name, "<f4" if item.dtype.kind == "f" else "<i4")
            array, offset = np.ascontiguousarray(item, dtype), len(block)
            # Every value's first byte, then every second byte and so on: it compresses better.
            block.extend(array.reshape(-1, 1).view(np.uint8).T.tobytes())
            return {"$array": [array.dtype.name, offset, array.shape]}
        if isinstance(item, dict):
            return {key: encode(value) for key, value in item.items() if value is not None}
        if isinstance(item, list | tuple):
            return [encode(value) for value in item]
        item = item.item() if hasattr(item, "item") else item
        return None if isinstance(item, float) and not math.isfinite(item) else item

    text = json.dumps(encode(data), separators=(",", ":")).replace("<", r"\u003c")
    return text, base64.b64encode(zlib.compress(block, 1)).decode()
