# Written by `make generate`. Edit the declarations and docstrings, not this file.
from collections.abc import Callable, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from turboregimes.algorithms.mixing.comparison import Mapping
from turboregimes.algorithms.mixing.synthetic import Combustor
from turboregimes.algorithms.stall.synthetic import FanRecord
from turboregimes.algorithms.stall.training import Onsets, Progress

from .diagnostics import Diagnostic as Diagnostic
from .diagnostics import Severity as Severity
from .errors import InputError as InputError
from .mixing.accumulator import Accumulator as Accumulator
from .mixing.comparison_result import Comparison as Comparison
from .mixing.moments import Moments as Moments
from .mixing.result import MixingResult as MixingResult
from .mixing.similarity import ClusterModel as ClusterModel
from .mixing.similarity import load_cluster_model as load_cluster_model
from .stall.campaign import Campaign as Campaign
from .stall.campaign import compare_runs as compare_runs
from .stall.classifier import Model as Model
from .stall.classifier import load_model as load_model
from .stall.episodes import Characteristic as Characteristic
from .stall.episodes import Episode as Episode
from .stall.inception import Inception as Inception
from .stall.live.monitor import AlarmEvent as AlarmEvent
from .stall.live.monitor import StallMonitor as _StallMonitor
from .stall.result import StallResult as StallResult
from .stall.waves import Waves as Waves
from .version import __version__ as __version__

__all__ = [
    "InputError",
    "Diagnostic",
    "Severity",
    "__version__",
    "cluster_mixing",
    "MixingResult",
    "compare_designs",
    "Comparison",
    "Moments",
    "ClusterModel",
    "Accumulator",
    "load_cluster_model",
    "demo_combustor",
    "find_regimes",
    "StallResult",
    "Episode",
    "Inception",
    "Waves",
    "Characteristic",
    "compare_runs",
    "Campaign",
    "train_classifier",
    "Model",
    "load_model",
    "StallMonitor",
    "AlarmEvent",
    "demo_fan",
]

