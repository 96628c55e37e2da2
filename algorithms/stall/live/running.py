"""The steps of the decision for one ring or sensor, with just the past that they rest on."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Array, concatenate_fields, slice_fields
from ..detect.criteria import DOMINANT_SHARE, JUMP, LASTING
from ..detect.decision import Decision
from ..detect.evidence import Evidence, EvidenceExtractor, Measurements
from ..detect.judgement import baseline_reference
from ..detect.quality import GLITCH, VALID
from ..detect.run import Run, SensorGroup
from ..detect.scores import MEMORY, rule_scores
from ..detect.shaft import Rotor
from ..detect.surge import HISTORY, LONGEST_CYCLE, find_surge, window_means
from ..settings import STALL, AlarmSettings
from ..spectra import apply_hann_window
from .states import for_all_windows

# Windows. The past is dropped in whole blocks, as the quartiles and the coarser copies of the means
# take every so many windows, and must take the same ones however the stream is cut.
_SCORE_BLOCK, _SURGE_BLOCK = 10, 64


class RunningJudge:
    def __init__(self, baseline: Run, group: SensorGroup, alarm: AlarmSettings) -> None:
        windows = baseline.windows
        self.group = group
        self.extractor = EvidenceExtractor(baseline, group, baseline_reference(baseline, group))
        self._mains = baseline.settings.mains
        self._decision = Decision(windows, alarm)
        self._is_surging = False
        self._kept_evidence = windows.count_steps(MEMORY)
        self._kept_means = windows.count_steps((HISTORY + 3) * LONGEST_CYCLE + LASTING)
        self._evidence: list[Evidence] = []
        self._measured: list[Measurements] = []
        self._least_size = 1.0  # in the last LASTING revolutions
        self._means = np.empty((len(group.sensors), 0))

    @property
    def state(self) -> int:
        return STALL if self._is_surging else self._decision.state

    def is_urgent(self, raw: Array) -> bool:
        """A quick look at ``(sensors, windows, length)``: whether a stall may be beginning."""
        own, extractor = raw[self.group.sensors], self.extractor
        if self.group.ring:
            size, share = extractor.new_cell.measure(list(own), np.isfinite(own[..., 0]))
            size *= share > DOMINANT_SHARE
        else:
            power = np.abs(apply_hann_window(extractor.spectra(list(own))[0])) ** 2
            size = extractor.reference.spectrum.excess(power, extractor.windows)
        return self._decision.is_dwelling or bool(size.max() > JUMP * max(self._least_size, 1))

    def push(self, raw: Sequence[Array], faults: Array, rotor: Rotor) -> Array:
        """The state after each window, from all sensors' windows and faults."""
        before = self.state
        sensors = self.group.sensors
        usable = self.group.usable(faults)
        states = np.empty(0, int)
        if usable.any():
            rows = slice(None) if usable.all() else usable
            own = [raw[s][rows] for s in sensors]
            is_valid = faults[sensors][:, rows] == VALID
            rotor = slice_fields(rotor, rows)
            states = self._waves(own, is_valid, rotor)
            states[self._surge(np.where(is_valid, window_means(own), np.nan), rotor)] = STALL
        return for_all_windows(before, states, usable, (faults[sensors] == GLITCH).any(0))

    def _waves(self, raw: Sequence[Array], is_valid: Array, rotor: Rotor) -> Array:
        extractor, count = self.extractor, is_valid.shape[1]
        measured = concatenate_fields([*self._measured, extractor.measure(raw, is_valid, rotor)])
        self._measured = [slice_fields(measured, slice(-extractor.overlap, None))]
        found = [slice_fields(one, slice(-count, None)) for one in extractor.evidence(measured)]
        if self._evidence:
            found = [concatenate_fields(pair) for pair in zip(self._evidence, found, strict=True)]
        scores = slice_fields(rule_scores(found, extractor, is_ended=False), slice(-count, None))
        first = _first_kept(len(found[0].lines), self._kept_evidence, _SCORE_BLOCK)
        self._evidence = [slice_fields(one, slice(first, None)) for one in found]
        sizes = found[0].new_cell if self.group.ring else found[0].disturbance
        self._least_size = sizes[-extractor.windows.count_steps(LASTING) :].min()
        return self._decision.push(scores)

    def _surge(self, new: Array, rotor: Rotor) -> Array:
        means = np.hstack([self._means, new])
        self._means = means[:, _first_kept(means.shape[1], self._kept_means, _SURGE_BLOCK) :]
        rpm = np.broadcast_to(rotor.rpm[0], means.shape[1])
        is_proven = find_surge(means, self.extractor, rpm, self._mains).is_proven
        self._is_surging = bool(is_proven[-1])
        return is_proven[-new.shape[1] :]


def _first_kept(count: int, kept: int, block: int) -> int:
    return max(count - kept, 0) // block * block
