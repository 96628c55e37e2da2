"""A record with its expected answer, and the registry of the kinds that simulate them."""

import zlib
from dataclasses import dataclass

import numpy as np

KINDS = {}
HELD_BACK = set()


@dataclass
class Case:
    """``expected`` is healthy, transition, stall or surge. Times are in revolutions."""

    pressure: np.ndarray
    options: dict
    expected: str
    onset: float | None = None  # None for a stall that is there from the start
    tolerance: float = 6.0  # of the onset
    cells: tuple = ()  # the count in each episode
    cycle: float = 0.0  # of a surge


def register_kind(function=None, *, name=None, held_back=False):
    """Register a function from a random generator to a `Case`, by default as its name's noun.

    No threshold is chosen with a kind that is ``held_back``.
    """

    def register(simulate):
        key = name or simulate.__name__.removeprefix("simulate_")
        KINDS[key] = simulate
        if held_back:
            HELD_BACK.add(key)
        return simulate

    return register(function) if function else register


def create_case(name, seed):
    return KINDS[name](np.random.default_rng([seed, zlib.crc32(name.encode())]))