def cluster_mixing(
    values: ArrayLike | Mapping[Any, Any] | Moments,
    *,
    names: Sequence[str] | None = None,
    times: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    density: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    velocity: ArrayLike | None = None,
    initial_labels: ArrayLike | None = None,
    model: ClusterModel | None = None,
    keep_all: bool = False,
    fuel: str = "",
    stoichiometric: float = 0.0,
    groups: Sequence[str] = (),
    variables: Literal["auto", "streams", "other"] = "auto",
    n_clusters: int | Literal["auto"] = 16,
    auto_clusters: bool = False,
    alpha: float = 0.67,
    region_names: Sequence[str] = (),
    paper_figures: bool = False,
    sweep: ArrayLike = (),
    seed: int = 0,
    max_iterations: int = 100,
    scaling: Literal["suitable", "pareto", "auto", "none"] = "suitable",
    n_components: int = 0,
    variance_share: float = 0.95,
    location_share: float = 0.95,
    sigma: float = 1.0,
    axis: Literal["auto", "x", "y", "z", "-x", "-y", "-z"] = "auto",
    profile: Literal["auto", "x", "y", "z", "radius"] = "auto",
    rich_above: float = 0.0,
) -> MixingResult:
    """Find the locations at which the tracers mix alike.

    Parameters
    ----------
    values : (snapshots, locations, tracers), a mapping, or Moments
        The tracers, usually mass fractions from 0 to 1. A mapping, such as an xarray Dataset, has
        an array ``(snapshots, locations)`` for each name. Named dimensions may be in any order, and
        several spatial ones count as one. Their coordinates give names, times and positions.
    names : sequence of str, optional
        One per tracer; ``Y0``, ``Y1``, ... by default. Of a mapping, those to use.
    times : (snapshots,), optional
        In any unit. Needed only if the snapshots are unevenly spaced.
    weights : (locations,), optional
        Such as cell sizes, in any unit. Every location counts once by default.
    density : (snapshots, locations), optional
        For Favre moments. Like the next two and the weights, it may be a name in the mapping.
    positions : (locations, 3), optional
        For the regions' extents, the metrics along the flow, and the maps.
    velocity : (snapshots, locations, 3), or its mean, optional
        For the flow's direction and the mass flux.
    initial_labels : (locations,), optional
        To start K-means from; negative where unknown.
    model : ClusterModel, optional
        Another run's ``result.model``, to label this run with its clusters.
    keep_all : bool
        Exclude neither a start-up transient nor invalid snapshots.

    Returns
    -------
    MixingResult
        A label per location, each cluster's biplot, and the findings in words.

    Examples
    --------
    >>> from turboregimes.algorithms import demo_combustor
    >>> demo = demo_combustor(n_points=600, n_steps=100)
    >>> result = cluster_mixing(demo.values(), names=demo.names, fuel="xi", n_clusters=6)
    >>> result.labels.shape == demo.regions.shape
    True

    Other Parameters
    ----------------
    fuel : default ''
        The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum of the
        tracers. Empty omits the fuel's results.
    stoichiometric : default 0.0
        The fuel's stoichiometric value, against which clusters and instants are called rich or
        lean. It gives EquivalenceRatio and RichProbability; 0 gives neither.
    groups : default ()
        Streams to add up and treat as one, each written PS=PS1+PS2.
    variables : default 'auto'
        Whether the tracers tag inlet streams, which can carry the fuel, or are other variables
        such as species and temperature. With auto, their names and sizes decide.
    n_clusters : default 16
        K, the number of mixing regions.
    auto_clusters : default False
        Use as many distinct clusters as both halves of the run show. In Python and on the
        command line, 'auto' as the number does the same.
    alpha : default 0.67
        Weight of how the streams fluctuate together (1) against their mean composition (0).
    region_names : default ()
        Names for clusters, each written 3=recirculation. They are saved with the model.
    paper_figures : default False
        Also cluster from a random start and with another alpha, and sweep J(K) on half of the
        locations: the paper's Fig. 13, 14 and 17.
    sweep : default ()
        Smallest and largest K for the J(K) curve. Zeros sweep nothing, or 1 to 30 when the
        number is to be chosen. It does not limit that choice.
    seed : default 0
        Seed of the search.
    max_iterations : default 100
        Most K-means iterations over all locations.
    scaling : default 'suitable'
        Divide each tracer by the root of its standard deviation (pareto), by its standard
        deviation (auto), or by nothing. Suitable is pareto, or auto where the variables are in
        different units.
    n_components : default 0
        Q, the principal components kept. 0 chooses it from the two shares below.
    variance_share : default 0.95
        Share of a location's variance that Q components must explain.
    location_share : default 0.95
        Share of the locations at which they must explain it.
    sigma : default 1.0
        Mahalanobis distance over which the similarity of means decays.
    axis : default 'auto'
        The direction from the inlets to the exit. With auto, that of the mean velocity, or else
        the longest side along which the unmixedness halves.
    profile : default 'auto'
        The coordinate of the exit profile. The radius is from the coordinate axis along the
        flow. With auto, the exit's widest side.
    rich_above : default 0.0
        Colour a biplot's cloud by whether the fuel is above this value. 0 colours it by the
        fuel's fluctuation about each location's mean.
    """

