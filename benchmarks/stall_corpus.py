"""Prints the stall decision's confusion matrix by kind, on synthetic machines.

Run: stall_corpus.py [--seeds FIRST:LAST] [--tuning] [KIND ...]. Thresholds are chosen with
--tuning, on seeds below 1000, and judged on seeds that no one has looked at.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "stall"))

from corpus.case import HELD_BACK, KINDS
from corpus.scoring import ALARMS, OUTCOMES, score_case


def format_row(name, scores):
    errors = np.abs(
        [score.onset_error for score in scores if score.expected == score.outcome == "stall"]
    )
    errors = errors[np.isfinite(errors)]
    cells = [
        name,
        *(sum(score.outcome == outcome for score in scores) or "" for outcome in OUTCOMES),
        "{:.1f}, {:.1f}".format(*np.percentile(errors, [50, 95])) if len(errors) else "",
        sum(not score.is_on_time for score in scores) or "",
        sum(not score.has_right_details for score in scores) or "",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def print_report(scores):
    heading = ["Kind", *OUTCOMES, "Onset error: median, 95 %", "Onset wrong", "Details wrong"]
    print(f"| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for name in dict.fromkeys(score.kind for score in scores):
        title = f"{name}*" if name in HELD_BACK else name
        print(format_row(title, [score for score in scores if score.kind == name]))
    for truth in OUTCOMES[:-1]:
        print(
            format_row(f"**All {truth}**", [score for score in scores if score.expected == truth])
        )
    print("\n* Held back while the thresholds were chosen. Onset errors are in revolutions.")
    for title, has_ring in (("With a ring", True), ("With one sensor", False)):
        unknown = [
            score.outcome == "undetermined" for score in scores if score.has_ring == has_ring
        ]
        print(f"{title}, {sum(unknown)} of {len(unknown)} are undetermined.")
    wrong = [score for score in scores if (score.expected in ALARMS) != (score.outcome in ALARMS)]
    print(
        "False or missed stalls:",
        ", ".join(f"{score.kind} {score.seed}" for score in wrong) or "none",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--seeds", default="12000:12019")
    parser.add_argument("--tuning", action="store_true", help="leave out the kinds held back")
    arguments = parser.parse_args()
    first, last = map(int, arguments.seeds.split(":"))
    kinds = [name for name in arguments.kinds if not (arguments.tuning and name in HELD_BACK)]
    cases = [(name, seed) for name in kinds for seed in range(first, last + 1)]
    with ProcessPoolExecutor() as pool:
        print_report(list(pool.map(score_case, *zip(*cases, strict=True), chunksize=8)))
