"""Wrote this folder's files, from synthetic data, under commit 6cb8046. Never run it again."""

import numpy as np
from vtkmodules.vtkFiltersSources import vtkPlaneSource

from turboregimes.algorithms import (
    Accumulator,
    StallMonitor,
    cluster_mixing,
    demo_combustor,
    demo_fan,
    find_regimes,
    train_classifier,
)
from turboregimes.filters import MeshMoments

RIG = {"sample_rate": 3200, "rpm": 3000}
FAN = {"n_sensors": 1, "revolutions": 400, "transition_at": 150, "stall_at": 300, **RIG}

pressure = demo_fan(seed=9, **FAN).pressure[:, 0].round().astype(np.int16)
gave = {"pressure": pressure}
for kind in ("features", "waveform"):
    runs = [demo_fan(seed=seed, **FAN).pressure for seed in range(3)]
    model = train_classifier(runs, **RIG, kind=kind)
    model.save(f"stall_{kind}.npz")
    result = find_regimes(pressure, **RIG, model=model)
    gave[f"{kind}_probabilities"] = result.probabilities.astype(np.float32)
    gave[f"{kind}_regime"] = result.regime
    gave[f"{kind}_onsets"] = [result.transition_onset, result.stall_onset]
    gave[f"{kind}_alarms"] = [(e.time, e.regime) for e in StallMonitor(model).push(pressure)]
    gave[f"{kind}_held_out"] = model.scores["held_out"]

combustor = demo_combustor(n_points=150, n_steps=40)
gave["values"] = combustor.values().astype(np.float16)
values = gave["values"].astype(np.float32)
options = {"names": combustor.names, "fuel": "xi"}
model = cluster_mixing(values[:20], **options, n_clusters=6, alpha=0.8).model
model.save("clusters.npz")
labelled = cluster_mixing(values[20:], **options, model=model)
gave |= {"model_labels": labelled.labels, "model_cost": labelled.cost}

accumulator, plane = Accumulator(combustor.names), vtkPlaneSource()
for time, snapshot in zip(combustor.times[:20], values, strict=False):
    accumulator.add(time, snapshot)
plane.SetResolution(*(n - 1 for n in combustor.shape))
plane.Update()
moments = accumulator.moments()
MeshMoments.on(plane.GetOutput(), moments).save("moments.vtu")
clustered = cluster_mixing(moments, fuel="xi", n_clusters=6)
gave |= {
    "times": combustor.times,
    "mean": moments.mean,
    "covariance": moments.covariance,
    "effective_samples": clustered.effective_samples,
    "moments_labels": clustered.labels,
    "moments_cost": clustered.cost,
}
np.savez_compressed("gave.npz", **gave)
