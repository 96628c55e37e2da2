"""A record as the decision sees it: its valid windows, its rotor, and its sensors' groups."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ..recording import AngleGrid
from ..ring.cells import Ring
from ..settings import MachineSettings, WindowSettings
from ..spectra import CoarseSpectrogram, Windows
from .quality import (
    GLITCH,
    OFF_SPEED,
    SILENT,
    VALID,
    negligible_step,
    silent_windows,
    usual_shares,
    window_faults,
)
from .shaft import Rotor, Tone, follow_shaft, rotor_tones

HIGHEST_ORDER = 20  # at which cells are looked for, unless the blades are counted
_WORKING_SHARE = 0.9  # of the windows, in which a sensor must work to belong to the ring
_QUORUM = 0.7  # of a ring's sensors, that must be valid for a window to be judged


@dataclass(frozen=True)
class SensorGroup:
    """A ring, or one sensor by itself."""

    sensors: list[int]
    ring: Ring | None

    def usable(self, faults: Array) -> Array:
        """The windows that it can judge, from all sensors' faults."""
        least = max(_QUORUM * len(self.sensors), 3) if self.ring else 1
        return (faults[self.sensors] == VALID).sum(0) >= least


class Run:
    """A record after step 1. ``faults`` is ``(sensors, windows)``, of indices into `REASONS`.

    It has windows of its own, so that no setting of the features moves an onset.
    """

    def __init__(
        self, record: AngleGrid, settings: MachineSettings, baseline: "Run | None" = None
    ) -> None:
        self.record = record
        self.settings = settings
        self.ring = Ring(np.radians(settings.sensor_angles), settings.frame == "rotor")
        top = min(WindowSettings().band[1], 0.45 * record.per_revolution)  # below Nyquist
        self.windows = Windows(record.per_revolution, WindowSettings(band=(min(1, top / 2), top)))
        self.highest_order = max(settings.blades / 2, top) + 1 if settings.blades else HIGHEST_ORDER
        self.faults = np.array(
            [window_faults(p, self.windows, negligible_step(p)) for p in record.pressure]
        )
        survey = CoarseSpectrogram(
            record.pressure, self.faults == VALID, self.windows, self.highest_order
        )
        self.survey = survey
        self.tones: list[Tone] = []
        if baseline:
            self.tones = baseline.tones
        elif not (self.ring.is_on_rotor or record.has_varying_speed):
            self.tones = rotor_tones(survey, record, self.ring, settings.blades)
        self.shaft = follow_shaft(survey, self.tones)
        self.usual_shares = usual_shares(survey.totals)
        self._add_surveyed_faults()

    def _add_surveyed_faults(self) -> None:
        index = np.arange(self.faults.shape[1])
        is_silent = silent_windows(self.survey.totals, self.usual_shares)
        for faults, silent in zip(self.faults, is_silent, strict=True):
            for reason, surveyed in ((OFF_SPEED, self.shaft.is_off_speed), (SILENT, silent)):
                faults[(np.interp(index, self.survey.index, surveyed) > 0) & (faults == VALID)] = (
                    reason
                )

    def groups(self) -> list[SensorGroup]:
        """The ring of the sensors that mostly work, and each other sensor by itself."""
        sensors = np.flatnonzero((self.faults == VALID).any(1)).tolist()
        if self.ring.surrounds:
            works = np.isin(self.faults, (VALID, GLITCH))
            members = [s for s in sensors if works[s].sum() > _WORKING_SHARE * works.any(0).sum()]
            ring = self.ring.subset(members)
            if ring.surrounds:
                others = [SensorGroup([s], None) for s in sensors if s not in members]
                return [SensorGroup(members, ring), *others]
        return [SensorGroup([sensor], None) for sensor in sensors]

    def rpm(self, index: Array) -> Array:
        """The speed, as it was given, in the windows at ``index``."""
        first, length = index * self.windows.step, self.windows.length - 1
        seconds = self.record.get_time(first + length) - self.record.get_time(first)
        return 60 * length / self.record.per_revolution / seconds

    def rotor(self, index: Array) -> Rotor:
        speed, tone = (
            np.interp(index, self.survey.index, one) for one in (self.shaft.speed, self.shaft.power)
        )
        return Rotor(self.rpm(index), speed, tone)
