"""The manual's notebook snippets and figure functions, on synthetic data."""

import pandas
import xarray

from turboregimes.algorithms import cluster_mixing, demo_combustor, demo_fan, find_regimes
from turboregimes.filters import DemoCombustor, MixingClusters
from turboregimes.plots import figures, mixing, stall

combustor = demo_combustor(n_points=600, n_steps=60)
values = combustor.values()
arrays = {name: values[..., index] for index, name in enumerate(combustor.names)}
arrays["rho"] = 1 / (0.8 + 3 * arrays["xi"])
coordinates = {axis: ("point", combustor.points[:, index]) for index, axis in enumerate("xyz")}
dataset = xarray.Dataset(
    {name: (("point", "time"), array.T) for name, array in arrays.items()},
    coords={"time": combustor.times, **coordinates},
)

options = {"fuel": "xi", "density": "rho", "n_clusters": 6}
result = cluster_mixing(dataset, **options, paper_figures=True, sweep=(4, 7))
of_mapping = cluster_mixing(arrays, **options)
print(repr(result))
axial = pandas.DataFrame(result.tables["axial"])
figures_by_name = figures(result)
figures_by_name["map"].savefig("map.png")
only_map = figures(result, "map")

fan = demo_fan(revolutions=400, transition_at=150, stall_at=300)
regimes = find_regimes(fan.pressure, sample_rate=10_000, rpm=3000, sensor_angles=fan.angles)
events = pandas.DataFrame(regimes.tables["events"])
source = DemoCombustor(n_points=600, n_steps=60)
with_point = MixingClusters(fuel="xi", n_clusters=6, picked=(0.08, 0, 0)).connect(source).result
drawn_figures = [
    mixing.explained_variance(result),
    mixing.convergence(result),
    mixing.cost_curve(result),
    mixing.settling(result),
    mixing.cluster_biplots(result, 0),
    mixing.point_biplot(with_point, 0),
    stall.full_spectrogram(regimes),
    stall.spectrum(regimes),
    stall.clusters(regimes),
    stall.silhouettes(regimes),
    stall.spatial_modes(regimes),
]
