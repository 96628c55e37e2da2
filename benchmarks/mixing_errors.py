"""Score the sampling errors and `compare` on synthetic pairs: mixing_errors.py [FIRST:LAST]

Prints, for each kind of pair, how often a difference is found. Where both runs are of one flow, it
also prints how often the 95 % interval of a change holds 0: for the unmixedness, and for the kind
of metric with the least coverage; and the unmixedness's stated error over that of the real scatter.
"""

import sys
from collections import defaultdict

import harness  # noqa: F401
import numpy as np
from mixing_runs import NAMES, make_duct_grid, simulate_duct

from turboregimes.algorithms import compare_designs

GRID, CLOUD = make_duct_grid(), "cloud"
# The baseline's options for `simulate_duct`, and what the variant changes.
KINDS = {
    "One flow, no memory": ({"autocorrelation": 0, "n_steps": 60}, {}),
    "One flow, 50 independent samples": ({}, {}),
    "One flow, 16 independent samples": ({"autocorrelation": 0.85}, {}),
    "One flow, 6 independent samples": ({"autocorrelation": 0.85, "n_steps": 75}, {}),
    "One flow, 400 steps against 50": ({"n_steps": 400}, {"n_steps": 50}),
    "One flow, noisy points": ({"point_noise": 1.0}, {}),
    "One flow, another grid": ({}, {"points": make_duct_grid(33, 14)}),
    "One flow, scattered points": ({"points": CLOUD}, {}),
    "Fuel mixes out 10 % faster": ({}, {"decay": 2.2}),
    "A port moved by 2 % of the length": ({}, {"port": 0.38}),
    "Fuel mixes out 50 % faster, another grid": (
        {},
        {"decay": 3, "points": make_duct_grid(33, 14)},
    ),
}


def compare_pair(seed, baseline, changes):
    values, positions = {}, {}
    for index, (name, options) in enumerate({"a": baseline, "b": baseline | changes}.items()):
        points = (options := {"points": GRID} | options).pop("points")
        if points is CLOUD:
            points = np.random.default_rng([seed, index, 1]).random((400, 3)) * [1, 0.5, 0]
        positions[name], values[name] = points, simulate_duct([seed, index], points, **options)
    settings = {"fuel": "xi", "stoichiometric": 0.055, "n_clusters": 4}
    return compare_designs(values, names=NAMES, positions=positions, **settings).designs


def score_pairs(seeds, baseline, changes):
    differing_count, novel_count, covered, estimates = 0, 0, defaultdict(list), []
    for seed in seeds:
        first, second = compare_pair(seed, baseline, changes)
        differing_count += second.differs
        novel_count += second.new_share > 0
        estimates.append((first.unmixedness, first.unmixedness_error))
        for item in second.differences:
            covered[item.figure].append(not abs(item.change) > item.error)
    cells = [f"{differing_count} of {len(seeds)}", str(novel_count), "", "", ""]
    if not {"decay", "port"} & changes.keys():
        worst = min(covered, key=lambda name: np.mean(covered[name]))
        values, errors = np.transpose(estimates)
        cells[2:] = (
            f"{np.mean(covered['Unmixedness']):.0%}",
            f"{np.mean(covered[worst]):.0%} ({worst})",
            f"{np.median(errors) / (1.96 * values.std(ddof=1)):.2f}",
        )
    return cells


if __name__ == "__main__":
    seeds = range(*map(int, (sys.argv[1:] or ["0:100"])[0].split(":")))
    print("| Pair | Differs | New way | Coverage | Least coverage | Error over scatter |")
    print("|---|---|---|---|---|---|")
    for name, options in KINDS.items():
        print(f"| {' | '.join([name, *score_pairs(seeds, *options)])} |", flush=True)
