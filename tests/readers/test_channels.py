"""Containers of channels, and the choice among them. The records are synthetic."""

import datetime
import json
import struct

import numpy as np
import pytest
from signal_writers import (
    CONTAINER_WRITERS,
    make_struct_array,
    write_mat,
    write_matlab_73,
    write_sheet,
    write_tdms,
)

from turboregimes.algorithms import InputError, demo_fan
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode

TIME = np.arange(200) / 1000
P1, P2, RPM = np.sin(400 * TIME), np.cos(300 * TIME), 3000 + np.sin(90 * TIME)
CHANNELS = {"p1": P1, "p2": P2, "rpm": RPM}


@pytest.mark.parametrize("write_file", CONTAINER_WRITERS)
def test_every_container_gives_the_same_channels(read_signal, tmp_path, write_file):
    path = write_file(tmp_path, CHANNELS, 1000.0)
    columns = read_signal(path)
    assert np.array(list(columns.values())) == pytest.approx(np.array([TIME, P1, P2, RPM]))
    assert all(
        name.endswith(label) for name, label in zip(columns, ["Time", *CHANNELS], strict=True)
    )
    assert list(read_signal(path, channels="p2").values())[1] == pytest.approx(P2)


def test_cell_arrays_use_a_time_in_their_group(read_signal, tmp_path):
    cell = np.empty((2, 2), object)
    cell[:] = [[P1, RPM], [P2, "a note"]]
    columns = read_signal(write_mat(tmp_path, {"t": TIME, "p": cell}))
    np.testing.assert_equal(columns, {"Time": TIME, "p(1)": P1, "p(2)": P2, "p(3)": RPM})
    names = np.array(["hub", "tip", "rpm", "note"], object)
    assert list(read_signal(write_mat(tmp_path, {"p": cell, "names": names}))) == [
        "hub",
        "tip",
        "rpm",
    ]


@pytest.mark.parametrize(
    "others",
    [
        {"fs": 1000, "throttle": {"rate": 0.5}},
        {"fs": 1000, "rate": 0.5},
        {"Fs_kHz": 1, "valve": {"fs": 50, "position": P2[:10]}},
        {"fs_p": 1000, "fs": 2000, "tacho": np.tile(P2, 2)},
        {"t": TIME, "slow": {"t": 10 * TIME, "temperature": P2}},
        {"info": {"SampleRate": 1000}},
    ],
)
def test_rate_of_another_channel_is_ignored(read_signal, tmp_path, others):
    np.testing.assert_equal(
        read_signal(write_mat(tmp_path, {"p": P1, **others})), {"Time": TIME, "p": P1}
    )


@pytest.mark.parametrize(
    "others", [{"throttle": {"rate": 5}}, {"fs": 2e3, "tacho": np.tile(P2, 2)}]
)
def test_ambiguous_rate_is_ignored(read_signal, tmp_path, others):
    assert list(read_signal(write_mat(tmp_path, {"p": P1, **others}))) == ["p"]


def test_each_time_column_serves_the_columns_after_it(read_signal):
    slow = [f"{t},{n}" for t, n in zip(10 * TIME[:21], RPM, strict=False)] + [","] * 179
    text = "Time,rpm,Time,p\n" + "".join(
        f"{a},{t},{p}\n" for a, t, p in zip(slow, TIME, P1, strict=True)
    )
    np.testing.assert_equal(read_signal(text), {"Time": TIME, "p": P1})
    assert read_signal(text, channels="rpm")["Time"] == pytest.approx(10 * TIME[:21])


def test_times_within_one_step_are_one_axis(read_signal):
    text = "".join(f"{t},{p},{t + 1e-4},{q}\n" for t, p, q in zip(TIME, P1, P2, strict=True))
    np.testing.assert_equal(read_signal("t1,p1,t2,p2\n" + text), {"Time": TIME, "p1": P1, "p2": P2})


def test_pressures_are_selected_beside_a_faster_tach(read_signal, tmp_path):
    pulses = (np.arange(4000) % 400 == 207).astype(float)
    path = write_tdms(tmp_path, ("g", "tacho", pulses, 20e3, 0), ("g", "p1", P1, 1e3, 0))
    columns = read_signal(path)
    np.testing.assert_equal(columns, {"Time": TIME, "p1": P1})
    assert columns.diagnostics[ReaderCode.OTHER_TIME_AXES]["names"] == ["tacho"]
    assert read_signal(path, channels="1")["Time"][-1] == pytest.approx(3999 / 20e3)
    averaged = read_signal(path, extra_channels="tacho")["tacho"]
    assert np.flatnonzero(averaged).tolist() == list(range(10, 200, 20))
    with pytest.raises(InputError, match="not sampled together"):
        read_signal(path, channels="p1,tacho")


