"""Stall Regimes under plain VTK."""

import numpy as np
import pytest
from pipelines import connect, make_regimes_filter, make_table, read_port
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet
from vtkmodules.vtkFiltersGeneral import vtkGradientFilter

from turboregimes.algorithms import InputError, find_regimes
from turboregimes.filters import DemoFan, SignalReader

TIME = np.arange(300_000) / 10_000


def test_ports_hold_the_windows_signal_and_events():
    regimes = make_regimes_filter(DemoFan(n_sensors=3), sensor_angles=[0, 120, 240])
    windows, image, signal, events = (read_port(regimes, index) for index in range(4))
    assert regimes.result.recording.names == ["p1", "p2", "p3"]
    assert windows["Revolution"][[0, -1]] == pytest.approx([2.5, 1497.5], abs=0.01)
    assert (windows["Regime"] == np.max([windows[f"Regime_p{i}"] for i in "123"], axis=0)).all()
    assert (image["Regime"][:2991] == windows["Regime"]).all()
    assert (signal["Regime"] == signal["TrueRegime"]).mean() > 0.95
    assert signal["FilteredPressure_p1"].mean() == pytest.approx(0, abs=0.1)
    assert events["Name"].tolist() == ["transition", "stall"]
    assert events["LeadTime"][1] == pytest.approx(9, abs=0.1)
    assert events["StallFrequency"][1] == pytest.approx(30, abs=0.2)
    assert events["Throttle"] == pytest.approx([0.6, 0.9], abs=0.01)
    assert events["CellCount"][1] == 1


def test_spectrogram_extent_follows_the_input():
    fan = DemoFan(n_sensors=1, revolutions=30)
    regimes, gradient = make_regimes_filter(fan), vtkGradientFilter()
    gradient.SetInputConnection(regimes.GetOutputPort(1))
    for revolutions, windows in ((30, 51), (40, 71)):
        fan.SetRevolutions(revolutions)
        gradient.Update()
        assert gradient.GetOutput().GetDimensions() == (windows, 501, 1)
    assert gradient.GetOutput().GetSpacing() == pytest.approx((0.01, 10, 1))


def test_output_time_is_the_input_time_in_seconds(pressure):
    regimes = make_regimes_filter(make_table(**{"p": pressure, "Time [ms]": 1000 * (TIME + 3.6e9)}))
    assert read_port(regimes, 0)["Time"][0] - 3.6e9 == pytest.approx(0.05, abs=1e-3)
    assert regimes.result.stall_onset == pytest.approx(19, abs=0.06)


def test_tables_in_a_composite_are_sensors(pressure):
    blocks = vtkMultiBlockDataSet()
    for index in range(2):
        blocks.SetBlock(index, make_table(Time=TIME, p=pressure + index, T=pressure[::-1]))
    regimes = make_regimes_filter(blocks, pressure=["p"])
    assert regimes.result.recording.names == ["p_0", "p_1"]
    assert (regimes.result.regime == find_regimes(pressure, time=TIME, rpm=3000).regime).all()


def test_second_input_is_the_baseline(pressure):
    stalled = make_regimes_filter(make_table(p=pressure[200_000:]), sample_rate=10_000)
    assert (
        connect(stalled, make_table(q=pressure[:50_000]), 1).result.verdict == "stalled_throughout"
    )
    assert read_port(stalled, 0)["ExcessPower"].min() > 500


def test_modified_input_is_analysed_again(pressure):
    fan = DemoFan(n_sensors=1)
    regimes = make_regimes_filter(fan, rpm=0, rpm_column="RPM")
    assert regimes.result.verdict == "stall"
    fan.SetStallAt(-1)
    assert regimes.result.verdict == "transition"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pressure": ["note"]}, "'note' holds text"),
        ({"pressure": ["q"]}, "no column of numbers named 'q'"),
        ({"rpm": 0}, "(?i)rpm"),
        ({"sample_rate": 0}, "(?i)sample.rate"),
    ],
)
def test_invalid_input_empties_the_ports(pressure, settings, message):
    data = make_table(Iteration=np.arange(5000), p=pressure[:5000], note=["ok"] * 5000)
    regimes = make_regimes_filter(data, sample_rate=10_000).run()
    with pytest.raises(InputError, match=message):
        regimes.configure(**settings).run()
    assert regimes.GetOutputDataObject(0).GetNumberOfRows() == 0
    assert regimes.GetOutputDataObject(1).GetNumberOfPoints() == 0


def test_positions_in_the_file_hold_downstream_of_signal_reader(pressure, tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([pressure, TIME, -pressure])[:20_000])
    for channels, position, expected in (((), "1", "Column1"), ("3", "3", "Column3")):
        reader = SignalReader(file_name=str(tmp_path / "a.npy"), channels=channels)
        assert make_regimes_filter(reader, pressure=position).result.recording.names == [expected]
