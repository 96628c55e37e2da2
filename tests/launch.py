"""Run real ParaView, with the plugin loaded by the route that the manual gives for it."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

from turboregimes.plots.colours import REGIME_COLOURS, get_category_colour, to_rgb

ROOT = Path(__file__).resolve().parents[1]
# Command prefixes, separated by semicolons, each of which leads to a ParaView that must work.
# The first runs every test, and the others those that are marked `every_paraview`.
REQUIRED = os.environ.get("TURBOREGIMES_PARAVIEWS", "")
PARAVIEWS = REQUIRED.split(";") if REQUIRED else ["env"] if shutil.which("pvpython") else []
# Each worker searches for a free X display from its own number, so that none collide.
_SCREEN = 100 + 50 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
XVFB = ["xvfb-run", "-n", str(_SCREEN), "-a", "-s", "-noreset -screen 0 1500x950x24"]
_TIMEOUT = 300  # seconds; a pipeline fault can be a hang
ERROR_PATTERN = re.compile(r"Traceback|ERR\||ERROR|FATL|critical:|\w+Error:")
PREAMBLE = """\
import numpy as np
from paraview.simple import *
from paraview import servermanager
from turboregimes.formats.vtk_data import get_blocks, read_arrays
from turboregimes.plugin import *
load_plugin(globals())
"""


def contains_colours(path, colours):
    pixels = matplotlib.image.imread(path)[..., :3]
    return all((np.abs(pixels - to_rgb(colour)).max(2) < 0.02).sum() > 300 for colour in colours)


CLUSTERS, REGIMES = list(map(get_category_colour, range(6))), [REGIME_COLOURS[r] for r in range(3)]


def require_tool(tool):
    if not shutil.which(tool):
        (pytest.fail if REQUIRED else pytest.skip)(f"{tool} is not installed")


@functools.cache
def get_version(prefix):
    command = [*shlex.split(prefix), "pvpython", "--version"]
    text = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True).stdout
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", text).groups()))


@functools.cache
def has_mpi(prefix):
    statement = "import vtkmodules.vtkParallelMPI"
    command = [*shlex.split(prefix), "pvpython", "-c", statement]
    return subprocess.run(command, capture_output=True, cwd=ROOT).returncode == 0


class ParaView:
    """One ParaView installation. In scripts, ``HERE`` stands for the test's ``directory``."""

    def __init__(self, prefix, directory, cache_directory):
        self.prefix, self.directory = shlex.split(prefix), directory
        self.cache_directory = cache_directory  # for shaders and fonts, shared between tests
        self.version, self.has_mpi = get_version(prefix), has_mpi(prefix)
        (directory / "links").mkdir()
        (directory / "links" / "turboregimes").symlink_to(ROOT)
        self.use_package(directory / "links")

    def use_package(self, parent):
        """Load the plugin from the ``turboregimes`` directory in ``parent``."""
        plugin = parent / "turboregimes" / "plugin"
        self.variables = {"PV_PLUGIN_PATH": str(plugin / "TurboRegimes")}
        if self.version < (5, 12):
            self.variables = {
                "PV_PLUGIN_PATH": str(plugin / "TurboRegimesXML"),
                "PYTHONPATH": str(parent),
            }

    def build_command(self, *arguments):
        variables = self.variables | {
            "HOME": self.directory,
            "XDG_CONFIG_HOME": self.directory / ".config",
            "XDG_CACHE_HOME": self.cache_directory,
            "OMPI_ALLOW_RUN_AS_ROOT": 1,
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_rmaps_base_oversubscribe": 1,
            "OMPI_MCA_mpi_yield_when_idle": 1,
        }
        assignments = [f"{name}={value}" for name, value in variables.items()]
        timeout = ["timeout", "-k", "5", str(_TIMEOUT)]
        return [*self.prefix, "env", *assignments, *timeout, *map(str, arguments)]

    def run(self, *arguments, code=0, expected=""):
        """Return a command's log. If ``code`` is 0, it may hold no error but the expected one."""
        for tool in {"xvfb-run", "mpirun"} & set(arguments):
            require_tool(tool)
        command = self.build_command(*arguments)
        process = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
        log = process.stdout + process.stderr
        assert process.returncode == code, f"{log}\nExit code: {process.returncode}"
        assert re.search(expected, log), log
        remainder = re.sub(f".*{expected}.*", "", log) if expected else log
        assert code or not ERROR_PATTERN.search(remainder), log
        return log

    def write_script(self, name, text):
        path = self.directory / name
        path.write_text(PREAMBLE + textwrap.dedent(text).replace("HERE", str(self.directory)))
        return path

    def run_python(self, text, code=0, screen=False):
        return self.run(*XVFB * screen, "pvpython", self.write_script("script.py", text), code=code)

    def run_batch(self, text, ranks, code=0, screen=False):
        if not self.has_mpi:
            pytest.skip("this ParaView is built without MPI")
        script = self.write_script("script.py", text)
        return self.run(*XVFB * screen, "mpirun", "-n", ranks, "pvbatch", script, code=code)
