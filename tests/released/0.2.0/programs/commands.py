"""The manual's commands, on the files of write_inputs.py, and the outputs that it documents."""

RING = "--sensor-angles 0,60,120,180,240,300"
MIXING = "--fuel xi --clusters 6 --no-report"

# The arguments of `turboregimes`. The commands of one group run in order.
COMMANDS = {
    "mixing": [
        "inspect midplane.pvd",
        "mixing midplane.pvd --fuel xi --clusters auto --out old",
        "mixing midplane.pvd --fuel xi --model old/clusters.npz --no-report --out new",
        f"mixing midplane.pvd {MIXING} --stoichiometric 0.055 --density rho --axis x --profile y "
        "--name 3=recirculation --pick 0.08,0.03,0 --out mixing",
        f"mixing midplane.pvd {MIXING} --group PS=PS1+PS2 --box=0:0.2,-1:1,-1:1 --keep-all "
        "--time-range 0.004:inf --weighting size --scaling pareto --variables streams --out box",
        "mixing midplane.pvd --tracers IS,OS,DS,FC,PS1,PS2 --fuel remainder --clusters 6 "
        "--no-report --out remainder",
        f"mixing case/volume.pvd {MIXING} --plane z=0.02 --plane x=0.065 --out planes",
        f"mixing case/volume.pvd {MIXING} --association points --out points",
        f"mixing midplane.pvd {MIXING} --resample 20 --out resampled",
        f"mixing midplane.pvd {MIXING} --paper-figures --sweep 5:7 --figures png --out paper",
    ],
    "accumulate": [
        "accumulate monday/plane.pvd --out monday.vtu",
        "accumulate tuesday/plane.pvd --out tuesday.vtu",
        "accumulate monday.vtu tuesday.vtu --out both.vtu",
        f"mixing both.vtu {MIXING} --out mixing",
    ],
    "compare": [
        "compare midplane.pvd variant/variant.pvd --fuel xi --names old,new --out compared"
    ],
    "stall": [
        "inspect pressure.csv",
        "stall pressure.csv --rpm 3000 --out stall",
        "stall pressure.csv --rpm 3000 --pressure p1 --baseline 0:2 --mains 60 --second-rpm 3000 "
        "--no-report --out baseline",
        f"stall casing.csv --rpm 3000 {RING} --baseline healthy.csv --flow phi --pressure-rise psi "
        "--frame casing --indicators --no-report --out ring",
        "stall casing.csv --tach pulses --blades 9 --no-report --out tachometer",
    ],
    "campaign": ["stall runs/ --rpm 3000 --indicators --out campaign"],
    "train": [
        "train runs/run1.csv runs/run2.csv runs/run3.csv --rpm 3000 --kind features --out fan.npz",
        "stall pressure.csv --rpm 3000 --model fan.npz --no-report --out stall",
        "monitor --model fan.npz pressure.csv",
    ],
    "monitor": [f"monitor --baseline healthy.csv --rpm 3000 {RING} casing.csv"],
}

# For each group, its output files with the CSV columns or JSON keys that each must have.
OUTPUTS = {
    "mixing": {
        "old/report.html": "",
        "mixing/summary.json": "left_out unmixedness unmixedness_error rich_share",
        "mixing/clusters.npz": "",
        "mixing/clusters.vti": "",
        "mixing/biplots.vtp": "",
        "mixing/convergence.csv": "J SearchJ",
        "mixing/headline.csv": """Unmixedness UnmixednessError TemporalUnmixedness MeanFuel
            EquivalenceRatio RichShare ExitUnmixedness ExitPeakOverMean ExitLocalPeakOverMean""",
        "mixing/clusters.csv": "Name Volume J_i Stability FuelCarriers LeaningStreams Unmixedness",
        "mixing/streams.csv": "ShareOfStream MeanFraction ExplainedVariance",
        "mixing/axial.csv": "Position Unmixedness FluxUnmixedness",
        "mixing/exit_profile.csv": "Position OverMean",
    },
    "accumulate": {"mixing/clusters.vtu": "", "mixing/summary.json": "left_out"},
    "compare": {
        "compared/report.html": "",
        "compared/summary.json": "designs",
        "compared/designs.csv": "Rank Differs Unmixedness",
        "compared/differences.csv": "Figure From To",
        "compared/clusters.csv": "Design",
        "compared/streams.csv": "Design",
        "compared/axial.csv": "Design",
        "compared/exit_profile.csv": "Design",
        "compared/design_0_old.vti": "",
        "compared/design_1_new.vti": "",
    },
    "stall": {
        "stall/report.html": "",
        "stall/summary.json": "verdict stall_onset caveats",
        "stall/spectrogram.vti": "",
        "ring/regimes.csv": """Time Revolution PolynomialR2 ExcessPower Cluster Regime Reason
            Silhouette Flow PressureRise Mode0 Mode1Amplitude Mode1Phase Mode1Speed BandRMS
            RevolutionCorrelation""",
        "ring/events.csv": "CellCount CellSpeed SurgeAmplitude SurgeCycles",
        "ring/inception.csv": "PathAngle",
        "ring/spectra.csv": "",
        "tachometer/regimes.csv": "Irregularity",
        "tachometer/signature.csv": "",
    },
    "campaign": {
        "campaign/report.html": "",
        "campaign/campaign.csv": "File Verdict StallOnset TransitionOnset",
        "campaign/limits.csv": "",
        "campaign/warning.csv": "",
    },
    "train": {"fan.npz": "", "stall/summary.json": "verdict stall_onset"},
    "monitor": {},
}
