"""The readers' diagnostics: what they inferred, joined, resampled or excluded."""

from collections.abc import Callable, Sequence
from typing import Any

from ..diagnostics import DiagnosticCode, Severity, Subject, SubjectKind
from ..errors import format_names

_MAX_LISTED_NAMES = 12
_NOTICE = Severity.NOTICE
_STARTS_DIFFER = "{path}: the channels start at different times, up to {spread:g} s apart. "


def _build_exclusion(noun: str, reason: str) -> Callable[..., str]:
    """Return a template of ``path``, ``total``, ``count`` or ``names``, and any further fields."""

    def format_values(path: object, total: int, names: Sequence[str] = (), **values: Any) -> str:
        count, cause = len(names) or values["count"], reason.format(**values)
        cause = f"{format_names(names, _MAX_LISTED_NAMES)} ({cause})" if names else cause
        verb = "is" if count == 1 else "are"
        return f"{path}: {count} of {total} {noun.format(**values)} {verb} left out: {cause}."

    return format_values


def _format_assumed_names(path: object, names: Sequence[str]) -> str:
    listed = format_names(names, _MAX_LISTED_NAMES).removesuffix(".")
    return f"{path} names no columns. They are taken as {listed}."


class ReaderCode(DiagnosticCode):
    """A fact about an input. The subject of most is a file or a directory."""

    def emit_for(self, path: object, **values: Any) -> None:
        """Emit with ``path`` as subject and as a value, unless ``count`` or ``names`` is empty."""
        if values.get("count", 1) and values.get("names", True):
            self.emit(Subject(SubjectKind.FILE, str(path)), path=path, **values)

    # Series of meshes and probes
    RESTART_OVERLAP = (
        _NOTICE,
        _build_exclusion("{noun}", "a later run, after a restart, takes their place"),
    )
    TIMES_ROUNDED = (
        _NOTICE,
        "{path}: {count} of {total} times repeat, as they are saved with too few digits. "
        "All are kept, and spaced out.",
    )
    FILES_INCOMPLETE = (
        _NOTICE,
        _build_exclusion("files", "cut short or still being written, so without a time"),
    )
    TIMES_AFTER_COMMON_END = (
        _NOTICE,
        _build_exclusion("times", "after {end:g} not every file has them"),
    )
    LAST_TIME_INCOMPLETE = _NOTICE, _build_exclusion("times", "the last is incomplete")
    TIME_NOT_STORED = _NOTICE, "{path} holds no time, so the names' numbers are used."
    FILE_SKIPPED = _NOTICE, "{error} It is left out."
    FIELD_INCOMPLETE = _NOTICE, "The field {field!r} has values at {count} of the {total} times."
    COORDINATES_ASSUMED = _NOTICE, "{path} gives no coordinates, so the probes are set out along x."
    COLUMN_NAMES_ASSUMED = _NOTICE, _format_assumed_names
    TABLE_TOO_WIDE = _NOTICE, "The table is left empty: it would have over {limit:,} columns."
    FLUENT_SPECIES_EXCLUDED = _NOTICE, "Species are left out. {defect}"

    # Signals
    ROLE_GUESSED = _NOTICE, "Using {names} as the {role}."
    LIBRARY_WARNING = _NOTICE, "{path}: {message}"
    TITLE_ASSUMED = _NOTICE, "{path}, line {line}: taken as a title, not as the columns' names."
    LAST_LINE_UNTERMINATED = (
        _NOTICE,
        "{path}, line {line}: the last line has no line end, so its last value may be cut.",
    )
    MATLAB_TABLE = (
        _NOTICE,
        "{path} holds a table or time series that only MATLAB reads: {names}. "
        "Export it there with writetable({first_name}, 'record.csv'), or writetimetable.",
    )
    VALUES_UNSCALED = _NOTICE, "{path}: some values are left unscaled ({message})."
    SEGMENT_TRUNCATED = _NOTICE, "{path}: the last segment is cut short."
    SEGMENTS_UNTIMED = (
        _NOTICE,
        "{path}: segments without a header are taken to follow without gaps.",
    )
    SEGMENTS_JOINED = _NOTICE, "{path}: the {count} segments are joined end to end."
    SEGMENT_GAPS = (
        _NOTICE,
        "{path}: the {count} segments have gaps, {duration:g} s in all, after {gap_count} of them.",
    )
    X_RESTARTED = _NOTICE, "{path}: X starts again {count} times, and is taken to run on."
    RUNS_JOINED = _NOTICE, "{path}: {count} runs are joined end to end, by their times."
    RUN_GAPS = (
        _NOTICE,
        "{path}: {count} runs are joined with {duration:g} s of gaps, by their times.",
    )
    TIME_OVERRIDDEN = _NOTICE, "{path}: the given sample rate replaces the file's own time."
    STARTS_OVERRIDDEN = (
        _NOTICE,
        _STARTS_DIFFER + "They are taken to start together, as their clock is given.",
    )
    STARTS_JITTER = (
        _NOTICE,
        _STARTS_DIFFER + "They are taken to start together, as a computer's clock jitters as much.",
    )
    STARTS_ALIGNED = (
        _NOTICE,
        _STARTS_DIFFER + "They are aligned, which leaves {count} of {total} samples. "
        "If they were in fact sampled together, give the sample rate.",
    )
    CHANNEL_RESAMPLED = (
        _NOTICE,
        "{path}: {name} is not sampled with {reference}, and is resampled from {rate:.6g} Hz.",
    )
    LINE_SKIPPED = _NOTICE, "{path}, line {line}: {problem}. The line is skipped."
    ROW_SKIPPED = _NOTICE, "The row at {time:g} s is skipped: its time fits neither neighbour's."
    TIME_RESET = _NOTICE, "The clock jumps to {time:g} s. The stream is taken to go on after a gap."

    LAST_LINE_TRUNCATED = _NOTICE, _build_exclusion("lines", "the last is cut short")
    FOOTER = _NOTICE, _build_exclusion("lines", "text below the last row, from line {line}")
    SUMMARY_ROWS = _NOTICE, _build_exclusion("rows", "totals or statistics below the data")
    TEXT_COLUMNS = _NOTICE, _build_exclusion("columns", "empty, or text")
    EMPTY_SHEETS = _NOTICE, _build_exclusion("sheets", "no rows of numbers")
    NON_SERIES_ARRAYS = _NOTICE, _build_exclusion("arrays", "no series of real numbers")
    NON_TIME_CHANNELS = _NOTICE, _build_exclusion("channels", "no numbers over time")
    OTHER_TIME_AXES = _NOTICE, _build_exclusion("channels", "sampled at other times")
