"""The NumPy and VTK programs of the manual's scripting page, given synthetic inputs."""

import numpy as np
from vtkmodules.vtkFiltersSources import vtkPlaneSource

from turboregimes.algorithms import (
    Accumulator,
    InputError,
    StallMonitor,
    cluster_mixing,
    demo_combustor,
    demo_fan,
    find_regimes,
    load_cluster_model,
    load_model,
    train_classifier,
)
from turboregimes.filters import MeshMoments, MixingClusters, open_series
from turboregimes.plots import mixing, stall

combustor = demo_combustor(n_points=600, n_steps=60)
values, names = combustor.values(), combustor.names
r = cluster_mixing(values, names=names, fuel="xi", n_clusters=16)
print(r.labels.shape, r.cost, r.n_components, r.clusters[0].biplot.names)
r.model.save("clusters.npz")
cluster_mixing(values, names=names, fuel="xi", model=load_cluster_model("clusters.npz"))
for draw in (mixing.explained_variance, mixing.convergence, mixing.cost_curve):
    draw(r).savefig("figure.png")
mixing.cluster_biplots(r, 0).savefig("figure.png")

pressure, run1, run2 = (demo_fan(n_sensors=1, seed=seed).pressure[:, 0] for seed in range(3))
r = find_regimes(pressure, sample_rate=10_000, rpm=3000)
print(r.verdict, round(r.transition_onset), round(r.stall_onset), len(r.episodes))
assert len(r.time) == len(r.regime) == len(r.features["PolynomialR2"]) == r.spectrogram[1].shape[1]
for draw in (stall.full_spectrogram, stall.spectrum, stall.clusters, stall.silhouettes):
    draw(r).savefig("figure.png")
time, speed = np.arange(len(pressure)) / 1e4, np.full(len(pressure), 3000.0)
print(find_regimes(pressure, time=time, rpm=speed, baseline=(0, 5)).verdict)
try:
    find_regimes(pressure, rpm=3000)
except InputError as error:
    print(isinstance(error, ValueError))

train_classifier([run1, run2], sample_rate=10_000, rpm=3000, kind="features").save("fan.npz")
monitor = StallMonitor(load_model("fan.npz"))
for event in monitor.push(pressure):
    print(round(event.time), event.name)

plane = vtkPlaneSource()
plane.SetResolution(29, 19)
plane.Update()
accumulator = Accumulator(names)
for time, snapshot in zip(combustor.times, values, strict=True):
    accumulator.add(time, snapshot)
cluster_mixing(accumulator.moments(), fuel="xi")
MeshMoments.on(plane.GetOutput(), accumulator.moments()).save("moments.vtu")

source, port = open_series("moments.vtu")
clusters = MixingClusters(fuel="xi")
clusters.SetInputConnection(source.GetOutputPort(port))
print(len(clusters.run().result.labels), repr(clusters.GetLastError()))
