"""Accumulating into a moments file: from files on disk, from a running solver, or in a filter."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.arrays import Array, find_runs, match_times, split_range
from ..algorithms.diagnostics import collect_diagnostics, emit_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.files import FilePath, lock_for_writing
from ..algorithms.mixing.accumulator import (
    MomentAccumulator,
    RunMismatchError,
    SnapshotBuffer,
    classify_new_snapshots,
    emit_exclusions,
    select_probe_times,
)
from ..algorithms.mixing.geometry import Association
from ..algorithms.mixing.moments import Moments
from ..algorithms.mixing.screening import describe_invalid
from ..algorithms.mixing.settings import SeriesSettings
from ..algorithms.mixing.sums import compute_moments
from ..algorithms.parallel import SERIAL
from ..algorithms.parameters import accept_settings
from ..algorithms.summary.moments_diagnostics import MomentsCode
from ..algorithms.summary.reader_diagnostics import ReaderCode
from ..formats import vtk_data
from ..formats.file_access import expand_paths
from ..formats.mesh_locations import GHOST_ARRAY, MeshLocations
from ..formats.moments_file import MeshMoments, is_saved_moments, load_moments
from . import mesh_source
from .algorithm import Algorithm
from .declarations import SAVE_MIXING_MOMENTS, FileSettings
from .distributed_moments import gather_moments, scatter_moments
from .mesh_readers import open_series
from .mesh_source import MeshArrays, MeshSource, select_steps
from .mixing_moments import MixingMoments, adopt_saved_settings
from .mpi import get_communicator
from .pipeline import Upstream, get_time_steps
from .region_of_interest import RegionOfInterest

_LOOKAHEAD_STEPS = 17  # a prime, so as not to alias with a pulsed stream
_MAX_IN_SITU_SNAPSHOTS = 32  # in memory


class IncompleteTimeStepError(InputError):
    """An error that the solver's next write may resolve."""


class _WriteConflictError(Exception):
    """Another writer saved some of a batch's steps while the batch was being read."""


class _DiagnosticLog:
    """Passes the sentence of each distinct diagnostic to a callback, once."""

    def __init__(self, callback: Callable[[str], None]) -> None:
        self._callback, self._reported = callback, set[str]()

    @contextmanager
    def capture(self) -> Iterator[None]:
        try:
            with collect_diagnostics() as diagnostics:
                yield
        finally:
            emit_diagnostics(diagnostics)
            for diagnostic in diagnostics:
                if repr(diagnostic) not in self._reported:
                    self._reported.add(repr(diagnostic))
                    self._callback(str(diagnostic))


def _save_moments(moments: MeshMoments, path: Path) -> None:
    moments.save(path)
    times = moments.moments.times
    MomentsCode.SAVED.emit(count=len(times), first=times[0], last=times[-1], path=path)


