"""The result of the stall analysis, and its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..diagnostics import Diagnostic, Severity, format_diagnostics
from . import paper_features as paper
from .detect.quality import REASONS, VALID
from .episodes import Characteristic, RegimeHistory
from .inception import Inception
from .recording import Recording
from .ring.cells import Cells, Ring
from .settings import UNKNOWN, Regime
from .spectra import compute_mean_spectrum, compute_spectrogram
from .waves import RegimeSpectra, Signature, Waves, compute_regime_spectra, find_waves

Table = dict[str, Array]

_TIME_COLUMNS = ("Time", "Start", "End", "InceptionTime")
_MAX_REPR_FINDINGS = 5
_SPECTRUM_REVOLUTIONS = 50  # per segment


@dataclass(frozen=True, repr=False)
class StallResult(RegimeHistory):
    """The regimes of a record. Times are in seconds from its first sample.

    What the verdict does not need, such as the paper's features, is computed on first use.

    Attributes
    ----------
    verdict : str
        ``healthy``, ``transition``, ``stall``, ``stalled_throughout`` or ``undetermined``.
    transition_onset, stall_onset : float or None
        When disturbances first began, if before any stall; and the first stall or surge.
    diagnostics : tuple of Diagnostic
        The `findings`, each with its code, severity, subject and values.
    time, revolution : (windows,)
        Of each window's centre.
    regime : (windows,)
        0 normal, 1 transition, 2 stall or surge, -1 unknown.
    sensor_regimes, sensor_faults : (windows, sensors)
        Each sensor's regime, and why it is -1: see `reason`.
    evidence : dict of (windows,)
        The series that the regimes were decided from.
    excess : (sensors, windows)
        ExcessPower, which `features` has too.
    episodes : tuple of Episode
    characteristic : Characteristic or None
        Given the flow or the pressure rise: the stall point, the recovery and the hysteresis.
    signature : Signature or None
        With a tachometer and the number of blades, their signature and its irregularity.
    probabilities : (windows, 3) or None
        Of each regime, with a model.
    agreement : dict of (3, 3)
        With a model, its confusion matrices against the rule, in training and on this record.
    model_features : (sensors, 4, windows) or None
        The paper's features, if a model has computed them.
    recording, record : Recording, AngleGrid
        The input with its units and clock, and its pressures on an even grid of shaft angle.
    settings, windows : StallSettings, Windows
        As they were used, which a model may have changed.
    has_ring : bool
        Whether enough working sensors lay round the casing to be analysed as a ring.
    shown_sensor : int
        The first of the sensors with the most usable windows, whose spectra are shown.
    """

    recording: Recording
    diagnostics: tuple[Diagnostic, ...]
    sensor_regimes: Array
    sensor_faults: Array
    evidence: dict[str, Array]
    excess: Array
    shown_sensor: int
    characteristic: Characteristic | None
    signature: Signature | None
    probabilities: Array | None
    agreement: dict[str, list[list[int]]]
    model_features: Array | None

    def __repr__(self) -> str:
        title = f"StallResult: {len(self.time):,} windows, verdict {self.verdict!r}"
        lines = [title, *self.findings[:_MAX_REPR_FINDINGS]]
        if (count := len(self.diagnostics) - _MAX_REPR_FINDINGS) > 0:
            lines.append(f"(and {count} more findings)")
        return "\n  ".join(lines)

    @property
    def findings(self) -> tuple[str, ...]:
        """The result in sentences, the most important first."""
        return format_diagnostics(self.diagnostics)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Those of the findings that say what these sensors cannot tell from stall or surge."""
        return format_diagnostics(self.diagnostics, Severity.CAVEAT)

    @property
    def notices(self) -> tuple[str, ...]:
        """Those of the findings that say what was resampled, overridden or left out."""
        return format_diagnostics(self.notices_by_kind)

    @property
    def notices_by_kind(self) -> tuple[Diagnostic, ...]:
        """The diagnostics behind the `notices`."""
        severities = Severity.NOTICE, Severity.WARNING
        return tuple(item for item in self.diagnostics if item.severity in severities)

    @property
    def reason(self) -> Array:
        """Per window, why its regime is -1, in a word or two; empty for the others."""
        return np.array(REASONS)[np.where(self.regime == UNKNOWN, self.sensor_faults.max(1), VALID)]

    @property
    def inception(self) -> Inception | None:
        """How the first stall began. None for a surge, or if that lies before the record."""
        return self.first_stall.inception if self.first_stall else None

    @property
    def cells(self) -> Cells | None:
        """Those of the longest stall."""
        return self.longest_stall.cells if self.longest_stall else None

    @property
    def cell_count(self) -> int | None:
        """That of the longest stall. None without sensor angles, or if several counts fit."""
        return self.cells.count if self.cells else None

    @property
    def cell_speed(self) -> float | None:
        """That of the longest stall, as a fraction of the rotor's speed."""
        return self.cells.speed if self.cells else None

    @cached_property
    def waves(self) -> Waves | None:
        """With sensor angles, each spatial mode's amplitude, phase and speed in time."""
        if not self.settings.sensor_angles:
            return None
        sensors, ring = self._select_working_sensors()
        cell_count = max((episode.cell_count or 0 for episode in self.episodes), default=0)
        return find_waves(self.record.pressure[sensors], ring, self.windows, cell_count)

    @property
    def modes(self) -> Array | None:
        """``(modes, windows)``: each spatial mode's amplitude in the band, from mode 0."""
        return self.waves.in_band.T if self.waves else None

    @cached_property
    def spectra(self) -> RegimeSpectra:
        """Each regime's spectrum and, on a ring, its forward and backward waves."""
        sensors, ring = self._select_working_sensors()
        sensors = sensors if ring.surrounds else [self.shown_sensor]
        pressure, row = self.record.pressure[sensors], sensors.index(self.shown_sensor)
        return compute_regime_spectra(pressure, row, self.regime, ring, self.windows)

    def _select_working_sensors(self) -> tuple[list[int], Ring]:
        """Return those with at least half as many usable windows as the best, and their ring."""
        counts = np.isfinite(self.excess).sum(1)
        sensors = np.flatnonzero(counts >= counts.max() / 2).tolist()
        ring = Ring(np.radians(self.settings.sensor_angles), self.settings.frame == "rotor")
        return sensors, ring.subset(sensors)

    @cached_property
    def spectrogram(self) -> tuple[Array, Array]:
        """Engine orders, and ``(orders, windows)`` amplitudes (Fig. 4-6)."""
        raw = self.windows.cut(self.record.pressure[self.shown_sensor])
        amplitudes = compute_spectrogram(raw, self.windows, self.settings)
        return np.arange(len(amplitudes)) * self.windows.orders_per_bin, amplitudes

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """Engine orders, and the record's RMS-averaged amplitudes (Fig. 3)."""
        samples, rate = self.record.pressure[self.shown_sensor], self.record.per_revolution
        orders, power, count = compute_mean_spectrum(samples, rate, _SPECTRUM_REVOLUTIONS)
        if not count:  # Every long segment has a gap.
            orders, power, _ = compute_mean_spectrum(samples, rate, self.settings.window)
        return orders, np.sqrt(power)

    @cached_property
    def _features_and_floor(self) -> tuple[Table, float]:
        """Each feature as ``(sensors, windows)``, and the median of the sensors' entropy floors."""
        pressure, settings = self.record.pressure, self.settings
        table, floors = self.model_features, np.full(len(pressure), settings.entropy_floor)
        if table is None:
            table, floors = paper.compute_record_features(pressure, self.excess, self.windows)
        is_usable = np.isfinite(self.excess) & np.isfinite(table).all(1)
        table = np.where(is_usable, table.swapaxes(0, 1), np.nan)
        features = {**dict(zip(paper.FEATURES, table, strict=True)), "ExcessPower": self.excess}
        if settings.indicators:
            values = np.stack([paper.compute_indicators(row, self.windows) for row in pressure], 1)
            features |= dict(zip(paper.INDICATORS, values, strict=True))
        return features, float(np.median(floors[is_usable.any(1)]))

    @property
    def has_sensor_axis(self) -> bool:
        """Whether the pressure had one, which `features` follows."""
        return np.ndim(self.recording.pressure) > 1

    @cached_property
    def features(self) -> Table:
        """The paper's four and ExcessPower, as ``(windows,)`` or ``(windows, sensors)`` like the
        pressure. They are NaN in an unusable window."""
        features, _ = self._features_and_floor
        sensors = slice(None) if self.has_sensor_axis else 0
        return {name: rows[sensors].T for name, rows in features.items()}

    @cached_property
    def mean_features(self) -> Table:
        """Each feature's mean over the usable sensors."""
        features, _ = self._features_and_floor
        return {name: paper.average_sensors(rows) for name, rows in features.items()}

    @property
    def entropy_floor(self) -> float:
        """The smallest unnormalised Fourier amplitude that SpectralEntropy counted."""
        return self._features_and_floor[1]

    @cached_property
    def limits(self) -> Array:
        """``(4, 2)``: the features' minimum and maximum, that they were scaled by."""
        if self.settings.limits:
            return np.reshape(self.settings.limits, (-1, 2))
        return paper.find_limits(paper.stack_features(self.mean_features))

    @cached_property
    def scaled(self) -> Array:
        """``(windows, 4)``: the paper's features as K-means sees them, from 0 to 1."""
        return paper.scale_features(paper.stack_features(self.mean_features), self.limits)

    @cached_property
    def cluster(self) -> Array:
        """Per window, the paper's K-means group, which is no regime; -1 if no sensor is usable."""
        labels, mask = np.full(len(self.time), -1, np.int32), np.isfinite(self.scaled).all(1)
        labels[mask] = paper.run_kmeans(
            self.scaled[mask], self.settings.n_clusters, self.settings.seed
        )
        return labels

    @cached_property
    def silhouette(self) -> Array:
        """Per window, how well it fits its K-means group, from -1 to 1."""
        values, mask = np.full(len(self.time), np.nan), self.cluster >= 0
        values[mask] = paper.compute_silhouettes(self.scaled[mask], self.cluster[mask])
        return values

    @cached_property
    def stability(self) -> dict[int, Array]:
        """For K = 2 to 5, the mean silhouette of each restart (Fig. 15)."""
        return paper.compute_stability(self.scaled[self.cluster >= 0], self.settings.seed)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The filter's tables by name, each as columns by name, which `pandas.DataFrame` takes.

        A table that does not apply has no columns.
        """
        return {
            "regimes": self._tabulate_regimes(),
            "events": self._tabulate_events(),
            "inception": self._tabulate_inception(self.inception) if self.inception else {},
            "spectra": self._tabulate_spectra(),
            "signature": self._tabulate_signature(self.signature) if self.signature else {},
        }

    @cached_property
    def input_clock_tables(self) -> dict[str, Table]:
        """The `tables` on the input's clock, with its other columns at each episode's start."""
        start = self.recording.start_time
        tables = {
            key: {name: v + start if name in _TIME_COLUMNS else v for name, v in columns.items()}
            for key, columns in self.tables.items()
        }
        rows = np.array([self.recording.find_row(episode.start) for episode in self.episodes], int)
        for name, values in self.recording.other_columns.items():
            tables["events"][f"Input{name}" if name in tables["events"] else name] = values[rows]
        return tables

    def _tabulate_regimes(self) -> Table:
        columns = {"Time": self.time, "Revolution": self.revolution, **self.mean_features}
        columns |= {"Cluster": self.cluster, "Regime": self.regime, "Silhouette": self.silhouette}
        columns |= {"Reason": self.reason, **self.evidence}
        if self.probabilities is not None:
            for regime, values in enumerate(self.probabilities.T):
                columns[f"Probability{Regime(regime).label.title()}"] = values
        if path := self.characteristic:
            columns |= {"Flow": path.flow, "PressureRise": path.pressure_rise}
        if self.signature:
            columns["Irregularity"] = self.signature.irregularity
        if waves := self.waves:
            columns |= {f"Mode{lobes}": values for lobes, values in enumerate(waves.in_band.T)}
            for name in ("amplitude", "phase", "speed"):
                for lobes, values in enumerate(getattr(waves, name).T, 1):
                    columns[f"Mode{lobes}{name.title()}"] = values
        if len(self.record.names) > 1:
            for name, values in (*self.features.items(), ("Regime", self.sensor_regimes)):
                for index, sensor in enumerate(self.record.names):
                    columns[f"{name}_{sensor}"] = values[:, index]
        return columns

    def _tabulate_events(self) -> Table:
        episodes, names = self.episodes, self.record.names
        inceptions = [episode.inception for episode in episodes]
        columns = {
            "Regime": np.array([episode.regime for episode in episodes], np.int32),
            "Name": np.array([episode.name.value for episode in episodes], str),
            **_gather_columns(episodes, Start="start", End="end"),
            "StartRevolution": self.revolution[[episode.windows.start for episode in episodes]],
            "EndRevolution": self.revolution[[episode.windows.stop - 1 for episode in episodes]],
            **_gather_columns(episodes, LeadTime="lead_time"),
            **_gather_columns(episodes, StallFrequency="frequency", StallOrder="order"),
        }
        if self.settings.sensor_angles:
            columns |= _gather_columns(episodes, CellCount="cell_count", CellSpeed="cell_speed")
        columns |= _gather_columns(episodes, SurgeAmplitude="amplitude", SurgeCycles="cycles")
        columns["Inception"] = np.array([i.kind.value if i else "" for i in inceptions], str)
        columns |= _gather_columns(inceptions, InceptionTime="time")
        columns |= _gather_columns(inceptions, InceptionRevolution="revolution")
        columns["FirstSensor"] = np.array([names[i.sensor] if i else "" for i in inceptions], str)
        columns |= _gather_columns(inceptions, InceptionSpeed="speed", GrowthRevolutions="growth")
        if path := self.characteristic:
            columns |= _gather_columns(path.starts, Flow="flow", PressureRise="pressure_rise")
        return columns

    def _tabulate_inception(self, inception: Inception) -> Table:
        revolution, pressure, sensors = inception.traces
        time = self.record.get_time(revolution * self.record.per_revolution)
        columns = {"Time": time, "Revolution": revolution}
        if len(inception.path):
            columns["PathAngle"] = np.interp(revolution, *inception.path.T, np.nan, np.nan) % 360
        for sensor, values in zip(sensors, pressure, strict=True):
            columns[f"Trace_{self.record.names[sensor]}"] = values
        return columns

    def _tabulate_spectra(self) -> Table:
        spectra = self.spectra
        columns = {"Order": spectra.orders, "Frequency": spectra.orders * self.record.rpm / 60}
        columns |= {regime.title(): values for regime, values in spectra.amplitude.items()}
        for regime, modes in spectra.travelling.items():
            for lobes, (forward, backward) in enumerate(modes, 1):
                columns[f"{regime.title()}Forward{lobes}"] = forward
                columns[f"{regime.title()}Backward{lobes}"] = backward
        return columns

    def _tabulate_signature(self, signature: Signature) -> Table:
        blade = np.arange(len(signature.angle)) * self.settings.blades // len(signature.angle)
        columns = {"Angle": signature.angle, "Blade": blade + 1}
        for regime, mean in signature.mean.items():
            columns |= {regime.title(): mean, f"{regime.title()}Spread": signature.spread[regime]}
            columns[f"{regime.title()}Irregularity"] = signature.per_blade[regime][blade]
        return columns


def _gather_columns(items: Sequence[object], **attributes: str) -> Table:
    """Return a float column for each keyword's attribute of ``items``, with NaN for None."""
    return {
        column: np.array([getattr(item, attribute, None) for item in items], float)
        for column, attribute in attributes.items()
    }
