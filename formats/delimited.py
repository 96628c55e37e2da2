"""Delimited text as people, spreadsheets, scopes and solvers save it: inference of its layout."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.errors import InputError
from ..algorithms.summary.reader_diagnostics import ReaderCode
from .channels import Channel, SignalFile, check_column_count, make_names_unique, split_words
from .file_access import read_first_lines
from .labview import SIGNATURE, read_labview
from .probes import is_probe_path, name_components, read_probes
from .reader_settings import TextSettings
from .text_table import COMMENT, UNIT_PATTERN, Dialect, EmptyTableError, FieldKind, TextTable
from .time_axis import (
    SECONDS_PER_UNIT,
    TIME_OF_DAY,
    TIME_WORDS,
    parse_sample_rate,
    resolve_restarts,
    select_time_channel,
    spread_repeated_times,
)

Row = list[str]
NUMBER, QUANTITY, TIMESTAMP, TEXT = FieldKind

DECIMAL_MARKS = {"point": ".", "comma": ","}
AMBIGUOUS_COMMA = (
    "the comma in {!r} may or may not be a decimal mark. "
    "Set the decimal mark to point or comma (--decimal)."
)
_LAYOUT_HINT = (
    "For an unusual layout, give the rows to skip (--skip-rows), the columns by their positions "
    "(--pressure, --time-column) and the --sample-rate."
)
_DELIMITERS = ("\t", ";", "|", ",", None)  # The first wins a tie. None is any white space.
_MIN_SAMPLE_LINES, _MAX_SAMPLE_LINES = 6, 400  # that are neither blank nor comments
_MAX_SAMPLE_CHARACTERS = 1 << 19
_MAX_TITLE_LINES = 30  # With more than twice as many, only the sample's second half is sniffed.
_SNIFFED_CHARACTERS = 8000
_MIN_NUMBER_FRACTION = 0.2  # of a column, whose other fields are then errors and not labels
_MAX_HEADING_ROWS = 8  # of names, units and labels. Lines above these are titles.
_MAX_SETTING_LINES, _MAX_SETTING_LENGTH = 500, 300  # A header of probes may have megabytes.
_RATE_TOLERANCE = 0.001  # relative, between a stated rate and a stated step
_SECONDS_PER_DAY = 86_400

_FLUENT_NAMES_START = '("'  # as in ("Time Step" "p" "flow-time")
_TECPLOT_NAMES = re.compile(r"(?ims)^\s*VARIABLES\s*=(.*?)(?=^\s*(?:ZONE|\w*AUXDATA)\b|\Z)")
_COMPONENT = r"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan)"
_VECTOR = re.compile(rf'"?[(\[]\s*({_COMPONENT}(?:[\s,;]+{_COMPONENT})+)\s*[)\]]"?')
# Anything in brackets, a known unit, 1/min, 1 or - for no unit, or degrees with any sign.
_UNIT_FIELD = re.compile(rf"[\[(].*[\])]|(?i:{UNIT_PATTERN})|1/\w+|[1-]|\S?[cfCF]")
_SETTING = re.compile(
    r"(?P<key>[^\W\d][^\d,;:=\t\n]*)[ \t,;:=\"]+"
    r"(?P<value>[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?) ?(?P<unit>[\w/µ]*)"
)


def read_text_file(path: Path, settings: TextSettings) -> SignalFile:
    """Read a solver's probes, a LabVIEW file or delimited text, as the content shows."""
    if is_probe_path(path, settings.encoding):
        probes = read_probes(path, as_table=True, encoding=settings.encoding)
        channels = [Channel(*column) for column in probes.get_columns().items()]
        return SignalFile(path, probes.format, channels)
    if next(read_first_lines(path, settings.encoding), "").startswith(SIGNATURE):
        return read_labview(path, settings.encoding)
    table = infer_layout(path, read_first_lines(path, settings.encoding), settings)
    is_fluent = any(line.startswith(_FLUENT_NAMES_START) for line in table.header_lines)
    table.is_solver_output = is_fluent
    channels = create_channels(table, table.drop_summary_rows(table.read_columns()))
    if not is_fluent:
        return SignalFile(path, "delimited text", channels)
    # Fluent appends to its report, from whichever time or iteration a run restarts.
    time = select_time_channel(channels) or channels[0]
    if np.isfinite(time.values).all():
        rows, times = resolve_restarts(time.values, path, "rows", truncate=True)
        for channel in channels:
            channel.values = channel.values[rows]
        time.values = spread_repeated_times(times, path)
    return SignalFile(path, "Fluent report", channels)


