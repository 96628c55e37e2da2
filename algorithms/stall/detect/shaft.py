"""The rotor's own tone, which tells its true speed, its load, and when it is not running."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, find_runs
from ..recording import AngleGrid
from ..ring.cells import Ring, phase_pattern
from ..spectra import CoarseSpectrogram
from .criteria import DRIFT, KEPT_SHARE, LASTING

MAINS = (50, 60)  # hertz
STEADY_TONE = DRIFT / 7  # of its frequency, by which the mains or a steady rotor's tone may wander
LOUDER = 3  # times the running machine's power: a stall that has drowned the tone
_FAINT = 1e-4  # of the loudest tone's power: what is left at a standstill
_SEARCHED_FROM = (0.8, 4.5)  # engine orders: for any tone, and for a blade tone above a loud shaft
_LEAST_SHARE = 0.03  # of the power of a window's strongest line, for a tone
_POWER_STEP = 0.3  # of a steady tone's power, from one surveyed window to the next
_HUM_HARMONICS = 6


@dataclass(frozen=True)
class Tone:
    """A stretch in which one tone is steady, with its medians."""

    order: float
    power: float
    total: float  # the power of the whole signal meanwhile
    run: slice  # of surveyed windows


@dataclass(frozen=True)
class Shaft:
    """The arrays have a value for each surveyed window."""

    tone: Tone | None
    speed: Array  # as a share of the given one
    power: Array  # of the tone
    is_off_speed: Array


@dataclass(frozen=True)
class Rotor:
    """A value for each of some windows."""

    rpm: Array  # as it was given
    speed: Array  # the true one, as a share of that
    tone: Array  # the power of the rotor's own


def rotor_tones(
    survey: CoarseSpectrogram, record: AngleGrid, ring: Ring, blades: int
) -> list[Tone]:
    """The stretches of the highest steady tone at a whole order.

    Cells pass at lower orders than blades do, and a rotor below its speed has its tone lower too.
    """
    tones = list(_steady_tones(survey))
    loudest = max((tone.power for tone in tones), default=0)
    # Blade passing comes first if the blades are counted, and then the highest.
    tones.sort(
        key=lambda tone: (abs(tone.order - blades) < DRIFT * blades, tone.order), reverse=True
    )
    for best in tones:
        is_running = best.power >= _FAINT * loudest and not _is_hum(best.order, record.rpm)
        if is_running and not _travels_as_cells(best, survey, record, ring):
            return [tone for tone in tones if abs(tone.order / best.order - 1) < DRIFT]
    return []


def _steady_tones(survey: CoarseSpectrogram) -> Iterator[Tone]:
    """The stretches in which the strongest line stays near a whole order."""
    peaks = [survey.find_peaks(lowest, np.inf) for lowest in _SEARCHED_FROM]
    strongest = peaks[0][1]
    for order, power in peaks:
        is_tone = np.abs(order / order.round().clip(1) - 1) < DRIFT
        is_tone &= power > _LEAST_SHARE * strongest
        # A resonance that noise drives wavers, in its order and in its power.
        is_tone &= np.abs(np.diff(order, prepend=0)) < STEADY_TONE * (order + 3)
        is_tone &= np.abs(np.diff(power, prepend=0)) < _POWER_STEP * power
        for run in _plateaus(order, is_tone):
            if run.stop - run.start >= survey.count_steps(LASTING) - 1:
                medians = np.median([order[run], power[run], survey.total[run]], 1)
                yield Tone(medians[0], medians[1], medians[2], run)


def _is_hum(order: float, rpm: float) -> bool:
    """A motor hums at rest too: at a harmonic of the mains that is not quite a whole order."""
    hum_orders = np.outer(MAINS, range(1, _HUM_HARMONICS + 1)) * 60 / rpm
    is_at_mains = np.abs(order / hum_orders - 1).min() < STEADY_TONE
    return is_at_mains and abs(order / round(order) - 1) > 2 * STEADY_TONE


def _travels_as_cells(tone: Tone, survey: CoarseSpectrogram, record: AngleGrid, ring: Ring) -> bool:
    if not ring.surrounds:
        return False
    pressure = record.pressure[:, survey.get_sample_range(tone.run)]
    pattern = phase_pattern(pressure, tone.order, record.per_revolution)
    if ring.could_be_rotor(pattern, tone.order):
        return False
    return bool(ring.cells(pattern, tone.order).candidates)


def _plateaus(order: Array, is_tone: Array) -> Iterator[slice]:
    """The runs of a tone, cut where a slow change of speed has moved it, from the top down."""
    while is_tone.any():
        is_top = is_tone & (order > (1 - 2 * DRIFT) * order[is_tone].max())
        yield from find_runs(is_top)
        is_tone = is_tone & ~is_top


def follow_shaft(survey: CoarseSpectrogram, tones: Sequence[Tone]) -> Shaft:
    """Where the tone has gone or moved, and the machine is no louder, it is off its speed."""
    count = len(survey.total)
    no_tone = Shaft(None, np.ones(count), np.ones(count), np.zeros(count, bool))
    if not tones:
        return no_tone
    usual = min(tones, key=lambda tone: tone.power)
    speed, power, is_there = find_tone(survey, usual)
    is_whole = abs(usual.order / round(usual.order) - 1) < DRIFT / 3
    lower, lower_power = survey.find_peaks(usual.order / 2, usual.order)
    is_lower = (lower < (1 - 2 * DRIFT) * usual.order) & (lower_power > KEPT_SHARE**2 * usual.power)
    is_off_speed = np.zeros(count, bool)
    for run in find_runs(~is_there & (survey.total > 0), bridge=1):
        is_inside = run.start > 0 and run.stop < count
        is_brief = is_inside and run.stop - run.start < survey.count_steps(LASTING)
        if is_brief or np.median(survey.total[run]) >= LOUDER * usual.total:
            continue
        # A rotor's tone glides up to its order. One that grew in place, beside a whole order, is
        # a stall's.
        if not (is_whole or is_lower[run].any()):
            return no_tone
        is_off_speed[max(run.start - 2, 0) : run.stop + 2] = True  # with the overlapping windows
    return Shaft(usual, speed, power, is_off_speed)


def find_tone(survey: CoarseSpectrogram, usual: Tone) -> tuple[Array, Array, Array]:
    """Per surveyed window: the rotor's speed, its tone's power, and whether that tone is there."""
    order, power = survey.find_peaks(usual.order * (1 - 3 * DRIFT), usual.order * (1 + 3 * DRIFT))
    is_there = (power > KEPT_SHARE * usual.power) & (np.abs(order / usual.order - 1) < 2 * DRIFT)
    return np.where(is_there, order / round(usual.order), 1), power, is_there