def compare_designs(
    designs: Mapping[str, Any],
    *,
    names: Sequence[str] | None = None,
    times: Any = None,
    weights: Any = None,
    density: Any = None,
    positions: Any = None,
    velocity: Any = None,
    model: ClusterModel | None = None,
    keep_all: bool = False,
    fuel: str = "",
    stoichiometric: float = 0.0,
    groups: Sequence[str] = (),
    variables: Literal["auto", "streams", "other"] = "auto",
    n_clusters: int | Literal["auto"] = 16,
    auto_clusters: bool = False,
    alpha: float = 0.67,
    region_names: Sequence[str] = (),
    paper_figures: bool = False,
    sweep: ArrayLike = (),
    seed: int = 0,
    max_iterations: int = 100,
    scaling: Literal["suitable", "pareto", "auto", "none"] = "suitable",
    n_components: int = 0,
    variance_share: float = 0.95,
    location_share: float = 0.95,
    sigma: float = 1.0,
    axis: Literal["auto", "x", "y", "z", "-x", "-y", "-z"] = "auto",
    profile: Literal["auto", "x", "y", "z", "radius"] = "auto",
    rich_above: float = 0.0,
) -> Comparison:
    """Rank designs by their unmixedness, and report what each changes from the first.

    Parameters
    ----------
    designs : mapping
        From each design's name to whatever `cluster_mixing` takes as its values, or to a result of
        it, which brings its own mesh. The first is the baseline.
    names, times, weights, density, positions, velocity : optional
        As in `cluster_mixing`: one for all designs, or a dictionary by the designs' names.
    model : ClusterModel, optional
        Clusters to use, instead of fitting shared ones.
    keep_all : bool
        Exclude neither a start-up transient nor invalid snapshots.

    Returns
    -------
    Comparison
        Each design's metrics, its differences from the baseline, and the findings in words.

    Other Parameters
    ----------------
    fuel : default ''
        The fuel's array (the mixture fraction), or 'remainder' for 1 less the sum of the
        tracers. Empty omits the fuel's results.
    stoichiometric : default 0.0
        The fuel's stoichiometric value, against which clusters and instants are called rich or
        lean. It gives EquivalenceRatio and RichProbability; 0 gives neither.
    groups : default ()
        Streams to add up and treat as one, each written PS=PS1+PS2.
    variables : default 'auto'
        Whether the tracers tag inlet streams, which can carry the fuel, or are other variables
        such as species and temperature. With auto, their names and sizes decide.
    n_clusters : default 16
        K, the number of mixing regions.
    auto_clusters : default False
        Use as many distinct clusters as both halves of the run show. In Python and on the
        command line, 'auto' as the number does the same.
    alpha : default 0.67
        Weight of how the streams fluctuate together (1) against their mean composition (0).
    region_names : default ()
        Names for clusters, each written 3=recirculation. They are saved with the model.
    paper_figures : default False
        Also cluster from a random start and with another alpha, and sweep J(K) on half of the
        locations: the paper's Fig. 13, 14 and 17.
    sweep : default ()
        Smallest and largest K for the J(K) curve. Zeros sweep nothing, or 1 to 30 when the
        number is to be chosen. It does not limit that choice.
    seed : default 0
        Seed of the search.
    max_iterations : default 100
        Most K-means iterations over all locations.
    scaling : default 'suitable'
        Divide each tracer by the root of its standard deviation (pareto), by its standard
        deviation (auto), or by nothing. Suitable is pareto, or auto where the variables are in
        different units.
    n_components : default 0
        Q, the principal components kept. 0 chooses it from the two shares below.
    variance_share : default 0.95
        Share of a location's variance that Q components must explain.
    location_share : default 0.95
        Share of the locations at which they must explain it.
    sigma : default 1.0
        Mahalanobis distance over which the similarity of means decays.
    axis : default 'auto'
        The direction from the inlets to the exit. With auto, that of the mean velocity, or else
        the longest side along which the unmixedness halves.
    profile : default 'auto'
        The coordinate of the exit profile. The radius is from the coordinate axis along the
        flow. With auto, the exit's widest side.
    rich_above : default 0.0
        Colour a biplot's cloud by whether the fuel is above this value. 0 colours it by the
        fuel's fluctuation about each location's mean.
    """

def demo_combustor(*, n_points: int = 6000, n_steps: int = 300, seed: int = 0) -> Combustor:
    """Create a synthetic combustor plane with six planted mixing regions.

    Returns
    -------
    Combustor
        Its ``values()`` are mass fractions, its ``points`` in metres and its ``times`` in seconds.

    Other Parameters
    ----------------
    n_points : default 6000
        Roughly how many points the plane has.
    n_steps : default 300
        Time steps, 0.5 ms apart.
    seed : default 0
        Seed of the fluctuations.
    """

