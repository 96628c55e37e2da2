"""Identify the tracers among the input's scalars: the one set that sums to 1."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..arrays import MISSING_VALUE_THRESHOLD, Array
from ..parallel import SERIAL, Communicator
from .moments import Moments

_MAX_RESIDUAL = 0.05  # root mean square of the sum minus 1
_MIN_RESIDUAL_RATIO = 1.5  # of the second-best set to the best
_SOLVER_FIELDS = ("nut", "nuTilda", "nuSgs", "alphat", "mut", "muSgs", "alphaSgs")
_INACTIVE_THRESHOLDS = (1e-6, 1e-3)  # a closed stream; failing that, one that is almost washed out


def detect_tracers(
    names: Sequence[str], values: Array, fuel: str, ranks: Communicator = SERIAL, density: str = ""
) -> tuple[list[str], list[str]] | None:
    """Return the scalars that sum to 1, and the inactive ones, which are zero in ``values``.

    ``values`` is ``(names, observations)``. Returns None if no set is clearly the best.
    """

    def find_any(mask: Array) -> Array:
        return ranks.sum(mask.any(1).astype(float)) > 0

    is_valid = np.abs(values) < MISSING_VALUE_THRESHOLD
    is_candidate = find_any(is_valid)
    values = values[:, is_valid[is_candidate].all(0)].astype(float)
    is_fuel = np.array(names) == fuel
    is_candidate &= ~find_any((values < -0.5) | (values > 1.5)) & (find_any(values != 1) | is_fuel)
    is_candidate &= ~np.isin(names, (*_SOLVER_FIELDS, density))
    for threshold in _INACTIVE_THRESHOLDS:
        is_active = is_candidate & (find_any(np.abs(values) > threshold) | is_fuel)
        if tracers := _find_unit_sum([*compress(names, is_active)], values[is_active], fuel, ranks):
            return tracers, [*compress(names, is_candidate & ~is_active)]
    return None


def select_active_tracers(
    moments: Moments, inactive: Sequence[str], ranks: Communicator
) -> tuple[str, ...]:
    """Return the tracers without those ``inactive`` ones that never complete the others' sum."""
    mean = moments.trace.sum_over_ranks(ranks).compute_levels()[0]
    is_inactive = np.isin(moments.names, inactive)
    deficit = np.clip(1 - mean[~is_inactive].sum(0), -1, 1)
    mean = np.where(np.abs(mean) < 1.5, mean, 0)  # Ignore diverged snapshots.
    gain = (np.abs(deficit) - np.abs(deficit - mean)).sum(1)
    is_needed = (mean.max(1) > _INACTIVE_THRESHOLDS[0]) & (gain > 0.5 * np.abs(mean).sum(1))
    return tuple(compress(moments.names, ~is_inactive | is_needed))


def _find_unit_sum(names: list[str], values: Array, fuel: str, ranks: Communicator) -> list[str]:
    if len(names) < 2 or (fuel and fuel not in names):
        return []
    # With a last row of -1, a set's mean squared residual is a quadratic form of its members.
    rows = np.vstack([values, np.full(values.shape[1], -1.0)])
    gram = ranks.sum(rows @ rows.T)
    gram /= gram[-1, -1] or 1
    members, residual, next_residual = _find_best_set(gram, np.array(names) == fuel)
    # Without a fuel to distinguish them, species that also sum to 1 tie with the tracers.
    others = np.flatnonzero(np.append(~members, True))
    if not fuel and len(others) > 2:
        rival = _find_best_set(gram[np.ix_(others, others)], np.zeros(len(others) - 1, bool))[1]
        next_residual = 0 if rival < _MAX_RESIDUAL else next_residual
    is_unique = residual < _MAX_RESIDUAL and next_residual > _MIN_RESIDUAL_RATIO * residual
    return [*compress(names, members)] if is_unique and members.sum() > 1 else []


def _find_best_set(gram: Array, is_required: Array) -> tuple[Array, float, float]:
    """Return the member mask, its residual, and the lowest after toggling one or two members."""
    free, members = np.flatnonzero(~is_required), np.append(is_required, True).astype(float)
    fitted = np.linalg.lstsq(gram[np.ix_(free, free)], -gram[free] @ members, rcond=1e-12)[0]
    members[free] = fitted > 0.5
    single = np.eye(len(members))[free]
    toggles = np.vstack([single, *(single[i] + single[:i] for i in range(len(free)))])
    while True:
        sets = np.vstack([members, np.abs(members - toggles)])
        residuals = np.sqrt(np.maximum(((sets @ gram) * sets).sum(1), 1e-14))
        if residuals[1:].min() >= 0.999 * residuals[0]:
            return members[:-1] > 0, residuals[0], residuals[1:].min()
        members = sets[residuals.argmin()]
