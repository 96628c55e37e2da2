"""Several runs of one machine: their table, stall point, and each indicator's warning time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from ..arrays import Array, find_runs
from ..diagnostics import Diagnostic, format_diagnostics
from ..errors import InputError, format_names
from ..summary.stall_diagnostics import CampaignCode
from . import paper_features as paper
from .detect.criteria import LASTING
from .result import StallResult, Table
from .settings import NORMAL, STALL, AlarmSettings, InceptionKind, Verdict
from .spectra import compute_trailing_min

_COLUMNS = (
    "StallOnset", "StallRevolution", "TransitionOnset", "LeadTime", "Instability", "Flow",
    "PressureRise", "Hysteresis", "Inception", "FirstSensor", "InceptionSpeed", "CellCount",
    "CellSpeed", "StallFrequency", "RPM",
)  # fmt: skip
_TEXT_COLUMNS = ("Instability", "Inception", "FirstSensor")
_SERIES = (*paper.FEATURES, "ExcessPower", *paper.INDICATORS, "Irregularity", "Lines", "ModalWave")
_HORIZON = AlarmSettings().hold  # revolutions before a stall in which an alarm is a true warning
_CONFIRM = AlarmSettings().confirm  # revolutions for which the monitor waits before it warns
_ALARM_FRACTIONS = np.append(0, np.geomspace(1e-3, 0.1, 12))  # of the healthy windows
_MAX_SILHOUETTE_WINDOWS = 1500


@dataclass(frozen=True)
class RunSummary:
    """A result, small enough to send between processes. A failed run has only its ``problem``."""

    name: str
    verdict: str = "failed"
    row: dict[str, Any] = field(default_factory=dict)  # the known values of the campaign's table
    revolution: Array = field(default_factory=lambda: np.empty(0))  # of each window's centre
    regime: Array = field(default_factory=lambda: np.empty(0, int))
    series: Table = field(default_factory=dict)  # the features and other indicators, per window
    window: float = 0  # revolutions
    has_caveats: bool = False
    problem: str = ""

    @classmethod
    def from_result(cls, name: str, result: StallResult) -> RunSummary:
        columns, events = result.tables["regimes"], result.tables["events"]
        row: dict[str, Any] = {"RPM": result.record.rpm, "StallOnset": result.stall_onset}
        row["TransitionOnset"] = result.transition_onset
        if first := result.first_stall:
            index = result.episodes.index(first)
            row |= {key: events[key][index] for key in _COLUMNS if key in events}
            row["Instability"] = first.name.value
            row["Hysteresis"] = result.characteristic and result.characteristic.hysteresis
            if result.stall_onset is None:
                row |= {"Flow": None, "PressureRise": None}
            else:
                row["StallRevolution"] = events["StartRevolution"][index]
        series = {k: columns[k] for k in _SERIES if np.isfinite(columns.get(k, np.nan)).any()}
        if result.probabilities is not None:
            series["Model"] = 1 - result.probabilities[:, NORMAL]
        row = {key: value for key, value in row.items() if value is not None}
        return cls(
            name=name,
            verdict=result.verdict.value,
            row=row,
            revolution=result.revolution,
            regime=result.regime,
            series=series,
            window=result.settings.window,
            has_caveats=bool(result.caveats),
        )

    @property
    def outcome(self) -> str:
        """The verdict, but "surge" if the first instability was one."""
        return self.row["Instability"] if self.verdict == Verdict.STALL else self.verdict

    @property
    def onset(self) -> float | None:
        """The revolution in which it first stalled."""
        return self.row.get("StallRevolution")

    @property
    def features(self) -> Array:
        """``(4, windows)``: the paper's."""
        missing = np.full(len(self.revolution), np.nan)
        return np.array([self.series.get(name, missing) for name in paper.FEATURES])

    @property
    def is_healthy(self) -> Array:
        """Per window, whether it is normal and well ahead of any transition and stall."""
        end = self.revolution[self.regime > NORMAL].min(initial=np.inf) - self.window
        end = min(end, (self.onset or np.inf) - _HORIZON)
        return (self.regime == NORMAL) & (self.revolution < end)

    def count_steps(self, revolutions: float) -> int:
        step = np.ptp(self.revolution) / max(len(self.revolution) - 1, 1)
        return max(round(revolutions / (step or np.inf)), 1)


def format_run_names(runs: Sequence[RunSummary]) -> str:
    return format_names((PurePath(run.name).name for run in runs), 6)


@dataclass(frozen=True)
class TradeOff:
    """One indicator at several thresholds, from the strictest."""

    rises: bool  # An alarm is a value above the threshold, or else below.
    threshold: Array
    false_alarms: Array  # in the healthy revolutions
    warning: Array  # revolutions, the mean over the stalls; a missed one counts as 0
    warned: Array  # the number of stalls


