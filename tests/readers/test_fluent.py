"""Fluent files under an older VTK, and under Windows' rules for links. Values are synthetic."""

import errno
import gc
import os
import shutil
import tempfile

import numpy as np
import pytest
from optional_hdf5 import open_hdf5
from series_reading import FIXED_NAMES, TIMES, VALUES, read_series, read_source
from solver_writers import WRITERS

from turboregimes.algorithms.summary.reader_diagnostics import ReaderCode
from turboregimes.filters import open_series
from turboregimes.formats import mesh_formats


@pytest.mark.parametrize("solver", ["fluent", "nek5000"])
def test_input_on_another_drive_is_read_from_temporary_copies(tmp_path, monkeypatch, solver):
    def reject_link(source, destination):
        raise OSError(errno.EXDEV, "The system cannot move the file to a different disk drive")

    input_directory, temporary_directory = tmp_path / "input", tmp_path / "temporary"
    input_directory.mkdir()
    temporary_directory.mkdir()
    WRITERS[solver](input_directory, TIMES, VALUES)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setattr(os, "symlink", reject_link)
    monkeypatch.setattr(os, "link", reject_link)
    series = read_series(input_directory / {"fluent": "*.dat.h5", "nek5000": "*.f0*"}[solver])
    assert series.stack_arrays(FIXED_NAMES[solver]) == pytest.approx(VALUES, abs=1e-6)
    gc.collect()
    assert not list(temporary_directory.iterdir())


def test_more_than_nine_species_are_read(tmp_path):
    expected = np.random.default_rng(0).dirichlet(np.ones(12), (len(TIMES), 16))
    series = read_series(WRITERS["fluent"](tmp_path, TIMES, expected))
    assert series.stack_arrays([f"SV_Y_{index}" for index in range(12)]) == pytest.approx(expected)


@pytest.mark.parametrize("zone_count", [1, 2])
def test_species_stored_in_several_sections_are_read(tmp_path, zone_count):
    WRITERS["fluent"](tmp_path, TIMES, VALUES)
    if zone_count == 2:
        with open_hdf5(tmp_path / "run-1.cas.h5", "r+") as file:
            zones = file["meshes/1/cells/zoneTopology"]
            columns = {name: np.repeat(dataset, 2) for name, dataset in zones.items()}
            columns["id"][:], columns["minId"][:], columns["maxId"][:] = (7, 2), (1, 7), (6, 16)
            columns["name"] = np.array([b"first;second"])
            zones.clear()
            zones.update(columns)
            zones.attrs["nZones"] = np.uint64([2])
    for path, snapshot in zip(sorted(tmp_path.glob("*.dat.h5")), VALUES, strict=True):
        with open_hdf5(path, "r+") as file:
            species = file["results/1/phase-1/cells/SV_Y"]
            species.clear()
            species.attrs["nSections"] = np.uint64([2])
            for name, start, stop in (("1", 0, 6), ("2", 6, 16)):
                species[name] = snapshot[start:stop]
                species[name].attrs.update(minId=np.uint64([start + 1]), maxId=np.uint64([stop]))
    source, _ = open_series(tmp_path)
    assert read_source(source).stack_arrays(FIXED_NAMES["fluent"]) == pytest.approx(VALUES)
    assert source.GetOutputDataObject(0).GetNumberOfBlocks() == zone_count


def test_species_are_omitted_under_a_defective_reader(tmp_path, monkeypatch):
    monkeypatch.setattr(mesh_formats, "_IS_FLUENT_DEFECTIVE", True)
    series = read_series(WRITERS["fluent"](tmp_path, TIMES, VALUES))
    assert list(series.steps.values()) == [{}] * len(TIMES)
    assert ReaderCode.FLUENT_SPECIES_EXCLUDED in series.diagnostics


@pytest.mark.every_paraview
def test_paraview_rejects_tracers_derived_from_misread_species(paraview):
    if not (5, 13) <= paraview.version < (6, 2):
        pytest.skip("this ParaView has no Fluent CFF reader, or a correct one")
    directory = WRITERS["fluent"](paraview.directory, TIMES, VALUES)
    for path, step_values in zip(sorted(directory.glob("*.dat.h5")), VALUES, strict=True):
        shutil.copy(directory / "run-1.cas.h5", str(path).replace(".dat.", ".cas."))
        with open_hdf5(path, "r+") as file:
            cells = file["results/1/phase-1/cells"]
            del cells["fields"]
            cells["fields"] = np.array([b"SV_Y;SV_FMEAN;SV_T;"], "S32")
            for name, column in zip(["SV_FMEAN", "SV_T"], step_values.T, strict=False):
                cells[f"{name}/1"] = column
                cells[f"{name}/1"].attrs.update(cells["SV_Y/1"].attrs)
                cells[name].attrs.update(cells["SV_Y"].attrs)
    script = paraview.write_script(
        "script.py",
        """
        from glob import glob
        reader = OpenDataFile(sorted(glob("HERE/run-1-*.cas.h5")))

        def get_error(expression, tracers):
            derived = Calculator(Input=reader, AttributeType="Cell Data", Function=expression)
            clusters = MixingClusters(Input=derived, Tracers=tracers, NumberOfClusters=2)
            try:
                update(clusters)
            except Exception as error:
                return str(error)
            return ""

        assert "misreads Fluent's species" in get_error("SV_Y_X", ["Result", "SV_T"])
        assert get_error("SV_Y_X", ["SV_FMEAN", "SV_T"]) == ""
        reader.CellArrayStatus = ["SV_FMEAN", "SV_T"]
        assert get_error("2 * SV_FMEAN", ["Result", "SV_T"]) == ""
        """,
    )
    paraview.run("pvpython", script, expected="misreads Fluent's species")