def create_channels(table: TextTable, columns: Array) -> list[Channel]:
    """Return a channel for each of the table's ``(columns, rows)`` that holds numbers."""
    channels, excluded = [], []
    for index, name in enumerate(make_names_unique(table.names)):
        values, unit = columns[index], table.units[index]
        if table.kinds[index] is TIMESTAMP:  # Unwrap at midnight.
            is_new_day = np.diff(values, prepend=values[0]) < -_SECONDS_PER_DAY / 2
            values = values + _SECONDS_PER_DAY * np.cumsum(is_new_day)
        if not (np.isnan(values[0]) and np.isnan(values).all()):  # The first test is for speed.
            channels.append(Channel(name, values, unit, position=index + 1, rate=table.sample_rate))
        elif table.names[index]:
            excluded.append(name)
    if not channels:
        raise EmptyTableError(f"{table.path} has no rows of numbers.")
    ReaderCode.TEXT_COLUMNS.emit_for(table.path, names=excluded, total=len(channels + excluded))
    return channels


def infer_layout(
    path: Path,
    all_lines: Iterable[str],
    settings: TextSettings,
    delimiter: str = "",
    table_type: type[TextTable] = TextTable,
) -> TextTable:
    """Infer a table's layout from the first of ``all_lines``. ``delimiter`` is "" unless known."""
    raw_lines = _sample_lines(path, all_lines, settings.skip_rows)
    last = raw_lines[-1]  # Every second comma in it may be a decimal mark.
    check_column_count(path, max(last.count(",") // 2, last.count(";"), len(last.split())))
    last_rows = list(islice(filter(_is_data_candidate, reversed(raw_lines)), 3))
    has_vectors = sum(bool(_VECTOR.search(row)) for row in last_rows) > len(last_rows) / 2
    # The header names a vector once, so it counts as one value until the names are known.
    lines = [_replace_vectors(line, "0") for line in raw_lines] if has_vectors else raw_lines
    dialect, kinds = _sniff_rows(path, lines, DECIMAL_MARKS.get(settings.decimal, ""), delimiter)
    start = _find_first_row(path, lines, dialect, kinds)
    table = table_type(path, start, kinds, dialect, encoding=settings.encoding)
    _parse_header(table, raw_lines[:start])
    if dialect.delimiter and not table.names[-1] and not dialect.split_line(lines[start])[-1]:
        kinds[-1] = TEXT  # a delimiter at the end of each line
    for column, kind in enumerate(kinds):  # The values' units override the header's.
        if kind is TIMESTAMP:
            table.units[column] = TIME_OF_DAY
        elif kind is QUANTITY:
            rows = (row for row in map(dialect.split_line, lines[start:]) if column < len(row))
            quantities = filter(None, (dialect.parse_quantity(row[column]) for row in rows))
            table.units[column] = next((unit for _, unit in quantities), "")
    if has_vectors:
        _split_vector_columns(table, raw_lines[start:])
    table.header_lines = frozenset(map(table.replace_blanks, raw_lines[:start]))
    return table


def _sample_lines(path: Path, all_lines: Iterable[str], skip_rows: int) -> list[str]:
    """Return enough lines to infer the layout. Skipped ones are blank, to keep the numbering."""
    lines: list[str] = []
    line_count = character_count = 0
    for line in all_lines:
        lines.append(line if len(lines) >= skip_rows else "")
        if lines[-1].strip() and not COMMENT.match(line):
            line_count += 1
            character_count += len(line)
        is_large = character_count > _MAX_SAMPLE_CHARACTERS
        if line_count >= (_MIN_SAMPLE_LINES if is_large else _MAX_SAMPLE_LINES):
            break
    if not line_count:
        raise EmptyTableError(f"{path} has no rows of numbers.")
    return lines


def _is_data_candidate(line: str) -> bool:
    return bool(re.search(r"\d", line)) and not COMMENT.match(line)


def _sniff_rows(
    path: Path, lines: list[str], decimal: str, delimiter: str
) -> tuple[Dialect, list[FieldKind]]:
    """Return the dialect and each column's kind. ``decimal`` and ``delimiter`` may be ""."""
    data = list(filter(_is_data_candidate, lines))
    heading = next((line for line in lines if line.strip() and line not in data[1:]), "")
    if len(data) > 2 * _MAX_TITLE_LINES:
        data = data[len(data) // 2 :]
    data = data[:: 1 + sum(map(len, data)) // _SNIFFED_CHARACTERS]
    try:
        dialect = _sniff_dialect(data, heading, decimal, delimiter)
    except InputError as error:
        raise InputError(f"{path}, line {lines.index(data[0]) + 1}: {error}") from None
    rows = list(filter(dialect.has_numbers, map(dialect.split_line, data)))
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    kinds = [_classify_column(dialect, column) for column in columns]
    for column in _find_note_columns(lines, dialect, width):
        kinds[column] = TEXT
    return dialect, kinds


def _find_note_columns(lines: list[str], dialect: Dialect, width: int) -> list[int]:
    """Return the columns that are empty but for notes beside the first rows, as Tektronix's are."""
    last_rows = [row for row in map(dialect.split_line, lines[-10:]) if len(row) == width]
    empty = [i for i in range(width) if last_rows and not any(row[i] for row in last_rows)]
    for row in map(dialect.split_line, lines if empty else []):
        kinds = list(map(dialect.classify_field, row))
        is_data = all(kind is NUMBER or i in empty for i, kind in enumerate(kinds))
        if len(row) == width and is_data and TEXT in kinds:
            return empty
    return []


def _sniff_dialect(data: list[str], heading: str, decimal: str, delimiter: str) -> Dialect:
    """Return the dialect that parses the most digits. ``heading`` is the file's first line."""
    delimiters = [delimiter] if delimiter else _DELIMITERS
    candidates = [Dialect(between, mark) for between in delimiters for mark in decimal or ".,"]
    scores = {dialect: _count_parsed_digits(dialect, data) for dialect in candidates}
    best = max(candidates, key=scores.__getitem__)

    # A row such as 0,25 is two integers, or one fraction with a decimal comma.
    fractions = Dialect(None, ",")
    is_ambiguous = best.delimiter == "," and scores.get(fractions) == scores[best]
    if decimal or not scores[best]:
        return fractions if is_ambiguous else best
    if is_ambiguous and not any('"' in line for line in data):
        if not re.search(r"[^\W\d]", heading):
            raise InputError(AMBIGUOUS_COMMA.format(data[0].strip()))
        return best if "," in heading else fractions

    # A field such as 1,234 is a fraction, or has a thousands mark. 1.234 is taken as a fraction.
    with_comma = Dialect(best.delimiter, ",")
    if scores[with_comma] == scores[best] and best.delimiter != ",":
        for text in (text for line in data for text in best.split_line(line)):
            if "," in text and best.parse_number(text) != with_comma.parse_number(text):
                raise InputError(AMBIGUOUS_COMMA.format(text))
    return best


def _count_parsed_digits(dialect: Dialect, lines: list[str]) -> int:
    return sum(
        len(re.findall(r"\d", text))
        for row in map(dialect.split_line, lines)
        if len(row) > 1 or dialect.delimiter is None
        for text in row
        if dialect.classify_field(text) is not TEXT
    )


def _classify_column(dialect: Dialect, fields: Iterable[str]) -> FieldKind:
    counts = Counter(filter(None, map(dialect.classify_field, fields)))
    has_numbers = not counts or counts[NUMBER] / counts.total() >= _MIN_NUMBER_FRACTION
    if has_numbers and counts[QUANTITY] <= counts.total() / 2:
        return NUMBER
    return max((TIMESTAMP, QUANTITY, TEXT), key=counts.__getitem__)


def _find_first_row(path: Path, lines: list[str], dialect: Dialect, kinds: list[FieldKind]) -> int:
    def is_data_row(row: Row) -> bool:
        values = [pair for pair in zip(row, kinds, strict=False) if pair[1] is not TEXT]
        are_kinds_valid = all(
            dialect.classify_field(text) in (kind, None, NUMBER if kind is QUANTITY else kind)
            for text, kind in values
        )
        has_numbers = dialect.has_numbers([text for text, _ in values])
        return len(row) == len(kinds) and are_kinds_valid and has_numbers

    indices = (index for index, line in enumerate(lines) if is_data_row(dialect.split_line(line)))
    if (first := next(indices, None)) is None:
        raise EmptyTableError(f"{path} has no rows of numbers. {_LAYOUT_HINT}")
    # A single line of numbers above the names, such as a year, is part of the title.
    below = next(filter(any, map(dialect.split_line, lines[first + 1 :])), [])
    is_text = all(dialect.classify_field(text) is TEXT for text in below)
    return next(indices, first) if is_text and len(below) == len(kinds) > 1 else first


def _parse_header(table: TextTable, lines: list[str]) -> None:
    """Set the table's names, units and sample rate from the ``lines`` above its first row."""
    dialect, width = table.dialect, len(table.kinds)
    all_rows = enumerate((_split_heading(line, dialect, width) for line in lines), 1)
    numbered = {number: row for number, row in all_rows if re.search(r"\w", "".join(row))}
    rows, settings = _split_settings(list(numbered.values())[-_MAX_HEADING_ROWS:], dialect, width)
    table.sample_rate = _parse_stated_rate([*lines, *settings], dialect)
    table.names, table.units = [""] * width, [""] * width
    tecplot = _TECPLOT_NAMES.search("\n".join(lines))
    variables = re.findall(r'"([^"]*)"|([^\s,\\]+)', tecplot[1]) if tecplot else []
    if len(variables) == width:
        table.names = [quoted or word for quoted, word in variables]
    elif rows:
        number = max(numbered)
        is_comment = bool(COMMENT.match(lines[number - 1]))
        if headings := _select_headings(table, rows, number, is_comment):
            table.names, table.units = _parse_headings(headings)
        else:
            ReaderCode.TITLE_ASSUMED.emit_for(table.path, line=number)


def _split_heading(line: str, dialect: Dialect, width: int) -> Row:
    """Split a header line, into ``width`` fields if some convention gives that many."""
    if comment := COMMENT.match(line):
        line = line[comment.end() :]
    if line.startswith(_FLUENT_NAMES_START):
        line = line.strip()[1:-1]
    names = dialect.split_line(line)
    if len(names) != width and dialect.delimiter in (None, "\t"):
        by_wide_gaps = re.split(r"\s{2,}|\t", line.strip())
        with_units = re.findall(r"\S+(?: [\[(]\S*[\])])?", line)
        with_vectors = re.findall(r"\([^()]*\)|\S+", line)
        splits = (by_wide_gaps, with_units, with_vectors, line.split())
        names = next((split for split in splits if len(split) == width), names)
    while len(names) > width and not names[-1]:
        names.pop()
    # The rows may end in a delimiter where the header does not.
    return [*names, ""] if dialect.delimiter and width > 2 and len(names) == width - 1 else names


def _split_settings(rows: list[Row], dialect: Dialect, width: int) -> tuple[list[Row], Row]:
    """Return the rows without the settings on their right, and those settings as ``key=value``.

    Rigol's scopes write ``X,CH1,Start,Increment`` above ``Sequence,Volt,0,1e-4``.
    """
    if len(rows) < 2 or not len(rows[-2]) == len(rows[-1]) > width:
        return rows, []
    keys, values = rows[-2:]
    start = next((i for i, text in enumerate(values) if dialect.classify_field(text) is NUMBER), 0)
    if not 0 < start <= width:
        return rows, []
    settings = [f"{key}={value}" for key, value in zip(keys[start:], values[start:], strict=True)]
    return [row[:start] + [""] * (width - start) for row in (keys, values)], settings


def _parse_stated_rate(lines: list[str], dialect: Dialect) -> float | None:
    """Return the rate in settings such as "Sample rate: 10 kHz", if all of them agree."""
    text = "\n".join(line[:_MAX_SETTING_LENGTH] for line in lines[:_MAX_SETTING_LINES])
    rates = []
    for key, value, unit in _SETTING.findall(text):
        number = dialect.parse_number(value.rstrip(","))
        # Without a unit, these may be a flow rate or a temperature difference.
        is_ambiguous = key.strip() in ("rate", "Rate", "dT") and not unit
        rate = None if number is None or is_ambiguous else parse_sample_rate(key + unit, number)
        if rate:
            rates.append(rate)
    return rates[0] if rates and 0 < max(rates) < (1 + _RATE_TOLERANCE) * min(rates) else None


def _select_headings(table: TextTable, rows: list[Row], number: int, is_comment: bool) -> list[Row]:
    """Return the rows with a field per column. ``number`` and ``is_comment`` are the last's."""
    dialect, width, location = table.dialect, len(table.kinds), f"{table.path}, line {number}"
    *above, last = rows
    if not is_comment and _is_invalid_data_row(table, last, above[-1] if above else []):
        raise InputError(
            f"{location}: this row holds text, or other values than those below it. {_LAYOUT_HINT}"
        )
    if _is_time_unit(last[0]):  # The other columns may have no unit.
        last = last + [""] * (width - len(last))
    full_rows = [row for row in (*above, last) if len(row) == width]
    if len(last) == width:
        return full_rows
    if len(last) > 1 and dialect.delimiter and not (is_comment or dialect.has_numbers(last)):
        raise InputError(
            f"{location}: {len(last)} names, but the rows have {width} values. {_LAYOUT_HINT}"
        )
    # A remark stands between the names, if there are any, and the data.
    headings = [row for row in full_rows if width > 1 and not dialect.has_numbers(row)]
    has_time = any(_find_time_name(row) is not None for row in headings)
    return headings if is_comment or has_time else []


def _is_invalid_data_row(table: TextTable, row: Row, above: Row) -> bool:
    """Return True if the ``row`` above the first valid one holds data, and not names."""
    dialect, width = table.dialect, len(table.kinds)
    first_kind = table.kinds[0]
    if len(row) > 1 and first_kind is not TEXT and dialect.classify_field(row[0]) is first_kind:
        return True
    numbers = [text for text in row if dialect.classify_field(text) is NUMBER]
    if len(row) != width or not numbers:
        return False
    # Integers may be the names of channels, unless there are names above them.
    is_below_names = len(above) == width and not dialect.has_numbers(above)
    is_data = is_below_names and _find_time_name(row) is None and not _is_unit_row(row, above)
    return is_data or not all(text.isdecimal() for text in numbers)


def _parse_headings(rows: list[Row]) -> tuple[Row, Row]:
    """Return the names, and the units below or just above them. Other rows below are labels."""
    index = _find_name_row(rows)
    names, below = rows[index], rows[index + 1 :]
    unit_rows = (row for row in below + rows[:index][-1:] if _is_unit_row(row, names))
    units = next(unit_rows, [""] * len(names))
    for labels in (row for row in below if row is not units):
        counts = Counter(names)  # Labels distinguish, for example, several "Pressure" columns.
        names = [
            f"{name} {label}".strip() if counts[name] > 1 else name
            for name, label in zip(names, labels, strict=True)
        ]
    return names, units


def _find_name_row(rows: list[Row]) -> int:
    """Return the last row's index, unless it holds units or labels for a row above it."""
    for index in reversed(range(len(rows))):
        if (time := _find_time_name(rows[index])) is not None:
            below = rows[index + 1 :]
            is_blank_below_time = not below or not re.search(r"\w", below[0][time])
            if is_blank_below_time or any(_is_unit_row(row, rows[index]) for row in below):
                return index
            break
    above_units = (i for i in range(len(rows) - 1) if _is_unit_row(rows[i + 1], rows[i]))
    return max(above_units, default=len(rows) - 1)


def _find_time_name(row: Row) -> int | None:
    """Return the index of the first field that is a word for time, with or without a unit."""
    for index, name in enumerate(row):
        words = [word for word in split_words(name) if word not in SECONDS_PER_UNIT]
        if len(words) == 1 and words[0] in {"t", *TIME_WORDS}:
            return index
    return None


def _is_unit_row(row: Row, names: Row) -> bool:
    """Return True if ``row`` has a unit of time below the time's name, or is half units."""
    if _find_time_name(row) is not None:
        return False
    if (time := _find_time_name(names)) is not None and _is_time_unit(row[time]):
        return True
    is_unit = [bool(_UNIT_FIELD.fullmatch(text)) for text in row if text]
    return any(is_unit) and sum(is_unit) >= len(is_unit) / 2


def _is_time_unit(text: str) -> bool:
    return text.strip("[]() ").lower() in SECONDS_PER_UNIT


def _replace_vectors(line: str, placeholder: str = "") -> str:
    """Replace each vector by ``placeholder``, or else by ``@`` and its component count."""
    if COMMENT.match(line):
        return line
    line = _VECTOR.sub(lambda match: placeholder or f"@{len(re.split('[ ,;]+', match[1]))}", line)
    return re.sub(r"\((@?\d+(?: @?\d+)+)\)", r"\1", line)  # brackets around several vectors


def _split_vector_columns(table: TextTable, rows: list[str]) -> None:
    """Give each component a column. The rows are then parsed as numbers between spaces."""
    # Accountants write a negative number in brackets, which would lose its sign.
    if bracketed := re.search(r"\([\d.,]+\)", "\n".join(rows)):
        raise InputError(f"{table.path}: {bracketed[0]!r} is neither a number nor a vector.")
    fields = table.dialect.split_line(_replace_vectors(rows[0]))
    columns = zip(fields, table.names, table.units, table.kinds, strict=True)
    table.names, table.units, table.kinds = [], [], []
    for text, name, unit, kind in columns:
        count = int(text[1:]) if re.fullmatch(r"@\d+", text) else int(bool(text or name))
        if name.startswith("(") and len(listed := name.strip("()").split()) == count:
            table.names += listed  # such as (fx fy fz)
        else:
            table.names += name_components(name, count) if name else [""] * count
        table.units += [unit] * count
        table.kinds += [kind] * count
    punctuation = '()[]",;' + (table.dialect.delimiter or "").strip()
    table.blank_characters = "".join(set(punctuation) & set(rows[0]))
    table.dialect = Dialect()
