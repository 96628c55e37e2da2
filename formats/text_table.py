"""The one parser of numbers in text: a dialect's fields, and the rows of a known layout."""

from __future__ import annotations

import csv
import re
import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..algorithms.summary.reader_diagnostics import ReaderCode
from . import file_access
from .time_axis import SECONDS_PER_UNIT

_CHUNK_CHARACTERS = 1 << 18  # parsed at once, to stay in the processor's cache
_CAPACITY_MARGIN = 1.1  # times the rows that the file's size implies: later rows may be shorter
_MAX_FOOTER_LINES = 10
_TAIL_LINES = 50  # at the end of a table, with which its last rows are compared
_MIN_TAIL_ROWS = 5  # With fewer, a short value or a column's sum may be chance.
_MAX_DROPPED_ZEROS = 2  # by which a complete value may be shorter than values of varying length
_SUM_TOLERANCE = 0.01  # relative. A spreadsheet adds exact values, and exports rounded ones.
_DOS_END_OF_FILE = "\x1a"

# A spreadsheet's error values start like a comment.
COMMENT = re.compile(r"\s*(#(?!N/A|DIV/0|VALUE!|REF!|NUM!|NAME\?|NULL!)|%|//|!)+\s*")
_MISSING_VALUES = {"", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}
_FLOAT = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
# Where an "e" belongs in 1.5D3, and in 1.5-100, as Fortran writes an exponent of three digits.
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])(?:[dD]|(?=[-+]\d{3}$))")
_THOUSANDS_MARKS = {".": re.compile(r"[,' \xa0\u202f]"), ",": re.compile(r"[.' \xa0\u202f]")}
_GROUPED_NUMBERS = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}({mark.pattern}\d{{3}})+([{decimal}]\d*)?")
    for decimal, mark in _THOUSANDS_MARKS.items()
}
_TIMESTAMP = re.compile(
    r"(?:(?:\d{8}|\w{1,9}[./ -]\w{1,9},?[./ -]\d{1,4},?|\d+ days?,?)[ T_]+)?"  # a date, or days
    r"(?:(?P<hours>\d\d?):|(?=\d\d:\d\d[.,]))"  # Without hours, the seconds need a fraction.
    r"(?P<minutes>\d\d):(?P<seconds>\d\d(?:[.,]\d+)?)"
    r"(?:\s?(?P<meridiem>[AaPp])\.?[Mm]\.?)?"
    r"(?:Z|\s?[-+]\d\d:?\d\d|\sUTC)?"  # a time zone
)
_SI_PREFIXES = {"M": 1e6, "k": 1e3, "h": 1e2, "": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6}
_SI_UNIT = rf"[{''.join(_SI_PREFIXES)}]?(?:(?i:pa|v|bar[ag]?|a|n|g|hz|w)|m)"
UNIT_PATTERN = (
    rf"(?:{'|'.join(sorted(SECONDS_PER_UNIT, key=len, reverse=True))}|{_SI_UNIT}"
    r"|(?i:psi[agd]?|volts?|rpm|atm|torr|dba?|deg\w*|k|°?[cf])"
    r"|(?i:(?:mm|cm|in)(?:h2o|hg|wc|ws|wg))"  # a manometer's column
    r"|[a-zA-Z]+[23³]?/[a-z]+[23²]?|%)"  # a ratio, such as kg/s
)
_PREFIXED_UNIT = re.compile(rf"([{''.join(_SI_PREFIXES)}]?)((?i:pa|v|bar|a|n|g|hz|w)|m)")
_QUANTITY = re.compile(rf"([-+\u2212]?[\d.,]+(?:[eE][-+]?\d+)?)\s?({UNIT_PATTERN})")
# Quoted text, a number with its unit or AM or PM, or a word. A lone capital but V is a flag.
_SPACED_FIELD = re.compile(rf'"([^"]*)"|(\S*\d (?:[AP]M|(?![A-UW-Z]\b){UNIT_PATTERN})(?!\S)|\S+)')
_SUMMARY_LABEL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|range|count|rms"
    r"|(std?|standard)\.? ?(dev(iation)?)?|variance"
    r"|summe|gesamt|ergebnis|mittelwert|somme|moyenne|suma|promedio|totale|somma|media)[.:]?",
    re.IGNORECASE,
)