class MomentsStore:
    """Moments on disk, which are reported as saved only once they are.

    An invalid step is kept out, and a different run is refused. Several stores may add to one file
    at the same time.

    Parameters
    ----------
    path : path
        A ``.vtu`` file, new or to add to.
    say : callable, optional
        Receives a sentence for each save, and for whatever is inferred or left out.
    progress : callable, optional
        Receives the fraction, from 0 to 1, of each batch that has been read.
    """

    @accept_settings(SeriesSettings)
    def __init__(
        self,
        path: FilePath,
        say: Callable[[str], None] = lambda sentence: None,
        progress: Callable[[float], None] | None = None,
        **settings: Any,
    ) -> None:
        self.path, self.changed, self._log = Path(path), False, _DiagnosticLog(say)
        self._settings = SeriesSettings.from_options(settings)
        self._on_progress = progress or mesh_source.ignore_progress
        self._accumulator = MomentAccumulator(keep_all=self._settings.keep_all)
        self._saved: MeshMoments | None = None
        self._file_version: Any = None  # when the file was last read or written here
        self._verified_input: Any = None  # the arguments last compared with the file
        self._rejected_times: set[float] = set()
        self._newest_error = ""
        self._reload_with_lock()
        times, settings_in_range = self._accumulator.times, replace(self._settings, stride=1)
        if count := len(times) - len(select_steps(times, settings_in_range)):
            say(str(MomentsCode.STEPS_OUTSIDE_RANGE.create(path=path, count=count)))

    def add(self, new: MeshMoments, others: Iterable[MeshMoments] = ()) -> None:
        """Merge ``new`` and any ``others``, of the same mesh and run, into the file."""
        if self._settings.time_range or self._settings.stride > 1:
            raise InputError(
                "Saved moments are fixed to their time steps, and are merged whole, got "
                f"time_range={self._settings.time_range} and stride={self._settings.stride}. "
                "Give the time range when clustering them."
            )
        with self._log.capture():
            for other in others:
                new.check_mesh(other.locations)
                accumulator = MomentAccumulator(new.moments, self._settings.keep_all)
                new = replace(new, moments=accumulator.merge(other.moments))
            adopt_saved_settings(new, self._settings)
            with lock_for_writing(self.path):
                self._reload_if_modified()
                self._accumulator.is_same_run = False
                self._merge_and_save(new)

    def take_new_steps(
        self,
        names: Sequence[FilePath],
        batch: int = 50,
        region: Mapping[str, Any] | None = None,
        **text: Any,
    ) -> None:
        """Add the steps that the file lacks, of the series ``names``, saving every ``batch``.

        ``text`` holds the settings of `open_series` for tables of points, and ``region`` those of
        `RegionOfInterest`.
        """
        while True:
            with suppress(_WriteConflictError):
                return self._add_missing_steps(names, batch, region or {}, text)

    def _add_missing_steps(
        self, names: Sequence[FilePath], batch: int, region: Mapping[str, Any], text: dict[str, Any]
    ) -> None:
        self._reload_with_lock()
        with self._log.capture():
            on_points = self._resolve_settings().association == "points"
        try:
            reader, port = open_series(*names, cell_to_point=on_points, **text)
        except InputError as error:
            raise IncompleteTimeStepError(error) from None
        if self.path.resolve() in {path.resolve() for path in expand_paths(names)}:
            raise InputError(f"{self.path} is among the input files. Choose another --out.")
        output = reader, port
        if any(region.values()):
            output = RegionOfInterest(**region).connect(output), 0
        output[0].UpdateInformation()
        upstream = Upstream.from_output(*output)
        input_times = get_time_steps(reader.GetOutputInformation(0))  # also for probe histories
        self._reject_rounded_times(reader, input_times)
        if not len(select_steps(input_times, self._settings)):
            raise IncompleteTimeStepError(f"{names[0]} has no readable time step in the range.")
        steps = _select_resumed_steps(input_times, self._settings, self._accumulator.moments)
        times, is_unread = input_times[steps], np.ones(len(steps), bool)
        # A poll that finds no new step need not read the same input again.
        is_verified = self._verified_input == (names, region, text)
        if not is_verified or self._find_pending(times, is_unread).any():
            self._verify_input(reader, upstream, input_times)
            self._verified_input = names, region, text
        # A rejected step may prove to be the start of a lasting change, and is then read again.
        while (is_pending := self._find_pending(times, is_unread)).any():
            is_unread &= ~is_pending
            # Probe files are parsed whole, so intermediate saves would gain nothing.
            for part in _split_batches(is_pending, len(steps) if port else batch):
                with self._log.capture():
                    self._add_batch(upstream, steps[part], steps[part[-1] + 1 :])
        if not match_times(times[-1:], self._accumulator.times)[0]:
            raise IncompleteTimeStepError(f"Did not save {self._newest_error}.")

    def _add_batch(self, upstream: Upstream, steps: Array, later_steps: Array) -> None:
        try:
            source = self._open_source(upstream, steps, later_steps)
            self._check_mesh(source.locations)
            new, statuses = self._accumulator.read_valid(source)
        except InputError as error:
            raise (error if len(later_steps) else IncompleteTimeStepError(error)) from None
        if len(later_steps):
            self._rejected_times.update(source.times[statuses > 0])
            emit_exclusions(statuses, source.times)
        else:  # The next poll reads the newest step again, as the solver may rewrite it.
            self._newest_error = describe_invalid(statuses, source.times)
        if new:
            with lock_for_writing(self.path):
                self._reload_if_modified()
                if match_times(new.times, self._accumulator.times).any():
                    raise _WriteConflictError
                self._merge_and_save(MeshMoments(source.data, source.locations, new))

    def _resolve_settings(self) -> SeriesSettings:
        return adopt_saved_settings(self._saved, self._settings) if self._saved else self._settings

    def _open_source(self, upstream: Upstream, steps: Array, later_steps: Array) -> MeshSource:
        settings = self._resolve_settings()
        time = upstream.times[steps[0 if settings.tracers else -1]] if len(upstream.times) else 0
        interpolate = not self._saved or self._saved.moments.is_interpolated
        source = mesh_source.open_mesh_source(
            upstream, upstream.fetch(time), settings, SERIAL, "", True, steps, interpolate
        )
        source.on_progress = self._on_progress
        if source.inactive_names:  # The file's tracers are final, and a stream may open later.
            lookahead = later_steps[:: max(len(later_steps) // _LOOKAHEAD_STEPS, 1)]
            try:
                source.read_first_pass(lookahead)
            except InputError:
                source.read_first_pass()
        return source

    def _check_mesh(self, locations: MeshLocations) -> None:
        if self._saved:
            self._saved.check_mesh(locations)

    def _verify_input(self, reader: Any, upstream: Upstream, input_times: Array) -> None:
        """Read up to three saved steps again, and reject a different mesh or run."""
        saved_times, errors, self._accumulator.is_same_run = self._accumulator.times, [], False
        probes = np.searchsorted(input_times, select_probe_times(saved_times, input_times))
        for step in probes[:, None]:
            try:
                with collect_diagnostics():
                    source = self._open_source(upstream, step, step[:0])
                    probe = compute_moments(source)
            except InputError as error:
                # An index file can list a step that was deleted after it was saved.
                if not (isinstance(reader, Algorithm) and reader.GetLastError()):
                    errors.append(error)
                continue
            self._check_mesh(source.locations)
            self._accumulator.verify_run(probe, input_times[0])
        # If there are new steps, reading them reports the error.
        if errors and len(errors) == len(probes) and match_times(input_times[-1:], saved_times)[0]:
            raise IncompleteTimeStepError(errors[-1])

    def _reject_rounded_times(self, reader: Any, times: Array) -> None:
        """Rounded times are respaced as their series grows, so saved steps would appear new."""
        saved = self._accumulator.times
        inner = saved[(times.min(initial=np.inf) < saved) & (saved < times.max(initial=-np.inf))]
        if isinstance(reader, Algorithm) and not match_times(inner, times).all():
            reader.Update()
            if any(item.code is ReaderCode.TIMES_ROUNDED for item in reader.diagnostics):
                raise InputError(
                    "The series' times are saved with too few digits to tell new steps from those "
                    f"in {self.path}. Accumulate the finished series into a new file."
                )

    def _find_pending(self, times: Array, is_unread: Array) -> Array:
        """Return the mask of the unsaved ``times``, except rejected ones that are still invalid."""
        if not (moments := self._accumulator.moments):
            return is_unread.copy()
        invalid_times = moments.trace.times[classify_new_snapshots(moments.trace) > 0]
        is_invalid = match_times(times, invalid_times)
        was_rejected = np.isin(times, list(self._rejected_times))
        self._rejected_times.difference_update(times[~is_invalid])
        return ~match_times(times, moments.times) & np.where(was_rejected, ~is_invalid, is_unread)

    def _merge_and_save(self, new: MeshMoments) -> None:
        """Change the state only if the save succeeds. The caller holds the file's lock."""
        self._check_mesh(new.locations)
        accumulator = replace(self._accumulator)
        merged = replace(self._saved or new, moments=accumulator.merge(new.moments))
        _save_moments(merged, self.path)
        self._saved, self._accumulator, self.changed = merged, accumulator, True
        self._file_version = self._get_file_version()

    def _reload_with_lock(self) -> None:
        if self.path.exists():
            with lock_for_writing(self.path):
                self._reload_if_modified()

    def _reload_if_modified(self) -> None:
        if not self.path.exists() or self._get_file_version() == self._file_version:
            return
        if not is_saved_moments(self.path):
            raise InputError(
                f"{self.path} holds no saved moments and would be overwritten. "
                "Choose another --out."
            )
        self._file_version, self._saved = self._get_file_version(), load_moments(self.path)
        self._accumulator = MomentAccumulator(self._saved.moments, self._settings.keep_all)

    def _get_file_version(self) -> tuple[int, int, int]:
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def _select_resumed_steps(times: Array, settings: SeriesSettings, saved: Moments | None) -> Array:
    """Return `select_steps`, counting the stride from ``saved`` steps, which may be deleted."""
    if settings.stride == 1 or not saved:
        return select_steps(times, settings)
    steps, known_times = select_steps(times, replace(settings, stride=1)), saved.all_times
    is_known = match_times(times[steps], known_times)
    new_times = times[steps[~is_known]]
    anchors = known_times[np.maximum(np.searchsorted(known_times, new_times) - 1, 0)]
    all_times, is_later = np.union1d(known_times, new_times), new_times > known_times[-1]
    offsets = np.searchsorted(all_times, new_times) - np.searchsorted(all_times, anchors)
    # Steps after the last known one may be deleted too. The time step gives their number.
    later = new_times[is_later]
    intervals = [*np.diff(later[:2]), *np.diff(known_times[-2:]) / settings.stride]
    if len(later) and intervals and not match_times(known_times[-1:], times)[0]:
        offsets[is_later] += max(round((later[0] - known_times[-1]) / intervals[0]) - 1, 0)
    return np.union1d(steps[is_known], steps[~is_known][offsets % settings.stride == 0])


def _split_batches(is_pending: Array, size: int) -> list[Array]:
    """Split into consecutive indices. The newest is alone, as the solver may be writing it."""
    runs = [np.arange(run.start, run.stop) for run in find_runs(is_pending[:-1])]
    batches = [run[span] for run in runs for span in split_range(len(run), size)]
    return [*batches, np.array([len(is_pending) - 1])] if is_pending[-1] else batches


class InSitu:
    """Takes each time step from a running solver, as in a Catalyst script. Every rank calls it.

    A few snapshots are buffered in memory, and none is written. If the file exists, the moments
    continue from it, on any number of ranks, and the times that it holds are skipped. A different
    run is refused. A checkpoint that cannot be written is retried at the next one.

    Parameters
    ----------
    path : path
        The ``.vtu`` file of the moments, which each checkpoint replaces atomically.
    save_every : int
        Snapshots between checkpoints.
    say : callable, optional
        Receives, on the first rank, a sentence for each save and for whatever is left out.
    """

    @accept_settings(SeriesSettings)
    def __init__(
        self,
        path: FilePath,
        save_every: int = 200,
        say: Callable[[str], None] = print,
        **settings: Any,
    ) -> None:
        checked, self._ranks = SeriesSettings.from_options(settings), get_communicator()
        if not checked.tracers:
            raise InputError("Name the tracers: the first steps of a run cannot show them all.")
        if save_every < 1 or Path(path).suffix != ".vtu":
            raise InputError(f"Give save_every > 0 and a .vtu path, got {save_every} and {path}.")
        self._path, self._save_every = Path(path), save_every
        self._log = _DiagnosticLog(say if self._ranks.rank == 0 else lambda sentence: None)
        self._accumulator = MomentAccumulator(None, checked.keep_all, self._ranks)
        self._buffer: SnapshotBuffer | None = None  # created, with the mesh, at the first step
        self._mismatch: RunMismatchError | None = None
        self._saved, times = None, np.empty(0)  # on the first rank, until it is scattered
        with self._log.capture(), self._ranks.share_errors():
            if self._ranks.rank == 0 and self._path.exists():
                self._saved = load_moments(self._path)
                checked = adopt_saved_settings(self._saved, checked)
                times = self._saved.moments.times
        self._settings, self._saved_times = self._ranks.gather((checked, times))[0]
        self._probe_times = select_probe_times(self._saved_times, self._saved_times)
        self._latest = self._saved_times[-1:]  # the newest time that was taken, if any
        self._step_count = len(self._latest)  # The stride counts from the last saved step.
        self._unsaved_count, self._input_start = 0, np.inf

    def add(self, time: float, data: Any) -> None:
        """Take ``data``, this rank's piece of the mesh at ``time``."""
        if self._mismatch:
            raise self._mismatch.with_traceback(None)
        times, self._input_start = np.array([float(time)]), min(self._input_start, float(time))
        if not len(select_steps(times, self._settings)):
            return
        with self._record_outcome():
            if not ((times <= self._latest).any() or match_times(times, self._latest)[0]):
                self._step_count += 1
                if (self._step_count - 1) % self._settings.stride == 0:
                    self._add_snapshot(float(time), data)
            elif not np.array_equal(self._latest, self._saved_times[-1:]):
                MomentsCode.REPEATED_TIMES_SKIPPED.emit()
            else:
                if match_times(times, self._probe_times)[0]:
                    buffer = self._buffer_snapshot(float(time), data)
                    probe, buffer.snapshots = compute_moments(buffer, ranks=self._ranks), {}
                    self._accumulator.verify_run(probe, self._input_start)
                MomentsCode.SAVED_STEPS_SKIPPED.emit(path=self._path)

    def save(self) -> None:
        """Write a checkpoint, or raise on every rank. Call it once more when the run ends."""
        if self._mismatch or not self._buffer:
            return
        with self._record_outcome():
            self._buffer.flush_into(self._accumulator)
            if (moments := self._accumulator.moments) and self._unsaved_count:
                local = MeshMoments(self._arrays.data, self._arrays.locations, moments)
                whole = gather_moments(local, self._ranks)
                with self._ranks.share_errors():
                    if whole:
                        _save_moments(whole, self._path)
                self._unsaved_count = 0

    @contextmanager
    def _record_outcome(self) -> Iterator[None]:
        """Log the diagnostics, and remember a different run, so that it is never saved."""
        try:
            with self._log.capture():
                yield
        except RunMismatchError as error:
            self._mismatch = error
            raise

    def _add_snapshot(self, time: float, data: Any) -> None:
        is_first = np.array_equal(self._latest, self._saved_times[-1:])
        buffer = self._buffer_snapshot(time, data)
        self._latest, self._unsaved_count = np.array([time]), self._unsaved_count + 1
        is_checkpoint = self._unsaved_count % self._save_every == 0
        # The first is flushed at once, so that a different run is reported at its start.
        if is_first or is_checkpoint or len(buffer.snapshots) >= buffer.capacity:
            buffer.flush_into(self._accumulator)
        if is_checkpoint:
            try:
                self.save()
            except (OSError, MemoryError, InputError) as error:  # on all ranks, or on none
                MomentsCode.CHECKPOINT_FAILED.emit(
                    path=self._path, time=time, error=repr(error), count=self._unsaved_count
                )

    def _buffer_snapshot(self, time: float, data: Any) -> SnapshotBuffer:
        """Copy the selected arrays, as the solver will overwrite its own."""
        self._buffer = buffer = self._buffer or self._create_buffer(time, data)
        snapshot, names = np.empty_like(self._template), buffer.schema.array_names
        with self._ranks.share_errors():
            self._arrays.read_snapshot(self._arrays.locations, names, data, time, snapshot)
        buffer.snapshots[time] = snapshot
        return buffer

    def _create_buffer(self, time: float, data: Any) -> SnapshotBuffer:
        """Copy the mesh, select its arrays, and distribute any saved moments to the ranks."""
        settings, ranks, mesh = self._settings, self._ranks, data.NewInstance()
        mesh.DeepCopy(data)
        available = mesh_source.list_available_arrays(mesh, settings.association != "points", ranks)
        candidates = (MeshArrays(mesh, time, arrays, ranks) for arrays in available)
        self._arrays = arrays = max(
            candidates, key=lambda item: item.count_matches(settings.tracers)
        )
        tracers, averaged = arrays.validate_names(settings.tracers, settings)
        arrays.select_arrays(tracers, averaged, settings, is_for_saving=True)
        self._template = arrays.allocate_tile(arrays.locations, arrays.schema.array_names, 1)[:, 0]
        for block in mesh_source.list_data_sets(mesh):
            for attributes in map(block.GetAttributes, Association):
                for name in vtk_data.get_vtk_arrays(attributes).keys() - {GHOST_ARRAY}:
                    attributes.RemoveArray(name)
        if len(self._saved_times):
            self._accumulator.moments = scatter_moments(
                self._saved, arrays.geometry.positions, ranks
            )
            self._saved = None
        buffer = SnapshotBuffer(arrays.schema, max(ranks.gather(arrays.locations.size)))
        buffer.capacity = min(buffer.capacity, _MAX_IN_SITU_SNAPSHOTS)
        return buffer


class SaveMixingMoments(MixingMoments):
    """Adds a time series' moments to one file, from any number of ranks."""

    declaration = SAVE_MIXING_MOMENTS

    def _execute(self, outputs: list[Any]) -> None:
        if not (path := self._get_settings(FileSettings).file_name):
            raise InputError("Choose the Moments File, such as moments.vtu.")
        super()._execute(outputs)
        whole = gather_moments(self._attach_mesh(outputs[0]), self._ranks)
        with self._ranks.share_errors():
            if whole:
                MomentsStore(path, keep_all=self._values["keep_all"]).add(whole)
