"""Turn a finished case's ring of probes into casing sensors at 3,000 rpm, and print the true cells.

    python sensors.py CASE BLADES OUT.csv ANGLE,ANGLE,... [rotor]

With ``rotor`` the sensors turn with the blades. Angles are in degrees, in the direction of rotation.
"""

import sys
from pathlib import Path

import numpy as np

case_directory, blades, out = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
angles, on_rotor = np.array(sys.argv[4].split(","), float), len(sys.argv) > 5
SPEED, DENSITY = 60.0, 1.2  # of the blades, m/s; kg/m3


def load_probes(path):
    return np.loadtxt(line.replace("(", "").replace(")", "") for line in open(path))


ring, flow = (load_probes(case_directory / "postProcessing/ring/0" / name)[1::2] for name in "pU")
inlet = load_probes(next((case_directory / "postProcessing/rise/0").iterdir()))[1::2, 1]
turns, p = ring[:, 0] / (0.9 * blades), ring[:, 1:] * DENSITY * SPEED**2
position = -(np.arange(p.shape[1]) + 0.5) / p.shape[1]  # The blades move towards -y.
order = np.argsort(position)
samples = [
    np.interp(angles / 360 - (0 if on_rotor else turn), position[order], row[order], period=1)
    for turn, row in zip(turns, p, strict=True)
]
columns = np.column_stack([turns / 50, samples, flow[:, 1::3].mean(1), -2 * inlet])
names = ["time", *(f"p{i + 1}" for i in range(len(angles))), "phi", "psi"]
np.savetxt(
    out,
    columns,
    ["%.8f", *["%.2f"] * len(angles), "%.4f", "%.4f"],
    ",",
    header=",".join(names),
    comments="",
)

# The true cells: the strongest mode round the ring, and how fast its phase drifts past the blades.
modes = np.fft.fft(p[:, order], axis=1, norm="forward")[:, 1 : blades // 2 + 1]
per_turn = round(1 / np.diff(turns).mean())
for turn in range(1, len(modes) // per_turn, 2):
    part = modes[turn * per_turn : (turn + 1) * per_turn]
    amplitudes = np.abs(part).mean(0)
    cells = amplitudes.argmax() + 1
    phase = np.unwrap(np.angle(part[:, cells - 1]))
    drift = np.polyfit(np.arange(per_turn) / per_turn, phase, 1)[0] / (2 * np.pi * cells)
    print(
        f"rev {turn + 0.5:5.1f} phi {columns[turn * per_turn + per_turn // 2, -2]:.3f} "
        f"amplitude {2 * np.linalg.norm(amplitudes):6.1f} Pa, "
        f"mode {cells} at {1 - drift:.3f} of rotor speed"
    )
