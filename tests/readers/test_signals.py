"""Delimited text. The records are synthetic."""

import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pipelines import read_port
from text_layouts import LAYOUTS, PRESSURE, TIME, format_rows, swap_decimal_marks

from turboregimes.algorithms import InputError
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.filters import SignalReader
from turboregimes.formats import file_access


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_gives_the_time_and_pressure(read_signal, layout):
    columns = read_signal(LAYOUTS[layout])
    assert columns["Time"] == pytest.approx(TIME, abs=1e-12)
    assert list(columns.values())[-1].tolist() == PRESSURE.tolist()
    assert (ReaderCode.LAST_LINE_TRUNCATED in columns.diagnostics) == layout.startswith("cut")


@pytest.mark.parametrize(
    ("header", "pattern", "last_line"),
    [
        ("t\tp", "{t:.4f}\t{p:.2f}", "0.0012\t"),
        ("t,p", "{t:.4f},{p:.2f} Pa", "0.0012,101"),
        ("label,t,p", "ok,{t:.4f},{p:.2f}", "ok,0.0012,101"),
        ('("p" "flow-time")\n7 0', "{p:.2f} {t:.4f}", "101325.00 0.00"),  # not a restart
    ],
)
def test_truncated_last_row_is_excluded(read_signal, header, pattern, last_line):
    columns = read_signal(f"{header}\n{format_rows(pattern)}{last_line}")
    assert columns["p"].tolist() == PRESSURE.tolist()
    assert ReaderCode.LAST_LINE_TRUNCATED in columns.diagnostics


def test_names_combine_several_header_lines(read_signal):
    text = "Time,Pressure,Pressure,Speed\ns,mmH2O,mmH2O,1/min\n,hub,tip,\n"
    columns = read_signal(text + format_rows("{t:.4f},1,{p:.2f},3000"))
    assert list(columns) == ["Time", "Pressure hub", "Pressure tip", "Speed"]
    assert list(read_signal(LAYOUTS["vectors"])) == [
        "Time",
        "avg(U)_X",
        "avg(U)_Y",
        "avg(U)_Z",
        "avg(p)",
    ]
    assert list(read_signal(LAYOUTS["tecplot"])) == ["Time", "p wall"]


def test_table_named_like_probes_is_read_as_a_table(read_signal):
    assert list(read_signal("t,p_in [Pa]\n" + format_rows(), stem="probes_rig")) == [
        "Time",
        "p_in [Pa]",
    ]


def test_meridiem_and_unit_prefixes_are_converted(read_signal):
    columns = read_signal("Time,p\n11:59:59 AM,980 mV\n12:00:00 PM,1.02 V\n1:00:00 PM,5 mV\n")
    np.testing.assert_equal(columns, {"Time": [43199, 43200, 46800], "p": [980, 1020, 5]})
    with pytest.raises(InputError, match="line 3: '2 psi' is not a number"):
        read_signal("t,p\n0,1 Pa\n1,2 psi\n2,3 Pa\n")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_text_that_is_not_utf8_needs_its_encoding(read_signal, encoding):
    text = "Time (µs);Pression côté (Pa)\n" + format_rows("{t:.0f};{p:.2f}", 1e6)
    with pytest.raises(InputError, match="record.csv.*--encoding"):
        read_signal(text.encode(encoding))
    columns = read_signal(text.encode(encoding), encoding=encoding)
    assert list(columns) == ["Time", "Pression côté (Pa)"]
    assert columns["Time"] == pytest.approx(TIME)
    with pytest.raises(InputError, match="klingon"):
        read_signal(text, encoding="klingon")


@pytest.mark.parametrize("prefix", [b"\xff", b"\xa0", "\N{REPLACEMENT CHARACTER}".encode()])
def test_undecodable_byte_before_s_is_not_the_prefix_micro(read_signal, prefix):
    content = b"Time (" + prefix + b"s),p\n" + format_rows().encode()
    with pytest.raises(InputError, match="--encoding|no unit of time"):
        read_signal(content)


