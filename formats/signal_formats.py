"""The registry of signal formats. A new format is a module with a reader, and a line here.

A reader takes ``(path, TextSettings)`` and returns a `SignalFile`. It is imported on first use,
so that the command line and the plugin can list the suffixes without NumPy.
"""

from typing import NamedTuple


class SignalFormat(NamedTuple):
    reader: str  # "module:function" in this package
    suffixes: str  # for which ParaView's File > Open offers Signal Reader
    shared_suffixes: str = ""  # which File > Open leaves to other readers

    @property
    def all_suffixes(self) -> list[str]:
        return [f".{suffix}" for suffix in f"{self.suffixes} {self.shared_suffixes}".split()]


# Also the format of every unregistered suffix.
TEXT_FORMAT = SignalFormat("delimited:read_text_file", "lvm out", "csv tsv txt dat asc")
SIGNAL_FORMATS = (
    TEXT_FORMAT,
    SignalFormat("tdms:read_tdms", "tdms"),
    SignalFormat("containers:read_matlab", "mat"),
    SignalFormat("containers:read_wav", "wav"),
    SignalFormat("containers:read_npy", "npy"),
    SignalFormat("containers:read_npz", "npz"),
    SignalFormat("containers:read_hdf5", "", "h5 hdf5 hdf he5"),
    SignalFormat("spreadsheet:read_spreadsheet", "xlsx", "xlsm"),
)
SIGNAL_SUFFIXES = {suffix: entry for entry in SIGNAL_FORMATS for suffix in entry.all_suffixes}
