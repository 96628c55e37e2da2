"""Times every feature, and prints the table of docs/performance.md: run.py [CASE...]"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import mixing
import reading
import reports
import stall
import with_paraview

from turboregimes.cli.console import silence_vtk

CASES = {
    case.__name__: case
    for group in (mixing, stall, reading, reports, with_paraview)
    for case in group.CASES
}

if sys.argv[1:2] == ["--here"]:
    silence_vtk()
    with tempfile.TemporaryDirectory() as directory:
        for row in CASES[sys.argv[2]](Path(directory)):
            print(row, flush=True)
else:
    print(
        "| Case | Through | Ours | Against | Theirs | Ratio |\n|---|---|---|---|---|---|",
        flush=True,
    )
    # A process for each case keeps one's memory and threads out of the next.
    for name in sys.argv[1:] or CASES:
        environment = os.environ | (harness.ONE_THREAD if "one_thread" in name else {})
        subprocess.run([sys.executable, __file__, "--here", name], env=environment, check=True)
    if not with_paraview.CASES:
        print("Set TURBOREGIMES_PARAVIEW to a command prefix, or to 'env', for the ParaView cases.")