class EmptyTableError(InputError):
    """A file has a header and no rows, as a solver leaves it before its first write."""


class FieldKind(Enum):
    NUMBER = auto()
    QUANTITY = auto()  # a number with its unit, as in "0.5 ms"
    TIMESTAMP = auto()  # as in "2024-03-01 10:00:00.5"
    TEXT = auto()


@dataclass(frozen=True)
class Dialect:
    """How a line is split into fields, and how numbers are written."""

    delimiter: str | None = None  # None for any white space
    decimal: str = "."

    def split_line(self, line: str) -> list[str]:
        if self.delimiter is None:
            return [quoted or word for quoted, word in _SPACED_FIELD.findall(line)]
        if '"' not in line:
            return [text.strip() for text in line.split(self.delimiter)]
        try:
            fields = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error:
            return [line]
        return [text.strip() for text in fields]

    def parse_number(self, text: str) -> float | None:
        """Return the value, NaN if it is marked as missing, or None if it is no number."""
        if self.decimal == "." and _FLOAT.fullmatch(text):
            return float(text)
        if text.lower() in _MISSING_VALUES:
            return np.nan
        text = text.replace("\N{MINUS SIGN}", "-")
        if _GROUPED_NUMBERS[self.decimal].fullmatch(text):
            text = _THOUSANDS_MARKS[self.decimal].sub("", text)
        if self.decimal == "," and "." in text:
            return None
        text = _FORTRAN_EXPONENT.sub("e", text.replace(self.decimal, "."))
        return float(text) if _FLOAT.fullmatch(text) else None

    def parse_quantity(self, text: str) -> tuple[float, str] | None:
        """Return the value and the unit of a field such as ``0.5 ms``."""
        match = _QUANTITY.fullmatch(text)
        value = self.parse_number(match[1]) if match else None
        return (value, match[2]) if match and value is not None else None

    def classify_field(self, text: str) -> FieldKind | None:
        """Return the field's kind, or None for a missing value, which fits any column."""
        if (value := self.parse_number(text)) is not None:
            return None if value is np.nan else FieldKind.NUMBER
        if _TIMESTAMP.fullmatch(text):
            return FieldKind.TIMESTAMP
        return FieldKind.QUANTITY if self.parse_quantity(text) else FieldKind.TEXT

    def has_numbers(self, fields: list[str]) -> bool:
        kinds = map(self.classify_field, fields)
        return any(kind in (FieldKind.NUMBER, FieldKind.QUANTITY) for kind in kinds)


def parse_time_of_day(text: str) -> float | None:
    """Return seconds since midnight. The date is ignored: its order of day and month is unknown."""
    if not (match := _TIMESTAMP.fullmatch(text)):
        return None
    hours = int(match["hours"] or 0)
    if match["meridiem"]:
        hours = hours % 12 + (12 if match["meridiem"] in "Pp" else 0)
    return 3600 * hours + 60 * int(match["minutes"]) + float(match["seconds"].replace(",", "."))


def _convert_unit(value: float, unit: str, target_unit: str) -> float | None:
    """Return ``value`` in ``target_unit``, or None if the units differ by more than a prefix."""
    if unit == target_unit:
        return value
    if unit in SECONDS_PER_UNIT and target_unit in SECONDS_PER_UNIT:
        return value * (SECONDS_PER_UNIT[unit] / SECONDS_PER_UNIT[target_unit])
    source, target = _PREFIXED_UNIT.fullmatch(unit), _PREFIXED_UNIT.fullmatch(target_unit)
    if source and target and source[2] == target[2]:
        return value * (_SI_PREFIXES[source[1]] / _SI_PREFIXES[target[1]])
    return None


