"""Write the synthetic files that the manual's programs open into the working directory."""

import numpy as np
from synthetic_inputs import write_csv, write_series

from turboregimes.algorithms import demo_combustor, demo_fan

SAMPLE_RATE_HERTZ = 3200
SAMPLES_PER_REVOLUTION = 64

combustor = demo_combustor(n_points=600, n_steps=60)
values, shape = combustor.values(), combustor.shape
richer = demo_combustor(n_points=600, n_steps=60, seed=1).values() * [1, 1, 1, 1, 1, 1, 1.3]
write_series("midplane.pvd", values, shape)
write_series("variant/variant.pvd", richer / richer.sum(2, keepdims=True), shape)
write_series("monday/plane.pvd", values[:30], shape)
write_series("tuesday/plane.pvd", values[30:], shape, first_step=30)
write_series("case/volume.pvd", values, shape, is_volume=True)


def write_record(path, sensor_count, seed, transition_at=150, stall_at=300):
    """Write 400 revolutions at 3000 rpm. By default the fan stalls at 6 s, with one cell."""
    fan = demo_fan(
        sample_rate=SAMPLE_RATE_HERTZ,
        revolutions=400,
        n_sensors=sensor_count,
        transition_at=transition_at,
        stall_at=stall_at,
        seed=seed,
    )
    sample = np.arange(len(fan.pressure))
    columns = {"Time": sample / SAMPLE_RATE_HERTZ}
    columns |= {f"p{index + 1}": column for index, column in enumerate(fan.pressure.T)}
    if sensor_count > 1:
        columns["pulses"] = 5.0 * (sample % SAMPLES_PER_REVOLUTION < 3)
        columns["phi"] = np.linspace(0.6, 0.4, len(sample))
        columns["psi"] = np.linspace(0.3, 0.4, len(sample))
    write_csv(path, columns)


write_record("pressure.csv", 1, seed=0)
write_record("casing.csv", 6, seed=0)
write_record("healthy.csv", 6, seed=1, transition_at=-1, stall_at=-1)
for number in (1, 2, 3):
    write_record(f"runs/run{number}.csv", 1, seed=number)