def find_regimes(
    pressure: ArrayLike,
    *,
    sample_rate: float | None = None,
    rpm: ArrayLike | None = None,
    time: ArrayLike | None = None,
    baseline: ArrayLike | None = None,
    model: Model | None = None,
    names: Sequence[str] | None = None,
    tach: ArrayLike | None = None,
    flow: ArrayLike | None = None,
    pressure_rise: ArrayLike | None = None,
    window: float = 5.0,
    step: float = 0.5,
    band: ArrayLike = (1.0, 8.0),
    degree: int = 50,
    bins: int = 5000,
    entropy_floor: float = 0.0,
    entropy_ceiling: float = 0.0,
    limits: ArrayLike = (),
    second_rpm: float = 0.0,
    mains: float = 0.0,
    blades: int = 0,
    frame: Literal["casing", "rotor"] = "casing",
    sensor_angles: ArrayLike = (),
    baseline_range: ArrayLike = (),
    n_clusters: int = 3,
    stability: bool = False,
    indicators: bool = False,
    seed: int = 0,
    taper: Literal["rectangular", "hann"] = "rectangular",
    highest_order: float = 100.0,
    amplitude_range: ArrayLike = (),
) -> StallResult:
    """Find whether and when a machine goes from normal through transition into stall.

    Parameters
    ----------
    pressure : (samples,) or (samples, sensors)
        In any unit, with or without an offset.
    sample_rate : float, optional
        In hertz. Give this or ``time``.
    rpm : float or (samples,)
        The rotor's speed, in revolutions per minute. ``tach`` makes it optional.
    time : (samples,), optional
        In seconds. It may be uneven.
    baseline : (start, end), (samples,) or (samples, sensors), optional
        A healthy interval in seconds from the first sample, or healthy pressures at the same rate.
    model : Model, optional
        A trained classifier, to score the windows in place of the thresholds.
    names : sequence of str, optional
        What the findings call the sensors.
    tach : (samples,) or (pulses,), optional
        A once-per-revolution signal, or its pulses' times in seconds from the first sample. It
        gives the speed and, with ``blades``, the blades' signature.
    flow, pressure_rise : (samples,), optional
        The operating point, in any unit, for the characteristic.

    Returns
    -------
    StallResult
        The verdict, a regime per window, the episodes, and the findings in words.

    Examples
    --------
    >>> from turboregimes.algorithms import demo_fan
    >>> result = find_regimes(demo_fan(n_sensors=1).pressure, sample_rate=10_000, rpm=3000)
    >>> result.verdict, round(result.stall_onset)
    ('stall', 19)

    Other Parameters
    ----------------
    window : default 5.0
        Length of a window, in revolutions.
    step : default 0.5
        Revolutions from one window to the next.
    band : default (1.0, 8.0)
        Edges of the band-pass filter, in engine orders.
    degree : default 50
        Degree of the fit behind PolynomialR2. It is held to a quarter of a window's samples.
    bins : default 5000
        Bins behind HistogramEntropy.
    entropy_floor : default 0.0
        Smallest unnormalised Fourier amplitude that SpectralEntropy counts. 0 takes it from the
        quiet windows.
    entropy_ceiling : default 0.0
        Largest amplitude that it counts. 0 sets no ceiling.
    limits : default ()
        Minimum and maximum of each of the four features in turn, for min-max scaling. Zeros
        take them from the record.
    second_rpm : default 0.0
        Speed of a second rotor, whose tones are then known to be no stall. 0 for none.
    mains : default 0.0
        Mains hum in hertz that the record is known to hold. 0 for none.
    blades : default 0
        Of the rotor. Cells are looked for up to half of blade passing, or up to order 20 if
        this is 0.
    frame : default 'casing'
        Whether the sensors stand in the casing or turn with the rotor. Cell speeds are given as
        the casing sees them.
    sensor_angles : default ()
        Each sensor's angle in degrees, in the direction of rotation. With them, stall is told
        from gusts and resonances, and its cells are counted.
    baseline_range : default ()
        A healthy stretch, in seconds from the first sample, that sets the quiet level. Zeros
        find the quietest part.
    n_clusters : default 3
        K of the paper's K-means, for the Cluster column. Regime does not depend on it.
    stability : default False
        Repeat K-means for K = 2 to 5 and report each run's silhouette.
    indicators : default False
        Add BandRMS and the once-per-revolution RevolutionCorrelation, for comparison.
    seed : default 0
        Seed of K-means.
    taper : default 'rectangular'
        Window shape of the spectrogram.
    highest_order : default 100.0
        Top of the spectrogram, in engine orders. A long record gets a lower one, to bound its
        memory.
    amplitude_range : default ()
        Amplitudes outside this range read 0 in the spectrogram. Zeros mask nothing.
    """

