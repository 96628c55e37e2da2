"""TDMS, WAV, NumPy and MATLAB files of one channel. The records are synthetic."""

import struct
import subprocess
import sys

import numpy as np
import pytest
from optional_hdf5 import open_hdf5
from signal_writers import encode_binary, encode_tdms, write_matlab_73
from text_layouts import PRESSURE, TIME

from turboregimes.algorithms import InputError
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.formats.reader_settings import SIGNAL_READER
from turboregimes.formats.signal_formats import SIGNAL_SUFFIXES


@pytest.mark.parametrize("suffix", [".mat", ".wav", ".npy", ".tdms"])
def test_binary_file_is_read_unless_truncated(read_signal, suffix):
    time, pressure = read_signal(encode_binary(suffix, PRESSURE), suffix).values()
    assert (time, pressure) == (pytest.approx(TIME), pytest.approx(PRESSURE))
    with pytest.raises(InputError, match="record"):
        read_signal(encode_binary(suffix, PRESSURE)[:30], suffix)


def test_matlab_73_accepts_an_unpaired_surrogate_in_text(read_signal, tmp_path):
    path = write_matlab_73(tmp_path, {"p": PRESSURE}, 1e4)
    with open_hdf5(path, "r+") as file:
        file["note"] = np.uint16([[ord("a")], [0xD800]])
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    assert read_signal(path)["ch.p"] == pytest.approx(PRESSURE)


def test_tdms_time_axis_follows_the_properties(read_signal):
    in_ms = PRESSURE, {"wf_increment": 0.1, "wf_start_offset": 2.0, "wf_xunit_string": "ms"}
    spectrum = np.ones(99), {"wf_increment": 5.0, "wf_xunit_string": "Hz"}
    plain = np.ones(12), {"wf_increment": 1.0}
    columns = read_signal(encode_tdms(fft=spectrum, plain=plain, p=in_ms), ".tdms")
    assert (list(columns), columns["Time"]) == (["Time", "p"], pytest.approx(TIME + 0.002))
    assert columns.diagnostics[ReaderCode.NON_TIME_CHANNELS]["names"] == ["fft"]
    assert columns.diagnostics[ReaderCode.OTHER_TIME_AXES]["names"] == ["plain"]
    with pytest.raises(InputError, match="over 'Hz', not over time"):
        read_signal(encode_tdms(fft=spectrum), ".tdms")
    timestamps = np.datetime64("2024-03-01") + np.arange(12) * np.timedelta64(250, "ms")
    assert read_signal(encode_tdms(p=plain, when=(timestamps,)), ".tdms")["Time"] == pytest.approx(
        np.arange(12) / 4
    )
    first, second = ({"wf_increment": 1e-4, "wf_start_time": stamp} for stamp in timestamps[:2])
    values = np.tile(PRESSURE, 3000)
    columns = read_signal(encode_tdms(p=(values, first), q=(values, second)), ".tdms")
    assert columns.diagnostics[ReaderCode.STARTS_ALIGNED]["spread"] == 0.25


@pytest.mark.parametrize(("offset", "shift"), [(0.6e-4, 0), (1e-4, 1)])
def test_tdms_offsets_of_whole_samples_are_exact(read_signal, offset, shift):
    first = PRESSURE, {"wf_increment": 1e-4}
    second = PRESSURE, {"wf_increment": 1e-4, "wf_start_offset": offset}
    columns = read_signal(encode_tdms(p=first, q=second), ".tdms")
    assert columns["Time"] == pytest.approx(TIME[shift:])
    assert columns["p"].tolist() == PRESSURE[shift:].tolist()
    assert columns["q"].tolist() == PRESSURE[: 12 - shift].tolist()


def test_tdms_scaling_is_applied_or_reported(read_signal):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    scale["NI_Scale[0]_Linear_Slope"] = 0.5
    for kind, expected in (("Linear", [3, 2]), ("Unknown", [4, 2])):
        channel = np.int16([4, 2]), {**scale, "NI_Scale[0]_Scale_Type": kind}
        columns = read_signal(encode_tdms(p=channel), ".tdms")
        assert columns["p"].tolist() == expected
        assert (ReaderCode.VALUES_UNSCALED in columns.diagnostics) == (kind == "Unknown")


def test_extensible_wav_of_24_bits_is_scaled(read_signal):
    samples = b"".join(n.to_bytes(3, "little", signed=True) for n in (-(2**23), 0, 2**22, 1))
    pcm = bytes.fromhex("0100000000001000800000aa00389b71")
    form = struct.pack("<HHIIHHHHI", 0xFFFE, 1, 8000, 24_000, 3, 24, 22, 24, 4) + pcm
    body = b"WAVEfmt " + struct.pack("<I", 40) + form + b"data" + struct.pack("<I", 12) + samples
    columns = read_signal(b"RIFF" + struct.pack("<I", len(body)) + body, ".wav")
    assert columns["Channel"].tolist() == [-1, 0, 0.5, 2**-23]


def test_npz_objects_are_excluded_without_unpickling(read_signal, tmp_path):
    records = np.zeros(3, [("a", float), ("b", object)])
    np.savez(tmp_path / "a.npz", p=PRESSURE, setup={"fs": 5}, records=records)
    columns = read_signal(tmp_path / "a.npz")
    assert list(columns) == ["p"]
    assert columns.diagnostics[ReaderCode.NON_SERIES_ARRAYS]["names"] == ["setup", "records"]


@pytest.mark.parametrize("string_type", [np.bytes_, bytes], ids=["fixed", "variable"])
def test_hdf5_text_is_decoded_strictly(read_signal, tmp_path, string_type):
    with open_hdf5(tmp_path / "a.h5", "w") as file:
        file["time"], file["p"] = 1e6 * TIME, PRESSURE
        file["time"].attrs["unit"] = string_type("µs".encode("cp1252"))
    with pytest.raises(InputError, match="a.h5.*--encoding"):
        read_signal(tmp_path / "a.h5")
    assert read_signal(tmp_path / "a.h5", encoding="cp1252")["Time"] == pytest.approx(TIME)


@pytest.mark.slow
def test_invalid_matlab_tag_gives_a_message_and_no_crash(tmp_path):
    double_tag = struct.pack("<II", 9, PRESSURE.nbytes)
    invalid_tag = struct.pack("<II", 0x7F00, PRESSURE.nbytes)
    path = tmp_path / "a.mat"
    path.write_bytes(encode_binary(".mat", PRESSURE).replace(double_tag, invalid_tag))
    command = [sys.executable, "-m", "turboregimes.cli", "inspect", path]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, "a.mat" in process.stderr) == (2, True)


def test_registry_gives_the_suffixes_of_campaigns_and_file_open():
    offered = {"lvm", "tdms", "mat", "wav", "npy", "npz", "xlsx", "out"}
    assert set(SIGNAL_READER.extensions.split()) == offered
    assert SIGNAL_SUFFIXES.keys() > {".csv", ".h5", *(f".{suffix}" for suffix in offered)}
