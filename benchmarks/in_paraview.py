"""Benchmarks that run inside pvpython or pvbatch: in_paraview.py CASE DATA_DIRECTORY"""

import sys
import time
from pathlib import Path

from paraview import simple

sys.path.insert(0, str(Path(__file__).parent))
from harness import ROOT, Row, measure_seconds  # noqa: E402

case, data_directory = sys.argv[1], Path(sys.argv[2])
start = time.perf_counter()
simple.LoadPlugin(str(ROOT / "plugin" / "TurboRegimes" / "TurboRegimes.py"), ns=vars(simple))
load_seconds = time.perf_counter() - start


def time_update(create_proxy):
    return measure_seconds(lambda: create_proxy().UpdatePipeline())


def compare_with_peers():
    from flows import MemorySource, generate_flow, list_tracer_names
    from pipelines import connect, make_clusters_filter, make_point_cloud
    from vtkmodules.vtkFiltersGeneral import vtkTemporalStatistics

    yield Row("Loading the plugin", "pvpython", load_seconds, "the limit", 0.3)
    points, values = generate_flow(9000, 2000, 8)
    source = MemorySource(points, values)
    duration, peer = (
        measure_seconds(lambda: make_clusters_filter(source, n_clusters=16).run()),
        measure_seconds(lambda: connect(vtkTemporalStatistics(), source).Update()),
    )
    yield Row("Paper's size", "pvpython", duration, "vtkTemporalStatistics", peer)

    clusters, counts = make_clusters_filter(source).run(), iter([15, 16, 17])
    means = simple.TrivialProducer()
    means.GetClientSideObject().SetOutput(
        make_point_cloud(points, dict(zip(list_tracer_names(values), values.mean(0), strict=True)))
    )
    means.UpdatePipeline()
    peer = time_update(
        lambda: simple.KMeans(
            Input=means, VariablesofInterest=list_tracer_names(values), k=16, TrainingFraction=1
        )
    )
    duration = measure_seconds(lambda: clusters.configure(n_clusters=next(counts)).run())
    yield Row("Clustering it again", "pvpython", duration, "K Means of the means, one start", peer)

    # At 300,000 samples the peer does not finish in three minutes.
    fan = simple.DemoFan(NumberOfSensors=1, Revolutions=200, TransitionAt=60, StallAt=130)
    fan.UpdatePipeline()
    simple.LoadDistributedPlugin("DigitalSignalProcessing", ns=vars(simple))
    peer = time_update(
        lambda: simple.Spectrogram(
            Input=fan, Column=["ROWS", "p1"], TimeResolution=1000, OverlapPercentage=90
        )
    )
    duration = time_update(lambda: simple.StallRegimes(Input=fan, RPM=3000))
    yield Row("40,000 samples, whole analysis", "pvpython", duration, "DSP Spectrogram alone", peer)

    path = str(data_directory / "big.csv")
    duration, peer = (
        time_update(lambda: simple.SignalReader(FileName=path)),
        time_update(lambda: simple.CSVReader(FileName=[path])),
    )
    yield Row("200 MB CSV", "pvpython", duration, "ParaView's CSV reader", peer)


def time_mpi_piece():
    """Cluster a million points, a piece on each rank, and return the time on the first."""
    from flows import MemorySource, generate_flow
    from pipelines import make_clusters_filter

    from turboregimes.filters.mpi import get_communicator

    ranks = get_communicator()
    size = 1_000_000 // ranks.size
    points, values = generate_flow(
        1_000_000, 7, 8, subset=slice(size * ranks.rank, size * (ranks.rank + 1))
    )
    points[:, 2] = ranks.rank  # The pieces of a real mesh do not overlap.
    source = MemorySource(points, values, n_steps=200)
    ranks.sum(0)
    elapsed = measure_seconds(lambda: make_clusters_filter(source, n_clusters=20).run(), 1)
    return [f"seconds {elapsed}"] if ranks.rank == 0 else []


for line in {"peers": compare_with_peers, "one_share": time_mpi_piece}[case]():
    print(line, flush=True)