def _compute_trade_off(name: str, runs: Sequence[RunSummary]) -> TradeOff:
    stalled = np.concatenate([run.series[name][run.regime == STALL] for run in runs])
    healthy = np.concatenate([run.series[name][run.is_healthy] for run in runs])
    sign = -1 if np.nanmedian(stalled) < np.nanmedian(healthy) else 1
    levels = []
    for run in runs:
        values = np.where(np.isfinite(run.series[name]), sign * run.series[name], -np.inf)
        levels.append(compute_trailing_min(values, run.count_steps(_CONFIRM), -np.inf))
    healthy_levels = [level[run.is_healthy] for run, level in zip(runs, levels, strict=True)]
    thresholds = np.quantile(np.concatenate(healthy_levels), 1 - _ALARM_FRACTIONS, method="higher")
    false_alarms = np.zeros(len(thresholds), int)
    leads = []
    for run, level, healthy in zip(runs, levels, healthy_levels, strict=True):
        false_alarms += [len(find_runs(healthy > t, run.count_steps(LASTING))) for t in thresholds]
        if run.onset:
            is_alarm = (level > thresholds[:, None]) & ~run.is_healthy
            first = np.where(is_alarm, run.revolution, np.inf).min(1)
            leads.append(np.maximum(run.onset - first - run.window / 2, 0))  # to the window's end
    warned = np.count_nonzero(leads, axis=0)
    return TradeOff(sign > 0, sign * thresholds, false_alarms, np.mean(leads, 0), warned)


