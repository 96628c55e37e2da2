"""Wrote views.pvsm.xz and views_expected.json with ParaView 5.11, at commit 8a4f1d7.

Never run it again. Its working directory was this one, so the state's file names are relative.
"""

import json
import lzma
from pathlib import Path

from paraview import servermanager, simple

from turboregimes.plugin import load_plugin, show_full_view, update

load_plugin()
Path("moments_favre.vtu").write_bytes(lzma.decompress(Path("moments_favre.vtu.xz").read_bytes()))
sources = {}


def create_source(proxy_name, name, **properties):
    sources[name] = getattr(simple, proxy_name)(registrationName=name, **properties)
    return update(sources[name])


def create_layout(proxy, name):
    simple.RenameLayout(name, show_full_view(proxy))


def fetch_column(name, port, column):
    array = servermanager.Fetch(sources[name], idx=port).GetColumnByName(column)
    return [array.GetValue(index) for index in range(array.GetNumberOfValues())]


plane = create_source("DemoCombustor", "Plane", NumberOfPoints=900, NumberOfSteps=40)
variant = create_source("DemoCombustor", "Variant", NumberOfPoints=600, NumberOfSteps=40, Seed=1)
mixing = {"Fuel": "xi", "NumberOfClusters": 6, "Stoichiometric": 0.055}
clusters = create_source(
    "MixingClusters",
    "Clusters",
    Input=plane,
    Alpha=0.8,
    SweepRange=[4, 7],
    RegionNames=["3=recirculation"],
    **mixing,
)
create_layout(clusters, "Mixing")
simple.FindSource("PickPlace1").Place = [0.09, 0.035, 0]

moments = simple.XMLUnstructuredGridReader(
    registrationName="Moments", FileName=["moments_favre.vtu"]
)
volume = create_source("MixingClusters", "Volume", Input=moments, SweepRange=[5, 6], **mixing)
create_layout(volume, "Volume")
simple.FindSource("CutRegions1").Origin = [0.06, 0.05, 0.01]
simple.FindSource("RegionSurfaces1").Regions = "0, 2"

designs = create_source(
    "CompareDesigns", "Designs", Input=[plane, variant], DesignNames=["old", "new"], **mixing
)
create_layout(designs, "Designs")

fan = create_source(
    "DemoFan", "Fan", NumberOfSensors=5, Revolutions=500, TransitionAt=150, StallAt=350, CellCount=2
)
regimes = create_source(
    "StallRegimes",
    "Regimes",
    Input=fan,
    RPM=3000,
    SensorAngles=[0, 72, 144, 216, 288],
    Taper="hann",
)
create_layout(regimes, "Stall")
simple.FindSource("StallCharts1").Sensor = "p3"

create_source("SaveMixingMoments", "Saver", Input=variant, MomentsFile="saved_moments.vtu")
create_source("MixingClusters", "Labelled", Input=variant, Fuel="xi", ModelFile="clusters.npz")
signal = create_source("SignalReader", "Signal", FileName="data/pressure.csv", SampleRate=3200)
create_source("StallRegimes", "Classified", Input=signal, RPM=3000, ModelFile="stall_features.npz")
create_source("ProbeReader", "Probes", FileName="data/probes/0/xi")
create_source("PointTableReader", "Tables", FileName="data/tables/line_0.csv")

for name in ("PickPlace1", "PickPlace2", "CutRegions1", "RegionSurfaces1", "StallCharts1"):
    sources[name] = update(simple.FindSource(name))
simple.RenderAllViews()
expected = {
    "sizes": fetch_column("Clusters", 1, "Size"),
    "episodes": fetch_column("Regimes", 3, "Name"),
    "starts": fetch_column("Regimes", 3, "Start"),
    "cell_count": fetch_column("Regimes", 3, "CellCount")[-1],
    "settings": {name: proxy.GetClientSideObject().settings for name, proxy in sources.items()},
    "columns": [
        (name, port, column, fetch_column(name, port, column))
        for name, port, column in (
            ("Volume", 1, "Size"),
            ("Volume", 4, "Unmixedness"),
            ("Designs", 1, "Unmixedness"),
            ("Labelled", 1, "Size"),
        )
    ],
    "bounds": {
        name: sources[name].GetDataInformation().GetBounds()
        for name in ("CutRegions1", "RegionSurfaces1", "Probes", "Tables")
    },
    "view_counts": {
        name: len(simple.GetViewsInLayout(simple.GetLayoutByName(name)))
        for name in ("Mixing", "Volume", "Designs", "Stall")
    },
}
Path("views_expected.json").write_text(json.dumps(expected) + "\n")
simple.SaveState("views.pvsm")
Path("views.pvsm.xz").write_bytes(lzma.compress(Path("views.pvsm").read_bytes()))
for name in ("views.pvsm", "moments_favre.vtu", "saved_moments.vtu"):
    Path(name).unlink()
