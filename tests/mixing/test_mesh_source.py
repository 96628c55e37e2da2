"""Selecting and reading the steps, blocks and arrays of a VTK input."""

import numpy as np
import pytest
from mixing_runs import NAMES, add_transient, simulate_planted_regions
from pipelines import CountingSeries, make_clusters_filter, make_point_cloud, read_port
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkFiltersCore import vtkAppendFilter

from turboregimes.algorithms import InputError
from turboregimes.algorithms.summary.mixing_diagnostics import MixingCode
from turboregimes.algorithms.summary.moments_diagnostics import MomentsCode
from turboregimes.formats.vtk_data import add_arrays, apply_filter, get_blocks, read_arrays, to_vtk

VALUES, REGIONS = simulate_planted_regions(0, 40)
POSITIONS = np.random.default_rng(0).random((120, 3))
TIMES = np.arange(40.0)


def name_tracers(snapshot):
    return dict(zip(NAMES, snapshot.T, strict=True))


def create_series(values, **extra_arrays):
    return CountingSeries(
        TIMES,
        lambda step: make_point_cloud(
            POSITIONS[: values.shape[1]], name_tracers(values[step]) | extra_arrays
        ),
    )


def create_grid(*lines, points=None, cells=None):
    data = model.vtkRectilinearGrid()
    data.SetDimensions(*map(len, lines))
    for axis, line in zip("XYZ", lines, strict=True):
        getattr(data, f"Set{axis}Coordinates")(to_vtk(axis, np.array(line, float)))
    add_arrays(data.GetPointData(), points or {})
    add_arrays(data.GetCellData(), cells or {})
    return data


def create_blocks(*parts):
    data = model.vtkMultiBlockDataSet()
    for index, block in enumerate(parts):
        data.SetBlock(index, block)
    return data


def cluster_source(source, **settings):
    return make_clusters_filter(source, **{"n_clusters": 3} | settings).result


def collect_values(result):
    return {diagnostic.code: diagnostic.values for diagnostic in result.diagnostics}


def test_time_range_keeps_the_transient_with_a_warning():
    source = create_series(add_transient(VALUES, TIMES < 6))
    assert cluster_source(source).left_out.tolist() == list(range(6))
    in_range = cluster_source(source, time_range=(2, 39))
    assert (len(in_range.moments.times), len(in_range.left_out)) == (38, 0)
    assert collect_values(in_range)[MomentsCode.TRANSIENT_INCLUDED] == {"start": 2, "end": 6}
    assert not cluster_source(source, time_range=(6, 39)).warnings


def test_histories_omit_excluded_snapshots():
    values = VALUES.copy()
    values[39] = np.nan  # which is also where the tracers are guessed
    result = cluster_source(create_series(values), histories=True, picked=POSITIONS[7])
    assert result.picked[0].biplot.fuel == pytest.approx(VALUES[:39, 7, 3])


@pytest.mark.parametrize("is_open", [TIMES % 10 < 5, TIMES == 13])
def test_guess_includes_a_stream_that_is_closed_at_the_end(is_open):
    values = VALUES * np.where(np.arange(4) == 2, is_open[:, None, None], 1)
    source = create_series(values / values.sum(2, keepdims=True), Qdot=np.zeros(120))
    result = cluster_source(source, histories=True, keep_all=True)
    assert result.names == NAMES
    assert len(source.reads) <= 42


def test_velocity_is_averaged_by_default():
    result = cluster_source(create_series(VALUES, U=POSITIONS))
    assert pytest.approx(POSITIONS) == result.moments.averages["U"].T


def test_guess_ignores_a_history_of_round_off():
    arrays = name_tracers(VALUES) | {"U_Z": 1e-17 * VALUES[..., 0].T}
    assert cluster_source(make_point_cloud(POSITIONS, arrays)).names == NAMES


def test_deforming_rectilinear_grid_is_rejected():
    def create_step(step):
        x = np.linspace(0, 1, 12) ** (1 + step / 100)
        return create_grid(x, range(10), [0], points=name_tracers(VALUES[step]))

    with pytest.raises(InputError, match="The mesh changes"):
        cluster_source(CountingSeries(TIMES, create_step))


