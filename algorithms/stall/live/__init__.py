"""The monitor: the same decision, made as the samples arrive."""
