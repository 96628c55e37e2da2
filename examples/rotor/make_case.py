"""Write and mesh a 2-D URANS of a fan rotor's whole annulus, unrolled, in the rotor's frame (OpenFOAM v2412).

    python make_case.py CASE BLADES SEED  REV:PHI REV:PHI ...

Lengths are in chords and speeds in blade speeds. The flow coefficient follows the REV:PHI table.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

case_directory, blades, seed = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
throttle = [tuple(map(float, word.split(":"))) for word in sys.argv[4:]]
PITCH, ACROSS, UP, ALONG, DOWN, STEP = 0.9, 16, 16, 22, 16, 0.0225
around, axial = blades * PITCH, np.cos(np.radians(45))
nx, ny = UP + ALONG + DOWN, blades * ACROSS


def write(path, text, kind="dictionary"):
    target = case_directory / path
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(
        f"FoamFile {{ version 2.0; format ascii; class {kind}; object {target.name}; }}\n{text}\n"
    )


def run_foam(*words):
    with open(case_directory / f"log.{words[0]}", "w") as log:
        subprocess.run([*words, "-case", str(case_directory)], check=True, stdout=log)


def write_field(name, kind, units, value, inlet, outlet, wall):
    write(
        f"0/{name}",
        f"""dimensions [{units}]; internalField uniform {value};
boundaryField {{ inlet {{ {inlet} }} outlet {{ {outlet} }} "blade.*" {{ {wall} }}
  "side.*" {{ type cyclic; }} span {{ type empty; }} }}""",
        kind,
    )


ring = " ".join(f"(-0.2 {(j + 0.5) * around / ny:.6f} 0.5)" for j in range(ny))
write(
    "system/controlDict",
    f"""application pimpleFoam; startFrom latestTime; stopAt endTime; endTime {throttle[-1][0] * around};
deltaT {STEP}; writeControl runTime; writeInterval {around}; writeFormat binary; writePrecision 6; timePrecision 8; runTimeModifiable true;
functions {{ ring {{ type probes; libs (sampling); fields (p U); interpolationScheme cell; probeLocations ({ring}); }}
  rise {{ type surfaceFieldValue; libs (fieldFunctionObjects); regionType patch; name inlet; operation areaAverage; fields (p); writeFields false; log false; }} }}""",
)
write(
    "system/fvSchemes",
    """ddtSchemes { default backward; } gradSchemes { default Gauss linear; limited cellLimited Gauss linear 1; }
divSchemes { default none; div(phi,U) Gauss linearUpwindV limited; div(phi,nuTilda) Gauss upwind; div((nuEff*dev2(T(grad(U))))) Gauss linear; }
laplacianSchemes { default Gauss linear limited 0.4; } interpolationSchemes { default linear; } snGradSchemes { default limited 0.4; } wallDist { method meshWave; }""",
)
write(
    "system/fvSolution",
    """solvers { p { solver GAMG; smoother GaussSeidel; tolerance 1e-6; relTol 0.1; } pFinal { $p; relTol 0.02; }
"(U|nuTilda).*" { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-6; relTol 0.01; } }
PIMPLE { nOuterCorrectors 1; nCorrectors 3; nNonOrthogonalCorrectors 0; }""",
)
write("constant/transportProperties", "transportModel Newtonian; nu 5e-6;")
write(
    "constant/turbulenceProperties",
    "simulationType RAS; RAS { RASModel SpalartAllmaras; turbulence on; }",
)

# A grid of unit cells, with plates cut into it; its points are then moved into shape.
corners = " ".join(
    f"({x} {y} {z})" for z in (0, 1) for x, y in ((0, 0), (nx, 0), (nx, ny), (0, ny))
)
write(
    "system/blockMeshDict",
    f"""vertices ({corners}); blocks (hex (0 1 2 3 4 5 6 7) ({nx} {ny} 1) simpleGrading (1 1 1));