def train_classifier(
    runs: Sequence[ArrayLike],
    *,
    sample_rate: float,
    rpm: float,
    onsets: Sequence[Onsets] | None = None,
    progress: Progress = ...,
    window: float = 5.0,
    step: float = 0.5,
    band: ArrayLike = (1.0, 8.0),
    degree: int = 50,
    bins: int = 5000,
    entropy_floor: float = 0.0,
    entropy_ceiling: float = 0.0,
    limits: ArrayLike = (),
    second_rpm: float = 0.0,
    mains: float = 0.0,
    blades: int = 0,
    frame: Literal["casing", "rotor"] = "casing",
    sensor_angles: ArrayLike = (),
    baseline_range: ArrayLike = (),
    n_clusters: int = 3,
    stability: bool = False,
    indicators: bool = False,
    seed: int = 0,
    taper: Literal["rectangular", "hann"] = "rectangular",
    highest_order: float = 100.0,
    amplitude_range: ArrayLike = (),
    kind: Literal["features", "waveform"] = "features",
    paper_inputs: bool = False,
    hold_out: int = -1,
    updates: int = 4000,
) -> Model:
    """Train a classifier on several records of one machine, labelled by `find_regimes` or by you.

    Parameters
    ----------
    runs : sequence of (samples,) or (samples, sensors)
        Pressures, all in one unit. Some must go into stall.
    sample_rate : float
        In hertz.
    rpm : float
        The rotor's speed, in revolutions per minute.
    onsets : sequence, optional
        Your own labels, for each run in seconds from its first sample: the stall's onset, a pair
        of the transition's and the stall's, or None for a healthy run.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    Model
        For `find_regimes` and `StallMonitor`, or to save.

    Other Parameters
    ----------------
    window : default 5.0
        Length of a window, in revolutions.
    step : default 0.5
        Revolutions from one window to the next.
    band : default (1.0, 8.0)
        Edges of the band-pass filter, in engine orders.
    degree : default 50
        Degree of the fit behind PolynomialR2. It is held to a quarter of a window's samples.
    bins : default 5000
        Bins behind HistogramEntropy.
    entropy_floor : default 0.0
        Smallest unnormalised Fourier amplitude that SpectralEntropy counts. 0 takes it from the
        quiet windows.
    entropy_ceiling : default 0.0
        Largest amplitude that it counts. 0 sets no ceiling.
    limits : default ()
        Minimum and maximum of each of the four features in turn, for min-max scaling. Zeros
        take them from the record.
    second_rpm : default 0.0
        Speed of a second rotor, whose tones are then known to be no stall. 0 for none.
    mains : default 0.0
        Mains hum in hertz that the record is known to hold. 0 for none.
    blades : default 0
        Of the rotor. Cells are looked for up to half of blade passing, or up to order 20 if
        this is 0.
    frame : default 'casing'
        Whether the sensors stand in the casing or turn with the rotor. Cell speeds are given as
        the casing sees them.
    sensor_angles : default ()
        Each sensor's angle in degrees, in the direction of rotation. With them, stall is told
        from gusts and resonances, and its cells are counted.
    baseline_range : default ()
        A healthy stretch, in seconds from the first sample, that sets the quiet level. Zeros
        find the quietest part.
    n_clusters : default 3
        K of the paper's K-means, for the Cluster column. Regime does not depend on it.
    stability : default False
        Repeat K-means for K = 2 to 5 and report each run's silhouette.
    indicators : default False
        Add BandRMS and the once-per-revolution RevolutionCorrelation, for comparison.
    seed : default 0
        Seed of the weights and batches.
    taper : default 'rectangular'
        Window shape of the spectrogram.
    highest_order : default 100.0
        Top of the spectrogram, in engine orders. A long record gets a lower one, to bound its
        memory.
    amplitude_range : default ()
        Amplitudes outside this range read 0 in the spectrogram. Zeros mask nothing.
    kind : default 'features'
        A dense network on the features, or a convolutional one on the waveform.
    paper_inputs : default False
        Give the dense network the paper's four features without ExcessPower. It then raises
        more false alarms.
    hold_out : default -1
        How many of the last runs to score on instead of training on. -1 holds out one of every
        three.
    updates : default 4000
        Steps of the optimiser.
    """

