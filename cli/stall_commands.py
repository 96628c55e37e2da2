"""The commands on whole pressure recordings: ``stall``, for one run or many, and ``train``."""

import glob
import os
import re
import signal
import threading
from argparse import Namespace
from concurrent import futures
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.diagnostics import format_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.parallel import get_thread_count
from ..algorithms.stall.analysis import analyse_recording
from ..algorithms.stall.campaign import Campaign, RunSummary
from ..algorithms.stall.classifier import load_model
from ..algorithms.stall.recording import Recording
from ..algorithms.stall.result import StallResult
from ..algorithms.stall.settings import Regime, StallSettings, TrainingSettings
from ..filters.declarations import STALL_REGIMES
from ..filters.stall_filters import create_spectrogram_image
from ..formats.export import write_tables, write_vtk
from ..formats.file_access import get_natural_sort_key, get_suffix
from ..formats.probes import is_probe_path
from ..formats.reader_settings import SignalFileSettings, TableSettings
from ..formats.recordings import read_baseline, read_onsets, read_recording
from ..formats.signal_formats import SIGNAL_SUFFIXES
from .console import format_error, format_table, print_lines, show_progress, silence_vtk
from .output_directory import REPORT, OutputDirectory, read_previous_results, save_static_figures
from .parser import get_setting_values

_INCEPTION_KEYS = ("kind", "time", "revolution", "sensor", "speed", "growth")
_MAX_STEM_LENGTH = 40  # characters of a file's name in the name of its run's directory


def run_stall(arguments: Namespace) -> None:
    files = [
        path for name in arguments.files for path in _list_recordings(name, arguments.encoding)
    ]
    _resolve_rpm(arguments)
    if arguments.baseline and not Path(arguments.baseline).exists():
        if not re.fullmatch(r"[\d.e+-]+:[\d.e+-]+", arguments.baseline):
            raise InputError(
                f"--baseline {arguments.baseline} is neither a file nor a range such as 0:4."
            )
        arguments.baseline_range, arguments.baseline = arguments.baseline, None
    get_setting_values(arguments, STALL_REGIMES.settings)  # Fail here, and not in every run.
    output = OutputDirectory(arguments.out, [*files, arguments.baseline, arguments.model], "stall")
    if files == arguments.files[:1]:
        findings = _list_findings(_analyse_file(files[0], output, arguments))
    else:
        findings = _analyse_campaign(files, output, arguments).findings
    print_lines(*findings, output.describe_output(arguments.report))


def run_train(arguments: Namespace) -> None:
    from ..algorithms.stall.training import train_on_recordings

    _resolve_rpm(arguments)
    training = TrainingSettings.from_mapping(vars(arguments))
    settings = StallSettings.from_mapping(vars(arguments))
    try:
        if Path(arguments.out).exists():
            load_model(arguments.out)
    except InputError:
        raise InputError(
            f"{arguments.out} is no model and would be overwritten. Choose another --out."
        ) from None
    onsets = None
    if arguments.onsets:
        onsets = read_onsets(arguments.onsets, arguments.files, arguments.encoding)
    recordings = [_read_training_recording(path, arguments) for path in arguments.files]
    with show_progress("Training") as on_progress:
        model = train_on_recordings(recordings, settings, training, on_progress, onsets)
    model.save(arguments.out)
    for name, counts in model.scores.items():
        print_lines(*_format_confusion_matrix(name.replace("_", "-"), np.array(counts)))
    if "held_out" not in model.scores:
        print_lines("No run was held out, so these scores are biased. Give 3 runs or --hold-out.")
    print_lines(f"Wrote {arguments.out}: a {model.kind} network with {model.n_weights:,} weights.")


def get_reader_settings(
    path: str, arguments: Namespace
) -> tuple[SignalFileSettings, TableSettings]:
    """Return how to parse the file at ``path``, and how to choose among its channels."""
    options = vars(arguments) | {"file_name": path}
    return SignalFileSettings.from_mapping(options), TableSettings.from_mapping(options)