@dataclass(frozen=True, repr=False)
class Campaign:
    """Several runs of one machine. Times are in seconds from each run's first sample.

    Attributes
    ----------
    runs : tuple of RunSummary
        In their order, with those that failed.
    """

    runs: tuple[RunSummary, ...]

    def __repr__(self) -> str:
        return "\n  ".join([f"Campaign: {len(self.runs)} runs", *self.findings[:6]])

    @property
    def analysed(self) -> list[RunSummary]:
        return [run for run in self.runs if not run.problem]

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The `findings`, each with its code, severity and values."""
        return tuple(self._describe_runs())

    @property
    def findings(self) -> tuple[str, ...]:
        """The result in sentences, the most important first."""
        return format_diagnostics(self.diagnostics)

    @property
    def indicator_findings(self) -> tuple[str, ...]:
        """Those of the findings that say which indicator warns best."""
        return format_diagnostics(self._describe_indicators())

    @cached_property
    def limits(self) -> Array:
        """``(4, 2)``: each feature's minimum and maximum in any run (the paper's Table 2)."""
        return paper.find_limits(np.hstack([run.features for run in self.analysed]))

    def scaled(self, run: RunSummary) -> Array:
        """Return a run's ``(windows, 4)`` features on the shared limits (Fig. 11-14)."""
        return paper.scale_features(run.features, self.limits)

    @cached_property
    def trade_offs(self) -> dict[str, TradeOff]:
        """Warning time against false alarms, for each indicator and any model."""
        runs = self.analysed
        if not (any(run.onset for run in runs) and any(run.is_healthy.any() for run in runs)):
            return {}
        names = [name for name in runs[0].series if all(name in run.series for run in runs)]
        return {name: _compute_trade_off(name, runs) for name in names}

    @cached_property
    def tables(self) -> dict[str, Table]:
        """``campaign`` with a row per run, ``limits`` and ``warning``, as columns by name."""
        low, high = self.limits.T
        return {
            "campaign": self._tabulate_runs(),
            "limits": {"Feature": np.array(paper.FEATURES), "Minimum": low, "Maximum": high},
            "warning": self._tabulate_trade_offs() if self.trade_offs else {},
        }

    def _tabulate_runs(self) -> Table:
        runs = self.runs
        columns: dict[str, Any] = {"File": [run.name for run in runs]}
        columns["Verdict"] = [run.verdict for run in runs]
        for name in _COLUMNS:
            columns[name] = [r.row.get(name, "" if name in _TEXT_COLUMNS else np.nan) for r in runs]
        for count in (2, 3):  # the paper's Table 3
            columns[f"Silhouette{count}"] = [self._compute_silhouette(run, count) for run in runs]
        columns["Problem"] = [run.problem for run in runs]
        return {name: np.array(values) for name, values in columns.items()}

    def _tabulate_trade_offs(self) -> Table:
        curves, size = self.trade_offs.values(), len(_ALARM_FRACTIONS)
        return {
            "Indicator": np.repeat(list(self.trade_offs), size),
            "AlarmIf": np.repeat(["above" if curve.rises else "below" for curve in curves], size),
            "Threshold": np.ravel([curve.threshold for curve in curves]),
            "FalseAlarms": np.ravel([curve.false_alarms for curve in curves]),
            "WarningRevolutions": np.ravel([curve.warning for curve in curves]),
            "StallsWarned": np.ravel([curve.warned for curve in curves]),
        }

    def _compute_silhouette(self, run: RunSummary, cluster_count: int) -> float:
        points = self.scaled(run)
        points = points[np.isfinite(points).all(1)][:: 1 + len(points) // _MAX_SILHOUETTE_WINDOWS]
        if not len(points):
            return np.nan
        return paper.compute_silhouettes(points, paper.run_kmeans(points, cluster_count, 0)).mean()

    def _describe_runs(self) -> Iterator[Diagnostic]:
        yield CampaignCode.OUTCOMES.create(counts=Counter(run.outcome for run in self.runs))
        uncertain = [run for run in self.runs if run.has_caveats]
        if runs := [run for run in uncertain if "Instability" not in run.row]:
            yield CampaignCode.STALL_NOT_RULED_OUT.create(runs=format_run_names(runs))
        if runs := [run for run in uncertain if "Instability" in run.row]:
            yield CampaignCode.STALL_AMBIGUOUS.create(runs=format_run_names(runs))
        if rows := [run.row for run in self.runs if run.onset]:
            yield from _describe_stalls(rows)
        yield from self._describe_indicators()
        if runs := [run for run in self.runs if run.problem]:
            names = format_names(run.name for run in runs)
            yield CampaignCode.RUNS_FAILED.create(runs=names, problem=runs[0].problem)

    def _describe_indicators(self) -> Iterator[Diagnostic]:
        if not self.trade_offs:
            return
        name, best = max(self.trade_offs.items(), key=lambda item: item[1].warning[0])
        healthy = sum(np.ptp(run.revolution) * run.is_healthy.mean() for run in self.analysed)
        if healthy < _HORIZON:  # Thresholds from so little would count most of the rest as warning.
            yield CampaignCode.SHORT_HEALTHY_DATA.create(revolutions=healthy)
        elif best.warning[0] < 1:
            yield CampaignCode.NO_INDICATOR.create(revolutions=healthy)
        else:
            yield CampaignCode.BEST_INDICATOR.create(
                name=name,
                revolutions=healthy,
                count=best.warned[0],
                total=sum(bool(run.onset) for run in self.runs),
                lead=best.warning[0],
                horizon=_HORIZON,
            )


def _describe_stalls(rows: Sequence[Mapping[str, Any]]) -> Iterator[Diagnostic]:
    """Yield the stall point, the inceptions and the lead times of the stalled runs' ``rows``."""
    statistics = {}
    for name, column in (("flow", "Flow"), ("pressure rise", "PressureRise")):
        values = np.array([row.get(column, np.nan) for row in rows])
        if len(values := values[np.isfinite(values)]) > 1:
            statistics[name] = values.mean(), values.std(ddof=1)
    if statistics:
        yield CampaignCode.STALL_POINT.create(statistics=statistics)
    if kinds := Counter(row["Inception"] for row in rows if row["Inception"]):
        sensors = [row["FirstSensor"] for row in rows if row["Inception"] == InceptionKind.SPIKE]
        sensor = max(sensors, key=sensors.count, default="")
        count = sensors.count(sensor)
        sensor = sensor if count > max(len(sensors) / 2, 2) else ""
        counts = dict(kinds.most_common())
        yield CampaignCode.INCEPTIONS.create(counts=counts, sensor=sensor, sensor_count=count)
    leads = [row["LeadTime"] * row["RPM"] / 60 for row in rows if row["LeadTime"] > 0]
    median = np.median(leads or 0)
    yield CampaignCode.TRANSITIONS.create(count=len(leads), total=len(rows), median=median)


def compare_runs(results: Mapping[str, StallResult] | Sequence[StallResult]) -> Campaign:
    """Put several runs of one machine side by side.

    Parameters
    ----------
    results : mapping of str to StallResult, or sequence of StallResult
        From `find_regimes`, by the name of each run. Its ``indicators=True`` adds the classic
        ones to the comparison of warnings.

    Returns
    -------
    Campaign
        With ``findings``, and ``tables`` of the runs, the shared limits and the warnings.
    """
    if not isinstance(results, Mapping):
        results = {f"run {number}": result for number, result in enumerate(results, 1)}
    if not results or not all(isinstance(result, StallResult) for result in results.values()):
        raise InputError("A campaign needs one or more results of find_regimes.")
    return Campaign(tuple(RunSummary.from_result(str(key), run) for key, run in results.items()))
