import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import meshio
import pytest
from pipelines import make_point_cloud, write_series

from turboregimes.algorithms import InputError
from turboregimes.cli import mixing_commands
from turboregimes.cli.output_directory import OutputDirectory
from turboregimes.formats.export import write_vtk
from turboregimes.formats.mesh_formats import read_mesh
from turboregimes.formats.vtk_data import get_vtk_arrays

COMMAND = [sys.executable, "-m", "turboregimes.cli"]


@pytest.fixture
def series(tmp_path, combustor, values):
    return write_series(tmp_path / "in", combustor, values[:12])


def read_summary(directory):
    return json.loads((directory / "summary.json").read_text())


@pytest.mark.slow
def test_demo_finds_planted_regions_and_stall(cli, tmp_path):
    cli("demo", "--out", tmp_path, "--figures", "svg")
    assert read_summary(tmp_path / "mixing")["n_clusters"] == 6
    assert read_summary(tmp_path / "stall")["stall_onset"] == pytest.approx(19, abs=0.1)
    for name, figure_count in (("mixing", 15), ("stall", 9)):
        assert "Synthetic demo" in (tmp_path / name / "report.html").read_text("utf-8")
        assert len(list((tmp_path / name / "figures").glob("*.svg"))) == figure_count


def test_array_names_stay_literal_in_every_output(cli, tmp_path, combustor, values):
    names = ["=1+1", "<script>&", 'say "a"', r"$\nope{$", "_air", "空气", "xi"]
    source = tmp_path / "<b>&.vtp"
    write_vtk(make_point_cloud(combustor.points, dict(zip(names, values.T, strict=True))), source)
    cli("mixing", source, "--fuel=xi", "--clusters=6", "--out", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;script&gt;&amp;" in page and r"\u003cscript>&" in page
    assert not re.search("<script>&|<b>&", page)
    arrays = get_vtk_arrays(read_mesh(tmp_path / "out" / "clusters.vtp").GetPointData())
    assert {f"Mean_{name}" for name in names} <= set(arrays)
    lines = (tmp_path / "out" / "clusters.csv").read_text("utf-8").splitlines()
    cells = [cell for row in csv.reader(lines) for cell in row]
    assert "'=1+1" in cells
    assert "=1+1" not in cells


def test_rerun_replaces_only_previous_results(cli, series, tmp_path):
    out, options = tmp_path / "out", ["mixing", series, "--clusters=2", "--no-report"]
    out.mkdir()
    (out / "clusters.csv").write_text("mine")
    assert "not written by turboregimes" in cli(*options, "--out", out, code=2)
    assert os.listdir(out) == ["clusters.csv"]
    (out / "clusters.csv").rename(out / "notes.csv")
    cli(*options, "--mesh-format=vtk", "--out", out)
    cli(*options, "--out", out)
    assert set(os.listdir(out)) == {"notes.csv", *read_summary(out)["files"]}
    assert "is an input" in cli(*options, "--model", out / "clusters.npz", "--out", out, code=2)
    cli(*options, "--clusters=5", "--model", out / "clusters.npz", "--out", tmp_path / "again")
    assert read_summary(tmp_path / "again")["settings"]["n_clusters"] == 2
    assert read_summary(tmp_path / "again")["cost"] == pytest.approx(
        read_summary(out)["cost"], abs=1e-4
    )


def test_full_disk_or_interrupt_keeps_previous_results(cli, series, tmp_path, monkeypatch):
    out = tmp_path / "out"
    arguments = ["mixing", series, "--no-report", "--out", out]
    cli(*arguments, "--clusters=2")
    before = {path: path.read_bytes() for path in out.iterdir()}
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 20; exec "$@"', "-"]
    process = subprocess.run([*limited, *COMMAND, *arguments], capture_output=True, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(mixing_commands, "write_tables", raise_interrupt)
    cli(*arguments, code=130)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_help_imports_nothing_heavy():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "mixing", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--clusters" in process.stdout
    assert not re.search("vtkmodules|matplotlib|numpy", process.stderr)


def test_install_plugin_keeps_the_users_settings(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    settings = tmp_path / "ParaView" / "ParaView-UserSettings.json"
    settings.parent.mkdir()
    settings.write_text("{}")
    for _ in range(2):
        entry = re.search(r"  (\S+TurboRegimes.py)", cli("install-plugin"))[1]
    assert os.listdir(Path(entry).parent) == ["TurboRegimes.py"]
    assert os.listdir(settings.parent / "Macros") == ["Turbo Regimes View.py"]
    assert settings.read_text() == "{}"


def test_command_rejects_directory_of_another_command(cli, series, tmp_path):
    cli("mixing", series, "--clusters=2", "--no-report", "--out", out := tmp_path / "out")
    for release_0_1 in (False, True):
        if release_0_1:
            (out / "summary.json").write_text(
                json.dumps(read_summary(out)).replace('"command"', '"x"')
            )
        with pytest.raises(InputError, match="results of 'turboregimes mixing'"):
            OutputDirectory(out, [], "stall")
    cli("mixing", series, "--clusters=2", "--no-report", "--out", out)


@pytest.mark.parametrize(("name", "out"), [("", "."), ("*", "results"), ("*.vtp", ".")])
def test_results_among_the_input_are_not_read_as_input(cli, series, name, out):
    series.unlink()
    directory = series.parent
    for _ in range(2):
        cli("mixing", directory / name, "--clusters=2", "--no-report", "--out", directory / out)
        assert read_summary(directory / out)["n_steps"] == 12
    if not name:
        cli("accumulate", directory, "--out", directory / "moments.vtu")
        assert "Nothing new" in cli("accumulate", directory, "--out", directory / "moments.vtu")


def test_failed_mesh_export_keeps_other_results(cli, series, tmp_path, monkeypatch):
    def write_partially(path, *_, **__):
        Path(path).write_text("half")
        raise SystemExit(1)

    monkeypatch.setattr(meshio, "write", write_partially)
    monkeypatch.setattr(meshio.Mesh, "write", lambda _, path, **__: write_partially(path))
    options = [
        "--clusters=2",
        "--no-report",
        "--mesh-format=xdmf",
        "--out",
        out := tmp_path / "out",
    ]
    assert "other results are kept" in cli("mixing", series, *options, code=2)
    assert (
        set(os.listdir(out)) == set(read_summary(out)["files"]) >= {"clusters.vtp", "clusters.npz"}
    )
    assert "clusters.xdmf" not in os.listdir(out)


@pytest.mark.slow
@pytest.mark.parametrize("streams", ["<&- >&- 2>&-", "| true"])
def test_closed_standard_streams_do_not_fail_the_command(series, tmp_path, streams):
    arguments = ["mixing", series, "--clusters=2", "--no-report", "--out", tmp_path / "out"]
    shell = ["sh", "-c", f'"$@" {streams}', "-"]
    process = subprocess.run([*shell, *COMMAND, *arguments], capture_output=True)
    assert (process.returncode, process.stderr, read_summary(tmp_path / "out")["n_steps"]) == (
        0,
        b"",
        12,
    )


def test_sigint_during_import_exits_cleanly(tmp_path):
    script = """
import signal, sys
from turboregimes.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)

def send_sigint(event, details):
    if event == "import" and details[0].startswith("vtkmodules.vtk"):
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(send_sigint)
main(["demo", "--out", "out"])
"""
    process = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (process.returncode, process.stderr) == (130, b"turboregimes: stopped.\n")
