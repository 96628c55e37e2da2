"""The one path from windows to regimes: quality, reference, evidence, scores, decision."""
