"""Writers of synthetic binary files. Most take a directory, named channels and their rate."""

import io

import numpy as np
import openpyxl
import pytest
import scipy.io
from nptdms import ChannelObject, TdmsWriter
from optional_hdf5 import open_hdf5


def write_mat(directory, tree, **options):
    scipy.io.savemat(directory / "a.mat", tree, **options)
    return directory / "a.mat"


def make_struct_array(**fields):
    return np.array(list(zip(*fields.values(), strict=True)), [(name, object) for name in fields])


def write_struct_array(directory, channels, rate, **options):
    ch = make_struct_array(name=list(channels), data=list(channels.values()))
    return write_mat(directory, {"ch": ch, "fs": rate}, **options)


def write_cell_and_names(directory, channels, rate):
    matrix, names = np.column_stack(list(channels.values())), np.array(list(channels), object)
    return write_mat(
        directory, {"rig": {"data": matrix, "names": names}, "setup": {"dt_ms": 1e3 / rate}}
    )


def write_matlab_73(directory, channels, rate, table=False):
    """Write a struct array in the layout of MATLAB 7.3."""
    with open_hdf5(directory / "a.mat", "w", userblock_size=512) as file:

        def store_array(name, values, kind):
            file[name] = values
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
            return file[name].ref

        store_array("Fs", [[rate]], "double")
        names = [
            store_array(f"#refs#/n{n}", np.uint16([[ord(c)] for c in n]), "char") for n in channels
        ]
        data = [
            store_array(f"#refs#/d{n}", values[None], "double") for n, values in channels.items()
        ]
        for field, references in (("name", names), ("data", data)):
            file.create_dataset(
                f"ch/{field}", data=np.c_[references], dtype=pytest.importorskip("h5py").ref_dtype
            )
        file["ch"].attrs["MATLAB_class"] = np.bytes_("struct")
        if table:
            store_array("T", np.uint32([[0xDD000000, 2, 1, 1, 1, 1]]), "table")
            file["T"].attrs["MATLAB_object_decode"] = 3
    with (directory / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return directory / "a.mat"


def write_hdf5(directory, channels, rate):
    with open_hdf5(directory / "a.h5", "w") as file:
        for name, values in channels.items():
            file[f"rig/{name}"] = values
        file["rig"].attrs["sample_rate"] = rate
    return directory / "a.h5"


def write_hdf5_records(directory, channels, rate):
    time = np.arange(len(channels["p1"])) / rate * 1e3
    with open_hdf5(directory / "a.hdf5", "w") as file:
        file["log"] = np.rec.fromarrays([time, *channels.values()], names=["time_ms", *channels])
    return directory / "a.hdf5"


def write_npz(directory, channels, rate):
    np.savez(directory / "a.npz", **channels, sample_rate=rate)
    return directory / "a.npz"


def write_xlsx(directory, channels, rate):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the rig"])
    sheet = book.create_sheet("Data")
    for row in (["Run 4"], [], ["Time", *channels], ["ms", *["Pa"] * len(channels)]):
        sheet.append(row)
    for step, row in enumerate(np.column_stack(list(channels.values())).tolist()):
        sheet.append([1e3 * step / rate, *row])
    book.save(directory / "a.xlsx")
    return directory / "a.xlsx"


def write_compressed_mat(directory, channels, rate):
    return write_struct_array(directory, channels, rate, do_compression=True)


CONTAINER_WRITERS = [
    write_struct_array,
    write_compressed_mat,
    write_cell_and_names,
    write_matlab_73,
    write_hdf5,
    write_hdf5_records,
    write_npz,
    write_xlsx,
]


def write_tdms(directory, *channels):
    """Write channels, each (group, name, values, rate, seconds after ten o'clock or None)."""
    with TdmsWriter(directory / "a.tdms") as writer:
        for group, name, values, rate, start in channels:
            properties = {"wf_increment": 1 / rate}
            if start is not None:
                delay = np.timedelta64(round(1e6 * start), "us")
                properties["wf_start_time"] = np.datetime64("2020-01-01T10:00") + delay
            writer.write_segment([ChannelObject(group, name, values, properties)])
    return directory / "a.tdms"


def encode_tdms(**channels):
    """Return a TDMS file of channels, each (values, properties)."""
    file = io.BytesIO()
    with TdmsWriter(file) as writer:
        writer.write_segment([ChannelObject("rig", n, *parts) for n, parts in channels.items()])
    return file.getvalue()


def encode_binary(suffix, pressure):
    """Return a file of one channel at 10 kHz."""
    file = io.BytesIO()
    if suffix == ".mat":
        scipy.io.savemat(file, {"rig": {"Fs": 1e4, "p": pressure}, "note": "text"})
    elif suffix == ".wav":
        scipy.io.wavfile.write(file, 10_000, pressure)
    elif suffix == ".npy":
        np.save(file, np.array([np.arange(len(pressure)) * 1e-4, pressure]))
    else:
        return encode_tdms(p=(pressure, {"wf_increment": 1e-4}))
    return file.getvalue()


def write_sheet(directory, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(directory / "a.xlsx")
    return directory / "a.xlsx"
