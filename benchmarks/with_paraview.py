"""The cases that need ParaView 5.13, launched through the prefix in TURBOREGIMES_PARAVIEW."""

import os
import re
import shlex
import subprocess

from harness import ONE_THREAD, ROOT, Row
from reading import write_large_csv

PREFIX = shlex.split(os.environ.get("TURBOREGIMES_PARAVIEW", ""))
SCRIPT = ROOT / "benchmarks" / "in_paraview.py"


def run_in_paraview(*arguments, variables=None):
    command, environment = [*PREFIX, *map(str, arguments)], os.environ | (variables or {})
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=environment
    ).stdout


def time_paraview_peers(directory):
    write_large_csv(directory)
    return [
        line
        for line in run_in_paraview("pvpython", SCRIPT, "peers", directory).splitlines()
        if line[:1] == "|"
    ]


def time_two_ranks(directory):
    def time_on_ranks(ranks):
        command = ["mpirun", "-n", ranks, "pvbatch", "--symmetric", SCRIPT, "one_share", directory]
        return float(
            re.search(r"seconds (\S+)", run_in_paraview(*command, variables=ONE_THREAD))[1]
        )

    serial, parallel = time_on_ranks(1), time_on_ranks(2)
    yield Row(
        "1,000,000 points on two ranks, a thread each", "pvbatch", parallel, "one rank", serial
    )


CASES = [time_paraview_peers, time_two_ranks] if PREFIX else []
