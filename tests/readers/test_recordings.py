"""From a file or a stream to the stall analysis' input, without VTK. The records are synthetic."""

import io
import subprocess
import sys

import numpy as np
import pytest

from turboregimes.algorithms import InputError
from turboregimes.algorithms.diagnostics import collect_diagnostics
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.formats.live_stream import extract_samples, parse_stream
from turboregimes.formats.reader_settings import SignalFileSettings, TableSettings
from turboregimes.formats.recordings import (
    read_baseline,
    read_onsets,
    read_recording,
    select_pressures,
)
from turboregimes.formats.time_axis import create_table

TIME = 5 + np.arange(2000) / 1000
P1, P2, FLOW = np.random.default_rng(0).normal(size=(3, 2000))


@pytest.fixture
def rig_file(tmp_path):
    header = "Time,p1,p2 [kPa],mdot,psi,rpm\nms,Pa,,kg/s,,"
    values = np.column_stack([1e3 * TIME, P1, P2, FLOW, -FLOW, np.full(2000, 3000)])
    np.savetxt(tmp_path / "rig.csv", values, "%.17g", ",", header=header, comments="")
    return SignalFileSettings(file_name=str(tmp_path / "rig.csv"))


def test_recording_has_the_roles_units_and_start_time(rig_file):
    recording = read_recording(rig_file, TableSettings(rpm_column="rpm"))
    assert (recording.names, recording.start_time) == (["p1", "p2 [kPa]"], 5)
    assert recording.units == ("Pa, kPa", "kg/s", "")
    assert recording.time == pytest.approx(TIME)
    np.testing.assert_equal(recording.pressure.T, [P1, P2])
    np.testing.assert_equal([recording.flow, recording.pressure_rise], [FLOW, -FLOW])
    assert list(recording.other_columns) == ["mdot", "psi", "rpm"]
    guessed_roles = [diagnostic.values["role"] for diagnostic in recording.diagnostics]
    assert guessed_roles == ["pressure", "flow", "pressure rise"]


def test_positions_count_the_columns_of_the_file(rig_file):
    recording = read_recording(rig_file, TableSettings(pressure="3", flow="5", rpm=3000))
    np.testing.assert_equal([recording.pressure[:, 0], recording.flow], [P2, -FLOW])
    assert recording.diagnostics == ()


@pytest.mark.parametrize("role", ["rpm_column", "tach", "flow", "pressure_rise"])
@pytest.mark.parametrize("name", ["p2 [kPa]", "p2", "3"])
def test_column_with_another_role_is_not_guessed_as_a_pressure(rig_file, role, name):
    assert read_recording(rig_file, TableSettings(**{role: name})).names == ["p1"]


def test_baseline_has_the_recordings_sensors_and_needs_no_flow(rig_file):
    settings = TableSettings(rpm=3000, flow="absent")
    assert read_baseline(rig_file, settings, ["p2 [kPa]"]).names == ["p2 [kPa]"]
    assert read_baseline(rig_file, settings, ["q"]).names == ["p1", "p2 [kPa]"]
    with pytest.raises(InputError, match="baseline"):
        read_baseline(rig_file, TableSettings(), ["p1"])


@pytest.mark.slow
def test_reading_a_recording_does_not_import_vtk(rig_file):
    script = (
        "import sys; from turboregimes.formats import recordings as r;"
        "r.read_recording(r.SignalFileSettings(file_name=sys.argv[1]), r.TableSettings());"
        "print('vtkmodules' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, rig_file.file_name], text=True)
    assert output.strip() == "False"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("p1 p2 phi psi tach", "p1 p2"),
        ("probe1 rms[P] rms[Rho] CL", "probe1"),
        ("ch1 ch2 pulses N_rpm", "ch1 ch2"),
        ("casing[psi] psi speed", "casing[psi]"),
        ("P1 PressureRise PressureRatio p_residual", "P1"),
    ],
)
def test_only_pressures_are_guessed(names, expected):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=2000) for name in names.split()}
    columns["pulses"] = 5.0 * (np.arange(2000) % 100 < 3) + 0.02 * random.normal(size=2000)
    guessed = select_pressures(create_table(columns), TableSettings())
    assert [channel.name for channel in guessed] == expected.split()
    others = {name: values for name, values in columns.items() if name not in expected.split()}
    with pytest.raises(InputError, match="pulses"):
        select_pressures(create_table(others), TableSettings())


@pytest.mark.parametrize(
    "text",
    [
        "File,Verdict,TransitionOnset,StallOnset\nd/b.csv,stalled_throughout,,\na.csv,stall,1.5,2\n",
        '\ufeff\nFile;Transition onset;stall_onset\n"a.csv";1,5;2\n;;\nb.csv; ;0\n',
        "File\tStallOnset\tTransitionOnset\na.csv\t2\t1.5\nb.csv\t0\n",
    ],
)
def test_onsets_are_matched_to_the_files(tmp_path, text):
    (tmp_path / "onsets.csv").write_bytes(text.encode())
    onsets = read_onsets(str(tmp_path / "onsets.csv"), ["runs/a.csv", "b.csv"], "")
    np.testing.assert_equal(onsets, [(1.5, 2), (np.nan, 0)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"File,Onset\na.csv,2\n", "StallOnset"),
        (b"File,StallOnset\na.csv\n", "StallOnset"),
        (b"File,StallOnset\nb.csv,2\n", "0 rows for a.csv"),
        (b"File,StallOnset\n\xe9.csv,2\n", "--encoding"),
    ],
)
def test_invalid_onsets_are_rejected(tmp_path, content, message):
    (tmp_path / "onsets.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_onsets(str(tmp_path / "onsets.csv"), ["a.csv"], "")


def read_stream(content, settings=None, **file_settings):
    """Return the rate and the samples of a stream that arrives line by line."""
    tables = parse_stream(io.BytesIO(content), SignalFileSettings(**file_settings))
    rates, blocks = zip(*extract_samples(tables, settings or TableSettings()), strict=True)
    return rates[0], np.concatenate(blocks)[:, 0]


def test_positions_count_the_columns_of_a_stream():
    content = b"title,1\nnote,p,t\n" + b"".join(b"a,%d,%d\n" % (-i, i) for i in range(9))
    rate, samples = read_stream(content, TableSettings(pressure="2"), time_column="3", skip_rows=1)
    assert (rate, samples.tolist()) == (pytest.approx(1), list(range(0, -9, -1)))


def test_stream_skips_invalid_lines_and_pads_gaps():
    lines = [b"%d,%d\n" % (i, (-1) ** i) for i in range(300)]
    content = b"".join([b"t,p\n", *lines[:250], b"error\n", *lines[250:], b"300,"])
    with collect_diagnostics() as diagnostics:
        _, samples = read_stream(content.replace(b"".join(lines[100:110]), b""))
    assert np.flatnonzero(np.isnan(samples)).tolist() == list(range(100, 110))
    assert len(samples) == 300
    codes = [diagnostic.code for diagnostic in diagnostics]
    assert codes == [ReaderCode.LINE_SKIPPED, ReaderCode.LAST_LINE_TRUNCATED]


def test_stream_is_decoded_strictly():
    content = b"Time (\xb5s),p\n" + b"".join(b"%d,%d\n" % (i, (-1) ** i) for i in range(20))
    with pytest.raises(InputError, match="standard input.*--encoding"):
        read_stream(content)
    assert read_stream(content, encoding="cp1252")[0] == pytest.approx(1e6)
