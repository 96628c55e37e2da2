"""The settings and ports of the readers."""

from dataclasses import dataclass

from ..algorithms.parameters import Declaration, Port, Settings, declare_setting
from .signal_formats import SIGNAL_FORMATS


def _declare_encoding() -> str:
    text = "Of a text file that is not UTF-8, such as cp1252, utf-16 or shift_jis."
    return declare_setting("", "Encoding", text, advanced=True)


@dataclass(frozen=True)
class TextSettings(Settings):
    """The properties of a text file that cannot be inferred."""

    decimal: str = declare_setting(
        "auto", "Decimal Mark", "Needed only where a text file leaves it ambiguous, as in 1,234.",
        choices=("auto", "point", "comma"), advanced=True,
    )  # fmt: skip
    encoding: str = _declare_encoding()
    skip_rows: int = declare_setting(
        0, "Rows To Skip", "Lines at the top of a text file or sheet that are not to be looked at.",
        limits=(0, 100_000), advanced=True,
    )  # fmt: skip


@dataclass(frozen=True)
class _ChannelSettings(Settings):
    file_name: str = declare_setting(
        "", "File Name", "The file of pressures in time.", selector="file"
    )
    sample_rate: float = declare_setting(
        0.0, "Sample Rate", "Samples per second. 0 takes the file's time.", limits=(0, 1e12)
    )
    channels: tuple[str, ...] = declare_setting(
        (), "Channels", "The channels to read, by name or by position from 1. With none chosen, "
        "all that are sampled with the pressures.",
    )  # fmt: skip
    extra_channels: tuple[str, ...] = declare_setting(
        (), "Extra Channels", "Channels to add, such as a speed, which are resampled if their rate "
        "is another.", advanced=True,
    )  # fmt: skip
    time_column: str = declare_setting(
        "", "Time Column", "The column of times, if it is not found by its name.", advanced=True
    )


# A dataclass lists its last base's fields first, which puts the file name at the top of the panel.
@dataclass(frozen=True)
class SignalFileSettings(TextSettings, _ChannelSettings):
    pass


@dataclass(frozen=True)
class _PointFileSettings(Settings):
    file_name: str = declare_setting(
        "", "File Name", "Any one step's table, their directory, or a pattern.", selector="file"
    )


@dataclass(frozen=True)
class PointTableSettings(TextSettings, _PointFileSettings):
    pass


@dataclass(frozen=True)
class ProbeFileSettings(Settings):
    file_name: str = declare_setting(
        "", "File Name", "A probe file, a time directory, or the probes directory.", selector="file"
    )
    whole_folder: bool = declare_setting(
        False, "Whole Folder", "Given one file, also read the other fields and restarts around it."
    )
    encoding: str = _declare_encoding()


@dataclass(frozen=True)
class TableSettings(Settings):
    """Which columns of a table are the record."""

    pressure: tuple[str, ...] = declare_setting(
        (), "Pressure", "The sensors' columns, by name or by position from 1. With none "
        "chosen, those named like pressures are used.", selector="column", group="Record",
    )  # fmt: skip
    rpm: float = declare_setting(
        0.0, "RPM", "The rotor's speed, in revolutions per minute.", limits=(0, 1e7), group="Record"
    )
    time_column: str = declare_setting(
        "", "Time Column", "The column of times, if it is not found by its name.",
        selector="column", group="Record",
    )  # fmt: skip
    sample_rate: float = declare_setting(
        0.0, "Sample Rate", "Samples per second. 0 takes it from the time column.",
        limits=(0, 1e12), group="Record",
    )  # fmt: skip
    rpm_column: str = declare_setting(
        "", "RPM Column", "A column of rotor speeds, in place of RPM. The record is then "
        "resampled by shaft angle.", selector="column", group="Record", advanced=True,
    )  # fmt: skip
    tach: str = declare_setting(
        "", "Tachometer", "A column of once-per-revolution pulses, for the speed and the phase. "
        "With the number of blades it gives their signature.",
        selector="column", group="Record", advanced=True,
    )  # fmt: skip
    flow: str = declare_setting(
        "", "Flow Column", "The flow or its coefficient, if it is not found by its name, for the "
        "stall point and the hysteresis.", selector="column", group="Record", advanced=True,
    )  # fmt: skip
    pressure_rise: str = declare_setting(
        "", "Pressure Rise Column", "The pressure rise, ratio or coefficient, likewise.",
        selector="column", group="Record", advanced=True,
    )  # fmt: skip

    @property
    def other_columns(self) -> list[str]:
        """The columns that are named for a role other than pressure or time."""
        return list(filter(None, (self.rpm_column, self.tach, self.flow, self.pressure_rise)))


PROBE_READER = Declaration(
    "Probe Reader",
    "Reads the probes of OpenFOAM, Nek5000 and Code_Saturne, with their restarts.",
    (ProbeFileSettings,),
    (
        Port("Points", "vtkPolyData", "RenderView"),
        Port("Table", "vtkTable"),
        Port("Histories", "vtkPolyData"),
    ),
    has_times=True,
    extensions="his",
    # Matches probes/TIME/FIELD and Probes1/TIME/FIELD, where FIELD has no suffix, unlike a mesh.
    # ParaView reads it as a regular expression in which the star is any text.
    path_patterns="robes*/[-+.0-9e]+/[^./]+$",
)
SIGNAL_READER = Declaration(
    "Signal Reader",
    "Reads pressures in time from delimited text, Excel, Fluent, STAR-CCM+, LabVIEW, TDMS, MATLAB, "
    "HDF5, WAV and NumPy files.",
    (SignalFileSettings,),
    (Port("Table", "vtkTable", "XYChartView"),),
    extensions=" ".join(entry.suffixes for entry in SIGNAL_FORMATS if entry.suffixes),
)
POINT_TABLE_READER = Declaration(
    "Point Table Reader",
    "Reads a series with a table of points for each time step, as STAR-CCM+, Fluent and OpenFOAM "
    "export planes and lines.",
    (PointTableSettings,),
    (Port("Points", "vtkPolyData", "RenderView"),),
    has_times=True,
    extensions="xy",
)
