"""Lay out the full view of the selected Mixing Clusters, Compare Designs or Stall Regimes."""

from turboregimes.plugin import show_full_view

show_full_view()
