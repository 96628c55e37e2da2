"""The manual's pvpython snippet and its ParaView page, on the files of write_inputs.py."""

# ruff: noqa: F403, F405
from paraview.simple import *

from turboregimes.plugin import load_plugin, save_results, show_full_view, update

load_plugin(globals())
options = {"Fuel": "xi", "NumberOfClusters": 6}
plane = OpenDataFile("midplane.pvd")
clusters = update(MixingClusters(Input=plane, SweepRange=[5, 6], **options))
SaveScreenshot("mixing.png", show_full_view(clusters))
FindSource("PickPlace1").Place = [0.08, 0.03, 0]
save_results(clusters, "mixing")
update(SaveMixingMoments(Input=plane, MomentsFile="saved_moments.vtu"))

volume = update(MixingClusters(Input=OpenDataFile("case/volume.pvd"), **options))
cut = update(CutRegions(Input=volume, Origin=[0.1, 0.1, 0.02], Normal=[0, 0, 1]))
surfaces = update(RegionSurfaces(Input=volume, Regions="0, 4"))

inputs = [OpenDataFile("mixing/moments.vtu"), OpenDataFile("variant/variant.pvd")]
designs = update(CompareDesigns(Input=inputs, **options))
SaveScreenshot("designs.png", show_full_view(designs))
save_results(designs, "designs")

regimes = update(StallRegimes(Input=SignalReader(FileName="pressure.csv"), RPM=3000))
save_results(regimes, "stall")
