"""Every command's options. Nothing here may import NumPy or VTK, so that ``--help`` is quick."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from typing import Any, NoReturn

from ..algorithms.mixing.settings import SeriesSettings
from ..algorithms.parameters import Setting, get_declarations
from ..algorithms.stall.settings import (
    AlarmSettings,
    MachineSettings,
    TrainingSettings,
    WindowSettings,
)
from ..algorithms.version import __version__
from ..filters.declarations import (
    COMPARE_DESIGNS,
    MIXING_CLUSTERS,
    STALL_REGIMES,
    MeshSettings,
    RegionSettings,
    ViewSettings,
)
from ..formats.reader_settings import SignalFileSettings, TableSettings, TextSettings

_SERIES_HELP = (
    "a .pvd or .series file, numbered files, a pattern or their directory (VTK, XDMF, CGNS, "
    "Exodus, Fluent HDF5, Tecplot, Nek5000, CONVERGE, AMReX, tables of points), an OpenFOAM case, "
    "a surfaces or probes directory, EnSight, or saved moments"
)
_RECORDING_HELP = "delimited text, Excel, LabVIEW, TDMS, MATLAB, HDF5, WAV, NumPy or probe files"
# ``compare`` accepts these too, so that a command line of ``mixing`` can be reused.
MIXING_ONLY_SETTINGS = [
    s for s in get_declarations(MeshSettings) if s not in COMPARE_DESIGNS.settings
]


class _OneLineErrorParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"turboregimes: {message}. See {self.prog} --help.\n")


def build_parser() -> ArgumentParser:
    """Build the parser. The parsed ``handler`` names the command's function as module.function."""
    parser = _OneLineErrorParser(
        prog="turboregimes", description="Mixing regions in combustors, and stall regimes in fans."
    )
    parser.add_argument("--version", action="version", version=f"turboregimes {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, module: str, text: str) -> ArgumentParser:
        command = subparsers.add_parser(
            name, help=text, description=f"{text[0].upper()}{text[1:]}."
        )
        command.set_defaults(handler=f"{module}.run_{name.replace('-', '_')}")
        return command

    mixing, stall, setup = "mixing_commands", "stall_commands", "setup_commands"
    _add_output_options(add_command("demo", setup, "run both analyses on synthetic data"))
    _add_mixing_options(
        add_command("mixing", mixing, "find the regions that mix fuel and air alike")
    )
    _add_compare_options(
        add_command("compare", mixing, "rank designs, and say what each changes from the baseline")
    )
    _add_accumulate_options(
        add_command("accumulate", mixing, "add time steps to saved moments, or merge such files")
    )
    _add_stall_options(
        add_command("stall", stall, "find normal running, transition and stall in pressure records")
    )
    _add_train_options(
        add_command("train", stall, "train a stall classifier on several records of one machine")
    )
    _add_monitor_options(
        add_command(
            "monitor", "monitor_command", "warn of stall as samples arrive, in lines of JSON"
        )
    )
    _add_inspect_options(
        add_command("inspect", "inspect_command", "show how an input is understood")
    )
    add_command(
        "install-plugin", setup, "install the plugin and its macro for ParaView"
    ).add_argument(
        "--paraview-folder", metavar="DIR", help="ParaView's user directory, if not the default"
    )
    return parser


def get_setting_values(arguments: Namespace, settings: Iterable[Setting]) -> dict[str, Any]:
    """Return each setting's validated value by its key; the default if it has no option."""
    return {s.key: s.validate(getattr(arguments, s.key, None)) for s in settings}


def _add_mixing_options(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="+", metavar="INPUT", help=_SERIES_HELP)
    parser.add_argument("--mesh", metavar="FILE", help="a mesh to show probes' results on")
    _add_mesh_output_options(parser)
    groups = [group for group in MIXING_CLUSTERS.groups if group is not ViewSettings]
    _add_settings(parser, get_declarations(*groups, RegionSettings, TextSettings))
    parser.set_defaults(histories=True)  # for the report and the figures


def _add_compare_options(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", help=f"{_SERIES_HELP}; quote a pattern")
    parser.add_argument("variants", nargs="+", metavar="VARIANT", help="the same, one per design")
    _add_mesh_output_options(parser)
    settings = get_declarations(*COMPARE_DESIGNS.groups, RegionSettings, TextSettings)
    _add_settings(parser, settings, exclude=["side_by_side"])
    parser.add_argument("--mesh", help=SUPPRESS)
    for setting in MIXING_ONLY_SETTINGS:
        parser.add_argument(setting.flag, **_get_argparse_keywords(setting)).help = SUPPRESS


def _add_accumulate_options(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="+", metavar="INPUT", help=_SERIES_HELP)
    parser.add_argument(
        "--out", required=True, metavar="MOMENTS", help="a .vtu file, new or to add to"
    )
    parser.add_argument("--watch", action="store_true", help="keep adding new steps until stopped")
    parser.add_argument(
        "--interval", type=float, default=2, metavar="N", help="seconds between polls (2)"
    )
    parser.add_argument(
        "--save-every", type=int, default=50, metavar="N", help="steps between saves (50)"
    )
    _add_settings(parser, get_declarations(SeriesSettings, RegionSettings, TextSettings))


def _add_stall_options(parser: ArgumentParser) -> None:
    text = f"{_RECORDING_HELP}. Several, or a directory, make a campaign."
    parser.add_argument("files", nargs="+", metavar="FILE", help=text)
    parser.add_argument(
        "--baseline",
        metavar="T0:T1|FILE",
        help="a healthy interval in seconds, or a healthy record",
    )
    _add_output_options(parser)
    _add_settings(parser, [*STALL_REGIMES.settings, *get_declarations(SignalFileSettings)])


def _add_train_options(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_RECORDING_HELP)
    parser.add_argument("--out", required=True, metavar="MODEL", help="the .npz file to write")
    parser.add_argument(
        "--onsets", metavar="CSV", help="your labels: File, StallOnset and optional TransitionOnset"
    )
    groups = TrainingSettings, TableSettings, WindowSettings, MachineSettings, SignalFileSettings
    _add_settings(parser, get_declarations(*groups))


def _add_monitor_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="a record, or - for standard input"
    )
    parser.add_argument("--baseline", metavar="FILE", help="a healthy record of the same sensors")
    parser.add_argument("--model", metavar="MODEL", help="a trained classifier, in its place")
    parser.add_argument(
        "--silence", type=float, default=2, metavar="N", help="report N seconds without input (2)"
    )
    settings = get_declarations(AlarmSettings, MachineSettings, TableSettings, SignalFileSettings)
    _add_settings(parser, settings, exclude=["rpm_column", "tach", "flow", "pressure_rise"])


def _add_inspect_options(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="+", metavar="INPUT")
    parser.add_argument("--json", action="store_true", help="print JSON")
    _add_settings(parser, get_declarations(SignalFileSettings))


def _add_mesh_output_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--mesh-format", metavar="SUFFIX", help="also write the mesh through meshio"
    )
    parser.add_argument(
        "--cost-curve",
        action=BooleanOptionalAction,
        help="sweep J(K) from 1 to 30 in one run; by default only with --figures",
    )
    _add_output_options(parser)


