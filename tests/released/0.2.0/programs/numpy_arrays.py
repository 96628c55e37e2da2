"""Both analyses on NumPy arrays, here of synthetic data. Run: python numpy_arrays.py"""

from turboregimes.algorithms import cluster_mixing, demo_combustor, demo_fan, find_regimes

combustor = demo_combustor(n_points=1500, n_steps=100)
mixing = cluster_mixing(combustor.values(), names=combustor.names, fuel="xi", n_clusters=6)
for number, cluster in enumerate(mixing.clusters):
    carriers = " and ".join(cluster.carriers) or "no stream"
    print(f"Cluster {number}: {cluster.size} points, fuel carried by {carriers}")

fan = demo_fan()
stall = find_regimes(fan.pressure, sample_rate=10_000, rpm=3000, sensor_angles=fan.angles)
print(f"Verdict: {stall.verdict} at {stall.stall_onset:.2f} s, with {stall.cell_count} cell")
