"""How well spikes and modal waves are told apart, timed and warned of, on synthetic machines.

Run: inception_quality.py [--seeds FIRST:LAST].
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from turboregimes.algorithms import find_regimes

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "stall"))

from corpus.scoring import create_case

EXPECTED_KINDS = {
    "spike": "spike", "capture_ends": "spike", "short_simulation": "spike",
    "modal": "modal", "equations_stall": "modal",
}  # fmt: skip


def score_inception(kind, seed):
    """Return whether it has a ring, the right kind and the right time; and the lead time."""
    case = create_case(kind, seed)
    result = find_regimes(case.pressure, **case.options)
    inception, has_ring = result.inception, "sensor_angles" in case.options
    if not inception:
        return has_ring, False, False, 0
    lead = result.first_stall.lead_time * result.record.rpm / 60
    return (
        has_ring,
        inception.kind == EXPECTED_KINDS[kind],
        abs(inception.revolution - case.onset) < 0.5,
        lead,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="13000:13059")
    first, last = map(int, parser.parse_args().seeds.split(":"))
    seeds = range(first, last + 1)
    print(
        "| Kind | Sensors | Machines | Told rightly | Within half a revolution | Median warning |"
    )
    print("|---" * 6 + "|")
    with ProcessPoolExecutor() as pool:
        for kind, expected in EXPECTED_KINDS.items():
            scores = np.array(list(pool.map(score_inception, [kind] * len(seeds), seeds)))
            for title, has_ring in (("A ring", 1), ("One", 0)):
                if len(selected := scores[scores[:, 0] == has_ring]):
                    right, on_time = selected[:, 1:3].sum(0).astype(int)
                    last = (
                        f"{on_time} |"
                        if expected == "spike"
                        else f"| {np.median(selected[:, 3]):.0f}"
                    )
                    print(f"| {kind} | {title} | {len(selected)} | {right} | {last} |")
