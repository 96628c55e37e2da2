"""The manual's plain VTK snippets, on the files of write_inputs.py."""

from turboregimes.algorithms import InputError
from turboregimes.filters import (
    CompareDesigns,
    DemoCombustor,
    MixingClusters,
    RegionOfInterest,
    SignalReader,
    StallRegimes,
    open_series,
)


def get_array_names(algorithm, port):
    data = algorithm.GetOutputDataObject(port)
    attributes = data.GetRowData() if data.IsA("vtkTable") else data.GetPointData()
    return {attributes.GetArrayName(index) for index in range(attributes.GetNumberOfArrays())}


source, port = open_series("midplane.pvd")
clusters = MixingClusters(fuel="xi", stoichiometric=0.055)
clusters.SetNumberOfClusters(6)
clusters.SetInputConnection(source.GetOutputPort(port))
result = clusters.run().result

options = {"fuel": "xi", "n_clusters": 6}
from_path = MixingClusters(**options).connect("midplane.pvd").result
from_algorithm = MixingClusters(**options).connect(DemoCombustor(n_points=600, n_steps=60)).result
comparison = CompareDesigns(**options).connect("midplane.pvd", "variant/variant.pvd").result

region = RegionOfInterest(box=(-1, 0.145, -1, 1, -1, 1))
region.SetInputConnection(source.GetOutputPort(port))
in_box = MixingClusters(**options).connect(region).result

signal = SignalReader(file_name="casing.csv")
regimes = StallRegimes(rpm=3000, sensor_angles=range(0, 360, 60), tach="pulses", blades=9)
regimes.SetInputConnection(signal.GetOutputPort())
regimes.run()

failing = MixingClusters(fuel="missing").connect("midplane.pvd")
failing.Update()
last_error = failing.GetLastError()
try:
    failing.run()
except InputError as error:
    input_error = error

# The arrays that the manual lists for each port, less those that the outputs have.
missing_arrays = {
    name
    for algorithm, port, names in (
        (
            clusters,
            0,
            """Cluster Dissimilarity Margin EffectiveSamples Mean_xi RMS_xi Unmixedness
            EquivalenceRatio RichProbability FuelCorrelation_IS FuelCarrier LeaningStream
            BiplotLoading_IS BiplotVariance BiplotScore xi""",
        ),
        (
            clusters,
            1,
            """J_i Stability Mean_IS MeanError_IS FuelCorrelation_IS FuelCorrelationError_IS
            FuelCarriers LeaningStreams FuelCarrier LeaningStream MedianPoint MedianPosition""",
        ),
        (clusters, 2, "Score Subject MoreFuel Rich"),
        (clusters, 3, "J SearchJ"),
        (clusters, 4, "Unmixedness UnmixednessError"),
        (clusters, 5, "ShareOfStream MeanFraction ExplainedVariance"),
        (clusters, 6, "Position Unmixedness"),
        (clusters, 7, "Position OverMean"),
        (regimes, 0, "Time Revolution Regime Reason Irregularity"),
        (regimes, 1, "Amplitude Regime"),
        (regimes, 2, "Regime FilteredPressure_p1"),
        (regimes, 3, "CellCount CellSpeed SurgeAmplitude SurgeCycles"),
        (regimes, 4, "PathAngle"),
    )
    for name in set(names.split()) - get_array_names(algorithm, port)
}
