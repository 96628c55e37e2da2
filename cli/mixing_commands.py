"""The commands on mesh series: ``mixing``, ``compare`` and ``accumulate``."""

import glob
import re
import time
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..algorithms.errors import InputError
from ..algorithms.mixing.settings import DEFAULT_SWEEP, SeriesSettings, resolve_auto_clusters
from ..algorithms.parameters import get_declarations
from ..algorithms.summary.phrases import CommandCode
from ..filters.declarations import COMPARE_DESIGNS, MIXING_CLUSTERS, RegionSettings
from ..filters.mesh_readers import FileSeries, open_series
from ..filters.mixing_filters import CompareDesigns, MixingClusters
from ..formats.export import MeshExportError, check_mesh_format, write_mesh, write_tables, write_vtk
from ..formats.file_access import expand_paths
from ..formats.mesh_series import INDEX_SUFFIXES
from ..formats.moments_file import is_saved_moments, load_moments
from ..formats.reader_settings import TextSettings
from .console import print_lines, show_progress
from .output_directory import REPORT, OutputDirectory, read_previous_results, save_static_figures
from .parser import MIXING_ONLY_SETTINGS, get_setting_values

_MESH_PORT, _BIPLOTS_PORT = 0, 2
_MAX_STEM_LENGTH = 60  # characters of a design's name in its files' names
_MAX_POLL_INTERVAL_SECONDS = 1e6  # time.sleep overflows on an infinite interval.


def run_mixing(arguments: Namespace) -> None:
    arguments = Namespace(**resolve_auto_clusters(vars(arguments)))
    settings = get_setting_values(arguments, MIXING_CLUSTERS.settings)
    if not (arguments.report or arguments.figures):
        settings["histories"] = False  # Only the pictures show them.
    needs_cost_curve = arguments.figures if arguments.cost_curve is None else arguments.cost_curve
    if needs_cost_curve and not settings["model"] and not settings["sweep"]:
        settings["sweep"] = DEFAULT_SWEEP
    names = _exclude_results(arguments.input, Path(arguments.out))
    input_paths = [*expand_paths(names), arguments.mesh, settings["model"], arguments.resample]
    output = OutputDirectory(arguments.out, input_paths, "mixing")
    check_mesh_format(arguments.mesh_format)

    clusters = MixingClusters(**settings).connect(_open_input(names, arguments))
    if arguments.mesh:
        mesh, mesh_port = open_series(arguments.mesh, **_get_text_settings(arguments))
        clusters.SetInputConnection(1, mesh.GetOutputPort(mesh_port))
    first, *others = arguments.input
    title = f"{first} and {len(others)} more" if others else first
    write_mixing_results(clusters, title, output, arguments)


def write_mixing_results(
    clusters: MixingClusters, title: str, output: OutputDirectory, arguments: Namespace
) -> None:
    """Run a connected filter, and write and print its results."""
    with show_progress("Clustering") as on_progress:
        result = clusters.run(on_progress).result
    settings = clusters.settings | vars(result.settings) | {"tracers": result.names}
    by_cluster = map(result.get_cluster_diagnostic, range(result.n_clusters))
    findings = [*clusters.notices, *map(str, by_cluster)]
    summary = {"input": title, **result.summary, "findings": findings, "settings": settings}
    with output.stage_results(summary) as directory:
        meshes = {"clusters": clusters.GetOutputDataObject(_MESH_PORT)}
        export_error = _write_meshes(meshes, directory, arguments.mesh_format)
        write_vtk(clusters.GetOutputDataObject(_BIPLOTS_PORT), directory / "biplots.vtp")
        write_tables(result.tables, directory)
        result.model.save(directory / "clusters.npz")
        if arguments.report:
            from .reports.mixing_report import write_mixing_report

            write_mixing_report(directory / REPORT, result, title, findings, settings)
        save_static_figures(result, directory, arguments.figures)
    print_lines(*findings, output.describe_output(arguments.report))
    if export_error:
        raise export_error


