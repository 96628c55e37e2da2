"""The first screen of a stall report and of a campaign report."""

import math

import numpy as np

from ..diagnostics import Diagnostic, Severity, SubjectKind
from ..stall.analysis import describe_beginning, describe_pattern
from ..stall.campaign import Campaign, format_run_names
from ..stall.detect.criteria import DISTURBED
from ..stall.episodes import Episode
from ..stall.result import StallResult
from ..stall.settings import NORMAL, STALL, TRANSITION, UNKNOWN, EpisodeKind, Verdict
from .phrases import Conclusion, SettingsCode, Synopsis, format_count
from .stall_diagnostics import (
    CampaignCode,
    StallCode,
    describe_best_indicator,
    describe_growth,
    describe_inception,
    describe_instability,
)

_DEFINITIONS = {
    "spike": "A spike is a sudden disturbance of a few blade passages.",
    "modal": "A modal wave is a long, gentle one round the whole annulus.",
    "stall": "A cell is a patch of stalled blades that travels round the annulus.",
    "surge": "In surge the flow through the whole machine swings at once.",
    "transition": "Transition is disturbance such as precedes stall.",
}
_CAMPAIGN_DETAILS = {
    CampaignCode.STALL_POINT: "The stall point is the operating point just before each stall.",
    CampaignCode.TRANSITIONS: (
        f"{_DEFINITIONS['transition']} The other stalls, if any, came with no warning."
    ),
    CampaignCode.NO_INDICATOR: "",
    CampaignCode.SHORT_HEALTHY_DATA: "",
}
_MAX_SENSOR_LOSS = 0.1  # of the windows, above which a sensor's exclusion is a warning
_MIN_STALLS = 5  # With fewer, a standard deviation is itself uncertain by over a third.
_SPEED_TOLERANCE = 0.03  # relative, to which a user knows the speed


def summarize_stall(result: StallResult) -> Synopsis:
    if first := result.first_stall:
        verdict, beginning = _conclude_stall(result, first), _conclude_beginning(result, first)
        conclusions = [verdict, beginning, _conclude_pattern(result)]
    else:
        conclusions = _conclude_no_stall(result)
    grid = result.record
    basis = (
        f"{format_count(len(grid.names), 'sensor')}, {grid.revolutions:,.0f} revolutions at "
        f"{grid.rpm:,.0f} rpm. Times count from the first sample."
    )
    return Synopsis(conclusions, _select_warnings(result), basis)


def _format_onset(result: StallResult, episode: Episode) -> str:
    """Format the start with its uncertainty: a change lies anywhere within its first window."""
    error = result.settings.window / 2 * 60 / result.record.rpm
    decimals = max(-math.floor(math.log10(error)), 0)
    revolution = result.revolution[episode.windows.start]
    return f"{episode.start:.{decimals}f} ± {error:.{decimals}f} s, in revolution {revolution:.0f}"


def _conclude_stall(result: StallResult, first: Episode) -> Conclusion:
    verdict = result.diagnostics[0]
    if first.lead_time is None:
        return Conclusion(str(verdict), "No healthy running comes before it.")
    details = [str(item) for item in result.diagnostics if item.code is StallCode.STALL_POINT]
    details.append("The ± is half of the window that each judgement rests on.")
    is_recovered = result.regime[result.regime != UNKNOWN][-1] != STALL
    details.append("It recovered." if is_recovered else "It had not recovered by the end.")
    claim = f"{describe_instability(**verdict.values)} at {_format_onset(result, first)}."
    return Conclusion(claim, " ".join(details))


def _conclude_beginning(result: StallResult, first: Episode) -> Conclusion:
    if first.lead_time is None:
        return Conclusion("How it began is not in the record.", "Start the record earlier.")
    facts = {item.code: item for item in describe_beginning(result, result.episodes.index(first))}
    warning = str(facts.get(StallCode.LEAD_TIME, "It began with no warning."))
    definition = "A warning is a time of disturbances such as precede stall."
    if StallCode.INCEPTION not in facts:
        return Conclusion(warning, definition)
    values = dict(facts[StallCode.INCEPTION].values)
    growth = describe_growth(values.pop("growth"))
    detail = f"{_DEFINITIONS.get(values['kind'], '')}{growth} {warning} {definition}"
    return Conclusion(describe_inception(**values), detail.strip())


