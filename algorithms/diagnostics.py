"""Typed diagnostics: what an analysis or a reader concluded, decided, excluded or distrusts.

Code emits a `DiagnosticCode` with its values. The function that builds a result collects them.
The wording lives in `summary`, and no code inspects it.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

_logger = logging.getLogger("turboregimes")
_collector: ContextVar[list[Diagnostic] | None] = ContextVar("collector", default=None)


class Severity(IntEnum):
    """How much a diagnostic affects trust in the result."""

    RESULT = auto()  # a conclusion of the analysis
    NOTICE = auto()  # something was inferred, overridden or excluded
    CAVEAT = auto()  # the data cannot distinguish the result from an alternative
    WARNING = auto()  # the result may be wrong


class SubjectKind(Enum):
    """The type of entity that a diagnostic describes."""

    RUN = auto()
    CLUSTER = auto()
    DESIGN = auto()
    EPISODE = auto()
    SENSOR = auto()
    FILE = auto()


class Subject(NamedTuple):
    """The entity that a diagnostic describes; ``key`` is its index, name or path."""

    kind: SubjectKind
    key: int | str | None = None


WHOLE_RUN = Subject(SubjectKind.RUN)


class DiagnosticCode(Enum):
    """Base of the enums in `summary`. Each member is ``NAME = severity, template``.

    The template is a format string or a function, and receives the values as keywords.
    """

    def __init__(self, severity: Severity, template: str | Callable[..., str]) -> None:
        self.severity = severity
        self.format_values = template.format if isinstance(template, str) else template

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return getattr, (type(self), self.name)  # A lambda template cannot be pickled.

    def create(self, subject: Subject = WHOLE_RUN, /, **values: Any) -> Diagnostic:
        """Return a diagnostic with this code."""
        return Diagnostic(self, self.severity, subject, values)

    def emit(self, subject: Subject = WHOLE_RUN, /, **values: Any) -> None:
        """Pass a diagnostic with this code to the innermost `collect_diagnostics`."""
        emit_diagnostics([self.create(subject, **values)])


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """One fact about a result. ``str(diagnostic)`` is its sentence.

    Attributes
    ----------
    code : DiagnosticCode
        ``code.name`` identifies the fact, for example ``"TRANSIENT_EXCLUDED"``.
    severity : Severity
        RESULT, NOTICE, CAVEAT or WARNING.
    subject : Subject
        The whole run, or one cluster, design, episode, sensor or file.
    values : mapping
        The numbers and names in the sentence.
    """

    code: DiagnosticCode
    severity: Severity
    subject: Subject
    values: Mapping[str, Any]

    def __str__(self) -> str:
        return self.code.format_values(**self.values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Diagnostic) or self.code is not other.code:
            return False
        # Compare representations, so that NaN equals NaN and arrays need no special case.
        return self.subject == other.subject and repr(self.values) == repr(other.values)

    def __hash__(self) -> int:
        return hash((self.code.name, self.subject))


@contextmanager
def collect_diagnostics() -> Iterator[list[Diagnostic]]:
    """Yield the list that receives what this thread emits. Outer collectors receive none of it."""
    diagnostics: list[Diagnostic] = []
    token = _collector.set(diagnostics)
    try:
        yield diagnostics
    finally:
        _collector.reset(token)


def emit_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    """Append to the innermost collector, skipping duplicates, or log if there is none."""
    collector = _collector.get()
    for diagnostic in diagnostics:
        if collector is None:
            _logger.info("%s", diagnostic)
        elif diagnostic not in collector:
            collector.append(diagnostic)


def format_diagnostics(diagnostics: Iterable[Diagnostic], *severities: Severity) -> tuple[str, ...]:
    """Return the sentences of the diagnostics with these ``severities``; by default of all."""
    return tuple(str(item) for item in diagnostics if not severities or item.severity in severities)