def write_stall_results(
    result: StallResult,
    title: str,
    output: OutputDirectory,
    arguments: Namespace,
    parent_link: str = "",
) -> None:
    """Write one run's files. ``parent_link`` is the relative URL of its campaign's report."""
    settings = get_setting_values(arguments, STALL_REGIMES.settings) | vars(result.settings)
    settings["pressure"] = result.recording.names
    findings = _list_findings(result)
    summary = {"input": title, **_summarize_run(result), "findings": findings, "settings": settings}
    orders, amplitudes = result.spectrum
    frequencies = orders * result.record.rpm / 60
    spectrum = {"Order": orders, "Frequency": frequencies, "Amplitude": amplitudes}
    with output.stage_results(summary) as directory:
        image = create_spectrogram_image(result, in_orders=settings["axes"] == "orders")
        write_vtk(image, directory / "spectrogram.vti")
        write_tables({**result.input_clock_tables, "spectrum": spectrum}, directory)
        if arguments.report:
            from .reports.stall_report import write_stall_report

            write_stall_report(directory / REPORT, result, title, findings, settings, parent_link)
        save_static_figures(result, directory, arguments.figures)


def _resolve_rpm(arguments: Namespace) -> None:
    """Move a column's name from ``--rpm`` to ``--rpm-column``."""
    if re.search(r"[^\d.e+\-, ]", str(arguments.rpm)):
        arguments.rpm, arguments.rpm_column = 0, arguments.rpm


def _list_recordings(name: str, encoding: str) -> list[str]:
    """Expand a directory or a pattern. An unmatched name is kept, to fail in its own row."""
    path = Path(name)
    if path.is_dir() and not is_probe_path(path, encoding):
        results = read_previous_results(path).files
        entries = [entry for entry in path.iterdir() if entry.name not in results]
        entries = [entry for entry in entries if entry.is_file() and not entry.name.startswith(".")]
        paths = [entry for entry in entries if get_suffix(entry) in SIGNAL_SUFFIXES]
        if not paths:
            raise InputError(f"{name} holds no record of pressures that is known by its suffix.")
    else:
        paths = [] if path.exists() else list(map(Path, glob.glob(name)))
    return list(map(str, sorted(paths, key=get_natural_sort_key))) or [name]


def _analyse_file(
    path: str, output: OutputDirectory, arguments: Namespace, parent_link: str = ""
) -> StallResult:
    settings = StallSettings.from_mapping(vars(arguments))
    model = load_model(arguments.model) if arguments.model else None
    recording, baseline = read_recording(*get_reader_settings(path, arguments)), None
    if arguments.baseline:
        reader_settings = get_reader_settings(arguments.baseline, arguments)
        baseline = read_baseline(*reader_settings, recording.names or ())
    with show_progress("Analysing") as on_progress:
        result = analyse_recording(recording, settings, baseline, model, on_progress)
    write_stall_results(result, path, output, arguments, parent_link)
    return result


def _list_findings(result: StallResult) -> tuple[str, ...]:
    return format_diagnostics([*result.diagnostics, *result.recording.diagnostics])


def _summarize_run(result: StallResult) -> dict[str, Any]:
    """Return the values of ``summary.json``; None for those that do not apply."""
    inception, curve = result.inception, result.characteristic
    return {
        "verdict": result.verdict,
        "sample_rate": result.recording.mean_sample_rate,
        "transition_onset": result.transition_onset,
        "stall_onset": result.stall_onset,
        "stall_frequency": result.longest_stall.frequency if result.longest_stall else None,
        "cell_count": result.cell_count,
        "cell_speed": result.cell_speed,
        "inception": {k: getattr(inception, k) for k in _INCEPTION_KEYS} if inception else None,
        "stall_point": curve.stall._asdict() if curve and curve.stall else None,
        "recovery_point": curve.recovery._asdict() if curve and curve.recovery else None,
        "hysteresis": curve.hysteresis if curve else None,
        "n_windows": len(result.time),
        "entropy_floor": result.entropy_floor,
        "feature_limits": result.limits,
        "caveats": result.caveats,
    }


