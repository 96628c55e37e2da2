"""The public names, as editors, type checkers and `help` see them."""

import inspect
import json
import re
import subprocess
import sys

import pytest

from turboregimes import algorithms, filters
from turboregimes.algorithms import cluster_mixing, find_regimes
from turboregimes.algorithms.summary.phrases import SettingsCode

SCRIPT = """\
from turboregimes.algorithms import StallMonitor, cluster_mixing, find_regimes, load_model
from turboregimes.filters import MixingClusters, StallRegimes

mixing = cluster_mixing([[[0.0]]], fuel="xi", n_clusters="auto", scaling="none")
stall = find_regimes([0.0], sample_rate=1e4, rpm=3000, sensor_angles=[0, 90])
clusters = MixingClusters(fuel="xi").configure(n_clusters=4)
clusters.SetFuel("xi")
clusters.SetTimeRange(0, 1)
clusters.SetInputConnection(StallRegimes(rpm=3000).GetOutputPort())
reveal_type(mixing)
reveal_type(stall.stall_onset)
reveal_type(clusters.run().result.clusters[0])
reveal_type(StallMonitor(load_model("fan.npz"), hold=10).push([0.0]))
cluster_mixing([[[0.0]]], n_cluster=4)  # invalid
cluster_mixing([[[0.0]]], scaling="log")  # invalid
find_regimes([0.0], rpm=3000, windows=4)  # invalid
MixingClusters(feul="xi")  # invalid
clusters.SetFeul("xi")  # invalid
stall.verdikt  # invalid
"""


def get_overrides(result):
    overrides = (d for d in result.diagnostics if d.code is SettingsCode.OVERRIDDEN_BY_MODEL)
    return [(d.values["requested"], d.values["used"]) for d in overrides]


@pytest.mark.slow
def test_pyright_infers_result_types_and_rejects_misspellings(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    process = subprocess.run([*command, "script.py"], cwd=tmp_path, capture_output=True)
    messages = json.loads(process.stdout)["generalDiagnostics"]
    errors = {
        message["range"]["start"]["line"] for message in messages if message["severity"] == "error"
    }
    assert errors == {n for n, line in enumerate(SCRIPT.splitlines()) if "# invalid" in line}, (
        messages
    )
    types = [
        message["message"].split('"')[-2]
        for message in messages
        if message["severity"] == "information"
    ]
    assert types == ["MixingResult", "float | None", "Cluster", "list[AlarmEvent]"]


def test_dir_and_help_show_the_names_and_keywords():
    assert {"cluster_mixing", "find_regimes"} <= set(dir(algorithms))
    assert "MixingClusters" in dir(filters)
    assert inspect.signature(cluster_mixing).parameters["n_clusters"].default == 16
    assert "in revolutions" in find_regimes.__doc__.partition("window :")[2]


@pytest.mark.parametrize("package", [algorithms, filters])
def test_public_docstrings_name_every_parameter_and_result(package):
    for name in package.__all__:
        value = getattr(package, name)
        if inspect.isfunction(value):
            assert "Returns\n" in value.__doc__, name
            expected = inspect.signature(value).parameters
        else:
            expected = getattr(value, "__dataclass_fields__", ())
        for word in expected:
            assert re.search(rf"\b{word}\b", value.__doc__), (name, word)


def test_model_overrides_are_reported_and_recorded(combustor, values, model, pressure):
    options = {"names": combustor.names, "fuel": "xi"}
    saved = cluster_mixing(values, **options, n_clusters=6, alpha=0.8).model
    mixing = cluster_mixing(values, **options, model=saved, alpha=0.5, n_clusters=9, seed=4)
    assert (mixing.settings.alpha, mixing.settings.n_clusters, mixing.settings.seed) == (0.8, 6, 0)
    assert get_overrides(mixing) == [(9, 6), (0.5, 0.8)]
    (ignored,) = (d for d in mixing.diagnostics if d.code is SettingsCode.IGNORED_WITH_MODEL)
    assert ignored.values["settings"] == ["Seed (seed)"]
    assert not cluster_mixing(values, **options, model=saved, alpha=0.8, n_clusters=6).notices

    stall = find_regimes(pressure[:20_000], sample_rate=1e4, rpm=3000, model=model, window=8)
    assert stall.settings.window == 5
    assert get_overrides(stall) == [(8, 5)]
