"""Phrase builders, the synopsis type, and the diagnostics that concern settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, DiagnosticCode, Severity


class Conclusion(NamedTuple):
    claim: str  # one sentence
    detail: str  # its location, its uncertainty and the definitions of its terms


@dataclass(frozen=True)
class Synopsis:
    """The first screen of a report."""

    conclusions: list[Conclusion]  # at most three
    warnings: Sequence[Diagnostic]  # reasons to distrust the conclusions
    basis: str  # the data behind the conclusions


def format_count(count: int, noun: str) -> str:
    """Return for example "1 region" or "2,000 snapshots"."""
    return f"{count:,} {pluralize(count, noun)}"


def pluralize(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def join_phrases(phrases: Sequence[str]) -> str:
    """Return for example "a, b and c"."""
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def _format_setting_value(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_format_setting_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


class SettingsCode(DiagnosticCode):
    """Settings that were overridden or had no effect."""

    OVERRIDDEN_BY_MODEL = (
        Severity.NOTICE,
        lambda setting, used, requested: (
            f"The model sets {setting} to {_format_setting_value(used)}, "
            f"in place of {_format_setting_value(requested)}."
        ),
    )
    IGNORED_WITH_MODEL = (
        Severity.NOTICE,
        lambda settings: f"With a model these have no effect: {', '.join(settings)}.",
    )


class CommandCode(DiagnosticCode):
    """What only the command line reports."""

    IGNORED_IN_COMPARISON = (
        Severity.NOTICE,
        lambda flags: f"In a comparison these have no effect: {', '.join(flags)}.",
    )
    CHANNELS_NOT_SELECTED = Severity.NOTICE, "{reason}"
    NO_SAMPLE_RATE = (
        Severity.NOTICE,
        "The time runs backwards, stands still or has holes, so it gives no rate.",
    )