def run_compare(arguments: Namespace) -> None:
    arguments = Namespace(**resolve_auto_clusters(vars(arguments)))
    sources = [arguments.baseline, *arguments.variants]
    settings = get_setting_values(arguments, COMPARE_DESIGNS.settings)
    settings["side_by_side"] = False
    settings["design_names"] = settings["design_names"] or _derive_design_names(sources)
    inputs = [_exclude_results([source], Path(arguments.out)) for source in sources]
    paths = [path for names in inputs for path in expand_paths(names)]
    output = OutputDirectory(
        arguments.out, [*paths, settings["model"], arguments.resample], "compare"
    )
    check_mesh_format(arguments.mesh_format)

    designs = CompareDesigns(**settings)
    designs.connect(*(_open_input(names, arguments) for names in inputs))
    with show_progress("Comparing") as on_progress:
        comparison = designs.run(on_progress).result
    diagnostics = list(dict.fromkeys(designs.diagnostics))
    flags = [setting.flag for setting in MIXING_ONLY_SETTINGS if getattr(arguments, setting.key)]
    if flags := [*flags, "--mesh"] if arguments.mesh else flags:
        diagnostics.append(CommandCode.IGNORED_IN_COMPARISON.create(flags=flags))
    findings = list(map(str, diagnostics))
    model, summary = comparison.model, comparison.summary
    settings |= vars(model.metric) | {"n_clusters": len(model.centres), "tracers": model.names}
    for entry, source in zip(summary["designs"], sources, strict=True):
        entry["input"] = source
    stems = [_make_stem(index, design.name) for index, design in enumerate(comparison.designs)]
    with output.stage_results(summary | {"findings": findings, "settings": settings}) as directory:
        blocks = designs.GetOutputDataObject(_MESH_PORT)
        meshes = {stem: blocks.GetBlock(index) for index, stem in enumerate(stems)}
        export_error = _write_meshes(meshes, directory, arguments.mesh_format)
        write_tables(comparison.tables, directory)
        model.save(directory / "clusters.npz")
        if arguments.report:
            from .reports.mixing_report import write_comparison_report

            write_comparison_report(directory / REPORT, comparison, stems, findings, settings)
        save_static_figures(comparison, directory, arguments.figures)
    print_lines(*findings, output.describe_output(arguments.report))
    if export_error:
        raise export_error


def run_accumulate(arguments: Namespace) -> None:
    from ..filters.moments_store import MomentsStore

    if arguments.save_every < 1 or not 0 < arguments.interval < _MAX_POLL_INTERVAL_SECONDS:
        raise InputError(
            "--save-every and --interval must be positive, got "
            f"{arguments.save_every} and {arguments.interval:g}."
        )
    settings = get_setting_values(arguments, get_declarations(SeriesSettings))
    region = get_setting_values(arguments, get_declarations(RegionSettings))
    saved_paths, series = [], []
    for name in arguments.input:
        if (paths := _match_paths(name)) and all(map(is_saved_moments, paths)):
            saved_paths += paths
        else:
            series.append(name)
    if saved_paths and any(region.values()):
        raise InputError("Saved moments are merged whole. Give --box when clustering them.")
    with show_progress("Reading") as on_progress:
        store = MomentsStore(arguments.out, print_lines, on_progress, **settings)
        if saved_paths:
            store.add(load_moments(saved_paths[0]), map(load_moments, saved_paths[1:]))
        if series:
            _add_new_steps(store, series, region, arguments)
    if not store.changed:
        print_lines(f"Nothing new for {store.path}.")


def _add_new_steps(
    store: Any, series: list[str], region: dict[str, Any], arguments: Namespace
) -> None:
    """Add the series' new steps once or, with ``--watch``, until the user stops the command."""
    from ..filters.moments_store import IncompleteTimeStepError

    text_settings = _get_text_settings(arguments)
    last_message = ""
    while True:
        try:
            names = _exclude_results(series, Path(arguments.out))
            store.take_new_steps(names, arguments.save_every, region, **text_settings)
        # On Windows, a file cannot be replaced while another process has it open.
        except (IncompleteTimeStepError, PermissionError) as error:
            if not arguments.watch:
                raise
            if str(error) != last_message:
                print_lines(f"Waiting. {error}")
            last_message = str(error)
        if not arguments.watch:
            return
        time.sleep(arguments.interval)


