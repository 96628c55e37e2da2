"""LabVIEW measurement files. The records are synthetic."""

import numpy as np
import pytest
from text_layouts import SPECIAL_BLOCK, TWO_SEGMENTS, format_lvm

from turboregimes.algorithms import InputError
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.formats import text_table


@pytest.mark.parametrize("x_columns", ["No", "One"])
@pytest.mark.parametrize(
    ("timestamps", "x0", "starts"),
    [
        ([0, 0.1, 0.2, 0.3], [0, 0, 0, 0], [0, 0.1, 0.2, 0.3]),
        ([0.004, 0.115, 0.2, 0.312], [0, 0, 0, 0], [0, 0.1, 0.2, 0.3]),  # jitter
        ([0, 0.17, 0.2, 0.3], [0, 0, 0, 0], [0, 0.1, 0.2, 0.3]),  # one late timestamp
        ([0, 0, 1, 1], [0, 0.1, 0.2, 0.3], [0, 0.1, 0.2, 0.3]),  # whole seconds
        ([0, 0.1, 2.2, 2.3], [0, 0, 0, 0], [0, 0.1, 2.2, 2.3]),
        ([0, 0.1, 2.2, 2.3], [0, 0.1, 0.2, 0.3], [0, 0.1, 2.2, 2.3]),
        ([0, 0.1, 2.2, 2.3], [0, 0.1, 2.2, 2.3], [0, 0.1, 2.2, 2.3]),  # stated twice
        ([0, 0, 0, 0], [5, 5.1, 5.203, 5.303], [5, 5.1, 5.203, 5.303]),
        ([0, 0.11, 0.22, 0.33], [0, 0, 0, 0], [0, 0.11, 0.22, 0.33]),  # short pauses
    ],
)
def test_gaps_are_kept_and_jitter_is_removed(read_signal, x_columns, timestamps, x0, starts):
    columns = read_signal(
        format_lvm(*zip(timestamps, x0, [100] * 4, strict=True), x_columns=x_columns)
    )
    assert columns["Time"] == pytest.approx(np.add.outer(starts, np.arange(100) / 1e3).ravel())
    assert columns["p"].tolist() == list(range(400))
    assert (ReaderCode.SEGMENT_GAPS in columns.diagnostics) == (starts[-1] != 0.3)


def test_x0_refines_a_rounded_step(read_signal):
    time = read_signal(format_lvm(*((i + 0.5, i, 3000) for i in range(30)), step="0.000333"))[
        "Time"
    ]
    assert time == pytest.approx(np.arange(90_000) / 3000)


def test_single_readings_use_their_timestamps(read_signal):
    time = read_signal(format_lvm((0, 0, 1), (0.25, 0, 1), (0.75, 0, 1), step="1.000000"))["Time"]
    assert time.tolist() == [0, 0.25, 0.75]


@pytest.mark.parametrize("chunk", [1, 1 << 18])
@pytest.mark.parametrize(
    "text",
    [
        TWO_SEGMENTS.replace("Channels", SPECIAL_BLOCK + "Channels"),
        TWO_SEGMENTS.replace("\t3.0\n", "\t3.0\n" + SPECIAL_BLOCK),
        TWO_SEGMENTS.replace("5.0\n\t\n", "5.0\n\t\nNotes\tvalve shut\nRig\t4\n"),
        TWO_SEGMENTS.replace("\t", ",").replace("Tab", "Comma"),
        TWO_SEGMENTS.replace("\t", ";").replace("Tab", ";"),
        TWO_SEGMENTS.replace(".", ","),
        TWO_SEGMENTS.replace("0.001000", "1.000000\nX_Unit_Label\tms"),
        TWO_SEGMENTS + "\t\nChannels\t1\nSamp",
    ],
    ids=["special", "among rows", "notes", "comma", "semicolon", "old", "ms", "cut header"],
)
def test_variants_give_the_same_samples(read_signal, monkeypatch, text, chunk):
    monkeypatch.setattr(text_table, "_CHUNK_CHARACTERS", chunk)
    columns = read_signal(text)
    assert columns["Time"] == pytest.approx(np.arange(12) / 1e3)
    assert columns["p"].tolist() == list(range(12))


@pytest.mark.parametrize(
    "body",
    [
        "X_Columns\tOne\nDelta_X\t2\t.5\t.5\nX_Value\tslow\tp\tq\n0\t9\t2\t3\n.5\t\t1\t\n",
        "X_Columns\tNo\nDelta_X\t2\t.5\t.5\nX_Value\tslow\tp\tq\n\t9\t2\t3\n\t\t1\t\n",
        "X_Columns\tMulti\nX_Value\tslow\tX_Value\tp\tX_Value\tq\n"
        "7\t9\t0\t2\t0\t3\n\t\t.5\t1\t\t\n",
    ],
)
def test_slower_channel_has_a_separate_time_axis(read_signal, body):
    columns = read_signal("LabVIEW Measurement\n" + body)
    np.testing.assert_equal(columns, {"Time": [0, 0.5], "p": [2, 1], "q": [3, np.nan]})
    assert columns.diagnostics[ReaderCode.OTHER_TIME_AXES]["names"] == ["slow"]
    assert read_signal("LabVIEW Measurement\n" + body, channels="slow")["slow"].tolist() == [9]


def test_x_that_restarts_without_a_header_is_unwrapped(read_signal):
    more = "".join(f"{i % 5 / 1e3:.6f}\t{5 + i}.0\n" for i in range(10))
    columns = read_signal(format_lvm((0, 0, 5), x_columns="One") + more)
    assert columns["Time"] == pytest.approx(np.arange(15) / 1e3)
    assert columns.diagnostics[ReaderCode.X_RESTARTED]["count"] == 2


def test_truncation_and_missing_headers_are_reported(read_signal):
    columns = read_signal(format_lvm((0, 0, 9)) + "\t9.0\n\t1")
    assert len(columns["p"]) == 10
    assert list(columns.diagnostics) == [
        ReaderCode.LAST_LINE_TRUNCATED,
        ReaderCode.SEGMENTS_UNTIMED,
    ]


def test_inconsistent_segments_are_rejected(read_signal):
    with pytest.raises(InputError, match="channels change"):
        read_signal(TWO_SEGMENTS.replace("\tp\t", "\tq\t", 1))
    with pytest.raises(InputError, match="line 16: 'x' is not a number"):
        read_signal(TWO_SEGMENTS.replace("\t2.0", "\tx"))
