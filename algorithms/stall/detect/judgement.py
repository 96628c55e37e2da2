"""The five steps in turn, for a whole record: quality, reference, evidence, scores, decision."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ..ring.modal import modal_rise
from ..settings import NORMAL, STALL, UNKNOWN
from ..spectra import Windows
from .criteria import DOMINANT_SHARE, STALLED
from .decision import dated_regimes
from .evidence import Evidence, EvidenceExtractor, gather
from .quality import UNEXPLAINED, VALID
from .reference import Reference, find_reference
from .run import Run, SensorGroup
from .scores import rule_scores
from .surge import Surge, find_surge, lone_swings, window_means

_SHORTEST_BASELINE = 15  # revolutions
_OTHER_UNIT = 3000.0  # in power. No machine's noise changes by more, so the unit must differ.
# The columns of the evidence, with the field of `Evidence` that each shows.
_WAVE_TRACKS = {
    "Disturbance": "disturbance", "Lines": "lines", "Strength": "strength",
    "TonalShare": "tonal_share", "TravellingShare": "travelling_share",
    "HarmonicShare": "harmonic_share", "WaveOrder": "wave_order", "WaveSpeed": "wave_speed",
}  # fmt: skip
_TRACKS = (*_WAVE_TRACKS, "InPhase", "InPhaseOrder", "ModalWave", "NewCell", "Surge", "SurgeOrder")


@dataclass(frozen=True)
class Judgement:
    """The arrays' last axis runs over windows."""

    regimes: Array  # (sensors, windows)
    faults: Array  # (sensors, windows): indices into `quality.REASONS`
    excess: Array  # (sensors, windows)
    evidence: dict[str, Array]  # of the most disturbed sensor, or of the ring
    is_blip: Array  # a lone, brief disturbance, which counts as normal
    # What was not counted as stall or surge, but could have been.
    whole_orders: Array  # without a ring, the size of the rise at the rotor's orders
    is_hum: Array  # a swing of the mean pressure at the mains' frequency
    lone_swing: Array  # the size of one that does not repeat, in a record with no stall
    unexplained: list[float] = field(
        default_factory=list
    )  # orders of tones that could be a stall's

    @property
    def regime(self) -> Array:
        """The machine's: the worst of its sensors'."""
        return self.regimes.max(0)

    def at(self, index: Array) -> "Judgement":
        """Of the windows at ``index``."""
        arrays: dict[str, Any] = {
            n: v[..., index] for n, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        return replace(self, **arrays, evidence={n: v[index] for n, v in self.evidence.items()})


def judge(run: Run, baseline: Run | None = None) -> Judgement:
    """Against a healthy ``baseline``, or else against the record's own quiet part."""
    groups = run.groups()
    if baseline is None:
        references = [find_reference(run, group) for group in groups]
    else:
        references = [_from_baseline(run, baseline, group) for group in groups]
    found = _judge(run, groups, references)
    if found.unexplained and found.regime.max() <= NORMAL:
        # Nothing changes, so the tones may be a stall that was there from the start.
        found.faults[found.faults == VALID] = UNEXPLAINED
        found.regimes[:] = UNKNOWN
        return found
    return replace(found, unexplained=[])


def check_same_unit(ratio: float, of_what: str) -> None:
    """``ratio`` is the record's noise power over that of a baseline or of a model's runs."""
    if not 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
        raise InputError(
            f"The record's noise is {np.sqrt(ratio):.2g} times that of {of_what}. "
            "Give the pressure in the same unit, or check the sensor."
        )


def _judge(run: Run, groups: list[SensorGroup], references: list[Reference | None]) -> Judgement:
    shape = run.faults.shape
    found = Judgement(
        regimes=np.full(shape, UNKNOWN, np.int32),
        faults=run.faults.copy(),
        excess=np.full(shape, np.nan),
        evidence={name: np.full(shape[1], np.nan) for name in _TRACKS},
        is_blip=np.zeros(shape[1], bool),
        whole_orders=np.zeros(shape[1]),
        is_hum=np.zeros(shape[1], bool),
        lone_swing=np.zeros(shape[1]),
    )
    for group, reference in zip(groups, references, strict=True):
        if reference:
            _judge_group(run, group, reference, found)
    return found


def _judge_group(run: Run, group: SensorGroup, reference: Reference, into: Judgement) -> None:
    """Steps 3 to 5 for one ring or sensor, on its usable windows as if they had no gaps."""
    usable = group.usable(run.faults)
    if not usable.any():
        return
    index = np.flatnonzero(usable)
    own = np.ix_(np.array(group.sensors), index)
    is_valid = run.faults[own] == VALID

    extractor = EvidenceExtractor(run, group, reference)
    seen, excess = gather(run, group, extractor, index)
    scores = rule_scores(seen, extractor, is_ended=True)
    raw = [run.windows.cut(run.record.pressure[sensor]) for sensor in group.sensors]
    means = np.where(is_valid, window_means(raw)[:, index], np.nan)
    surge = find_surge(means, extractor, run.rpm(index), run.settings.mains)
    regime, is_blip = dated_regimes(scores, run.windows, surge.order, reaches_end=usable[-1])

    into.regimes[own] = np.where(is_valid, regime, UNKNOWN)
    into.excess[own] = np.where(is_valid, excess, np.nan)
    into.is_blip[index] |= is_blip
    into.whole_orders[index] = np.maximum(into.whole_orders[index], seen[0].whole_orders)
    into.is_hum[index] |= surge.is_hum
    is_complete = is_valid.all(0)  # A sensor that drops out moves the mean too.
    if STALL not in regime and is_complete.any():
        sizes = lone_swings(means[:, is_complete], extractor)
        into.lone_swing[index[is_complete]] = np.maximum(into.lone_swing[index[is_complete]], sizes)
    into.unexplained.extend(reference.unexplained)
    _fill_tracks(into.evidence, index, seen, surge, run.windows)


def _fill_tracks(
    tracks: dict[str, Array], index: Array, seen: list[Evidence], surge: Surge, windows: Windows
) -> None:
    """Each window keeps the evidence of the group with the largest lines."""
    own = seen[0]
    is_louder = ~(tracks["Lines"][index] >= own.lines)  # also where the track is still NaN
    for name, attribute in _WAVE_TRACKS.items():
        tracks[name][index[is_louder]] = getattr(own, attribute)[is_louder]
    if len(seen) > 1:  # a ring
        in_phase = seen[1]
        tracks["InPhase"][index] = in_phase.strength * (in_phase.tonal_share > DOMINANT_SHARE)
        tracks["InPhaseOrder"][index] = in_phase.wave_order
        tracks["ModalWave"][index] = modal_rise(own.modal, windows)
        tracks["NewCell"][index] = own.new_cell
    for name, values in (("Surge", surge.size), ("SurgeOrder", surge.order)):
        tracks[name][index] = np.fmax(tracks[name][index], values)


def check_baseline_length(revolutions: float) -> None:
    if revolutions < _SHORTEST_BASELINE - 0.5:
        raise InputError(
            f"The baseline needs {_SHORTEST_BASELINE} revolutions of usable pressure. "
            "A range counts seconds from the first sample."
        )


def baseline_reference(baseline: Run, group: SensorGroup) -> Reference:
    windows = baseline.windows
    n_valid = (baseline.faults[group.sensors] == VALID).all(0).sum()
    reference = find_reference(baseline, group, is_baseline=True)
    covered = windows.get_sample_range(slice(0, n_valid)).stop / windows.per_revolution
    check_baseline_length(covered if reference else 0)
    assert reference is not None
    return reference


def _from_baseline(run: Run, baseline: Run, group: SensorGroup) -> Reference:
    """The baseline's reference, once it is seen to suit the record."""
    reference = baseline_reference(baseline, group)
    if own := find_reference(run, group):
        # The reference of a stalled record is set STALLED times below its noise.
        own_noise = own.noise * STALLED if own.is_stalled else own.noise
        ratios = [own_noise / reference.noise]
        if baseline.shaft.tone:  # A stall may raise the noise, but another unit scales all alike.
            ratios.append(max(own.tone / reference.tone, 1 / _OTHER_UNIT**2))
        check_same_unit(min(ratios, key=lambda ratio: abs(np.log(ratio))), "the baseline")
        # A baseline is unfit if it is a stall by the record's own standard.
        if not own.is_stalled and (_judge(baseline, [group], [own]).regime == STALL).any():
            raise InputError(
                "The baseline is far more disturbed than the record's quietest part, so it would "
                "hide a stall. Choose a healthy baseline, or none."
            )
    return reference
