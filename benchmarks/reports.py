"""What a report adds to its command, how soon its page is usable, and how large it gets."""

import subprocess

import numpy as np
from chromium import CHROMIUM, launch_browser, open_page
from flows import generate_flow, list_tracer_names
from harness import COMMAND, ROOT, Row, measure_interleaved
from vtkmodules.vtkCommonDataModel import vtkImageData

from turboregimes.algorithms import demo_fan
from turboregimes.formats.export import write_vtk
from turboregimes.formats.vtk_data import add_arrays

SHARED = ROOT.parent / "shared" / "data"
RING = ["--rpm=3000", "--sensor-angles=0,40,95,135,180,230,270,325"]
MIXTURE = ["--fuel=xi", "--stoichiometric=0.055"]


def run_command(*arguments):
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)


def measure_load_time(directory):
    """Time from opening the file until its first picture responds; the best of three."""
    if CHROMIUM:
        times = []
        with launch_browser() as browser:
            for _ in range(3):
                with open_page(browser, directory / "report.html") as page:
                    times.append(float(page.get_attribute("body", "data-usable")) / 1000)
        yield Row("Its page is usable after", "Chromium", min(times), "the limit", 2)


def measure_page(case, directory):
    megabytes = (directory / "report.html").stat().st_size / 1e6
    yield Row(case, "command", megabytes, "the limit", 15, "MB")
    yield from measure_load_time(directory)


def measure_report_cost(directory):
    """Time the commands on the real data, if they are beside the checkout."""
    cases = {
        "The LES plane": ["mixing", SHARED / "les" / "midplane.pvd", *MIXTURE],
        "The rotor's 8 sensors": ["stall", SHARED / "pressure" / "rotor" / "casing.csv", *RING],
    }
    for case, arguments in cases.items() if SHARED.is_dir() else ():
        output = directory / arguments[0]
        times = measure_interleaved(
            lambda: run_command(*arguments, "--out", output),  # noqa: B023
            lambda: run_command(*arguments, "--no-report", "--out", output / "no-report"),  # noqa: B023
        )
        yield Row(f"{case}, with the report", "command", times[0], "--no-report", times[1])
        yield from measure_load_time(output)


def measure_large_mesh_report(directory):
    """Measure the worst case: values in no order, which compress least."""
    values = generate_flow(2_000_000, 12, 8)[1]
    for case, shape in (("plane", (2000, 1000, 1)), ("volume", (200, 100, 100))):
        grid = vtkImageData()
        grid.SetDimensions(shape)
        add_arrays(
            grid.GetPointData(),
            dict(zip(list_tracer_names(values), values.transpose(1, 2, 0), strict=True)),
        )
        write_vtk(grid, directory / "grid.vti")
        run_command(
            "mixing", directory / "grid.vti", *MIXTURE, "--keep-all", "--out", directory / case
        )
        yield from measure_page(f"The report of a {case} of 2,000,000 points", directory / case)


def measure_long_record_report(directory):
    fan = demo_fan(n_sensors=4).pressure.astype(np.float32)
    record = np.vstack([np.tile(fan[:70_000], (510, 1)), fan])
    record += np.random.default_rng(0).standard_normal(record.shape, np.float32)
    np.save(directory / "hour.npy", record)
    ring = ["--rpm=3000", "--sample-rate=10000", "--sensor-angles=0,90,180,270"]
    run_command("stall", directory / "hour.npy", *ring, "--out", directory / "out")
    yield from measure_page("The report of an hour of 4 sensors at 10 kHz", directory / "out")


CASES = [measure_report_cost, measure_large_mesh_report, measure_long_record_report]
