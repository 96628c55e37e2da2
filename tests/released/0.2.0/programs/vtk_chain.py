"""The filters in a plain VTK pipeline, on synthetic data. Run: python vtk_chain.py"""

from vtkmodules.vtkFiltersCore import vtkThreshold

from turboregimes.filters import DemoCombustor, DemoFan, MixingClusters, StallRegimes

combustor = DemoCombustor(n_points=1500, n_steps=100)
clusters = MixingClusters()
clusters.SetInputConnection(combustor.GetOutputPort())
clusters.SetTracers(["IS", "OS", "DS", "FC", "PS1", "PS2", "xi"])
clusters.SetFuel("xi")
clusters.SetNumberOfClusters(6)
clusters.run()  # Like Update(), but bad input raises InputError.

largest = vtkThreshold()
largest.SetInputConnection(clusters.GetOutputPort(0))
largest.SetInputArrayToProcess(0, 0, 0, "vtkDataObject::FIELD_ASSOCIATION_POINTS", "Cluster")
largest.SetLowerThreshold(0)
largest.SetUpperThreshold(0)
largest.Update()
print(f"Cluster 0 covers {largest.GetOutput().GetNumberOfCells()} cells")

fan = DemoFan()
regimes = StallRegimes(rpm=3000, pressure=["p1"])
regimes.SetInputConnection(fan.GetOutputPort())
print(f"Verdict: {regimes.result.verdict}")
