"""The wording of the diagnostics of one stall run, and of a campaign of runs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..diagnostics import DiagnosticCode, Severity
from ..errors import format_names
from .phrases import format_count, join_phrases

RESULT, NOTICE, CAVEAT, WARNING = Severity


class InceptionLabels(NamedTuple):
    name: str  # in a legend
    event: str  # what happens at the inception's time
    manner: str  # completes "It began ..."


INCEPTION_LABELS = {
    "spike": InceptionLabels("spike", "first spike", "as a spike"),
    "modal": InceptionLabels("modal wave", "the wave breaks down", "as a modal wave"),
    "unknown": InceptionLabels("unclear", "growth begins", "in no clear way"),
    "": InceptionLabels("not seen", "", ""),
}
_OUTCOMES = {
    "stall": "stalled",
    "surge": "surged",
    "stalled_throughout": "had stalled before the record began",
    "transition": "showed only transition",
    "healthy": "ran normally",
    "undetermined": "cannot be judged",
    "failed": "could not be analysed",
}
_VERDICTS = {
    "healthy": "The machine ran normally: no usable window shows transition or stall.",
    "transition": "The machine showed disturbances such as precede stall, but no stall was found.",
    "undetermined": "The record alone cannot say whether the machine was healthy.",
}
_FAULTS = {
    "gap": "missing values",
    "flat": "a flat signal",
    "clipped": "a saturated signal",
    "glitch": "a click or a jump",
    "silent": "a signal that falls silent",
    "off speed": "the rotor away from the given speed",
}
_INSTANT = "{seconds:.{decimals}f} s into the record, in revolution {revolution:.0f}"
_INTERVAL = "from revolution {first:.0f} to {last:.0f}"


def describe_instability(kinds: Sequence[str]) -> str:
    return f"The machine {' and '.join(_OUTCOMES[kind] for kind in kinds)}"


def _describe_verdict(verdict: str, unknown_fraction: float, has_caveats: bool) -> str:
    text = _VERDICTS[verdict]
    if unknown_fraction:
        text += (
            f" But {unknown_fraction:.0%} of the record cannot be judged, and could hide a stall."
        )
    return text + " A stall or surge is not ruled out." * has_caveats


def describe_inception(kind: str, revolution: float, speed: float | None, sensor: str) -> str:
    start = f"It began {INCEPTION_LABELS[kind].manner}"
    travel = "" if speed is None else f", travelling at {speed:.0%} of the rotor's speed"
    if kind == "spike":
        location = f", and {sensor} saw it first" if sensor else ""
        return f"{start} at revolution {revolution:.1f}{travel}{location}."
    if kind == "modal":
        return f"{start}{travel}, that broke down at revolution {revolution:.1f}."
    return f"It grew from revolution {revolution:.1f}, with no clear spike or modal wave."


def describe_growth(growth: float | None) -> str:
    return f" It was full grown {growth:.1f} revolutions later." if growth else ""


def _describe_cells(counts: Sequence[int], speeds: Sequence[float]) -> str:
    sequence = ", then ".join(map(str, dict.fromkeys(counts)))
    speed = " to ".join(dict.fromkeys(f"{extreme(speeds):.0%}" for extreme in (min, max)))
    cells = "cell turns" if sequence == "1" else "cells turn"
    return f"{sequence} {cells} at {speed} of the rotor's speed."


def _describe_point(verb: str, point: Sequence[float], hysteresis: float = math.nan) -> str:
    channels = zip(("a flow", "a pressure rise"), point, strict=True)
    parts = [f"{name} of {value:.3g}" for name, value in channels if math.isfinite(value)]
    ending = f" The hysteresis in flow is {hysteresis:.2g}." if math.isfinite(hysteresis) else ""
    return f"It {verb} at {' and '.join(parts)}.{ending}"


def _describe_tones(orders: Sequence[float], rpm: float) -> str:
    tones = format_names((f"{order * rpm / 60:.3g} Hz (order {order:.2f})" for order in orders), 6)
    return (
        f"It is steady, with tones that are no declared rotor's or mains': {tones}. A healthy "
        "baseline, a trained model or a ring of sensors would tell if they are a stall's."
    )


def _describe_exclusion(sensor: str, count: int, total: int, faults: Sequence[str]) -> str:
    reasons = " or ".join(_FAULTS[fault] for fault in faults)
    if not sensor:
        return f"{count} of {total} windows cannot be judged (regime -1), for {reasons}."
    extent = "throughout" if count == total else f"in {count} of {total} windows"
    return f"{sensor} is left out {extent}, for {reasons}."


class StallCode(DiagnosticCode):
    """The findings of one run. Times are in seconds from its first sample."""

    STALLED = RESULT, lambda kinds: f"{describe_instability(kinds)}."
    STALLED_THROUGHOUT = (
        RESULT,
        lambda kinds: f"The machine was in {' and '.join(kinds)} from start to end.",
    )
    NO_STALL = RESULT, _describe_verdict
    BEGINS_IN_EPISODE = RESULT, "The record begins in {name}."
    FIRST_ONSET = RESULT, f"{{title}} first began {_INSTANT}."
    REPEATED_ONSET = RESULT, f"{{title}} began again {_INSTANT}."
    REPEATED_TRANSITION = RESULT, f"Disturbances came again {_INSTANT}."
    CELLS_CHANGED = RESULT, f"The cells changed {_INSTANT}."
    INSTABILITY_CHANGED = RESULT, f"It turned into {{name}} {_INSTANT}."
    RECOVERY = RESULT, f"The machine had recovered {_INSTANT}."
    ENDS_IN_TRANSITION = (
        RESULT,
        "The record ends in a disturbance, which may be the start of a stall.",
    )
    MORE_EPISODES = RESULT, "{count} more episodes follow in the table of events."
    LEAD_TIME = (
        RESULT,
        "The warning came {seconds:.{decimals}f} s, or {revolutions:.0f} revolutions, ahead.",
    )
    INCEPTION = RESULT, lambda growth, **rest: describe_inception(**rest) + describe_growth(growth)
    BROADBAND = RESULT, "The stall is broadband noise, with no line in its spectrum."
    SURGE = (
        RESULT,
        "It is surge at {frequency:.3g} Hz: {cycles} cycles, with an amplitude of "
        "{amplitude:.2g} in the pressure's unit.",
    )
    STALL_FREQUENCY = RESULT, "The stall is at {frequency:.3g} Hz, or engine order {order:.2f}."
    CELLS = RESULT, _describe_cells
    CELLS_AMBIGUOUS = (
        RESULT,
        lambda counts: (
            "Too few sensors leave the number of cells ambiguous: it may be "
            f"{' or '.join(map(str, counts))}."
        ),
    )
    NO_CELLS_FIT = (
        RESULT,
        "No travelling wave fits the sensors' phases. Check their angles and order.",
    )
    STALL_POINT = RESULT, lambda point: _describe_point("stalled", point)
    RECOVERY_POINT = RESULT, lambda **values: _describe_point("recovered", **values)
    NO_SIGNATURE = (
        RESULT,
        "The blades' signature is left out. It needs normal revolutions, and more than two "
        "samples per blade passage.",
    )
    IRREGULARITY = (
        RESULT,
        lambda initial, final, has_stall: (
            f"The blades' signature is irregular by {initial:.0%} at first, and by {final:.0%} "
            f"{'just before the stall' if has_stall else 'at the end'}."
        ),
    )
    UNEXPLAINED_TONES = RESULT, _describe_tones
    IN_PHASE_TONE = (
        RESULT,
        lambda frequency, order, is_ambiguous: (
            f"A tone at {frequency:.3g} Hz, or engine order {order:.2f}, is in phase on all "
            "sensors, like a duct resonance or hum. It is not counted as stall."
            + " Cells could be in phase on these sensors too, but would have harmonics."
            * is_ambiguous
        ),
    )
    STATIONARY_NOISE = (
        RESULT,
        "In {fraction:.0%} of the record the pressure is louder, but nothing travels round the "
        "ring, as with gusts or a higher load. That is no stall.",
    )
    ISOLATED_DISTURBANCE = (
        RESULT,
        lambda count, **instant: (
            f"One brief disturbance came {_INSTANT.format(**instant)}"
            f"{f', and {count - 1} more far apart' * (count > 1)}. That makes no transition."
        ),
    )
    NO_RING = (
        RESULT,
        "Three or more sensors round the casing, with their angles, would tell rotating stall "
        "from an oscillation of the whole duct.",
    )

    POSSIBLE_SECOND_ROTOR = (
        CAVEAT,
        lambda rpm: (
            "The cells are there from start to end, and the blades of a second rotor"
            f"{f' at {rpm:,.0f} rpm' if rpm else ''} look the same. If the machine has one, give "
            "its speed or a healthy baseline."
        ),
    )
    SHORT_STALL = (
        CAVEAT,
        "The stall is seen for only {revolutions:.0f} revolutions. Without a ring of sensors, a "
        "strong gust or a burst of disturbances can look the same.",
    )
    SHORT_SURGE = (
        CAVEAT,
        "The surge is seen for only two cycles or less, and two equal pulses of load look the "
        "same. Check the throttle's record.",
    )
    PERSISTENT_TONE = (
        CAVEAT,
        f"A new tone at engine order {{order:.2f}} lasts {_INTERVAL}. It is too weak or too "
        "smooth to count as stall, but weak cells can look the same.",
    )
    RAISED_WHOLE_ORDERS = (
        CAVEAT,
        f"Tones at whole engine orders are raised {_INTERVAL}, and are taken for the rotor's. "
        "Cells can pass at those orders too, and only a ring of sensors tells them apart.",
    )
    MAINS_OSCILLATION = (
        CAVEAT,
        f"The mean pressure swings at the mains' frequency {_INTERVAL}, and that is taken for "
        "hum. A mild surge at that frequency looks the same.",
    )
    SINGLE_EXCURSION = (
        CAVEAT,
        "The mean pressure leaves its level and comes back, around revolution {revolution:.0f}. "
        "That is taken for a change of load, but a single cycle of surge looks the same.",
    )

    RESAMPLED = (
        NOTICE,
        lambda is_variable, count: (
            ("The rotor's speed varies" if is_variable else "Time is unevenly stepped")
            + f", so the record is resampled to {count:g} samples per revolution."
        ),
    )
    RESAMPLED_FOR_MODEL = (
        NOTICE,
        "The record is resampled to the model's {count:g} samples per revolution.",
    )
    WINDOWS_EXCLUDED = NOTICE, _describe_exclusion

    ANGLES_REVERSED = (
        WARNING,
        lambda frame: (
            "The cells seem to travel the wrong way round. Either the angles count against the "
            "rotation, which is assumed here, or the sensors "
            + (
                "stand in the casing."
                if frame == "rotor"
                else "turn with the rotor (frame 'rotor')."
            )
        ),
    )
    SHORT_RECORD = (
        WARNING,
        "The record has only {revolutions:.0f} revolutions, too few to trust. Check the rpm.",
    )
    DEGREE_REDUCED = (
        WARNING,
        "A window has only {length} samples, so PolynomialR2 uses degree {used} in place of "
        "{requested}.",
    )
    PARTLY_UNKNOWN = WARNING, "{percent:.2g} % of the record could not be judged ({reasons})."


def _describe_outcomes(counts: Mapping[str, int]) -> str:
    parts = [f"{counts[key]} {text}" for key, text in _OUTCOMES.items() if key in counts]
    return f"Of {sum(counts.values())} runs, {join_phrases(parts)}."


def _describe_stall_point(statistics: Mapping[str, tuple[float, float]]) -> str:
    parts = []
    for name, (mean, deviation) in statistics.items():
        # One digit of the deviation, but no more than five of the mean.
        decimals = max(-math.floor(math.log10(max(deviation, 1e-4 * abs(mean)) or 1)), 0)
        parts.append(f"a {name} of {mean:.{decimals}f} ± {deviation:.{decimals}f}")
    return f"The stall point is at {join_phrases(parts)} (one standard deviation)."


def _describe_inceptions(counts: Mapping[str, int], sensor: str, sensor_count: int) -> str:
    parts = [f"{INCEPTION_LABELS[kind].manner} in {count}" for kind, count in counts.items()]
    ending = f" {sensor} saw the spike first in {sensor_count} of them." if sensor else ""
    return f"Stall began {join_phrases(parts)} of the runs.{ending}"


def describe_best_indicator(horizon: float, **values: Any) -> tuple[str, str]:
    """Return the sentence that names the best indicator, and the text that qualifies it."""
    claim = (
        "With no false alarm in {revolutions:,.0f} healthy revolutions, {name} warns best: of "
        "{count} of the {total} stalls, and {lead:.0f} revolutions ahead on average over all."
    )
    detail = "Its threshold was fitted to these same runs, so expect less of new ones."
    if values["lead"] > horizon / 2:
        detail += (
            f" Any alarm up to {horizon:g} revolutions ahead counts, so an indicator that only "
            "follows the throttle scores well too."
        )
    return claim.format(**values), detail


class CampaignCode(DiagnosticCode):
    """The findings of several runs. ``runs`` is a list of their names, as text."""

    OUTCOMES = RESULT, _describe_outcomes
    STALL_POINT = RESULT, _describe_stall_point
    INCEPTIONS = RESULT, _describe_inceptions
    TRANSITIONS = (
        RESULT,
        lambda count, total, median: (
            f"Transition came ahead of {count} of the {total} stalls"
            f"{f', by a median of {median:.0f} revolutions' if count else ''}."
        ),
    )
    BEST_INDICATOR = RESULT, lambda **values: " ".join(describe_best_indicator(**values))
    NO_INDICATOR = (
        RESULT,
        "With no false alarm in {revolutions:,.0f} healthy revolutions, no indicator warns of "
        "these stalls.",
    )
    SHORT_HEALTHY_DATA = (
        RESULT,
        "The runs have only {revolutions:,.0f} healthy revolutions, too few to say which "
        "indicator warns best.",
    )
    RUNS_FAILED = NOTICE, "Left out: {runs}. {problem}"
    STALL_NOT_RULED_OUT = (
        CAVEAT,
        "A stall or surge is not ruled out in {runs}: see each run's own findings.",
    )
    STALL_AMBIGUOUS = (
        CAVEAT,
        "The stall or surge may be something else in {runs}: see each run's own findings.",
    )
    RUNS_UNDETERMINED = WARNING, "Not judged, and so in no figure here: {runs}."
    FEW_STALLS = (
        WARNING,
        lambda count: f"The figures of stall rest on only {format_count(count, 'run')}.",
    )
    SPEEDS_DIFFER = WARNING, "The runs' speeds differ, from {low:,} to {high:,} rpm."
