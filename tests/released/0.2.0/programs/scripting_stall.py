"""The manual's NumPy snippets for stall, campaigns and the monitor, on synthetic data."""

import numpy as np

from turboregimes.algorithms import (
    StallMonitor,
    compare_runs,
    demo_fan,
    find_regimes,
    load_model,
    train_classifier,
)

RIG = {"sample_rate": 10_000, "rpm": 3000}
FAN = {"revolutions": 400, "transition_at": 150, "stall_at": 300}  # stalls at 6 s

fan = demo_fan(**FAN)
pressure, angles = fan.pressure, fan.angles
time = np.arange(len(pressure)) / RIG["sample_rate"]
flow, pressure_rise = np.linspace(0.6, 0.4, len(time)), np.linspace(0.3, 0.4, len(time))

result = find_regimes(pressure, **RIG, sensor_angles=angles, flow=flow, pressure_rise=pressure_rise)
print(result.verdict, result.transition_onset, result.stall_onset, result.episodes)
print(result.time, result.regime, result.features["PolynomialR2"], result.spectrogram)
print(result.evidence["Lines"], result.reason, result.findings, result.caveats, result.tables)
episode = result.episodes[-1]
print(episode.name, episode.start, episode.end, episode.frequency)
print(episode.cell_count, episode.cell_speed)
print(result.inception.kind, result.inception.time, result.inception.sensor)
print(result.waves, result.characteristic)

healthy = demo_fan(revolutions=100, transition_at=-1, stall_at=-1, seed=1).pressure
pulses = 5.0 * (np.arange(len(time)) % 200 < 6)
variants = {
    "one_sensor": find_regimes(pressure[:, 0], **RIG),
    "time_and_speed": find_regimes(pressure, time=time, rpm=np.full(len(time), 3000.0)),
    "baseline_range": find_regimes(pressure, **RIG, baseline=(0, 2)),
    "baseline_record": find_regimes(pressure, **RIG, baseline=healthy),
    "tachometer": find_regimes(pressure, sample_rate=10_000, tach=pulses, blades=9),
}

campaign = compare_runs({"monday": result, "tuesday": variants["baseline_range"]})
print(campaign.findings, campaign.tables["campaign"], campaign.trade_offs)

callback_events = []
monitor = StallMonitor(
    baseline=healthy, **RIG, sensor_angles=angles, on_event=callback_events.append
)
events = [event for samples in np.array_split(pressure, 37) for event in monitor.push(samples)]
events += monitor.flush()
for event in events:
    print(event.time, event.name)

runs = [demo_fan(n_sensors=1, seed=seed, **FAN).pressure for seed in (1, 2)]
train_classifier(runs, **RIG, kind="features").save("fan.npz")
model_events = StallMonitor(load_model("fan.npz")).push(pressure[:, 0])
variants["model"] = find_regimes(pressure[:, 0], **RIG, model=load_model("fan.npz"))
