"""Third-party and ambiguous files. The tests are skipped without ../shared."""

import json

import pytest


@pytest.mark.parametrize(
    ("path", "sample_count", "channel_count", "first_value"),
    [
        ("openfoam/two_line_header/probes", 300, 2, -21.6176),
        ("openfoam/xyz_header/probes", 506, 6, 58578.3),
        ("openfoam/restarts_fluidfoam/probes", 13, 4, 0.0346514),
        ("openfoam/outside_mesh/probes", 300, 1, None),
        ("openfoam/species_battery_fire/probes", 40, 4, 101304),
        ("nek5000/lid-driven_test.his", 60, 5, 0),
        ("code_saturne/csv", 10, 96, 105.6638),
        ("code_saturne/dat", 60, 9, 0.05),
        ("fluent/lift-rfile.out", 300, 2, 0),
        ("fluent/report-def-0-rfile.out", 300, 2, 341.0332),
        ("starccm/RHfile_0.csv", 21, 29, 49.9690826629987),
        ("lvm/short.lvm", 10, 2, 0.914018),
        ("lvm/with_empty_fields.lvm", 7, 3, -0.011923),
        ("scope/keysight_scope_0.csv", 300, 2, -402.01005e-6),
        ("tdms/raw1.tdms", 2000, 7, -0.18402661),
    ],
)
def test_inspect_reads_third_party_files(
    cli, shared, path, sample_count, channel_count, first_value
):
    facts = json.loads(cli("inspect", shared / "files" / path, "--json"))
    assert (facts["n_samples"], facts.get("n_probes", len(facts["channels"]))) == (
        sample_count,
        channel_count,
    )
    assert pytest.approx(first_value) in facts["first_values"]


@pytest.mark.parametrize(
    ("file_names", "sample_count", "rate"),
    [
        ("struct_array.mat two_rates.mat faster_tacho.tdms runs_in_groups.tdms", 2400, 1000),
        ("units_row.csv su2_history.csv", 2400, 1000),
        ("tecplot.dat converge.out surfaceFieldValue.dat am_pm.csv duration.csv", 20, 1000),
        ("rigol.csv cp1252.csv probes_rig.csv", 20, 1000),
        ("su2_wall_clock.csv", 20, None),
        ("tektronix.csv", 60, 1000),
        ("x_restarts.lvm", 40, 1000),
        ("rounded_probe_times", 9600, 4000),
        ("xdmf/v2.xmf xdmf/timelist.xdmf xdmf/spatial.xdmf", 6, 10),
        ("xmf_per_step csv_planes", 6, 1000),
    ],
)
def test_inspect_finds_sample_count_and_rate_of_ambiguous_layouts(
    cli, shared, file_names, sample_count, rate
):
    for file_name in file_names.split():
        options = ["--encoding=cp1252"] if file_name == "cp1252.csv" else []
        facts = json.loads(cli("inspect", shared / "failing" / file_name, "--json", *options))
        assert (facts["n_samples"], facts["sample_rate"]) == (
            sample_count,
            rate and pytest.approx(rate, 1e-4),
        )
