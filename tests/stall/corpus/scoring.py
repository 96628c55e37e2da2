"""Run the detector on the corpus, and count what it gets right."""

from dataclasses import dataclass

import numpy as np

from turboregimes.algorithms import InputError, find_regimes

from . import fan_kinds, machines, moore_greitzer, rig_kinds  # noqa: F401  They register kinds.
from .case import create_case

OUTCOMES = ("healthy", "transition", "stall", "surge", "undetermined")
ALARMS = ("stall", "surge")


@dataclass
class Score:
    kind: str
    seed: int
    expected: str
    outcome: str
    has_ring: bool
    onset_error: float = np.nan  # revolutions
    is_on_time: bool = True
    has_right_details: bool = True  # the cells in each episode, or the one surge's cycle


def score_case(kind, seed):
    case = create_case(kind, seed)
    score = Score(kind, seed, case.expected, "undetermined", "sensor_angles" in case.options)
    try:
        result = find_regimes(case.pressure, **case.options)
    except InputError:
        return score
    stalls = [episode for episode in result.episodes if episode.regime == 2]
    score.outcome = result.longest_stall.name if stalls else result.verdict
    if not stalls or case.expected not in ALARMS:
        return score
    turns_per_second = result.record.rpm / 60
    if case.onset is None:
        score.is_on_time = stalls[0].windows.start == 0
    else:
        score.onset_error = stalls[0].start * turns_per_second - case.onset
        score.is_on_time = abs(score.onset_error) <= case.tolerance
    if case.cycle:
        cycles = stalls[0].order * case.cycle
        score.has_right_details = len(stalls) == 1 and abs(cycles - 1) < 0.1
    elif case.cells and score.has_ring:
        # Where the ring cannot tell, the right count must be among those that it offers.
        offered = [stall.cells.candidates if stall.cells else () for stall in stalls]
        score.has_right_details = len(offered) == len(case.cells) and all(
            count in candidates for count, candidates in zip(case.cells, offered, strict=True)
        )
    else:
        score.has_right_details = len(stalls) == 1
    return score