@dataclass
class TextTable:
    """The layout of a text table, and the parser of its rows."""

    path: Path
    header_line_count: int
    kinds: list[FieldKind]  # by column
    dialect: Dialect = field(default_factory=Dialect)
    is_solver_output: bool = False  # Solvers end every line, so an unterminated one is truncated.
    blank_characters: str = ""  # that count as spaces, such as the brackets of vectors
    encoding: str = ""
    names: list[str] = field(default_factory=list)  # by column; "" if the header gives none
    units: list[str] = field(default_factory=list)  # likewise
    sample_rate: float | None = None  # that the header states
    header_lines: frozenset[str] = frozenset()  # skipped if they recur among the rows
    max_extra_fields: int = 0  # at the end of a row, such as a comment
    skip_invalid_lines: bool = False
    is_truncated: bool = field(default=False, init=False)  # so that the last line was excluded

    def __post_init__(self) -> None:
        self._footer: list[tuple[int, str]] = []  # line number and problem, below the last row
        self._tail: deque[Any] = deque(maxlen=_TAIL_LINES)  # the lines of the last rows

    def read_columns(self) -> Array:
        """Return ``(columns, rows)``, with NaN in text columns and timestamps in seconds."""
        columns = np.empty((len(self.kinds), 0))
        row_count, line_count = 0, self.header_line_count
        for lines, fraction_read in self._read_chunks():
            rows = self.parse_lines(lines, line_count + 1)
            start, row_count = row_count, row_count + len(rows)
            if row_count > columns.shape[1]:
                capacity = int(row_count * max(_CAPACITY_MARGIN / fraction_read, 2))
                previous, columns = columns, np.empty((len(columns), capacity))
                columns[:, :start] = previous[:, :start]
            columns[:, start:row_count] = rows.T
            line_count += len(lines)
        if not row_count:
            raise EmptyTableError(f"{self.path} has no rows of numbers.")
        if self._footer:
            count, line = len(self._footer), self._footer[0][0]
            ReaderCode.FOOTER.emit_for(self.path, count=count, total=line_count, line=line)
        return columns[:, :row_count]

    def read_interleaved_columns(self) -> Array:
        """Read like `read_columns`, but faster for a plain file, whose columns are then strided."""
        is_plain = self.dialect.decimal == "." and not self.blank_characters
        is_terminated = file_access.read_last_bytes(self.path, 1) == b"\n"
        if is_plain and is_terminated and self.path.suffix != ".gz":
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # `read_columns` reports a file without rows.
                rows = self._load_text(self.path, self.header_line_count)
            if rows is not None and len(rows):
                return rows.T
        return self.read_columns()

    def parse_lines(self, lines: list[str], first_line_number: int) -> Array:
        """Return ``(rows, columns)``: by NumPy at once or, if that fails, line by line."""
        if not self._footer and (rows := self._parse_plain_lines(lines)) is not None:
            self._tail.extend(lines[-_TAIL_LINES:])
            return rows
        parsed = (self._parse_row(*numbered) for numbered in enumerate(lines, first_line_number))
        return np.array(list(filter(None, parsed)), float).reshape(-1, len(self.kinds))

    def replace_blanks(self, text: str) -> str:
        for character in self.blank_characters:
            text = text.replace(character, " ")
        return text

    def drop_summary_rows(self, columns: Array) -> Array:
        """Return the ``columns`` that were read, without totals or statistics below the samples."""
        row_count = columns.shape[1]
        sample_count = row_count - self._count_labelled_rows()
        sample_count -= _is_last_row_sum(columns[:, :sample_count])
        ReaderCode.SUMMARY_ROWS.emit_for(self.path, count=row_count - sample_count, total=row_count)
        return columns[:, :sample_count]

    def _count_labelled_rows(self) -> int:
        """Count the last rows labelled like Total. A label that recurs describes samples."""
        columns = [column for column, kind in enumerate(self.kinds) if kind is FieldKind.TEXT]
        tail = map(self._split_row, reversed(self._tail))
        rows = (row for row in tail if len(row) == len(self.kinds))
        labels = [[row[column] for column in columns] for row in rows] if columns else []
        all_labels = [label for row in labels for label in row]
        for count, row in enumerate(labels):
            if not any(_is_summary_label(text) and all_labels.count(text) == 1 for text in row):
                return count
        return 0

    def _read_chunks(self) -> Iterator[tuple[list[str], float]]:
        """Yield whole lines below the header, with the approximate fraction of the file read."""
        line_number, character_count = self.header_line_count + 1, 0
        tail: list[str] = []
        with file_access.open_text(self.path, self.encoding) as file:
            for _ in range(self.header_line_count):
                file.readline()
            while chunk := file.read(_CHUNK_CHARACTERS):
                chunk += (rest_of_line := file.readline(file_access.MAX_LINE_LENGTH))
                if len(rest_of_line) == file_access.MAX_LINE_LENGTH:
                    raise self._create_error(line_number + chunk.count("\n"), "it is too long")
                character_count += len(chunk)
                file_access.check_unpacked_size(self.path, character_count)
                lines = self.replace_blanks(chunk).split("\n")
                unterminated = lines.pop()
                tail = (tail + lines[-_TAIL_LINES:])[-_TAIL_LINES:]
                line_number += len(lines)
                if self._is_truncated(unterminated, chunk[-1], tail, line_number):
                    self.is_truncated = True
                    ReaderCode.LAST_LINE_TRUNCATED.emit_for(self.path, count=1, total=line_number)
                elif unterminated:
                    lines.append(unterminated)
                yield lines, character_count / self.path.stat().st_size

    def _is_truncated(self, line: str, last_character: str, tail: list[str], number: int) -> bool:
        """Return True if an unterminated line lacks fields, or clearly lacks digits."""
        fields, width = self.dialect.split_line(line), len(self.kinds)
        is_text_first = len(fields) > 1 and self.dialect.classify_field(fields[0]) is FieldKind.TEXT
        if not any(fields) or (is_text_first and self.kinds[0] is not FieldKind.TEXT):  # a footer
            return False
        if len(fields) < width or self.kinds[-1] is FieldKind.TEXT:
            return len(fields) < width
        if self.kinds[-1] is FieldKind.QUANTITY:
            return not self.dialect.parse_quantity(fields[-1])
        if self._parse_field(width - 1, fields[-1], self.dialect) is None:
            return True
        rows = map(self.dialect.split_line, tail)
        lengths = [len(row[-1].lstrip("+-")) for row in rows if len(row) == width]
        length = len(fields[-1].lstrip("+-"))
        if (length and last_character in ") \t") or length >= max(lengths, default=0):
            return False
        min_length = min(lengths) - (_MAX_DROPPED_ZEROS if len(set(lengths)) > 1 else 0)
        if self.is_solver_output or (len(lengths) >= _MIN_TAIL_ROWS and length < min_length):
            return True
        ReaderCode.LAST_LINE_UNTERMINATED.emit_for(self.path, line=number)
        return False

    def _parse_plain_lines(self, lines: list[str]) -> Array | None:
        if not any(map(str.strip, lines)):  # NumPy warns of empty input.
            return None
        if self.dialect.decimal == ".":
            return self._load_text(lines)
        # Beside a decimal comma, a point is a thousands mark.
        if self.dialect.delimiter == "," or "." in "".join(lines):
            return None
        return self._load_text([line.replace(",", ".") for line in lines])

    def _load_text(self, source: Path | list[str], skip_rows: int = 0) -> Array | None:
        """Return the rows of text with decimal points, or None unless ``np.loadtxt`` reads all."""

        def convert_field(column: int, text: str) -> float:
            if (value := self._parse_field(column, text.strip(), Dialect())) is None:
                raise ValueError(text)
            return value

        converters: Any = {
            column: (lambda _: np.nan) if kind is FieldKind.TEXT else partial(convert_field, column)
            for column, kind in enumerate(self.kinds)
            if kind is not FieldKind.NUMBER
        }
        try:
            rows = np.loadtxt(
                source,
                delimiter=self.dialect.delimiter,
                comments=None,
                quotechar='"',
                ndmin=2,
                skiprows=skip_rows,
                converters=converters or None,
                encoding=file_access.resolve_encoding(self.encoding),
            )
        except ValueError:
            return None
        return rows if rows.shape[1] == len(self.kinds) else None

    def _split_row(self, line: str) -> list[str]:
        """Return the fields without surplus ones; none for a blank line, comment or header."""
        fields = self.dialect.split_line(line.rstrip(_DOS_END_OF_FILE))
        if not any(fields) or COMMENT.match(line) or line in self.header_lines:
            return []
        return self._drop_surplus_fields(fields)

    def _drop_surplus_fields(self, fields: list[str]) -> list[str]:
        while (surplus := len(fields) - len(self.kinds)) > 0:
            if fields[-1] != "" and surplus > self.max_extra_fields:
                break
            fields.pop()
        return fields

    def _parse_row(self, number: int, line: str) -> list[float | None] | None:
        """Return a row's values. Any other line is skipped, joins the footer, or raises."""
        if not (fields := self._split_row(line)):
            return None
        if len(fields) == len(self.kinds):
            values = [self._parse_field(i, text, self.dialect) for i, text in enumerate(fields)]
            if None not in values:
                if self._footer:  # A row follows the text, so that was no footer.
                    raise self._create_error(*self._footer[0])
                self._tail.append(line)
                return values
            problem = f"{str(fields[values.index(None)])[:40]!r} is not a number"
        else:
            problem = f"it has {len(fields)} values where the other rows have {len(self.kinds)}"
        if self.skip_invalid_lines:
            ReaderCode.LINE_SKIPPED.emit_for(self.path, line=number, problem=problem)
            return None
        self._footer.append((number, problem))
        is_typed = not isinstance(fields[0], str)  # a spreadsheet's number or date
        is_row = is_typed or self.dialect.classify_field(fields[0]) not in (FieldKind.TEXT, None)
        is_invalid_row = is_row and not any(map(_is_summary_label, fields))
        if is_invalid_row or len(self._footer) > _MAX_FOOTER_LINES:
            raise self._create_error(*self._footer[0])
        return None

    def _parse_field(self, column: int, text: str, dialect: Dialect) -> float | None:
        """Return the value, or None if the field is not of its column's kind."""
        kind = self.kinds[column]
        if kind is FieldKind.TEXT:
            return np.nan
        if kind is FieldKind.TIMESTAMP:
            return parse_time_of_day(text)
        if kind is FieldKind.QUANTITY and (quantity := dialect.parse_quantity(text)):
            return _convert_unit(*quantity, self.units[column])
        return dialect.parse_number(text)

    def _create_error(self, line_number: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line_number}: {problem}.")


def _is_summary_label(cell: object) -> bool:
    return bool(_SUMMARY_LABEL.fullmatch(str(cell)))


def _is_last_row_sum(columns: Array) -> bool:
    """Return True if each value in the last row is the sum of its column, whatever its label.

    One of them must lie outside its column's range: a whole period of a sine sums to a sample.
    """
    if columns.shape[1] <= _MIN_TAIL_ROWS:
        return False
    is_out_of_range = False
    for column in columns:
        samples, last = column[:-1], column[-1]
        if not np.isfinite(last):
            continue
        if not np.isfinite(total := samples.sum()):  # Copy a long column only if necessary.
            samples = samples[np.isfinite(samples)]
            total = samples.sum()
        if not len(samples) or abs(total - last) > _SUM_TOLERANCE * abs(last):
            return False
        is_out_of_range |= not samples.min() <= last <= samples.max()
    return is_out_of_range
