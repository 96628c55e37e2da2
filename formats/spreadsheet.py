"""Excel workbooks. A sheet's layout is inferred as that of delimited text is."""

import datetime
import itertools
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError, import_library
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import Channel, SignalFile
from .delimited import AMBIGUOUS_COMMA, DECIMAL_MARKS, create_channels, infer_layout
from .reader_settings import TextSettings
from .text_table import COMMENT, Dialect, EmptyTableError, FieldKind, TextTable

_SNIFFED_ROWS = 100  # in which numbers that are stored as text show their decimal mark


class _SheetTable(TextTable):
    """A table whose lines are lists of cells. Only cells that hold text are parsed."""

    rows: list[Any]

    def _read_chunks(self) -> Iterator[tuple[list[Any], float]]:
        yield self.rows[self.header_line_count :], 1.0

    def _parse_plain_lines(self, lines: list[Any]) -> Array | None:
        if set(self.kinds) == {FieldKind.NUMBER} and len(self.kinds) == len(lines[0]):
            with suppress(ValueError, TypeError):
                cells = itertools.chain.from_iterable(lines)
                return np.fromiter(cells, float, len(lines) * len(lines[0])).reshape(len(lines), -1)
        return None

    def _split_row(self, line: Any) -> list[Any]:
        if all(isinstance(cell, str) for cell in line) or COMMENT.match(str(line[0])):
            return super()._split_row(self.replace_blanks(_format_row(line, self.dialect.decimal)))
        fields: list[Any] = []
        for cell in line:  # Text may hold several fields, as a vector does.
            if isinstance(cell, str):
                fields += self.dialect.split_line(self.replace_blanks(_format_cell(cell, ".")))
            else:
                fields.append(cell)
        return self._drop_surplus_fields(fields)

    def _parse_field(self, column: int, text: Any, dialect: Dialect) -> float | None:
        if isinstance(text, str) or self.kinds[column] is FieldKind.TEXT:
            return super()._parse_field(column, text, dialect)
        if self.kinds[column] is FieldKind.TIMESTAMP:
            if type(text) is datetime.date:  # A date and time at midnight arrives as a date.
                return 0.0
            if isinstance(text, datetime.datetime | datetime.time):
                return 3600 * text.hour + 60 * text.minute + (text.second + text.microsecond / 1e6)
        elif isinstance(text, datetime.timedelta) and self.units[column] == "s":
            return text.total_seconds()
        elif type(text) in (int, float):
            return float(text)
        return None


def read_spreadsheet(path: Path, settings: TextSettings) -> SignalFile:
    calamine = import_library("python_calamine", f"Reading {path}")
    # Old releases of calamine lack that argument. `read_channels` restores the filters.
    warnings.filterwarnings("ignore", "The default load_merged_cells", DeprecationWarning)
    book = calamine.CalamineWorkbook.from_path(str(path))
    sheets: dict[str, list[Channel]] = {}
    excluded = []
    for name in book.sheet_names:
        if rows := book.get_sheet_by_name(name).to_python(skip_empty_area=False):
            try:
                sheets[name] = _read_sheet(Path(f"{path}, sheet {name}"), rows, settings)
            except EmptyTableError:
                excluded.append(name)
    ReaderCode.EMPTY_SHEETS.emit_for(path, names=excluded, total=len(sheets) + len(excluded))
    channels = []
    for name, sheet in sheets.items():
        if len(sheets) > 1:  # Positions then count across the sheets.
            sheet = [replace(c, name=f"{name}/{c.name}", group=(name,), position=0) for c in sheet]
        channels += sheet
    return SignalFile(path, "Excel", channels)


def _read_sheet(source: Path, rows: list[list[Any]], settings: TextSettings) -> list[Channel]:
    settings = replace(settings, decimal=_sniff_decimal_mark(source, rows, settings))
    lines = (_format_row(row, DECIMAL_MARKS[settings.decimal]) for row in rows)
    table = infer_layout(source, lines, settings, "\t" if len(rows[0]) > 1 else "", _SheetTable)
    assert isinstance(table, _SheetTable)
    table.rows = rows
    return create_channels(table, table.drop_summary_rows(table.read_columns()))


def _sniff_decimal_mark(source: Path, rows: list[list[Any]], settings: TextSettings) -> str:
    """Return "point" or "comma", for the numbers that a sheet stores as text."""
    cells = itertools.chain(*rows[settings.skip_rows : settings.skip_rows + _SNIFFED_ROWS])
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    with_point, with_comma = (
        [text for text in texts if Dialect(None, mark).parse_number(text) is not None]
        for mark in ".,"
    )
    if not (examples := [text for text in with_point + with_comma if "," in text]):
        return "point"
    if settings.decimal != "auto":
        return settings.decimal
    if len(with_point) == len(with_comma):
        raise InputError(f"{source}: {AMBIGUOUS_COMMA.format(examples[0])}")
    return "point" if len(with_point) > len(with_comma) else "comma"


def _format_row(row: list[Any], decimal: str) -> str:
    """Return a line with tabs, from which the layout is inferred."""
    return "\t".join(_format_cell(cell, decimal) for cell in row)


def _format_cell(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds()} s".replace(".", decimal)
    if type(cell) is datetime.date:
        return f"{cell} 00:00:00"
    return " ".join(str(cell).replace('"', "'").split())