boundary (inlet {{ type patch; faces ((0 4 7 3)); }} outlet {{ type patch; faces ((1 2 6 5)); }}
  side0 {{ type cyclic; neighbourPatch side1; faces ((0 1 5 4)); }} side1 {{ type cyclic; neighbourPatch side0; faces ((3 7 6 2)); }}
  span {{ type empty; faces ((0 3 2 1) (4 5 6 7)); }});""",
)
boxes = " ".join(
    f"({UP} {y - 0.1} 0.1) ({UP + ALONG} {y + 0.1} 0.9)" for y in range(ACROSS // 2, ny, ACROSS)
)
write(
    "system/topoSetDict",
    f"""actions ({{ name plates; type faceSet; action new; source boxToFace; boxes ({boxes}); }}
  {{ name plates; type faceZoneSet; action new; source setToFaceZone; faceSet plates; }});""",
)
write(
    "system/createBafflesDict",
    """internalFacesOnly true; noFields true; baffles { plates { type faceZone; zoneName plates;
  patches { master { name blade0; type wall; } slave { name blade1; type wall; } } } }""",
)
control = (case_directory / "system/controlDict").read_text()
(case_directory / "system/controlDict").write_text(
    control.replace("writeFormat binary", "writeFormat ascii")
)
run_foam("blockMesh")
run_foam("topoSet")
run_foam("createBaffles", "-overwrite")
(case_directory / "system/controlDict").write_text(control)

text = (case_directory / "constant/polyMesh/points").read_text()
rows = [
    line.strip("()").split()
    for line in text.splitlines()
    if line.startswith("(") and line.endswith(")")
]
i, j, z = np.array(rows, float).round().astype(int).T
on_blade = axial * (
    0.5 * np.linspace(0, 1, ALONG + 1) + 0.25 * (1 - np.cos(np.linspace(0, np.pi, ALONG + 1)))
)
away = np.cumsum(np.geomspace(0.022, 0.085 * around, UP))
x = np.concatenate([-away[::-1], on_blade, axial + away])
angle = np.radians(
    np.interp(x, [-1.0, 0, axial, axial + 1.0], [0, 57.5, 32.5, 0])
)  # the plates' metal angles, fading away from them
camber = np.concatenate([[0], np.cumsum(np.diff(x) * np.tan(0.5 * (angle[1:] + angle[:-1])))])
camber -= np.interp(-0.2, x, camber)
pitch_fraction = (np.arange(ny + 1) - ACROSS // 2) / ACROSS
y = PITCH * (0.5 + pitch_fraction - 0.4 * np.sin(2 * np.pi * pitch_fraction) / (2 * np.pi))
twist = np.radians(np.random.default_rng(seed).normal(0, 0.3, blades))  # no two blades are alike
twist = np.interp(pitch_fraction, np.arange(blades), twist, period=blades)
lever = 2 * np.interp(x, [-1.0, 0, axial, axial + 1.0], [0, -axial / 2, axial / 2, 0])
points = np.column_stack([x[i], y[j] + camber[i] + twist[j] * lever[i], z])
write(
    "constant/polyMesh/points",
    f"{len(points)}\n(\n" + "\n".join(f"({a:.10g} {b:.10g} {c:g})" for a, b, c in points) + "\n)",
    "vectorField",
)

table = " ".join(f"({rev * around} ({phi} 1 0))" for rev, phi in throttle)
start = f"({throttle[0][1]} 1 0)"
write_field(
    "U",
    "volVectorField",
    "0 1 -1 0 0 0 0",
    start,
    f"type uniformFixedValue; uniformValue table ({table});",
    "type pressureInletOutletVelocity; value uniform (0 0 0);",
    "type noSlip;",
)
write_field(
    "p",
    "volScalarField",
    "0 2 -2 0 0 0 0",
    0,
    "type zeroGradient;",
    "type fixedValue; value uniform 0;",
    "type zeroGradient;",
)
write_field(
    "nuTilda",
    "volScalarField",
    "0 2 -1 0 0 0 0",
    1e-4,
    "type fixedValue; value uniform 1e-4;",
    "type zeroGradient;",
    "type fixedValue; value uniform 0;",
)
write_field(
    "nut",
    "volScalarField",
    "0 2 -1 0 0 0 0",
    0,
    "type calculated; value uniform 0;",
    "type calculated; value uniform 0;",
    "type nutUSpaldingWallFunction; value uniform 0;",
)
run_foam("checkMesh")
