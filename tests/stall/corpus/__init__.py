"""Records with known answers, on which the stall decision is scored. See `scoring`."""
