"""Wrote this directory's data files from synthetic data, at commit 8a4f1d7. Never run it again.

Its working directory was this one. write_state.py then wrote the ParaView state.
"""

import lzma
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from programs.synthetic_inputs import TRACERS, write_csv, write_series
from vtkmodules.vtkFiltersSources import vtkPlaneSource

from turboregimes.algorithms import (
    Accumulator,
    StallMonitor,
    cluster_mixing,
    demo_combustor,
    demo_fan,
    find_regimes,
    load_cluster_model,
    train_classifier,
)
from turboregimes.filters import MeshMoments, MixingClusters, load_moments

RIG = {"sample_rate": 3200, "rpm": 3000}
FAN = {"n_sensors": 1, "revolutions": 400, "transition_at": 150, "stall_at": 300, **RIG}
STORED_STEP_COUNT = 20
DIVERGED_STEP = 13
scratch = Path(tempfile.mkdtemp())


def run_command(command):
    executable = Path(sys.executable).with_name("turboregimes")
    subprocess.run([executable, *command.split()], cwd=scratch, check=True)


# Stall models.
pressure = demo_fan(seed=9, **FAN).pressure[:, 0].round().astype(np.int16)
expected = {"pressure": pressure}
for kind in ("features", "waveform"):
    runs = [demo_fan(seed=seed, **FAN).pressure for seed in range(3)]
    model = train_classifier(runs, **RIG, kind=kind)
    model.save(f"stall_{kind}.npz")
    result = find_regimes(pressure, **RIG, model=model)
    events = StallMonitor(model).push(pressure)
    expected[f"{kind}_probabilities"] = result.probabilities.astype(np.float32)
    expected[f"{kind}_regime"] = result.regime
    expected[f"{kind}_onsets"] = [result.transition_onset, result.stall_onset]
    expected[f"{kind}_alarms"] = [(event.time, event.regime) for event in events]
    expected[f"{kind}_held_out"] = model.scores["held_out"]

# A cluster model with a named region.
combustor = demo_combustor(n_points=150, n_steps=2 * STORED_STEP_COUNT, seed=2)
expected |= {"values": combustor.values().astype(np.float16), "times": combustor.times}
expected["shape"] = combustor.shape
first_half, second_half = np.split(expected["values"].astype(np.float32), 2)
options = {"names": TRACERS, "fuel": "xi"}
fit_options = {"n_clusters": 6, "alpha": 0.8, "region_names": ["3=recirculation"]}
cluster_mixing(first_half, **options, **fit_options).model.save("clusters.npz")
result = cluster_mixing(second_half, **options, model=load_cluster_model("clusters.npz"))
expected |= {"model_labels": result.labels, "model_cost": result.cost}
expected["model_region_names"] = [cluster.name for cluster in result.clusters]

# Plain moments of point data, from an Accumulator.
accumulator, plane = Accumulator(TRACERS), vtkPlaneSource()
for time, snapshot in zip(combustor.times[:STORED_STEP_COUNT], first_half, strict=True):
    accumulator.add(time, snapshot)
plane.SetResolution(*(size - 1 for size in combustor.shape))
plane.Update()
MeshMoments.on(plane.GetOutput(), accumulator.moments()).save(scratch / "moments.vtu")
moments = load_moments(scratch / "moments.vtu").moments
result = cluster_mixing(moments, fuel="xi", n_clusters=6)
expected |= {
    "mean": moments.mean,
    "covariance": moments.covariance,
    "effective_samples": result.effective_samples,
    "moments_labels": result.labels,
    "moments_cost": result.cost,
    "moments_stability": [cluster.stability for cluster in result.clusters],
}

# Favre moments of cell data in a box, with the velocity, a diverged step and several segments.
diverged = first_half.copy()
diverged[DIVERGED_STEP] *= 1e6
write_series(scratch / "volume/volume.pvd", diverged, combustor.shape, is_volume=True)
run_command(
    "accumulate volume/volume.pvd --density rho --average U --box=-1:0.125,-1:1,-1:0.05 "
    "--save-every 5 --out moments_favre.vtu"
)
clusters = MixingClusters(fuel="xi", n_clusters=6, stoichiometric=0.055)
result = clusters.connect(scratch / "moments_favre.vtu").result
assert len(load_moments(scratch / "moments_favre.vtu").moments.segments) >= 3
assert result.left_out.tolist() == [DIVERGED_STEP]
expected |= {
    "favre_mean": result.moments.mean,
    "favre_rms": result.rms,
    "favre_labels": result.labels,
    "favre_left_out": result.left_out,
    "favre_headline_names": list(result.headline),
    "favre_headline": [(figure.value, figure.error) for figure in result.headline.values()],
}
clusters = MixingClusters(fuel="xi", n_clusters=6, time_range=(0.002, 1))
result = clusters.connect(scratch / "moments_favre.vtu").result
expected |= {"favre_late_times": result.moments.times, "favre_late_rms": result.rms}

for name in ("moments.vtu", "moments_favre.vtu"):
    Path(f"{name}.xz").write_bytes(lzma.compress((scratch / name).read_bytes()))
np.savez_compressed("expected.npz", **expected)

# The summary.json of each kind of results directory. A rerun replaces only the files it lists.
time = np.arange(len(pressure)) / RIG["sample_rate"]
for name in ("pressure.csv", "runs/monday.csv", "runs/tuesday.csv"):
    write_csv(scratch / name, {"Time": time, "p": pressure})
write_series(scratch / "plane/plane.pvd", first_half, combustor.shape)
run_command("accumulate plane/plane.pvd --out moments.vtu")
for name, command in {
    "mixing": "mixing moments.vtu --fuel xi --clusters 6",
    "compare": "compare moments.vtu plane/plane.pvd --fuel xi --clusters 6",
    "stall": "stall pressure.csv --rpm 3000",
    "campaign": "stall runs --rpm 3000",
}.items():
    run_command(f"{command} --out {name}")
    for path in (scratch / name).rglob("summary.json"):
        destination = "summaries" / path.relative_to(scratch)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, destination)

# The files that the state's readers open.
write_csv("data/pressure.csv", {"p": pressure})
probe_indices = np.arange(0, len(combustor.points), 15) + 7
for step, snapshot in enumerate(first_half[:3]):
    columns = dict(zip("xyz", combustor.points[probe_indices].T.round(4), strict=True))
    write_csv(f"data/tables/line_{step}.csv", columns | {"xi": snapshot[probe_indices, -1]})
Path("data/probes/0").mkdir(parents=True, exist_ok=True)
header = "\n".join(f"Probe {index} ({index / 10} 0 0)" for index in range(3))
table = np.column_stack([combustor.times[:STORED_STEP_COUNT], first_half[:, :3, -1]])
np.savetxt("data/probes/0/xi", table, "%.6g", header=header)
shutil.rmtree(scratch)
