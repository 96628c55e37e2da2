# script-version: 2.0
"""A Catalyst script that accumulates the tracers' moments while the solver runs.

Set the values below, give this file to the solver as its Catalyst script, and at any time run

    turboregimes mixing moments.vtu --fuel xi --out mixing

The package must be on PYTHONPATH. ParaView's stand-in solver tries the script on stored steps:

    mpirun -n 2 pvbatch --symmetric -m paraview.demos.filedriver_miniapp \\
        -g 'steps/*.pvtu' -s catalyst.py -c input
"""

import atexit
import os
import sys
from contextlib import contextmanager

from paraview import catalyst, simple

from turboregimes.filters import InSitu

CHANNEL = "input"  # the solver's name for its mesh
TRACERS = os.environ.get("TURBOREGIMES_TRACERS", "IS,OS,DS,FC,PS1,PS2,xi")
MOMENTS = os.environ.get("TURBOREGIMES_MOMENTS", "moments.vtu")
SAVE_EVERY = int(os.environ.get("TURBOREGIMES_SAVE_EVERY", 200))  # snapshots between checkpoints

options = catalyst.Options()
# Put a Slice or a Resample To Image behind it to keep only a part, or to fix a moving mesh.
mesh = simple.TrivialProducer(registrationName=CHANNEL)
# It also takes density="rho", stride=10 and time_range=(0.05, 1e9).
moments = InSitu(MOMENTS, SAVE_EVERY, tracers=TRACERS)


@contextmanager
def report_errors():
    """Log an error, and set the exit status to 1 without interrupting the solver.

    After an uncaught exception Catalyst would never call this script again, and exit with 0.
    """
    try:
        yield
    except Exception as error:
        print(f"ERROR: moments are missing from {MOMENTS}: {error}", file=sys.stderr, flush=True)
        atexit.unregister(os._exit)
        atexit.register(os._exit, 1)


def catalyst_execute(info):
    with report_errors():
        mesh.UpdatePipeline(info.time)
        moments.add(info.time, mesh.GetClientSideObject().GetOutputDataObject(0))


def catalyst_finalize():
    with report_errors():
        moments.save()
