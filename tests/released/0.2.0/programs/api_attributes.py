"""Read each attribute that the manual's API page documents, on synthetic data."""

import numpy as np

from turboregimes.algorithms import (
    StallMonitor,
    cluster_mixing,
    compare_designs,
    compare_runs,
    demo_combustor,
    demo_fan,
    find_regimes,
)


def read_attributes(instance, names):
    return {name: getattr(instance, name) for name in names.split()}


combustor = demo_combustor(n_points=600, n_steps=60)
options = {"fuel": "xi", "n_clusters": 6, "stoichiometric": 0.055}
mixing = cluster_mixing(
    combustor.values(), names=combustor.names, positions=combustor.points, **options
)
mixing_attributes = read_attributes(
    mixing,
    """findings tables headline rms unmixedness equivalence_ratio rich_probability left_out labels
    cost n_components clusters dissimilarity margin biplot_score fuel_correlation carrier leaning
    effective_samples costs search_costs sweep suggested_clusters is_supported components_needed
    n_dead sum_residual undersampled_share streams moments model settings warnings notices picked
    assessment domain start_labels start_costs half_sweep alternatives maps""",
)
comparison = compare_designs({"baseline": mixing, "same": mixing}, **options)
comparison_attributes = read_attributes(comparison, "findings tables designs model ranking")
design_attributes = read_attributes(
    comparison.designs[1], "name unmixedness unmixedness_error differs rank differences result"
)

rig = {"sample_rate": 10_000, "rpm": 3000}
fan = demo_fan(revolutions=400, transition_at=150, stall_at=300)
ramp = np.linspace(0, 1, len(fan.pressure))
stall = find_regimes(
    fan.pressure, **rig, sensor_angles=fan.angles, flow=0.6 - 0.2 * ramp, pressure_rise=ramp
)
stall_attributes = read_attributes(
    stall,
    """findings caveats time regime sensor_regimes sensor_faults evidence excess probabilities
    agreement episodes notices_by_kind record windows settings has_ring model_features
    has_sensor_axis notices verdict transition_onset stall_onset has_reversed_cells reason
    revolution inception characteristic waves modes signature spectra tables cells cell_count
    cell_speed features limits scaled cluster entropy_floor mean_features shown_sensor silhouette
    stability spectrogram spectrum""",
)
episode_attributes = read_attributes(
    stall.episodes[-1],
    """name regime windows start end lead_time frequency order cells cell_count cell_speed
    amplitude cycles inception""",
)
inception_attributes = read_attributes(
    stall.inception, "kind time revolution sensor speed growth traces path"
)
wave_attributes = read_attributes(stall.waves, "amplitude phase speed in_band")
characteristic_attributes = read_attributes(
    stall.characteristic, "flow pressure_rise starts stall recovery hysteresis"
)
campaign = compare_runs([stall, stall])
campaign_attributes = read_attributes(campaign, "runs findings limits trade_offs tables")
monitor = StallMonitor(baseline=fan.pressure[:20_000], **rig, sensor_angles=fan.angles)
event_attributes = read_attributes(
    [*monitor.push(fan.pressure), *monitor.flush()][-1],
    "time regime name probabilities dead_sensors",
)