def test_undecodable_byte_far_below_the_header_is_an_error(read_signal):
    content = b"t,note,p\n" + b"0.5,ok,1\n" * 50_000 + b"0.5,\xe9,1\n"
    with pytest.raises(InputError, match="record.csv.*--encoding"):
        read_signal(content)


def test_skip_rows_and_positions_read_an_unusual_layout(read_signal):
    text = "Rig 4\nGain,2.5,3.5\n" + format_rows("{i},7,{p:.2f}")
    with pytest.raises(InputError, match="--skip-rows"):
        read_signal(text)
    time, pressure = read_signal(text, skip_rows=2, channels="3", sample_rate=1e4).values()
    assert (time, pressure.tolist()) == (pytest.approx(TIME), PRESSURE.tolist())


def test_gzipped_text_is_read_unless_truncated(read_signal):
    packed = gzip.compress(LAYOUTS["decimal comma"].encode())
    assert read_signal(packed, ".csv.gz")["Druck"].tolist() == PRESSURE.tolist()
    with pytest.raises(InputError, match="record.csv.gz"):
        read_signal(packed[:-20], ".csv.gz")


@pytest.mark.parametrize("unit", ["min", "sec"])
def test_wall_clock_beside_iterations_is_not_time(read_signal, unit):
    elapsed = np.cumsum(np.random.default_rng(0).uniform(0.9, 1.1, 40))
    table = "".join(f"{i},{(-1) ** i},{{{i}:.6f}}\n" for i in range(40))
    assert "Time" not in read_signal(f"Iteration,p,Time({unit})\n" + table.format(*elapsed))
    adaptive = np.cumsum(1 + 0.2 * np.sin(np.arange(40) / 5))
    assert read_signal("Iteration,p,Time(s)\n" + table.format(*adaptive))["Time"] == pytest.approx(
        adaptive
    )


def test_fluent_restart_replaces_the_earlier_rows(read_signal):
    run = format_rows("{i} {p:.2f} {t:.4f}").splitlines(keepends=True)
    columns = read_signal('("Time Step" "p" "flow-time")\n' + "".join(run + run[:4]))
    excluded = columns.diagnostics[ReaderCode.RESTART_OVERLAP]
    assert (len(columns["p"]), excluded["count"], excluded["total"]) == (4, 12, 16)


def format_labelled_rows(pattern, count):
    return "".join(pattern.format(i=i, p=PRESSURE[i % 12]) + "\n" for i in range(count))


@pytest.mark.parametrize("count", [12, 1200])  # The layout is inferred from the first rows alone.
@pytest.mark.parametrize(
    ("header", "row", "footer"),
    [
        ("Label,p", "s{i},{p}", "Total,{sum}\n"),
        ("Label,p", "s{i},{p}", "\nMean,101325\nStd. dev.,35\nMax:,101375\n,\nEnd of data\n"),
        (",p", ",{p}", "Total,{sum}\n"),
        ("p,Note", "{p},", "101325,Average\n"),
        ("Label,p", "s{i},{p}", "合计,{sum:.0f}\n"),
        ("p", "{p}", "{sum}\n"),
        ("Time,p", "{i},{p}", ",{sum}\n"),
    ],
)
def test_totals_and_statistics_are_excluded(read_signal, count, header, row, footer):
    expected = np.resize(PRESSURE, count)
    columns = read_signal(
        f"{header}\n{format_labelled_rows(row, count)}{footer.format(sum=expected.sum())}"
    )
    assert columns["p"].tolist() == expected.tolist()
    assert {ReaderCode.SUMMARY_ROWS, ReaderCode.FOOTER} & columns.diagnostics.keys()


@pytest.mark.parametrize(
    "body",
    [
        format_labelled_rows("min,{p}", 9)
        + format_labelled_rows("max,{p}", 3),  # a throttle's position
        format_labelled_rows("a,{p}", 11) + "a,9e9\n",  # a spike
        "a,0\na,1\na,0\na,-1\n" * 2 + "a,0\n",  # whole periods, which sum to the last sample
        "a,1\na,2\na,3\n",
    ],
)
def test_samples_that_resemble_a_total_are_kept(read_signal, body):
    assert len(read_signal("State,p\n" + body)["p"]) == body.count("\n")


