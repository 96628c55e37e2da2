from pathlib import Path

import pytest
from chromium import CHROMIUM
from hypothesis import settings
from launch import PARAVIEWS, ParaView

from turboregimes.algorithms import demo_combustor, demo_fan, train_classifier
from turboregimes.cli.console import silence_vtk
from turboregimes.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_collection_modifyitems(items):
    for item in items:
        if {"paraview", "shared", "model", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_terminal_summary(terminalreporter):
    if not PARAVIEWS:
        terminalreporter.write_line(
            "ParaView was not found (no pvpython), so its tests did not run."
        )
    if not CHROMIUM:
        terminalreporter.write_line("Chromium was not found, so the reports' tests did not run.")


def pytest_generate_tests(metafunc):
    if "paraview_prefix" in metafunc.fixturenames:
        is_on_every_version = metafunc.definition.get_closest_marker("every_paraview")
        prefixes = PARAVIEWS if is_on_every_version else PARAVIEWS[:1]
        metafunc.parametrize("paraview_prefix", prefixes, ids=[Path(p).name for p in prefixes])


@pytest.fixture
def paraview(paraview_prefix, tmp_path, tmp_path_factory):
    cache_directory = tmp_path_factory.getbasetemp() / "cache" / Path(paraview_prefix).name
    cache_directory.mkdir(parents=True, exist_ok=True)
    return ParaView(paraview_prefix, tmp_path, cache_directory)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data, ../shared/data, are not beside the checkout")
    return SHARED


@pytest.fixture(autouse=True)
def silence_vtk_output():
    silence_vtk()


@pytest.fixture
def cli(capsys):
    """Return a function that runs a command, checks its exit code and returns its output."""

    def run_command(*arguments, code=0):
        result = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert result == code, err
        assert code == 0 or err.count("\n") == 1
        return err if code else out

    return run_command


@pytest.fixture(scope="session")
def combustor():
    return demo_combustor(n_points=600, n_steps=60)


@pytest.fixture(scope="session")
def values(combustor):
    values = combustor.values()
    values.flags.writeable = False
    return values


@pytest.fixture(scope="session")
def pressure():
    pressure = demo_fan(n_sensors=1).pressure[:, 0]
    pressure.flags.writeable = False
    return pressure


@pytest.fixture(scope="session")
def model():
    runs = [demo_fan(n_sensors=1, seed=seed).pressure for seed in (1, 2)]
    return train_classifier(runs, sample_rate=10_000, rpm=3000)
