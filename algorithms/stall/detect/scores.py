"""Step 4: what each window is evidence of, by thresholds or by a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Array
from ..ring.cells import Ring
from ..ring.modal import modal_rise
from ..settings import NORMAL, STALL
from ..spectra import (
    Windows,
    compute_trailing_max,
    compute_trailing_mean,
    compute_trailing_min,
    compute_trailing_quartile,
    shift_values,
)
from . import criteria as c
from .evidence import Evidence, EvidenceExtractor

RECENT = 100  # revolutions that a window is compared with
_LIMIT_CYCLE_SPANS = c.LASTING * 2.0 ** np.arange(5)  # revolutions; the last suits the slowest cell
MEMORY = _LIMIT_CYCLE_SPANS[-1] + c.LASTING + c.STEADY  # revolutions that a score depends on
_MODAL_ORDERS = 1.5  # Modal waves have up to three lobes, at under half the rotor's speed.
_HUMP_ORDER = 6  # 0.3 of blade passing, on a rotor of 20 blades
_PARTLY_TONAL = 0.75 * c.DOMINANT_SHARE  # of the power, while cells still merge and split


@dataclass(frozen=True)
class Scores:
    """One value per window."""

    warns: Array  # a disturbance that can raise a warning
    keeps_warning: Array  # a weaker one, that keeps a warning up
    dwell: Array  # how many such windows in a row raise a stall; infinite if it shows none
    keeps_stall: Array
    age: Array  # for how many windows before this one that stall had been there
    is_new_cell: Array  # raises a stall at once


def network_scores(probabilities: Array, threshold: float, windows: Windows) -> Scores:
    """A network sees one window at a time, so its stall must outlast a burst."""
    disturbed = 1 - probabilities[:, NORMAL]
    stalled = probabilities[:, STALL]
    return Scores(
        warns=disturbed >= threshold,
        keeps_warning=disturbed >= threshold / 2,
        dwell=np.where(stalled >= threshold, windows.count_steps(c.STEADY), np.inf),
        keeps_stall=stalled >= threshold / 2,
        age=np.zeros(len(stalled), int),
        is_new_cell=np.zeros(len(stalled), bool),
    )


def rule_scores(found: Sequence[Evidence], extractor: EvidenceExtractor, is_ended: bool) -> Scores:
    """``is_ended`` says that no window will follow, so a growing stall cannot be waited for."""
    windows, ring = extractor.windows, extractor.ring
    if not ring:
        return _WaveRules(found[0], windows, is_ended, has_tone=extractor.has_tone).scores()
    own, in_phase = found
    scores = _WaveRules(own, windows, is_ended, has_ring=True).scores()
    if (is_aliased := _are_cells_in_phase(own, in_phase, ring, windows)).any():
        of_mean = vars(_WaveRules(in_phase, windows, is_ended).scores())
        scores = Scores(*(np.where(is_aliased, of_mean[n], v) for n, v in vars(scores).items()))
    # Large waves are left out, or they would linger in the average as a faint one.
    modal = modal_rise(own.modal * (own.lines < c.DISTURBED)[:, None, None], windows)
    return replace(
        scores,
        warns=scores.warns | (modal > c.MODAL_RISE),
        keeps_warning=scores.keeps_warning | (modal > c.MODAL_RISE / 2),
        is_new_cell=_is_new_cell(own, windows),
    )


def _are_cells_in_phase(own: Evidence, in_phase: Evidence, ring: Ring, windows: Windows) -> Array:
    """Where the ring's mean holds cells: N of them look in phase on N evenly spaced sensors.

    Unlike a resonance they have harmonics, and pass at an order that so many cells can have.
    """
    # Harmonics are measured against the noise, as its peaks could pass for them.
    noise = np.maximum(in_phase.noise, own.noise / c.DISTURBED)
    harmonics = in_phase.lines * in_phase.harmonic_share / noise
    return (
        (in_phase.strength > own.strength)
        & (in_phase.harmonic_share > c.HARMONIC_SHARE)
        & (compute_trailing_mean(harmonics, windows.count_steps(c.STEADY)) > c.DISTURBED / 4)
        & ring.hides_cells(in_phase.wave_order)
    )


def _is_new_cell(seen: Evidence, windows: Windows) -> Array:
    """A sudden lobe, wider than a spike, that has grown for a revolution or is already large."""
    size, lasting = seen.new_cell, windows.count_steps
    half_turn_ago = shift_values(size, lasting(0.5))
    one_turn_ago = shift_values(size, lasting(1))
    is_growing = (
        (size > c.UNMISTAKABLE / 2)
        & (size > c.GROWTH * half_turn_ago)
        & (half_turn_ago > c.GROWTH * one_turn_ago)
        & (one_turn_ago > c.KEPT_SHARE * size)
        & (seen.lobe_share < c.CLEAR_SHARE)  # A modal wave is nothing but that lobe.
    )
    is_grown = (size > 2 * c.UNMISTAKABLE) & (half_turn_ago > c.KEPT_SHARE * size)
    before = shift_values(compute_trailing_mean(size, lasting(c.LASTING)), lasting(c.GROWN))
    is_sudden = (size > c.JUMP * before) & (before > 0) & (size > c.DISTURBED * seen.noise)
    return (is_growing | is_grown) & is_sudden & (seen.lobe_share > c.DOMINANT_SHARE)


@dataclass(frozen=True)
class _WaveRules:
    """The rules for one sensor or ring. Every array has a value per window."""

    seen: Evidence
    windows: Windows
    is_ended: bool
    has_ring: bool = False
    has_tone: bool = False  # whether one sensor shows the rotor's tone, and so the load

    def scores(self) -> Scores:
        lasting = self.windows.count_steps
        is_full_span, is_broadband = self._is_full_span_cell(), self._is_broadband_stall()
        # The last two have already lasted for STEADY when they are first true.
        dwell = np.select(
            [is_full_span, self._is_lasting_stall(), is_broadband],
            [1, lasting(c.LASTING - c.STEADY), lasting(2 * c.LASTING - c.STEADY)],
            np.inf,
        )
        # A full-span cell grows within one window, so anything older was its precursor. A slow wave
        # is no older than the power at slow orders.
        slow_age = np.minimum(self._age, self._age_of(self._slow_strength))
        age = np.select(
            [is_full_span, is_broadband, self._may_be_modal],
            [self._age.clip(0, self.windows.overlap_count), self._broadband_age, slow_age],
            self._age,
        )
        keeps_wave = (self._age > 0) & (self._size > c.DISTURBED / 2)
        keeps_broadband = (self._broadband_age > 0) & (self._broadband > c.UNMISTAKABLE)
        disturbance = self._disturbance()
        return Scores(
            warns=disturbance > c.DISTURBED,
            keeps_warning=disturbance > c.DISTURBED / 2,
            dwell=dwell,
            keeps_stall=keeps_wave | keeps_broadband,
            age=np.maximum(age - 1, 0),
            is_new_cell=np.zeros(len(dwell), bool),
        )

    def _is_full_span_cell(self) -> Array:
        """A sudden, large, slow wave, once it is grown or if it is growing when the record ends."""
        seen, lasting = self.seen, self.windows.count_steps
        if self.has_ring:
            is_slow = self._travels_slowly
        else:
            is_slow = self._may_be_modal & (seen.wave_order > c.SURGE_ORDER)
            is_slow &= seen.slow_share > c.CLEAR_SHARE
        is_large = is_slow & (self._size > c.UNMISTAKABLE)
        is_grown = compute_trailing_min(is_large, lasting(c.GROWN / 2))
        is_grown &= self._age >= lasting(c.GROWN)
        is_grown[-1] |= self.is_ended and is_large[-1] and self._age[-1] > 1
        return self._is_sudden & is_grown

    def _is_lasting_stall(self) -> Array:
        """Any other wave that has outlasted a burst: sudden cells, a huge tone or a limit cycle."""
        seen, size, steady = self.seen, self._size, self.windows.count_steps(c.STEADY)
        is_huge = compute_trailing_min(size, steady) > c.HUGE
        is_forming = (self._travels | (seen.tonal_share > _PARTLY_TONAL)) & (size > c.UNMISTAKABLE)
        is_stall = self._is_sudden & (self._is_tonal | is_forming)
        is_stall |= is_huge & self._is_tonal & ~self._may_be_modal
        is_stall &= (self._age >= steady) & (size > self._least_stall)

        # The mean of a ring's noise spectra is steady too, but nothing in it travels.
        is_wave = self._is_tonal & self._travels if self.has_ring else self._is_tonal
        is_wave = is_wave | (seen.tonal_share > c.CLEAR_SHARE)
        is_stall |= is_wave & (self._has_cell_shape | is_huge) & self._is_limit_cycle()

        # Rotating instability travels and lasts too, but is a hump of lines that come and go.
        is_hump = compute_trailing_mean(seen.hump_share, steady) > c.KEPT_SHARE
        return is_stall & (~is_hump | (seen.wave_order < _HUMP_ORDER) | is_huge)

    def _is_limit_cycle(self) -> Array:
        """Whether a large wave has kept its power for many cycles, however slowly it grew."""
        lasting = self.windows.count_steps
        strength = compute_trailing_mean(self.seen.strength, lasting(c.LASTING))
        is_kept = np.zeros(len(strength), bool)
        for span in _LIMIT_CYCLE_SPANS:
            least = compute_trailing_min(strength, lasting(span))
            most = compute_trailing_max(strength, lasting(span))
            cycles = self.seen.wave_order * span
            is_kept |= (least > c.KEPT_SHARE * most) & (cycles > c.LIMIT_CYCLE)
        return is_kept & (compute_trailing_mean(self._size, lasting(c.LASTING)) > self._least_stall)

    def _is_broadband_stall(self) -> Array:
        lasting = self.windows.count_steps
        is_loud = compute_trailing_mean(self._broadband, lasting(c.GROWN)) > c.BROADBAND_STALL
        return is_loud & (self._broadband_age >= lasting(c.STEADY)) & ~self._is_tonal

    def _disturbance(self) -> Array:
        """The size that a warning goes by. On a ring, only what travels counts."""
        seen = self.seen
        if self.has_ring:
            # Loud noise has peaks of its own, and some seem to travel a little.
            by_chance = seen.noise * np.maximum(1 - seen.travelling_share, c.KEPT_SHARE)
            return self._size * (self._travels & (seen.lines > by_chance))
        # Noise counts only beyond what the load explains, and beyond its own recent level.
        over_load = self._level / np.maximum(seen.load, 1)
        over_recent = self._level / compute_trailing_quartile(
            self._level, self.windows.count_steps(RECENT)
        )
        return np.maximum(np.minimum(over_load, over_recent) - 1, self._size * self._is_tonal)

    @cached_property
    def _size(self) -> Array:
        seen = self.seen
        if not self.has_ring:
            return seen.lines
        # What travels counts double. At a whole order it is the rotor's, unless it clearly travels.
        counts = ~seen.is_whole_order | (seen.travelling_share > c.CLEAR_SHARE)
        return seen.lines * (1 + self._travels) * counts

    @cached_property
    def _least_stall(self) -> Array | float:
        """The size that a lasting wave needs to be a stall.

        STALLED keeps out the tones of a healthy machine. Where a ring clearly shows one tone that
        travels forwards, too fast for a modal wave, DISTURBED is enough.
        """
        if not self.has_ring:
            return c.STALLED
        seen = self.seen
        is_cells = (seen.travelling_share > c.CLEAR_SHARE) & (seen.wave_speed > 0)
        is_cells &= (seen.tonal_share > c.CLEAR_SHARE) & ~self._may_be_modal
        return np.where(is_cells, c.DISTURBED, c.STALLED)

    @cached_property
    def _is_tonal(self) -> Array:
        return self.seen.tonal_share > c.DOMINANT_SHARE

    @cached_property
    def _travels(self) -> Array:
        # A window holds too little of the slowest waves to tell them easily from a standing one.
        least = np.where(self.seen.wave_order > c.SURGE_ORDER, c.DOMINANT_SHARE, c.CLEAR_SHARE)
        return self.seen.travelling_share > least

    @cached_property
    def _travels_slowly(self) -> Array:
        is_slow = np.abs(self.seen.wave_speed) < c.FULL_SPAN_SPEED
        return self._travels & is_slow & (self.seen.wave_order < 2 * _MODAL_ORDERS)

    @cached_property
    def _may_be_modal(self) -> Array:
        order = self.seen.wave_order
        if self.has_ring:
            return (order < _MODAL_ORDERS) & (self._travels_slowly | ~self._travels)
        return order < c.FULL_SPAN_SPEED

    @cached_property
    def _has_cell_shape(self) -> Array:
        """Separated flow has edges and is turbulent. A modal wave is a smooth, quiet, slow sine."""
        seen, lasting = self.seen, self.windows.count_steps
        usual_noise = compute_trailing_quartile(seen.noise, lasting(RECENT), padding=1)
        is_rough = (seen.harmonic_share > c.HARMONIC_SHARE) | (seen.noise > 2 * usual_noise)
        has_shape = compute_trailing_mean(is_rough, lasting(c.GROWN)) > c.CLEAR_SHARE
        return has_shape | ~self._may_be_modal if self.has_ring else has_shape

    @cached_property
    def _slow_strength(self) -> Array:
        return self.seen.strength * self.seen.slow_share

    @cached_property
    def _is_sudden(self) -> Array:
        # A slow wave is compared with the past at slow orders only, so that no precursor hides it.
        return np.where(
            self._may_be_modal,
            self._outgrows_past(self._slow_strength),
            self._outgrows_past(self.seen.strength),
        )

    def _outgrows_past(self, strength: Array) -> Array:
        """Whether a wave is new, and has jumped or settled. A pure sine must also stop growing."""
        lasting, has_shape = self.windows.count_steps, self._has_cell_shape
        past_peak = shift_values(
            compute_trailing_max(strength, lasting(RECENT)), lasting(2 * c.LASTING)
        )
        usual = compute_trailing_quartile(strength, lasting(RECENT))
        is_new = (strength > c.DISTURBED * past_peak) | (strength > c.UNMISTAKABLE * usual)

        # Noise swells a lightly damped modal wave by several times, but by no more.
        is_beyond_swell = (self.seen.lines > c.UNMISTAKABLE) & (strength > c.JUMP * past_peak)
        is_sine = self._may_be_modal & ~has_shape
        is_large = np.where(is_sine, is_beyond_swell, self._size > self._least_stall)
        jumps = is_large & (strength > c.JUMP * shift_values(strength, lasting(3 * c.GROWN)))
        is_level = strength < 2 * shift_values(strength, lasting(c.GROWN))
        is_level[-1] |= self.is_ended
        has_jumped = compute_trailing_max(jumps, lasting(c.LASTING)) & (is_level | has_shape)
        has_settled = has_shape & (
            strength < c.DISTURBED * shift_values(strength, lasting(c.LASTING))
        )
        return is_new & (has_jumped | has_settled)

    @cached_property
    def _level(self) -> Array:
        """The power in the band, over the healthy one."""
        return 1 + self.seen.disturbance.clip(0)

    @cached_property
    def _broadband(self) -> Array:
        """The level over the load; 0 without the rotor's tone, as load could then explain it."""
        if not self.has_tone:
            return np.zeros(len(self._level))
        # Loud noise lifts a weak tone too, but not steadily, so the load is its recent least.
        load = compute_trailing_min(self.seen.load, self.windows.count_steps(c.STEADY))
        return self._level / np.maximum(load, 1)

    @cached_property
    def _age(self) -> Array:
        return self._age_of(self.seen.strength)

    @cached_property
    def _broadband_age(self) -> Array:
        return self._age_of(self._broadband)

    def _age_of(self, power: Array) -> Array:
        """For how many windows in a row, up to STEADY, the power has been near its recent peak."""
        most = self.windows.count_steps(c.STEADY)
        past = sliding_window_view(np.pad(power, (most - 1, 0)), most)[:, ::-1]
        is_near = past > c.KEPT_SHARE / 2 * compute_trailing_max(power, most)[:, None]
        return np.where(is_near.all(1), most, is_near.argmin(1))