def _conclude_pattern(result: StallResult) -> Conclusion:
    longest = result.longest_stall
    assert longest is not None
    claim, *details = map(str, describe_pattern(longest))
    if longest.cell_count:  # Lead with the cells, and those of every episode.
        counted = [stall for stall in result.stalls if stall.cell_count]
        counts, speeds = zip(*((s.cell_count, s.cell_speed) for s in counted), strict=True)
        claim, details = str(StallCode.CELLS.create(counts=counts, speeds=speeds)), [claim]
        if len(set(counts)) > 1:
            details.insert(0, f"The longest episode has {longest.cell_count}.")
    if longest.frequency and longest.name == EpisodeKind.STALL:
        resolution = math.ceil(result.record.rpm / 60 / result.settings.window / 2)
        details.append(f"The frequency is good to ± {resolution} Hz.")
    return Conclusion(claim, " ".join([_DEFINITIONS[longest.name], *details]))


def _conclude_no_stall(result: StallResult) -> list[Conclusion]:
    verdict, *others = (str(d) for d in result.diagnostics if d.severity is Severity.RESULT)
    default = "Neither rotating stall nor surge was found, nor what precedes them."
    conclusions = [Conclusion(verdict, " ".join(others[:2]) or default)]
    if result.episodes:
        claim = f"Disturbances began at {_format_onset(result, result.episodes[0])}."
        detail = f"They fill {100 * np.mean(result.regime == TRANSITION):.2g} % of the record."
        conclusions.append(Conclusion(claim, f"{detail} {_DEFINITIONS['transition']}"))
    elif result.verdict != Verdict.UNDETERMINED:
        level = np.nanpercentile(result.evidence["Disturbance"][result.regime == NORMAL], 99)
        claim = (
            f"For 99 % of the time, disturbances stay within {level:.1f} times the healthy noise."
        )
        detail = f"From {DISTURBED} times they are examined for what precedes stall."
        conclusions.append(Conclusion(claim, detail))
    coverage = Conclusion(
        f"{math.floor(100 * np.mean(result.regime != UNKNOWN))} % of the record could be judged.",
        "Gaps, dead or saturated sensors, other speeds and unexplained tones are not judged.",
    )
    return [*conclusions, coverage]


def _select_warnings(result: StallResult) -> list[Diagnostic]:
    warnings = [item for item in result.diagnostics if item.severity is Severity.CAVEAT]
    if 0 < (unknown := np.mean(result.regime == UNKNOWN)) < 1:
        reasons = " or ".join(filter(None, np.unique(result.reason)))
        warnings.append(StallCode.PARTLY_UNKNOWN.create(percent=100 * unknown, reasons=reasons))
    if not result.has_ring:
        warnings.append(StallCode.NO_RING.create())
    for item in result.diagnostics:
        if item.subject.kind is SubjectKind.SENSOR:
            is_warning = item.values["count"] > _MAX_SENSOR_LOSS * item.values["total"]
        else:
            is_warning = item.severity is Severity.WARNING or isinstance(item.code, SettingsCode)
        if is_warning:
            warnings.append(item)
    return warnings


def summarize_campaign(campaign: Campaign) -> Synopsis:
    outcomes, *diagnostics = campaign.diagnostics
    stall_count = sum(bool(run.onset) for run in campaign.runs)
    details = ["Each run is judged by itself, against its own healthy running."]
    if stall_count:
        details = [str(item) for item in diagnostics if item.code is CampaignCode.INCEPTIONS]
        details += [_DEFINITIONS["spike"], _DEFINITIONS["modal"]]
    conclusions = [Conclusion(str(outcomes), " ".join(details))]
    for item in diagnostics:
        if item.code is CampaignCode.BEST_INDICATOR:
            conclusions.append(Conclusion(*describe_best_indicator(**item.values)))
        elif item.code in _CAMPAIGN_DETAILS:
            conclusions.append(Conclusion(str(item), _CAMPAIGN_DETAILS[item.code]))

    warnings = [item for item in diagnostics if item.severity is not Severity.RESULT]
    if runs := [run for run in campaign.runs if run.verdict == Verdict.UNDETERMINED]:
        warnings.append(CampaignCode.RUNS_UNDETERMINED.create(runs=format_run_names(runs)))
    if 0 < stall_count < _MIN_STALLS:
        warnings.append(CampaignCode.FEW_STALLS.create(count=stall_count))
    speeds = [round(run.row["RPM"]) for run in campaign.analysed]
    if max(speeds) > (1 + _SPEED_TOLERANCE) * min(speeds):
        warnings.append(CampaignCode.SPEEDS_DIFFER.create(low=min(speeds), high=max(speeds)))
    basis = f"{format_count(len(speeds), 'run')} analysed, each with a report of its own."
    return Synopsis(conclusions[:3], warnings, basis)