def test_slower_extra_channel_is_interpolated(read_signal, tmp_path):
    path = write_tdms(tmp_path, ("g", "p1", P1, 1e3, 1), ("g", "N1", 100.0 * np.arange(20), 10, 0))
    assert read_signal(path, channels="p1", extra_channels="N1")["N1"] == pytest.approx(
        1000 + 1e3 * TIME
    )
    path = write_tdms(tmp_path, ("g", "p1", P1, 1e3, 5), ("g", "N1", np.ones(20), 10, 0))
    with pytest.raises(InputError, match="covers only"):
        read_signal(path, channels="p1", extra_channels="N1")


@pytest.mark.parametrize("names", [("early", "late"), ("late", "early")])
def test_channels_that_start_at_different_times_are_aligned(read_signal, tmp_path, names):
    time = np.arange(1050) / 1e3
    wave = np.sin(400 * time)
    early, late = ("g", "early", wave[:1000], 1e3, 0), ("g", "late", wave[50:], 1e3, 0.05)
    path = write_tdms(tmp_path, early, late, ("g", "N1", time[::10], 100, 0))
    for selected, extra in ((names, ["N1"]), (names[:1], [names[1], "N1"])):
        columns = read_signal(path, channels=selected, extra_channels=extra)
        assert columns["early"].tolist() == columns["late"].tolist() == wave[50:1000].tolist()
        assert columns["N1"] == pytest.approx(time[50:1000])
        assert columns.diagnostics[ReaderCode.STARTS_ALIGNED]["count"] == 950
    assert read_signal(path, channels=names, sample_rate=1e3)["late"].tolist() == wave[50:].tolist()


def test_start_times_within_jitter_are_not_aligned(read_signal, tmp_path):
    path = write_tdms(tmp_path, ("g", "p1", P1, 1e3, 0), ("g", "p2", P2, 1e3, 0.015))
    columns = read_signal(path)
    np.testing.assert_equal(columns, {"Time": TIME, "p1": P1, "p2": P2})
    assert list(columns.diagnostics) == [ReaderCode.STARTS_JITTER]


@pytest.mark.parametrize("pause", [0, 0.05])
def test_consecutive_runs_are_joined(read_signal, tmp_path, pause):
    path = write_tdms(
        tmp_path, ("b", "p1", P1[120:], 1e3, 0.12 + pause), ("a", "p1", P1[:120], 1e3, 0)
    )
    for selected in ("", "p1"):
        columns = read_signal(path, channels=selected)
        assert columns["Time"] == pytest.approx(TIME + pause * (np.arange(200) >= 120))
        assert (columns["p1"] == P1).all()
    assert (read_signal(path, channels="b/p1")["b/p1"] == P1[120:]).all()


@pytest.mark.parametrize("second", [("p1", 1e3, None), ("p1", 1e3, 3600), ("p2", 2e3, 0)])
def test_ambiguous_time_axes_are_listed_and_rejected(read_signal, cli, tmp_path, second):
    name, rate, start = second
    path = write_tdms(tmp_path, ("a", "p1", P1, 1e3, start and 0), ("b", name, P2, rate, start))
    with pytest.raises(InputError, match="not clear which.*--pressure"):
        read_signal(path)
    listed = json.loads(cli("inspect", path, "--json"))["all_channels"]
    assert [(item["position"], item["sample_rate"]) for item in listed] == [(1, 1e3), (2, rate)]
    assert list(read_signal(path, channels="2").values())[1].tolist() == P2.tolist()


def test_runs_in_a_struct_array_are_separate(read_signal, tmp_path):
    path = write_mat(tmp_path, {"run": make_struct_array(p=[P1, P2]), "fs": 1000})
    for selected in ("", "p"):
        with pytest.raises(InputError, match=r"run\(1\).p .*; run\(2\).p"):
            read_signal(path, channels=selected)
    assert len(read_signal(path, channels="1,2")) == 3


def test_matlab_table_error_names_the_export_command(read_signal, tmp_path):
    def pack_element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    names = b"".join(pack_element(1, name) for name in (b"T", b"MCOS", b"table"))
    table = pack_element(
        14, pack_element(6, struct.pack("<II", 17, 0)) + names + pack_element(14, b"")
    )
    older = write_mat(tmp_path, {"rpm": RPM}).read_bytes() + table
    for content in (older, write_matlab_73(tmp_path, {"rpm": RPM}, 1e3, table=True).read_bytes()):
        with pytest.raises(InputError, match=r"writetable\(T, "):
            read_signal(content, ".mat")


