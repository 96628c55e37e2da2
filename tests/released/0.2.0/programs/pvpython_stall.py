"""Find the regimes and save the full view. Run: pvpython pvpython_stall.py OUT.png [RECORD]

The plugin must be on PV_PLUGIN_PATH (see docs/install.md). Without RECORD the data are synthetic.
"""

import sys

from paraview import simple

from turboregimes.plugin import load_plugin, show_full_view, update

load_plugin()
picture, *record = sys.argv[1:]
source = simple.SignalReader(FileName=record[0]) if record else simple.DemoFan()
regimes = update(simple.StallRegimes(Input=source, RPM=3000))

layout = show_full_view(regimes)
layout.SetSize(1200, 850)
simple.SaveScreenshot(picture, layout)
