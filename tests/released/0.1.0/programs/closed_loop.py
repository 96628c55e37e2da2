"""The stall paper's control loop (Fig. 17) on the synthetic fan. Run: python closed_loop.py

The throttle closes steadily. Backing it off at the first warning averts the stall.
"""

import numpy as np

from turboregimes.algorithms import StallMonitor, demo_fan, train_classifier
from turboregimes.algorithms.stall.settings import STALL, TRANSITION, FanSettings
from turboregimes.algorithms.stall.synthetic import Fan

runs = [demo_fan(n_sensors=1, seed=seed).pressure for seed in (1, 2)]
model = train_classifier(runs, sample_rate=10_000, rpm=3000)


def stalls(controlled: bool) -> bool:
    throttle, closing = 0.3, 0.0005  # per revolution

    def back_off(event):
        nonlocal throttle, closing
        print(f"  {event.time:5.2f} s: {event.name}")
        if controlled and event.regime == TRANSITION:
            throttle, closing = throttle - 0.1, 0.0

    fan, monitor = Fan(FanSettings(n_sensors=1, seed=3)), StallMonitor(model, back_off)
    worst = 0
    for _ in range(1500):
        throttle += closing
        pressure, truth = fan.advance(np.full(200, throttle))
        monitor.push(pressure)
        worst = max(worst, truth.max())
    return worst == STALL


for controlled in (False, True):
    outcome = "stalled" if stalls(controlled) else "never stalled"
    print(f"{'With' if controlled else 'Without'} the controller, the fan {outcome}.")