def test_sheet_converts_timestamps_and_empty_cells(read_signal, tmp_path):
    rows = ["10:00:00.0", 1.5], ["10:00:00.5"], ["10:00:01.0", 2, "ok"]
    np.testing.assert_equal(
        read_signal(write_sheet(tmp_path, ["Time", "p", "Note"], *rows)),
        {"Time": [36000, 36000.5, 36001], "p": [1.5, np.nan, 2]},
    )


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (datetime.datetime(2024, 3, 1, 23, 59, 59, 500_000), [86_399.5, 86_400, 86_400.5]),
        (datetime.timedelta(hours=30), [108_000, 108_000.5, 108_001]),
    ],
)
def test_sheet_converts_typed_time_cells(read_signal, tmp_path, start, expected):
    rows = ([start + datetime.timedelta(seconds=i / 2), "ok", 1 / 4**i] for i in range(3))
    columns = read_signal(write_sheet(tmp_path, ["Time", "Note", "p"], *rows))
    np.testing.assert_equal(columns, {"Time": expected, "p": [1, 0.25, 0.0625]})


def test_invalid_cell_in_a_sheet_names_its_row(read_signal, tmp_path):
    rows = [[t, p] for t, p in zip(TIME.tolist(), P1.tolist(), strict=True)]
    rows[150][1] = datetime.datetime(2024, 3, 1, 10)
    with pytest.raises(InputError, match="line 152: '2024-03-01 10:00:00'"):
        read_signal(write_sheet(tmp_path, ["Time", "p"], *rows))


def test_invalid_last_row_of_a_sheet_is_not_a_footer(read_signal, tmp_path):
    with pytest.raises(InputError, match="line 4: 'error'"):
        read_signal(write_sheet(tmp_path, ["t", "p"], [0.5, "1,5"], [1.5, "2,5"], [2.5, "error"]))


def test_sheet_total_row_is_excluded(read_signal, tmp_path):
    pressure = (1000 + P1).tolist()
    rows = [[f"s{i}", value] for i, value in enumerate(pressure)]
    columns = read_signal(write_sheet(tmp_path, ["Label", "p"], *rows, ["Total", sum(pressure)]))
    assert columns["p"] == pytest.approx(pressure)
    assert columns.diagnostics[ReaderCode.SUMMARY_ROWS]["count"] == 1
    columns = read_signal(
        write_sheet(tmp_path, ["p"], *([value] for value in pressure), [sum(pressure)])
    )
    assert columns["p"] == pytest.approx(pressure)


@pytest.mark.parametrize("text", ["1.206,25", "1 206,25", "1206,25", "1,206.25"])
def test_text_cells_do_not_change_numeric_cells(read_signal, tmp_path, text):
    columns = read_signal(write_sheet(tmp_path, ["p", "q"], [1.125, text], [2.375, text]))
    np.testing.assert_equal(columns, {"p": [1.125, 2.375], "q": [1206.25, 1206.25]})


def test_ambiguous_comma_in_a_sheet_needs_the_decimal_setting(read_signal, tmp_path):
    path = write_sheet(tmp_path, ["p", "q"], [0.5, "1,234"], [1.125, "5,678"])
    with pytest.raises(InputError, match="comma in '1,234'.*--decimal"):
        read_signal(path)
    np.testing.assert_equal(
        read_signal(path, decimal="comma"), {"p": [0.5, 1.125], "q": [1.234, 5.678]}
    )


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--pressure", "2"], ["--pressure=p1", "--rpm=speed"]])
def test_stall_is_detected_in_the_selected_channel(cli, tmp_path, options):
    pressure = demo_fan(n_sensors=1).pressure[:, 0]
    tacho, speed = np.arange(2 * len(pressure)) % 400 < 9, np.full(len(pressure) // 1000, 3000.0)
    channels = [("tacho", tacho * 5.0, 2e4), ("p1", pressure, 1e4), ("speed", speed, 10)]
    path = write_tdms(tmp_path, *(("g", *channel, 0) for channel in channels))
    cli("stall", path, "--rpm=3000", *options, "--no-report", "--out", tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["verdict"], summary["sample_rate"]) == ("stall", pytest.approx(1e4))
