"""How soon the monitor raises a stall from a baseline alone, and how often it does so falsely.

Run: monitor_quality.py [--seeds FIRST:LAST]. Each seed is one synthetic machine that stalls from a
spike, and one that runs healthily for 5,000 revolutions of a bad day.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from turboregimes.algorithms import StallMonitor

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "stall"))

from corpus.rig_kinds import simulate_a_bad_day
from corpus.scoring import create_case

REVOLUTIONS = 5000


def find_alarms(case, healthy_revolutions):
    """Return the revolution and the name of each alarm."""
    per_second = case.options["rpm"] / 60
    baseline = case.pressure[
        : round(healthy_revolutions / per_second * case.options["sample_rate"])
    ]
    events = StallMonitor(baseline=baseline, **case.options).push(case.pressure)
    return [(event.time * per_second, event.name) for event in events if event.regime > 0]


def find_false_alarms(seed):
    case = simulate_a_bad_day(np.random.default_rng(seed), REVOLUTIONS)
    return [(seed, *alarm) for alarm in find_alarms(case, 60)]


def measure_delay(seed):
    case = create_case("bled", seed)
    stalls = [revolution for revolution, name in find_alarms(case, 25) if name == "stall"]
    return "sensor_angles" in case.options, min(stalls, default=np.inf) - case.onset


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="12000:12199")
    first, last = map(int, parser.parse_args().seeds.split(":"))
    seeds = range(first, last + 1)
    with ProcessPoolExecutor() as pool:
        has_ring, delays = np.transpose(list(pool.map(measure_delay, seeds)))
        for title, group in (
            ("A ring", delays[has_ring == 1]),
            ("One sensor", delays[has_ring == 0]),
        ):
            raised = group[np.isfinite(group)]
            print(
                f"{title}: {len(raised)} of {len(group)} spikes raise a stall, after a median of "
                f"{np.median(raised):.1f} revolutions and at most {raised.max():.1f}; "
                f"{(group <= 3).sum()} within 3."
            )
        false = [alarm for alarms in pool.map(find_false_alarms, seeds) for alarm in alarms]
    print(f"{len(false)} alarms in {len(seeds) * REVOLUTIONS:,} healthy revolutions.")
    for seed, revolution, name in false:
        print(f"  Seed {seed}: {name} at revolution {revolution:.0f}")
