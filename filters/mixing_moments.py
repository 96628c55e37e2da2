"""Loading a filter's input, a time series or saved moments, once into cached moments."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..algorithms.arrays import Array
from ..algorithms.diagnostics import collect_diagnostics, emit_diagnostics
from ..algorithms.errors import InputError
from ..algorithms.mixing.accumulator import MomentAccumulator
from ..algorithms.mixing.moments import Moments
from ..algorithms.mixing.screening import ScreenedMoments, screen_moments
from ..algorithms.mixing.settings import REMAINDER, VELOCITY, SeriesSettings
from ..algorithms.parallel import Communicator
from ..algorithms.summary.moments_diagnostics import MomentsCode
from ..formats.mesh_locations import MeshLocations
from ..formats.moments_file import MeshMoments, extract_moments
from ..formats.vtk_data import copy_blocks
from . import mesh_source
from .algorithm import AbortedError
from .declarations import MIXING_MOMENTS
from .mesh_geometry import MeshGeometry
from .mesh_source import MeshSource, ProgressCallback, ignore_progress
from .pipeline import TemporalReduction, Upstream, request_time


@dataclass(frozen=True)
class InputRequest:
    """What a filter needs from its input."""

    upstream: Upstream
    settings: SeriesSettings
    fuel: str = ""
    cache_tiles: bool = False  # so that single locations' histories need no second pass
    allow_missing_tracers: bool = False  # One design of several need not have them all.
    is_for_saving: bool = False  # Accumulate in segments, and keep the start-up transient.

    @property
    def key(self) -> Any:
        return self.upstream.state, self.upstream.times.tobytes(), self.settings


@dataclass(frozen=True)
class LoadedInput:
    """The moments of one input, with their mesh. Saved moments have no ``source``."""

    screened: ScreenedMoments
    locations: MeshLocations
    geometry: MeshGeometry
    source: MeshSource | None = None
    are_tracers_guessed: bool = False

    @property
    def is_time_series(self) -> bool:
        return self.source is not None and self.source.is_time_series

    @property
    def has_histories(self) -> bool:
        return self.source is not None

    def resolve_name(self, name: str) -> str:
        """Return the tracer that the array ``name`` belongs to."""
        return self.source.resolve_name(name) if self.source else name

    def are_histories_cached(self) -> bool:
        """Return whether `read_histories` reads no input file. Collective."""
        return self.source is not None and self.source.are_histories_cached()

    def read_histories(
        self, locations: list[int], progress: ProgressCallback = ignore_progress
    ) -> Array:
        """Return ``(tracers and any density, locations, snapshots used)``. Collective."""
        assert self.source
        self.source.on_progress = progress
        try:
            return self.source.read_histories(locations)
        finally:
            self.source.on_progress = ignore_progress


class MomentsCache:
    """Holds the last `LoadedInput`, or the reason why loading failed."""

    def __init__(self, ranks: Communicator) -> None:
        self.loaded: LoadedInput | None = None
        self._ranks, self._key, self._fuel, self._failure = ranks, None, "", ""

    def is_current(self, request: InputRequest) -> bool:
        """Return whether ``request`` would read the same arrays of this rank's same input."""
        if self._key != request.key:
            return False
        if not (loaded := self.loaded):
            return bool(self._failure) and request.fuel == self._fuel
        if request.fuel == self._fuel or not loaded.source:
            return True
        names, fuel = {"", *loaded.screened.moments.names}, loaded.resolve_name(request.fuel)
        if loaded.are_tracers_guessed:
            return fuel in names
        # The previous fuel must not have added a tracer.
        tracers = {"", *map(loaded.resolve_name, request.settings.tracers)}
        return names <= tracers and fuel in {*names, REMAINDER}

    def select_update_time(self, request: InputRequest) -> float:
        """Return the time to request from upstream, whatever the animation time.

        That is the first if named tracers are about to be read. Otherwise it is the last, which
        shows the tracers best, and which the reader still holds after a pass.
        """
        is_current = self.is_current(request)
        if is_current and self.loaded and self.loaded.source:
            return self.loaded.screened.moments.times[-1]
        steps = mesh_source.select_latest_steps(request.upstream, request.settings)[0]
        times = request.upstream.times[steps]
        return times[0 if request.settings.tracers and not is_current else -1]

    def load(self, request: InputRequest, data: Any, progress: ProgressCallback) -> LoadedInput:
        """Read the input, which is ``data`` at one step, unless it is unchanged on every rank."""
        with self._ranks.share_errors():
            is_stale = not self.is_current(request)
        if self._ranks.sum(is_stale):
            self.loaded, self._failure = None, ""  # Free the old moments first.
            try:
                stored = extract_moments(data, self._ranks)
                if stored:
                    self.loaded = self._load_saved(request, stored)
                else:
                    self.loaded = self._load_series(request, data, progress)
            except InputError as error:
                # A failure is cached too, or one Apply in the GUI would read the series twice.
                if self._ranks.size == 1 and not isinstance(error, AbortedError):
                    self._failure = str(error)
                raise
            finally:
                self._key, self._fuel = request.key, request.fuel
        if self.loaded is None:
            raise InputError(self._failure)
        return self.loaded

    def _load_series(
        self, request: InputRequest, data: Any, progress: ProgressCallback
    ) -> LoadedInput:
        settings, ranks = request.settings, self._ranks
        if request.allow_missing_tracers and settings.tracers:
            available = mesh_source.list_available_arrays(data, True, ranks)
            names = {name for item in available for name in item.components | item.find_histories()}
            settings = _restrict_tracers(settings, names)
        with collect_diagnostics() as diagnostics:
            source = mesh_source.open_mesh_source(
                request.upstream, data, settings, ranks, request.fuel, request.is_for_saving
            )
            source.on_progress, source.cache_tiles = progress, request.cache_tiles
            if not request.is_for_saving:
                screened = screen_moments(
                    source.read_first_pass(), source, settings.keep_all, ranks, diagnostics
                )
            else:
                if source.inactive_names:
                    source.read_first_pass()
                (accumulator := MomentAccumulator(None, settings.keep_all, ranks)).update(source)
                if not accumulator.moments:
                    raise InputError(" ".join(["No snapshot is valid.", *map(str, diagnostics)]))
                screened = ScreenedMoments(
                    accumulator.moments, np.empty(0, int), tuple(diagnostics)
                )
        if source.is_truncated:
            screened = replace(screened, left_out=np.append(screened.left_out, len(source.times)))
        source.on_progress = ignore_progress  # VTK never frees a filter that its cache refers to.
        is_guess = not settings.tracers
        return LoadedInput(screened, source.locations, source.geometry, source, is_guess)

    def _load_saved(self, request: InputRequest, stored: MeshMoments) -> LoadedInput:
        upstream, settings, ranks = request.upstream, request.settings, self._ranks
        if settings.stride > 1:
            raise InputError(f"Saved moments have fixed time steps, got stride={settings.stride}.")

        def fetch_moments(time: float) -> MeshMoments:
            if part := extract_moments(mesh_source.fetch_copy(upstream, time, ranks), ranks):
                return part
            step = upstream.describe_step(time)
            raise InputError(f"The input holds saved moments, but not at {step}.")

        with collect_diagnostics() as diagnostics:
            if len(upstream.times) > 1:  # several files, opened as one series
                stored = functools.reduce(MeshMoments.merge, map(fetch_moments, upstream.times))
            if request.allow_missing_tracers:
                settings = _restrict_tracers(settings, set(stored.moments.names))
            moments = _select_time_range(stored.moments, settings)
            adopt_saved_settings(stored, settings, request.fuel)
        if request.is_for_saving:
            screened = ScreenedMoments(moments, np.empty(0, int), tuple(diagnostics))
        else:
            screened = screen_moments(moments, None, settings.keep_all, ranks, diagnostics)
        geometry = MeshGeometry(stored.locations, stored.mesh, ranks)
        return LoadedInput(screened, stored.locations, geometry)


