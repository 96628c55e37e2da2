"""Terminal output: lines, tables, JSON and progress bars."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def silence_vtk() -> None:
    """Suppress VTK's log and output window, as the commands report errors themselves."""
    from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow

    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    vtkOutputWindow.GetInstance().SetDisplayModeToNever()


@contextmanager
def show_progress(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a callback that takes the completed fraction, and draws a bar on a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% {bar} {elapsed}<{remaining}"
    with tqdm(desc=title, total=1.0, bar_format=layout, leave=False, delay=0.3) as bar:
        yield lambda fraction: bar.update(fraction - bar.n)


def print_lines(*lines: object) -> None:
    """Print lines with their control characters escaped, as names from a file may hold any."""
    for line in lines:
        print("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(line)), flush=True)


def format_error(error: Exception) -> str:
    return str(error) or "There is not enough memory."  # A MemoryError has no message.


def format_table(rows: Iterable[Sequence[Any]], alignments: str) -> list[str]:
    """Align ``rows`` in columns; ``alignments`` has a ``<`` or ``>`` for each column."""
    rows = list(rows)
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{!s:{a}{width}}}" for a, width in zip(alignments, widths, strict=False))
    return [layout.format(*row).rstrip() for row in rows]


def to_json(value: Any, indent: int | None = None) -> str:
    """Serialise as strict JSON: NumPy values as built-in types, and non-finite floats as null."""
    return json.dumps(_convert_to_builtin(value), indent=indent)


def _convert_to_builtin(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _convert_to_builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_builtin(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
