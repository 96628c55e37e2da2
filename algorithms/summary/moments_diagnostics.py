"""The diagnostics of reading, screening and saving snapshots."""

from collections.abc import Sequence
from enum import IntEnum

from ..diagnostics import DiagnosticCode, Severity
from ..errors import format_names
from .phrases import pluralize

Ranges = Sequence[tuple[float, float]]  # each inclusive


class SnapshotStatus(IntEnum):
    VALID = 0
    NOT_FINITE = 1
    DIVERGED = 2
    OUTLIER = 3


_PREDICATES = {  # singular and plural
    SnapshotStatus.NOT_FINITE: ("is not finite", "are not finite"),
    SnapshotStatus.DIVERGED: ("has diverged", "have diverged"),
    SnapshotStatus.OUTLIER: ("lies far outside the rest", "lie far outside the rest"),
}


def format_snapshots(status: SnapshotStatus, count: int, times: Ranges, indices: Ranges) -> str:
    """Return for example "the snapshot at t = 0.1 (number 7), which is not finite"."""
    subject = "snapshot" if count == 1 else f"{count:,} snapshots"
    numbers = f" ({pluralize(count, 'number')} {_format_ranges(indices)})" if indices else ""
    predicate = _PREDICATES[status][count > 1]
    return f"the {subject} at t = {_format_ranges(times)}{numbers}, which {predicate}"


def _format_ranges(ranges: Ranges) -> str:
    return format_names((" to ".join(f"{end:.7g}" for end in dict.fromkeys(r)) for r in ranges), 6)


class MomentsCode(DiagnosticCode):
    """What was inferred about the input, excluded from the moments, or saved."""

    TRACERS_GUESSED = (
        Severity.NOTICE,
        lambda names: f"Using the tracers {', '.join(names)}, which sum to 1.",
    )
    ARRAYS_IGNORED = (
        Severity.NOTICE,
        lambda names, ignored: (
            f"Using the tracers {', '.join(names)}, and not {format_names(ignored)}."
        ),
    )
    POINTS_INTERPOLATED = (
        Severity.NOTICE,
        "Each point has the mean of its cells, which decomposition cannot change.",
    )
    PATCHES_EXCLUDED = (
        Severity.NOTICE,
        "Left out the boundary patches and other surfaces beside the volume.",
    )
    STEPS_REPLACED = Severity.NOTICE, "A restart replaces {count:,} steps of the earlier run."
    INCOMPLETE_STEP_EXCLUDED = (
        Severity.NOTICE,
        "Left out the last snapshot, at t = {time:.7g}, which lacks a block.",
    )
    SNAPSHOTS_EXCLUDED = Severity.NOTICE, lambda **values: f"Left out {format_snapshots(**values)}."
    SEGMENT_EXCLUDED = (
        Severity.NOTICE,
        "So were {count:,} others, which the saved moments cannot tell from them.",
    )
    TRANSIENT_EXCLUDED = (
        Severity.NOTICE,
        "Left out the start-up transient: the first {count:,} of {total:,} snapshots, "
        "before t = {end:.7g}.",
    )
    INVALID_SNAPSHOTS_INCLUDED = (
        Severity.WARNING,
        lambda **values: f"The results are spoilt by {format_snapshots(**values)}.",
    )
    TRANSIENT_INCLUDED = (
        Severity.WARNING,
        "The run has not settled at t = {start:.7g}, where the chosen snapshots begin: it drifts "
        "until t = {end:.7g}. That transient is in the results, so start later.",
    )
    DRIFT = (
        Severity.WARNING,
        lambda name, is_rms, early, late: (
            f"The run has not settled: the {'root mean square' if is_rms else 'mean'} of {name} "
            f"over the domain drifts from {early:.4g} in the first quarter of the snapshots used "
            f"to {late:.4g} in the last. The results mix that drift with the fluctuations, so run "
            "for longer."
        ),
    )
    ASSOCIATION_IGNORED = (
        Severity.NOTICE,
        "The saved moments are of the {association}, so Association has no effect.",
    )
    AVERAGES_IGNORED = (
        Severity.NOTICE,
        lambda names: f"The saved moments hold no average of {', '.join(names)}, and take none.",
    )
    TIME_RANGE_NARROWED = (
        Severity.NOTICE,
        "Saved moments come in segments, so only {count:,} of the {total:,} snapshots in the time "
        "range can be used.",
    )
    STEPS_OUTSIDE_RANGE = Severity.NOTICE, "{path} keeps its {count} steps outside the time range."
    SAVED = Severity.NOTICE, "Saved {count} steps, t = {first:g} to {last:g}, in {path}"
    SAVED_STEPS_SKIPPED = Severity.NOTICE, "Passing over the steps that {path} holds already."
    REPEATED_TIMES_SKIPPED = (
        Severity.NOTICE,
        "The solver's time does not increase. Skipping the repeated times.",
    )
    CHECKPOINT_FAILED = (
        Severity.WARNING,
        "The checkpoint to {path} failed at t = {time:g}: {error}. {count} unsaved steps stay in "
        "memory for the next checkpoint.",
    )
