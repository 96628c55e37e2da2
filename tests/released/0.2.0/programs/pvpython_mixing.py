"""Cluster a series and save the full view. Run: pvpython pvpython_mixing.py OUT.png [SERIES]

The plugin must be on PV_PLUGIN_PATH (see docs/install.md). Without SERIES the data are synthetic.
"""

import sys

from paraview import simple

from turboregimes.plugin import load_plugin, show_full_view, update

load_plugin()
picture, *series = sys.argv[1:]
source = simple.OpenDataFile(series[0]) if series else simple.DemoCombustor()
clusters = simple.MixingClusters(Input=source, Fuel="xi", NumberOfClusters=16 if series else 6)
update(clusters)  # Bad input raises here, so the script exits with 1.

layout = show_full_view(clusters)
layout.SetSize(1400, 720)
simple.SaveScreenshot(picture, layout)