def _restrict_tracers(settings: SeriesSettings, available: set[str]) -> SeriesSettings:
    tracers = tuple(name for name in settings.tracers if name in available)
    return replace(settings, tracers=tracers or settings.tracers)


def _select_time_range(moments: Moments, settings: SeriesSettings) -> Moments:
    """Keep the segments that lie entirely within the time range."""
    if not settings.time_range:
        return moments
    requested = moments.times[mesh_source.select_steps(moments.times, settings)]
    kept = moments.exclude_segments(np.setdiff1d(moments.times, requested))
    if not np.isin(kept.times, requested).all():
        parts = moments.segments or (moments,)
        spans = ", ".join(f"{part.times[0]:.7g} to {part.times[-1]:.7g}" for part in parts)
        raise InputError(
            f"Saved moments are fixed to whole segments of time, here t = {spans}. "
            f"time_range={settings.time_range} must hold one or more of them."
        )
    if len(kept.times) < len(requested):
        MomentsCode.TIME_RANGE_NARROWED.emit(count=len(kept.times), total=len(requested))
    return replace(kept, trace=replace(kept.trace, has_explicit_start=True))


def adopt_saved_settings(
    stored: MeshMoments, settings: SeriesSettings, fuel: str = ""
) -> SeriesSettings:
    """Return ``settings`` with the arrays of ``stored``; reject other tracers or densities."""
    moments, association = stored.moments, stored.locations.association.plural
    tracers = {*(settings.tracers or moments.names), fuel} - {"", REMAINDER}
    if tracers != set(moments.names):
        raise InputError(
            f"Saved moments are fixed to their tracers ({', '.join(moments.names)}), "
            f"got tracers={','.join(sorted(tracers))}."
        )
    if settings.density not in ("", density := moments.density_name):
        raise InputError(
            f"These saved moments are weighted by {repr(density) if density else 'no density'}, "
            f"and cannot take {settings.density!r} afterwards. Accumulate them anew with it."
        )
    if settings.association not in ("auto", association):
        MomentsCode.ASSOCIATION_IGNORED.emit(association=association)
    available = (VELOCITY, *moments.names, *moments.averages)
    if missing := [name for name in settings.averaged if name not in available]:
        MomentsCode.AVERAGES_IGNORED.emit(names=missing)
    return replace(
        settings,
        association=association,
        tracers=moments.names,
        averaged=tuple(moments.averages),
        density=density,
    )


class MixingMoments(TemporalReduction):
    """Reads the tracers once; `mesh_moments` then holds what can be saved and merged.

    Invalid snapshots are kept out, and a start-up transient can be left out later.
    """

    declaration = MIXING_MOMENTS

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._cache = MomentsCache(self._ranks)

    @property
    def mesh_moments(self) -> MeshMoments:
        """The moments with their mesh."""
        return self._attach_mesh(self.run().GetOutputDataObject(0))

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        with self._catch_errors(report=False):
            time = self._cache.select_update_time(self._create_request())
            request_time(inputs[0].GetInformationObject(0), time)
        return 1

    def _create_request(self) -> InputRequest:
        return InputRequest(Upstream(self), self._get_settings(SeriesSettings), is_for_saving=True)

    def _attach_mesh(self, mesh: Any) -> MeshMoments:
        assert self._cache.loaded
        return MeshMoments(mesh, self._cache.loaded.locations, self._cache.loaded.screened.moments)

    def _execute(self, outputs: list[Any]) -> None:
        with self._ranks.share_errors():
            data = self._get_input()
        loaded = self._cache.load(self._create_request(), data, self._set_progress)
        emit_diagnostics(loaded.screened.diagnostics)
        copy_blocks(self._get_input(), outputs[0])
