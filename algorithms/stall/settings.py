"""The settings of the stall analysis, and the enums of its results."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from ..errors import InputError
from ..parameters import Settings, declare_setting


class Regime(IntEnum):
    """The state of the machine in one window, by rising severity. STALL includes surge."""

    UNKNOWN = -1
    NORMAL = 0
    TRANSITION = 1
    STALL = 2

    @property
    def label(self) -> str:
        return "undetermined" if self is Regime.UNKNOWN else self.name.lower()


UNKNOWN, NORMAL, TRANSITION, STALL = Regime


class _StringEnum(str, Enum):
    """An enum whose members print as their values, like `enum.StrEnum` of Python 3.11."""

    __str__ = str.__str__
    __repr__ = str.__repr__


class Verdict(_StringEnum):
    HEALTHY = "healthy"
    TRANSITION = "transition"
    STALL = "stall"
    STALLED_THROUGHOUT = "stalled_throughout"
    UNDETERMINED = "undetermined"


class EpisodeKind(_StringEnum):
    TRANSITION = "transition"
    STALL = "stall"
    SURGE = "surge"


class InceptionKind(_StringEnum):
    SPIKE = "spike"
    MODAL = "modal"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class WindowSettings(Settings):
    """The windows and their features. A trained model fixes these settings."""

    window: float = declare_setting(
        5.0, "Window", "Length of a window, in revolutions.",
        limits=(2, 100), group="Features", advanced=True,
    )  # fmt: skip
    step: float = declare_setting(
        0.5, "Step", "Revolutions from one window to the next.",
        limits=(0.05, 100), group="Features", advanced=True,
    )  # fmt: skip
    band: tuple[float, ...] = declare_setting(
        (1.0, 8.0), "Band", "Edges of the band-pass filter, in engine orders.",
        limits=(0.05, 1000), lengths=(2,), group="Features", advanced=True,
    )  # fmt: skip
    degree: int = declare_setting(
        50, "Polynomial Degree", "Degree of the fit behind PolynomialR2. It is held to a quarter "
        "of a window's samples.", limits=(1, 200), group="Features", advanced=True,
    )  # fmt: skip
    bins: int = declare_setting(
        5000, "Histogram Bins", "Bins behind HistogramEntropy.",
        limits=(2, 30_000), group="Features", advanced=True,
    )  # fmt: skip
    entropy_floor: float = declare_setting(
        0.0, "Entropy Floor", "Smallest unnormalised Fourier amplitude that SpectralEntropy "
        "counts. 0 takes it from the quiet windows.",
        limits=(0, 1e300), group="Features", advanced=True,
    )  # fmt: skip
    entropy_ceiling: float = declare_setting(
        0.0, "Entropy Ceiling", "Largest amplitude that it counts. 0 sets no ceiling.",
        limits=(0, 1e300), group="Features", advanced=True,
    )  # fmt: skip
    limits: tuple[float, ...] = declare_setting(
        (), "Feature Limits", "Minimum and maximum of each of the four features in turn, for "
        "min-max scaling. Zeros take them from the record.",
        lengths=(8,), group="Features", advanced=True,
    )  # fmt: skip

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.band or self.band[0] >= self.band[1]:
            raise InputError(f"The band must run from a lower order to a higher, got {self.band}.")
        if any(low >= high for low, high in zip(self.limits[::2], self.limits[1::2], strict=True)):
            raise InputError(
                f"Each minimum in Feature Limits must be below its maximum: {self.limits}."
            )


@dataclass(frozen=True)
class MachineSettings(Settings):
    """The known properties of the machine and its sensors."""

    second_rpm: float = declare_setting(
        0.0, "Second RPM", "Speed of a second rotor, whose tones are then known to be no stall. "
        "0 for none.", limits=(-1e7, 1e7), group="Machine", advanced=True,
    )  # fmt: skip
    mains: float = declare_setting(
        0.0, "Mains Frequency", "Mains hum in hertz that the record is known to hold. 0 for none.",
        limits=(0, 1e4), group="Machine", advanced=True,
    )  # fmt: skip
    blades: int = declare_setting(
        0, "Number Of Blades", "Of the rotor. Cells are looked for up to half of blade passing, "
        "or up to order 20 if this is 0.", limits=(0, 400), group="Machine", advanced=True,
    )  # fmt: skip
    frame: str = declare_setting(
        "casing", "Frame", "Whether the sensors stand in the casing or turn with the rotor. "
        "Cell speeds are given as the casing sees them.",
        choices=("casing", "rotor"), group="Machine", advanced=True,
    )  # fmt: skip
    sensor_angles: tuple[float, ...] = declare_setting(
        (), "Sensor Angles", "Each sensor's angle in degrees, in the direction of rotation. With "
        "them, stall is told from gusts and resonances, and its cells are counted.",
        limits=(-720, 720), group="Machine",
    )  # fmt: skip

    def check_sensors(self, count: int) -> None:
        if len(self.sensor_angles) not in (0, count):
            raise InputError(
                f"There are {len(self.sensor_angles)} sensor angles for {count} sensors."
            )


@dataclass(frozen=True)
class StallSettings(MachineSettings, WindowSettings):
    """All settings of the analysis of a recording."""

    baseline_range: tuple[float, ...] = declare_setting(
        (), "Baseline Range", "A healthy stretch, in seconds from the first sample, that sets the "
        "quiet level. Zeros find the quietest part.", lengths=(2,), group="Regimes", advanced=True,
    )  # fmt: skip
    n_clusters: int = declare_setting(
        3, "Number Of Clusters", "K of the paper's K-means, for the Cluster column. Regime does "
        "not depend on it.", limits=(2, 10), group="Regimes", advanced=True, flag="--clusters",
    )  # fmt: skip
    stability: bool = declare_setting(
        False, "Silhouette Stability", "Repeat K-means for K = 2 to 5 and report each run's "
        "silhouette.", group="Regimes", advanced=True,
    )  # fmt: skip
    indicators: bool = declare_setting(
        False, "Classic Indicators", "Add BandRMS and the once-per-revolution "
        "RevolutionCorrelation, for comparison.", group="Regimes", advanced=True,
    )  # fmt: skip
    seed: int = declare_setting(
        0, "Seed", "Seed of K-means.", limits=(0, 2**31 - 1), group="Regimes", advanced=True
    )
    taper: str = declare_setting(
        "rectangular", "Taper", "Window shape of the spectrogram.",
        choices=("rectangular", "hann"), group="Spectrogram", advanced=True,
    )  # fmt: skip
    highest_order: float = declare_setting(
        100.0, "Highest Order", "Top of the spectrogram, in engine orders. A long record gets a "
        "lower one, to bound its memory.", limits=(1, 1e5), group="Spectrogram", advanced=True,
    )  # fmt: skip
    amplitude_range: tuple[float, ...] = declare_setting(
        (), "Amplitude Range", "Amplitudes outside this range read 0 in the spectrogram. Zeros "
        "mask nothing.", limits=(0, 1e300), lengths=(2,), group="Spectrogram", advanced=True,
    )  # fmt: skip


@dataclass(frozen=True)
class TrainingSettings(Settings):
    kind: str = declare_setting(
        "features", "Kind", "A dense network on the features, or a convolutional one on the "
        "waveform.", choices=("features", "waveform"),
    )  # fmt: skip
    paper_inputs: bool = declare_setting(
        False, "Paper Inputs", "Give the dense network the paper's four features without "
        "ExcessPower. It then raises more false alarms.",
    )  # fmt: skip
    hold_out: int = declare_setting(
        -1, "Hold Out", "How many of the last runs to score on instead of training on. -1 holds "
        "out one of every three.", limits=(-1, 1e4),
    )  # fmt: skip
    updates: int = declare_setting(4000, "Updates", "Steps of the optimiser.", limits=(1, 1e7))
    seed: int = declare_setting(
        0, "Seed", "Seed of the weights and batches.", limits=(0, 2**31 - 1)
    )


@dataclass(frozen=True)
class AlarmSettings(Settings):
    confirm: float = declare_setting(
        2.0, "Confirm", "Revolutions of disturbance in a row that raise a warning.",
        limits=(0, 1e4),
    )  # fmt: skip
    hold: float = declare_setting(
        150.0, "Hold", "Quiet revolutions before a warning is lifted.", limits=(0, 1e6)
    )
    threshold: float = declare_setting(
        0.8, "Threshold", "Probability that raises an alarm. Half of it keeps one up.",
        limits=(0.01, 1),
    )  # fmt: skip


@dataclass(frozen=True)
class FanSettings(Settings):
    """The synthetic rig. The defaults are like the paper's."""

    rpm: float = declare_setting(3000.0, "RPM", "Speed of both rotors.", limits=(1, 1e6))
    sample_rate: float = declare_setting(
        10_000.0, "Sample Rate", "Samples per second.", limits=(1, 1e8)
    )
    revolutions: float = declare_setting(
        1500.0, "Revolutions", "Length of the record.", limits=(1, 1e6)
    )
    n_sensors: int = declare_setting(
        7, "Number Of Sensors", "Evenly spaced round the casing.", limits=(1, 64)
    )
    transition_at: float = declare_setting(
        500.0,
        "Transition At",
        "Revolution of the first disturbance. -1 for none.",
        limits=(-1, 1e6),
    )
    stall_at: float = declare_setting(
        950.0, "Stall At", "Revolution at which the fan stalls. -1 for never.", limits=(-1, 1e6)
    )
    recovery_at: float = declare_setting(
        -1.0, "Recovery At", "Revolution at which the throttle opens again. -1 for never.",
        limits=(-1, 1e6),
    )  # fmt: skip
    inception: str = declare_setting(
        "spike", "Inception", "Short bursts of spikes, or a modal wave that grows.",
        choices=("spike", "modal"),
    )  # fmt: skip
    cell_count: int = declare_setting(1, "Cell Count", "Number of stall cells.", limits=(1, 6))
    cell_speed: float = declare_setting(
        0.6, "Cell Speed", "As a share of the rotor's.", limits=(0.1, 0.95)
    )
    harmonics: int = declare_setting(
        10, "Harmonics", "Harmonics in a cell's shape.", limits=(1, 30), advanced=True
    )
    noise: float = declare_setting(
        10.0, "Noise", "Broadband noise in pascals, RMS.", limits=(0, 1e4)
    )
    tone: float = declare_setting(
        60.0, "Blade Tone", "Amplitude of the first rotor's blade passing, in pascals.",
        limits=(0, 1e6), advanced=True,
    )  # fmt: skip
    blades: tuple[int, ...] = declare_setting(
        (9, 7), "Blades", "Blades of each rotor.", limits=(1, 200), lengths=(2,), advanced=True
    )
    seed: int = declare_setting(0, "Seed", "Seed of the noise and bursts.", limits=(0, 2**31 - 1))