def _add_output_options(parser: ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="the output directory")
    parser.add_argument(
        "--report", action=BooleanOptionalAction, default=True, help="write report.html"
    )
    parser.add_argument("--figures", choices=("png", "svg", "pdf"), help="also save static figures")


def _add_settings(
    parser: ArgumentParser, settings: Iterable[Setting], exclude: Iterable[str] = ()
) -> None:
    """Add an option for the first setting of each key, under its panel's heading."""
    skipped_keys, groups = {"file_name", *exclude}, {}  # A file is a positional argument.
    for setting in settings:
        if setting.key in skipped_keys:
            continue
        skipped_keys.add(setting.key)
        heading = setting.group.lower() or "settings"
        if heading not in groups:
            groups[heading] = parser.add_argument_group(heading)
        groups[heading].add_argument(setting.flag, **_get_argparse_keywords(setting))


def _get_argparse_keywords(setting: Setting) -> dict[str, Any]:
    keywords, text = {"dest": setting.key, "default": setting.default}, setting.help
    if setting.kind is bool:
        keywords["action"] = BooleanOptionalAction
    else:
        keywords["metavar"] = _get_metavar(setting)
        if default := setting.default:
            text += f" Default: {','.join(map(str, default)) if setting.is_list else default}."
    if setting.repeatable:
        # No default, as argparse would extend it with the user's values.
        keywords |= {"action": "extend", "type": lambda text: text.split(","), "default": None}
    return keywords | {"help": text.replace("%", "%%")}


def _get_metavar(setting: Setting) -> str:
    if setting.choices:
        return "|".join(setting.choices)
    if setting.lengths == (6,):
        return "X0:X1,Y0:Y1,Z0:Z1"
    if setting.is_list:
        return "FROM:TO" if setting.lengths == (2,) else "A,B,..."
    if setting.selector == "file":
        return "FILE"
    return "NAME" if setting.kind is str else "N"
