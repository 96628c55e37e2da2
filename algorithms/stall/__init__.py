"""Normal running, transition and stall, from a fan's casing pressure."""
