"""Probe files of OpenFOAM, Nek5000 and Code_Saturne. The values are synthetic."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pipelines import make_clusters_filter, make_regimes_filter, read_port
from solver_writers import NEK_HISTORY, PROBE_POSITIONS, format_nek_rows, write_openfoam_probes

from turboregimes.algorithms import InputError
from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.filters import ProbeReader, SignalReader, mesh_readers, open_series
from turboregimes.formats import text_table
from turboregimes.formats.vtk_data import read_arrays


def create_reader(path, **settings):
    return ProbeReader(file_name=str(path), **settings)


@given(
    seed=st.integers(0, 99),
    time_count=st.integers(1, 30),
    style=st.sampled_from(["modern", "two lines", "xyz"]),
)
def test_openfoam_header_styles_round_trip(tmp_path_factory, seed, time_count, style):
    directory, velocity = (
        tmp_path_factory.mktemp("probes"),
        np.random.default_rng(seed).normal(size=(time_count, 3, 3)),
    )
    write_openfoam_probes(directory / "0" / "U", np.arange(time_count) / 8, velocity, style=style)
    write_openfoam_probes(
        directory / "0" / "p", np.arange(time_count) / 8, velocity[..., 0] ** 9, style=style
    )
    reader = create_reader(directory)
    assert (read_port(reader, 2)["U_Y"].reshape(3, time_count) == velocity[..., 1].T).all()
    assert (read_port(reader, 1)["p_2"] == velocity[:, 2, 0] ** 9).all()
    reader.UpdateTimeStep((time_count - 1) / 8)
    assert (read_arrays(reader.GetOutputDataObject(0).GetPointData())["U"] == velocity[-1]).all()
    assert reader.GetOutputDataObject(0).GetPoint(2) == (1, -0.25, 0)


def test_restarts_merge_in_numeric_order_and_the_later_wins(tmp_path):
    for start, stop in ((2, 11), (9, 12), (10, 14)):
        times = np.arange(start + 1, stop + 1)
        file = write_openfoam_probes(
            tmp_path / str(start) / "p", times, np.full((len(times), 3), start)
        )
    write_openfoam_probes(tmp_path / "20" / "p", [], [])
    (tmp_path / "2" / "notes.txt").write_text("about these runs")
    expected = [2] * 7 + [9] + [10] * 4
    assert read_port(create_reader(tmp_path), 1)["p_0"].tolist() == expected
    assert read_port(create_reader(file, whole_folder=True), 1)["p_0"].tolist() == expected
    assert (
        read_port(create_reader(file), 1)["Time"].tolist()
        == read_port(create_reader(file.parent), 1)["Time"].tolist()
    )


def test_restart_overlap_is_counted_within_and_between_files(tmp_path):
    write_openfoam_probes(tmp_path / "0" / "p", range(10), np.ones((10, 3)))
    write_openfoam_probes(tmp_path / "6" / "p", [6.5, 7.5, 8.5, 9.5, 9.5, 10.5], np.ones((6, 3)))
    diagnostics = create_reader(tmp_path).run().diagnostics
    assert [item.code for item in diagnostics] == [ReaderCode.RESTART_OVERLAP] * 2
    assert [(item.values["count"], item.values["total"]) for item in diagnostics] == [
        (1, 6),
        (3, 15),
    ]


@pytest.mark.parametrize(("start", "step"), [(120, 2.5e-4), (120, 9e-4), (99.98, 3e-4)])
def test_rounded_times_keep_every_row(tmp_path, start, step):
    times, values = start + step * np.arange(200), np.arange(600).reshape(200, 3)
    write_openfoam_probes(tmp_path / "0" / "p", [f"{time:g}" for time in times], values)
    write_openfoam_probes(tmp_path / "0" / "T", [f"{time:g}" for time in times[:-1]], values[:-1])
    table = read_port(create_reader(tmp_path), 1)
    assert (table["p_0"] == table["T_0"]).all()
    assert (table["p_0"] == values[:199, 0]).all()
    assert table["Time"] == pytest.approx(times[:199], abs=step / 4)


@pytest.mark.parametrize("removed_bytes", [2, 6, 12])
def test_truncated_file_loses_only_its_last_row(tmp_path, removed_bytes):
    values = np.full((20, 3), 1.2345e-05)
    write_openfoam_probes(tmp_path / "0" / "T", range(20), values)
    file = write_openfoam_probes(tmp_path / "0" / "p", range(20), values)
    file.write_bytes(file.read_bytes()[:-removed_bytes])
    reader = create_reader(tmp_path)
    assert (read_port(reader, 2)["p"] == values[:19].T).all()
    truncated_line, common_end = reader.diagnostics
    assert truncated_line.subject.key == str(file)
    assert (common_end.code, common_end.values["end"]) == (ReaderCode.TIMES_AFTER_COMMON_END, 18)


def test_probes_feed_both_filters_and_are_parsed_once(
    tmp_path, combustor, values, pressure, monkeypatch
):
    probe_values = values[:, ::20].astype(float)
    probe_values[:, 4] = -1e300
    for index, name in enumerate(combustor.names):
        write_openfoam_probes(
            tmp_path / "mixing" / name,
            combustor.times,
            probe_values[..., index],
            combustor.points[::20],
        )
    parsed, parse = [], mesh_readers.read_probes
    monkeypatch.setattr(
        mesh_readers,
        "read_probes",
        lambda path, **options: parsed.append(path) or parse(path, **options),
    )
    reader = create_reader(tmp_path / "mixing")
    clusters = make_clusters_filter(reader, n_clusters=4)
    stepped = clusters.result
    clusters.SetInputConnection(reader.GetOutputPort(2))
    assert (clusters.result.labels == stepped.labels).all()
    assert (stepped.n_live, read_port(reader, 0)["vtkValidPointMask"][4], len(parsed)) == (29, 0, 1)

    signal = np.column_stack([pressure[180_000:200_000]] * 3)
    reader = create_reader(write_openfoam_probes(tmp_path / "p", np.arange(20_000) / 1e4, signal))
    regimes = make_regimes_filter(reader)
    regimes.SetInputConnection(reader.GetOutputPort(1))
    assert regimes.result.stall_onset == pytest.approx(1, abs=0.1)


def test_nek5000_excludes_the_incomplete_last_time(tmp_path):
    (tmp_path / "run.his").write_text(NEK_HISTORY + " 3.0E-01 3 0 0\n")
    table = read_port(create_reader(tmp_path / "run.his"), 1)
    assert (table["Time"].tolist(), table["U_Y_1"].tolist()) == ([0, 0.1, 0.2], [1, 1, 1])
    assert table["p_0"][0] == 7.5e-100


@pytest.mark.parametrize("point_count", [1, 3])
@pytest.mark.parametrize("column_count", [19, 20, 25, 39, 45])
def test_nek5000_joins_wrapped_rows(tmp_path, monkeypatch, point_count, column_count):
    monkeypatch.setattr(text_table, "_CHUNK_CHARACTERS", 500)
    values = np.random.default_rng(0).integers(-99, 99, (6, point_count, column_count))
    values[0] = 0
    text = f"{point_count}\n" + "0 0 1\n" * point_count + format_nek_rows(values)
    for removed_bytes, time_count in ((0, 6), (20, 5)):
        (tmp_path / "run.his").write_text(text[: len(text) - removed_bytes])
        table = read_port(create_reader(tmp_path / "run.his"), 1)
        assert table["Time"].tolist() == [time / 8 for time in range(time_count)]
        assert (
            table[f"S{column_count - 5}_{point_count - 1}"] == values[:time_count, -1, -1]
        ).all()


@pytest.mark.parametrize(
    ("points", "size", "column_count", "last"),
    [
        ("1!point\n\n1.5d0, 2 ! wake\n", "", 3, "p_0"),
        ("1\n1.5 2 0\n", "", 3, "p_0"),
        ("1\n1.5 2 0\n", "", 4, "p_0"),
        ("1\n1.5 2 0\n", "c     parameter (ldim=3)\n      parameter (ldim=2)\n", 4, "T_0"),
    ],
)
def test_nek5000_infers_fields_from_the_dimension(tmp_path, points, size, column_count, last):
    (tmp_path / "run.his").write_text(points + format_nek_rows(np.ones((2, 1, column_count))))
    (tmp_path / "SIZE").write_text(size or "c\n")
    reader = create_reader(tmp_path / "run.his")
    assert list(read_port(reader, 1))[-1] == last
    assert reader.GetOutputDataObject(0).GetPoint(0) == (1.5, 2, 0)
    expected_codes = [ReaderCode.COLUMN_NAMES_ASSUMED] if points.endswith("0\n") else []
    assert [item.code for item in reader.diagnostics] == expected_codes


def test_nek5000_reads_points_from_hpts_in(tmp_path):
    (tmp_path / "hpts.in").write_text("2\n0 1\n0 2\n")
    (tmp_path / "hpts.out").write_text(
        "# time vx\n" + format_nek_rows(np.arange(12).reshape(2, 2, 3))
    )
    assert read_port(create_reader(tmp_path), 2)["p"].tolist() == [[2, 8], [5, 11]]


def test_openfoam_skips_probes_without_a_column(tmp_path):
    (tmp_path / "p").write_text(
        "# Probe 0 (9 9 9)  # Not Found\n"
        "# Probe 1 (1 2 3) at patch hub with a distance of 1 m to the original point (1 2 4)\n"
        "# Time 1\n0.1 5\n0.2 6\n"
    )
    reader = create_reader(tmp_path / "p")
    assert read_port(reader, 1)["p_0"].tolist() == [5, 6]
    assert reader.GetOutputDataObject(0).GetPoint(0) == (1, 2, 3)


def test_limits_are_checked_before_rows_are_parsed(tmp_path, monkeypatch):
    wide = write_openfoam_probes(tmp_path / "wide", [0], np.ones((1, 3400, 3)), np.ones((3400, 3)))
    for name in "UV":
        write_openfoam_probes(tmp_path / "0" / name, range(10), np.ones((10, 3, 3)))
    with monkeypatch.context() as patch:
        patch.delattr(text_table.TextTable, "read_columns")
        with pytest.raises(InputError, match="10,000"):
            SignalReader(file_name=str(wide)).run()
        patch.setattr("turboregimes.formats.probes.MAX_VALUE_COUNT", 179)
        with pytest.raises(InputError, match="limit of 179 values"):
            create_reader(tmp_path).run()
    monkeypatch.setattr("turboregimes.formats.probes.MAX_VALUE_COUNT", 180)
    create_reader(tmp_path).run()
    write_openfoam_probes(tmp_path / "1" / "U", [10], np.ones((1, 3, 3)), PROBE_POSITIONS + 1)
    monkeypatch.setattr("turboregimes.formats.probes.MAX_VALUE_COUNT", 300)
    with pytest.raises(InputError, match="limit of 300 values"):
        create_reader(tmp_path).run()


@pytest.mark.parametrize(
    ("suffix", "text", "coordinates"),
    [
        (".csv", "t, 1, 2\n0.1, 5, 6\n0.2, 7, 8\n", "x, y\n0, 0\n1, 2\n"),
        (
            ".dat",
            "# Time varying values for: T\n#\n0.1 5 6\n0.2 7 8\n",
            "# Names:\n# 1 hub\n# 2 tip\n#\n# Coordinates:\n# 1 0 0 0\n# 2 1 2 0\n#\n",
        ),
    ],
)
@pytest.mark.parametrize("step", ["", "_0001"])
def test_code_saturne_finds_the_coordinates_of_a_named_set(
    tmp_path, suffix, text, coordinates, step
):
    (tmp_path / f"tip_gap_T_mean{suffix}").write_text(text)
    (tmp_path / f"tip_gap_coords{step}{suffix}").write_text(coordinates)
    reader = create_reader(tmp_path)
    assert read_port(reader, 2)["T_mean"].tolist() == [[5, 7], [6, 8]]
    assert reader.GetOutputDataObject(0).GetPoint(1) == (1, 2, 0)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("probes_T.csv", "t,1 [0; 0; 0],2 [1.0e+00; 2.0e+00; 3.0e+00]\n0.1, 5, 6\n0.2, 7, 8\n"),
        ("probes_T.csv", "t, 1, 2\n0.1, 5, 6\n0.2, 7, 8\n"),
        (
            "probes_T.dat",
            "# Time varying values for: T\n# 1 [0, 0, 0]\n# 2 [1, 2, 3]\n#\n0.1 5 6\n0.2 7 8\n",
        ),
    ],
)
def test_code_saturne_reads_coordinates_from_header_or_file(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / "probes_coords.csv").write_text("x, y, z\n0, 0, 0\n1, 2, 3\n")
    reader = create_reader(tmp_path)
    assert read_port(reader, 2)["T"].tolist() == [[5, 7], [6, 8]]
    assert reader.GetOutputDataObject(0).GetPoint(1) == (1, 2, 3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.his", "2\n0 1\n0 2\n", "2 points but has no rows"),
        (
            "a.his",
            NEK_HISTORY.replace(" 1.0E-01 1 0 7.5-100\n", ""),
            "line 6: a time has not one row",
        ),
        ("p", "# Probe 0 (0 0 0)\n# Time\n1 2\n2 3 4\n3 4\n", "line 4: it has 3 values"),
        ("p", "# Probe 0 (0 x 0)\n1 2\n", "coordinates"),
        ("p", "t,p\n1,2\n", "is no OpenFOAM"),
    ],
)
def test_invalid_file_error_names_the_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        make_clusters_filter(create_reader(tmp_path / name)).run()


def test_probe_file_is_identified_and_decoded_strictly(tmp_path):
    (tmp_path / "p").write_text("# Probe 0 (0 0 0)  # entrée\n1 2\n2 3\n", encoding="cp1252")
    with pytest.raises(InputError, match="--encoding"):
        open_series(tmp_path)[0].run()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_every_reader_passes_the_encoding_to_the_probes(tmp_path, read_signal, encoding):
    path = tmp_path / "p"
    path.write_text("# Probe 0 (0 0 0)  # entrée\n1 2\n2 3\n", encoding=encoding)
    assert read_signal(path, encoding=encoding)["p_0"].tolist() == [2, 3]
    assert read_port(create_reader(path, encoding=encoding), 1)["p_0"].tolist() == [2, 3]
    assert read_port(*open_series(tmp_path, encoding=encoding))["p"].tolist() == [[2, 3]]


def test_inspect_prints_the_diagnostics_of_probes(cli, tmp_path):
    path = write_openfoam_probes(tmp_path / "p", [0, 1, 2, 2, 3], np.ones((5, 3)))
    expected = ReaderCode.RESTART_OVERLAP.create(path=path, count=1, total=5, noun="rows")
    assert json.loads(cli("inspect", path, "--json"))["notices"] == [str(expected)]
