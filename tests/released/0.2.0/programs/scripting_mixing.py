"""The manual's NumPy snippets for mixing, designs and a running solver, on synthetic data."""

import numpy as np
from vtkmodules.vtkFiltersSources import vtkPlaneSource

from turboregimes.algorithms import (
    Accumulator,
    InputError,
    cluster_mixing,
    compare_designs,
    demo_combustor,
    load_cluster_model,
)
from turboregimes.filters import MeshMoments, MomentsStore, load_moments

combustor = demo_combustor(n_points=600, n_steps=60)
values, names = combustor.values(), combustor.names

result = cluster_mixing(values, names=names, fuel="xi", n_clusters=6)
print(result.labels, result.cost, result.n_components, result.clusters[0].biplot)
print(result.findings, result.left_out)
cluster = result.clusters[0]
print(cluster.carriers, cluster.leaning_streams, cluster.stability)
print(cluster.fuel_correlation, cluster.fuel_correlation_error)
result.model.save("clusters.npz")
labelled = cluster_mixing(values, names=names, fuel="xi", model=load_cluster_model("clusters.npz"))

density = 1 / (0.8 + 3 * values[..., -1])
favre = cluster_mixing(values, names=names, fuel="xi", stoichiometric=0.055, density=density)
print(favre.rms, favre.unmixedness, favre.equivalence_ratio, favre.rich_probability)
print(favre.headline["Unmixedness"].value, favre.headline["Unmixedness"].error)

geometry = {
    "positions": combustor.points,
    "weights": np.ones(len(combustor.points)),
    "velocity": combustor.velocity,
}
with_geometry = cluster_mixing(values, names=names, fuel="xi", n_clusters="auto", **geometry)

richer = demo_combustor(n_points=600, n_steps=60, seed=1).values() * [1, 1, 1, 1, 1, 1, 1.3]
richer /= richer.sum(2, keepdims=True)
comparison = compare_designs({"baseline": values, "moved": richer}, names=names, fuel="xi")
print(comparison.findings, comparison.ranking)
print(comparison.designs[1].differs, comparison.designs[1].differences)
per_design = compare_designs(
    {"baseline": values, "moved": richer},
    names=names,
    fuel="xi",
    n_clusters=6,
    positions={"baseline": combustor.points, "moved": combustor.points},
)
of_results = compare_designs({"baseline": result, "same": labelled}, fuel="xi", n_clusters=6)

mesh = vtkPlaneSource()
mesh.SetResolution(29, 19)
mesh.Update()
accumulator = Accumulator(names)
for time, snapshot in zip(combustor.times, values, strict=True):
    accumulator.add(time, snapshot)
accumulated = cluster_mixing(accumulator.moments(), fuel="xi", n_clusters=6)
MeshMoments.on(mesh.GetOutput(), accumulator.moments()).save("moments.vtu")
resumed = Accumulator(names, resume=load_moments("moments.vtu").moments)
resumed.add(combustor.times[-1] + combustor.times[1], values[0])

MomentsStore("store.vtu").take_new_steps(["midplane.pvd"])
stored = cluster_mixing(load_moments("store.vtu").moments, fuel="xi", n_clusters=6)

try:
    cluster_mixing(values, names=names, fuel="missing")
except InputError as error:
    input_error = error
