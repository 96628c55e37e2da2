"""The thresholds of the stall decision, each with its unit and its reason.

A size is a power, as a multiple of the healthy machine's noise at engine orders 0.4 to 8.
docs/stall-thresholds.md is written from this file.
"""

DISTURBED = 3
"""Size. The least that counts as a disturbance. Noise alone scatters by about 0.3 from window to
window."""
STALLED = 15
"""Size. Above this, a lasting wave with a cell's shape is a stall. Measured healthy machines stay
below it. Cells that a ring shows clearly need only DISTURBED."""
UNMISTAKABLE = 35
"""Size. The least for a stall that is brief or a pure sine, as neither gives other evidence."""
BROADBAND_STALL = 70
"""Size. The least for a stall that shows only as broadband noise, on one sensor."""
HUGE = 4900
"""Size. Above this, a lasting tone is a stall even if it is a pure sine and grew slowly."""
MODAL_RISE = 5
"""Times its healthy power. The least for a modal wave, on average over twice LASTING. Noise does
not reach it in a million revolutions."""
JUMP = 15
"""Times the power. A stall grows by this within three times GROWN, and a modal wave does not."""
KEPT_SHARE = 0.15
"""Share of the power. A wave that stays above this share of its peak has stopped growing. The onset
is dated where it passed half of this share."""
DOMINANT_SHARE = 0.5
"""Share of the power. A wave travels if this much of it moves at one speed, and is tonal if this
much stays at its order."""
CLEAR_SHARE = 0.8
"""Share of the power. How well the sensors' phases must fit a pattern. On one sensor, how much of a
brief cell must lie at low orders."""
HARMONIC_SHARE = 0.02
"""Share of the size. The least in harmonics for a cell, which has sharp edges. A modal wave or a
resonance has none."""
GROWTH = 1.4
"""Times the power. A spike that becomes a cell grows by this in half a revolution."""
REPEAT_SHARE = 0.1
"""Share of the power. The most by which two cycles of surge may differ. Low-frequency noise seldom
repeats so well."""
GROWN = 3
"""Revolutions. A full-span cell is full grown by then, and is slower and wider than any spike."""
STEADY = 7.5
"""Revolutions. Longer than a burst of spikes. With half a window it makes 10, after which later
samples move no onset."""
LASTING = 12
"""Revolutions. Longer than two bursts in a row. A stall ends after this long without evidence. A
broadband stall, or a surge, must last twice this."""
LIMIT_CYCLE = 36
"""Cycles. For how long a wave that grew slowly must keep its size. One that noise drives swells and
fades sooner."""
SLOWEST_CELL = 0.18
"""Share of the rotor's speed. Cells have been measured from about 0.2."""
MANY_CELLS_SPEED = 0.55
"""Share of the rotor's speed. Four or more cells turn faster than this."""
FULL_SPAN_SPEED = 0.64
"""Share of the rotor's speed. Full-span cells and modal waves turn at up to 0.6, and spikes from
0.7."""
FASTEST_CELL = 0.92
"""Share of the rotor's speed. A faster pattern belongs to the rotor."""
SURGE_ORDER = 0.25
"""Engine orders. A plenum resonates below this, and a duct above it."""
DRIFT = 0.035
"""Share of the rotor's speed. How far the true speed may be from the given one. Twice this is
another operating point."""
DYNAMIC_RANGE = 1e-6
"""Share of the power. A simulation has no noise, so this share of its loudest window is taken as
its noise floor."""