def _analyse_campaign(files: list[str], output: OutputDirectory, arguments: Namespace) -> Campaign:
    arguments.indicators = True  # The campaign compares how early each indicator warns.
    digit_count = len(str(len(files)))
    stems = [re.sub(r"[^A-Za-z0-9_-]+", "_", Path(path).stem)[:_MAX_STEM_LENGTH] for path in files]
    run_paths = [f"runs/{number:0{digit_count}}-{stem}" for number, stem in enumerate(stems, 1)]
    summary: dict[str, Any] = {"inputs": files}
    with output.stage_results(summary) as directory:
        jobs = [(f, directory / path, arguments) for f, path in zip(files, run_paths, strict=True)]
        campaign = Campaign(_analyse_in_processes(jobs))
        if not campaign.analysed:
            raise InputError(f"No run could be analysed. {campaign.runs[0].problem}")
        summary["runs"] = [
            {"folder": None if run.problem else run_paths[row]}
            | {name: values[row] for name, values in campaign.tables["campaign"].items()}
            for row, run in enumerate(campaign.runs)
        ]
        summary.update(feature_limits=campaign.limits, findings=campaign.findings)
        write_tables(campaign.tables, directory)
        if arguments.report:
            from .reports.stall_report import write_campaign_report

            run_links = [f"{path}/{REPORT}" for path in run_paths]
            write_campaign_report(directory / REPORT, campaign, run_links)
        save_static_figures(campaign, directory, arguments.figures)
    return campaign


def _analyse_in_processes(jobs: list[tuple[str, Path, Namespace]]) -> tuple[RunSummary, ...]:
    """Run `_analyse_run` on each job's arguments. A crash fails only the run that caused it."""
    import multiprocessing

    context = multiprocessing.get_context("spawn")  # Forking is unsafe beside threads.
    worker_count = min(get_thread_count(), len(jobs))
    with futures.ProcessPoolExecutor(worker_count, context, _initialize_worker) as pool:
        submitted = [pool.submit(_analyse_run, *job) for job in jobs]
        with show_progress("Analysing") as on_progress:
            for done_count, _ in enumerate(futures.as_completed(submitted), 1):
                on_progress(done_count / len(jobs))
    runs: list[RunSummary] = []
    for job, future in zip(jobs, submitted, strict=True):
        if not (error := future.exception()):
            runs.append(future.result())
        elif len(jobs) > 1:  # A crash breaks the whole pool, so retry the job alone.
            runs += _analyse_in_processes([job])
        else:
            runs.append(RunSummary(job[0], problem=f"{job[0]}: {error!r}"))
    return tuple(runs)


def _initialize_worker() -> None:
    import multiprocessing

    def exit_with_parent() -> None:
        # A killed parent cannot shut down its pool.
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ["OMP_NUM_THREADS"] = "1"  # The other runs use the other cores.
    os.environ["TQDM_DISABLE"] = "1"  # The parent draws the only progress bar.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    silence_vtk()


def _analyse_run(path: str, directory: Path, arguments: Namespace) -> RunSummary:
    try:
        output = OutputDirectory(directory, [], "stall")
        result = _analyse_file(path, output, arguments, parent_link=f"../../{REPORT}")
    except (InputError, MemoryError) as error:
        return RunSummary(path, problem=format_error(error))
    return RunSummary.from_result(path, result)


def _read_training_recording(path: str, arguments: Namespace) -> Recording:
    try:
        recording = read_recording(*get_reader_settings(path, arguments))
        recording.grid  # noqa: B018  Validates the samples, while the path is known.
    except InputError as error:
        raise InputError(f"Training run {path}: {error}") from None
    print_lines(*(f"{path}: {diagnostic}" for diagnostic in recording.diagnostics))
    return recording


def _format_confusion_matrix(run_set: str, counts: np.ndarray) -> list[str]:
    """Format ``(3, 3)`` window counts, with labels in rows and predictions in columns."""
    labels = [Regime(index).label for index in range(len(counts))]
    rows = [["label / model", *labels, "recall"]]
    for index, row in enumerate(counts):
        rows.append([labels[index], *row, f"{row[index] / row.sum():.1%}" if row.sum() else "-"])
    accuracy = counts.trace() / counts.sum()
    heading = f"On the {run_set} runs it agrees with {accuracy:.2%} of the labels:"
    return [heading, *format_table(rows, ">" * len(rows[0]))]
