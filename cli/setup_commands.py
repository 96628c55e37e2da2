"""The commands of a first use: ``demo`` and ``install-plugin``."""

import os
import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from ..algorithms.errors import InputError
from ..algorithms.files import stage_directory
from .console import print_lines
from .output_directory import OutputDirectory

_PLUGIN_PACKAGES = ("algorithms", "filters", "formats", "plots", "plugin")
_MACRO_NAME = "Turbo Regimes View.py"
_PACKAGE_ROOT = Path(__file__).resolve().parents[1]


def run_demo(arguments: Namespace) -> None:
    from ..algorithms import demo_fan
    from ..algorithms.stall.analysis import analyse_recording
    from ..algorithms.stall.recording import Recording
    from ..algorithms.stall.settings import StallSettings
    from ..filters import DemoCombustor, MixingClusters
    from .mixing_commands import write_mixing_results
    from .stall_commands import write_stall_results

    mixing_output = OutputDirectory(Path(arguments.out, "mixing"), [], "mixing")
    stall_output = OutputDirectory(Path(arguments.out, "stall"), [], "stall")
    arguments.mesh_format = None

    print_lines("Mixing, in a synthetic combustor with six planted regions:")
    clusters = MixingClusters(fuel="xi", auto_clusters=True, sweep=(2, 16), histories=True)
    clusters.connect(DemoCombustor())
    write_mixing_results(clusters, "Synthetic demo combustor", mixing_output, arguments)

    print_lines("", "Stall, in a synthetic fan with bursts from revolution 500 and stall from 950:")
    fan = demo_fan()
    arguments.rpm = fan.settings.rpm
    recording = Recording(
        fan.pressure,
        rpm=fan.settings.rpm,
        time=fan.time,
        names=[f"p{index + 1}" for index in range(len(fan.angles))],
        other_columns={"Throttle": fan.throttle, "TrueRegime": fan.regime},
    )
    result = analyse_recording(recording, StallSettings(sensor_angles=fan.angles, stability=True))
    write_stall_results(result, "Synthetic demo fan", stall_output, arguments)
    print_lines(*result.findings, stall_output.describe_output(arguments.report))


def run_install_plugin(arguments: Namespace) -> None:
    user_directory = Path(arguments.paraview_folder or _get_user_directory()).absolute()
    package = user_directory / "TurboRegimes" / "turboregimes"
    macro = user_directory / "Macros" / _MACRO_NAME
    if macro.exists() and b"turboregimes" not in macro.read_bytes():
        raise InputError(f"{macro} belongs to another program and would be overwritten. Rename it.")
    with stage_directory(package) as staging_directory:
        ignore = shutil.ignore_patterns("__pycache__")
        for name in _PLUGIN_PACKAGES:
            shutil.copytree(_PACKAGE_ROOT / name, staging_directory / name, ignore=ignore)
    _remove_obsolete_modules(package)
    with stage_directory(macro.parent) as staging_directory:
        shutil.copy(_PACKAGE_ROOT / "plugin" / "macros" / _MACRO_NAME, staging_directory)
    python_path = shlex.quote(str(package.parent))
    plugin_path = shlex.quote(str(package / "plugin" / "TurboRegimesXML"))
    print_lines(
        f"Installed the plugin in {package.parent} and the macro in {macro.parent}.",
        "ParaView's own settings are untouched, so one step is left.",
        "",
        "ParaView 5.12 or later: in Tools > Manage Plugins > Load New, open",
        f"  {package / 'plugin' / 'TurboRegimes' / 'TurboRegimes.py'}",
        "and tick Auto Load.",
        "",
        "Debian 12's ParaView 5.11: start it, or pvpython, as",
        f"  PYTHONPATH={python_path} PV_PLUGIN_PATH={plugin_path} paraview",
    )


def _remove_obsolete_modules(package: Path) -> None:
    """Remove an earlier release's modules, whose packages could shadow the current modules."""
    for path in package.rglob("*.py"):
        if not (_PACKAGE_ROOT / path.relative_to(package)).exists():
            path.unlink()


def _get_user_directory() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "ParaView")
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "ParaView")