class StallMonitor(_StallMonitor):
    """Takes chunks of any size, and gives an event for each change of alarm state.

    It runs the same decision as `find_regimes` with that baseline or model, forwards: from past
    samples only, in constant memory. It starts in the normal state.

    Parameters
    ----------
    model : Model, optional
        A trained classifier. Give this or ``baseline``.
    on_event : callable, optional
        Is given each `AlarmEvent`. This is the hook for a controller.
    baseline : (samples,) or (samples, sensors), optional
        Healthy pressures from the same sensors, at the same speed: 15 revolutions or more.
    sample_rate, rpm : float
        In hertz and in revolutions per minute. A model has its own, and is given another rate
        resampled.
    baseline_rate : float, optional
        The baseline's sample rate, if it is another.

    Examples
    --------
    >>> from turboregimes.algorithms import demo_fan
    >>> fan = demo_fan()
    >>> rig = {"sample_rate": 10_000, "rpm": 3000, "sensor_angles": fan.angles}
    >>> monitor = StallMonitor(baseline=fan.pressure[:20_000], **rig)
    >>> [(event.name, round(event.time)) for event in monitor.push(fan.pressure)]
    [('transition', 10), ('stall', 19)]
    """
    def __init__(
        self,
        model: Model | None = None,
        on_event: Callable[[AlarmEvent], None] | None = None,
        *,
        baseline: ArrayLike | None = None,
        sample_rate: float | None = None,
        rpm: float | None = None,
        baseline_rate: float | None = None,
        confirm: float = 2.0,
        hold: float = 150.0,
        threshold: float = 0.8,
        second_rpm: float = 0.0,
        mains: float = 0.0,
        blades: int = 0,
        frame: Literal["casing", "rotor"] = "casing",
        sensor_angles: ArrayLike = (),
    ) -> None:
        """Take the settings as keywords.

        Other Parameters
        ----------------
        confirm : default 2.0
            Revolutions of disturbance in a row that raise a warning.
        hold : default 150.0
            Quiet revolutions before a warning is lifted.
        threshold : default 0.8
            Probability that raises an alarm. Half of it keeps one up.
        second_rpm : default 0.0
            Speed of a second rotor, whose tones are then known to be no stall. 0 for none.
        mains : default 0.0
            Mains hum in hertz that the record is known to hold. 0 for none.
        blades : default 0
            Of the rotor. Cells are looked for up to half of blade passing, or up to order 20 if
            this is 0.
        frame : default 'casing'
            Whether the sensors stand in the casing or turn with the rotor. Cell speeds are given as
            the casing sees them.
        sensor_angles : default ()
            Each sensor's angle in degrees, in the direction of rotation. With them, stall is told
            from gusts and resonances, and its cells are counted.
        """

def demo_fan(
    *,
    rpm: float = 3000.0,
    sample_rate: float = 10000.0,
    revolutions: float = 1500.0,
    n_sensors: int = 7,
    transition_at: float = 500.0,
    stall_at: float = 950.0,
    recovery_at: float = -1.0,
    inception: Literal["spike", "modal"] = "spike",
    cell_count: int = 1,
    cell_speed: float = 0.6,
    harmonics: int = 10,
    noise: float = 10.0,
    tone: float = 60.0,
    blades: ArrayLike = (9, 7),
    seed: int = 0,
) -> FanRecord:
    """Simulate the synthetic casing pressures of a fan that is throttled into stall.

    Returns
    -------
    FanRecord
        Its ``pressure`` is in pascals, its ``time`` in seconds and its ``angles`` in degrees.

    Other Parameters
    ----------------
    rpm : default 3000.0
        Speed of both rotors.
    sample_rate : default 10000.0
        Samples per second.
    revolutions : default 1500.0
        Length of the record.
    n_sensors : default 7
        Evenly spaced round the casing.
    transition_at : default 500.0
        Revolution of the first disturbance. -1 for none.
    stall_at : default 950.0
        Revolution at which the fan stalls. -1 for never.
    recovery_at : default -1.0
        Revolution at which the throttle opens again. -1 for never.
    inception : default 'spike'
        Short bursts of spikes, or a modal wave that grows.
    cell_count : default 1
        Number of stall cells.
    cell_speed : default 0.6
        As a share of the rotor's.
    harmonics : default 10
        Harmonics in a cell's shape.
    noise : default 10.0
        Broadband noise in pascals, RMS.
    tone : default 60.0
        Amplitude of the first rotor's blade passing, in pascals.
    blades : default (9, 7)
        Blades of each rotor.
    seed : default 0
        Seed of the noise and bursts.
    """
