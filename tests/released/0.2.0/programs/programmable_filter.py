"""A script for ParaView's Programmable Filter, on a table such as Demo Fan's.

Set Output Data Set Type to vtkTable and paste this in. The plugin must be loaded.
"""

from turboregimes.algorithms import find_regimes

table = inputs[0].RowData  # noqa: F821
result = find_regimes(table["p1"], time=table["Time"], rpm=3000)
for name, column in (("Time", result.time), ("Regime", result.regime)):
    output.RowData.append(column, name)  # noqa: F821