def _get_text_settings(arguments: Namespace) -> dict[str, Any]:
    return get_setting_values(arguments, get_declarations(TextSettings))


def _open_input(names: list[str], arguments: Namespace) -> tuple[Any, int]:
    """Open a series or saved moments, cut to any region of interest, as (source, port)."""
    paths = expand_paths(names)
    if len(paths) > 1 and any(map(is_saved_moments, paths)):
        # The filter merges saved moments that arrive as the steps of a series.
        meshes = [load_moments(path).mesh for path in paths]
        if len({mesh.GetClassName() for mesh in meshes}) > 1:
            raise InputError("Merge .vtu and .vtp moments with 'turboregimes accumulate' first.")
        connection: tuple[Any, int] = FileSeries(range(len(meshes)), meshes.__getitem__), 0
    else:
        connection = open_series(*names, cell_to_point=False, **_get_text_settings(arguments))
    region = get_setting_values(arguments, get_declarations(RegionSettings))
    if not any(region.values()):
        return connection
    from ..filters.region_of_interest import RegionOfInterest

    return RegionOfInterest(**region).connect(connection), 0


def _write_meshes(
    meshes: Mapping[str, Any], directory: Path, mesh_format: str | None
) -> InputError | None:
    """Write each mesh under its stem. Return a meshio failure, to raise after the commit."""
    errors = []
    for stem, mesh in meshes.items():
        try:
            write_mesh(mesh, directory, stem, mesh_format)
        except MeshExportError as error:
            errors.append(InputError(f"{str(error).rstrip('.')}. The other results are kept."))
    return errors[0] if errors else None


def _derive_design_names(sources: Sequence[str]) -> list[str]:
    """Name each input by the path component that differs most: a/case.foam becomes a."""

    def split_path(source: str) -> list[str]:
        path = Path(source).absolute()
        parts = [*path.parent.parts, path.name if path.is_dir() else path.stem]
        return [part for part in reversed(parts) if not re.search(r"[*?]", part)]

    names = max(zip(*map(split_path, sources), strict=False), key=lambda level: len(set(level)))
    return [
        f"{name} ({index + 1})" if name in names[:index] else name
        for index, name in enumerate(names)
    ]


def _make_stem(index: int, design_name: str) -> str:
    safe_name = re.sub(r"[^\w-]+", "_", design_name)[:_MAX_STEM_LENGTH].strip("_")
    return f"design_{index}_{safe_name}"


def _match_paths(name: str) -> list[Path]:
    """Return the paths that a name or pattern matches; none if the series has not begun."""
    return [Path(name)] if Path(name).exists() else sorted(map(Path, glob.glob(name)))


def _exclude_results(names: Sequence[str], output_path: Path) -> list[str]:
    """Return ``names`` or, if they match ``output_path`` or earlier results, the other files."""
    matches = [_match_paths(name) for name in names]
    if not all(matches):
        return list(names)
    paths = [path for group in matches for path in group]
    if is_directory := len(paths) == 1 and paths[0].is_dir():
        paths = sorted(path for path in paths[0].iterdir() if not path.name.startswith("."))
    results = {
        directory / name.split("/")[0]
        for directory in {path.parent for path in paths}
        for name in read_previous_results(directory).files
    }
    results |= {
        p for p in paths if p.name == output_path.name and p.resolve() == output_path.resolve()
    }
    inputs = [p for p in paths if p not in results and not (is_directory and is_saved_moments(p))]
    if not 0 < len(inputs) < len(paths):
        return list(names)
    if is_directory:
        # A case has subdirectories, and probe files have no suffix. Their readers skip results.
        if not all(path.is_file() and path.suffix for path in inputs):
            return list(names)
        index_files = [path for path in inputs if path.suffix in INDEX_SUFFIXES]
        inputs = index_files if len(index_files) == 1 else inputs
    return list(map(str, inputs))
