"""The result of a comparison of designs: its numbers, its diagnostics and its tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np

from ..arrays import Array
from ..diagnostics import Diagnostic, Severity, Subject, SubjectKind, format_diagnostics
from ..summary.mixing_diagnostics import AxisRange, ComparisonCode
from .differences import AXIAL_KEYS, RANKING_METRIC, Difference
from .metrics import METRICS
from .result import MixingResult
from .similarity import ClusterModel
from .uncertainty import Estimate, add_error_columns


@dataclass(frozen=True, repr=False)
class Design:
    """One of the designs, labelled with the shared clusters."""

    name: str
    result: MixingResult
    rank: int  # 1, plus the number of designs that are significantly less unmixed
    cluster_fractions: Estimate  # (K,): of its domain
    differences: tuple[Difference, ...] = ()  # from the baseline; the ranking metric first
    is_same_mesh: bool = True  # as the baseline's
    arrays: dict[str, Array] | None = None  # (M,) each: a variant's novelty and local changes
    new_share: float = 0.0  # the fraction of its domain that mixes in a new way
    new_span: tuple[float, ...] = ()  # the range of 90 % of that along the flow

    def __repr__(self) -> str:
        verdicts = {True: "differs", False: "no difference shown", None: "cannot be told"}
        verdict = verdicts[self.differs] if self.differences else "the baseline"
        return f"{self.name}: unmixedness {self.result.headline['Unmixedness']:±}, {verdict}"

    @property
    def unmixedness(self) -> float:
        """Of the whole region, in space and time."""
        return float(self.result.headline["Unmixedness"].value)

    @property
    def unmixedness_error(self) -> float:
        """The half-width of its 95 % interval."""
        return float(self.result.headline["Unmixedness"].error)

    @property
    def differs(self) -> bool | None:
        """Whether any metric differs significantly from the baseline; None if noise is unknown."""
        if self.differences and np.isnan(self.differences[0].error):
            return None
        return any(item.differs for item in self.differences) or self.new_share > 0

    @property
    def summary(self) -> dict[str, Any]:
        summary = {name: getattr(self, name) for name in ("name", "differs", "rank", "new_share")}
        summary["unmixedness_differs"] = bool(self.differences and self.differences[0].differs)
        return summary | self.result.metric_summary


@dataclass(frozen=True, repr=False)
class Comparison:
    """A baseline and its variants.

    Attributes
    ----------
    diagnostics, findings : tuple of Diagnostic, and their sentences
        The ranking, then what each variant changes.
    input_diagnostics : tuple of Diagnostic
        Those that come from aligning the designs' tracers, meshes and settings.
    tables, summary : dict
        Each table as a dictionary of columns, for ``pandas.DataFrame``; summary.json's numbers.
    designs, ranking : sequences of Design
        In the input's order, and the best mixed first. Each has its ``name``, ``unmixedness``,
        ``unmixedness_error``, ``differs``, ``rank``, ``differences``, and its own ``result``.
    model : ClusterModel
        The shared clusters.
    """

    designs: tuple[Design, ...]
    model: ClusterModel
    input_diagnostics: tuple[Diagnostic, ...]

    def __repr__(self) -> str:
        header = f"Comparison of {len(self.designs)} designs, the best mixed first"
        footer = f"See .findings ({len(self.findings)}), .tables and plots.figures(result)."
        return "\n  ".join([header, *map(repr, self.ranking), footer])

    @property
    def ranking(self) -> list[Design]:
        return sorted(self.designs, key=lambda d: d.result.headline[RANKING_METRIC].value)

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "designs": [design.summary for design in self.designs],
            "ranking": [design.name for design in self.ranking],
            "n_clusters": len(self.model.centres),
        }

    @property
    def tables(self) -> dict[str, dict[str, Array]]:
        by_design = {design.name: _build_design_tables(design) for design in self.designs}
        stacked = {}
        for key in ("designs", "differences", "clusters", "streams", "axial", "exit_profile"):
            if parts := {name: tables[key] for name, tables in by_design.items() if key in tables}:
                stacked[key] = _stack_tables(parts)
        return stacked

    @property
    def findings(self) -> tuple[str, ...]:
        return format_diagnostics(self.diagnostics)

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        baseline, *variants = self.designs
        ranking = ComparisonCode.RANKING.create(
            estimates={d.name: d.result.headline[RANKING_METRIC] for d in self.ranking},
            best=[design.name for design in self.ranking if design.rank == 1],
            is_same_mesh=all(design.is_same_mesh for design in variants),
            measure=self.ranking[0].result.geometry.measure_name,
        )
        remeshed = [design.name for design in variants if not design.is_same_mesh]
        return (
            *self.merge_diagnostics(lambda r: r.select_run_diagnostics(Severity.WARNING)),
            ranking,
            *(item for design in variants for item in _report_variant(design, baseline.name)),
            *self.merge_diagnostics(lambda r: r.select_run_diagnostics(Severity.CAVEAT)),
            *self.input_diagnostics,
            *self.merge_diagnostics(lambda r: r.select_run_diagnostics(Severity.NOTICE)),
            *([ComparisonCode.MESHES_DIFFER.create(designs=remeshed)] if remeshed else []),
            ComparisonCode.LEGEND.create(count=len(self.model.centres)),
        )

    def merge_diagnostics(
        self, select: Callable[[MixingResult], Iterable[Diagnostic]]
    ) -> Iterator[Diagnostic]:
        """Yield each selected diagnostic once, with its designs' names unless all have it."""
        designs: dict[Diagnostic, list[str]] = {}
        for design in self.designs:
            for item in select(design.result):
                designs.setdefault(item, []).append(design.name)
        for item, names in designs.items():
            subject = Subject(SubjectKind.DESIGN, names[0] if len(names) == 1 else None)
            values = {"designs": names, "diagnostic": item}
            named = Diagnostic(ComparisonCode.OF_DESIGNS, item.severity, subject, values)
            yield item if len(names) == len(self.designs) else named