def test_missing_values_are_nan(read_signal):
    assert np.isnan(read_signal("t,p\n0,1.5\n1,\n2,#N/A\n3,NaN\n4,2.5\n")["p"]).tolist() == [
        0,
        1,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("header", ["", "Iteration,p\n", "Time Step,p\n"])
def test_counter_is_not_time(read_signal, header):
    assert "Time" not in read_signal(header + format_rows("{i},{p:.2f}"))
    assert read_signal(header + format_rows("{i},{p:.2f}"), sample_rate=1e4)[
        "Time"
    ] == pytest.approx(TIME)


def test_decimal_setting_resolves_an_ambiguous_comma(read_signal):
    assert read_signal("1,234\n5,678\n", decimal="comma")["Column1"].tolist() == [1.234, 5.678]
    assert read_signal("p\n1,234\n5,678\n")["p"].tolist() == [1.234, 5.678]
    assert read_signal("a;b\n1;1,234\n2;5,678\n", decimal="point")["b"].tolist() == [1234, 5678]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("t,p\n", "no rows"),
        ("0,25\n1,75\n", "line 1: the comma in '0,25'"),
        ("a;b\n1;1,234\n2;5,678\n", "comma in '1,234'"),
        ("t,p\n" + format_rows() + "0.5,oops\n" + format_rows(), "line 14: 'oops' is not a number"),
        ("t,p\n" + format_rows() + "paused\n" + format_rows(), "line 14: it has 1 values"),
        ("t,p\n" + format_rows() + "1,2,3\n", "line 14: it has 3 values"),
        ("t,p\n#DIV/0!,3.5\n" + format_rows(), "line 2: this row holds text"),
        ("t,p\n0.1,oops\n" + format_rows(), "line 2: this row holds text"),
        ("t,p\n" + format_rows().replace(".", ","), "2 names, but the rows have 4"),
        ("Time (rev),p\n" + format_rows(), "no unit of time"),
        (b"PK\x03\x04\x00\x00\x01\x02junk", "no text table"),
    ],
)
def test_invalid_text_error_names_file_line_and_cause(read_signal, content, message):
    with pytest.raises(InputError, match=f"record.csv.*{message}"):
        read_signal(content)


def test_fluent_time_is_flow_time_and_not_delta_time(read_signal):
    text = (
        '"r"\n("Time Step" "delta-time" "p" "flow-time")\n1 0.1 5 0.1\n2 0.2 4 0.3\n3 0.4 6 0.7\n'
    )
    assert read_signal(text)["Time"].tolist() == [0.1, 0.3, 0.7]


def test_files_over_the_limits_are_rejected(read_signal, monkeypatch):
    with pytest.raises(InputError, match="no text table"):
        read_signal("1" * file_access.MAX_LINE_LENGTH)
    with pytest.raises(InputError, match="header over the limit"):
        read_signal("#\n" * file_access.MAX_HEADER_LINES + format_rows())
    with pytest.raises(InputError, match="more columns"):
        read_signal("LabVIEW Measurement\nX_Value" + "\tp" * 10_001 + "\n1\tnever parsed\n")
    monkeypatch.setattr(file_access, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_signal(format_rows())


@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(2, 700), st.integers(1, 40)),
    delimiter=st.sampled_from([",", ";", "\t", " ", ", "]),
    comma=st.booleans(),
)
def test_random_tables_round_trip_exactly(tmp_path_factory, seed, shape, delimiter, comma):
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("text") / "record.txt"
    values, text = random.normal(size=shape) * 10.0 ** random.integers(-9, 9, shape), io.StringIO()
    np.savetxt(
        text,
        values,
        "%.17g",
        delimiter,
        header=delimiter.join(f"p{i}" for i in range(shape[1])),
        comments="",
    )
    path.write_text(
        swap_decimal_marks(text.getvalue()) if comma and "," not in delimiter else text.getvalue()
    )
    assert (
        np.column_stack(list(read_port(SignalReader(file_name=str(path)), 0).values())) == values
    ).all()