@pytest.mark.parametrize("tracers", [(), NAMES])
@pytest.mark.parametrize(
    "replacement", [model.vtkPolyData(), make_point_cloud(POSITIONS[60:], {}), None]
)
def test_missing_block_is_an_error_except_in_the_last_step(replacement, tracers):
    def create_incomplete_series(incomplete_step):
        def create_step(step):
            first, second = (
                make_point_cloud(POSITIONS[s], name_tracers(VALUES[step, s]))
                for s in (slice(60), slice(60, None))
            )
            return create_blocks(first, replacement if step == incomplete_step else second)

        return CountingSeries(TIMES, create_step)

    for incomplete_step in (0, 20):
        with pytest.raises(InputError, match=f"time step {incomplete_step} "):
            cluster_source(create_incomplete_series(incomplete_step), tracers=tracers)
    if (
        replacement is None and not tracers
    ):  # Guessing starts from the last step, which has one block.
        with pytest.raises(InputError, match="time step 39 "):
            cluster_source(create_incomplete_series(39))
        return
    result = cluster_source(create_incomplete_series(39), tracers=tracers)
    assert (result.n_live, result.left_out.tolist()) == (120, [39])
    assert collect_values(result)[MomentsCode.INCOMPLETE_STEP_EXCLUDED] == {"time": 39}


def test_graded_mesh_is_weighted_by_size():
    wall = simulate_planted_regions(1, 40, size=90, regions=[0, 0, 0, 0])[0]
    wall += np.linspace(-0.2, 0.2, 360)[:, None] * [1, -1, 0, 0]
    values = np.hstack([wall, VALUES[:, 40:]])
    x = np.r_[np.linspace(0, 0.02, 361), np.linspace(0.02, 1, 81)[1:]]
    source = CountingSeries(
        TIMES, lambda step: create_grid(x, [0, 1], [0], cells=name_tracers(values[step]))
    )
    result = cluster_source(source)
    assert [len(set(create_part)) for create_part in np.split(result.labels, [360, 400])] == [
        1,
        1,
        1,
    ]
    assert collect_values(result)[MixingCode.GRADED_MESH_WEIGHTED]["measure"] == "area"
    assert MixingCode.GRADED_MESH_UNWEIGHTED in collect_values(
        cluster_source(source, weighting="equal")
    )


@pytest.mark.parametrize("is_single_grid", [False, True])
def test_boundary_patches_are_not_clustered_with_the_cells(is_single_grid):
    def create_step(step):
        volume = create_grid(range(13), range(11), [0, 1], cells=name_tracers(VALUES[step]))
        patch = create_grid(range(13), [0], [0, 1], cells=name_tracers(VALUES[step, :12, ::-1]))
        return (
            apply_filter(vtkAppendFilter(), patch, volume)
            if is_single_grid
            else create_blocks(patch, volume)
        )

    result = cluster_source(CountingSeries(TIMES, create_step))
    assert result.n_live == 120
    assert result.cost == pytest.approx(cluster_source(create_series(VALUES)).cost, abs=1e-6)


def test_cells_are_preferred_and_their_results_reach_every_copy_of_a_point():
    def create_part(step, first, last):
        cells = name_tracers(VALUES[step, first:last])
        points = dict.fromkeys(NAMES, np.zeros(2 * (last - first + 1)))
        return create_grid(range(first, last + 1), [0, 1], [0], cells=cells, points=points)

    expected = read_port(
        make_clusters_filter(
            CountingSeries(TIMES, lambda step: create_part(step, 0, 120)), n_clusters=3
        ),
        0,
    )
    assert expected["Mean_A"][40] == pytest.approx(VALUES[:, 39:41, 0].mean())
    source = CountingSeries(
        TIMES, lambda step: create_blocks(create_part(step, 0, 40), create_part(step, 40, 120))
    )
    output = make_clusters_filter(source, n_clusters=3).run().GetOutputDataObject(0)
    left, right = (read_arrays(block.GetPointData()) for block in get_blocks(output).values())
    for name in ("Cluster", "Mean_A", "FuelCarrier", "BiplotLoading_A"):
        assert left[name][:41] == pytest.approx(expected[name][:41])
        assert right[name][:81] == pytest.approx(expected[name][40:121])


def test_tracers_on_the_points_are_found_beside_other_cell_data():
    def create_step(step):
        return create_grid(
            range(12),
            range(10),
            [0],
            points=name_tracers(VALUES[step]),
            cells={"id": np.arange(99.0)},
        )

    assert cluster_source(CountingSeries(TIMES, create_step), fuel="").n_live == 120
