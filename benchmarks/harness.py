"""Timing, and running a case in a process of its own."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))  # for the transcriptions and the small VTK inputs

COMMAND = [sys.executable, "-m", "turboregimes.cli"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Row:
    case: str
    interface: str
    value: float
    peer: str
    peer_value: float
    unit: str = "s"

    def __str__(self):
        cells = (
            self.case,
            self.interface,
            f"{_format_number(self.value)} {self.unit}",
            self.peer,
            f"{_format_number(self.peer_value)} {self.unit}",
            f"{self.value / self.peer_value:.3g}",
        )
        return f"| {' | '.join(cells)} |"


def _format_number(value):
    return f"{value:.3g}" if value < 999 else f"{value:,.0f}"


def measure_seconds(work, repeats=3):
    """Return the best time of a few runs, or that of a single slow one."""
    times = []
    while len(times) < repeats and sum(times) < 4:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure_interleaved(work, peer_work, rounds=15):
    """Return the best time of each, interleaved so that a slowdown of the machine affects both."""
    times = []
    while len(times) < 3 or (len(times) < rounds and sum(map(sum, times)) < 8):
        times.append((measure_seconds(work, 1), measure_seconds(peer_work, 1)))
    return tuple(map(min, zip(*times, strict=True)))


def measure_command(*command, repeats=2):
    arguments = list(map(str, command))
    return measure_seconds(
        lambda: subprocess.run(arguments, check=True, capture_output=True), repeats
    )


def get_peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
