"""Without h5py, as on Python 3.15, a command that needs it prints one line that says so."""

import sys

import pytest
from pipelines import write_series

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
MATLAB_73_HEADER = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
XDMF = b'<Xdmf><Domain><Grid><DataItem Format="HDF">a.h5:/x</DataItem></Grid></Domain></Xdmf>'
EXPECTED = "needs h5py, which has wheels for Python 3.14 and older: pip install h5py"


@pytest.fixture(autouse=True)
def hide_h5py(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)


@pytest.mark.parametrize(
    ("command", "file_name", "content"),
    [
        ("stall", "a.h5", HDF5_SIGNATURE),
        ("inspect", "a.h5", HDF5_SIGNATURE),
        ("stall", "a.mat", MATLAB_73_HEADER),
        ("mixing", "post000001.h5", HDF5_SIGNATURE),
        ("mixing", "a.cas.h5", HDF5_SIGNATURE),
        ("mixing", "a.med", HDF5_SIGNATURE),
        ("mixing", "a.xdmf", XDMF),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reading_hdf5_names_h5py(cli, tmp_path, monkeypatch, command, file_name, content):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file_name).write_bytes(content)
    options = [] if command == "inspect" else ["--out", "output"]
    assert EXPECTED in cli(command, file_name, *options, code=2)


def test_writing_hdf5_names_h5py_and_keeps_other_results(cli, tmp_path, combustor, values):
    series = write_series(tmp_path / "input", combustor, values[:12])
    options = ["--clusters=2", "--no-report", "--mesh-format=xdmf", "--out", tmp_path / "output"]
    assert f"Writing clusters.xdmf {EXPECTED}" in cli("mixing", series, *options, code=2)
    assert [path.name for path in tmp_path.glob("output/clusters.[vx]*")] == ["clusters.vtp"]
