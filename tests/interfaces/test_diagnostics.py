"""The collection of diagnostics, and the templates that word them."""

import importlib
import inspect
import logging
import pickle
import pkgutil

import numpy as np

from turboregimes.algorithms import summary
from turboregimes.algorithms.diagnostics import (
    DiagnosticCode,
    Severity,
    Subject,
    SubjectKind,
    collect_diagnostics,
    format_diagnostics,
)


class ExampleCode(DiagnosticCode):
    COUNTED = Severity.NOTICE, "Counted {count}."
    DRIFTED = Severity.WARNING, lambda values: f"Drifted to {values[-1]}."


def list_codes():
    for module in pkgutil.iter_modules(summary.__path__):
        members = inspect.getmembers(importlib.import_module(f"{summary.__name__}.{module.name}"))
        for _, value in members:
            if inspect.isclass(value) and issubclass(value, DiagnosticCode):
                yield from value


def test_inner_collector_hides_diagnostics_from_outer():
    with collect_diagnostics() as outer:
        ExampleCode.COUNTED.emit(count=1)
        with collect_diagnostics() as inner:
            ExampleCode.COUNTED.emit(count=2)
        ExampleCode.COUNTED.emit(count=3)
    assert [[item.values["count"] for item in items] for items in (outer, inner)] == [[1, 3], [2]]


def test_collector_drops_only_exact_duplicates():
    with collect_diagnostics() as diagnostics:
        for sensor in (0, 0, 1):
            ExampleCode.DRIFTED.emit(Subject(SubjectKind.SENSOR, sensor), values=np.array([np.nan]))
    assert [diagnostic.subject.key for diagnostic in diagnostics] == [0, 1]


def test_diagnostic_is_logged_without_collector(caplog):
    with caplog.at_level(logging.INFO, "turboregimes"):
        ExampleCode.COUNTED.emit(count="{4}")
    assert caplog.messages == ["Counted {4}."]


def test_severity_selects_sentences():
    diagnostics = [ExampleCode.COUNTED.create(count=1), ExampleCode.DRIFTED.create(values=[1, 2])]
    assert format_diagnostics(diagnostics) == ("Counted 1.", "Drifted to 2.")
    assert format_diagnostics(diagnostics, Severity.WARNING) == ("Drifted to 2.",)


def test_every_code_survives_pickling():
    codes = set(list_codes())
    assert len(codes) > 50
    assert all(pickle.loads(pickle.dumps(code)) is code for code in codes)
