"""Times the mixing analysis against vtkTemporalStatistics, and against only reading the files."""

import numpy as np
import reference
from flows import MemorySource, generate_flow, list_tracer_names
from harness import (
    COMMAND,
    Row,
    get_peak_megabytes,
    measure_command,
    measure_interleaved,
    measure_seconds,
)
from pipelines import connect, make_clusters_filter, make_point_cloud
from vtkmodules.vtkFiltersGeneral import vtkTemporalStatistics

from turboregimes.algorithms import cluster_mixing
from turboregimes.filters import CompareDesigns, open_series
from turboregimes.formats.export import write_vtk

PEER = "vtkTemporalStatistics"
READ_SCRIPT = """
import sys
from turboregimes.formats.mesh_formats import read_mesh
from pathlib import Path
for path in Path(sys.argv[1]).iterdir():
    read_mesh(path)
"""


def create_mean_only_run(source):
    peer = connect(vtkTemporalStatistics(), source)
    for statistic in ("Minimum", "Maximum", "StandardDeviation"):
        getattr(peer, f"SetCompute{statistic}")(False)
    return lambda: (peer.Modified(), peer.Update())


def time_peer(source):
    """Time the peer with its default settings: mean, extremes and deviation, but no covariance."""
    return measure_seconds(lambda: connect(vtkTemporalStatistics(), source).Update())


def time_filter(case, source, n_clusters=16):
    duration = measure_seconds(lambda: make_clusters_filter(source, n_clusters=n_clusters).run())
    return Row(case, "VTK", duration, PEER, time_peer(source))


def time_paper_size(temp_directory):
    points, values = generate_flow(9000, 2000, 8)
    source, case = (
        MemorySource(points, values),
        "Paper's size: 9,000 points, 2,000 steps, 8 tracers, K 16",
    )
    yield (row := time_filter(case, source))
    yield Row(
        "The same",
        "VTK",
        row.value,
        f"{PEER}, mean only",
        measure_seconds(create_mean_only_run(source)),
    )
    array = np.ascontiguousarray(values.transpose(0, 2, 1))
    yield Row(
        "The same", "NumPy", measure_seconds(lambda: cluster_mixing(array)), PEER, row.peer_value
    )
    clusters, counts = make_clusters_filter(source).run(), iter([15, 17, 14])
    reclustering = measure_seconds(lambda: clusters.configure(n_clusters=next(counts)).run())
    yield Row("Clustering it again with another K", "VTK", reclustering, PEER, row.peer_value)
    automatic = measure_seconds(lambda: make_clusters_filter(source, auto_clusters=True).run())
    yield Row("K chosen, with J(K) to 30", "VTK", automatic, PEER, row.peer_value)
    ramp = np.clip(np.arange(len(values), dtype=np.float32) / 200, 0, 1)[:, None, None]
    with_transient = ramp * values + (1 - ramp) * np.eye(8, 1, dtype=np.float32)
    yield time_filter(
        "With a start-up transient, so read twice", MemorySource(points, with_transient)
    )
    for count in (2, 60):
        yield time_filter(f"K {count}", source, count)


def time_input_shapes(temp_directory):
    yield time_filter("Small: 900 points, 200 steps", MemorySource(*generate_flow(900, 200, 8)))
    yield time_filter(
        "Ten times the points", MemorySource(*generate_flow(90_000, 200, 8), n_steps=2000)
    )
    for tracers in (3, 24):
        yield time_filter(
            f"{tracers} tracers", MemorySource(*generate_flow(9000, 500, tracers), n_steps=2000)
        )
    yield time_filter("float64", MemorySource(*generate_flow(9000, 500, 8, float), n_steps=2000))
    yield time_filter(
        "200 blocks, 500 steps", MemorySource(*generate_flow(9000, 50, 8), 500, n_blocks=200)
    )

    points, values = generate_flow(61, 2000, 8)
    histories = dict(
        zip(list_tracer_names(values), np.tile(values, (100, 1, 1)).transpose(1, 2, 0), strict=True)
    )
    static = make_point_cloud(points, histories)
    duration = measure_seconds(lambda: make_clusters_filter(static).run())
    peer_seconds = measure_seconds(
        lambda: [np.cov([h[probe] for h in histories.values()]) for probe in range(61)]
    )
    yield Row("61 probes, 200,000 steps", "VTK", duration, "`np.cov` per probe", peer_seconds)

    array = generate_flow(300, 200, 8)[1].transpose(0, 2, 1)
    result = cluster_mixing(array, n_clusters=8)
    transcription = measure_seconds(
        lambda: reference.compute_similarities(array, result.labels, result.n_components)
    )
    duration = measure_seconds(lambda: cluster_mixing(array, n_clusters=8))
    yield Row(
        "300 points, K 8, whole search",
        "NumPy",
        duration,
        "one iteration of the transcription",
        transcription,
    )