def _report_variant(design: Design, baseline: str) -> Iterator[Diagnostic]:
    assessment, flow = design.result.assessment, design.result.assessment.flow

    def create(code: ComparisonCode, **values: Any) -> Diagnostic:
        return code.create(Subject(SubjectKind.DESIGN, design.name), design=design.name, **values)

    def select_changed(key: str) -> list[Difference]:
        changed = [item for item in design.differences if item.figure == key and item.differs]
        return sorted(changed, key=lambda item: -abs(item.change))

    if not design.differs:
        code = ComparisonCode.NOISE_UNKNOWN if design.differs is None else ComparisonCode.EQUAL
        yield create(code, baseline=baseline, difference=design.differences[0])
        return
    yield create(ComparisonCode.DIFFERS, baseline=baseline)
    headline = [item for item in design.differences if item.figure in METRICS]
    if changed := [item for item in headline if item.differs]:
        yield create(ComparisonCode.HEADLINE_CHANGES, differences=changed)
    for key in AXIAL_KEYS:
        if runs := list(_merge_intervals(design, f"Axial{key}")):
            yield create(ComparisonCode.AXIAL_CHANGES, key=key, runs=runs)
    if flow and (changed := select_changed("Centroid")):
        locate = partial(assessment.locate_on_axis, precision=0.1)
        moves = [
            (item.of, item.change * flow.sign > 0, locate(item.baseline.value, item.variant.value))
            for item in changed
        ]
        yield create(ComparisonCode.CENTROID_CHANGES, moves=moves)
    if changed := select_changed("MeanFraction"):
        yield create(ComparisonCode.STREAM_CHANGES, differences=changed)
    if changed := select_changed("RegionShare"):
        yield create(ComparisonCode.REGION_CHANGES, differences=changed)
    if fraction := design.new_share:
        extent = assessment.locate_on_axis(*design.new_span) if design.new_span else None
        yield create(ComparisonCode.NEW_MIXING, baseline=baseline, fraction=fraction, extent=extent)
    unchanged = [item for item in headline if not item.differs]
    if possible := [item for item in unchanged if abs(item.change) > item.error]:
        yield create(ComparisonCode.POSSIBLE_CHANGES, differences=possible)
    if within_noise := [item for item in unchanged if not abs(item.change) > item.error]:
        yield create(ComparisonCode.WITHIN_NOISE, differences=within_noise)


def _merge_intervals(design: Design, key: str) -> Iterator[tuple[AxisRange, float, float]]:
    """Yield the extent and both means of each run of intervals that change the same way."""
    intervals = [item for item in design.differences if item.figure == key]
    for sign, group in groupby(intervals, lambda item: item.differs * np.sign(item.change)):
        if sign and (run := list(group)):
            extent = design.result.assessment.locate_on_axis(
                run[0].interval[0], run[-1].interval[1]
            )
            before, after = np.mean([(i.baseline.value, i.variant.value) for i in run], axis=0)
            yield extent, before, after


def _build_design_tables(design: Design) -> dict[str, dict[str, Any]]:
    tables: dict[str, dict[str, Any]] = design.result.tables
    tables["clusters"] |= add_error_columns({"DomainShare": design.cluster_fractions})
    tables["designs"] = {
        "Rank": [design.rank],
        "Differs": [-1 if design.differs is None else int(design.differs)],
        "NewShare": [design.new_share],
        **tables["headline"],
    }
    if rows := design.differences:
        tables["differences"] = {
            "Figure": [row.figure for row in rows],
            "Of": [row.of for row in rows],
            "From": [row.interval[0] for row in rows],
            "To": [row.interval[1] for row in rows],
            "Baseline": [row.baseline.value for row in rows],
            "Variant": [row.variant.value for row in rows],
            "Change": [row.change for row in rows],
            "ChangeError": [row.error for row in rows],
            "Differs": [int(row.differs) for row in rows],
        }
    return tables


def _stack_tables(tables: dict[str, dict[str, Any]]) -> dict[str, Array]:
    """Concatenate the designs' tables. A column that a design lacks is NaN in its rows."""
    lengths = {design: len(next(iter(table.values()))) for design, table in tables.items()}
    stacked = {"Design": np.repeat(list(lengths), list(lengths.values()))}
    for name in dict.fromkeys(name for table in tables.values() for name in table):
        parts = [tables[design].get(name, np.full(n, np.nan)) for design, n in lengths.items()]
        stacked[name] = np.concatenate(parts)
    return stacked