def time_file_input(temp_directory):
    for case, size in (
        ("250 files of 2,000 points", (2000, 250)),
        ("2,000 files of 9,000 points", (9000, 2000)),
    ):
        (points, values), directory = generate_flow(*size, 8), temp_directory / str(size[0])
        directory.mkdir()
        for step, snapshot in enumerate(values):
            write_vtk(
                make_point_cloud(
                    points, dict(zip(list_tracer_names(values), snapshot, strict=True))
                ),
                directory / f"{step}.vtp",
            )
        reading = measure_command(COMMAND[0], "-c", READ_SCRIPT, directory, repeats=1)
        duration = measure_seconds(
            lambda f=directory: make_clusters_filter(open_series(f)[0], n_clusters=16).run(), 1
        )
        yield Row(case, "VTK", duration, "reading them", reading)
        saving = measure_command(
            *COMMAND, "accumulate", directory, "--out", directory.with_suffix(".vtu"), repeats=1
        )
        yield Row("The same, into saved moments", "command", saving, "reading them", reading)
        mixing = [*COMMAND, "mixing", directory, "--fuel=xi", "--out", temp_directory / "out"]
        for variant, flags in (("no report", ["--no-report"]), ("with the report", [])):
            yield Row(
                f"The same, {variant}",
                "command",
                measure_command(*mixing, *flags),
                "reading them",
                reading,
            )


def time_ten_variants(temp_directory):
    """Time a comparison of a baseline and ten variants against a separate run of each variant."""
    for size in ((2000, 250), (9000, 2000)):
        points, values = generate_flow(size[0], min(size[1], 500), 8)
        sources = [MemorySource(points, values[n:] * (1 - n / 100), size[1]) for n in range(11)]
        settings = {"tracers": list_tracer_names(values), "fuel": "xi", "n_clusters": 16}
        duration, peer_seconds = measure_interleaved(
            lambda: CompareDesigns(**settings).connect(*sources).run(),  # noqa: B023
            lambda: [make_clusters_filter(s, **settings).run() for s in sources[1:]],  # noqa: B023
        )
        case = "Ten variants and their baseline: {:,} points, {:,} steps".format(*size)
        yield Row(case, "VTK", duration, "ten single runs", peer_seconds)


def measure_memory_by_steps(temp_directory):
    points, values = generate_flow(9000, 50, 8)
    make_clusters_filter(MemorySource(points, values, 500), n_clusters=16).run()
    short_run_megabytes = get_peak_megabytes()
    make_clusters_filter(MemorySource(points, values, 20_000), n_clusters=16).run()
    yield Row(
        "Peak memory, 20,000 steps",
        "VTK",
        get_peak_megabytes(),
        "500 steps",
        short_run_megabytes,
        "MB",
    )


def time_large_volume(temp_directory):
    times = []
    for n_points in (200_000, 2_000_000):
        source = MemorySource(*generate_flow(n_points, 7, 8), n_steps=200)
        before = get_peak_megabytes()
        times.append(measure_seconds(lambda: make_clusters_filter(source, n_clusters=20).run(), 1))  # noqa: B023
    case, peak = "2,000,000 points, 200 steps, K 20", get_peak_megabytes()
    yield Row(case, "VTK", times[1], PEER, time_peer(source))
    yield Row("The same", "VTK", times[1], "10 times 200,000 points", 10 * times[0])
    yield Row(
        f"Its peak memory, with {before:.0f} MB of input", "VTK", peak, "the limit", 3000, "MB"
    )


CASES = [
    time_paper_size,
    time_input_shapes,
    time_file_input,
    time_ten_variants,
    measure_memory_by_steps,
    time_large_volume,
]
